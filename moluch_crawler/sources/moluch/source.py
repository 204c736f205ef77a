"""The archive of «Молодой учёный», on moluch.ru or on any host that a crawl starts from."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from moluch_crawler.addresses.base import Address, Kind, site_of
from moluch_crawler.addresses.identity import Identity
from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.sources.contract import Citing, Options
from moluch_crawler.sources.journal.source import Journal, refuse
from moluch_crawler.sources.moluch import archive, size
from moluch_crawler.sources.moluch.issue_years import year_of_issue, years_on_index
from moluch_crawler.sources.moluch.links import archive_links, links_on, strange_links
from moluch_crawler.sources.reading import Fetched, PageFailed, PageLink, Reading

if TYPE_CHECKING:
    from moluch_crawler.crawl.arguments import Arguments

_OWN_NAME = re.compile(r"молодой уч[её]ный", re.I)
_NAMES_AN_ISSUE = re.compile(r"№|выпуск|номер|issue", re.I)
_PLACE_IN_TEXT = re.compile(r"/archive/[0-9]{1,6}/([0-9]{1,12})\b")
_PLACE = re.compile(r"/archive/([0-9]{1,12})/([0-9]{1,12})(?=$|[/?#])")


@dataclass(frozen=True)
class Moluch(Journal):
    name = "moluch"
    plan = "moluch_crawler.sources.moluch.plan.MoluchPlan"
    sampler = "moluch_crawler.sources.moluch.sample.MoluchSampler"
    citing = Citing(is_surname_first=True, is_russian_journal=True, has_running_numbers=True)

    def locate(self, url: str) -> Address | None:
        return archive.locate(url, paging=True)

    def locate_start(self, url: str) -> Address:
        site = site_of(url)
        return self.locate(url) or Address(
            url, f"{site}/start/{quote(url.split('/', 3)[-1])}", site, Kind.INDEX
        )

    def own_article(self, document: Document, options: Options) -> Extraction | None:
        """Other journals have addresses of this shape too, so on another host the page must name ours."""
        address = self.locate(document.url)
        is_saved_copy = document.url.startswith("file:")
        if is_saved_copy or (address and address.kind is Kind.ARTICLE):
            with suppress(NotAnArticle):
                extraction = self.extract(document, options)
                if self.owns(document.url) or _OWN_NAME.search(extraction.record["journal"] or ""):
                    extraction.record["url"] = address.url if address else document.url
                    return extraction
        return None

    def identify(self, record: Mapping[str, Any]) -> Identity:
        """By site and id, whatever the host's alias, the scheme or the slash."""
        return _identity_at(record["url"]) or super().identify(record)

    def place_of(self, record: Mapping[str, Any]) -> tuple[str, str] | None:
        match = _PLACE.search(record.get("url") or "")
        return (match[1], match[2]) if match else None

    def warc_size(self, arguments: "Arguments", most_articles: float, most_pages: float) -> str:
        return size.warc_size(arguments, most_articles, most_pages)

    def read(self, page: Fetched, options: Options) -> Reading:
        if page.sitemap:
            # It brings in Scrapy, which a worker process does without.
            from moluch_crawler.sources.moluch.sitemaps import sitemap_links

            return Reading(links=sitemap_links(page, *page.sitemap), is_listing=True)
        return super().read(page, options)

    def links_on(self, document: Document) -> list[PageLink]:
        return links_on(document)

    def link_nodes(self, document: Document) -> Iterable[tuple[LexborNode, Address]]:
        return archive_links(document)

    def extract(self, document: Document, options: Options) -> Extraction:
        selectors = self.selectors_for(document, options)
        return moluch.extract(document, full_text=options.full_text, selectors=selectors)

    def contents_of(self, listing: Address, reading: Reading) -> list[PageLink]:
        if listing.issue is None:
            return [link for link in reading.links if link.address.issue is not None]
        return [link for link in reading.links if link.listed]

    def continues(self, listing: Address, other: Address) -> bool:
        return other.issue == listing.issue and archive.is_later_page(other.key)

    def is_of_a_pager(self, further: Address) -> bool:
        return archive.is_of_a_pager(further.key)

    def check_article(self, document: Document, address: Address, extraction: Extraction) -> None:
        """The citation line's address decides, and with none the canonical one."""
        canonical = document.tree.css_first("head link[rel=canonical]")
        cited = _PLACE_IN_TEXT.search((extraction.record["citation"] or "").rpartition("URL")[2])
        own = cited or (canonical and _PLACE_IN_TEXT.search(canonical.attrs.get("href") or ""))
        if own and archive.article_key(address.site, own[1]) != address.key:
            raise PageFailed(f"it answers with the page of another article, {own[0]}")

    def check_listing(self, document: Document, address: Address, reading: Reading) -> None:
        contents = self.contents_of(address, reading)
        if address.issue and (strange := strange_links(document, address, is_empty=not contents)):
            reading.signs_of_more.append(
                f"it links to addresses of an unknown shape, such as {strange[0][:200]}"
            )
        if address.issue is None:
            # A home page, or a choice of years, shows only the way to the issues.
            leads_on = archive.is_later_page(address.key) or any(
                link.address.key != address.key for link in reading.links
            )
            if not contents and (not leads_on or why_not_content(document)):
                refuse(document, "it shows no issue or article")
            issue_links = [
                (node, to.issue) for node, to in archive_links(document) if to.kind is Kind.ISSUE and to.issue
            ]
            reading.issue_years = years_on_index(document, issue_links)
        elif not contents and not _is_empty_issue(document, reading):
            refuse(document, "it lists no article, and does not look like an issue")
        elif contents and (year := year_of_issue(document)):
            reading.issue_years = {address.issue: year}


MOLUCH = Moluch(frozenset({"moluch.ru"}))


def _is_empty_issue(document: Document, reading: Reading) -> bool:
    """An issue may be announced before it has articles."""
    if why_not_content(document):
        return False
    return any(link.address.issue for link in reading.links) or bool(
        reading.signs_of_more or _NAMES_AN_ISSUE.search(reading.title or "")
    )


@lru_cache(maxsize=64)
def _identity_at(url: str) -> Identity | None:
    """Each pipeline asks in its turn."""
    address = archive.locate(url)
    if not address or address.kind is not Kind.ARTICLE:
        return None
    position = f"{address.site} {address.issue:06} {address.key.rpartition('/')[2]:0>12}"
    return Identity(address.key, address.site, address.issue, position)
