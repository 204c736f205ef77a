"""Reads a page as lines of styled text. Each line has a slot, which is its place in the site's template."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.extraction.text import (
    BLOCK_TAGS,
    HEADINGS,
    Edge,
    Line,
    Markup,
    Run,
    by_markup,
    joined,
    read_lines,
)
from moluch_crawler.utils.urls import resolved

ICON = "\ufffc"
"""This stands for a link that has only a picture or an arrow."""
TALL = ":tall"
"""This marks the slot of a cell that spans several rows."""
MOST_LINES = 50_000
_BLOCKS_OF_A_SLOT, _MOST_LINKS, _MOST_COLUMNS = 3, 100, 9
_LOWEST_HEADING = 6
_STATE_CLASS = re.compile(r"odd|even|first|last|active|current|selected|open|show|collapsed?|clearfix", re.I)
_FRAME = re.compile(
    r"(?:^|\s)(?:(?:main|site|page|left|right|top|primary)[-_]?)?(?:side-?bar|navbar|menu|breadcrumbs?|footer|widget)"
    r"(?:[-_]?(?:left|right|first|second|area|wrap\w*|\d))?(?:$|\s)",
    re.I,
)
_ROLES = {
    "affiliation": re.compile(r"affil", re.I),
    "badge": re.compile(r"badge|-category\b", re.I),
    "author": re.compile(r"author|avtor|autor|byline|creator", re.I),
    "title": re.compile(r"title|titel|titulo|headline|heading|nazvan", re.I),
}
_BOLD = re.compile(r"font-weight ?: ?(?:bold|[6-9]00)|(?:^|[ -])bold\b")
_ARROWS = re.compile(r"[>›→►]*|»{2,}")
_BREAK_OR_GAP = re.compile(r"\n|(?<=\S)(?<!\.\.) {3,}(?=\S)")
_SPACES = re.compile(r"\s+")
_FOOTNOTE_MARK = re.compile(r"[\d*†‡§,;) a-e]{1,9}")


class Span(NamedTuple):
    """A part of a line that is in one style."""

    start: int
    end: int
    style: str
    """This has the words `link`, `bold`, `italic` and those of `_ROLES` that apply, and the element's class."""
    url: str
    is_raised: bool


class SlottedLine(NamedTuple):
    """A visible line, which no longer needs the parsed page."""

    text: str
    spans: tuple[Span, ...]
    slot: str
    closeness: float
    """How tightly the markup binds it to the line before. Mostly that is the depth of their common ancestor."""
    heading: int
    in_frame: bool
    """Whether it is in a menu, a sidebar or a footer."""


class _Block(NamedTuple):
    names: tuple[str, ...] = ()
    heading: int = 0
    in_frame: bool = False
    role: str = ""
    row: int = 0
    """The id of the table row that it is in."""


class _Elements:
    """Names the elements of a page by their classes, and table cells by their columns too."""

    def __init__(self, body: LexborNode) -> None:
        self._uses = Counter(
            name for node in body.css("[class]") for name in node.attrs.sget("class").split()
        )
        self.spanned: defaultdict[int, list[int]] = defaultdict(list)
        """For each table row, the columns that cells of earlier rows reach into."""
        for cell in body.css("td[rowspan], th[rowspan]"):
            height, column = re.match(r"\d{0,3}", cell.attrs.sget("rowspan")), self._column_of(cell)
            for row in islice(_siblings(cell.parent, "next"), max(0, int((height and height[0]) or 1) - 1)):
                self.spanned[row.mem_id].append(column)

    def name_of(self, block: LexborNode) -> str:
        if block.tag not in ("td", "th"):
            return f"{block.tag}{self.class_of(block)}"
        is_wide = block.attrs.sget("colspan") not in ("", "1")
        is_tall = block.attrs.sget("rowspan") not in ("", "1")
        return f"{block.tag}{self.class_of(block)}:{'wide' if is_wide else self._column_of(block)}{TALL * is_tall}"

    def _column_of(self, cell: LexborNode) -> int:
        column = len(list(islice(_siblings(cell, "prev"), _MOST_COLUMNS)))
        for taken in sorted(self.spanned.get(cell.parent.mem_id if cell.parent else 0, ())[:_MOST_COLUMNS]):
            column += taken <= column
        return column

    def class_of(self, node: LexborNode) -> str:
        """Return the element's first class that is not a state, without a number that only this element has."""
        names = (name for name in node.attrs.sget("class").split() if not _STATE_CLASS.fullmatch(name))
        name = next(names, "")
        return name and "." + (name if self._uses[name] > 2 else re.sub(r"\d+", "", name))


def slotted_lines(document: Document) -> list[SlottedLine]:
    """Return the page's visible lines."""
    if not (body := document.tree.body):
        return []
    blocks, base, elements = {body.mem_id: _Block()}, base_of(document), _Elements(body)
    lines: list[SlottedLine] = []
    last_block = last_row = None
    for line in chain.from_iterable(map(_split_up, read_lines(body, layout=partial(_with_styles, elements)))):
        block = _described(line.block, blocks, elements)
        text, spans = _spans_of(line, base, block.role)
        is_set_off = line.block.mem_id != last_block and _follows_a_rule(line.block)
        # Rows that share a cell belong together, as a description does with its term.
        is_joined = (block.row != last_row and block.row in elements.spanned) or _is_a_description(line.block)
        closeness = line.shared_depth + 0.5 * line.continues - 0.4 * is_set_off + 0.25 * is_joined
        slot = " > ".join(block.names)
        lines.append(SlottedLine(text, tuple(spans), slot, closeness, block.heading, block.in_frame))
        last_block, last_row = line.block.mem_id, block.row
        if len(lines) == MOST_LINES:
            break
    # A wrapper around the whole page may be named after the sidebar that it holds.
    if all(line.in_frame for line in lines[len(lines) // 4 : -len(lines) // 4]):
        return [each._replace(in_frame=False) for each in lines]
    return lines


def _split_up(line: Line) -> Iterator[Line]:
    """Split preformatted text at its line breaks and columns, and a line with very many links before each link."""
    is_typed = line.block.tag == "pre"
    if not is_typed and (len(line.runs) < _MOST_LINKS or len({run.href for run in line.runs}) < _MOST_LINKS):
        yield line
        return
    rows: list[list[Run]] = [[]]
    for run in line.runs:
        first, *others = _BREAK_OR_GAP.split(run.text) if is_typed else [run.text]
        if not is_typed and rows[-1] and run.href not in ("", rows[-1][-1].href):
            rows.append([])
        rows[-1].append(replace(run, text=first))
        rows += ([replace(run, text=each)] for each in others)
    depth, continues = line.shared_depth, line.continues
    for runs in rows:
        if text := joined(runs):
            yield Line(text, runs, line.block, depth, continues)
        depth, continues = line.shared_depth + 1, bool(text)


def _with_styles(
    elements: _Elements, node: LexborNode, tag: str, outer: Markup, block: LexborNode, runs: list[Run]
) -> tuple[Edge, Markup]:
    """Read an element as `by_markup` does, and keep its style in the markup's `role`."""
    if tag == "br" or not node.is_element_node:
        return "break" if tag == "br" else "none", outer
    edge, inner = by_markup(node, tag, outer, block, runs)
    looks = f"{node.attrs.sget('class')} {node.attrs.sget('style')}"
    words = outer.role.split()
    if tag in ("b", "strong", "th", "dt", "summary") or _BOLD.search(looks):
        words.append("bold")
    if tag == "a" and node.attrs.sget("href") == "#" and node.prev and " " not in node.text(strip=True):
        words.append("badge")
    if tag not in BLOCK_TAGS:
        words += filter(None, (_role_of(node), elements.class_of(node), "small" * (tag == "small")))
    inner = inner._replace(role=" ".join(dict.fromkeys(words)), raised=outer.raised or tag == "sup")
    if tag == "a" and "href" in node.attrs and _ARROWS.fullmatch(node.text(strip=True)):
        runs.append(Run(f" {ICON} ", node, inner))
    # A link of several lines beside another link is a card, which a style sheet sets as a block.
    if (
        tag == "a"
        and any(each and each.tag == "a" for each in (node.prev, node.next))
        and node.css_first("br")
    ):
        return "block", inner
    return "none" if edge == "break" else edge, inner


def _role_of(node: LexborNode) -> str:
    named = f"{node.attrs.sget('class')} {node.attrs.sget('itemprop')}"
    return next((role for role, words in _ROLES.items() if words.search(named)), "")


def _described(node: LexborNode, known: dict[int, _Block], elements: _Elements) -> _Block:
    """Describe a block element by the blocks that contain it. `known` caches the descriptions."""
    path, each = [], node
    while each.mem_id not in known and each.parent:
        path.append(each)
        each = each.parent
    block = known.get(each.mem_id, _Block())
    for each in reversed(path):
        if (tag := each.tag or "") in BLOCK_TAGS:
            is_frame = tag in ("nav", "aside", "footer") or _FRAME.search(
                f"{each.id or ''} {each.attrs.sget('class')}"
            )
            is_in_a_card = tag == "footer" and any(name.startswith(("article", "li")) for name in block.names)
            block = _Block(
                (*block.names, elements.name_of(each))[-_BLOCKS_OF_A_SLOT:],
                int(tag[1]) if tag in HEADINGS else _LOWEST_HEADING if tag == "summary" else block.heading,
                tag != "main" and (block.in_frame or bool(is_frame and not is_in_a_card)),
                _role_of(each) or (block.role if tag in ("li", "ul", "p") and block.role == "author" else ""),
                each.mem_id if tag == "tr" else block.row,
            )
        known[each.mem_id] = block
    return block


def _siblings(node: LexborNode | None, direction: Literal["prev", "next"]) -> Iterator[LexborNode]:
    while node is not None and (node := getattr(node, direction)) is not None:
        if node.is_element_node:
            yield node


def _is_a_description(block: LexborNode) -> bool:
    return block.tag == "dd" and any(each.tag == "dt" for each in islice(_siblings(block, "prev"), 1))


def _follows_a_rule(block: LexborNode) -> bool:
    """Return whether a rule or an empty paragraph stands before the block."""
    before = next(_siblings(block, "prev"), None)
    return before is not None and (before.tag == "hr" or (before.tag == "p" and not before.text().strip()))


def _spans_of(line: Line, base: str, role: str) -> tuple[str, list[Span]]:
    texts: list[str] = []
    spans: list[Span] = []
    end = 0
    for run in line.runs:
        text = _SPACES.sub(" ", run.text)
        if not texts or texts[-1].endswith(" "):
            text = text.lstrip()
        if not text:
            continue
        texts.append(text)
        start, end = end, end + len(text)
        url = _url_of(run.href, base)
        words = ("link" * bool(url), "italic" * run.markup.italic, run.markup.role, role)
        is_raised = run.markup.raised and bool(_FOOTNOTE_MARK.fullmatch(text))
        span = Span(start, end, " ".join(filter(None, words)), url, is_raised)
        is_bare = not any(map(str.isalnum, text)) and ICON not in text and not is_raised
        if spans and (spans[-1][2:] == span[2:] or is_bare):
            spans[-1] = spans[-1]._replace(end=end)
        else:
            spans.append(span)
    return "".join(texts), spans


def _url_of(href: str, base: str) -> str:
    """Return the URL of a link, or an empty string if it leads to no other page or file."""
    try:
        url = resolved(base, href) if href.strip()[:1] not in ("", "#") else ""
    except ValueError:
        return ""
    return url if url.startswith(("http://", "https://")) else ""
