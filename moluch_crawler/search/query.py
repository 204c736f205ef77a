"""Reads what a user typed. Any text is a query: words, phrases in quotes, and signs, which mean nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from moluch_crawler.search.forms import names_of, stems_of
from moluch_crawler.search.tokens import GAP, Mark, whole, words
from moluch_crawler.text.folding import fold
from moluch_crawler.text.stemming import stem

Phrase = tuple[str, ...]
"""Tokens that follow each other."""
Pattern = list[list[Phrase]]
"""An article matches if it has a phrase from each of the lists."""

_MOST_WORDS = 64
_MOST_SPELLINGS = 32
_QUOTE = re.compile('["«»“”„]')
_SMALL_WORDS = frozenset(
    words("в во для до за и из или к как на о об от по при с со у an and for in of on or the to")
)


@dataclass(frozen=True, slots=True)
class _Term:
    """A word or a phrase in each of its spellings, the one that was typed first."""

    stems: list[Phrase]
    names: list[Phrase]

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
        telling = [each for each in phrases if len(each) > 1 or fold(each[0]) not in _SMALL_WORDS]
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
        found = [word for text in texts for word in (*words(text or ""), GAP)]
        stems, names = (f" {' '.join(map(reduce, found))} " for reduce in (stem, fold))
        return all(
            any(f" {' '.join(phrase)} " in stems for phrase in term.stems)
            or any(f" {' '.join(phrase)} " in names for phrase in term.names)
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


def _phrases(text: str) -> list[Phrase]:
    """A word outside quotes is a phrase of one. A quote that is never closed is just a sign."""
    parts = _QUOTE.split(text)
    phrases: list[Phrase] = []
    room = _MOST_WORDS
    for place, part in enumerate(parts):
        if found := words(part)[:room]:
            room -= len(found)
            is_quoted = place % 2 == 1 and place < len(parts) - 1
            phrases += [tuple(found)] if is_quoted else [(word,) for word in found]
    return phrases


def _term(phrase: Phrase) -> _Term:
    return _Term(
        _spellings([stems_of(word) for word in phrase]), _spellings([names_of(word) for word in phrase])
    )


def _spellings(choices: Sequence[list[str]]) -> list[Phrase]:
    """FTS5 has no alternatives inside a phrase. In a long one, the last words match only as typed."""
    kept: list[list[str]] = []
    for forms in choices:
        kept.append(forms if prod(map(len, kept)) * len(forms) <= _MOST_SPELLINGS else forms[:1])
    return list(product(*kept))


def _marked(mark: Mark, spelling: Phrase) -> Phrase:
    return tuple(mark + word for word in spelling)
