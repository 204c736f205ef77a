"""The visible text of a page, line by line, read only as far as it is asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.nesting import BLOCK_TAGS
from moluch_crawler.extraction.text import clean

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# "yatag" is Yandex advertising. The "hidden" attribute hides nothing here: React streams content under it.
_UNSEEN = frozenset(
    [
        "-comment",
        "annotation",
        "head",
        "iframe",
        "img",
        "input",
        "link",
        "meta",
        "noscript",
        "script",
        "select",
        "style",
        "svg",
        "template",
        "textarea",
        "title",
        "yatag",
    ]
)
_PARAGRAPHS = HEADINGS | {"p", "li", "td"}
_ITALIC = re.compile(r"font-style\s*:\s*italic|(?:^| )italic(?: |$)", re.IGNORECASE)


class Run(NamedTuple):
    """A text node, and what surrounds it."""

    text: str
    element: LexborNode
    italic: bool
    link: LexborNode | None
    itemprop: str | None


@dataclass(slots=True, eq=False)
class Line:
    text: str
    runs: list[Run]
    block: LexborNode

    @property
    def is_italic(self) -> bool:
        """Nearly all of it: an italic paragraph often leaves a term or a space upright."""
        lengths = [(len(run.text.strip()), run.italic) for run in self.runs]
        return sum(length for length, italic in lengths if italic) > 0.7 * sum(
            length for length, _ in lengths
        )

    @property
    def link(self) -> str | None:
        """Where the line leads, if all its words are links."""
        worded = [run for run in self.runs if any(map(str.isalnum, run.text))]
        if worded and worded[0].link is not None and all(run.link is not None for run in worded):
            return worded[0].link.attrs.sget("href")
        return None


def read_lines(root: LexborNode) -> Iterator[Line]:
    runs: list[Run] = []
    element, block, italic = root, root, False
    link: LexborNode | None = None
    itemprop: str | None = None
    outer: list[tuple[LexborNode, LexborNode, bool, LexborNode | None, str | None]] = []
    node = root.first_child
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
            is_block = tag in BLOCK_TAGS or tag in ("br", "hr")
            if runs and (is_block or (tag == "span" and _stands_apart(node, runs[-1], block))):
                yield from _finish(runs, block)
            outer.append((element, block, italic, link, itemprop))
            element = node
            block = node if is_block else block
            link = node if tag == "a" else link
            italic = italic or tag in ("em", "i")
            if attributes := node.attributes:
                itemprop = _innermost(attributes.get("itemprop"), itemprop)
                looks = f"{attributes.get('class')} {attributes.get('style')}"
                italic = italic or ("italic" in looks and _ITALIC.search(looks) is not None)
            node = node.first_child
            continue
        node = node.next


def text_of(element: LexborNode) -> str:
    return " ".join(line.text for line in read_lines(element))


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
    if (
        block.tag in _PARAGRAPHS
        or before.link is not None
        or not (before.text[-1].isalnum() or before.text[-1] == ".")
    ):
        return False
    previous = span.prev
    return previous is not None and previous.tag == "span" and span.text()[:1].isupper()
