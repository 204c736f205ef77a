"""Decompresses a body within the size limit, and fetches again one that was cut short."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from moluch_crawler.bodies import ACCEPTED_ENCODINGS, BrokenBody, whole_body


class WholeBodyMiddleware:
    """In place of HttpCompressionMiddleware, which accepts the first half of a gzip stream."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._limit = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._asks_for_compression = crawler.settings.getbool("COMPRESSION_ENABLED")
        self._retries = crawler.settings.getbool("RETRY_ENABLED")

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
            spider = self._crawler.spider
            if (
                self._retries
                and spider
                and (retry := get_retry_request(request, spider=spider, reason=error))
            ):
                return retry
            raise
        if body is response.body:
            return response
        del response.headers["Content-Encoding"]
        kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        return kind(
            response.url, status=response.status, headers=response.headers, body=body, flags=response.flags
        )
