"""This module assembles a page that React streamed, as the page's inline scripts would in a browser.

The server sends status 200 before it knows the outcome, so errors and redirects appear only in the body.
Any part that failed fails the page, even a sidebar, because nothing tells what it would have held.

The format is that of React's server renderer. Ids may have a prefix, and parts nest and come in any order.

- `<!--$?--><template id="B:1"></template>…<!--/$-->` is a boundary that is waiting, with its fallback.
- `<div hidden id="S:1">` is a late part. For a table, SVG or MathML, it comes in an element of that kind.
- `<template id="P:2"></template>` is a place inside a late part, for a still later one.
- `$RC("B:1","S:1")` puts a part in place of the fallback, and so does `$RR`, which also has style sheets.
- `$RS("S:2","P:2")` puts a part in its place.
- `$RX("B:1",digest)`, or `<!--$!-->` with `data-dgst`, says that the boundary was not rendered.
- `<template data-rci>`, `data-rri`, `data-rsi` and `data-rxi` replace those calls where inline scripts are forbidden.
- `<title>`, `<meta>` and `<link>` in the body are late metadata, which belongs in the head.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from moluch_crawler.extraction.result import MAX_DEPTH, PageTooComplex

ERROR_PAGE_ID = "__next_error__"
NEVER_CAME = "never came"
"""This replaces the digest of a part that never arrived. A digest is the server's code for why a part failed."""
LEFT_TO_THE_BROWSER = frozenset(
    # The empty one is React's own, which Next.js 16.5 sends. The others are those of earlier versions.
    ["", "BAILOUT_TO_CLIENT_SIDE_RENDERING", "NEXT_DYNAMIC_NO_SSR_CODE", "DYNAMIC_SERVER_USAGE"]
)
"""These digests mark parts that the server deliberately leaves for the browser to render."""

_REFUSAL = re.compile(r"NEXT_HTTP_ERROR_FALLBACK;(4\d\d)|NEXT_NOT_FOUND")
_REDIRECT = re.compile(
    r"NEXT_REDIRECT;(?:(?:replace|push);)?(.+?)(?:;(30[12378]);?|;true|;false)?", re.DOTALL
)
_ERROR_ROW = re.compile(r'(?:\\n|\[1,")[0-9a-f]+:E\{\\"digest\\":\\"([^"]*)\\"')


class Interruption(NamedTuple):
    """An interruption says why a page that came with status 200 must not be read."""

    reason: str
    status: int | None = None
    """This is the status that the server would have sent.

    None means that the page is incomplete and needs a retry.
    """
    location: str | None = None
    """This is the target of a redirect, which may be relative."""

    @property
    def is_missing(self) -> bool:
        return self.status == 404


def interruption_of(digests: Sequence[str | None], tree: LexborHTMLParser) -> Interruption | None:
    """Return the interruption that the digests of the page's missing parts describe, if any.

    `notFound()` and `redirect()` replace the whole page, so they take precedence over a part that failed.
    """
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
    outcome = "never came" if set(digests) == {NEVER_CAME} else "failed on the server"
    return Interruption(f"the page is not whole: a part of it {outcome}")


def _digests_of_error_page(tree: LexborHTMLParser) -> list[str]:
    """Return the digests of a page that failed outside any Suspense boundary.

    Such a page is empty, and a static export serves it with status 200.
    """
    if tree.root is None or tree.root.id != ERROR_PAGE_ID:
        return []
    found = (digest for script in tree.css("script") for digest in _ERROR_ROW.findall(script.text()))
    # The digest is a JSON string inside another, and Next.js escapes "&" in the outer one.
    return [digest.replace(r"\u0026", "&") for digest in found if digest not in LEFT_TO_THE_BROWSER]


def _with_base_path(location: str, tree: LexborHTMLParser) -> str:
    """Return the redirect's target with the site's `basePath`, which only the meta refresh tag includes."""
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
    """Return False for an ordinary page, without the cost of decoding and parsing it."""
    has_gaps = b"$" in body and any(gap.encode() in body for gap in _GAPS)
    return has_gaps or ERROR_PAGE_ID.encode() in body[:_OPENING]


def assemble(tree: LexborHTMLParser, html: str) -> Interruption | None:
    """Move the streamed parts into place in `tree`, and return an interruption if the page is incomplete."""
    digests: list[str | None] = []
    # Searching for one character is many times faster than searching for a string.
    if "$" in html and ("<!--$" in html or "__next_f" in html):
        if any(gap in html for gap in _GAPS):
            digests = list(_Stream(tree).fill())
        _hoist_metadata(tree)
    return interruption_of(digests, tree)


class _Stream:
    """This reads all of React's instructions first, then applies them from the top down, so each node moves once."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._digests: dict[str, str | None] = {}
        """This maps the id of each failed boundary to its digest."""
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
        """This maps the id of each placeholder to the segment that fills it."""
        ends = instructions | {_container_of(node).mem_id for node in self._segments.values()}
        for node in self._segments.values():
            _recover_stray_nodes(node, ends)
        for node in self._segments.values():
            node.remove(recursive=False)

    def fill(self) -> Iterator[str | None]:
        """Fill the placeholders, and yield a digest for each that stays empty, or None if the server gave none."""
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
    """Yield the letter and the first two arguments of each React instruction in the node."""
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
    """Return the digest attribute, keeping an empty one distinct from a missing one."""
    return attributes["data-dgst"] or "" if "data-dgst" in attributes else None


def _container_of(segment: LexborNode) -> LexborNode:
    """Return the segment, or for a part of a table, the hidden table in which it arrives."""
    while segment.tag in ("tr", "tbody", "colgroup") and segment.parent is not None:
        segment = segment.parent
    return segment


def _recover_stray_nodes(segment: LexborNode, ends: set[int]) -> None:
    """Move back into the segment the nodes that lie between it and the next instruction.

    They end up there when a stray `</div>` in an author's HTML closes the segment early.
    """
    strays = []
    node = segment.next
    while node is not None and node.mem_id not in ends:
        if node.tag not in ("script", "style"):
            strays.append(node)
        node = node.next
    for each in strays if node is not None else ():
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
    """Remove a short fallback such as "Loading…".

    A fallback with links, a heading or much text stays: it may be all that the page shows without scripts.
    """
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
    """Move title, meta and link elements into the head, as React does, except SVG titles and microdata."""
    head, body = tree.head, tree.body
    if head is None or body is None:
        return
    of_pictures = {node.mem_id for node in body.css("svg title")}
    for node in body.css(":is(title, meta, link):not([itemprop])"):
        if node.mem_id not in of_pictures:
            head.insert_child(node, move=True)
