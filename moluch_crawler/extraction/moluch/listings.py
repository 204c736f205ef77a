"""Reads what the archive's listings say beside their links: the years of issues, and the articles in script data.

A wrong year would hide an issue from a crawl with `years`, so whatever is ambiguous gives none.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import HEADINGS, ancestors, clean
from moluch_crawler.utils.moluch_urls import (
    archive_link,
    article_link,
    at_origin,
    is_later_page,
    listing_key,
    may_be_first_page,
)
from moluch_crawler.utils.pagers import PAGER_TEXT
from moluch_crawler.utils.urls import (
    Kind,
    PageLink,
    origin_of,
    resolved,
    site_of,
    site_of_netloc,
    with_query_in,
)

_YEAR = re.compile(r"(?<![\d/.(])(?:19|20)\d\d(?![\d/])")
_YEAR_LABEL = re.compile(
    r"(?:(?:все|архив|выпуски|выпусков|номера|номеров|журнала|за|год)\W+)*(20\d\d)(?:\s*(?:г|год)\b)?\W*",
    re.I,
)
_NUMBER_SIGN = re.compile(r"№\s*\d|\b(?:выпуск|номер)\b", re.I)
_HEADINGS = HEADINGS | {"summary", "dt", "legend", "caption"}
_MAX_ISSUES_A_YEAR = 70
_LONGEST_LABEL = 120
_FARTHEST_ANCESTOR = 6

_QUOTED_PATH = re.compile(r"""["'](?:https?://([\w.:-]+))?(/archive/\d+/\d+/?)\\?["']""")
_FLIGHT_CHUNK = re.compile(r'__next_f\.push\(\[1,\s*(?=")')
_NAMED_LIST = re.compile(r'"(\w{1,40})"\s*:\s*(?=\[\s*(?:\{|"?\d))')
_ARTICLE_LIST_NAME = re.compile(
    r"(?:all|more|hidden|rest|remaining|initial|issue)?_?article(?:s|_?ids)", re.I
)
_ID = re.compile(r"[0-9]{1,12}")
_MAX_BROKEN_LISTS = 20
_decode = json.JSONDecoder().raw_decode

# Menus hold most of a page's links, and they are absolute and lead elsewhere.
_CANDIDATES = 'a[href*="archive"], a[href]:not([href^="/"], [href*=":"], [href^="#"]), link[rel="next"][href]'


def year_of_issue(document: Document) -> int | None:
    """Return the year in an issue's heading, such as «Молодой учёный №51 (237) декабрь 2018 г.»."""
    headings = (clean(node.text()) for node in document.tree.css("title, h1"))
    return _only({year for text in headings if _NUMBER_SIGN.search(text) for year in _years_in(text)})


def years_on_index(document: Document, issue_links: Sequence[tuple[LexborNode, int]]) -> dict[int, int]:
    """Return each issue's year by its number. `issue_links` are the index's links to issues, with their numbers."""
    labels = _preceding_labels(document, {node.mem_id for node, _ in issue_links})
    issues_under: dict[int, set[int]] = {}
    for node, issue in issue_links:
        for ancestor in ancestors(node, _FARTHEST_ANCESTOR):
            issues_under.setdefault(ancestor.mem_id, set()).add(issue)
    found: dict[int, set[int]] = {}
    in_boxes: dict[int, int | None] = {}
    for node, issue in issue_links:
        year = _only(_years_in(node.text())) or _year_in_attribute(node) or labels.get(node.mem_id)
        if year := year or _year_in_own_box(node, issues_under, in_boxes):
            found.setdefault(issue, set()).add(year)
    years = {issue: year for issue, candidates in found.items() if (year := _only(candidates - {issue}))}
    return years if is_plausible(years) else {}


def is_plausible(years: Mapping[int, int]) -> bool:
    """Return whether the years fit the journal, whose issues are numbered on through the years, about 52 in each."""
    in_order = [years[issue] for issue in sorted(years)]
    return in_order == sorted(in_order) and max(Counter(in_order).values(), default=0) <= _MAX_ISSUES_A_YEAR


def _preceding_labels(document: Document, link_ids: set[int]) -> dict[int, int | None]:
    """Return for each link the year that stands alone above it. A row of tabs names many years, and so gives none."""
    labels: dict[int, int | None] = {}
    current: int | None = None
    pending: list[tuple[int, bool]] = []
    root = document.tree.body
    for node in root.traverse(include_text=True) if root else ():
        if node.mem_id in link_ids:
            if pending:
                year, is_heading = pending[-1]
                current = year if is_heading or len({each for each, _ in pending}) == 1 else None
                if not labels and not is_heading and current is None:
                    return {}
                pending = []
            labels[node.mem_id] = current
        elif node.is_text_node and (
            match := _YEAR_LABEL.fullmatch((node.text_content or "").strip()[:_LONGEST_LABEL])
        ):
            parents = {parent.tag for parent in ancestors(node, 2)}
            if not parents & {"a", "option", "script", "time"} or parents & _HEADINGS:
                pending.append((int(match[1]), bool(parents & _HEADINGS)))
    # If a label follows the last link and none precedes the first, the years come after their links.
    return {} if pending and next(iter(labels.values()), None) is None else labels


def _year_in_own_box(
    node: LexborNode, issues_under: Mapping[int, set[int]], box_years: dict[int, int | None]
) -> int | None:
    """Return the year in the element around a link, if that element links to no other issue.

    `box_years` caches the result, as one element may hold any number of links to its issue.
    """
    boxes = [ancestor for ancestor in ancestors(node, 2) if len(issues_under[ancestor.mem_id]) == 1]
    if not boxes:
        return None
    box = boxes[-1]
    if box.mem_id not in box_years:
        text = box.text(separator=" ")
        box_years[box.mem_id] = _only(_years_in(text)) if len(text) < _LONGEST_LABEL else None
    return box_years[box.mem_id]


def _year_in_attribute(node: LexborNode) -> int | None:
    for element in (node, *ancestors(node, _FARTHEST_ANCESTOR)):
        for name, value in element.attributes.items():
            if name in ("data-block", "data-year") and value and _YEAR.fullmatch(value):
                return int(value)
    return None


def _years_in(text: str) -> set[int]:
    return set(map(int, _YEAR.findall(text)))


def _only(years: set[int]) -> int | None:
    return next(iter(years)) if len(years) == 1 else None


def paths_in_scripts(document: Document, site: str, issue: int, linked: dict[str, str]) -> Iterator[str]:
    """Yield the paths of the articles that the page's scripts name.

    `linked` has the URL of each of the issue's articles that the page links to, by its id.
    """
    scripts = [script.text() for script in document.tree.css("script")]
    for script in scripts:
        for host, path in _QUOTED_PATH.findall(script.replace("\\/", "/")):
            with suppress(ValueError):
                if not host or site_of_netloc(host) == site:
                    yield path
    slash = "/" if next(iter(linked.values()), "").endswith("/") else ""
    lists: defaultdict[str, list[str]] = defaultdict(list)
    for text in (*scripts, _next_js_data(scripts)):
        for name, entries in _lists_in(text):
            lists[name] += filter(None, (_id_of(entry, issue) for entry in entries))
    for name, ids in lists.items():
        # A list under any name is the issue's if it has all that the page shows.
        if _ARTICLE_LIST_NAME.fullmatch(name) or (len(linked) > 1 and linked.keys() <= set(ids)):
            yield from (f"/archive/{issue}/{each}{slash}" for each in ids)


def _next_js_data(scripts: list[str]) -> str:
    """Return the page's Next.js data, joined from the strings that Next.js has cut it into."""
    chunks = []
    for script in scripts:
        for start in _FLIGHT_CHUNK.finditer(script):
            try:
                chunks.append(_decode(script, start.end())[0])
            except ValueError:
                break
    return "".join(chunks)


def _lists_in(text: str) -> Iterator[tuple[str, list[Any]]]:
    """Yield each JSON list in a script with the key that it is under."""
    at = broken = 0
    while broken < _MAX_BROKEN_LISTS and (start := _NAMED_LIST.search(text, at)):
        try:
            value, at = _decode(text, start.end())
        except (ValueError, RecursionError):
            at, broken = start.end(), broken + 1
            continue
        stack = [(start[1], value)]
        while stack:
            name, value = stack.pop()
            if isinstance(value, dict):
                stack += reversed(value.items())
            elif isinstance(value, list):
                yield name, value
                stack += (("", each) for each in reversed(value))


def _id_of(entry: Any, issue: int) -> str | None:
    if isinstance(entry, dict):
        named = (entry.get(name) for name in ("issue", "issueId", "issue_id"))
        if any(_ID.fullmatch(str(each)) and int(str(each)) != issue for each in named):
            return None
        entry = entry.get("articleId") or entry.get("article_id") or entry.get("id")
    return str(int(entry)) if isinstance(entry, int | str) and _ID.fullmatch(str(entry)) else None


def archive_links(document: Document) -> Iterator[tuple[LexborNode, PageLink]]:
    """Yield each link into the archive with its node. A link to an alias is moved to the page's own host."""
    origin, site = origin_of(document.url), site_of(document.url)
    base_node = (head := document.tree.head) and head.css_first("base[href]")
    base = join_url(document.url, base_node.attributes["href"] or "") if base_node else document.url
    base_origin = origin if base == document.url else origin_of(base)
    for node in document.tree.css(_CANDIDATES):
        href = (node.attrs.get("href") or "").strip()
        if base_origin == origin and (article := article_link(origin, site, href)):
            yield node, article
            continue
        url = join_url(base, with_query_in(document.encoding, href))
        link = archive_link(url)
        if link and link.kind is not Kind.ARTICLE:
            link = _listing_link(node, url, document.url)
        if link and link.site == site:
            if not link.url.startswith(f"{origin}/"):
                link.url = at_origin(origin, link.url)
            yield node, link


def _listing_link(node: LexborNode, url: str, page_url: str) -> PageLink | None:
    """Return the link to a listing, with the first page's key if its page number only repeats the first page."""
    text = node.text().strip()
    is_pager = node.attrs.get("rel") == "next" or bool(PAGER_TEXT.fullmatch(text))
    is_in_a_tab_bar = node.attrs.get("role") == "tab"
    link = archive_link(url, paging=is_pager or is_in_a_tab_bar)
    if link and not is_in_a_tab_bar and may_be_first_page(link.key):
        # Where pages count from 0, `page=1` is the second, and the first page offers it as «2» or «next».
        here = archive_link(page_url, paging=True)
        offered_as_next = is_pager and text != "1" and not (here and is_later_page(here.key))
        if not offered_as_next or link.key.endswith("0"):
            link.key = listing_key(link.site, link.issue)
    return link


def join_url(base: str, href: str) -> str:
    """Return the absolute URL of a link, or `base` if the link is malformed."""
    try:
        return resolved(base, href)
    except ValueError:
        return base
