"""Answers a request from what an earlier order was told."""

from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from moluch_crawler.addresses.base import site_of
from moluch_crawler.compare.trial import trial_of
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.harvest.component import Component


@dataclass(eq=False)
class CacheMiddleware(Component):
    """Stands before the pace, so that only the site's own answers are waited for."""

    crawler: Crawler
    control: Control

    def __post_init__(self) -> None:
        self._answers = trial_of(self.crawler).answers

    def process_request(self, request: Request) -> Response | None:
        request.meta.update(download_slot=site_of(request.url), is_cached=True)
        response = self._answers.get(*self._names(request))
        request.meta["is_cached"] = response is not None
        return response

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.pop("is_cached", True) is False:
            # Only a page stands for all spellings of its address: a redirect may lead to another of them.
            names = self._names(request) if response.status == 200 else [request.url]
            with self.control.stopping_on_error():
                self._answers.put(response, *names)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if request.meta.pop("is_cached", True) is False and not isinstance(exception, Interrupted):
            self._answers.put(exception, request.url)

    def _names(self, request: Request) -> list[str]:
        lease = request.meta.get("lease")
        return [request.url, lease.final.key] if lease else [request.url]
