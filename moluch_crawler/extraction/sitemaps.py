"""Reads sitemaps, and decides which of the sitemaps that a site names may be fetched."""

import codecs
import html
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from w3lib.encoding import html_to_unicode

from moluch_crawler.errors import PageSkipped
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, decompress
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.utils.console import counted
from moluch_crawler.utils.moluch_urls import at_origin
from moluch_crawler.utils.urls import Kind, PageLink, is_private, origin_of, site_of

MAX_SITEMAP_BYTES = 50 * 2**20
"""This is the sitemap protocol's own limit."""
SITEMAP_SECONDS = 120
MOST_SITEMAPS = 1_000
TOO_MANY_SITEMAPS = f"it leads past the limit of {MOST_SITEMAPS:,} sitemaps, and the rest were not read"

_ROOT = re.compile(r"<(\w{1,40}:|)(urlset|sitemapindex)(?:\s[^<>]*?)?(/?)>")
_COMMENT_OR_CDATA = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_URL = re.compile(r"(?:https?:/)?/", re.I)


class SitemapEntries(NamedTuple):
    is_index: bool
    """Whether the URLs are those of further sitemaps."""
    urls: Mapping[str, str]
    """Each URL with its `lastmod`, which may be empty."""
    fault: str | None = None
    """Why the sitemap is broken, if it is."""
    is_whole: bool = True
    """False if the fault may have cost entries."""


class SitemapPage(PageObject):
    """A sitemap in XML or plain text, which may be compressed."""

    why_no_article = "it is a sitemap"

    @cached_property
    def entries(self) -> SitemapEntries:
        return self._read_entries()

    def _read_entries(self) -> SitemapEntries:
        body = self.download.body
        try:
            body = decompress(body, "gzip", MAX_SITEMAP_BYTES) if body.startswith(b"\x1f\x8b") else body
        except TooLarge:
            fault = f"it unpacks to over {MAX_SITEMAP_BYTES // 2**20} MB, the limit for a sitemap"
            return SitemapEntries(False, {}, fault, is_whole=False)
        except BrokenBody as error:
            # The last line of a list in plain text may be half a URL.
            part = _entries_in(
                error.part if b"<" in error.part else error.part.rpartition(b"\n")[0], self.url
            )
            return (part or SitemapEntries(False, {}))._replace(fault=str(error), is_whole=False)
        if not (entries := _entries_in(body, self.url)):
            raise PageSkipped("not a sitemap")
        return entries

    @property
    def is_read(self) -> bool:
        return "entries" in vars(self)

    def validate(self) -> None:
        _ = self.entries


class JournalSitemapPage(SitemapPage):
    """A sitemap, or a robots.txt, that is read for the pages of one journal."""

    here: PageLink
    """The sitemap's place in the crawl."""
    home: str
    """The origin at which the journal is served, which matters for a sitemap on another host."""

    def _read_entries(self) -> SitemapEntries:
        if is_robots_txt(self.here):
            return SitemapEntries(True, dict.fromkeys(sitemaps_in_robots(self.download.body, self.url), ""))
        return super()._read_entries()

    @property
    def sitemaps(self) -> list[PageLink]:
        """The further sitemaps that this one names."""
        urls = self.entries.urls if self.entries.is_index else []
        named = (sitemap_link(url, self.here, on_any_host=is_robots_txt(self.here)) for url in urls)
        return list(filter(None, named))

    @cached_property
    def links(self) -> list[PageLink]:
        return [link for link, _ in self.dated_links]

    @cached_property
    def dated_links(self) -> list[tuple[PageLink, str]]:
        """The journal's pages that the sitemap names, each with its `lastmod`."""
        site = self.here.site
        origin = origin_of(self.url) if site_of(self.url) == site else self.home
        dated = []
        for url, lastmod in () if self.entries.is_index else self.entries.urls.items():
            if (link := self.site.locate(url)) and link.site == site:
                link.url = at_origin(origin, link.url)
                dated.append((link, lastmod))
        return dated


def _entries_in(body: bytes, url: str) -> SitemapEntries | None:
    """Return the entries of a sitemap in XML or plain text, or None if the body is neither."""
    text = html_to_unicode(None, body)[1]
    markup = _COMMENT_OR_CDATA.sub(lambda found: html.escape(found[1] or ""), text)
    if root := _ROOT.search(markup):
        return _xml_entries(root, markup[root.end() :], url)
    # An HTML page may have a URL on a line of its own, but not before its first tag.
    listed, tag, _ = text.partition("<")
    lines = map(str.strip, (listed.rpartition("\n")[0] if tag else listed).splitlines())
    if urls := {line: "" for line in lines if line.lower().startswith(("http://", "https://"))}:
        return SitemapEntries(False, urls, "it ends in an error message" if tag else None, not tag)
    return None


def _xml_entries(root: re.Match[str], content: str, base_url: str) -> SitemapEntries:
    """Read each entry by itself. After one error, even a recovering XML parser silently drops or alters others."""
    prefix, name, is_empty = root.groups()
    is_index = name == "sitemapindex"
    tag = prefix + ("sitemap" if is_index else "url")
    loc, lastmod = (re.compile(rf"<{prefix}{each}(?:\s[^<>]*)?>([^<]*)</") for each in ("loc", "lastmod"))
    # Some sites leave out `loc`, and put the URL directly in the entry.
    own_text = re.compile(r"([^<]*)</")
    urls: dict[str, str] = {}
    unreadable, has_bare_ampersand = 0, False
    for entry in re.split(rf"<{tag}(?:\s[^<>]*)?>", content)[1:]:
        written = (found := loc.search(entry) or own_text.match(entry)) and found[1].strip()
        if written and _URL.match(written):
            has_bare_ampersand |= "&" in _REFERENCE.sub("", written)
            url = _REFERENCE.sub(lambda reference: html.unescape(reference[0]), written)
            with suppress(ValueError):
                url = urljoin(base_url, url) if url.startswith("/") else url
            urls[url] = found[1].strip() if (found := lastmod.search(entry)) else ""
        else:
            unreadable += written != "" and f"<{prefix}loc/>" not in entry
    if not (is_empty or re.search(rf"</{prefix}{name}\s*>", content)):
        return SitemapEntries(is_index, urls, f"it is cut short after {counted(len(urls), 'URL')}", False)
    if unreadable:
        return SitemapEntries(is_index, urls, f"{counted(unreadable, 'URL')} in it cannot be read", False)
    fault = "it is not valid XML (a bare &), though all of it was read" if has_bare_ampersand else None
    return SitemapEntries(is_index, urls, fault)


def sitemaps_in_robots(body: bytes, url: str) -> Iterator[str]:
    """Yield the URLs of the `Sitemap:` lines of a robots.txt."""
    # A worker process does without Scrapy until it gets here.
    from scrapy.utils.sitemap import sitemap_urls_from_robots

    for line in body.removeprefix(codecs.BOM_UTF8).splitlines():
        with suppress(ValueError):
            yield from sitemap_urls_from_robots(line.partition(b" #")[0], url)


def robots_txt_link(origin: str) -> PageLink:
    """Return robots.txt as a page of the crawl, to be read for its `Sitemap:` lines alone."""
    site = site_of(origin)
    return PageLink(f"{origin}/robots.txt", f"{site}/sitemap/robots.txt", site, Kind.SITEMAP)


def is_robots_txt(sitemap: PageLink) -> bool:
    return sitemap.key == f"{sitemap.site}/sitemap/robots.txt"


def sitemap_link(url: str, named_by: PageLink, *, on_any_host: bool = False) -> PageLink | None:
    """Return a sitemap as a page of the journal's site, wherever it lies. Only robots.txt may name a new host."""
    try:
        parts, host = urlsplit(url), site_of(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host:
        return None
    site, path = named_by.site, url[len(origin_of(url)) :]
    is_same_host = host == site_of(named_by.url)
    # A copy of a site on this machine still names the sitemaps of the original, which must not be fetched.
    is_trusted = on_any_host and (is_private(parts.hostname or "") or not is_local_site(site))
    if not (is_same_host or host == site or is_trusted):
        return None
    origin = (
        origin_of(named_by.url) if is_same_host else f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    )
    key = f"{site}/sitemap{path}" if host == site else f"{site}/sitemap//{host}{path}"
    return PageLink(origin + path, key, site, Kind.SITEMAP)


def is_local_site(site: str) -> bool:
    return is_private(urlsplit(f"//{site}").hostname or "")
