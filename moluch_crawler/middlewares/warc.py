"""Keeps every response from a site in the WARC files, before anything else can act on it."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.clock import utc_now
from moluch_crawler.run import Interrupted, Run, run_of
from moluch_crawler.warc.writer import Exchange, WarcWriter


class WarcMiddleware:
    """A middleware, and no extension: a page whose record cannot be written must go no further."""

    def __init__(self, run: Run) -> None:
        self._run = run
        spider, years = run.spider, run.arguments.years
        writer = WarcWriter(
            run.folder.warc_folder,
            spider=spider.name,
            full_text=spider.full_text,
            years=str(years) if years else None,
        )
        self._writer = run.resources.enter_context(writer)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = run_of(crawler)
        if not crawler.settings.getbool("MOLUCH_WARC"):
            raise NotConfigured
        return cls(run)

    def process_response(self, request: Request, response: Response) -> Response:
        if "cached" in response.flags:
            return response
        request.meta["fetched_at"] = fetched_at = utc_now()
        headers = [(name, value) for name, values in response.headers.items() for value in values]
        exchange = Exchange(
            response.url,
            fetched_at,
            response.status,
            headers,
            response.body,
            "download_stopped" in response.flags,
        )
        with self._run.stopping_on_error():
            self._writer.write(exchange)
            return response
        raise Interrupted
