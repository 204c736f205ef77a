"""Parses the URLs of the archive of «Молодой учёный», which have stayed the same through every layout of the site."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from moluch_crawler.utils.pagers import LENGTH_PARAMETER, PAGE_PARAMETER, TAB_PARAMETER
from moluch_crawler.utils.urls import (
    Kind,
    PageLink,
    origin_of,
    page_link,
    site_of_netloc,
)

_END = r"(?:/(?:page|year)[/-]?\d+|/(?:section|rubric|category|part)/[\w%-]+)?/?(?:[?#]|$)"
ARCHIVE_ARTICLE = rf"//[^/]+/archive/\d+/\d+{_END}"
ARCHIVE_LISTING = rf"//[^/]+/archive(?:/\d+)?{_END}"
"""This matches the index and the issues, with their later pages and section tabs."""
_ARCHIVE_PATH = re.compile(
    r"/archive(?:/(?P<issue>[0-9]{1,6})(?:/(?P<article>[0-9]{1,12}))?)?"
    r"(?:/(?P<paging>(?:page|year)[/-]?[0-9]{1,6}|(?:section|rubric|category|part)/[\w%-]{1,200}))?/?"
)
_ARTICLE_PATH = re.compile(r"/archive/([0-9]{1,6})/([0-9]{1,12})/?")
_SUBPAGE_PATH = re.compile(r"/archive/(?P<issue>[0-9]{1,6})/(?![0-9]+(?:/|$))(?P<rest>[^&]+?)/?")
_SUBPAGE = "?tab=/"
_TRACKING_NAME = re.compile(r"utm_.*|_rsc|.*clid|ref|from|.*sess.*|sid", re.I)
# Without this, every letter of a cp1251 query would become the same replacement character.
_ANY_BYTES = "surrogateescape"
_FIRST_PAGE = re.compile(r"(?:page[/-]?|[^=&]+=)[01]")
_NAME = re.compile(r"(?:^|&)([^=&/]+)")


def archive_link(url: str, *, paging: bool = False) -> PageLink | None:
    """Return the index, issue or article that `url` names, or None if it is not in the archive.

    `paging` says that the link looks like one of a pager, so that a parameter of any name is kept.
    """
    parts = _parts_of_link(url, paging)
    return PageLink(*parts) if parts else None


# Every page has the same menu, and an article's own URL is parsed at each step from its request to its record.
@lru_cache(maxsize=256)
def _parts_of_link(url: str, paging: bool) -> tuple[str, str, str, Kind, int | None] | None:
    try:
        parts = urlsplit(url)
        site = site_of_netloc(parts.netloc)
    except ValueError:
        return None
    match = _ARCHIVE_PATH.fullmatch(parts.path)
    if not match or parts.scheme not in ("http", "https"):
        return None
    bare = f"{parts.scheme}://{parts.netloc}{parts.path}"
    issue = int(match["issue"]) if match["issue"] else None
    if match["article"]:
        return bare, article_key(site, match["article"]), site, Kind.ARTICLE, issue
    kind = Kind.INDEX if issue is None else Kind.ISSUE
    if not (parts.query or match["paging"]):
        return bare, listing_key(site, issue), site, kind, issue
    pairs = [
        (name, value)
        for name, value in parse_qsl(parts.query, errors=_ANY_BYTES)
        if PAGE_PARAMETER.fullmatch(name)
        or LENGTH_PARAMETER.fullmatch(name)
        or (issue and TAB_PARAMETER.fullmatch(name))
        or (paging and not _TRACKING_NAME.fullmatch(name))
    ]
    page = "&".join(filter(None, [match["paging"], urlencode(sorted(pairs), errors=_ANY_BYTES)]))
    key = listing_key(site, issue) + (f"?{page}" if page else "")
    return f"{bare}?{parts.query}" if pairs else bare, key, site, kind, issue


def subpage_link(url: str) -> PageLink | None:
    """Return a page below an issue's URL that is no article, file or known kind of listing, as a tab of the issue."""
    link = None if archive_link(url) else page_link(url)
    match = link and _SUBPAGE_PATH.fullmatch(urlsplit(link.url).path)
    if not link or not match:
        return None
    issue, query = int(match["issue"]), link.key.partition("?")[2]
    key = f"{listing_key(link.site, issue)}{_SUBPAGE}{match['rest']}{query and '/'}{quote(query, safe='')}"
    return PageLink(link.url, key, link.site, Kind.ISSUE, issue)


def is_subpage(key: str) -> bool:
    """Return whether the key comes from `subpage_link`."""
    return _SUBPAGE in key


def article_link(origin: str, site: str, path: str) -> PageLink | None:
    """Return what `archive_link` would for the commonest link, a bare path to an article, in a fifth of the time."""
    if match := _ARTICLE_PATH.fullmatch(path):
        return PageLink(origin + path, article_key(site, match[2]), site, Kind.ARTICLE, int(match[1]))
    return None


def at_origin(origin: str, url: str) -> str:
    """Return the URL with its scheme and host replaced, for a link to an alias of the host."""
    return origin + url.removeprefix(origin_of(url))


def article_key(site: str, article_id: str) -> str:
    """Return the key of an article, which does not depend on its issue."""
    return f"{site}/{int(article_id)}"


def second_index(origin: str, site: str) -> PageLink:
    """Return the link to the site's other list of issues, which is outside `/archive`."""
    return PageLink(f"{origin}/journal-issues/", f"{site}/start/journal-issues/", site, Kind.INDEX)


def listing_key(site: str, issue: int | None) -> str:
    """Return the key of the first page of an issue, or of the index."""
    return f"{site}/archive" if issue is None else f"{site}/archive/{issue}"


def is_later_page(key: str) -> bool:
    """Return whether the key is that of a listing's later page or tab."""
    return "?" in key


def is_tab(key: str) -> bool:
    """Return whether the key is that of a page that shows one section of an issue."""
    names = _NAME.findall(key.partition("?")[2])
    return bool(names) and all(map(TAB_PARAMETER.fullmatch, names))


def may_be_first_page(key: str) -> bool:
    """Return whether the key's page number is 0 or 1; sites differ on which of those is the first."""
    query = key.partition("?")[2]
    is_choice = is_tab(key) or LENGTH_PARAMETER.fullmatch(query.partition("=")[0])
    return not is_choice and bool(_FIRST_PAGE.fullmatch(query))
