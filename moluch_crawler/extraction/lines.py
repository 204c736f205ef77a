"""The visible text of a page, line by line, read only as far as it is asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.nesting import BLOCK_TAGS
from moluch_crawler.extraction.text import clean

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# "yatag" is Yandex advertising. The "hidden" attribute hides nothing here: React streams content under it.
_UNSEEN = frozenset(
    {"-comment", "head", "title", "meta", "link", "script", "style", "noscript", "template"}
    | {"annotation", "iframe", "img", "input", "select", "svg", "textarea", "yatag"}
)
_LINE_BREAKS = BLOCK_TAGS | {"br", "hr"}
_PARAGRAPHS = HEADINGS | {"p", "li", "td"}
_ITALIC = re.compile(r"font-style\s*:\s*italic|(?:^| )italic(?: |$)")


class Run(NamedTuple):
    """A text node, and what surrounds it."""

    text: str
    element: LexborNode
    italic: bool
    link: LexborNode | None
    itemprop: str | None

    @property
    def href(self) -> str:
        return self.link.attrs.sget("href") if self.link else ""


@dataclass(slots=True, eq=False)
class Line:
    text: str
    runs: list[Run]
    block: LexborNode

    @property
    def is_italic(self) -> bool:
        """Nearly all of it: an italic paragraph often leaves a term or its label upright."""
        return sum(len(run.text.strip()) * (1 if run.italic else -2) for run in self.runs) > 0

    @property
    def link(self) -> str | None:
        """Where the line leads, if all its words are links."""
        if any(run.link is None and any(map(str.isalnum, run.text)) for run in self.runs):
            return None
        return next((run.href for run in self.runs if run.link), None)


def read_lines(root: LexborNode, start: LexborNode | None = None) -> Iterator[Line]:
    """The lines within ``root``; with ``start``, only those from that element on."""
    runs: list[Run] = []
    element, block, italic = root, root, False
    link: LexborNode | None = None
    itemprop: str | None = None
    outer: list[tuple[LexborNode, LexborNode, bool, LexborNode | None, str | None]] = []
    if start is not None:
        for ancestor in reversed([*takewhile(lambda node: node.mem_id != root.mem_id, ancestors(start))][1:]):
            outer.append((element, block, italic, link, itemprop))
            element = block = ancestor
    node = start or root.first_child
    while True:
        if node is None:
            if runs and element is block:
                yield from _finish(runs, block)
            if not outer:
                return
            node = element.next
            element, block, italic, link, itemprop = outer.pop()
            continue
        tag = node.tag
        if tag == "-text":
            text = node.text_content
            if text and (runs or not text.isspace()):
                runs.append(Run(text, element, italic, link, itemprop))
        elif tag == "br" and block.tag in HEADINGS:
            runs.append(Run(" ", element, italic, link, itemprop))
        elif tag not in _UNSEEN:
            is_block = tag in _LINE_BREAKS
            if runs and (is_block or (tag == "span" and _stands_apart(node, runs[-1], block))):
                yield from _finish(runs, block)
            outer.append((element, block, italic, link, itemprop))
            element = node
            block = node if is_block else block
            link = node if tag == "a" else link
            italic = italic or tag in ("em", "i")
            if attributes := node.attributes:
                if "itemprop" in attributes:
                    itemprop = _innermost(attributes["itemprop"], itemprop)
                looks = f"{attributes.get('class')} {attributes.get('style')}"
                italic = italic or ("italic" in looks and _ITALIC.search(looks) is not None)
            node = node.first_child
            continue
        node = node.next


def text_of(element: LexborNode) -> str:
    return " ".join([line.text for line in read_lines(element)])


def ancestors(element: LexborNode) -> Iterator[LexborNode]:
    """The element itself, then each one around it."""
    node: LexborNode | None = element
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _finish(runs: list[Run], block: LexborNode) -> list[Line]:
    text = clean("".join([run.text for run in runs]))
    lines = [Line(text, runs.copy(), block)] if text else []
    runs.clear()
    return lines


def _innermost(itemprop: str | None, outer: str | None) -> str | None:
    """A name or an address only describes the property around it."""
    return outer if not itemprop or (outer and itemprop in ("name", "url")) else itemprop


def _stands_apart(span: LexborNode, before: Run, block: LexborNode) -> bool:
    """Spans that a style sheet lays out as blocks have no space between them, yet each starts afresh."""
    last, previous = before.text[-1], span.prev
    if block.tag in _PARAGRAPHS or previous is None or previous.tag != "span":
        return False
    texts = (node.text_content for node in span.traverse(include_text=True))
    return (last.isalnum() or last == ".") and next(filter(None, texts), "")[:1].isupper()
