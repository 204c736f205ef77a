"""A journal that a user declares by the patterns of its addresses."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import Address, Kind, site_of
from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction import publishers
from moluch_crawler.extraction.canonical import with_canonical_url
from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.journal import paging
from moluch_crawler.sources.journal.source import Journal, refuse
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.sources.web.links import Outline

_NUMBER = re.compile(r"[0-9]+")
_HOST_OR_ESCAPE = re.compile(r"^\w+://[^/]*|%[0-9A-Fa-f]{2}")
_LONGEST_ISSUE_NUMBER = 9


@dataclass(frozen=True)
class DeclaredJournal(Journal):
    name = "journal"
    plan = "moluch_crawler.sources.journal.declared_plan.DeclaredPlan"

    listings: tuple[str, ...] = ()
    articles: tuple[str, ...] = ()
    starts: frozenset[str] = frozenset()
    """The keys of its start pages, which no pattern need match."""

    @classmethod
    def declared_as(cls, declaration: Mapping[str, Any]) -> Self:
        return replace(
            super().declared_as(declaration),
            listings=tuple(declaration["listings"]),
            articles=tuple(declaration["articles"]),
            starts=frozenset(declaration["starts"]),
        )

    def declaration(self) -> dict[str, Any]:
        patterns = {"listings": list(self.listings), "articles": list(self.articles)}
        return super().declaration() | patterns | {"starts": sorted(self.starts)}

    def starting_at(self, urls: Iterable[str]) -> Self:
        pages = list(filter(None, map(web.locate, urls)))
        return replace(
            super().starting_at(page.url for page in pages), starts=frozenset(page.key for page in pages)
        )

    def moved_to(self, other: Source) -> Self:
        return replace(super().moved_to(other), starts=getattr(other, "starts", self.starts))

    def locate(self, url: str) -> Address | None:
        if not (page := web.locate(url)):
            return None
        if _first_match(self.articles, page.url):
            return replace(page, kind=Kind.ARTICLE)
        urls = [page.url]
        if is_further := paging.is_further(page.url):
            # A further page of a listing is one too, though the pattern may not foresee it.
            first = paging.first_page_of(page.url)
            urls += [first, f"{first}/"]
        for each in urls:
            if match := _first_match(self.listings, each):
                return replace(page, kind=Kind.ISSUE, issue=_only_number_in(match), listing=page.key)
        if is_further and not self.listings and self._continues_a_start(page):
            return replace(page, kind=Kind.ISSUE, listing=page.key)
        return None

    def _continues_a_start(self, page: Address) -> bool:
        return paging.first_page_of(page.key) in map(paging.first_page_of, self.starts)

    def locate_start(self, url: str) -> Address:
        if not (page := web.locate(url)):
            raise WrongUsage(f"{url} cannot start this crawl. Give the address of an HTML page.")
        # With no listings declared, the start pages are the listings.
        kind, listing = (Kind.INDEX, None) if self.listings else (Kind.ISSUE, page.key)
        return self.locate(url) or replace(page, kind=kind, listing=listing)

    def owns(self, url: str) -> bool:
        page = web.locate(url)
        return super().owns(url) or bool(page and page.key in self.starts)

    def links_on(self, document: Document) -> list[PageLink]:
        here, sites = self.locate_start(document.url), self.sites | {site_of(document.url)}
        links = []
        for link in Outline(document).links(obey_nofollow=False):
            if link.address.site in sites and (address := self.locate(link.url)):
                is_listed = here.kind is Kind.ISSUE and address.kind is Kind.ARTICLE
                if is_listed:
                    address.issue, address.listing = here.issue, here.listing
                links.append(PageLink(address, link.text, is_listed, link.context))
        return links

    def link_nodes(self, document: Document) -> Iterable[tuple[LexborNode, Address]]:
        base = base_of(document)
        for node in document.tree.css("a[href]"):
            page = web.resolve(base, node.attrs.sget("href"), document.encoding)
            if address := page and self.locate(page.url):
                yield node, address

    def extract(self, document: Document, options: Options) -> Extraction:
        selectors = self.selectors_for(document, options)
        extraction = publishers.extract(
            document, full_text=options.full_text, selectors=selectors, is_expected=True
        )
        extraction.record["source"] = self.name
        return with_canonical_url(extraction, document)

    def check_listing(self, document: Document, address: Address, reading: Reading) -> None:
        if any(link.address.kind is Kind.ARTICLE for link in reading.links):
            return
        leads_on = any(link.address.key != address.key for link in reading.links)
        if why_not_content(document) or not (leads_on or reading.signs_of_more or self.locate(document.url)):
            refuse(document, "no link on it matches the journal's `listings` or `articles`")


def _first_match(patterns: tuple[str, ...], url: str) -> re.Match[str] | None:
    """A pattern may spell Cyrillic as letters, or as escapes."""
    spellings = (url, unquote(url)) if "%" in url else (url,)
    return next(filter(None, (re.search(each, spelt) for each in patterns for spelt in spellings)), None)


def _only_number_in(match: re.Match[str]) -> int | None:
    text = match[0]
    if rest := text[-1:].isdigit() and _NUMBER.match(match.string, match.end()):
        # The pattern ends in the middle of a number.
        text += rest[0]
    numbers = _NUMBER.findall(_HOST_OR_ESCAPE.sub("", text))
    return int(numbers[0]) if len(numbers) == 1 and len(numbers[0]) <= _LONGEST_ISSUE_NUMBER else None
