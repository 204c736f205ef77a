"""Waits out a lost connection, as when a laptop sleeps or Wi-Fi drops. That counts against no page."""

import asyncio
import logging
import time
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import Settings

from moluch_crawler.addresses.base import origin_of, site_of
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.job import Job
from moluch_crawler.harvest.component import Component
from moluch_crawler.terminal.console import duration, say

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
_LONGEST_PROBE_GAP = 15
_MOST_FREE_RETRIES = 20


@dataclass(eq=False)
class OutageMiddleware(Component):
    crawler: Crawler
    settings: Settings
    job: Job
    control: Control

    def __post_init__(self) -> None:
        self._patience = self.settings.getfloat("MOLUCH_OUTAGE_SECONDS")
        self._answered: dict[str, tuple[float, str]] = {}
        """For each start site: when it last answered, and at which address."""
        self._checks: dict[str, asyncio.Future[bool]] = {}

    def process_response(self, request: Request, response: Response) -> Response:
        # A cached answer has no slot, but shows as well which address is to be probed.
        site = site_of(request.url) if "cached" in response.flags else request.meta.get("download_slot")
        if site in self.job.sites:
            self._answered[site] = (time.time(), response.url)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        meta = request.meta
        if not isinstance(exception, _CONNECTION_ERRORS) or meta.get("is_probe") or not self._answered:
            return None
        # PaceMiddleware notes it, unless that is switched off, or an earlier middleware has raised the error.
        if (sent_at := meta.get("sent_at")) is None:
            return None
        # The time-out would have ended it sooner, had the process been running.
        was_asleep = time.time() - sent_at > meta.get("download_timeout", 0) + 1
        if not await self._was_outage(meta["download_slot"], sent_at) and not was_asleep:
            return None
        if (retries := meta.get("free_retries", 0)) >= _MOST_FREE_RETRIES:
            return None
        return request.replace(meta=meta | {"free_retries": retries + 1}, dont_filter=True)

    async def _was_outage(self, site: str, since: float) -> bool:
        """Only a site that has answered can tell; for any other, a start site stands for the network."""
        if site not in self._answered:
            site = max(self._answered, key=self._answered.__getitem__)
            if self._answered[site][0] > since:
                return False
        if site in self.control.abandoned:
            return False
        if site not in self._checks or self._checks[site].done():
            self._checks[site] = asyncio.ensure_future(self._wait_for(site))
        return await self._checks[site]

    async def _wait_for(self, site: str) -> bool:
        if await self._answers(site):
            return False
        reason = f"the connection to {site} is lost"
        say(f"Paused: {reason}. Trying again for up to {duration(self._patience)}.", logging.WARNING)
        waited, gap = 0.0, 0.5
        while waited < self._patience:
            self.control.pauses[site] = reason
            before = time.monotonic()
            await self.control.sleep(gap)
            if await self._answers(site):
                say(f"{site} answers again. Going on.")
                return True
            # Time asleep is not time spent trying.
            waited += min(time.monotonic() - before, gap + _LONGEST_PROBE_GAP)
            gap = min(gap * 1.5, _LONGEST_PROBE_GAP)
        self.control.abandon(
            site,
            f"The connection to {site} has been lost for {duration(waited)}. "
            "Check the network and the site, then run the same command again: it resumes.",
        )
        raise Interrupted

    async def _answers(self, site: str) -> bool:
        probe = Request(f"{origin_of(self._answered[site][1])}/robots.txt", NO_CALLBACK, meta=_PROBE_META)
        reason = self.control.pauses.get(site)
        try:
            await self.crawler.engine.download_async(probe)
        except Interrupted:
            raise
        except Exception:
            if reason:
                self.control.pauses[site] = reason
            return False
        self.control.pauses.pop(site, None)
        return True
