"""The visible page as a flat list of lines, so that every rule reads it in one pass at any depth."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.text import clean

# Noncharacters, which no text holds, keep what the markup showed: an element's edge, and a superscript.
_SEAM, _RAISED, _LOWERED = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKS = re.compile("[\ufdd0-\ufdd2]")
_SUPERSCRIPT = re.compile("\ufdd1[^\ufdd1\ufdd2]*\ufdd2")
_SEAMED = frozenset({"a", "span", "b", "strong", "button"})
_UNSEEN = re.compile(
    "script|style|noscript|template|svg|nav|select|textarea|label|iframe|dialog|annotation(?:-xml)?|title"
)
_BLOCKS = re.compile(
    "p|div|h[1-6]|li|[oud]l|d[dt]|t[rdh]|table|caption|section|article|main|header|footer|aside|blockquote"
    "|pre|figure|figcaption|form|center|address|details|summary|hr|body"
)
_ROLES = {
    "unseen": "sr-only|visually-?hidden|screen-?reader|mathjax_preview|assistive|reflinks|form-text"
    r"|(?<!\S)modal(?!\S)|(?:word|tag)[-_]?cloud",
    "name": "given-?name|surname|family-?name|(?:first|last)-?name",
    "aside": "related|recommend|similar|cookie|comments|cited-?by|graphical|highlights|teaser"
    "|(?<![a-z])footer",
    "affiliation": r"affil|institution|(?<![a-z])aff\b|author[-_]*(?:bio|ref)",
    "keywords": "keyword|kwd",
    "abstract": "abstract",
    "references": "references|ref-?list|reference-list|bibliograph",
    "authors": "author(?!i[sz])|byline|contrib(?!ution)|creator",
    "body": "article[-_]*body|full-?text[-_]*(?:view|body)",
}
_ROLE_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES.items()]
_WHOLE_PAGE = frozenset({"body", "main", "article", "form"})
_ROLE_OF_ELEMENT = {"footer": "aside", "figure": "figure"}
_PROSE_LENGTH = 150


@dataclass(frozen=True, slots=True)
class Setting:
    """What the enclosing elements say of a piece of text."""

    role: str = ""
    heading: int = 0
    link: bool = False
    item: int = 0
    """Identifies the outermost list item around the text."""


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    marked: str
    setting: Setting
    shared_depth: int
    """The depth of the deepest element that holds both this line and the one before."""
    continues: bool
    """Only one ``<br>`` parts it from the line before."""
    mostly_links: bool

    @property
    def is_prose(self) -> bool:
        return len(self.text) >= _PROSE_LENGTH and not self.mostly_links and not self.setting.heading

    def parts(self, *, superscripts: bool = True) -> list[str]:
        """The text, cut where a link or a span begins or ends."""
        marked = self.marked if superscripts else _SUPERSCRIPT.sub(_SEAM, self.marked)
        return [part for piece in marked.split(_SEAM) if (part := clean(_MARKS.sub("", piece)))]


def read_lines(body: LexborNode) -> list[Line]:
    writer = _LineWriter()
    wrappers = _wrappers(body)
    open_elements: list[tuple[LexborNode, str, Setting]] = []
    setting = Setting()
    node: LexborNode | None = body
    while node is not None or len(open_elements) > 1:
        if node is None:
            closed, edge, setting = open_elements.pop()
            writer.cross(_LOWERED if edge == _RAISED else edge, len(open_elements))
            node = closed.next
            continue
        if node.is_text_node:
            writer.write(node.text_content or "", setting)
        elif node.is_element_node and (entered := _enter(node, setting, wrappers)):
            edge, inner = entered
            writer.cross(edge, len(open_elements))
            open_elements.append((node, "" if edge == "br" else edge, setting))
            node, setting = node.child, inner
            continue
        node = node.next if open_elements else None
    writer.cross("block", 0)
    return writer.lines


def _wrappers(body: LexborNode) -> set[int]:
    """The elements around the main heading. Their classes describe the page, not a part of it."""
    found = set()
    for heading in body.css("h1")[:2]:
        node: LexborNode | None = heading
        while node is not None:
            found.add(node.mem_id)
            node = node.parent
    return found


def _enter(node: LexborNode, outer: Setting, wrappers: set[int]) -> tuple[str, Setting] | None:
    """The kind of edge that the element makes in the text, and the setting inside; None if it is not read."""
    tag = node.tag or ""
    if _UNSEEN.fullmatch(tag) or (tag == "button" and outer.role != "authors" and not outer.heading):
        return None
    attributes = node.attributes
    names = " ".join(attributes.get(key) or "" for key in ("class", "id", "itemprop", "rel"))
    role = _ROLE_OF_ELEMENT.get(tag) or _role(names[:300])
    if (tag in _WHOLE_PAGE and role != "body") or (role and node.mem_id in wrappers):
        role = ""
    if role == "unseen":
        return None
    if role == "name":
        return " ", outer
    inner = outer
    if role and outer.role != "references" and (outer.role != "aside" or role == "body"):
        inner = replace(inner, role=role)
    if len(tag) == 2 and tag[0] == "h" and tag[1] in "123456":
        inner = replace(inner, heading=int(tag[1]))
    elif tag == "a" and "href" in attributes:
        inner = replace(inner, link=True)
    elif tag == "li" and not outer.item:
        inner = replace(inner, item=node.mem_id)
    if _BLOCKS.fullmatch(tag):
        return "block", inner
    return ("br" if tag == "br" else _RAISED if tag == "sup" else _SEAM if tag in _SEAMED else ""), inner


@lru_cache(maxsize=4096)
def _role(names: str) -> str:
    # "has-abstract" and "with-related" describe a wrapper's contents, not the wrapper.
    names = re.sub(r"(?<![a-z])(?:has|with|no)[-_]\S+", "", names.lower())
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.search(names)), "")


class _LineWriter:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._pieces: list[str] = []
        self._setting: Setting | None = None
        self._link_balance = 0
        self._shallowest = self._shared_depth = 0
        self._continues = False

    def write(self, text: str, setting: Setting) -> None:
        self._pieces.append(text)
        if length := len(text.strip()):
            self._link_balance += length if setting.link else -length
            if self._setting is None:
                self._setting, self._shared_depth = setting, self._shallowest

    def cross(self, edge: str, depth: int) -> None:
        if edge not in ("block", "br"):
            self._pieces.append(edge)
            return
        marked = "".join(self._pieces)
        text = clean(_MARKS.sub("", marked)) if self._setting else ""
        if self._setting and text:
            mostly_links = self._link_balance > 0
            self.lines.append(
                Line(text, marked, self._setting, self._shared_depth, self._continues, mostly_links)
            )
        self._shallowest = depth if text else min(depth, self._shallowest)
        self._continues = edge == "br" and bool(text)
        self._pieces, self._setting, self._link_balance = [], None, 0
