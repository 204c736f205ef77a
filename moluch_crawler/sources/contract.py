"""The questions that a source answers. The answers here suit any site."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import Address, site_of
from moluch_crawler.addresses.identity import Identity, by_doi_or_address
from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import Extraction, PageTooComplex
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.sources.reading import Fetched, PageFailed, PageMissing, PageMoved, Reading

if TYPE_CHECKING:
    from moluch_crawler.crawl.arguments import Arguments


@dataclass(frozen=True)
class Options:
    """What the collection and the command add to a source's own rules."""

    full_text: bool = False
    selectors: Mapping[str, Selectors] = field(default_factory=dict)
    """By site."""
    journals: tuple["Source", ...] = ()
    """The sources that the registry knows, for a crawl that may wander onto their sites."""
    wants_links: bool = True

    def selectors_for(self, url: str) -> Selectors:
        return self.selectors.get(site_of(url), NO_SELECTORS)


@dataclass(frozen=True)
class Citing:
    """What a bibliography must know beyond the record."""

    is_surname_first: bool = False
    is_russian_journal: bool = False
    has_running_numbers: bool = False
    """Its issues are cited by two numbers, and its volumes are parts of one issue."""


@dataclass(frozen=True)
class Source:
    """It is pure, and passes to worker processes. Its plan and audit use the database, so it only names them."""

    name: ClassVar[str]
    """The record's `source`."""
    plan: ClassVar[str]
    """What should be asked for that nothing links to?"""
    audit: ClassVar[str] = "moluch_crawler.sources.audit.Audit"
    """Is the harvest complete?"""
    sampler: ClassVar[str] = "moluch_crawler.sources.sample.Sampler"
    """Which few pages stand for a whole harvest?"""
    citing: ClassVar[Citing] = Citing()
    reads_pages: ClassVar[bool] = True

    sites: frozenset[str] = frozenset()

    @classmethod
    def declared_as(cls, declaration: Mapping[str, Any]) -> Self:
        return cls(frozenset(declaration.get("sites", ())))

    def declaration(self) -> dict[str, Any]:
        """As JSON, so that a collection and a WARC file remember how their pages were read."""
        return {"name": self.name, "sites": sorted(self.sites)}

    def starting_at(self, urls: Iterable[str]) -> Self:
        """The hosts that a crawl starts from are its sites."""
        return replace(self, sites=frozenset(map(site_of, urls)))

    def moved_to(self, other: "Source") -> Self:
        """These rules, for the sites where another of its kind has crawled."""
        return replace(self, sites=other.sites)

    def locate(self, url: str) -> Address | None:
        """The page that `url` names, or None if this source has no use for it."""
        return web.locate(url)

    def locate_start(self, url: str) -> Address:
        if not (address := self.locate(url)):
            raise WrongUsage(f"{url} cannot start this crawl. Give the address of an HTML page.")
        return address

    def owns(self, url: str) -> bool:
        """Whether the address alone makes the page this source's."""
        return False

    def own_article(self, document: Document, options: Options) -> Extraction | None:
        """The record, if a page that another source has met is an article of this one."""
        return None

    def identify(self, record: Mapping[str, Any]) -> Identity:
        return by_doi_or_address(record)

    def place_of(self, record: Mapping[str, Any]) -> tuple[str, str] | None:
        """The issue and the id, where the site numbers its articles."""
        return None

    def warc_size(self, arguments: "Arguments", most_articles: float, most_pages: float) -> str:
        """In words, the disk that a run's saved pages take, if that is known."""
        return ""

    def is_article(self, fields: Mapping[str, Any]) -> bool:
        """Whether an item of another class was made of an ArticleItem, as a pipeline may do."""
        return any(name in fields for name in ("source", "authors", "fetched_at"))

    def read(self, page: Fetched, options: Options) -> Reading:
        """The one way in which `crawl`, `inspect` and `reparse` read. Raises the errors of `reading.py`."""
        try:
            document = Document.of(page.body, page.content_type, page.url)
        except PageTooComplex as error:
            raise PageFailed(str(error)) from None
        if interruption := document.interruption:
            if interruption.location:
                raise PageMoved(interruption.reason, interruption.location)
            raise (PageMissing if interruption.is_missing else PageFailed)(interruption.reason)
        return self.read_document(document, page, options)

    def read_document(self, document: Document, page: Fetched, options: Options) -> Reading:
        raise NotImplementedError
