"""This module parses a page once, into the tree that a browser would show, and resolves the page's links."""

import codecs
import re
from collections import Counter, defaultdict
from typing import Self
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode
from w3lib.url import safe_url_string

from moluch_crawler.extraction.result import MAX_DEPTH, PageTooComplex
from moluch_crawler.extraction.streaming import assemble
from moluch_crawler.extraction.text import BLOCK_TAGS

__all__ = ["Document", "PageTooComplex"]


class Document:
    """A document is a parsed page. All extractors share its tree, so none may change it."""

    def __init__(self, html: str, url: str, encoding: str = "utf-8", *, in_utf8: bytes = b"") -> None:
        """Parse the HTML. Passing the same text as `in_utf8` saves the parser from encoding it."""
        if limit := exceeded_limit(html):
            raise PageTooComplex(limit)
        self.html = html
        """This is the source as it arrived. Only `tree` has the parts of a streamed page in their places."""
        self.url = url
        self.encoding = encoding
        """This encoding also applies to the query strings of the page's links."""
        self.tree = LexborHTMLParser(in_utf8 or html)
        self.interruption = assemble(self.tree, html)
        """If this is set, the page is incomplete, and neither a record nor links may be taken from it."""

    @classmethod
    def of(cls, body: bytes, content_type: str | None, url: str) -> Self:
        """Decode and parse a response body."""
        encoding, html = html_to_unicode(content_type, body, url=url)
        is_utf8 = encoding == "utf-8" and "\ufffd" not in html
        return cls(html, url, encoding, in_utf8=body.removeprefix(codecs.BOM_UTF8) if is_utf8 else b"")


def base_of(document: Document) -> str:
    """Return the URL against which the page's relative links are resolved."""
    node = document.tree.css_first("base[href]")
    try:
        base = urljoin(document.url, node.attrs.sget("href").strip()) if node else document.url
    except ValueError:
        return document.url
    return base if base.startswith(("http://", "https://")) else document.url


def absolute_url(document: Document, href: str) -> str | None:
    """Return the URL that a browser would request for a link, or None if it is not HTTP or HTTPS."""
    try:
        url = safe_url_string(urljoin(base_of(document), href.strip()), document.encoding)
    except ValueError:
        return None
    return url if re.fullmatch(r"https?://\S+", url) else None


# The parser's time is quadratic in the nesting depth, so the depth is estimated from the source first.


MAX_REOPENED = 1_000_000
"""This limits how often the parser may copy an unclosed ``<font …>`` or ``<b …>`` into later paragraphs."""

_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "html", "img", "input", "link", "meta", "param", "source"}
    | {"track", "wbr"}
)
_FORMATTING = frozenset(
    ["b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"]
)
_CELLS = {"p", "li", "td", "th"}
_ENDED_BY = {
    "li": {"p", "li"},
    "dd": {"p", "dd", "dt"},
    "dt": {"p", "dd", "dt"},
    "td": _CELLS,
    "th": _CELLS,
    "tr": _CELLS | {"tr"},
    "tbody": _CELLS | {"tr", "tbody", "thead"},
    "option": {"option"},
}
_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style|textarea)(?=[\s>]).*?(?:</\1|\Z)|(/?)([a-z][^\s/<>]*)([^<>]*))",
    re.DOTALL | re.IGNORECASE,
)
# The lookahead for the first letter makes the search three times as fast.
_FORMATTING_WITH_ATTRIBUTES = re.compile(rf"<(?=[bcefinstuBCEFINSTU])(?ai:{'|'.join(_FORMATTING)})[\s/]")


def exceeded_limit(html: str) -> str | None:
    """Return a description of the complexity limit that the page exceeds, or None."""
    if _has_too_few_tags(html):
        return None
    elements, formatting, reopened = _OpenElements(), _UnclosedFormatting(), 0
    for tag in _TAG.finditer(html):
        name, attributes = (tag[3] or "").lower(), tag[4]
        if not name or name in _VOID:
            continue
        if tag[2]:
            elements.close(name)
            formatting.close(name)
        elif not (attributes.endswith("/") and elements.in_foreign_content()):
            elements.open(name)
            formatting.open(name, attributes)
            reopened += len(formatting.distinct)
            if len(elements.stack) > MAX_DEPTH:
                return f"its elements are nested more than {MAX_DEPTH:,} deep"
            if reopened > MAX_REOPENED:
                return f"its unclosed formatting tags would be copied more than {MAX_REOPENED:,} times"
    return None


def _has_too_few_tags(html: str) -> bool:
    """Return whether the page has too few tags to reach a limit, so that it need not be scanned.

    A start tag reopens at most all the tags before it.
    """
    starts = html.count("<") - html.count("</")
    return starts <= MAX_DEPTH and (
        starts * (starts + 1) // 2 <= MAX_REOPENED
        or starts * (len(_FORMATTING_WITH_ATTRIBUTES.findall(html)) + len(_FORMATTING)) <= MAX_REOPENED
    )


class _OpenElements:
    """This models the HTML standard's stack of open elements, with its commonest rules for omitted end tags."""

    def __init__(self) -> None:
        self.stack: list[str] = []
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        self._blocks: list[int] = []

    def open(self, name: str) -> None:
        if name in BLOCK_TAGS:
            ended = _ENDED_BY.get(name, ("p",))
            while self._blocks and self.stack[self._blocks[-1]] in ended:
                self._cut(self._blocks[-1])
            self._blocks.append(len(self.stack))
        elif name == "a":
            self.close(name)
        self._positions[name].append(len(self.stack))
        self.stack.append(name)

    def close(self, name: str) -> None:
        positions = self._positions.get(name)
        if positions and (name in BLOCK_TAGS or not self._blocks or self._blocks[-1] < positions[-1]):
            self._cut(positions[-1])

    def in_foreign_content(self) -> bool:
        return bool(self._positions["svg"] or self._positions["math"])

    def _cut(self, depth: int) -> None:
        while len(self.stack) > depth:
            name = self.stack.pop()
            self._positions[name].pop()
            if name in BLOCK_TAGS:
                self._blocks.pop()


class _UnclosedFormatting:
    """This counts distinct unclosed formatting tags, since the parser keeps at most three identical ones."""

    def __init__(self) -> None:
        self.distinct: Counter[tuple[str, str]] = Counter()
        self._attributes: dict[str, list[str]] = {name: [] for name in _FORMATTING}

    def open(self, name: str, attributes: str) -> None:
        if name in _FORMATTING:
            self._attributes[name].append(attributes)
            self.distinct[name, attributes] += 1

    def close(self, name: str) -> None:
        if self._attributes.get(name):
            tag = name, self._attributes[name].pop()
            self.distinct[tag] -= 1
            if not self.distinct[tag]:
                del self.distinct[tag]
