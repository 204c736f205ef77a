"""Parses a user's query and filters into patterns of tokens.

Any text is a valid query. It has words, prefixes such as `нейро*` and phrases in quotes. Other punctuation is ignored.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod

from moluch_crawler.extraction.identifiers import orcid_in
from moluch_crawler.store.search.tokens import (
    ALSO_ABBREVIATIONS,
    GAP,
    MIN_PREFIX,
    SHORT,
    SMALL_WORDS,
    STAR,
    Mark,
    dictionary_form,
    field_token,
    is_abbreviation_alone,
    is_told_by_capitals,
    keyword_key,
    keyword_words,
    names_of,
    places_of,
    set_in_capitals,
    starred,
    tokenize,
    tokens_for,
    tokens_starting,
    words,
)
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.text import fold

Phrase = tuple[str, ...]
"""A phrase is tokens that follow each other."""
Pattern = list[list[Phrase]]
"""An article matches if it has a phrase from each of the lists."""

_MAX_QUERY_WORDS = 64
_MAX_SPELLINGS = 32
_QUOTE = re.compile('["«»“”„]')
_OPERATOR = re.compile(r"(?<=\S )(?:OR|NOT|ИЛИ|НЕ)(?= \S)")
_SHORT_PREFIX = re.compile(rf"(?<![^\W_])([^\W_]{{1,{MIN_PREFIX - 1}}})\*(?![^\W_])")

ANY_OF = " ∨ "
"""This joins the values of a repeated `-a match=`, as a spider's argument is one string."""

_MAX_FILTER_WORDS = 32
_AUTHOR_ID = re.compile(r"(?:^|\bid ?)([0-9]+)\)?$")


@dataclass(frozen=True, slots=True)
class _Term:
    """Holds a word or a phrase in each of its spellings, starting with the one that was typed."""

    stems: list[Phrase]
    names: list[Phrase]
    may_be_name: bool
    """This says whether to look for it as a name in a text that is more than a byline."""

    def within(self, *marks: Mark) -> list[Phrase]:
        return [
            _marked(mark, spelling)
            for mark in marks
            for spelling in (self.names if mark is Mark.AUTHOR else self.stems)
        ]


class Query:
    """Holds the terms of a query. An article matches if it has all of them."""

    def __init__(self, text: str) -> None:
        phrases = _phrases(text)
        self._as_title = field_token(Mark.TITLE, words(text))
        meaningful = [each for each in phrases if len(each) > 1 or not _is_small(each[0])]
        self._terms: list[_Term] = [_term(phrase) for phrase in dict.fromkeys(meaningful or phrases)]

    @classmethod
    def of_words_in(cls, texts: Sequence[str]) -> "Query":
        """Return a query with the terms of all the texts, to highlight several queries at once."""
        joined = cls("")
        joined._terms = [term for text in texts for term in cls(text)._terms]
        return joined

    def __bool__(self) -> bool:
        return bool(self._terms)

    def within(self, *marks: Mark) -> Pattern:
        """Return the pattern that finds each term in any of the marked fields."""
        return [term.within(*marks) for term in self._terms]

    def anywhere(self) -> Pattern:
        return self.within(Mark.TITLE, Mark.KEYWORD, Mark.AUTHOR, Mark.ABSTRACT)

    def is_in(self, *texts: str | None) -> bool:
        """Return whether texts that are not indexed have all the terms. They may hold a byline.

        No phrase runs from one text into the next.
        """
        found = [words(text or "") for text in texts]
        stems = [token for each in found for token in (*tokenize(each).flat(), GAP)]
        names = [fold(word) for each in found for word in (*each, GAP)]
        return all(
            any(places_of(phrase, stems) for phrase in term.stems)
            or (term.may_be_name and any(places_of(phrase, names) for phrase in term.names))
            for term in self._terms
        )

    def tiers(self) -> list[Pattern]:
        """Return patterns from the narrowest to the widest. Articles that an earlier one finds rank first.

        The stems as typed have a tier of their own, because BM25 would rank a noun's rarest form highest.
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
    """Holds the queries of a crawl's `match`. A listed article is fetched if one of them matches."""

    queries: Sequence[Query]

    def is_in(self, *texts: str | None) -> bool:
        return any(query.is_in(*texts) for query in self.queries)


def typed_query(text: str, advice: str) -> Query:
    """Read a query, and warn of a prefix that is too short, or with `advice` of what looks like an operator."""
    # A title in capitals may have «ИЛИ» too.
    is_title = text.isupper() and any(len(word) > SHORT for word in words(text))
    if (operator := _OPERATOR.search(text)) and not is_title:
        warn(f"{operator[0]} is no operator here: {text!r} asks for all of its words. {advice}")
    if short := _SHORT_PREFIX.search(text):
        warn(
            f"A star needs at least {MIN_PREFIX} letters before it, so {short[0]} finds only the word {short[1]!r}."
        )
    return Query(text)


def _is_small(word: str) -> bool:
    return fold(word) in SMALL_WORDS and not (word.isupper() and fold(word) in ALSO_ABBREVIATIONS)


def cased_words(text: str) -> list[str]:
    """Return a query's words, with capitals only where those may show an abbreviation."""
    typed = words(text)
    in_capitals, tokens = set_in_capitals(typed), tokenize(typed).in_order
    return [
        word.lower() if at in in_capitals and tokens[at].isalnum() else word for at, word in enumerate(typed)
    ]


def _phrases(text: str) -> list[Phrase]:
    """Split a query into phrases. A word outside quotes is a phrase, and an unclosed quote is ignored."""
    if len(text.strip()) <= SHORT and is_abbreviation_alone(text.strip()):
        text = text.upper()
    parts = _QUOTE.split(text)
    phrases: list[Phrase] = []
    room = _MAX_QUERY_WORDS
    for place, part in enumerate(parts):
        if found := cased_words(part)[:room]:
            room -= len(found)
            stars = starred(part)
            found = [word + STAR * (at in stars) for at, word in enumerate(found)]
            is_quoted = place % 2 == 1 and place < len(parts) - 1
            phrases += [tuple(found)] if is_quoted else [(word,) for word in found]
    return phrases


def _term(phrase: Phrase) -> _Term:
    def stems_of(word: str) -> list[str]:
        if word.endswith(STAR):
            return tokens_starting(word[:-1])
        return tokens_for(word, in_phrase=len(phrase) > 1)

    return _Term(
        stems=_spellings(list(map(stems_of, phrase))),
        names=_spellings([[fold(word)] if word.endswith(STAR) else names_of(word) for word in phrase]),
        may_be_name=not any(map(is_told_by_capitals, phrase)),
    )


def _spellings(choices: Sequence[list[str]]) -> list[Phrase]:
    """Return the combinations of the words' forms, since FTS5 has no alternatives inside a phrase.

    In a long phrase, the last words match only as typed.
    """
    kept: list[list[str]] = []
    for forms in choices:
        kept.append(forms if prod(map(len, kept)) * len(forms) <= _MAX_SPELLINGS else forms[:1])
    return list(product(*kept))


def _marked(mark: Mark, spelling: Phrase) -> Phrase:
    return tuple(mark + word for word in spelling)


def section_named(name: str) -> Pattern:
    """Return the pattern for the section that has exactly this name."""
    return [[(field_token(Mark.SECTION, words(name)),)]]


def sections_with(name: str) -> Pattern:
    """Return the pattern for the sections whose names have all these words."""
    return [
        [(Mark.SECTION + each,) for each in tokens_for(word)]
        for word in cased_words(name)[:_MAX_FILTER_WORDS]
    ]


def journals_named(name: str, known: Sequence[str]) -> list[str]:
    """Return the journals with exactly this name or, if there are none, all that have its words."""
    typed = words(fold(name))
    if exact := [journal for journal in known if typed and words(fold(journal)) == typed]:
        return exact
    wanted = [set(tokens_for(word)) for word in cased_words(name)[:_MAX_FILTER_WORDS]]
    stems = {journal: set(tokenize(words(journal)).flat()) for journal in known}
    return [journal for journal in known if wanted and all(each & stems[journal] for each in wanted)]


def types_named(name: str, known: Sequence[str]) -> list[str]:
    """Return the stored values that include this type. A value has one type on each line."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, fold(text)))

    return [types for types in known if plain(name) in map(plain, types.split("\n"))]


class Keyword:
    """Matches a whole keyword in any of its forms."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._words, self._key = keyword_words(name), keyword_key(name)
        self.matches = lru_cache(maxsize=50_000)(self._matches)

    def candidates(self) -> Pattern:
        """Return a pattern for the possible matches. It also finds the words spread over several keywords."""
        return [
            [
                (Mark.KEYWORD + each,)
                for each in dict.fromkeys(
                    token
                    for form in (word, fold(word), dictionary_form(fold(word)))
                    for token in tokens_for(form)
                )
            ]
            for word in words(self._name)[:_MAX_FILTER_WORDS]
        ]

    def _matches(self, printed: str) -> bool:
        own = keyword_words(printed)
        forms = self._key.split(" ")
        # The dictionary is slow, and only «дети», «люди» and «лет» change their first letter.
        may_match = len(own) == len(forms) and all(
            word[:1] == form[:1] or word.startswith(("дет", "люд", "лет"))
            for word, form in zip(own, forms, strict=True)
        )
        # The same letters match in any case, though «рас» and «РАС» have different keys.
        return own == self._words or (may_match and keyword_key(printed) == self._key)


class Author:
    """Matches the words of an author's name in any order. Some of them may be initials."""

    def __init__(self, name: str) -> None:
        typed = [fold(word) for word in words(name)[:_MAX_FILTER_WORDS]]
        self._whole = {word for word in typed if len(word) > 1} or set(typed)
        self._initials = [word for word in typed if word not in self._whole]
        self.is_one_word = len(typed) == 1
        self.id = orcid_in(name) or ((number := _AUTHOR_ID.search(name.strip())) and number[1])
        """The author's id, if that was typed: alone, or after the name as the report shows it."""

    def candidates(self) -> Pattern:
        """Return a pattern for the possible matches. It also finds the words spread over several authors."""
        return [[(Mark.AUTHOR + word,)] for word in sorted(self._whole)]

    def matches(self, printed: str) -> bool:
        name = fold(" ".join(words(printed))).split()
        if not self._whole.issubset(name):
            return False
        # With an iterator, the initials must come in the name's order.
        initials = (word[0] for word in name if word not in self._whole)
        return all(initial in initials for initial in self._initials)
