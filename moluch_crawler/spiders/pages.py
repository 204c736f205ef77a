"""What a spider makes of one response, beyond its items."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from scrapy.http import Response
from scrapy.link import Link

from moluch_crawler.addresses.base import Address
from moluch_crawler.extraction.document import Document


class PageFailed(Exception):
    """The page is not what its address promised. The message says what it is."""


class PageMissing(Exception):
    """The site says, with status 200, that there is no such page."""


class PageSkipped(Exception):
    """Not a page to read, and no fault of the site's."""


class PageLink(Link):
    """A link that knows which page it names."""

    __slots__ = ("address", "context", "listed")

    def __init__(self, address: Address, text: str = "", *, listed: bool = False, context: str = "") -> None:
        super().__init__(address.url, text)
        self.address = address
        self.listed = listed
        """An article on its own issue's page."""
        self.context = context
        """The words around it."""


@dataclass(slots=True)
class Notes:
    """What the frontier keeps of a page, or learns from it."""

    title: str | None = None
    links: list[PageLink] = field(default_factory=list)
    """All that the page offers, those already known too."""
    text: Callable[[], str] = str
    """Called only where a topical order needs it."""
    canonical: Address | None = None
    article_year: int | None = None
    is_out_of_scope: bool = False
    issue_years: Mapping[int, int] = field(default_factory=dict)


_documents: WeakKeyDictionary[Response, Document] = WeakKeyDictionary()
_notes: WeakKeyDictionary[Response, Notes] = WeakKeyDictionary()


def content_type_of(response: Response) -> str:
    return (response.headers.get("Content-Type") or b"").decode("latin-1")


def document_of(response: Response) -> Document:
    """The page, decoded and parsed once for the rules and the link extractor together."""
    if (document := _documents.get(response)) is None:
        document = _documents[response] = Document.of(response.body, content_type_of(response), response.url)
    return document


def whole_document_of(response: Response) -> Document:
    """For a spider, which may be given a response that no StreamedPageMiddleware has seen."""
    document = document_of(response)
    if interruption := document.interruption:
        raise (PageMissing if interruption.is_missing else PageFailed)(interruption.reason)
    return document


def meta_of(response: Response) -> Mapping[str, Any]:
    """A response that was built by hand has no request."""
    return response.request.meta if response.request else {}


def notes_on(response: Response) -> Notes:
    if (notes := _notes.get(response)) is None:
        notes = _notes[response] = Notes()
    return notes


def forget(response: Response) -> Notes:
    """Frees the parsed tree at once: a response itself lives until the garbage collector comes by."""
    _documents.pop(response, None)
    return _notes.pop(response, None) or Notes()
