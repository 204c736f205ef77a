"""Prints the results of `scrapy search`, with the query's words highlighted."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from rich.console import Console
from rich.text import Text

from moluch_crawler.record import Record
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.tokens import IGNORED_CHARACTERS, Mark, places_of, tokenize, words
from moluch_crawler.utils.console import printable
from moluch_crawler.utils.text import separator_of, stem

_WORD = re.compile(rf"[^\W_](?:[^\W_]|[{IGNORED_CHARACTERS}])*")
_BEFORE_FIRST_HIT = 50
_MAX_HITS_TRIED = 50

_SNIPPET_LENGTH = 240
_MAX_LIST_ITEMS = 6
_INDENT = "   "


@dataclass(frozen=True, slots=True)
class Passage:
    """Holds a text with the places where a query matches it."""

    text: str
    hits: list[tuple[int, int]]
    """Each hit is a start and an end. They are in order and do not overlap."""

    def cut(self, length: int) -> "Passage":
        """Return about `length` characters, in whole words, around the most hits."""
        if len(self.text) <= length:
            return self
        tried = self.hits[:_MAX_HITS_TRIED]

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
    """Find the query's words in the text of the field that `mark` names."""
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
    for phrase in phrases:
        for at in places_of(phrase, tokens):
            yield found[at].start(), found[at + len(phrase) - 1].end()


def print_hits(records: Iterable[Record], *queries: str, in_text: bool = False) -> int:
    """Print a numbered entry for each record, and return how many there were."""
    query, console = Query.of_words_in(queries), Console(soft_wrap=True)
    has_colour = console.color_system is not None
    number = 0
    for number, record in enumerate(records, 1):
        *lines, url = _entry(number, record, query, has_colour=has_colour, in_text=in_text)
        if sys.stdout.isatty():
            width = max(console.width - len(_INDENT), 1)
            lines = [Text(f"\n{_INDENT}").join(line.wrap(console, width)) for line in lines]
        entry = Text("\n").join([*lines, url]).append("\n")
        if has_colour:
            console.print(entry)
        else:
            print(entry.plain)
    return number


def _entry(number: int, record: Record, query: Query, *, has_colour: bool, in_text: bool) -> Iterator[Text]:
    """Yield the lines of one entry. Without colour, hits in the keywords or the abstract get **stars**."""
    yield Text.assemble(f"{number}. ", _styled(highlight(query, record["title"], Mark.TITLE)), style="bold")

    authors = [highlight(query, name, Mark.AUTHOR) for name in record["authors"]]
    shown = [name for place, name in enumerate(authors) if place < _MAX_LIST_ITEMS or name.hits]
    byline = Text(separator_of(record["authors"])).join(map(_styled, shown))
    byline.append(" et al." if len(shown) < len(authors) else "")
    details = [Text(printable(str(part))) for part in (record["year"], record["section"]) if part]
    if parts := [part for part in (byline, *details) if part]:
        yield Text(_INDENT) + Text(" · ").join(parts)

    render = _styled if has_colour else _starred
    keywords = (highlight(query, each, Mark.KEYWORD) for each in record["keywords"] + record["keywords_en"])
    if matched := [render(each.cut(_SNIPPET_LENGTH)) for each in keywords if each.hits]:
        yield Text(f"{_INDENT}Keywords: ") + Text("; ").join(matched[:_MAX_LIST_ITEMS])

    texts = filter(None, (record["abstract"], record["abstract_en"]))
    if abstracts := [highlight(query, text, Mark.ABSTRACT) for text in texts]:
        yield Text(_INDENT) + render(max(abstracts, key=lambda each: len(each.hits)).cut(_SNIPPET_LENGTH))
    if in_text:
        text = highlight(query, " ".join((record.get("text") or "").split()), Mark.ABSTRACT)
        if text.hits:
            yield Text(f"{_INDENT}Text: ") + render(text.cut(_SNIPPET_LENGTH))
    yield Text(_INDENT + printable(record["url"]), style="cyan")


def _styled(passage: Passage) -> Text:
    text = Text(printable(passage.text))
    for start, end in passage.hits:
        text.stylize("bold red", start, end)
    return text


def _starred(passage: Passage) -> Text:
    text = printable(passage.text)
    edges = [0, *(edge for hit in passage.hits for edge in hit), len(text)]
    return Text("**".join(text[start:end] for start, end in pairwise(edges)))
