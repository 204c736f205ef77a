"""Any page's links in page order, each with its anchor and the words around it, and the page's own text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.extraction.text import BLOCK_TAGS, clean
from moluch_crawler.utils.urls import MAX_ANCHOR_LENGTH, PageLink, resolve_link

CONTEXT_WORDS = 12
"""On each side of a link."""
_FEWEST_OWN_WORDS = 10

_OUR_NAMES = ("robots", "moluch-crawler")
_VALUED_DIRECTIVES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_UNSEEN = frozenset({"-comment", "head", "script", "style", "template", "select", "svg", "textarea", "title"})
_ADDRESS_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
# A row's cells, and a heading with the link after it, describe one thing.
_PASSAGES = BLOCK_TAGS - {"td", "th", "dd", "h2", "h3", "h4", "h5", "h6"}
_SPACED = BLOCK_TAGS | {"br"}
_REFRESH = re.compile(r"""\s*[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)


@dataclass(slots=True)
class _Anchor:
    node: LexborNode
    at: int
    """How many of its passage's words come before it."""
    pieces: list[str] = field(default_factory=list)
    context: str = ""


class _Walk:
    """One walk over the tree, so that the cost does not grow with nesting or with a paragraph's links."""

    def __init__(self, root: LexborNode | None) -> None:
        self.anchors: list[_Anchor] = []
        self.passages: list[str] = []
        """Those with words outside links, so not the menus."""
        self._open: _Anchor | None = None
        self._first_anchor = 0
        self._words: list[str] = []
        self._unlinked: list[str] = []
        self._pieces: list[str] = []
        outer: list[tuple[LexborNode, str]] = []
        node = root.first_child if root else None
        while node is not None or outer:
            if node is None:
                node, tag = outer.pop()
                self._cross(tag)
                if self._open and self._open.node is node:
                    self._open = None
            elif (tag := node.tag or "") == "-text":
                self._add(node.text_content or "")
            elif tag not in _UNSEEN:
                self._cross(tag)
                if tag in _ADDRESS_ATTRIBUTES and _ADDRESS_ATTRIBUTES[tag] in node.attrs:
                    self._begin_anchor(node)
                elif tag == "img" and self._open:
                    self._open.pieces.append(f" {node.attrs.sget('alt')} ")
                outer.append((node, tag))
                node = node.first_child
                continue
            node = node.next
        self._end_passage()

    def _add(self, text: str) -> None:
        (self._open.pieces if self._open else self._unlinked).append(text)
        self._pieces.append(text)

    def _cross(self, tag: str) -> None:
        if tag in _PASSAGES and not self._open:
            self._end_passage()
        elif tag in _SPACED:
            self._add(" ")

    def _begin_anchor(self, node: LexborNode) -> None:
        self._count_words()
        self._open = _Anchor(node, len(self._words))
        self.anchors.append(self._open)

    def _count_words(self) -> None:
        self._words += "".join(self._unlinked).split()
        self._unlinked.clear()

    def _end_passage(self) -> None:
        if not self._pieces:
            self._first_anchor = len(self.anchors)
            return
        self._count_words()
        if any(any(map(str.isalnum, word)) for word in self._words):
            self.passages.append("".join(self._pieces))
            for anchor in self.anchors[self._first_anchor :]:
                around = self._words[max(anchor.at - CONTEXT_WORDS, 0) : anchor.at + CONTEXT_WORDS]
                anchor.context = " ".join(word[:40] for word in around)
        self._first_anchor = len(self.anchors)
        self._words.clear()
        self._pieces.clear()


class Outline:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._walk = _Walk(document.tree.root)

    def links(self, *, obey_nofollow: bool) -> list[PageLink]:
        document = self._document
        base = base_of(document)
        links: dict[str, PageLink] = {}

        def add(href: str, text: str = "", context: str = "") -> None:
            if href.startswith("#") or not (address := resolve_link(base, href, document.encoding)):
                return
            if link := links.get(address.key):
                # A picture or "Read more" may come before the title.
                link.text, link.context = max(link.text, text, key=len), link.context or context
            else:
                links[address.key] = replace(address, text=text, context=context)

        for node in document.tree.css("meta[http-equiv=refresh i][content]"):
            if refresh := _REFRESH.match(node.attrs.sget("content")[:10_000].strip()):
                add(refresh[1])
        for anchor in self._walk.anchors:
            attributes = anchor.node.attributes
            if not obey_nofollow or "nofollow" not in (attributes.get("rel") or "").lower():
                text = clean("".join(anchor.pieces)) or clean(attributes.get("title") or "")
                href = attributes.get(_ADDRESS_ATTRIBUTES[anchor.node.tag or ""]) or "#"
                add(href, text[:MAX_ANCHOR_LENGTH], anchor.context)
        for node in document.tree.css("link[rel~=next i][href]:not([rel~=nofollow i])"):
            add(node.attrs.sget("href"))
        return list(links.values())

    def text(self) -> str:
        """Less the title and the menus, unless the page is little but links, as a table of contents is."""
        walk, title = self._walk, title_of(self._document)
        text = " ".join(passage for passage in walk.passages if passage.strip() != title)
        if len(text.split(maxsplit=_FEWEST_OWN_WORDS)) < _FEWEST_OWN_WORDS:
            return " ".join([text, *("".join(anchor.pieces) for anchor in walk.anchors)])
        return text


def title_of(document: Document) -> str | None:
    nodes = (document.tree.css_first(selector) for selector in ("head title", "h1"))
    return next(filter(None, (clean(node.text())[:MAX_ANCHOR_LENGTH] for node in nodes if node)), None)


def says_nofollow(document: Document, headers: Iterable[str]) -> bool:
    directives = [
        node.attrs.sget("content")
        for node in document.tree.css("meta[name][content]")
        if node.attrs.sget("name").strip().lower() in _OUR_NAMES
    ]
    for header in headers:
        is_ours = True
        for directive in header.lower().split(","):
            name, colon, rest = directive.partition(":")
            if colon and name.strip() not in _VALUED_DIRECTIVES and " " not in name.strip():
                # As in "googlebot: noindex, nofollow".
                is_ours, directive = name.strip() in _OUR_NAMES, rest
            if is_ours:
                directives.append(directive)
    # "max-image-preview: none" is not the directive "none".
    words = re.split(r"[\s,;]+", re.sub(r":\s+", ":", " ".join(directives).lower()))
    return "nofollow" in words or "none" in words
