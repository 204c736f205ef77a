"""Finds a query's words in a record's text, and cuts the passage that shows most of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moluch_crawler.search.query import Query
from moluch_crawler.search.tokens import SILENT_SIGNS, Mark, tokenize, words
from moluch_crawler.text.stemming import stem

_WORD = re.compile(rf"[^\W_](?:[^\W_]|[{SILENT_SIGNS}])*")
_BEFORE_FIRST_HIT = 50
_MOST_HITS_TRIED = 50


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    hits: list[tuple[int, int]]
    """Where each starts and ends, in order and with no overlap."""

    def cut(self, length: int) -> "Passage":
        """About `length` characters around the most hits, in whole words."""
        if len(self.text) <= length:
            return self
        tried = self.hits[:_MOST_HITS_TRIED]

        def variety(start: int) -> int:
            return len({stem(self.text[a:b]) for a, b in tried if start <= a and b <= start + length})

        start = max((max(0, at - _BEFORE_FIRST_HIT) for at, _ in tried), key=variety, default=0)
        start = min(start, len(self.text) - length)
        end = start + length
        if start and (space := self.text.find(" ", start, start + _BEFORE_FIRST_HIT)) >= 0:
            start = space + 1
        if end < len(self.text) and (space := self.text.rfind(" ", end - _BEFORE_FIRST_HIT, end + 1)) >= 0:
            end = space
        lead, tail = "… " if start else "", " …" if end < len(self.text) else ""
        shift = len(lead) - start
        hits = [(max(a, start) + shift, min(b, end) + shift) for a, b in self.hits if a < end and b > start]
        return Passage(lead + self.text[start:end] + tail, hits)


def highlight(query: Query, text: str, mark: Mark) -> Passage:
    """`mark` names the field that `text` is of."""
    hits: list[tuple[int, int]] = []
    for start, end in sorted(_matches(query, text, mark)):
        if hits and start <= hits[-1][1]:
            hits[-1] = (hits[-1][0], max(end, hits[-1][1]))
        else:
            hits.append((start, end))
    return Passage(text, hits)


def _matches(query: Query, text: str, mark: Mark) -> Iterator[tuple[int, int]]:
    found = list(_WORD.finditer(text))
    tokens, others = tokenize(["".join(words(word[0])) for word in found], mark)
    phrases = {phrase for term in query.within(mark) for phrase in term}
    yield from (found[at].span() for at, token in others.items() if (token,) in phrases)
    for size in set(map(len, phrases)):
        for at in range(len(tokens) - size + 1):
            if tuple(tokens[at : at + size]) in phrases:
                yield found[at].start(), found[at + size - 1].end()
