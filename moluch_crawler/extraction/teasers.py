"""Reads teasers: what a listing says about each article beside its link, such as the byline or the first lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import filterfalse
from operator import attrgetter
from zlib import crc32

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.text import BLOCK_TAGS, clean
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import MAX_ANCHOR_LENGTH

LONGEST_TEASER = 3_000
_MOST_CHANGED_SHARE = 0.25
_MAX_NODES = 500
_LONGEST_LABEL = 20
_SEVERAL = ""
"""This stands in for the article's key on an element that links to more than one article."""
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_ANY_HEADING = ", ".join(sorted(_HEADINGS))
_AROUND_ENTRIES = frozenset({"html", "body", "main", "nav", "footer", "aside"})
_INVISIBLE_TAGS = frozenset({"-comment", "script", "style", "template", "svg"})


def teasers_of(links: Iterable[tuple[LexborNode, str]]) -> dict[str, str]:
    """Return the teaser of each article by its key. `links` are the links to articles with their keys, in page order.

    An article's entry is the widest element that links to no other article, and what follows it up to the next entry
    or heading. A heading above the link belongs to a section, unless the link is only a label such as "Read", in
    which case it is the title.
    """
    owners: dict[int, str] = {}
    longest: dict[str, tuple[str, LexborNode]] = {}
    for link, key in links:
        text = link.text().strip()
        if key not in longest or len(text) > len(longest[key][0]):
            longest[key] = text, link
        node: LexborNode | None = link
        while node is not None and owners.get(node.mem_id) not in (key, _SEVERAL):
            owners[node.mem_id] = _SEVERAL if node.mem_id in owners else key
            node = node.parent
    uses = Counter(text for text, _ in longest.values())
    teasers = {}
    for key, (text, link) in longest.items():
        entry = _entry(link, key, owners, is_label=len(text) <= _LONGEST_LABEL or uses[text] > 1)
        # A link's own text is stored separately, but shortened, which is not enough if the link is a whole card.
        is_card = len(text) > MAX_ANCHOR_LENGTH or next(link.iter(), None) is not None
        pieces = _texts(entry, skipped_id=None if is_card else link.mem_id)
        teasers[key] = clean("".join(pieces))[:LONGEST_TEASER]
    return teasers


def checksum_of(teaser: str) -> int:
    """Return a checksum of a teaser's words. Digits are left out, because a teaser may show a count of views."""
    return crc32(re.sub(r"\d+", "", letters(teaser)).encode())


def changed_teasers(old: Mapping[str, int], new: Mapping[str, int]) -> list[str]:
    """Return the keys whose checksums differ. If many do, it is the layout that has changed, and there are none."""
    changed = [key for key in old.keys() & new.keys() if old[key] != new[key]]
    return changed if len(changed) <= max(1, _MOST_CHANGED_SHARE * len(old)) else []


def _entry(node: LexborNode, key: str, owners: dict[int, str], *, is_label: bool) -> list[LexborNode]:
    """Return the nodes that make up the entry around a link. `owners` has the article that each element links to."""

    def is_heading(each: LexborNode) -> bool:
        return each.tag in _HEADINGS and each.mem_id not in owners

    def up_to_a_heading(step: Callable[[LexborNode], LexborNode | None]) -> Iterator[LexborNode]:
        each = step(node)
        while each is not None and owners.get(each.mem_id, key) == key and each.tag not in _AROUND_ENTRIES:
            yield each
            each = None if is_heading(each) else step(each)

    while (parent := node.parent) and owners.get(parent.mem_id) == key and parent.tag not in _AROUND_ENTRIES:
        if not is_label and is_heading(next(parent.iter())):
            break
        node = parent
    entry = [node, *filterfalse(is_heading, up_to_a_heading(attrgetter("next")))]
    if is_label and node.css_first(_ANY_HEADING) is None:
        above = list(up_to_a_heading(attrgetter("prev")))
        if any(map(is_heading, above)):
            return [*reversed(above), *entry]
    return entry


def _texts(nodes: list[LexborNode], *, skipped_id: int | None) -> Iterator[str]:
    """Yield the visible text of the nodes in pieces, leaving out the node with `skipped_id`."""
    # None stands for the space at an element's edge.
    pending: list[LexborNode | None] = [*reversed(nodes)]
    for _ in range(_MAX_NODES):
        if not pending:
            return
        if (node := pending.pop()) is None or node.tag in _INVISIBLE_TAGS or node.mem_id == skipped_id:
            yield "" if node is not None and node.tag == "-comment" else " "
        elif node.tag == "-text":
            yield node.text_content or ""
        else:
            edge = [None] if node.tag in BLOCK_TAGS or node.tag in ("br", "a", "span") else []
            pending += [*edge, *reversed([*node.iter(include_text=True)]), *edge]
