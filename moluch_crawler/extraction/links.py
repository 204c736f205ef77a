"""Reads any page's own text, and its links in page order, each with its text and the words around it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.extraction.text import BLOCK_TAGS, clean
from moluch_crawler.utils.urls import MAX_ANCHOR_LENGTH, PageLink, resolve_link

CONTEXT_WORDS = 12
"""This many words on each side of a link are its context."""
_MIN_OWN_WORDS = 10

_OUR_NAMES = ("robots", "moluch-crawler")
_VALUED_DIRECTIVES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_INVISIBLE_TAGS = frozenset(
    {"-comment", "head", "script", "style", "template", "select", "svg", "textarea", "title"}
)
_URL_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
# A row's cells, and a heading with the link after it, describe one thing.
_PASSAGES = BLOCK_TAGS - {"td", "th", "dd", "h2", "h3", "h4", "h5", "h6"}
_SPACED = BLOCK_TAGS | {"br"}
_REFRESH = re.compile(r"""\s*[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)


@dataclass(slots=True)
class _Anchor:
    node: LexborNode
    at: int
    """This is the number of words of its passage that come before it."""
    pieces: list[str] = field(default_factory=list)
    context: str = ""


class _TextAndAnchors:
    """Collects passages and links in one pass over the tree, so that nesting and long paragraphs add no cost."""

    def __init__(self, root: LexborNode | None) -> None:
        self.anchors: list[_Anchor] = []
        self.passages: list[str] = []
        """These are the passages that have words outside links, which leaves out the menus."""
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
                self._tag_boundary(tag)
                if self._open and self._open.node is node:
                    self._open = None
            elif (tag := node.tag or "") == "-text":
                self._add(node.text_content or "")
            elif tag not in _INVISIBLE_TAGS:
                self._tag_boundary(tag)
                if tag in _URL_ATTRIBUTES and _URL_ATTRIBUTES[tag] in node.attrs:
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

    def _tag_boundary(self, tag: str) -> None:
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
    """Gives the links and the text of a page whose layout is unknown."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._content = _TextAndAnchors(document.tree.root)

    def links(self, *, obey_nofollow: bool) -> list[PageLink]:
        """Return each page that this one links to, once, including frames and the target of a meta refresh."""
        document = self._document
        base = base_of(document)
        links: dict[str, PageLink] = {}

        def add(href: str, text: str = "", context: str = "") -> None:
            if href.startswith("#") or not (target := resolve_link(base, href, document.encoding)):
                return
            if link := links.get(target.key):
                # A picture or "Read more" may come before the title.
                link.text, link.context = max(link.text, text, key=len), link.context or context
            else:
                links[target.key] = replace(target, text=text, context=context)

        for node in document.tree.css("meta[http-equiv=refresh i][content]"):
            if refresh := _REFRESH.match(node.attrs.sget("content")[:10_000].strip()):
                add(refresh[1])
        for anchor in self._content.anchors:
            attributes = anchor.node.attributes
            if not obey_nofollow or "nofollow" not in (attributes.get("rel") or "").lower():
                text = clean("".join(anchor.pieces)) or clean(attributes.get("title") or "")
                href = attributes.get(_URL_ATTRIBUTES[anchor.node.tag or ""]) or "#"
                add(href, text[:MAX_ANCHOR_LENGTH], anchor.context)
        for node in document.tree.css("link[rel~=next i][href]:not([rel~=nofollow i])"):
            add(node.attrs.sget("href"))
        return list(links.values())

    def text(self) -> str:
        """Return the text without the title and the menus.

        A page that is little but links, such as a table of contents, keeps the texts of its links.
        """
        content, title = self._content, title_of(self._document)
        text = " ".join(passage for passage in content.passages if passage.strip() != title)
        if len(text.split(maxsplit=_MIN_OWN_WORDS)) < _MIN_OWN_WORDS:
            return " ".join([text, *("".join(anchor.pieces) for anchor in content.anchors)])
        return text


def title_of(document: Document) -> str | None:
    """Return the page's `<title>`, or else its first `<h1>`."""
    nodes = (document.tree.css_first(selector) for selector in ("head title", "h1"))
    return next(filter(None, (clean(node.text())[:MAX_ANCHOR_LENGTH] for node in nodes if node)), None)


def says_nofollow(document: Document, headers: Iterable[str]) -> bool:
    """Return whether a robots meta tag or one of the X-Robots-Tag `headers` forbids following the page's links."""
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
                # The directives are for one crawler, as in "googlebot: noindex, nofollow".
                is_ours, directive = name.strip() in _OUR_NAMES, rest
            if is_ours:
                directives.append(directive)
    # "max-image-preview: none" is not the directive "none".
    words = re.split(r"[\s,;]+", re.sub(r":\s+", ":", " ".join(directives).lower()))
    return "nofollow" in words or "none" in words
