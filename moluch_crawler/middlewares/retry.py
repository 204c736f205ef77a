"""Scrapy's retries, with a growing wait before each."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from moluch_crawler.crawl.control import Control
from moluch_crawler.harvest.component import Component, harvests

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 8


@dataclass(eq=False)
class _Sleeper(Component):
    control: Control


class BackoffRetryMiddleware(RetryMiddleware):
    _sleep: Callable[[float], Awaitable[None]]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware._sleep = (
            _Sleeper.from_crawler(crawler).control.sleep if harvests(crawler) else asyncio.sleep
        )
        return middleware

    async def process_request(self, request: Request) -> None:
        meta = request.meta
        # A redirect after a retry carries the count along, and has nothing to wait for.
        if (retries := meta.get("retry_times", 0)) > meta.get("waited_for_retry", 0):
            meta["waited_for_retry"] = retries
            await self._sleep(min(FIRST_WAIT_SECONDS * 2 ** min(retries - 1, 10), LONGEST_WAIT_SECONDS))

    def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:  # type: ignore[override]
        if isinstance(exception, DownloadTimeoutError):
            # Two time-outs are most of a minute already.
            if request.meta.get("has_timed_out"):
                return None
            request.meta["has_timed_out"] = True
        return super().process_exception(request, exception)
