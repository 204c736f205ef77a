"""This module normalises text, and reads the visible text of a page line by line."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, takewhile
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.utils.text import letters, normalized

_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufeff"
)
_INVISIBLE_CHARACTER = re.compile(f"[{_INVISIBLE}]")
# With `+` alone, the search would try a match at every position.
_JOINERS = re.compile("[\u200c\u200d][\u200c\u200d]*")


def clean(text: str) -> str:
    """Return the text as records hold it: in NFC, with single plain spaces and no invisible characters."""
    text = text.strip()
    # Of all white space, only the plain space is printable.
    if "  " in text or not _is_all_visible(text):
        text = " ".join(text.split())
        if not _is_all_visible(text):
            text = _JOINERS.sub(_only_inside_a_word, _INVISIBLE_CHARACTER.sub("", text)).strip()
            text = " ".join(text.split()) if "  " in text else text
    return normalized(text.replace("\u2011", "-"))


def same_title(one: str, other: str) -> bool:
    """Return whether two titles are equal apart from case, spaces and punctuation."""
    are_alike_in_length = len(one) < 2 * len(other) and len(other) < 2 * len(one)
    return one == other or (are_alike_in_length and letters(one) == letters(other))


def masked(found: re.Match[str]) -> str:
    """Replace a match with underscores, for `re.sub`, so that later searches skip it and offsets stay valid."""
    return "_" * len(found[0])


def _is_all_visible(text: str) -> bool:
    return text.isprintable() and "\u034f" not in text


def _only_inside_a_word(joiners: re.Match[str]) -> str:
    text, (start, end) = joiners.string, joiners.span()
    # Combining marks count as letters, because Indic scripts put the joiner after one.
    inside = start > 0 and end < len(text) and all(_is_spelling(text[at]) for at in (start - 1, end))
    return joiners[0] if inside else ""


def _is_spelling(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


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


class Markup(NamedTuple):
    """This holds what the enclosing elements say about a piece of text. A layout fills in only what it needs."""

    link: LexborNode | None = None
    italic: bool = False
    itemprop: str | None = None
    role: str = ""
    heading: int = 0
    item: int = 0
    """This identifies the outermost list item."""
    raised: bool = False
    """This is true inside a superscript."""


_NO_MARKUP = Markup()


@dataclass(slots=True)
class Run:
    """A run is one text node of a line. A run with no text marks the boundary of an inline element."""

    text: str
    element: LexborNode
    markup: Markup

    @property
    def href(self) -> str:
        return self.markup.link.attrs.sget("href") if self.markup.link else ""


@dataclass(slots=True, eq=False)
class Line:
    """A line is the text between two block edges or line breaks, with the runs that make it up."""

    text: str
    runs: list[Run]
    block: LexborNode
    shared_depth: int = 0
    """This is the depth of the deepest element that contains both this line and the previous one."""
    continues: bool = False
    """This is true if only a single line break separates it from the previous line."""

    @property
    def markup(self) -> Markup:
        return self.runs[0].markup

    @property
    def is_italic(self) -> bool:
        """Return whether most of the line is italic. An italic paragraph often has an upright term or label."""
        return sum(len(run.text.strip()) * (1 if run.markup.italic else -2) for run in self.runs) > 0

    @property
    def is_link(self) -> bool:
        """Return whether every word of the line is inside a link."""
        plain = [run.text for run in self.runs if not run.markup.link]
        return len(plain) < len(self.runs) and not any(map(str.isalnum, "".join(plain)))

    @property
    def mostly_links(self) -> bool:
        return sum(len(run.text.strip()) * (1 if run.markup.link else -1) for run in self.runs) > 0

    @property
    def is_prose(self) -> bool:
        """Return whether the line is a long paragraph, and not a heading or a list of links."""
        return len(self.text) >= _PROSE_LENGTH and not self.markup.heading and not self.mostly_links

    def parts(self, *, superscripts: bool = True) -> list[str]:
        """Return the line's text, split at the boundaries of inline elements."""
        pieces = groupby(
            self.runs, key=lambda run: bool(run.text) and (superscripts or not run.markup.raised)
        )
        return [part for is_text, runs in pieces if is_text and (part := joined(list(runs)))]


Edge = Literal["block", "break", "boundary", "space", "none"]
"""An edge is what an element does to the text: it starts and ends a line, starts one, marks a boundary inside
one, adds a space, or does nothing.
"""
Layout = Callable[[LexborNode, str, Markup, LexborNode, list[Run]], tuple[Edge, Markup] | None]
"""A layout decides how an element is read.

It takes the element, its tag, the surrounding markup and block, and the line so far. It returns the element's
edge and the markup inside it, or None to skip the element.
"""
_EDGE_TEXTS = {"boundary": "", "space": " "}


def by_markup(
    node: LexborNode, tag: str, outer: Markup, block: LexborNode, runs: list[Run]
) -> tuple[Edge, Markup]:
    """Read an element by its tag and microdata. This layout suits pages whose class names mean nothing."""
    if tag == "br":
        return "space" if block.tag in HEADINGS else "break", outer
    attributes = node.attributes
    inner = _markup_in(node, tag, attributes, outer) if attributes or tag in ("a", "em", "i") else outer
    if tag in BLOCK_TAGS or tag == "hr":
        return "block", inner
    return "break" if runs and tag == "span" and _stands_apart(node, runs[-1], block) else "none", inner


def _markup_in(node: LexborNode, tag: str, attributes: dict[str, str | None], outer: Markup) -> Markup:
    link, itemprop = node if tag == "a" else outer.link, outer.itemprop
    # A nested name or URL only describes the property around it.
    if (own := attributes.get("itemprop")) and not (itemprop and own in ("name", "url")):
        itemprop = own
    italic = outer.italic or tag in ("em", "i")
    if not italic and ("class" in attributes or "style" in attributes):
        looks = f"{attributes.get('class')} {attributes.get('style')}"
        italic = "italic" in looks and _ITALIC.search(looks) is not None
    is_alike = link is outer.link and italic is outer.italic and itemprop is outer.itemprop
    return outer if is_alike else Markup(link, italic, itemprop)


def read_lines(
    root: LexborNode, start: LexborNode | None = None, layout: Layout = by_markup
) -> Iterator[Line]:
    """Lazily yield the visible lines inside `root`, from the element `start` on if that is given."""
    runs: list[Run] = []
    element, block, markup = root, root, _NO_MARKUP
    edge: Edge = "block"
    outer: list[tuple[LexborNode, LexborNode, Markup, Edge]] = []
    if start is not None:
        for ancestor in reversed(
            [*takewhile(lambda node: node.mem_id != root.mem_id, with_ancestors(start))][1:]
        ):
            outer.append((element, block, markup, edge))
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
                element, block, markup, edge = outer.pop()
        elif node.is_text_node:
            text = node.text_content
            if text and (runs or not text.isspace()):
                runs.append(Run(text, element, markup))
            node = node.next
            continue
        elif (tag := node.tag or "") not in _UNSEEN and (entered := layout(node, tag, markup, block, runs)):
            outer.append((element, block, markup, edge))
            edge, markup = entered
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
            runs.append(Run(_EDGE_TEXTS[crossed], element, markup))


def joined(runs: list[Run]) -> str:
    """Return the cleaned text of the runs."""
    return clean(runs[0].text if len(runs) == 1 else "".join([run.text for run in runs]))


def text_of(element: LexborNode) -> str:
    """Return the visible text of the element as one line."""
    return " ".join([line.text for line in read_lines(element)])


def ancestors(node: LexborNode, most: int = sys.maxsize) -> Iterator[LexborNode]:
    """Yield up to `most` elements that contain the node, the nearest first."""
    while most > 0 and (parent := node.parent) is not None and parent.is_element_node:
        yield (node := parent)
        most -= 1


def with_ancestors(element: LexborNode, most: int = sys.maxsize) -> Iterator[LexborNode]:
    """Yield the element and then its ancestors, up to `most` elements in all."""
    return chain((element,), ancestors(element, most - 1))


def _stands_apart(span: LexborNode, before: Run, block: LexborNode) -> bool:
    """Return whether a style sheet probably shows the span as a block.

    Such a span follows another with no space between them, and starts with a capital letter.
    """
    last, previous = before.text[-1], span.prev
    if block.tag in _PARAGRAPHS or previous is None or previous.tag != "span":
        return False
    texts = (node.text_content for node in span.traverse(include_text=True))
    return (last.isalnum() or last == ".") and next(filter(None, texts), "")[:1].isupper()


def has_more_spaces(text: str, other: str) -> bool:
    """Return whether `other` is `text` with its paragraphs run together, as OJS leaves it when it strips the tags."""
    return len(text) > len(other) and text.replace(" ", "") == other.replace(" ", "")


def spaced_sentences(text: str) -> str:
    """Part the sentences of a text whose paragraphs are known to have been run together."""
    return re.sub(r"(?<=[a-z\d)%][.!?:])(?=[A-Z][a-z ])", " ", text)
