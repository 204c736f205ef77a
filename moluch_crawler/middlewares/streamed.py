"""Gives a streamed page the status that its server learnt too late, and fetches again one that is not whole."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from moluch_crawler.download import without_credentials
from moluch_crawler.extraction.bodies import BrokenBody
from moluch_crawler.extraction.document import PageTooComplex
from moluch_crawler.extraction.streaming import may_be_interrupted
from moluch_crawler.harvest.responses import content_type_of, document_of
from moluch_crawler.middlewares.whole_body import retry_or_raise


class StreamedPageMiddleware:
    """It sees a response after WholeBodyMiddleware, and before Scrapy's RedirectMiddleware."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        kind = content_type_of(response).lower()
        is_page = request.callback is not NO_CALLBACK and (not kind or "html" in kind)
        if response.status != 200 or not is_page or not may_be_interrupted(response.body):
            return response
        try:
            interruption = document_of(response).interruption
        except PageTooComplex:
            return response
        if not interruption:
            return response
        if not interruption.status:
            return retry_or_raise(request, BrokenBody(interruption.reason), self._crawler)
        headers = response.headers.copy()
        if interruption.location:
            headers["Location"] = without_credentials(interruption.location.encode(errors="replace"))
        return response.replace(status=interruption.status, headers=headers)
