"""What goes into the reading of a page, and what comes out. All of it can pass to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from moluch_crawler.addresses.base import Address
from moluch_crawler.extraction.result import Extraction

MAX_ANCHOR_LENGTH = 400
ANY_TYPE = "any_content_type"
"""The meta key of a request whose answer is read though it is no HTML."""


class Fetched(NamedTuple):
    url: str
    body: bytes
    """Whole, and decompressed."""
    content_type: str = ""
    robots_tags: tuple[str, ...] = ()
    """The X-Robots-Tag headers."""
    sitemap: tuple[Address, str] | None = None
    """If it was asked for as one: its place in the crawl, and the origin of its journal."""


@dataclass(slots=True)
class PageLink:
    address: Address
    text: str = ""
    listed: bool = False
    """An article on its own issue's page."""
    context: str = ""
    """The words around it."""
    teaser: str = ""
    """The rest of a listed article's entry."""

    @property
    def url(self) -> str:
        return self.address.url

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """As for `Address`."""
        return PageLink, (self.address, self.text, self.listed, self.context, self.teaser)


@dataclass(slots=True)
class Reading:
    extraction: Extraction | None = None
    why_no_article: str = ""
    title: str | None = None
    text: str = ""
    """For the topical orders."""
    links: list[PageLink] = field(default_factory=list)
    """All that the page offers, those already known too."""
    canonical: Address | None = None
    issue_years: Mapping[int, int] = field(default_factory=dict)
    is_listing: bool = False
    signs_of_more: list[str] = field(default_factory=list)
    """In plain words, what shows that a listing holds more than its links lead to."""
    stated_count: int | None = None
    """How many articles a listing says that it has, on all of its pages."""
    several: list[Extraction] = field(default_factory=list)
    """The records of a page that is not itself an article, and holds them."""

    @property
    def extractions(self) -> list[Extraction]:
        return [self.extraction] if self.extraction else self.several

    @property
    def year(self) -> int | None:
        return self.extraction.record["year"] if self.extraction else None


class PageFailed(Exception):
    """The page is not what its address promised. The message says what it is."""


class PageMoved(PageFailed):
    """It came with status 200, and its body holds a redirect. The arguments are the reason and the location."""

    def __str__(self) -> str:
        return str(self.args[0])


class PageMissing(Exception):
    """The site says, with status 200, that there is no such page."""


class PageSkipped(Exception):
    """Not a page to read, and no fault of the site's."""
