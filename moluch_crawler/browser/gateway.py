"""The browser's only way out: Scrapy's downloader, with its pace, robots.txt, proxy, cookies and guard."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from tldextract import TLDExtract

from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.private import PUBLIC_ONLY, is_private
from moluch_crawler.crawl.control import Control
from moluch_crawler.download.connections import FROM_PRIVATE
from moluch_crawler.harvest.responses import OF_BROWSER, redirect_target
from moluch_crawler.sources.reading import PageSkipped

FILES = ("script", "stylesheet")
DATA = ("fetch", "xhr")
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
# The crawler says who it is, and a cookie that a script has made may be the answer to a bot check.
_NOT_SENT = ("user-agent", "sec-ch-", "cookie", "host", "accept-encoding", "content-length", "if-")
_MOST_HOPS = 5
_MOST_KEPT_FILES = 200
_split_host = TLDExtract(None, suffix_list_urls=(), include_psl_private_domains=True)


@dataclass(frozen=True)
class Wish:
    """A request of the browser's."""

    url: str
    kind: str
    """Playwright's resource type."""
    method: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def path(self) -> str:
        """Its address without the query."""
        return self.url.partition("?")[0]


def is_wanted(wish: Wish, page: Response) -> bool:
    """Scripts, style sheets and data, of the page's own site. No image, font, frame, beacon or prefetch."""
    is_prefetch = (
        "_rsc" in parse_qs(urlsplit(wish.url).query, keep_blank_values=True)
        or "prefetch" in (wish.headers.get("purpose"), wish.headers.get("sec-purpose"))
        or any("prefetch" in name for name in wish.headers)
    )
    is_reading = wish.method in ("GET", "HEAD", "POST")
    return (
        wish.kind in FILES + DATA and is_reading and not is_prefetch and _may_ask(wish.url, wish.kind, page)
    )


def is_missed(wish: Wish, page: Response) -> bool:
    """Whether it is refused for its host, and the page may well need it."""
    is_foreign = wish.kind in ("script", *DATA) and not _may_ask(wish.url, wish.kind, page)
    return is_foreign and not _TRACKER.search(wish.url)


def _may_ask(url: str, kind: str, page: Response) -> bool:
    parts, home = urlsplit(url), urlsplit(page.url).hostname or ""
    host = parts.hostname or ""
    if parts.scheme not in ("http", "https"):
        return False
    if site_of(url) == site_of(page.url):
        return True
    if is_private(home) and not is_private(host):
        # A copy of a site on this machine still names the original's hosts.
        return False
    domain = _split_host(home).top_domain_under_public_suffix
    if domain and domain == _split_host(host).top_domain_under_public_suffix:
        return True
    return kind in FILES and (host in _LIBRARY_HOSTS or "/_next/static/" in parts.path)


class Gateway:
    def __init__(self, crawler: Crawler, control: Control) -> None:
        self._crawler, self._control = crawler, control
        self._files: OrderedDict[str, asyncio.Future[Response]] = OrderedDict()

    async def fetch(self, wish: Wish, page: Response, cause: Request) -> Response:
        """A script or a style sheet is fetched once in a run."""
        if wish.kind not in FILES:
            return await self._follow(wish, page, cause)
        kept = self._files.pop(wish.url, None)
        if not kept or (kept.done() and (kept.exception() or kept.result().status not in (200, 404))):
            kept = asyncio.ensure_future(self._follow(wish, page, cause))
        self._files[wish.url] = kept
        if len(self._files) > _MOST_KEPT_FILES:
            self._files.popitem(last=False)
        return await asyncio.shield(kept)

    async def _follow(self, wish: Wish, page: Response, cause: Request) -> Response:
        """Each redirect is checked as the first address was."""
        url, method, body = wish.url, wish.method, wish.body
        headers = {name: value for name, value in wish.headers.items() if not name.startswith(_NOT_SENT)}
        for _ in range(_MOST_HOPS):
            meta = {
                OF_BROWSER: True,
                "dont_redirect": True,
                "on_behalf_of": cause,
                PUBLIC_ONLY: _must_be_public(url, page, cause),
            }
            request = Request(url, NO_CALLBACK, method, headers, body, meta=meta)
            await self._control.sleep(0)
            response = await self._crawler.engine.download_async(request)
            if not (target := redirect_target(response)):
                return response
            url = target
            if not _may_ask(url, wish.kind, page):
                raise PageSkipped(f"it redirects to another site, {site_of(url)}")
            if response.status < 307:
                method, body = "GET", b""
        raise PageSkipped("too many redirects")


def _must_be_public(url: str, page: Response, cause: Request) -> bool:
    """A public page's script must not reach into the user's network, not even under the site's own name."""
    if FROM_PRIVATE in page.flags or is_private(urlsplit(page.url).hostname or ""):
        return False
    is_origin_unknown = bool(cause.meta.get("proxy")) or "cached" in page.flags
    return not (is_origin_unknown and site_of(url) == site_of(page.url))
