"""Makes sure that the spider gets a whole body with its true status, whether it is compressed, streamed or cached."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.responsetypes import responsetypes
from scrapy.settings import BaseSettings

from moluch_crawler.extensions.responses import content_type_of, document_of
from moluch_crawler.extensions.run import Run, uses_collection
from moluch_crawler.extraction.bodies import ACCEPTED_ENCODINGS, BrokenBody, whole_body
from moluch_crawler.extraction.result import PageTooComplex
from moluch_crawler.extraction.sitemaps import MAX_SITEMAP_BYTES, SITEMAP_SECONDS
from moluch_crawler.extraction.streaming import may_be_interrupted
from moluch_crawler.middlewares.cookies import ASKED_AGAIN
from moluch_crawler.middlewares.handler import without_credentials
from moluch_crawler.store.crawls import Mode, Phase
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import utc_at

_IS_SITEMAP = "is_sitemap"


def sitemap_meta(settings: BaseSettings) -> dict[str, Any]:
    """Return the `meta` of a request for a sitemap. The settings can raise its limits, and cannot lower them."""
    most_bytes = settings.getint("DOWNLOAD_MAXSIZE")
    return {
        _IS_SITEMAP: True,
        "download_maxsize": most_bytes and max(most_bytes, MAX_SITEMAP_BYTES),
        "download_timeout": max(settings.getfloat("DOWNLOAD_TIMEOUT"), SITEMAP_SECONDS),
    }


class WholeBodyMiddleware:
    """Decompresses each response, corrects a streamed page's status, and retries a body that was cut short.

    It replaces Scrapy's HttpCompressionMiddleware, which accepts the first half of a gzip stream.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._limit = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._asks_for_compression = crawler.settings.getbool("COMPRESSION_ENABLED")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if self._asks_for_compression:
            request.headers.setdefault("Accept-Encoding", ACCEPTED_ENCODINGS)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        whole = self._decompressed(request, response)
        return whole if isinstance(whole, Request) else self._with_true_status(request, whole)

    def _decompressed(self, request: Request, response: Response) -> Request | Response:
        def header(name: str) -> str:
            return b",".join(response.headers.getlist(name)).decode("latin-1")

        try:
            body = whole_body(response.body, header, request.meta.get("download_maxsize", self._limit))
        except BrokenBody as error:
            if response.status >= 300:
                return response
            if retry := _retry(request, error, self._crawler):
                return retry
            # A part of a sitemap in XML is of use, and its reader sees by itself that the end is missing.
            if not (request.meta.get(_IS_SITEMAP) and b"loc>" in error.part):
                raise
            body = error.part
        if body is response.body:
            return response
        del response.headers["Content-Encoding"]
        response_class = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        # `replace` would pass on an encoding that was guessed from the compressed bytes.
        attributes = {name: getattr(response, name) for name in Response.attributes}
        attributes["body"] = body
        return response_class(**attributes)

    def _with_true_status(self, request: Request, response: Response) -> Request | Response:
        """Give a streamed page its true status, if its body ends in a redirect or an error after a 200 was sent."""
        content_type = content_type_of(response).lower()
        is_page = request.callback is not NO_CALLBACK and (not content_type or "html" in content_type)
        if response.status != 200 or not is_page or not may_be_interrupted(response.body):
            return response
        try:
            interruption = document_of(response).interruption
        except PageTooComplex:
            return response
        if not interruption:
            return response
        if not interruption.status:
            error = BrokenBody(interruption.reason)
            if retry := _retry(request, error, self._crawler):
                return retry
            raise error
        headers = response.headers.copy()
        if interruption.location:
            headers["Location"] = without_credentials(interruption.location.encode(errors="replace"))
        return response.replace(status=interruption.status, headers=headers)


class CacheMiddleware(HttpCacheMiddleware):
    """Extends Scrapy's HTTP cache so that retries and updates bypass it and no proxy password is written to it."""

    def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        meta = request.meta
        meta.pop("fetched_at", None)
        # A page is requested again because its response was of no use, and that is the response in the cache.
        is_repeat = (
            meta.get("retry_times") or meta.get(ASKED_AGAIN) or request.url in meta.get("redirect_urls", ())
        )
        if not self.ignore_missing and (is_repeat or self._looks_for_changes(request)):
            return None
        return super().process_request(request)

    def _looks_for_changes(self, request: Request) -> bool:
        """Return whether the request is made to see what the site has now. Its response replaces the cached one."""
        if not uses_collection(self.crawler):
            return False
        run, lease = Run.from_crawler(self.crawler), request.meta.get("lease")
        if run.mode is Mode.STARTS or not lease:
            return run.mode is Mode.UPDATES
        if run.crawl.phase is Phase.REFRESHING and lease.page.kind is Kind.REQUEST:
            # This is how the author of a spider tries a change on the cached pages.
            return False
        # A resumed run may be in the middle of an update, and there a journal's lists are new rows of the queue.
        return (
            run.mode is Mode.UPDATES
            or bool(lease.page.journal_id)
            or run.pages.was_answered_before(lease.page)
        )

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        meta = request.meta
        if "cached" in response.flags and "cache_timestamp" in meta:
            meta["fetched_at"] = utc_at(meta["cache_timestamp"])
        # The cache keeps the request's headers too.
        password = request.headers.pop(b"Proxy-Authorization", None)
        try:
            return super().process_response(request, response)
        finally:
            if password:
                request.headers["Proxy-Authorization"] = password


def _retry(request: Request, error: BrokenBody, crawler: Crawler) -> Request | None:
    """Return a retry of the request, or None if no retry is left."""
    may_retry = crawler.settings.getbool("RETRY_ENABLED") and not request.meta.get("dont_retry")
    if (
        may_retry
        and crawler.spider
        and (retry := get_retry_request(request, spider=crawler.spider, reason=error))
    ):
        # Scrapy's cache has stored the broken response, because its status was good.
        retry.meta["dont_cache"] = True
        return retry
    return None
