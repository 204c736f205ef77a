"""Describes a site by its hosts and URL patterns, and chooses the page object for each of its URLs.

A description is plain data. The collection and the WARC files store it as the crawl's declaration, so that `inspect`
and `reparse` can read a page as the crawl did, without the spider.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self
from urllib.parse import quote, unquote

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.moluch.pages import MoluchArticlePage, MoluchListingPage
from moluch_crawler.extraction.pages import (
    ArticlePage,
    Download,
    ExtractionOptions,
    ListingPage,
    PageObject,
    WebPage,
)
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.record import OWN_SPIDER
from moluch_crawler.utils.moluch_urls import ARCHIVE_ARTICLE, ARCHIVE_LISTING, archive_link, subpage_link
from moluch_crawler.utils.pagers import first_page_of, is_further_page
from moluch_crawler.utils.urls import Kind, PageLink, page_link, site_of

_NUMBER = re.compile(r"[0-9]+")
_HOST_OR_ESCAPE = re.compile(r"^\w+://[^/]*|%[0-9A-Fa-f]{2}")
_LONGEST_ISSUE_NUMBER = 9
_MOLUCH_NAME = re.compile(r"молодой уч[её]ный", re.I)


@dataclass(frozen=True)
class Site:
    """Any site, whose URLs say nothing about what its pages hold."""

    name: ClassVar[str] = "web"
    hosts: frozenset[str] = frozenset()

    @classmethod
    def from_declaration(cls, declaration: Mapping[str, Any]) -> Self:
        return cls(frozenset(declaration.get("sites", ())))

    def declaration(self) -> dict[str, Any]:
        return {"name": self.name, "sites": sorted(self.hosts)}

    def starting_at(self, urls: Iterable[str]) -> Self:
        """Return this description for the hosts of the start URLs."""
        return replace(self, hosts=frozenset(map(site_of, urls)))

    def moved_to(self, other: "Site") -> Self:
        """Return this description for the hosts where an earlier one was used."""
        return replace(self, hosts=other.hosts)

    def locate(self, url: str) -> PageLink | None:
        """Return the page that a URL names, or None if a crawl of this site has no use for it."""
        return page_link(url)

    def locate_start(self, url: str) -> PageLink:
        """Return the page that a start URL names. It need not match any pattern."""
        if not (link := page_link(url)):
            raise WrongUsage(f"{url} cannot start this crawl. Give the URL of an HTML page.")
        return link

    def owns(self, url: str) -> bool:
        """Return whether the URL alone shows that the page belongs to this site."""
        return site_of(url) in self.hosts

    def page_object(self, download: Download, options: ExtractionOptions) -> PageObject:
        """Return the page object that reads a response."""
        return WebPage(download, self, options)

    def own_article(self, page: WebPage) -> Extraction | None:
        """Return the record, if a page that a `web` crawl has met is an article of this site."""
        return None


@dataclass(frozen=True)
class AnyJournalSite(Site):
    """The sites of `scrapy crawl journal`, which may answer with a page, a sitemap or OAI-PMH."""

    name = "doors"  # Released collections and WARC files store this name.

    def starting_at(self, urls: Iterable[str]) -> Self:
        # All journals share one crawl, so nothing that is stored about it may depend on the list.
        return self

    def page_object(self, download: Download, options: ExtractionOptions) -> PageObject:
        # The worker processes of other crawls start sooner without this.
        from moluch_crawler.extraction.any_journal import any_journal_page_class

        return any_journal_page_class(download)(download, self, options)


@dataclass(frozen=True)
class JournalSite(Site):
    """A journal that is declared by the URL patterns of its listings and its articles."""

    name = "journal"
    article_page: ClassVar[type[ArticlePage]] = ArticlePage
    listing_page: ClassVar[type[ListingPage]] = ListingPage

    listings: tuple[str, ...] = ()
    articles: tuple[str, ...] = ()
    selectors: Selectors = NO_SELECTORS
    starts: frozenset[str] = frozenset()
    """The keys of the start pages."""

    @classmethod
    def from_declaration(cls, declaration: Mapping[str, Any]) -> Self:
        return cls(
            frozenset(declaration.get("sites", ())),
            tuple(declaration.get("listings", cls.listings)),
            tuple(declaration.get("articles", cls.articles)),
            Selectors.parse(declaration.get("selectors", {})),
            frozenset(declaration.get("starts", ())),
        )

    def declaration(self) -> dict[str, Any]:
        return super().declaration() | {
            "listings": list(self.listings),
            "articles": list(self.articles),
            "selectors": self.selectors.as_dict(),
            "starts": sorted(self.starts),
        }

    def starting_at(self, urls: Iterable[str]) -> Self:
        links = list(filter(None, map(page_link, urls)))
        hosts, starts = frozenset(link.site for link in links), frozenset(link.key for link in links)
        return replace(self, hosts=hosts, starts=starts)

    def moved_to(self, other: Site) -> Self:
        return replace(self, hosts=other.hosts, starts=getattr(other, "starts", self.starts))

    def locate(self, url: str) -> PageLink | None:
        if not (link := page_link(url)):
            return None
        if _first_match(self.articles, link.url):
            return replace(link, kind=Kind.ARTICLE)
        urls = [link.url]
        if is_further := is_further_page(link.url):
            # A later page of a listing is a listing too, even if the pattern does not allow for it.
            first = first_page_of(link.url)
            urls += [first, f"{first}/"]
        for each in urls:
            if match := _first_match(self.listings, each):
                return replace(link, kind=Kind.ISSUE, issue=_only_number_in(match), listing=link.key)
        if is_further and not self.listings and first_page_of(link.key) in map(first_page_of, self.starts):
            return replace(link, kind=Kind.ISSUE, listing=link.key)
        return None

    def locate_start(self, url: str) -> PageLink:
        link = super().locate_start(url)
        # With no listings declared, the start pages are the listings.
        kind, listing = (Kind.INDEX, None) if self.listings else (Kind.ISSUE, link.key)
        return self.locate(url) or replace(link, kind=kind, listing=listing)

    def owns(self, url: str) -> bool:
        link, page = self.locate(url), page_link(url)
        return bool((link and link.site in self.hosts) or (page and page.key in self.starts))

    def page_object(self, download: Download, options: ExtractionOptions) -> PageObject:
        # A saved page that does not say where it is from can only be tried as an article.
        is_article = download.url.startswith("file:") or self.locate_start(download.url).kind is Kind.ARTICLE
        return (self.article_page if is_article else self.listing_page)(download, self, options)

    def own_article(self, page: WebPage) -> Extraction | None:
        if self.owns(page.url) and self.locate_start(page.url).kind is Kind.ARTICLE:
            return self._try_article(page)
        return None

    def _try_article(self, page: WebPage) -> Extraction | None:
        article = self.article_page(page.download, self, page.options)
        article.document = page.document
        try:
            return article.extract()
        except NotAnArticle:
            return None


@dataclass(frozen=True)
class MoluchSite(JournalSite):
    """The archive of «Молодой учёный», on moluch.ru or on any host that a crawl starts from."""

    name = "moluch"
    article_page = MoluchArticlePage
    listing_page = MoluchListingPage

    listings: tuple[str, ...] = (ARCHIVE_LISTING,)
    articles: tuple[str, ...] = (ARCHIVE_ARTICLE,)

    @property
    def has_own_patterns(self) -> bool:
        """Whether a subclass of the spider has changed `listings` or `articles`."""
        return (self.listings, self.articles) != (MoluchSite.listings, MoluchSite.articles)

    def declaration(self) -> dict[str, Any]:
        if self.has_own_patterns:
            return super().declaration()
        return Site.declaration(self) | {"selectors": self.selectors.as_dict()}

    def starting_at(self, urls: Iterable[str]) -> Self:
        return replace(self, hosts=frozenset(map(site_of, urls)))

    def locate(self, url: str) -> PageLink | None:
        link = archive_link(url, paging=True)
        if not self.has_own_patterns:
            return link
        if not (declared := super().locate(url)):
            return None
        if link and (link.kind is Kind.ARTICLE) == (declared.kind is Kind.ARTICLE):
            return link
        # Only the archive's own URLs have running issue numbers.
        kind = Kind.ARTICLE if declared.kind is Kind.ARTICLE else Kind.INDEX
        return replace(declared, kind=kind, issue=None, listing=None)

    def locate_start(self, url: str) -> PageLink:
        site = site_of(url)
        return (
            self.locate(url)
            or subpage_link(url)
            or PageLink(url, f"{site}/start/{quote(url.split('/', 3)[-1])}", site, Kind.INDEX)
        )

    def own_article(self, page: WebPage) -> Extraction | None:
        """Return the record. Other journals have such URLs too, so on another host the page must name ours."""
        link = self.locate(page.url)
        may_be_ours = page.url.startswith("file:") or (link and link.kind is Kind.ARTICLE)
        if not may_be_ours or not (extraction := self._try_article(page)):
            return None
        if not (self.owns(page.url) or _MOLUCH_NAME.search(extraction.record["journal"] or "")):
            return None
        extraction.record["url"] = link.url if link else page.url
        return extraction


ANY_SITE = Site()
MOLUCH = MoluchSite(frozenset({"moluch.ru"}))
_CLASSES = {each.name: each for each in (Site, AnyJournalSite, JournalSite, MoluchSite)}


def site_from(declaration: Mapping[str, Any]) -> Site | None:
    """Return the site that a stored declaration describes, or None if a user's own callbacks read its pages."""
    if declaration["name"] == OWN_SPIDER:
        return None
    return _CLASSES.get(declaration["name"], Site).from_declaration(declaration)


class KnownSites:
    """The sites of today's spiders and of past crawls. A spider's newest description holds wherever it has crawled."""

    def __init__(self, today: Mapping[str, Site], past: Iterable[tuple[str, Mapping[str, Any]]] = ()) -> None:
        """`today` is by spider name. `past` has each crawl's spider name and declaration, oldest first."""
        described = [(spider, site) for spider, declaration in past if (site := site_from(declaration))]
        self._newest = {**dict(described), **today}
        crawled = [self._updated(spider, site) for spider, site in reversed(described)]
        # A site that has been crawled comes before one that is only declared, and a journal before `web`.
        known = dict.fromkeys([*crawled, *today.values(), MOLUCH])
        self.all = tuple(
            sorted((each for each in known if each.hosts), key=lambda each: each.name == Site.name)
        )

    def for_url(self, url: str) -> list[Site]:
        """Return the sites to try for a page. On an unknown host, a page may be a copy of one of moluch.ru."""
        if owner := next((site for site in self.all if site.owns(url)), None):
            return [owner]
        return [ANY_SITE, MOLUCH] if MOLUCH.locate(url) else [ANY_SITE]

    def for_run(self, spider: str, declaration: Mapping[str, Any] | None) -> Site | None:
        """Return the site for the pages that a past run saved. The first release recorded only the spider's name."""
        if not declaration:
            return self._newest.get(spider) or (MOLUCH if spider == MOLUCH.name else ANY_SITE)
        site = site_from(declaration)
        return site and self._updated(spider, site)

    def _updated(self, spider: str, site: Site) -> Site:
        newest = self._newest.get(spider, site)
        return newest.moved_to(site) if newest.name == site.name else site


def _first_match(patterns: tuple[str, ...], url: str) -> re.Match[str] | None:
    """Search for the patterns in a URL. A pattern may write Cyrillic as letters or as percent escapes."""
    spellings = (url, unquote(url)) if "%" in url else (url,)
    return next(filter(None, (re.search(each, spelt) for each in patterns for spelt in spellings)), None)


def _only_number_in(match: re.Match[str]) -> int | None:
    """Return the issue's number, if the part of the URL that the pattern matched has exactly one number."""
    text = match[0]
    if rest := text[-1:].isdigit() and _NUMBER.match(match.string, match.end()):
        # The pattern ends in the middle of a number.
        text += rest[0]
    numbers = _NUMBER.findall(_HOST_OR_ESCAPE.sub("", text))
    return int(numbers[0]) if len(numbers) == 1 and len(numbers[0]) <= _LONGEST_ISSUE_NUMBER else None
