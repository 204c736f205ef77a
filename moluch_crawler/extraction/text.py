"""Text as the record holds it: NFC, plain single spaces, nothing invisible."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.text.folding import letters
from moluch_crawler.text.normal_forms import normalized

_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufeff"
)
_INVISIBLE_CHARACTER = re.compile(f"[{_INVISIBLE}]")
_JOINERS = re.compile("[\u200c\u200d]+")


def clean(text: str) -> str:
    text = text.strip()
    # Of all white space, only the plain space is printable.
    if "  " in text or not _is_all_visible(text):
        text = " ".join(text.split())
        if not _is_all_visible(text):
            visible = _JOINERS.sub(_only_inside_a_word, _INVISIBLE_CHARACTER.sub("", text))
            text = " ".join(visible.split())
    return normalized(text.replace("\u2011", "-"))


def same_title(one: str, other: str) -> bool:
    are_alike_in_length = len(one) < 2 * len(other) and len(other) < 2 * len(one)
    return one == other or (are_alike_in_length and letters(one) == letters(other))


def masked(found: re.Match[str]) -> str:
    """For `sub`: hides a match from later searches, and leaves the rest of the text in its place."""
    return "_" * len(found[0])


def _is_all_visible(text: str) -> bool:
    return text.isprintable() and "\u034f" not in text


def _only_inside_a_word(joiners: re.Match[str]) -> str:
    text, (start, end) = joiners.string, joiners.span()
    # Marks count as letters: Indic scripts put the joiner after one.
    inside = start > 0 and end < len(text) and all(_is_spelling(text[at]) for at in (start - 1, end))
    return joiners[0] if inside else ""


def _is_spelling(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


# The visible text of a page, line by line, read only as far as it is asked for.


BLOCK_TAGS = frozenset(
    {"address", "article", "aside", "blockquote", "body", "button", "caption", "center", "dd", "details"}
    | {"dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre"}
    | {"section", "select", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"}
)
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# "yatag" is Yandex advertising. The "hidden" attribute hides nothing here: React streams content under it.
_UNSEEN = frozenset(
    {"-comment", "head", "title", "meta", "link", "script", "style", "noscript", "template", "annotation"}
    | {"annotation-xml", "iframe", "img", "input", "select", "svg", "textarea", "yatag"}
)
_PARAGRAPHS = HEADINGS | {"p", "li", "td"}
_ITALIC = re.compile(r"font-style\s*:\s*italic|(?:^| )italic(?: |$)")
_PROSE_LENGTH = 150


class Setting(NamedTuple):
    """What the enclosing elements say of a piece of text. A layout fills in what its rules read."""

    link: LexborNode | None = None
    italic: bool = False
    itemprop: str | None = None
    role: str = ""
    heading: int = 0
    item: int = 0
    """Identifies the outermost list item."""
    raised: bool = False


@dataclass(slots=True)
class Run:
    """A text node. One with no text marks a seam."""

    text: str
    element: LexborNode
    setting: Setting

    @property
    def href(self) -> str:
        return self.setting.link.attrs.sget("href") if self.setting.link else ""


@dataclass(slots=True, eq=False)
class Line:
    text: str
    runs: list[Run]
    block: LexborNode
    shared_depth: int = 0
    """The depth of the deepest element that holds both this line and the one before."""
    continues: bool = False
    """Only one break parts it from the line before."""

    @property
    def setting(self) -> Setting:
        return self.runs[0].setting

    @property
    def is_italic(self) -> bool:
        """Nearly all of it: an italic paragraph often leaves a term or its label upright."""
        return sum(len(run.text.strip()) * (1 if run.setting.italic else -2) for run in self.runs) > 0

    @property
    def is_link(self) -> bool:
        """All its words are links."""
        plain = [run.text for run in self.runs if not run.setting.link]
        return len(plain) < len(self.runs) and not any(map(str.isalnum, "".join(plain)))

    @property
    def mostly_links(self) -> bool:
        return sum(len(run.text.strip()) * (1 if run.setting.link else -1) for run in self.runs) > 0

    @property
    def is_prose(self) -> bool:
        return len(self.text) >= _PROSE_LENGTH and not self.setting.heading and not self.mostly_links

    def parts(self, *, superscripts: bool = True) -> list[str]:
        """The text, cut at its seams."""
        pieces = groupby(
            self.runs, key=lambda run: bool(run.text) and (superscripts or not run.setting.raised)
        )
        return [part for is_text, runs in pieces if is_text and (part := joined(list(runs)))]


Edge = Literal["block", "break", "seam", "space", "none"]
"""What an element does to the text: starts and ends a line, starts one, or cuts, spaces or leaves it."""
Layout = Callable[[LexborNode, str, Setting, LexborNode, list[Run]], tuple[Edge, Setting] | None]
"""From an element, its tag, the setting and block around it, and the line so far: its edge and the setting in
it, or None if it is not read."""
_EDGE_TEXTS = {"seam": "", "space": " "}


def by_markup(
    node: LexborNode, tag: str, outer: Setting, block: LexborNode, runs: list[Run]
) -> tuple[Edge, Setting]:
    """The layout for a page whose class names mean nothing."""
    if tag == "br":
        return "space" if block.tag in HEADINGS else "break", outer
    attributes = node.attributes
    inner = _setting_in(node, tag, attributes, outer) if attributes or tag in ("a", "em", "i") else outer
    if tag in BLOCK_TAGS or tag == "hr":
        return "block", inner
    return "break" if runs and tag == "span" and _stands_apart(node, runs[-1], block) else "none", inner


def _setting_in(node: LexborNode, tag: str, attributes: dict[str, str | None], outer: Setting) -> Setting:
    link, itemprop = node if tag == "a" else outer.link, outer.itemprop
    # A name or an address only describes the property around it.
    if (own := attributes.get("itemprop")) and not (itemprop and own in ("name", "url")):
        itemprop = own
    looks = f"{attributes.get('class')} {attributes.get('style')}"
    italic = outer.italic or tag in ("em", "i") or ("italic" in looks and _ITALIC.search(looks) is not None)
    is_alike = link is outer.link and italic is outer.italic and itemprop is outer.itemprop
    return outer if is_alike else Setting(link, italic, itemprop)


def read_lines(
    root: LexborNode, start: LexborNode | None = None, layout: Layout = by_markup
) -> Iterator[Line]:
    """The lines within ``root``; with ``start``, only those from that element on."""
    runs: list[Run] = []
    element, block, setting = root, root, Setting()
    edge: Edge = "block"
    outer: list[tuple[LexborNode, LexborNode, Setting, Edge]] = []
    if start is not None:
        for ancestor in reversed(
            [*takewhile(lambda node: node.mem_id != root.mem_id, with_ancestors(start))][1:]
        ):
            outer.append((element, block, setting, edge))
            element = block = ancestor
    node = start or root.first_child
    shared_depth, continues = 0, False
    while True:
        line_block = block
        if node is None:
            crossed: Edge = "none" if edge == "break" else edge
            depth = len(outer)
            if outer:
                node = element.next
                element, block, setting, edge = outer.pop()
        elif node.is_text_node:
            text = node.text_content
            if text and (runs or not text.isspace()):
                runs.append(Run(text, element, setting))
            node = node.next
            continue
        elif (tag := node.tag or "") not in _UNSEEN and (entered := layout(node, tag, setting, block, runs)):
            outer.append((element, block, setting, edge))
            edge, setting = entered
            crossed, depth = edge, len(outer)
            element, block, node = node, node if edge == "block" else block, node.first_child
        else:
            node = node.next
            continue
        if crossed in ("block", "break"):
            if runs and (text := joined(runs)):
                yield Line(text, runs, line_block, shared_depth, continues)
                shared_depth, continues = depth, crossed == "break"
            else:
                shared_depth, continues = min(depth, shared_depth), False
            if not depth:
                return
            runs = []
        elif runs and crossed != "none":
            runs.append(Run(_EDGE_TEXTS[crossed], element, setting))


def joined(runs: list[Run]) -> str:
    return clean(runs[0].text if len(runs) == 1 else "".join([run.text for run in runs]))


def text_of(element: LexborNode) -> str:
    return " ".join([line.text for line in read_lines(element)])


def ancestors(node: LexborNode, most: int = sys.maxsize) -> Iterator[LexborNode]:
    """The elements around it, the nearest first."""
    for _ in range(most):
        if (parent := node.parent) is None or not parent.is_element_node:
            return
        yield (node := parent)


def with_ancestors(element: LexborNode, most: int = sys.maxsize) -> Iterator[LexborNode]:
    """The element itself comes first, and counts towards `most`."""
    yield element
    yield from ancestors(element, most - 1)


def _stands_apart(span: LexborNode, before: Run, block: LexborNode) -> bool:
    """Spans that a style sheet lays out as blocks have no space between them, yet each starts afresh."""
    last, previous = before.text[-1], span.prev
    if block.tag in _PARAGRAPHS or previous is None or previous.tag != "span":
        return False
    texts = (node.text_content for node in span.traverse(include_text=True))
    return (last.isalnum() or last == ".") and next(filter(None, texts), "")[:1].isupper()
