"""Page objects: each takes a response, and gives the records and links on it.

`crawl`, `inspect`, `reparse` and `download` all read pages through these. They do no I/O, and each property is
computed when it is first used.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from selectolax.lexbor import LexborNode

from moluch_crawler.errors import Cause, PageFailed, PageMissing, PageMoved, PageSkipped
from moluch_crawler.extraction.bodies import breaks_off
from moluch_crawler.extraction.canonical import believable_canonical, with_canonical_url
from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.extraction.hints import Hint, ListingHints, hints_on
from moluch_crawler.extraction.links import Outline, says_nofollow, title_of
from moluch_crawler.extraction.not_content import (
    Notice,
    is_bot_check,
    notice_error,
    says_not_found,
    withdrawal_notice,
)
from moluch_crawler.extraction.result import Extraction, NotAnArticle, PageTooComplex
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.teasers import entries_of
from moluch_crawler.extraction.text import clean
from moluch_crawler.record import Listed, Record
from moluch_crawler.utils.pagers import first_page_of, is_further_page, is_numbered_page
from moluch_crawler.utils.urls import Kind, PageLink, page_link, resolve_link, resolved, site_of
from moluch_crawler.utils.values import utc_now

if TYPE_CHECKING:
    from moluch_crawler.extraction.sites import JournalSite, Site
    from moluch_crawler.items import ArticleItem

_FILE_SIGNATURES = (
    b"%PDF",
    b"PK\x03\x04",
    b"\x89PNG",
    b"GIF8",
    b"\xff\xd8\xff",
    b"\x1f\x8b",
    b"\xd0\xcf\x11",
)
_UNDECODABLE = "\ufffd" * 3
_MOST_LINKS_OF_A_NOTICE = 3


class Download(NamedTuple):
    """The parts of a response that extraction needs. Unlike Scrapy's Response, it can pass to another process."""

    url: str
    body: bytes
    """The whole body, decompressed."""
    content_type: str = ""
    robots_tags: tuple[str, ...] = ()
    """The X-Robots-Tag headers."""


@dataclass(frozen=True)
class ExtractionOptions:
    """What the collection and the command add to a site's own rules."""

    full_text: bool = False
    selectors: Mapping[str, Selectors] = field(default_factory=dict)
    """The selectors of the user's files, by site."""
    journals: tuple["Site", ...] = ()
    """The sites that the collection knows, for a `web` crawl that wanders onto one of them."""

    def selectors_for(self, url: str) -> Selectors:
        return self.selectors.get(site_of(url), NO_SELECTORS)


class PageObject:
    """The base of all page objects. By itself it finds nothing."""

    why_no_article = ""
    is_listing = False
    fetched_at: str | None = None

    def __init__(self, download: Download, site: "Site", options: ExtractionOptions) -> None:
        self.download, self.url, self.site, self.options = download, download.url, site, options

    @cached_property
    def document(self) -> Document:
        """The parsed page. This raises a PageError for a streamed page that was interrupted."""
        return self._parse()

    def _parse(self) -> Document:
        try:
            document = Document.of(self.download.body, self.download.content_type, self.url)
        except PageTooComplex as error:
            raise PageFailed(str(error)) from None
        if interruption := document.interruption:
            if interruption.location:
                raise PageMoved(interruption.reason, interruption.location)
            raise (PageMissing if interruption.is_missing else PageFailed)(interruption.reason)
        return document

    @property
    def is_read(self) -> bool:
        """Whether the page has been parsed, so that its other properties raise nothing."""
        return "document" in vars(self)

    @cached_property
    def extractions(self) -> list[Extraction]:
        """The records on the page, each with its provenance."""
        return []

    @cached_property
    def links(self) -> list[PageLink]:
        """One link to each page that a crawl of the site can use, in page order."""
        return []

    @cached_property
    def title(self) -> str | None:
        return None

    @cached_property
    def text(self) -> str:
        """The words by which the topical orders judge the page."""
        return ""

    @cached_property
    def canonical(self) -> PageLink | None:
        return None

    @cached_property
    def hints(self) -> list[Hint]:
        """The hints that the page lists more articles than it links to."""
        return self._inspection.hints

    @property
    def stated_count(self) -> int | None:
        """How many articles the page says that its listing, or its journal, has."""
        return self._inspection.stated_count

    @cached_property
    def _inspection(self) -> ListingHints:
        """The page's hints and its stated count. A page that may list articles overrides this."""
        return ListingHints([], None)

    def link_to(self, link: PageLink) -> PageLink:
        """Add to a link what follows from its standing on this page."""
        return link

    def validate(self) -> None:
        """Read the page, and raise a PageError if it is not what its URL suggests."""

    def refuse_if_garbled(self, record: Record) -> None:
        """Raise PageFailed if the title could not be decoded, so that it neither is stored nor replaces a good one."""
        if _UNDECODABLE in record["title"] and _UNDECODABLE.encode() not in self.download.body:
            raise PageFailed(f"its title is not in {self.document.encoding}, which the site declares for it")

    def to_items(self) -> list["ArticleItem"]:
        """Return an item for each record on the page."""
        # The item imports Scrapy, which worker processes do without.
        from moluch_crawler.items import ArticleItem

        self.validate()
        return [
            ArticleItem.of(each.record, each.provenance, self.fetched_at or utc_now())
            for each in self.extractions
        ]


class WebPage(PageObject):
    """Any HTML page. It has a record if it is a scholarly article."""

    @cached_property
    def article(self) -> Extraction | None:
        """The page's own record."""
        if self.download.body.startswith(_FILE_SIGNATURES):
            raise PageSkipped("not an HTML page, whatever its Content-Type says")
        document, options = self.document, self.options
        for journal in options.journals:
            if extraction := journal.own_article(self):
                return extraction
        try:
            extraction = _by_general_rules(
                document, full_text=options.full_text, selectors=options.selectors_for(self.url)
            )
        except NotAnArticle as error:
            self.why_no_article = str(error)
            return None
        self.refuse_if_garbled(extraction.record)
        return with_canonical_url(extraction, document)

    @cached_property
    def extractions(self) -> list[Extraction]:
        return [self.article] if self.article else []

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.document)

    @cached_property
    def links(self) -> list[PageLink]:
        if says_nofollow(self.document, self.download.robots_tags):
            return []
        return self._outline.links(obey_nofollow=True)

    @cached_property
    def title(self) -> str | None:
        return self.article.record["title"] if self.article else title_of(self.document)

    @cached_property
    def text(self) -> str:
        if not self.article:
            return self._outline.text()
        record = self.article.record
        return " ".join([record["abstract"] or self._outline.text(), *record["keywords"]])

    @cached_property
    def canonical(self) -> PageLink | None:
        return page_link(self.article.record["url"]) if self.article else believable_canonical(self.document)

    def validate(self) -> None:
        """Raise a PageError for a bot check or an error page. A page with many links into its site is neither."""
        if self.article:
            return
        if is_bot_check(self.document):
            raise PageFailed(Notice.BOT_CHECK, Cause.BOT_CHECK)
        site = site_of(self.url)
        onward = sum(link.site == site for link in self.links)
        if onward > _MOST_LINKS_OF_A_NOTICE or not (notice := notice_error(self.document)):
            return
        if notice.cause is Cause.BOT_CHECK:
            raise notice
        # A title such as "404" or "502" may be an issue's number.
        if not onward and not (self.title or "").isdigit():
            raise PageMissing(str(notice)) if says_not_found(self.document) else notice


class JournalPage(PageObject):
    """A page of a journal whose URL patterns say which pages are listings, and which are articles."""

    site: "JournalSite"

    def _parse(self) -> Document:
        document = super()._parse()
        if breaks_off(self.download.body):
            raise PageFailed("the body was cut short")
        return document

    @cached_property
    def links(self) -> list[PageLink]:
        hosts = self.site.hosts | {site_of(self.url)}
        links = []
        for found in Outline(self.document).links(obey_nofollow=False):
            if found.site in hosts and (link := self.site.locate(found.url)):
                link.text, link.context = found.text, found.context
                links.append(self.link_to(link))
        return links

    def link_nodes(self) -> Iterable[tuple[LexborNode, PageLink]]:
        """Yield each `<a>` element that leads to a listing or an article."""
        document, base = self.document, base_of(self.document)
        for node in document.tree.css("a[href]"):
            found = resolve_link(base, node.attrs.sget("href"), document.encoding)
            if link := found and self.site.locate(found.url):
                yield node, link

    def refuse(self, reason: str) -> NoReturn:
        """Raise the error for a page that lacks its content. A notice on the page explains it better than `reason`."""
        if says_not_found(self.document):
            raise PageMissing("the page says that it was not found")
        raise notice_error(self.document) or PageFailed(reason, Cause.NO_CONTENT)


class ArticlePage(JournalPage):
    """A page that must give one record. The general rules for publishers' pages read it."""

    @property
    def selectors(self) -> Selectors:
        return self.site.selectors | self.options.selectors_for(self.url)

    def extract(self, *, needs_authors: bool = True) -> Extraction:
        """Run the extraction rules, or raise NotAnArticle."""
        extraction = _by_general_rules(
            self.document,
            full_text=self.options.full_text,
            selectors=self.selectors,
            is_expected=True,
            needs_authors=needs_authors,
        )
        extraction.record["source"] = self.site.name
        return with_canonical_url(extraction, self.document)

    @cached_property
    def extractions(self) -> list[Extraction]:
        if notice := withdrawal_notice(self.document):
            raise PageMissing(f"the site says that it is withdrawn: «{notice[:150]}»", Cause.WITHDRAWN)
        return [self._checked(needs_authors=True)]

    @cached_property
    def draft(self) -> Extraction:
        """What the page gives by itself, even if it names no author and so has no record without its entry."""
        try:
            return self.extractions[0]
        except PageFailed as error:
            if error.cause is not Cause.NO_CONTENT:
                raise
        return self._checked(needs_authors=False)

    def complete(self, values: Mapping[str, Any]) -> None:
        """Fill the record's gaps with values from the article's entry in a listing."""
        if values and (self.is_read or "authors" in values):
            self.extractions = [self.draft.with_listed(values)]

    def _checked(self, *, needs_authors: bool) -> Extraction:
        try:
            extraction = self.extract(needs_authors=needs_authors)
        except NotAnArticle as error:
            self.refuse(f"no article ({error})")
        self.refuse_if_garbled(extraction.record)
        self.check(extraction.record)
        return extraction

    def check(self, record: Record) -> None:
        """Raise PageFailed if the record is not that of the article that was requested."""

    @property
    def is_read(self) -> bool:
        return "extractions" in vars(self)

    @property
    def record(self) -> Record:
        return self.extractions[0].record

    @cached_property
    def title(self) -> str | None:
        return self.record["title"]

    @cached_property
    def text(self) -> str:
        return " ".join([self.record["abstract"] or "", *self.record["keywords"]])

    def validate(self) -> None:
        _ = self.extractions

    def to_item(self) -> "ArticleItem":
        """Return the article's item, or raise a PageError if the page does not show an article."""
        return self.to_items()[0]


class ListingPage(JournalPage):
    """A journal's index, or one page of an issue's table of contents."""

    is_listing = True

    def __init__(self, download: Download, site: "JournalSite", options: ExtractionOptions) -> None:
        super().__init__(download, site, options)
        self.here = site.locate_start(self.url)
        self.why_no_article = f"an {self.here.kind} page"
        self.followed_urls: set[str] = set()
        """The URLs that the spider's rules have taken from the page, including those of no known kind."""

    def link_to(self, link: PageLink) -> PageLink:
        if self.here.kind is Kind.ISSUE and link.kind is Kind.ARTICLE:
            link.listed, link.issue, link.listing = True, self.here.issue, self.here.listing
        return link

    def add_teasers(self) -> None:
        """Give each link to an article the text that stands beside it."""
        for link, teaser, _ in self._article_entries:
            link.teaser = teaser

    def listed_articles(self) -> dict[str, Listed]:
        """Return what the page's entries say of the articles that it lists, by their keys."""
        return {link.key: entry for link, _, entry in self._article_entries if link.listed}

    @cached_property
    def _article_entries(self) -> list[tuple[PageLink, str, Listed]]:
        articles = [link for link in self.links if link.kind is Kind.ARTICLE]
        nodes = self.link_nodes() if articles else ()
        entries = entries_of((node, to.key) for node, to in nodes if to.kind is Kind.ARTICLE)
        return [(link, *entries[link.key]) for link in articles if link.key in entries]

    @cached_property
    def title(self) -> str | None:
        heading = self.document.tree.css_first("h1") or self.document.tree.css_first("title")
        return clean(heading.text()) if heading else None

    @property
    def entries(self) -> list[PageLink]:
        """The links that the page exists to list: an issue's own articles, or all that an index leads to."""
        listed = [link for link in self.links if link.listed]
        return listed or (self.links if self.here.kind is Kind.INDEX else [])

    def is_further_page(self, other: PageLink) -> bool:
        """Return whether the link leads to a later page, or a tab, of this listing."""
        return first_page_of(other.key) == first_page_of(self.here.key) and is_further_page(other.key)

    def is_pager_link(self, further: PageLink) -> bool:
        return is_numbered_page(further.key)

    @cached_property
    def _inspection(self) -> ListingHints:
        entries = {link.key for link in self.entries}
        further = [link for link in self.links if link.key != self.here.key and self.is_further_page(link)]

        def is_entry(href: str) -> bool:
            with suppress(ValueError):
                return getattr(self.site.locate(resolved(self.url, href)), "key", None) in entries
            return False

        return hints_on(
            self.document,
            len(entries),
            is_entry,
            is_paged=bool(further) or self.is_further_page(self.here),
            has_pager=any(map(self.is_pager_link, further)),
            lists_articles=self.here.kind is Kind.ISSUE,
        )

    def validate(self) -> None:
        if any(link.kind is Kind.ARTICLE for link in self.links):
            return
        leads_on = self.followed_urls or any(link.key != self.here.key for link in self.links)
        if notice_error(self.document) or not (leads_on or self.hints or self.site.locate(self.url)):
            self.refuse("no link on it matches the journal's `listings` or `articles`")


def _by_general_rules(document: Document, **options: Any) -> Extraction:
    # A worker process that reads only the pages of moluch.ru starts sooner without these rules.
    from moluch_crawler.extraction import publishers

    return publishers.extract(document, **options)


def read_ahead(pages: Sequence[PageObject]) -> list[dict[str, Any]]:
    """Compute the records and links of pages in a worker process.

    A page that raises gets nothing. The spider then meets the same error itself, and reports it.
    """

    def read(page: PageObject) -> dict[str, Any]:
        try:
            return {"extractions": page.extractions, "links": page.links}
        except Exception:
            return {}
        finally:
            # The next page can then use the memory of this one's tree.
            vars(page).pop("document", None)

    return list(map(read, pages))
