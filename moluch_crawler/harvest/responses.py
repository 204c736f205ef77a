"""What Scrapy's requests and responses say, in our own terms."""

from typing import Any
from urllib.parse import urljoin

from scrapy import Request
from scrapy.http import Headers, Response
from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Address
from moluch_crawler.extraction.document import Document
from moluch_crawler.sources.reading import Fetched

OF_BROWSER = "asked_by_browser"
"""The meta key of a request that a page in the browser has made."""


def address_of(request: Request) -> Address | None:
    """The page that a request is for. None for robots.txt and its like."""
    lease = request.meta.get("lease")
    address: Address | None = lease.final if lease else request.meta.get("address")
    return address


def fetched_of(response: Response) -> Fetched:
    robots_tags = tuple(tag.decode("latin-1") for tag in response.headers.getlist("X-Robots-Tag"))
    sitemap = meta_of(response).get("sitemap_of_journal")
    return Fetched(response.url, response.body, content_type_of(response), robots_tags, sitemap)


def document_of(response: Response) -> Document:
    return Document.of(response.body, content_type_of(response), response.url)


def content_type_of(response: Response) -> str:
    return header_text(response.headers, "Content-Type")


def header_text(headers: Headers, name: str) -> str:
    """Empty if there is no such header."""
    return (headers.get(name) or b"").decode("latin-1")


def redirect_target(response: Response) -> str | None:
    """Raises ValueError if it is no address."""
    if response.status in (301, 302, 303, 307, 308) and (location := response.headers.get("Location")):
        return urljoin(response.url, safe_url_string(location))
    return None


def meta_of(response: Response) -> dict[str, Any]:
    """A response that was built by hand has no request."""
    return response.request.meta if response.request else {}
