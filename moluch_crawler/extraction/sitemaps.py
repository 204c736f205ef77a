"""Reads sitemaps, and decides which of the sitemaps that a site names may be fetched."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from moluch_crawler.errors import PageFailed, PageSkipped
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, decompress
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.utils.moluch_urls import at_origin
from moluch_crawler.utils.urls import Kind, PageLink, is_private, origin_of, site_of

MAX_SITEMAP_BYTES = 50 * 2**20
"""This is the sitemap protocol's own limit."""


class SitemapEntries(NamedTuple):
    is_index: bool
    """Whether the URLs are those of further sitemaps."""
    urls: list[str]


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
        except (BrokenBody, TooLarge) as error:
            raise PageFailed(str(error)) from error
        if b"<" not in body[:1024]:
            lines = map(str.strip, html_to_unicode(None, body)[1].splitlines())
            if urls := [line for line in lines if line.lower().startswith(("http://", "https://"))]:
                return SitemapEntries(False, urls)
        # A worker process does without Scrapy until it meets a sitemap.
        from scrapy.utils.sitemap import Sitemap

        with suppress(SyntaxError, StopIteration):
            sitemap = Sitemap(body.lstrip())
            if sitemap.type in ("sitemapindex", "urlset"):
                return SitemapEntries(sitemap.type == "sitemapindex", [entry["loc"] for entry in sitemap])
        raise PageSkipped("not a sitemap")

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
            return SitemapEntries(True, list(sitemaps_in_robots(self.download.body, self.url)))
        return super()._read_entries()

    @property
    def sitemaps(self) -> list[PageLink]:
        """The further sitemaps that this one names."""
        urls = self.entries.urls if self.entries.is_index else []
        named = (sitemap_link(url, self.here, on_any_host=is_robots_txt(self.here)) for url in urls)
        return list(filter(None, named))

    @cached_property
    def links(self) -> list[PageLink]:
        site = self.here.site
        origin = origin_of(self.url) if site_of(self.url) == site else self.home
        urls = [] if self.entries.is_index else self.entries.urls
        links = [link for link in map(self.site.locate, urls) if link and link.site == site]
        for link in links:
            link.url = at_origin(origin, link.url)
        return links


def sitemaps_in_robots(body: bytes, url: str) -> Iterator[str]:
    """Yield the URLs of the `Sitemap:` lines of a robots.txt."""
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
