"""What all journals share: an address says whether a page is a listing or an article, and the page must be one."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

from selectolax.lexbor import LexborNode

from moluch_crawler.addresses.base import Address, Kind, resolved
from moluch_crawler.extraction.bodies import breaks_off
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import says_not_found, why_not_content
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.text import clean
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.journal import paging
from moluch_crawler.sources.journal.signs import signs_on
from moluch_crawler.sources.journal.teasers import teasers_of
from moluch_crawler.sources.journal.withdrawal import WITHDRAWN, withdrawal_notice
from moluch_crawler.sources.reading import Fetched, PageFailed, PageLink, PageMissing, Reading


@dataclass(frozen=True)
class Journal(Source):
    audit = "moluch_crawler.sources.journal.audit.JournalAudit"
    sampler = "moluch_crawler.sources.journal.sample.JournalSampler"

    selectors: Selectors = NO_SELECTORS
    """Those that its spider declares."""

    @classmethod
    def declared_as(cls, declaration: Mapping[str, Any]) -> Self:
        selectors = Selectors.parse(declaration.get("selectors", {}))
        return replace(super().declared_as(declaration), selectors=selectors)

    def declaration(self) -> dict[str, Any]:
        return super().declaration() | {"selectors": self.selectors.as_dict()}

    def selectors_for(self, document: Document, options: Options) -> Selectors:
        return self.selectors | options.selectors_for(document.url)

    def links_on(self, document: Document) -> list[PageLink]:
        """To its own listings and articles, in page order."""
        raise NotImplementedError

    def link_nodes(self, document: Document) -> Iterable[tuple[LexborNode, Address]]:
        """The elements behind `links_on`."""
        raise NotImplementedError

    def extract(self, document: Document, options: Options) -> Extraction:
        """Raises NotAnArticle."""
        raise NotImplementedError

    def check_listing(self, document: Document, address: Address, reading: Reading) -> None:
        """Refuses a page that is not the listing that its address promised, and adds what else it tells."""
        raise NotImplementedError

    def owns(self, url: str) -> bool:
        address = self.locate(url)
        return address is not None and address.site in self.sites

    def own_article(self, document: Document, options: Options) -> Extraction | None:
        if self.owns(document.url) and self.locate_start(document.url).kind is Kind.ARTICLE:
            with suppress(NotAnArticle):
                return self.extract(document, options)
        return None

    def read_document(self, document: Document, page: Fetched, options: Options) -> Reading:
        if breaks_off(page.body):
            raise PageFailed("the body was cut short")
        # A saved page that does not say where it is from can only be tried as an article.
        is_saved = document.url.startswith("file:")
        address = Address(document.url, "", "", Kind.ARTICLE) if is_saved else self.locate_start(document.url)
        links = self.links_on(document) if options.wants_links and not is_saved else []
        if address.kind is Kind.ARTICLE:
            return self._read_article(document, address, links, options)
        return self._read_listing(document, address, links)

    def contents_of(self, listing: Address, reading: Reading) -> list[PageLink]:
        """An issue's own articles, or what an index leads to."""
        listed = [link for link in reading.links if link.listed]
        return listed or [link for link in reading.links if listing.kind is Kind.INDEX]

    def continues(self, listing: Address, other: Address) -> bool:
        """Whether `other` is a further page of the listing."""
        is_same_listing = paging.first_page_of(other.key) == paging.first_page_of(listing.key)
        return is_same_listing and paging.is_further(other.key)

    def is_of_a_pager(self, further: Address) -> bool:
        return paging.is_numbered(further.key)

    def check_article(self, document: Document, address: Address, extraction: Extraction) -> None:
        """Refuses a page that is another article's."""

    def _read_listing(self, document: Document, address: Address, links: list[PageLink]) -> Reading:
        heading = document.tree.css_first("h1") or document.tree.css_first("title")
        title = clean(heading.text()) if heading else None
        reading = Reading(why_no_article=f"an {address.kind} page", title=title, links=links, is_listing=True)
        self._read_teasers(document, links)
        self._read_signs(document, address, reading)
        self.check_listing(document, address, reading)
        return reading

    def _read_article(
        self, document: Document, address: Address, links: list[PageLink], options: Options
    ) -> Reading:
        if notice := withdrawal_notice(document):
            raise PageMissing(f"{WITHDRAWN}: «{notice[:150]}»")
        try:
            extraction = self.extract(document, options)
        except NotAnArticle as error:
            refuse(document, f"no article ({error})")
        self.check_article(document, address, extraction)
        record = extraction.record
        text = " ".join([record["abstract"] or "", *record["keywords"]])
        return Reading(extraction, title=record["title"], text=text, links=links)

    def _read_teasers(self, document: Document, links: list[PageLink]) -> None:
        if articles := [link for link in links if link.address.kind is Kind.ARTICLE]:
            nodes = self.link_nodes(document)
            teasers = teasers_of((node, to.key) for node, to in nodes if to.kind is Kind.ARTICLE)
            for link in articles:
                link.teaser = teasers.get(link.address.key, "")

    def _read_signs(self, document: Document, address: Address, reading: Reading) -> None:
        contents = {link.address.key for link in self.contents_of(address, reading)}
        others = [link.address for link in reading.links if link.address.key != address.key]

        def is_entry(href: str) -> bool:
            with suppress(ValueError):
                return getattr(self.locate(resolved(document.url, href)), "key", None) in contents
            return False

        reading.signs_of_more, reading.stated_count = signs_on(
            document,
            len(contents),
            is_entry,
            is_paged=any(self.continues(address, other) for other in (address, *others)),
            has_pager=any(self.continues(address, other) and self.is_of_a_pager(other) for other in others),
            lists_articles=address.kind is Kind.ISSUE,
        )


def refuse(document: Document, reason: str) -> NoReturn:
    if says_not_found(document):
        raise PageMissing("the page says that it was not found")
    raise PageFailed(why_not_content(document) or reason)
