"""Puts a page that React streamed together, as its inline scripts would in a browser. docs/nextjs.md has the format."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from moluch_crawler.extraction.result import MAX_DEPTH, PageTooComplex

# What the gaps in a streamed page mean. Its status was sent before the server knew, and is 200 whatever followed.


ERROR_PAGE_ID = "__next_error__"
NEVER_CAME = "never came"
"""In place of a digest, which is the server's word on why a part failed."""
LEFT_TO_THE_BROWSER = frozenset(
    # The empty one is React's own, which Next.js 16.5 sends. The others are those of earlier versions.
    ["", "BAILOUT_TO_CLIENT_SIDE_RENDERING", "NEXT_DYNAMIC_NO_SSR_CODE", "DYNAMIC_SERVER_USAGE"]
)
"""Parts that the server never renders, on purpose."""

_REFUSAL = re.compile(r"NEXT_HTTP_ERROR_FALLBACK;(4\d\d)|NEXT_NOT_FOUND")
_REDIRECT = re.compile(
    r"NEXT_REDIRECT;(?:(?:replace|push);)?(.+?)(?:;(30[12378]);?|;true|;false)?", re.DOTALL
)
_ERROR_ROW = re.compile(r'(?:\\n|\[1,")[0-9a-f]+:E\{\\"digest\\":\\"([^"]*)\\"')


class Interruption(NamedTuple):
    """Why a page that came with status 200 is not to be read."""

    reason: str
    status: int | None = None
    """The one that the server would have sent, had it known. None if the page is not whole: fetch it again."""
    location: str | None = None
    """Where a redirect leads, perhaps relative."""

    @property
    def is_missing(self) -> bool:
        return self.status == 404


def interruption_of(digests: Sequence[str | None], tree: LexborHTMLParser) -> Interruption | None:
    """`notFound()` and `redirect()` replace the whole page, so they outrank any part that failed beside them."""
    digests = [*digests, *_digests_of_error_page(tree)]
    for digest in filter(None, digests):
        if refusal := _REFUSAL.fullmatch(digest):
            status = int(refusal[1] or 404)
            what = "it was not found" if status == 404 else f"access is refused (HTTP {status})"
            return Interruption(f"the page says that {what}", status)
        if redirect := _REDIRECT.fullmatch(digest):
            location = _with_base_path(redirect[1], tree)
            return Interruption(f"the page redirects to {location}", int(redirect[2] or 307), location)
    if not digests:
        return None
    fate = "never came" if set(digests) == {NEVER_CAME} else "failed on the server"
    return Interruption(f"the page is not whole: a part of it {fate}")


def _digests_of_error_page(tree: LexborHTMLParser) -> list[str]:
    """A page that failed outside any boundary is empty, and a static export serves even that with status 200."""
    if tree.root is None or tree.root.id != ERROR_PAGE_ID:
        return []
    found = (digest for script in tree.css("script") for digest in _ERROR_ROW.findall(script.text()))
    # The digest is a JSON string inside another, and Next.js escapes "&" in the outer one.
    return [digest.replace(r"\u0026", "&") for digest in found if digest not in LEFT_TO_THE_BROWSER]


def _with_base_path(location: str, tree: LexborHTMLParser) -> str:
    """Only the tag that Next.js writes for browsers without scripts has the site's `basePath`."""
    tag = tree.css_first("meta#__next-page-redirect")
    return (tag is not None and (tag.attributes.get("content") or "").partition("url=")[2]) or location


_GAPS = ("<!--$?-->", "<!--$!-->", "<!--$~-->")
_OPENING = 1_000
_PENDING, _FAILED = ("$?", "$~"), "$!"
_OPENS, _CLOSES = {"$", *_PENDING, _FAILED, "&"}, {"/$", "/&"}
_PLACEHOLDER = re.compile(r"P:[0-9a-f]+\Z")
_REACT_SCRIPT = re.compile(r"[\s;]*(?:function\s+)?\$R[A-Z]\b")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_CALL = re.compile(rf"\$R([CRSX])\(\s*({_STRING})(?:\s*,\s*({_STRING}))?\s*[,)]")
_ATTRIBUTE_CALLS = {
    "data-rci": ("C", "data-bid", "data-sid"),
    "data-rri": ("R", "data-bid", "data-sid"),
    "data-rsi": ("S", "data-sid", "data-pid"),
    "data-rxi": ("X", "data-bid", "data-dgst"),
}
_LONGEST_LOADING_NOTICE = 100


def may_be_interrupted(body: bytes) -> bool:
    """False for an ordinary page, which this spares decoding and parsing."""
    has_gaps = b"$" in body and any(gap.encode() in body for gap in _GAPS)
    return has_gaps or ERROR_PAGE_ID.encode() in body[:_OPENING]


def assemble(tree: LexborHTMLParser, html: str) -> Interruption | None:
    """Changes the tree that was parsed from `html`. Returns what kept the page from being whole, if anything."""
    digests: list[str | None] = []
    # One character is found many times faster than several.
    if "$" in html and ("<!--$" in html or "__next_f" in html):
        if any(gap in html for gap in _GAPS):
            digests = list(_Stream(tree).fill())
        _hoist_metadata(tree)
    return interruption_of(digests, tree)


class _Stream:
    """All instructions are read first, and carried out from the top of the page down: each node then moves once."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._digests: dict[str, str | None] = {}
        """By the id of the boundary that failed."""
        segment_ids: dict[str, str] = {}
        instructions: set[int] = set()
        for node in tree.css("script, template"):
            for name, first, second in _calls_in(node):
                instructions.add(node.mem_id)
                if name == "X":
                    self._digests[first] = second
                elif second:
                    place, segment = (second, first) if name == "S" else (first, second)
                    segment_ids.setdefault(segment, place)
        self._segments = {
            segment_ids[name]: node
            for node in reversed(tree.css("[id]"))
            if (name := node.id or "") in segment_ids
        }
        """By the id of the place that each is for."""
        ends = instructions | {_container_of(node).mem_id for node in self._segments.values()}
        for node in self._segments.values():
            _take_back_spill(node, ends)
        for node in self._segments.values():
            node.remove(recursive=False)

    def fill(self) -> Iterator[str | None]:
        """Yields a digest for each gap that is left; None if the server gave it none."""
        parents: list[LexborNode] = []
        node = self._tree.root
        while node is not None:
            if node.is_comment_node:
                yield from self._fill_boundary(node)
            elif node.tag == "template":
                yield from self._fill_placeholder(node)
            elif (child := node.first_child) is not None:
                parents.append(node)
                if len(parents) > MAX_DEPTH:
                    raise PageTooComplex(f"its streamed parts are nested more than {MAX_DEPTH:,} deep")
                node = child
                continue
            node = node.next
            while node is None and parents:
                node = parents.pop().next

    def _fill_boundary(self, start: LexborNode) -> Iterator[str | None]:
        state = start.comment_content
        if state != _FAILED and state not in _PENDING:
            return
        marker = start.next
        attributes = marker.attributes if marker is not None and marker.tag == "template" else {}
        if state == _FAILED:
            digest = _digest_in(attributes)
        elif not (name := attributes.get("id")):
            return
        elif name in self._digests:
            digest = self._digests[name]
        elif (segment := self._segments.pop(name, None)) is not None:
            _remove(_fallback_after(start))
            _move_children(segment, after=start)
            return
        else:
            digest = NEVER_CAME
        if digest not in LEFT_TO_THE_BROWSER:
            yield digest
        else:
            _drop_loading_notice(start)

    def _fill_placeholder(self, template: LexborNode) -> Iterator[str]:
        name = template.id or ""
        if not _PLACEHOLDER.search(name):
            return
        if (segment := self._segments.pop(name, None)) is None:
            yield NEVER_CAME
        else:
            _move_children(segment, after=template)


def _calls_in(node: LexborNode) -> Iterator[tuple[str, str, str | None]]:
    """The letter of each instruction, and its first two arguments."""
    if node.tag == "template":
        attributes = node.attributes
        for flag, (name, first, second) in _ATTRIBUTE_CALLS.items():
            if flag in attributes:
                value = _digest_in(attributes) if name == "X" else attributes.get(second)
                yield name, attributes.get(first) or "", value
    elif _REACT_SCRIPT.match(script := node.text()):
        for name, first, second in _CALL.findall(script):
            with suppress(ValueError):
                yield name, json.loads(first), json.loads(second) if second else None


def _digest_in(attributes: dict[str, str | None]) -> str | None:
    """An empty digest is not a missing one."""
    return attributes["data-dgst"] or "" if "data-dgst" in attributes else None


def _container_of(segment: LexborNode) -> LexborNode:
    """A part of a table comes in a hidden table of its own."""
    while segment.tag in ("tr", "tbody", "colgroup") and segment.parent is not None:
        segment = segment.parent
    return segment


def _take_back_spill(segment: LexborNode, ends: set[int]) -> None:
    """A stray `</div>` in an author's HTML ends its segment early, and the rest lies before the next instruction."""
    spill = []
    node = segment.next
    while node is not None and node.mem_id not in ends:
        if node.tag not in ("script", "style"):
            spill.append(node)
        node = node.next
    for each in spill if node is not None else ():
        segment.insert_child(each, move=True)


def _fallback_after(start: LexborNode) -> Iterator[LexborNode]:
    depth, node = 0, start.next
    while node is not None:
        if node.is_comment_node:
            depth += (node.comment_content in _OPENS) - (node.comment_content in _CLOSES)
            if depth < 0:
                return
        yield node
        node = node.next


def _drop_loading_notice(start: LexborNode) -> None:
    """A fallback with links, a heading or much text may be all that the page shows without a script, and stays."""
    length = 0
    for outer in _fallback_after(start):
        for node in outer.traverse(include_text=True) if outer.is_element_node else [outer]:
            length += len((node.text_content or "").strip())
            # Stopping at a nested boundary keeps the time linear.
            if length > _LONGEST_LOADING_NOTICE or node.tag in ("a", "h1") or _opens_a_gap(node):
                return
    _remove(_fallback_after(start))


def _opens_a_gap(node: LexborNode) -> bool:
    return node.is_comment_node and node.comment_content in (_FAILED, *_PENDING)


def _remove(nodes: Iterator[LexborNode]) -> None:
    for node in list(nodes):
        node.remove(recursive=False)


def _move_children(segment: LexborNode, *, after: LexborNode) -> None:
    while (child := segment.last_child) is not None:
        after.insert_after(child, move=True)


def _hoist_metadata(tree: LexborHTMLParser) -> None:
    """As React does. An SVG's title and microdata mean something where they stand."""
    head, body = tree.head, tree.body
    if head is None or body is None:
        return
    of_pictures = {node.mem_id for node in body.css("svg title")}
    for node in body.css(":is(title, meta, link):not([itemprop])"):
        if node.mem_id not in of_pictures:
            head.insert_child(node, move=True)
