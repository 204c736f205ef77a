"""Sends cookies back unchanged, passes the redirects that set them, and stores them for a resumed crawl."""

from collections import Counter
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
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
"""This meta key marks a request that is repeated with a new cookie."""
_MAX_HOPS = 3
_MAX_FAILED_ATTEMPTS = 3

_MAX_STORED_COOKIES = 500

split_host = TLDExtract(None, suffix_list_urls=(), include_psl_private_domains=True)
"""This finds a host's domain by the list of public suffixes that comes with tldextract."""


class OfflineCookiesMiddleware(cookies.CookiesMiddleware):
    """Extends Scrapy's cookie middleware to send each cookie back in its original bytes, and download nothing."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if "cookie" in map(str.lower, crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")):
            # The jar would drop the user's own header.
            raise NotConfigured
        # Scrapy's own would download the list of public suffixes, from a host that nobody asked for.
        cookies._split_domain = split_host
        return super().from_crawler(crawler)

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        super().process_request(request)
        if (sent := request.headers.get("Cookie")) and not request.meta.get("dont_merge_cookies"):
            request.headers["Cookie"] = b"".join(
                letter.encode("latin-1" if letter <= "\xff" else "utf-8") for letter in sent.decode()
            )

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if received := response.headers.getlist("Set-Cookie"):
            # The jar reads UTF-8, and would spoil a cp1251 value.
            headers = {"Set-Cookie": [each.decode("latin-1").encode() for each in received]}
            super().process_response(request, Response(response.url, status=response.status, headers=headers))
        return response


class CookieGateMiddleware(RunComponent):
    """Requests a page again once its redirect has set a cookie, since the redirect may never lead back to it."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not run.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._failed_attempts: Counter[str] = Counter()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        meta, target = request.meta, _target_on_site(response)
        if not target or target == request.url or not link_of_request(request) or "cached" in response.flags:
            return response
        site = site_of(request.url)
        if self._failed_attempts[site] >= _MAX_FAILED_ATTEMPTS:
            return response
        if not meta.get(ASKED_AGAIN):
            has_cookie = _sets_new_cookie(request, response)
            if not has_cookie and not self._may_set_cookie(request, target):
                return response
            if await self._follow_redirects(request, target) or has_cookie:
                return request.replace(meta=meta | {ASKED_AGAIN: True}, dont_filter=True)
        self._failed_attempts[site] += 1
        return response

    def _may_set_cookie(self, request: Request, target: str) -> bool:
        """Return whether the target of a redirect may exist only to set a cookie.

        Such a URL either holds the original one, or is outside the journal, where no redirect would be followed.
        """
        if names_the_way_back(target, request.url):
            return True
        is_of_journal = getattr(link_of_request(request), "kind", None) in (Kind.ISSUE, Kind.ARTICLE)
        return is_of_journal and urlsplit(target).path != "/" and not self.run.hooks.link_of(Request(target))

    async def _follow_redirects(self, original: Request, first: str) -> bool:
        """Follow a few redirects from `first`, and return whether one of them set a new cookie."""
        url: str | None = first
        has_cookie = False
        for _ in range(_MAX_HOPS):
            if not url or url == original.url or not self._may_set_cookie(original, url):
                break
            meta = {"dont_redirect": True, "dont_cache": True, "on_behalf_of": original}
            request = Request(url, NO_CALLBACK, headers={"Referer": original.url}, meta=meta)
            try:
                response = await self.run.crawler.engine.download_async(request)
            except Interrupted:
                raise
            except Exception:
                break
            has_cookie |= _sets_new_cookie(request, response)
            url = _target_on_site(response)
        return has_cookie


def _target_on_site(response: Response) -> str | None:
    """Return the target of a redirect that stays on the site, or None."""
    with suppress(ValueError):
        target = redirect_target(response)
        if target and target.startswith("http") and site_of(target) == site_of(response.url):
            return target
    return None


def _sets_new_cookie(request: Request, response: Response) -> bool:
    sent = {pair.strip() for pair in (request.headers.get("Cookie") or b"").split(b";")}
    return any(each.partition(b";")[0].strip() not in sent for each in response.headers.getlist("Set-Cookie"))


class StoredCookiesMiddleware(RunComponent):
    """Stores the cookies of an ordinary spider, and gives them to the cookie middleware when its crawl resumes.

    It must come just before that middleware.
    """

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not isinstance(run.hooks, OrdinarySpiderHooks):
            raise NotConfigured
        self._state = CrawlState(run.database, run.crawl.id, "cookies")
        if run.mode is not Mode.RESUMES:
            self._state.clear()
        self._cookies: dict[tuple[object, str, bytes], tuple[str, bytes]] = (
            unpack(self._state.get("set")[0]) or {}
        )
        """For each jar, site and cookie name, this holds the URL that set it and the Set-Cookie header."""
        self._is_replayed = False

    def process_request(self, request: Request) -> None:
        if not self._is_replayed and (
            jars := self.run.crawler.get_downloader_middleware(cookies.CookiesMiddleware)
        ):
            for (jar, _, _), (url, header) in self._cookies.items():
                replayed = Response(url, headers={"Set-Cookie": header})
                jars.process_response(Request(url, meta={"cookiejar": jar}), replayed)
        self._is_replayed = True

    def process_response(self, request: Request, response: Response) -> Response:
        headers = [] if request.meta.get("dont_merge_cookies") else response.headers.getlist("Set-Cookie")
        for header in headers:
            key = request.meta.get("cookiejar"), site_of(request.url), header.partition(b"=")[0]
            self._cookies.pop(key, None)
            self._cookies[key] = request.url, header
        if headers:
            self._cookies = dict(list(self._cookies.items())[-_MAX_STORED_COOKIES:])
            with self.run.stopping_on_error(), suppress(Unstorable):
                self._state.set({"set": pack(self._cookies, "cookies")})
        return response
