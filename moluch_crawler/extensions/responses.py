"""Reads from Scrapy's requests and responses what the components and the spiders need."""

from typing import Any, cast
from urllib.parse import unquote, urljoin, urlsplit
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Headers, Response
from w3lib.url import safe_url_string

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.pages import Download, PageObject
from moluch_crawler.utils.urls import PageLink

OF_BROWSER = "asked_by_browser"
"""The meta key of a request that a page in the browser has made."""
SAVED_COPY = "saved_copy"
"""The meta key that holds the saved page with which a request is answered."""
ANY_TYPE = "any_content_type"
"""The meta key of a request whose response is read even if it is not HTML."""

page_objects: WeakKeyDictionary[Response, PageObject] = WeakKeyDictionary()
"""The page object of each response that is being processed, so that a page is parsed only once."""


def link_of_request(request: Request) -> PageLink | None:
    """Return the page that a request is for. There is none for robots.txt and other side requests."""
    lease = request.meta.get("lease")
    return cast(PageLink, lease.final) if lease else None


def download_of(response: Response) -> Download:
    robots_tags = tuple(tag.decode("latin-1") for tag in response.headers.getlist("X-Robots-Tag"))
    return Download(response.url, response.body, content_type_of(response), robots_tags)


def document_of(response: Response) -> Document:
    return Document.of(response.body, content_type_of(response), response.url)


def content_type_of(response: Response) -> str:
    return header_text(response.headers, "Content-Type")


def header_text(headers: Headers, name: str) -> str:
    """Return a header's value, or an empty string if there is no such header."""
    return (headers.get(name) or b"").decode("latin-1")


def redirect_target(response: Response) -> str | None:
    """Return the URL that a response redirects to. Raise ValueError if that is not a valid URL."""
    if response.status in (301, 302, 303, 307, 308) and (location := response.headers.get("Location")):
        return urljoin(response.url, safe_url_string(location))
    return None


def names_the_way_back(target: str, url: str) -> bool:
    """Return whether a redirect's target has the original path in its query, as a login or a cookie gate does."""
    path = unquote(urlsplit(url).path)
    return path != "/" and path in unquote(urlsplit(target).query)


def meta_of(response: Response) -> dict[str, Any]:
    """Return the response's meta. A response that was built by hand has no request, and so no meta."""
    return response.request.meta if response.request else {}
