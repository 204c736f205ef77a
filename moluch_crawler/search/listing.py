"""Hits as `scrapy search` prints them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from rich.console import Console
from rich.text import Text

from moluch_crawler.record import Record
from moluch_crawler.search.highlight import Passage, highlight
from moluch_crawler.search.query import Query
from moluch_crawler.search.tokens import Mark
from moluch_crawler.terminal.printable import printable

_SNIPPET_LENGTH = 240
_MOST_OF_A_LIST = 6
_INDENT = "   "


def print_hits(records: Iterable[Record], *queries: str, in_text: bool = False) -> int:
    """Returns their number."""
    query, console = Query.of_words_in(queries), Console(soft_wrap=True)
    has_colour = console.color_system is not None
    number = 0
    for number, record in enumerate(records, 1):
        lines = _entry(number, record, query, has_colour=has_colour, in_text=in_text)
        entry = Text("\n").join(lines).append("\n")
        if has_colour:
            console.print(entry)
        else:
            print(entry.plain)
    return number


def _entry(number: int, record: Record, query: Query, *, has_colour: bool, in_text: bool) -> Iterator[Text]:
    """Without colour, a hit in the keywords or the abstract is shown **so**, and titles stay as they are."""
    yield Text.assemble(f"{number}. ", _styled(highlight(query, record["title"], Mark.TITLE)), style="bold")

    authors = [highlight(query, name, Mark.AUTHOR) for name in record["authors"]]
    shown = [name for place, name in enumerate(authors) if place < _MOST_OF_A_LIST or name.hits]
    byline = Text(", ").join(map(_styled, shown)).append(" et al." if len(shown) < len(authors) else "")
    imprint = [Text(printable(str(part))) for part in (record["year"], record["section"]) if part]
    if facts := [part for part in (byline, *imprint) if part]:
        yield Text(_INDENT) + Text(" · ").join(facts)

    render = _styled if has_colour else _starred
    keywords = (highlight(query, each, Mark.KEYWORD) for each in record["keywords"] + record["keywords_en"])
    if matched := [render(each.cut(_SNIPPET_LENGTH)) for each in keywords if each.hits]:
        yield Text(f"{_INDENT}Keywords: ") + Text("; ").join(matched[:_MOST_OF_A_LIST])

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
