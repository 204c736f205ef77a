"""Scrapy's HTTP cache, made safe for a harvest."""

from scrapy import Request
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.http import Response

from moluch_crawler.middlewares.cookies import ASKED_AGAIN
from moluch_crawler.values.clock import utc_at


class CacheMiddleware(HttpCacheMiddleware):
    def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        meta = request.meta
        meta.pop("fetched_at", None)
        # A page is asked for again because its answer was of no use, and that is the answer in the cache.
        is_repeat = (
            meta.get("retry_times") or meta.get(ASKED_AGAIN) or request.url in meta.get("redirect_urls", ())
        )
        if is_repeat and not self.ignore_missing:
            return None
        return super().process_request(request)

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
