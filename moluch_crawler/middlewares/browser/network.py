"""Answers the requests of a page in the browser through Scrapy's downloader.

The browser itself has no network. So its requests obey the crawl's rate limit, robots.txt, proxy, cookies and
guard on private addresses.
"""

import asyncio
import re
import time
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from playwright.async_api import Error, Route
from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from moluch_crawler.errors import PageSkipped
from moluch_crawler.extensions.responses import OF_BROWSER, content_type_of, document_of, redirect_target
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import PageTooComplex
from moluch_crawler.middlewares.connections import FROM_PRIVATE
from moluch_crawler.middlewares.cookies import split_host
from moluch_crawler.scheduler.failures import Interrupted, describe, status_for_response
from moluch_crawler.utils.urls import PUBLIC_ONLY, is_private, site_of

_FILE_TYPES = ("script", "stylesheet")
_DATA_TYPES = ("fetch", "xhr")
_LIBRARY_HOSTS = (
    "ajax.googleapis.com",
    "cdn.jsdelivr.net",
    "cdnjs.cloudflare.com",
    "code.jquery.com",
    "unpkg.com",
    "yastatic.net",
)
_TRACKER = re.compile(
    r"metrika|mc\.yandex|yandex\.ru/ads|an\.yandex|google(?:tag|-analytics|syndication)|doubleclick|top-fwz|yadro"
    r"|liveinternet|vk\.com|facebook|recaptcha|jivo|analytics|matomo|cloudflareinsights"
)
# The crawler sends its own User-Agent, and no cookie set by a script, which may be a bot check's answer.
_NOT_SENT = ("user-agent", "sec-ch-", "cookie", "host", "accept-encoding", "content-length", "if-")
_MAX_REDIRECTS = 5
_MAX_CACHED_FILES = 200


MAX_REQUESTS = 2_000
_MAX_POLLS = 10
"""More requests than this for one path, with no new links, are taken for polling that would never end."""
_NOT_PASSED_ON = (b"content-length", b"content-encoding", b"transfer-encoding", b"link", b"refresh")


@dataclass(frozen=True)
class BrowserRequest:
    """Describes a request that a page makes in the browser."""

    url: str
    kind: str
    """This is Playwright's resource type."""
    method: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def path(self) -> str:
        """Return the URL without its query."""
        return self.url.partition("?")[0]


class Gateway:
    """Sends the browser's requests through Scrapy's downloader."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._files: OrderedDict[str, asyncio.Future[Response]] = OrderedDict()

    async def fetch(self, request: BrowserRequest, page: Response, page_request: Request) -> Response:
        """Download what the page requests. A script or a style sheet is downloaded once in a run."""
        if request.kind not in _FILE_TYPES:
            return await self._follow(request, page, page_request)
        cached = self._files.pop(request.url, None)
        if not cached or (cached.done() and (cached.exception() or cached.result().status not in (200, 404))):
            cached = asyncio.ensure_future(self._follow(request, page, page_request))
        self._files[request.url] = cached
        if len(self._files) > _MAX_CACHED_FILES:
            self._files.popitem(last=False)
        return await asyncio.shield(cached)

    async def _follow(self, request: BrowserRequest, page: Response, page_request: Request) -> Response:
        """Download the request and follow its redirects, each of which is checked like the first URL."""
        url, method, body = request.url, request.method, request.body
        headers = {name: value for name, value in request.headers.items() if not name.startswith(_NOT_SENT)}
        for _ in range(_MAX_REDIRECTS):
            meta = {
                OF_BROWSER: True,
                "dont_redirect": True,
                "on_behalf_of": page_request,
                PUBLIC_ONLY: _must_be_public(url, page, page_request),
            }
            hop = Request(url, NO_CALLBACK, method, headers, body, meta=meta)
            await self._run.sleep(0)
            response = await self._run.crawler.engine.download_async(hop)
            if not (target := redirect_target(response)):
                return response
            url = target
            if not _may_request(url, request.kind, page):
                raise PageSkipped(f"it redirects to another site, {site_of(url)}")
            if response.status < 307:
                method, body = "GET", b""
        raise PageSkipped("too many redirects")


class Traffic:
    """Answers all the requests of one page, and tracks which are pending and which have failed."""

    def __init__(self, page: Response, fetch: Callable[[BrowserRequest], Awaitable[Response]]) -> None:
        self._page, self._fetch = page, fetch
        self._has_opened = False
        self._request_count = 0
        self._requests_since_new_links: Counter[str] = Counter()
        self._has_interacted = False
        self._failed_on_load: set[str] = set()
        self._repeats: Counter[tuple[str, bytes]] = Counter()
        self.pending = 0
        self.last_response_at = time.monotonic()
        self.data_responses = 0
        """This counts the responses with data, apart from those to polling."""
        self.destinations: list[str] = []
        """The page has tried to navigate to these URLs, and was kept where it is."""
        self.errors: list[str] = []
        """These failures may have kept a part of the page from being shown."""
        self.warnings: list[str] = []
        """These failures occur on healthy pages too, so they are reported only if the page is incomplete."""
        self.is_interrupted = False

    def note_new_links(self) -> None:
        """Record that the page has shown new links, so its requests so far were not polling."""
        self._requests_since_new_links.clear()

    def note_interaction(self) -> None:
        """Record that pressing and scrolling begin. Data requested from now on counts as content."""
        self._has_interacted = True

    async def answer(self, route: Route) -> None:
        """Answer or abort one request of the page."""
        # The page may close at any moment.
        with suppress(Error):
            raw = route.request
            if raw.is_navigation_request() and not raw.frame.parent_frame:
                return await self._navigate(route)
            request = BrowserRequest(
                raw.url, raw.resource_type, raw.method, raw.headers, raw.post_data_buffer or b""
            )
            if _is_needed_but_refused(request, self._page):
                self._note_failure(request, "it is on another site", is_error=False)
            if not _is_allowed(request, self._page) or not self._is_within_limits(request):
                return await route.abort()
            self.pending += 1
            try:
                response = await self._response_to(request)
                await (_fulfil(route, response) if response else route.abort())
            finally:
                self.pending -= 1
                self.last_response_at = time.monotonic()

    async def _navigate(self, route: Route) -> None:
        """Answer the first navigation with the downloaded page. Record later ones, and do not follow them."""
        if self._has_opened:
            self.destinations.append(route.request.url)
            return await route.fulfill(status=204)
        self._has_opened = True
        headers = _headers_of(self._page) | {"content-type": "text/html; charset=utf-8"}
        headers.pop("content-disposition", None)
        return await route.fulfill(headers=headers, body=document_of(self._page).html)

    def _is_within_limits(self, request: BrowserRequest) -> bool:
        self._requests_since_new_links[request.path] += request.kind in _DATA_TYPES
        if self._requests_since_new_links[request.path] > _MAX_POLLS:
            return False
        self._request_count += 1
        if self._request_count == MAX_REQUESTS + 1:
            self.errors.append(f"the page makes over {MAX_REQUESTS:,} requests")
        return self._request_count <= MAX_REQUESTS

    async def _response_to(self, request: BrowserRequest) -> Response | None:
        self._repeats[request.url, request.body] += 1
        is_poll = (
            self._repeats[request.url, request.body] > 1 or self._requests_since_new_links[request.path] > 2
        )
        is_content = (
            self._has_interacted and request.kind in _DATA_TYPES and request.path not in self._failed_on_load
        )
        try:
            response = await self._fetch(request)
        except Interrupted:
            self.is_interrupted = True
            return None
        except Exception as error:
            self._note_failure(request, describe(error), is_content or not isinstance(error, PageSkipped))
            return None
        if response.status >= 400:
            is_temporary = response.status >= 500 or response.status == 429
            self._note_failure(
                request, status_for_response(response).reason or "", is_content or is_temporary
            )
        elif notice := _notice_in(response):
            self._note_failure(request, notice, is_error=True)
            # Its script must not run.
            return None
        else:
            self.data_responses += request.kind in _DATA_TYPES and not is_poll
        return response

    def _note_failure(self, request: BrowserRequest, reason: str, is_error: bool) -> None:
        if not self._has_interacted:
            self._failed_on_load.add(request.path)
        if request.kind != "stylesheet":
            failure = f"the browser did not get {request.path} ({reason})"
            (self.errors if is_error else self.warnings).append(failure)


def _is_allowed(request: BrowserRequest, page: Response) -> bool:
    """Allow scripts, style sheets and data of the page's site, and no image, font, frame, beacon or prefetch."""
    is_prefetch = (
        "_rsc" in parse_qs(urlsplit(request.url).query, keep_blank_values=True)
        or "prefetch" in (request.headers.get("purpose"), request.headers.get("sec-purpose"))
        or any("prefetch" in name for name in request.headers)
    )
    is_reading = request.method in ("GET", "HEAD", "POST")
    return (
        request.kind in _FILE_TYPES + _DATA_TYPES
        and is_reading
        and not is_prefetch
        and _may_request(request.url, request.kind, page)
    )


def _is_needed_but_refused(request: BrowserRequest, page: Response) -> bool:
    """Return whether the request is refused for its host, although the page may need it."""
    is_foreign = request.kind in ("script", *_DATA_TYPES) and not _may_request(
        request.url, request.kind, page
    )
    return is_foreign and not _TRACKER.search(request.url)


def _may_request(url: str, kind: str, page: Response) -> bool:
    """Return whether the URL is on the page's own domain, or is a file on a well-known host of libraries."""
    parts, home = urlsplit(url), urlsplit(page.url).hostname or ""
    host = parts.hostname or ""
    if parts.scheme not in ("http", "https"):
        return False
    if site_of(url) == site_of(page.url):
        return True
    if is_private(home) and not is_private(host):
        # A copy of a site on this machine still names the original's hosts.
        return False
    domain = split_host(home).top_domain_under_public_suffix
    if domain and domain == split_host(host).top_domain_under_public_suffix:
        return True
    return kind in _FILE_TYPES and (host in _LIBRARY_HOSTS or "/_next/static/" in parts.path)


def _must_be_public(url: str, page: Response, page_request: Request) -> bool:
    """Return whether the request may reach only public addresses.

    A public page's script must not reach the user's network, even under the site's own name.
    """
    if FROM_PRIVATE in page.flags or is_private(urlsplit(page.url).hostname or ""):
        return False
    is_origin_unknown = bool(page_request.meta.get("proxy")) or "cached" in page.flags
    return not (is_origin_unknown and site_of(url) == site_of(page.url))


def _notice_in(response: Response) -> str | None:
    """Return the reason if an error page or a bot check came in place of data.

    Only a whole page counts, since a fragment that says "nothing found" is a valid answer.
    """
    if "html" in content_type_of(response) and b"<html" in response.body[:1024].lower():
        with suppress(PageTooComplex):
            return why_not_content(document_of(response))
    return None


async def _fulfil(route: Route, response: Response) -> None:
    await route.fulfill(status=response.status, headers=_headers_of(response), body=response.body)


def _headers_of(response: Response) -> dict[str, str]:
    return {
        name.decode("latin-1").lower(): (b"\n" if name == b"Set-Cookie" else b", ")
        .join(values)
        .decode("latin-1")
        for name, values in response.headers.items()
        if name.lower() not in _NOT_PASSED_ON
    }
