"""Applies each host's rate limit and pauses, which all workers and commands share, to every request.

Retries and redirects count too. The delay is measured between the moments at which workers claim their turns, so a
worker that stalls after its claim sends its request close to the next one.
"""

import asyncio
import logging
import math
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import UTC
from email.utils import parsedate_to_datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from scrapy import Request, signals
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import RobotParser
from scrapy.utils.httpobj import urlparse_cached

from moluch_crawler.errors import PageSkipped
from moluch_crawler.extensions.responses import header_text
from moluch_crawler.extensions.run import Run, RunControl
from moluch_crawler.middlewares.robots import agent_name
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.store.database import Database
from moluch_crawler.store.hosts import Hosts, hosts_of_collection
from moluch_crawler.utils.console import duration, say
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.urls import site_of, site_of_netloc

_MAX_PAUSE_SECONDS = 7 * 24 * 3600
_BARE_429_SECONDS = 2
_MAX_FIRST_WAIT_SECONDS = 15
_SLOT_POLL_SECONDS = 0.005
_PAUSE_POLL_SECONDS = 0.1


class HostPaused(PageSkipped, IgnoreRequest):
    """The host has asked for a longer pause than a command that looks at single pages waits."""


class RateLimitMiddleware:
    """Holds each request until its host's delay and pause are over."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "RateLimitMiddleware":
        if crawler.settings.getbool("MOLUCH_LOOK_ONLY"):
            return _StandaloneRateLimit.for_crawler(crawler)
        run = Run.from_crawler(crawler)
        return cls(run, run.hosts)

    def __init__(self, run: RunControl, hosts: Hosts) -> None:
        self.run, self.hosts = run, hosts
        self._delay = run.settings.getfloat("DOWNLOAD_DELAY")
        self._registered: set[str] = set()
        self._unpaused_until: dict[str, float] = {}
        """Without a delay, this says when to check again whether another command has paused each site."""
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def process_request(self, request: Request) -> None:
        site = request.meta["download_slot"] = site_of_netloc(urlparse_cached(request).netloc)
        slots = self.run.crawler.engine.downloader.slots
        is_throttled = site in slots and slots[site].delay
        may_be_paused = time.monotonic() >= self._unpaused_until.get(site, 0)
        if self._delay or is_throttled or may_be_paused or site in self.run.crawl_delays:
            async with self._locks[site]:
                await self.run.sleep(0)
                while wait := _wait_for_slot(slots.get(site)) or self._take_turn(site):
                    await self.run.sleep(wait)
                if site in slots:
                    # The slot's delay has been waited out here, so the downloader must not wait again.
                    slots[site].lastseen = 0
        request.meta["sent_at"] = time.time()

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status not in (429, 503) or "cached" in response.flags:
            return response
        seconds = _retry_after(response)
        if seconds is None and response.status == 429:
            seconds = _BARE_429_SECONDS
        if not seconds:
            return response
        if seconds > _MAX_FIRST_WAIT_SECONDS and "on_behalf_of" in request.meta and not self.run.fetched:
            # Even robots.txt is refused. The user should learn that now, and not in an hour.
            request.meta["dont_retry"] = True
        elif site := request.meta.get("download_slot"):
            self._unpaused_until.pop(site, None)
            with self.run.stopping_on_error():
                self.hosts.pause(site, min(seconds, _MAX_PAUSE_SECONDS))
        return response

    def _take_turn(self, site: str) -> float:
        """Claim the site's next turn and return 0, or return the seconds to wait before trying again."""
        hosts = self.hosts
        delay = max(self._delay, self.run.crawl_delays.get(site, 0))
        with self.run.stopping_on_error():
            # The first turn is noted even with no delay: robots.txt may be about to ask for one.
            must_claim = bool(delay) or site not in self._registered
            if site not in self._registered:
                hosts.register(site)
                self._registered.add(site)
            has_turn = must_claim and hosts.claim_turn(site, delay)
            turn_in, pause_left = (0.0, 0.0) if has_turn else hosts.waits(site, delay)
            if pause_left > 0:
                self._report_pause(site, pause_left)
                return pause_left
            self.run.pauses.pop(site, None)
            if not hosts.is_shared:
                self._unpaused_until[site] = time.monotonic() + _PAUSE_POLL_SECONDS
            return 0 if has_turn or not delay else max(turn_in, 0.001)
        raise Interrupted

    def _report_pause(self, site: str, seconds: float) -> None:
        """Tell the user about a pause, and abandon the site if the pause is too long."""
        reason = f"{site} asks for a pause of {duration(seconds)} (Retry-After)"
        if seconds > self.run.hooks.longest_pause:
            self.run.abandon(site, f"{reason}. Run the same command again after that.")
            raise Interrupted
        if site not in self.run.pauses:
            say(f"Paused: {reason}.", logging.WARNING)
        self.run.pauses[site] = (
            f"{site} asks to wait until {time.strftime('%X', time.localtime(time.time() + seconds))}"
        )


class _StandaloneRateLimit(RateLimitMiddleware):
    """Applies the same limits to `inspect`, `fetch`, `shell` and similar commands, which have no run."""

    @classmethod
    def for_crawler(cls, crawler: Crawler) -> Self:
        resources, control = ExitStack(), RunControl(crawler)

        def scratch() -> Database:
            folder = resources.enter_context(TemporaryDirectory(prefix="moluch-", ignore_cleanup_errors=True))
            return resources.enter_context(Database(str(Path(folder, "hosts.sqlite")), create=True))

        def close() -> None:
            resources.close()
            for problem in control.problems:
                say(f"Failed: {problem}", logging.ERROR)

        hosts = hosts_of_collection(DataFolder.from_settings(crawler.settings).database, resources, scratch)
        middleware = cls(control, hosts)
        crawler.signals.connect(middleware._note_crawl_delay, signals.robots_parsed)
        crawler.signals.connect(close, signals.engine_stopped, weak=False)
        return middleware

    async def process_request(self, request: Request) -> None:
        if urlparse_cached(request).scheme in ("http", "https"):
            await super().process_request(request)

    def _note_crawl_delay(self, robotparser: RobotParser, request: Request) -> None:
        if math.isfinite(delay := robotparser.crawl_delay(agent_name(self.run.settings)) or 0):
            self.run.crawl_delays[site_of(request.url)] = delay

    def _report_pause(self, site: str, seconds: float) -> None:
        if seconds > _MAX_FIRST_WAIT_SECONDS:
            reason = f"{site} asks for a pause of {duration(seconds)} (Retry-After)"
            say(f"Not sent: {reason}. Try again after that.", logging.WARNING)
            raise HostPaused(reason)
        super()._report_pause(site, seconds)


def _wait_for_slot(slot: Slot | None) -> float:
    """Return the seconds that are left of AutoThrottle's delay.

    The delay is waited out here, because a pause could not hold a request that is in the downloader's own queue.
    """
    if not slot or not slot.delay:
        return 0
    wait = slot.lastseen + slot.delay * (1 - slot.jitter) - time.monotonic()
    if wait > 0:
        return wait
    return _SLOT_POLL_SECONDS if slot.latercall or slot.queue or slot.free_transfer_slots() < 1 else 0


def _retry_after(response: Response) -> float | None:
    """Return the seconds that Retry-After asks for. A date is compared with the server's clock, not with ours."""
    value = header_text(response.headers, "Retry-After").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    if (until := _timestamp(value)) is None:
        return None
    now = _timestamp(header_text(response.headers, "Date"))
    return max(0.0, until - (time.time() if now is None else now))


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
