"""Cookies: the redirects by which a site hands them out, and keeping them through a kill."""

from collections import Counter
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from tldextract import TLDExtract

from moluch_crawler.extensions.responses import link_of_request, names_the_way_back, redirect_target
from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.scheduler.hooks import OrdinarySpiderHooks
from moluch_crawler.store.crawls import CrawlState, Mode
from moluch_crawler.utils.typed_json import Unstorable, pack, unpack
from moluch_crawler.utils.urls import Kind, site_of

ASKED_AGAIN = "asked_again_with_cookie"
_MOST_HOPS = 3
_MOST_IN_VAIN = 3


class OfflineCookiesMiddleware(cookies.CookiesMiddleware):
    """Makes no request of its own, and sends each cookie back in the bytes that it came in."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if "cookie" in map(str.lower, crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")):
            # The jar would drop the user's own header.
            raise NotConfigured
        # Scrapy's own would download the list of public suffixes, from a host that nobody asked for.
        cookies._split_domain = TLDExtract(None, suffix_list_urls=(), include_psl_private_domains=True)
        return super().from_crawler(crawler)

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        super().process_request(request)
        if (sent := request.headers.get("Cookie")) and not request.meta.get("dont_merge_cookies"):
            request.headers["Cookie"] = b"".join(
                letter.encode("latin-1" if letter <= "\xff" else "utf-8") for letter in sent.decode()
            )

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if given := response.headers.getlist("Set-Cookie"):
            # The jar reads UTF-8, and would spoil a cp1251 value.
            headers = {"Set-Cookie": [each.decode("latin-1").encode() for each in given]}
            super().process_response(request, Response(response.url, status=response.status, headers=headers))
        return response


class CookieGateMiddleware(RunComponent):
    """Asks for a page again once its redirect has given a cookie. Followed, it may never lead back."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not self.run.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._in_vain: Counter[str] = Counter()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        meta, target = request.meta, _target_on_site(response)
        if not target or target == request.url or not link_of_request(request) or "cached" in response.flags:
            return response
        site = site_of(request.url)
        if self._in_vain[site] >= _MOST_IN_VAIN:
            return response
        if not meta.get(ASKED_AGAIN):
            has_cookie = _gives_new_cookie(request, response)
            if not has_cookie and not self._may_be_gate(request, target):
                return response
            if await self._pass_through(request, target) or has_cookie:
                return request.replace(meta=meta | {ASKED_AGAIN: True}, dont_filter=True)
        self._in_vain[site] += 1
        return response

    def _may_be_gate(self, request: Request, target: str) -> bool:
        """It is told the way back, or is no page of the journal, to which no redirect would be followed."""
        if names_the_way_back(target, request.url):
            return True
        is_of_journal = getattr(link_of_request(request), "kind", None) in (Kind.ISSUE, Kind.ARTICLE)
        return is_of_journal and urlsplit(target).path != "/" and not self.run.hooks.link_of(Request(target))

    async def _pass_through(self, cause: Request, first: str) -> bool:
        """Whether a cookie was given on the way."""
        url: str | None = first
        has_cookie = False
        for _ in range(_MOST_HOPS):
            if not url or url == cause.url or not self._may_be_gate(cause, url):
                break
            meta = {"dont_redirect": True, "dont_cache": True, "on_behalf_of": cause}
            request = Request(url, NO_CALLBACK, headers={"Referer": cause.url}, meta=meta)
            try:
                response = await self.run.crawler.engine.download_async(request)
            except Interrupted:
                raise
            except Exception:
                break
            has_cookie |= _gives_new_cookie(request, response)
            url = _target_on_site(response)
        return has_cookie


def _target_on_site(response: Response) -> str | None:
    with suppress(ValueError):
        target = redirect_target(response)
        if target and target.startswith("http") and site_of(target) == site_of(response.url):
            return target
    return None


def _gives_new_cookie(request: Request, response: Response) -> bool:
    sent = {pair.strip() for pair in (request.headers.get("Cookie") or b"").split(b";")}
    return any(each.partition(b";")[0].strip() not in sent for each in response.headers.getlist("Set-Cookie"))


MOST_COOKIES = 500


class KeptCookiesMiddleware(RunComponent):
    """It stands just before the cookie middleware, and tells that again what the sites had set."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not isinstance(run.hooks, OrdinarySpiderHooks):
            raise NotConfigured
        self._marks = CrawlState(self.run.database, self.run.crawl.id, "cookies")
        if self.run.mode is not Mode.RESUMES:
            self._marks.clear()
        self._kept: dict[tuple[object, str, bytes], tuple[str, bytes]] = (
            unpack(self._marks.get("set")[0]) or {}
        )
        """By jar, site and name: where it was set, and the header."""
        self._is_replayed = False

    def process_request(self, request: Request) -> None:
        if not self._is_replayed and (jars := self.run.crawler.get_downloader_middleware(CookiesMiddleware)):
            for (jar, _, _), (url, header) in self._kept.items():
                answer = Response(url, headers={"Set-Cookie": header})
                jars.process_response(Request(url, meta={"cookiejar": jar}), answer)
        self._is_replayed = True

    def process_response(self, request: Request, response: Response) -> Response:
        headers = [] if request.meta.get("dont_merge_cookies") else response.headers.getlist("Set-Cookie")
        for header in headers:
            key = request.meta.get("cookiejar"), site_of(request.url), header.partition(b"=")[0]
            self._kept.pop(key, None)
            self._kept[key] = request.url, header
        if headers:
            self._kept = dict(list(self._kept.items())[-MOST_COOKIES:])
            with self.run.stopping_on_error(), suppress(Unstorable):
                self._marks.set({"set": pack(self._kept, "cookies")})
        return response
