"""Retries a request after a growing wait, and waits out a lost connection."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from moluch_crawler.extensions.run import Run, RunComponent, uses_collection
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.utils.console import duration, say
from moluch_crawler.utils.urls import origin_of, site_of

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 8

_CONNECTION_ERRORS = (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
_PROBE_META = {
    "is_probe": True,
    "dont_cache": True,
    "dont_retry": True,
    "dont_redirect": True,
    "dont_obey_robotstxt": True,
    "download_timeout": 10,
}
_MAX_PROBE_GAP_SECONDS = 15
_MAX_FREE_RETRIES = 20


class BackoffRetryMiddleware(RetryMiddleware):
    """Extends Scrapy's retries with a wait that doubles each time, and retries a time-out only once."""

    _sleep: Callable[[float], Awaitable[None]]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware._sleep = Run.from_crawler(crawler).sleep if uses_collection(crawler) else asyncio.sleep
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


class OutageMiddleware(RunComponent):
    """Pauses while the connection to a site is lost, then repeats the failed requests without using up retries."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._max_outage_seconds = run.settings.getfloat("MOLUCH_OUTAGE_SECONDS")
        self._last_responses: dict[str, tuple[float, str]] = {}
        """For each start site, this holds the time and the URL of its last response."""
        self._checks: dict[str, asyncio.Future[bool]] = {}

    def process_response(self, request: Request, response: Response) -> Response:
        # A cached response has no download slot, but it too shows which origin to probe.
        site = site_of(request.url) if "cached" in response.flags else request.meta.get("download_slot")
        if site in self.run.hooks.sites:
            self._last_responses[site] = (time.time(), response.url)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        meta = request.meta
        if not isinstance(exception, _CONNECTION_ERRORS) or meta.get("is_probe") or not self._last_responses:
            return None
        # RateLimitMiddleware sets this, unless it is switched off or an earlier middleware raised the error.
        if (sent_at := meta.get("sent_at")) is None:
            return None
        # The request outlasted its time-out, so the machine must have been asleep.
        was_asleep = time.time() - sent_at > meta.get("download_timeout", 0) + 1
        if not await self._was_outage(meta["download_slot"], sent_at) and not was_asleep:
            return None
        if (retries := meta.get("free_retries", 0)) >= _MAX_FREE_RETRIES:
            return None
        return request.replace(meta=meta | {"free_retries": retries + 1}, dont_filter=True)

    async def _was_outage(self, site: str, since: float) -> bool:
        """Return whether a failure was due to an outage, and if so wait until that is over.

        Only a site that has responded before can be probed. For any other, a start site stands in for the network.
        """
        if site not in self._last_responses:
            site = max(self._last_responses, key=self._last_responses.__getitem__)
            if self._last_responses[site][0] > since:
                return False
        if site in self.run.abandoned:
            return False
        if site not in self._checks or self._checks[site].done():
            self._checks[site] = asyncio.ensure_future(self._wait_for(site))
        return await self._checks[site]

    async def _wait_for(self, site: str) -> bool:
        """Probe the site until it responds, and return whether it was down. Abandon it if it stays down."""
        if await self._is_reachable(site):
            return False
        reason = f"the connection to {site} is lost"
        say(
            f"Paused: {reason}. Trying again for up to {duration(self._max_outage_seconds)}.", logging.WARNING
        )
        waited, gap = 0.0, 0.5
        while waited < self._max_outage_seconds:
            self.run.pauses[site] = reason
            before = time.monotonic()
            await self.run.sleep(gap)
            if await self._is_reachable(site):
                say(f"{site} answers again. Resuming.")
                return True
            # Time asleep is not time spent trying.
            waited += min(time.monotonic() - before, gap + _MAX_PROBE_GAP_SECONDS)
            gap = min(gap * 1.5, _MAX_PROBE_GAP_SECONDS)
        self.run.abandon(
            site,
            f"The connection to {site} has been lost for {duration(waited)}. "
            "Check the network and the site, then run the same command again: it resumes.",
        )
        raise Interrupted

    async def _is_reachable(self, site: str) -> bool:
        probe = Request(
            f"{origin_of(self._last_responses[site][1])}/robots.txt", NO_CALLBACK, meta=_PROBE_META
        )
        reason = self.run.pauses.get(site)
        try:
            await self.run.crawler.engine.download_async(probe)
        except Interrupted:
            raise
        except Exception:
            if reason:
                self.run.pauses[site] = reason
            return False
        self.run.pauses.pop(site, None)
        return True
