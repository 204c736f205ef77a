"""Reads what a user typed. Any text is a query: words, phrases in quotes, and signs, which mean nothing."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from moluch_crawler.search.forms import is_abbreviation_alone, is_told_by_capitals, names_of, tokens_for
from moluch_crawler.search.tokens import (
    ALSO_ABBREVIATIONS,
    GAP,
    SHORT,
    SMALL_WORDS,
    Mark,
    set_in_capitals,
    tokenize,
    whole,
    words,
)
from moluch_crawler.terminal.console import say
from moluch_crawler.text.folding import fold

Phrase = tuple[str, ...]
"""Tokens that follow each other."""
Pattern = list[list[Phrase]]
"""An article matches if it has a phrase from each of the lists."""

_MOST_WORDS = 64
_MOST_SPELLINGS = 32
_QUOTE = re.compile('["«»“”„]')
_OPERATOR = re.compile(r"(?<=\S )(?:OR|NOT|ИЛИ|НЕ)(?= \S)")

ANY_OF = " ∨ "
"""Joins the values of a repeated `-a match=`, as a spider's argument is one string."""


@dataclass(frozen=True, slots=True)
class _Term:
    """A word or a phrase in each of its spellings, the one that was typed first."""

    stems: list[Phrase]
    names: list[Phrase]
    may_be_name: bool
    """Whether to look for it as a name in a text that is more than a byline."""

    def within(self, *marks: Mark) -> list[Phrase]:
        return [
            _marked(mark, spelling)
            for mark in marks
            for spelling in (self.names if mark is Mark.AUTHOR else self.stems)
        ]


class Query:
    def __init__(self, text: str) -> None:
        phrases = _phrases(text)
        self._as_title = whole(Mark.TITLE, words(text))
        telling = [each for each in phrases if len(each) > 1 or not _is_small(each[0])]
        self._terms: list[_Term] = [_term(phrase) for phrase in dict.fromkeys(telling or phrases)]

    @classmethod
    def of_words_in(cls, texts: Sequence[str]) -> "Query":
        """To show the hits of several queries at once."""
        joined = cls("")
        joined._terms = [term for text in texts for term in cls(text)._terms]
        return joined

    def __bool__(self) -> bool:
        return bool(self._terms)

    def within(self, *marks: Mark) -> Pattern:
        return [term.within(*marks) for term in self._terms]

    def anywhere(self) -> Pattern:
        return self.within(Mark.TITLE, Mark.KEYWORD, Mark.AUTHOR, Mark.ABSTRACT)

    def is_in(self, *texts: str | None) -> bool:
        """For texts that are in no index, and may hold a byline. No phrase runs from one into the next."""
        found = [words(text or "") for text in texts]
        stems = f" {' '.join(token for each in found for token in (*tokenize(each).flat(), GAP))} "
        names = f" {' '.join(fold(word) for each in found for word in (*each, GAP))} "
        return all(
            any(f" {' '.join(phrase)} " in stems for phrase in term.stems)
            or (term.may_be_name and any(f" {' '.join(phrase)} " in names for phrase in term.names))
            for term in self._terms
        )

    def tiers(self) -> list[Pattern]:
        """Ever wider patterns. What an earlier one finds comes first, and often no later one need be ranked.

        The stems as typed have a tier of their own, or BM25 would put a noun's rarest form on top.
        """
        typed = [[_marked(Mark.TITLE, term.stems[0])] for term in self._terms]
        in_title = self.within(Mark.TITLE)
        return [
            [[(self._as_title,)], *in_title],
            typed,
            in_title,
            self.within(Mark.TITLE, Mark.KEYWORD, Mark.AUTHOR),
            self.anywhere(),
        ]


@dataclass(frozen=True)
class Match:
    """The queries of a crawl's `match`. A listed article is fetched if one of them matches."""

    queries: Sequence[Query]

    def is_in(self, *texts: str | None) -> bool:
        return any(query.is_in(*texts) for query in self.queries)


def typed_query(text: str, advice: str) -> Query:
    """Read a query, and give a warning with `advice` if it has what looks like an operator."""
    # A title in capitals may have «ИЛИ» too.
    is_title = text.isupper() and any(len(word) > SHORT for word in words(text))
    if (operator := _OPERATOR.search(text)) and not is_title:
        say(
            f"{operator[0]} is no operator here: {text!r} asks for all of its words. {advice}",
            logging.WARNING,
        )
    return Query(text)


def _is_small(word: str) -> bool:
    return fold(word) in SMALL_WORDS and not (word.isupper() and fold(word) in ALSO_ABBREVIATIONS)


def cased_words(text: str) -> list[str]:
    """Return a query's words, with capitals only where those may show an abbreviation."""
    typed = words(text)
    shouted, tokens = set_in_capitals(typed), tokenize(typed).in_order
    return [word.lower() if at in shouted and tokens[at].isalnum() else word for at, word in enumerate(typed)]


def _phrases(text: str) -> list[Phrase]:
    """A word outside quotes is a phrase of one. A quote that is never closed is just a sign."""
    if len(text.strip()) <= SHORT and is_abbreviation_alone(text.strip()):
        text = text.upper()
    parts = _QUOTE.split(text)
    phrases: list[Phrase] = []
    room = _MOST_WORDS
    for place, part in enumerate(parts):
        if found := cased_words(part)[:room]:
            room -= len(found)
            is_quoted = place % 2 == 1 and place < len(parts) - 1
            phrases += [tuple(found)] if is_quoted else [(word,) for word in found]
    return phrases


def _term(phrase: Phrase) -> _Term:
    return _Term(
        stems=_spellings([tokens_for(word, in_phrase=len(phrase) > 1) for word in phrase]),
        names=_spellings([names_of(word) for word in phrase]),
        may_be_name=not any(map(is_told_by_capitals, phrase)),
    )


def _spellings(choices: Sequence[list[str]]) -> list[Phrase]:
    """FTS5 has no alternatives inside a phrase. In a long one, the last words match only as typed."""
    kept: list[list[str]] = []
    for forms in choices:
        kept.append(forms if prod(map(len, kept)) * len(forms) <= _MOST_SPELLINGS else forms[:1])
    return list(product(*kept))


def _marked(mark: Mark, spelling: Phrase) -> Phrase:
    return tuple(mark + word for word in spelling)
