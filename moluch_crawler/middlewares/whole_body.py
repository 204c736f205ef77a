"""Decompresses a body within the size limit, and fetches again one that was cut short."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from moluch_crawler.extraction.bodies import ACCEPTED_ENCODINGS, BrokenBody, whole_body


class WholeBodyMiddleware:
    """In place of HttpCompressionMiddleware, which accepts the first half of a gzip stream."""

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
        def header(name: str) -> str:
            return b",".join(response.headers.getlist(name)).decode("latin-1")

        try:
            body = whole_body(response.body, header, request.meta.get("download_maxsize", self._limit))
        except BrokenBody as error:
            if response.status >= 300:
                return response
            return retry_or_raise(request, error, self._crawler)
        if body is response.body:
            return response
        del response.headers["Content-Encoding"]
        kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        # `replace` would pass on an encoding that was guessed from the packed bytes.
        attributes = {name: getattr(response, name) for name in Response.attributes}
        attributes["body"] = body
        return kind(**attributes)


def retry_or_raise(request: Request, error: BrokenBody, crawler: Crawler) -> Request:
    may_retry = crawler.settings.getbool("RETRY_ENABLED") and not request.meta.get("dont_retry")
    if (
        may_retry
        and crawler.spider
        and (retry := get_retry_request(request, spider=crawler.spider, reason=error))
    ):
        # Scrapy's cache has kept the broken answer, for its status.
        retry.meta["dont_cache"] = True
        return retry
    raise error
