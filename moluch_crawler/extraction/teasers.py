"""Reads teasers: what a listing says about each article beside its link, such as the byline or the first lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.dates import MONTH_NAME
from moluch_crawler.extraction.labels import OTHER_WORDS
from moluch_crawler.extraction.layout.bylines import names_in
from moluch_crawler.extraction.layout.words import ABOUT_THE_SITE, ACTION, COLLECTION
from moluch_crawler.extraction.names import has_patronymic
from moluch_crawler.extraction.text import BLOCK_TAGS, ancestors, clean, with_ancestors
from moluch_crawler.record import Listed
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import MAX_ANCHOR_LENGTH

LONGEST_TEASER = 3_000
_MOST_CHANGED_SHARE = 0.25
_MAX_NODES = 500
_DEEPEST_HEADING = 8
_LONGEST_LABEL = 20
_LONGEST_LINE, _MOST_LINES, _LONGEST_SECTION = 400, 12, 120
_BREAK = "\0"
"""This marks the end of a line. The parser leaves no such character in a text."""
_NO_SECTION = re.compile(
    rf"\d{{4}}|№|^(?:часть|том|выпуск|номер|part|vol|volume|issue|no)\b\W*[\dIVX]|^\w+: \w+$|^\W*\d+\W*$|читаем"
    rf"|^(?:{OTHER_WORDS}|самые|most|latest|recent|popular|related|similar|featured)\b(?: \w+)?(?: статьи| articles)?$",
    re.I,
)
"""This is found in the heading of an issue, of a part of one, and of a choice of articles such as "Most read"."""
_SEVERAL = ""
"""This stands in for the article's key on an element that links to more than one article."""
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_ANY_HEADING = ", ".join(sorted(_HEADINGS))
_AROUND_ENTRIES = frozenset({"html", "body", "main", "nav", "footer", "aside"})
_INVISIBLE_TAGS = frozenset({"-comment", "script", "style", "template", "svg"})


class _Entry(NamedTuple):
    """Holds the markup that a listing has about one article."""

    key: str
    link: LexborNode
    text: str
    """This is the text of the link, which is the article's longest."""
    is_repeated: bool
    """This says that another article's link has the same text."""
    above: list[LexborNode]
    box: LexborNode
    box_text: str
    text_below: str
    teaser: str


def teasers_of(links: Iterable[tuple[LexborNode, str]]) -> dict[str, str]:
    """Return the teaser of each article by its key. `links` are the links to articles with their keys, in order."""
    return {entry.key: entry.teaser for entry in _entries(links)[0]}


def entries_of(links: Iterable[tuple[LexborNode, str]]) -> dict[str, tuple[str, Listed]]:
    """Return each article's teaser, and its title, lines and section, by its key. `links` are as for `teasers_of`."""
    entries, titles = _entries(links)
    if not entries or not (root := entries[0].link.parser.root):
        return {}
    have_headings = {
        node.mem_id for each in root.css(_ANY_HEADING) for node in with_ancestors(each, _DEEPEST_HEADING)
    }
    listed = {}
    bylines_follow = _bylines_follow(entries)
    for key, link, text, is_repeated, above, box, box_text, text_below, _ in entries:
        is_short = len(text) <= _LONGEST_LABEL
        is_label = is_repeated or not any(map(str.isalpha, text)) or ACTION.fullmatch(text)
        headings = box.css(_ANY_HEADING) if box.mem_id in have_headings and (is_label or not is_short) else []
        outer_headings = [each for each in above if is_label and each.tag in _HEADINGS]
        titles.update(each.mem_id for each in (*headings, *outer_headings))
        lines = [*box_text.split(_BREAK), *(each.text() for each in outer_headings)]
        lines += text_below.split(_BREAK) if bylines_follow else []
        title = link.text(separator=" " if _is_card(link, text) else "")
        if is_label or is_short or len(text) > MAX_ANCHOR_LENGTH:
            title, lines = headings[0].text() if len(headings) == 1 else "", [*lines, title]
        short_lines = [line for line in map(clean, filter(None, lines)) if 0 < len(line) <= _LONGEST_LINE]
        listed[key] = clean(title)[:_LONGEST_LINE], list(dict.fromkeys(short_lines))[:_MOST_LINES]
    sections = _sections(root, {each.link.mem_id: each.key for each in entries}, titles)
    return {each.key: (each.teaser, Listed(*listed[each.key], sections.get(each.key))) for each in entries}


def _bylines_follow(entries: list[_Entry]) -> bool:
    """Return whether a byline between two entries' elements belongs to the first of them.

    It does if there is one after every element, and none inside an element or before the first of a list.
    """

    def lines_of(text: str) -> Iterator[str]:
        return filter(None, map(clean, text.split(_BREAK)))

    boxes = {each.box.mem_id for each in entries}
    for entry in entries:
        if not names_in(next(lines_of(entry.text_below), "")):
            return False
        before, node = [], entry.box.prev
        while node is not None and node.mem_id not in boxes:
            before.append(node)
            node = None if node.tag in _HEADINGS else node.prev
        opening = "".join(_texts(before[::-1], skipped_id=None)) if node is None else ""
        if any(map(names_in, lines_of(f"{opening}{_BREAK}{entry.box_text}"))):
            return False
    return True


def _entries(links: Iterable[tuple[LexborNode, str]]) -> tuple[list[_Entry], set[int]]:
    """Return the articles' entries, and the ids of the elements that hold a link to any of them.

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
    entries = []
    for key, (text, link) in longest.items():
        above, box, below = _around(link, key, owners, is_label=len(text) <= _LONGEST_LABEL or uses[text] > 1)
        # A link's own text is stored separately, but shortened, which is not enough if the link is a whole card.
        skipped_id = None if _is_card(link, text) else link.mem_id
        before, own, after = (
            "".join(_texts(each, skipped_id=skipped_id)) if each else "" for each in (above, [box], below)
        )
        teaser = clean(f"{before}{own}{after}".replace(_BREAK, " "))[:LONGEST_TEASER]
        entries.append(_Entry(key, link, text, uses[text] > 1, above, box, own, after, teaser))
    return entries, set(owners)


def _is_card(link: LexborNode, text: str) -> bool:
    return len(text) > MAX_ANCHOR_LENGTH or next(link.iter(), None) is not None


def _sections(root: LexborNode, keys_by_link: Mapping[int, str], titles: Set[int]) -> dict[str, str]:
    """Return the heading above each article's link, where headings of one level divide the list into sections.

    `titles` has the ids of the headings that belong to an entry.
    """
    groups: list[tuple[LexborNode, list[str]]] = []
    around: set[int] = set()
    """A heading does not reach beyond the element that holds it, or that holds its wrapper."""
    for node in root.css(f"{_ANY_HEADING}, a[href]"):
        if node.tag == "a":
            key = keys_by_link.get(node.mem_id)
            if key and any(each.mem_id in around for each in ancestors(node)):
                groups[-1][1].append(key)
        elif node.mem_id not in titles:
            groups.append((node, []))
            parents = list(ancestors(node, 2))
            is_wrapped = len(list(parents[0].iter())) == 1 or parents[0].tag == "header"
            around = {each.mem_id for each in parents[: 1 + is_wrapped]}
        elif groups and str(node.tag) <= str(groups[-1][0].tag) and node.css_first("a") is None:
            # What was taken for a title may be the next section's heading.
            around = set()
    named = [(heading.tag, clean(heading.text()), keys) for heading, keys in groups if keys]
    named = [each for each in named if each[0] != "h1" and _may_be_a_section(each[1])]
    levels = Counter(tag for tag, _, _ in named)
    return {key: text.rstrip(":") for tag, text, keys in named if levels[tag] > 1 for key in keys}


def _may_be_a_section(heading: str) -> bool:
    is_other = _NO_SECTION.search(heading) or COLLECTION.search(heading) or ABOUT_THE_SITE.search(heading)
    is_a_person = any(map(has_patronymic, names_in(heading)))
    return 2 < len(heading) <= _LONGEST_SECTION and not (
        is_other or is_a_person or re.fullmatch(MONTH_NAME, heading)
    )


def checksum_of(teaser: str) -> int:
    """Return a checksum of a teaser's words. Digits are left out, because a teaser may show a count of views."""
    return crc32(re.sub(r"\d+", "", letters(teaser)).encode())


def changed_teasers(old: Mapping[str, int], new: Mapping[str, int]) -> list[str]:
    """Return the keys whose checksums differ. If many do, it is the layout that has changed, and there are none."""
    changed = [key for key in old.keys() & new.keys() if old[key] != new[key]]
    return changed if len(changed) <= max(1, _MOST_CHANGED_SHARE * len(old)) else []


def _around(
    node: LexborNode, key: str, owners: dict[int, str], *, is_label: bool
) -> tuple[list[LexborNode], LexborNode, list[LexborNode]]:
    """Return the entry around a link: the nodes before its own element, that element, and the nodes after it.

    `owners` has the article that each element links to.
    """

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
    below = list(filterfalse(is_heading, up_to_a_heading(attrgetter("next"))))
    if is_label and node.css_first(_ANY_HEADING) is None:
        above = list(up_to_a_heading(attrgetter("prev")))
        if any(map(is_heading, above)):
            return above[::-1], node, below
    return [], node, below


def _texts(nodes: list[LexborNode], *, skipped_id: int | None) -> Iterator[str]:
    """Yield the visible text of the nodes in pieces, leaving out the node with `skipped_id`."""
    pending: list[LexborNode | str] = [*reversed(nodes)]
    for _ in range(_MAX_NODES):
        if not pending:
            return
        if isinstance(node := pending.pop(), str):
            yield node
        elif node.tag in _INVISIBLE_TAGS or node.mem_id == skipped_id:
            yield "" if node.tag == "-comment" else _BREAK
        elif node.tag == "-text":
            yield node.text_content or ""
        else:
            is_block = node.tag in BLOCK_TAGS or node.tag == "br"
            edge = [_BREAK] if is_block else [" "] if node.tag in ("a", "span") else []
            pending += [*edge, *reversed([*node.iter(include_text=True)]), *edge]
