"""This module decides whether to trust a page's rel=canonical.

Many sites give every page the same canonical URL, and trusting it would merge all their articles into one. So
the URL must be shown to belong to this page. The decision uses the page alone, so that every crawl order and
`reparse` give the same answer.
"""

import re
from collections import Counter
from dataclasses import replace
from urllib.parse import parse_qsl, unquote, urlsplit

from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import Record
from moluch_crawler.utils.urls import PageLink, handle_in, handle_url, page_link, resolve_link, site_of

_HOME = re.compile(r"(?:/[a-z]{2})?(?:/(?:index|default|home|main)(?:\.\w+)?)?/?", re.I)
_REFERRAL_NAME = re.compile(r"ref|referr?er|from|source|src|via|origin|campaign|share|rss", re.I)
_VIEW_NAME = re.compile(r"print\w*|view|format|mode|amp|mobile|variant|lang\w*|locale|sort|order|tab", re.I)
_VIEW_WORDS = frozenset(
    {"print", "amp", "full", "fulltext", "abs", "abstract", "copy", "index", "htm", "html", "php", "aspx"}
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_VERSION = re.compile(r"(?<=\d)v\d{1,2}\b")
_OWN_URL_TAGS = ", ".join(
    f"meta[name=citation_{name}_url]" for name in ("abstract_html", "fulltext_html", "public")
)
_LEAST_TITLE_WORDS = 3


def _claimed_canonical(document: Document) -> PageLink | None:
    """Return the URL in rel=canonical, if it is on the same site."""
    node = document.tree.css_first("link[rel~=canonical i][href]")
    target = resolve_link(base_of(document), node.attrs.sget("href"), document.encoding) if node else None
    return target if target and target.site == site_of(document.url) else None


def believable_canonical(document: Document, record: Record | None = None) -> PageLink | None:
    """Return the canonical URL if it is on the same site, is not a home page, and identifies this page."""
    target, here = _claimed_canonical(document), page_link(document.url)
    if not here or not target:
        return None
    parts = urlsplit(target.url)
    if target.key == here.key or is_same_view(here, target):
        return target
    if _HOME.fullmatch(parts.path) and not parts.query:
        return None
    if _keeps_what_identifies(here.url, target.url):
        return target
    if record is None:
        return None
    base = base_of(document)
    tagged = (
        resolve_link(base, tag.attrs.sget("content"), document.encoding)
        for tag in document.tree.css(_OWN_URL_TAGS)
    )
    is_tagged = any(located and located.key == target.key for located in tagged)
    return target if is_tagged or _names_the_article(target.url, record) else None


def with_canonical_url(extraction: Extraction, document: Document) -> Extraction:
    """Set the record's URL to the canonical one if that can be trusted, and else to the page's own.

    The page's Handle URL, or else a rel=canonical that is not trusted, is kept as `claimed_url`.
    """
    canonical = believable_canonical(document, extraction.record)
    if located := canonical or page_link(document.url):
        extraction.record["url"] = located.url
    extraction.rules["url"] = "rel=canonical" if canonical else "page URL"
    if handle := _own_handle(document):
        return replace(extraction, claimed_url=handle_url(handle))
    claimed = None if canonical else _claimed_canonical(document)
    return replace(extraction, claimed_url=claimed.url) if claimed else extraction


def _own_handle(document: Document) -> str | None:
    tags = document.tree.css(f"meta[name^='DC.identifier' i], {_OWN_URL_TAGS}")
    named = {handle for tag in tags if (handle := handle_in(tag.attrs.sget("content")))}
    return named.pop() if len(named) == 1 else handle_in(document.url)


def is_same_view(here: PageLink, target: PageLink) -> bool:
    """Return whether two URLs differ only in a trailing slash or in referral parameters."""

    def view(located: PageLink) -> tuple[str, list[tuple[str, str]]]:
        path, _, query = located.key.partition("?")
        pairs = parse_qsl(query, keep_blank_values=True)
        return path.rstrip("/"), [pair for pair in pairs if not _REFERRAL_NAME.fullmatch(pair[0])]

    return view(here) == view(target)


def _keeps_what_identifies(url: str, target: str) -> bool:
    """Return whether the target keeps the parts of the URL that identify a page.

    Those are its numbers, its parameter values, and the words of its last segment if that has no number.
    """
    parts = urlsplit(url)
    values = [
        value
        for name, value in parse_qsl(parts.query)
        if not (_REFERRAL_NAME.fullmatch(name) or _VIEW_NAME.fullmatch(name))
    ]
    path = _VERSION.sub("", unquote(parts.path))
    segments = (
        [token for token in _tokens(segment) if token not in _VIEW_WORDS] for segment in path.split("/")
    )
    last = next(filter(None, reversed(list(segments))), [])
    needed = Counter(filter(str.isdigit, _tokens(path))) + Counter(_tokens(" ".join(values)))
    if not values and not any(map(str.isdigit, last)):
        needed.update(last)
    return bool(needed) and needed <= Counter(_tokens_of_url(target))


def _names_the_article(target: str, record: Record) -> bool:
    """Return whether the URL contains the article's DOI or most of its title."""
    if record["doi"] and record["doi"].lower() in unquote(target).lower():
        return True
    words = {word for word in _tokens(record["title"]) if len(word) > 3}
    return len(words & set(_tokens_of_url(target))) >= max(_LEAST_TITLE_WORDS, len(words) / 2)


def _tokens_of_url(url: str) -> list[str]:
    parts = urlsplit(url)
    return _tokens(unquote(f"{parts.path} {parts.query}"))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())
