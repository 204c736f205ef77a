"""Reads whatever comes through a door: an answer of OAI-PMH, a sitemap, an issue's page or an article's."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from moluch_crawler.addresses import ojs, web
from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.identity import Identity
from moluch_crawler.extraction import publishers
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.oai.answers import Answer, read_answer
from moluch_crawler.extraction.oai.markup import NotOai
from moluch_crawler.extraction.publishers.contents import articles_on
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.doors.hidden import signs_of_more
from moluch_crawler.sources.doors.homes import Home, Software, home_of, software_of
from moluch_crawler.sources.reading import Fetched, PageFailed, PageLink, Reading
from moluch_crawler.sources.sitemaps import sitemap_entries
from moluch_crawler.sources.web.source import Web

_ANSWER = re.compile(rb"<(?:\w+:)?OAI-PMH[\s>]")
_ASKS_A_VERB = re.compile(r"[?&]verb=")
_SITEMAP = re.compile(rb"\A\x1f\x8b|\A(?:\xef\xbb\xbf)?\s*https?://|<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
_OJS_ARTICLE = re.compile(r"/article/view/[^/]+(?:/version/\d+)?/?$")
_TITLE_TAGS = "meta[name=citation_title], meta[name='DC.Title' i]"
_HEAD_BYTES = 4096


@dataclass(slots=True)
class DoorReading(Reading):
    """Its `links` stay empty: only the plan knows whose page it is, and so which of the `leads` to follow."""

    url: str = ""
    leads: list[PageLink] = field(default_factory=list)
    software: Software | None = None
    language: str = ""
    answer: Answer | None = None
    sitemap: list[str] | None = None
    is_index: bool = False
    """Whether the sitemap names other sitemaps."""

    def home(self) -> Home:
        return home_of(
            self.url, self.software, self.leads, is_article=bool(self.extraction), language=self.language
        )


@dataclass(frozen=True)
class Failure:
    """In place of a reading."""

    reason: str
    status: int | None = None

    @property
    def is_absence(self) -> bool:
        """The server has answered, and has no such thing."""
        return self.status in (200, 404, 410)


@dataclass(frozen=True)
class IssuePage(Source):
    """Of the records that have no page but their issue's."""

    name = "issue-page"

    def identify(self, record: Mapping[str, Any]) -> Identity:
        return replace(super().identify(record), may_share_address=True)


@dataclass(frozen=True)
class Doors(Web):
    name = "doors"
    plan = "moluch_crawler.sources.doors.plan.DoorsPlan"
    audit = "moluch_crawler.sources.doors.audit.DoorsAudit"
    sampler = "moluch_crawler.sources.doors.sample.DoorsSampler"

    def starting_at(self, urls: Iterable[str]) -> Self:
        """It reads all sites alike, so nothing that is remembered of it depends on the list."""
        return self

    def read(self, page: Fetched, options: Options) -> Reading:
        if _ASKS_A_VERB.search(page.url) or _ANSWER.search(page.body, 0, _HEAD_BYTES):
            try:
                answer = read_answer(page.body, page.content_type, page.url)
            except NotOai as error:
                raise PageFailed(str(error)) from None
            records = [each.extraction for each in answer.entries if each.extraction]
            why = "it is an answer of OAI-PMH with no record"
            return DoorReading(why_no_article=why, several=records, url=page.url, answer=answer)
        if _SITEMAP.search(page.body, 0, _HEAD_BYTES):
            is_index, urls = sitemap_entries(page)
            return DoorReading(
                why_no_article="it is a sitemap", url=page.url, sitemap=urls, is_index=is_index
            )
        return super().read(page, options)

    def read_document(self, document: Document, page: Fetched, options: Options) -> Reading:
        plain, root = super().read_document(document, page, options), document.tree.root
        reading = DoorReading(
            plain.extraction,
            plain.why_no_article,
            plain.title,
            plain.text,
            url=page.url,
            leads=plain.links,
            software=software_of(document),
            language=(root.attrs.sget("lang") if root else "")[:2].lower(),
        )
        is_tagged = document.tree.css_first(_TITLE_TAGS) is not None
        if is_tagged and not reading.extraction and _is_ojs_article(page.url):
            reading.extraction = _unsigned_article(document, options)
        if reading.extraction and (url := _permanent_address(document)):
            reading.extraction.record["url"], reading.extraction.rules["url"] = url, "permanent address"
        if not (is_tagged and reading.extraction) and reading.software is not Software.OJS:
            several = articles_on(document, IssuePage.name, full_text=options.full_text)
            # An article's references look like a table of contents, but have no abstracts.
            has_abstracts = sum(bool(each.record["abstract"]) for each in several) > 1
            if has_abstracts or (several and not reading.extraction):
                reading.extraction, reading.several = None, several
            if not reading.extraction:
                reading.signs_of_more = signs_of_more(document, reading.leads, len(reading.several))
        return reading


def _unsigned_article(document: Document, options: Options) -> Extraction | None:
    """An editorial or an obituary is the journal's too, as it would be by OAI-PMH."""
    page = Page(document, publishers.RULES, options.selectors_for(document.url).select(document))
    return Extraction(*page.record(Web.name, full_text=options.full_text)) if page.title else None


def _permanent_address(document: Document) -> str | None:
    """The one that OAI-PMH gives, so that both doors lead to one record."""
    tag = document.tree.css_first("meta[name=citation_abstract_html_url]")
    named = web.locate(tag.attrs.sget("content")) if tag and _is_ojs_article(document.url) else None
    is_own = named and named.site == site_of(document.url) and _is_ojs_article(named.url)
    return re.sub(r"/version/\d+/?$", "", named.url) if named and is_own else None


def _is_ojs_article(url: str) -> bool:
    return bool(_OJS_ARTICLE.search(ojs.as_path(url)))
