"""The article's text and its list of references."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.lines import HEADINGS, Line, read_lines, with_ancestors
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.page import Page

_BESIDE_THE_TEXT = frozenset({"aside", "button", "footer", "form", "nav", "summary"})
_MOST_LINES_BEFORE_THE_BODY = 20
_ITEM_NUMBER = re.compile(r"(?:\d{1,3}[.)]|\[\d{1,3}\])(?!\d) ?")


def body_lines(page: Page, start: int) -> Iterator[Line]:
    """The body's lines. ``start`` is where the header ends."""
    marked = page.article_body
    if marked is None or any(marked.mem_id in boxes for boxes in page.around):
        yield from _until_the_end(_unmarked_lines(page, start))
        return
    # The abstract and the keywords may stand before the marked body.
    before: list[Line] = []
    for line in islice(_unmarked_lines(page, start), _MOST_LINES_BEFORE_THE_BODY):
        if _is_within(line, marked):
            if any(map(_belongs_to_the_lead, before)):
                yield from before
            break
        before.append(line)
    yield from _until_the_end(read_lines(marked))


def _belongs_to_the_lead(line: Line) -> bool:
    return bool(
        line.is_italic or wording.KEYWORDS_LABEL.match(line.text) or wording.ABSTRACT.match(line.text)
    )


def _is_within(line: Line, element: LexborNode) -> bool:
    return any(node.mem_id == element.mem_id for node in with_ancestors(line.runs[0].element))


def _unmarked_lines(page: Page, start: int) -> Iterator[Line]:
    """The lines after the header that lie in the article's box, less the page's own furniture."""
    boxes = _Boxes(page)
    previous, has_text = None, False
    for index, line in page.lines(start):
        box, is_beside = boxes.locate(line.block)
        if is_beside or _is_about_the_citation(page, index, line):
            continue
        if previous is None:
            if (line.is_link and not _opens_a_card(line)) or wording.CONTROL.match(line.text):
                continue
        elif has_text and boxes.is_further_out(box, than=previous):
            return
        # The lead may share a box with the header, and the text stand beside that box.
        has_text = not (wording.KEYWORDS_LABEL.match(line.text) or (not has_text and line.is_italic))
        previous = box
        if not (wording.SHARING.match(line.text) and line.text.count(" ") < 4):
            yield line


class _Boxes:
    """The elements around the title and the citation line. Level 0 is the innermost around both."""

    def __init__(self, page: Page) -> None:
        title, citation = page.around
        self._places = {box: (box, False) for box in title + citation}
        shared = set(title or citation) & set(citation or title)
        self._levels = {box: level for level, box in enumerate(b for b in title or citation if b in shared)}

    def locate(self, element: LexborNode) -> tuple[int, bool]:
        """The nearest box around the element, and whether an aside, a form or the like lies between."""
        path, place = [], (0, False)
        for node in with_ancestors(element):
            if node.mem_id in self._places:
                place = self._places[node.mem_id]
                break
            path.append(node)
        for node in reversed(path):
            place = self._places[node.mem_id] = place[0], place[1] or node.tag in _BESIDE_THE_TEXT
        return place

    def is_further_out(self, box: int, than: int) -> bool:
        return self._levels.get(box, 0) > self._levels.get(than, 0)


def _is_about_the_citation(page: Page, index: int, line: Line) -> bool:
    """The citation line, its label, or the same reference in another style."""
    if labels.CITATION.fullmatch(line.text):
        return True
    if page.citation_line is None or not 0 <= index - page.citation_line.at < 8:
        return False
    citation = page.citation_line.citation
    return index == page.citation_line.at or (citation.title in line.text and citation.journal in line.text)


def _until_the_end(lines: Iterator[Line]) -> Iterator[Line]:
    """Up to the automatic terms or the first card of another article, whose heading is dropped with it."""
    heading = None
    for line in lines:
        if _opens_a_card(line):
            return
        if heading:
            yield heading
        if wording.AUTO_TERMS_LABEL.match(line.text) or wording.OTHER_ARTICLES_LABEL.match(line.text):
            return
        heading = line if line.block.tag in HEADINGS else None
        if not heading:
            yield line
    if heading:
        yield heading


def _opens_a_card(line: Line) -> bool:
    """A link to an article that is no reference: those show an address or a source."""
    href = line.runs[0].href
    return (
        bool(href and wording.ARTICLE_ADDRESS.search(href))
        and "//" not in line.text
        and "/archive/" not in line.text
    )


def split_references(lines: list[Line]) -> tuple[str | None, list[str]]:
    """The text, with a blank line between paragraphs, and the references."""
    headings = [at for at, line in enumerate(lines) if wording.REFERENCES_LABEL.match(line.text)]
    if not headings:
        return _paragraphs(lines), []
    # «Литература» may also head a review within the text, and a list may be followed by its translation.
    start = headings.pop()
    while headings and all(map(_is_item, lines[headings[-1] + 1 : start])):
        start = headings.pop()
    listed = [line for line in lines[start + 1 :] if not wording.REFERENCES_LABEL.match(line.text)]
    end = len(listed)
    if listed and _is_item(listed[0]):
        end = max(at for at, line in enumerate(listed, 1) if _is_item(line))
    return _paragraphs(lines[:start] + listed[end:]), _references(listed[:end])


def _is_item(line: Line) -> bool:
    return bool(_enclosing(line, "li") or _ITEM_NUMBER.match(line.text))


def _references(lines: list[Line]) -> list[str]:
    """Where items are numbered, a line without a number goes on with the one before."""
    items: list[list[str]] = []
    numbered, previous = bool(lines) and _is_item(lines[0]), None
    for line in lines:
        item, number = _enclosing(line, "li"), _ITEM_NUMBER.match(line.text)
        text = line.text[number.end() :] if number else line.text
        if numbered and not number and item in (None, previous):
            items[-1].append(text)
        else:
            items.append([text])
        previous = item
    return [reference for item in items if (reference := " ".join(item).strip())]


def _paragraphs(lines: list[Line]) -> str | None:
    """A row of a table is one paragraph."""
    rows = groupby(lines, key=lambda line: _enclosing(line, "tr") or line)
    return "\n\n".join(" ".join(line.text for line in row) for _, row in rows) or None


def _enclosing(line: Line, tag: str) -> int | None:
    return next((node.mem_id for node in with_ancestors(line.block, 3) if node.tag == tag), None)
