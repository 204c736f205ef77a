"""Scrapy's response, as a source takes it."""

from typing import Any

from scrapy import Request
from scrapy.http import Response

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
    return (response.headers.get("Content-Type") or b"").decode("latin-1")


def meta_of(response: Response) -> dict[str, Any]:
    """A response that was built by hand has no request."""
    return response.request.meta if response.request else {}
