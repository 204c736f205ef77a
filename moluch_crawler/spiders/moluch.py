"""The journal's archive: index, issues, articles."""

import re
from collections.abc import Iterator
from typing import Any, NoReturn
from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import Rule

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Address, Kind, site_of
from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.archive_links import archive_links
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.issue_years import year_of_issue, years_on_index
from moluch_crawler.extraction.not_content import says_not_found, why_not_content
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.text import clean
from moluch_crawler.items import ArticleItem
from moluch_crawler.spiders.archive_links import ArchiveLinkExtractor
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.spiders.pages import (
    PageFailed,
    PageLink,
    PageMissing,
    document_of,
    meta_of,
    notes_on,
    whole_document_of,
)
from moluch_crawler.spiders.sitemaps import sitemap_links

_NAMES_AN_ISSUE = re.compile(r"№|выпуск|номер|issue", re.I)


class MoluchSpider(HarvestSpider):
    name = "moluch"
    argument_names = (
        "start_url",
        "seeds",
        "order",
        "years",
        "issues",
        "refresh",
        "topic",
        "full_text",
        "accept_drift",
    )
    default_start_url = "https://moluch.ru/archive/"
    plan = "moluch_crawler.frontier.journal_plan.JournalPlan"
    components = {"DOWNLOADER_MIDDLEWARES": {"moluch_crawler.middlewares.read_ahead.ReadAheadMiddleware": 10}}
    # One rule for the index, issues and articles: two would group a page's links by rule.
    rules = (Rule(ArchiveLinkExtractor(allow=archive.ARCHIVE_URL), callback="parse", follow=True),)

    def __init__(self, name: str | None = None, **given: Any) -> None:
        super().__init__(name, **given)
        self._later_pages_read: dict[int, str] = {}

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return archive.locate(request.url) is not None

    def locate(self, url: str) -> Address | None:
        return archive.locate(url, paging=True)

    def locate_start(self, url: str) -> Address:
        site = site_of(url)
        return self.locate(url) or Address(
            url, f"{site}/start/{quote(url.split('/', 3)[-1])}", site, Kind.INDEX
        )

    def parse_page(self, response: Response) -> Iterator[ArticleItem]:
        address = self.locate_start(response.url)
        if meta_of(response).get("sitemap"):
            notes_on(response).links = sitemap_links(response, self.starts)
        elif address.kind is Kind.ARTICLE:
            yield from self.parse_article(response)
        else:
            self.parse_listing(response, address)

    def parse_article(self, response: Response) -> Iterator[ArticleItem]:
        notes, ahead = notes_on(response), meta_of(response).get("read_ahead")
        try:
            extraction = (
                ahead.extraction
                if ahead
                else moluch.extract(whole_document_of(response), full_text=self.full_text)
            )
        except NotAnArticle as error:
            _refuse(document_of(response), f"no article ({error})")
        record = extraction.record
        notes.title = record["title"]
        notes.text = lambda: " ".join([record["abstract"] or "", *record["keywords"]])
        notes.article_year = year = record["year"]
        notes.links = self.links_by_rules(response)
        years = self.arguments.years
        notes.is_out_of_scope = bool(years and year and year not in years)
        if not notes.is_out_of_scope:
            yield self.item_of(response, extraction)

    def parse_listing(self, response: Response, address: Address) -> None:
        document, notes = whole_document_of(response), notes_on(response)
        links = self.links_by_rules(response)
        heading = document.tree.css_first("h1") or document.tree.css_first("title")
        notes.title = clean(heading.text()) if heading else None
        if address.issue is None:
            contents = [link for link in links if link.address.issue is not None]
            # A home page, or a choice of years, shows only the way to the issues.
            leads_on = archive.is_later_page(address.key) or any(
                link.address.key != address.key for link in links
            )
            if not contents and (not leads_on or why_not_content(document)):
                _refuse(document, "it shows no issue or article")
            issue_links = [
                (node, to.issue) for node, to in archive_links(document) if to.kind is Kind.ISSUE and to.issue
            ]
            notes.issue_years = years_on_index(document, issue_links)
        else:
            contents = [link for link in links if link.listed]
            if not contents and not _is_empty_issue(document, links, notes.title):
                _refuse(document, "it lists no article, and does not look like an issue")
            if contents and (year := year_of_issue(document)):
                notes.issue_years = {address.issue: year}
        if self._is_past_the_last_page(address, contents):
            links = [link for link in links if not archive.is_later_page(link.address.key)]
        notes.links = links

    def _is_past_the_last_page(self, address: Address, contents: list[PageLink]) -> bool:
        """Some pagers always offer a next page, which is empty or repeats the last."""
        if not archive.is_later_page(address.key):
            return False
        digest = hash(tuple(link.address.key for link in contents))
        return not contents or self._later_pages_read.setdefault(digest, address.key) != address.key


def _is_empty_issue(document: Document, links: list[PageLink], title: str | None) -> bool:
    """An issue may be announced before it has articles."""
    if says_not_found(document) or why_not_content(document):
        return False
    return any(link.address.issue for link in links) or bool(_NAMES_AN_ISSUE.search(title or ""))


def _refuse(document: Document, reason: str) -> NoReturn:
    if says_not_found(document):
        raise PageMissing("the page says that it was not found")
    raise PageFailed(why_not_content(document) or reason)
