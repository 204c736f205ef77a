"""Each host's rate limit and pauses, shared by all workers and commands. Retries and redirects count too.

The delay lies between the claims of turns. A worker that stalls after its claim sends late, and so close to the next.
"""

import asyncio
import logging
import math
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import RobotParser
from scrapy.settings import Settings
from scrapy.utils.httpobj import urlparse_cached

from moluch_crawler.addresses.base import site_of, site_of_netloc
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.harvest.responses import header_text
from moluch_crawler.harvest.spiders import job_of
from moluch_crawler.middlewares.robots import agent_name
from moluch_crawler.sources.reading import PageSkipped
from moluch_crawler.store.database import Database
from moluch_crawler.store.hosts import Hosts, hosts_of_collection
from moluch_crawler.terminal.console import duration, say

LONGEST_WAIT_SECONDS = 2 * 3600
"""For a longer pause the run ends, and a later one keeps what is left of it."""
LONGEST_PAUSE_SECONDS = 7 * 24 * 3600
_BARE_429_SECONDS = 2
_LONGEST_FIRST_WAIT = 15
_SLOT_POLL_SECONDS = 0.005
_PAUSE_POLL_SECONDS = 0.1


class HostPaused(PageSkipped, IgnoreRequest):
    """The host has asked for a longer pause than a command that looks at single pages waits."""


@dataclass(eq=False)
class PaceMiddleware(Component):
    crawler: Crawler
    settings: Settings
    hosts: Hosts
    control: Control
    outcome: Outcome
    robots: Robots

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "PaceMiddleware":
        if crawler.settings.getbool("MOLUCH_LOOK_ONLY"):
            return _OutsideACrawl.joining(crawler)
        return super().from_crawler(crawler)

    def __post_init__(self) -> None:
        self._delay = self.settings.getfloat("DOWNLOAD_DELAY")
        self._enrolled: set[str] = set()
        self._unpaused_until: dict[str, float] = {}
        """With no delay, when to look again whether another command has stored a pause for the site."""
        self._lines: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def process_request(self, request: Request) -> None:
        site = request.meta["download_slot"] = site_of_netloc(urlparse_cached(request).netloc)
        slots = self.crawler.engine.downloader.slots
        is_throttled = site in slots and slots[site].delay
        may_be_paused = time.monotonic() >= self._unpaused_until.get(site, 0)
        if self._delay or is_throttled or may_be_paused or site in self.robots.crawl_delays:
            async with self._lines[site]:
                await self.control.sleep(0)
                while wait := _wait_for_slot(slots.get(site)) or self._take_turn(site):
                    await self.control.sleep(wait)
                if site in slots:
                    # Its delay is served, and must not be drawn anew.
                    slots[site].lastseen = 0
        request.meta["sent_at"] = time.time()

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status not in (429, 503) or "cached" in response.flags:
            return response
        seconds = retry_after(response)
        if seconds is None and response.status == 429:
            seconds = _BARE_429_SECONDS
        if not seconds:
            return response
        if seconds > _LONGEST_FIRST_WAIT and "on_behalf_of" in request.meta and not self.outcome.fetched:
            # robots.txt is closed from the start: the user should hear of that now, and not in an hour.
            request.meta["dont_retry"] = True
        elif site := request.meta.get("download_slot"):
            self._unpaused_until.pop(site, None)
            with self.control.stopping_on_error():
                self.hosts.pause(site, min(seconds, LONGEST_PAUSE_SECONDS))
        return response

    def _take_turn(self, site: str) -> float:
        """0 if the turn is ours, or else the seconds to wait before asking again."""
        hosts = self.hosts
        delay = max(self._delay, self.robots.crawl_delays.get(site, 0))
        with self.control.stopping_on_error():
            # The first turn is noted even with no delay: robots.txt may be about to ask for one.
            must_claim = bool(delay) or site not in self._enrolled
            if site not in self._enrolled:
                hosts.enrol(site)
                self._enrolled.add(site)
            has_turn = must_claim and hosts.claim_turn(site, delay)
            turn_in, pause_left = (0.0, 0.0) if has_turn else hosts.waits(site, delay)
            if pause_left > 0:
                self._tell_of_pause(site, pause_left)
                return pause_left
            self.control.pauses.pop(site, None)
            if not hosts.is_shared:
                self._unpaused_until[site] = time.monotonic() + _PAUSE_POLL_SECONDS
            return 0 if has_turn or not delay else max(turn_in, 0.001)
        raise Interrupted

    def _tell_of_pause(self, site: str, seconds: float) -> None:
        asked = f"{site} asks for a pause of {duration(seconds)} (Retry-After)"
        if seconds > LONGEST_WAIT_SECONDS:
            self.control.abandon(site, f"{asked}. Run the same command again after that.")
            raise Interrupted
        if site not in self.control.pauses:
            say(f"Paused: {asked}.", logging.WARNING)
        self.control.pauses[site] = (
            f"{site} asks to wait until {time.strftime('%X', time.localtime(time.time() + seconds))}"
        )


class _OutsideACrawl(PaceMiddleware):
    """The same limits for `inspect`, `fetch`, `shell` and the like, which have no run in the collection."""

    @classmethod
    def joining(cls, crawler: Crawler) -> Self:
        resources, outcome = ExitStack(), Outcome()

        def scratch() -> Database:
            folder = resources.enter_context(TemporaryDirectory(prefix="moluch-", ignore_cleanup_errors=True))
            return resources.enter_context(Database(str(Path(folder, "hosts.sqlite")), create=True))

        def close() -> None:
            resources.close()
            for problem in outcome.problems:
                say(f"Failed: {problem}", logging.ERROR)

        hosts = hosts_of_collection(DataFolder.from_settings(crawler.settings).database, resources, scratch)
        control = Control(crawler, job_of(Spider("look"), {}), outcome)
        middleware = cls(crawler, crawler.settings, hosts, control, outcome, Robots())
        crawler.signals.connect(middleware._note_crawl_delay, signals.robots_parsed)
        crawler.signals.connect(close, signals.engine_stopped, weak=False)
        return middleware

    async def process_request(self, request: Request) -> None:
        if urlparse_cached(request).scheme in ("http", "https"):
            await super().process_request(request)

    def _note_crawl_delay(self, robotparser: RobotParser, request: Request) -> None:
        if math.isfinite(delay := robotparser.crawl_delay(agent_name(self.settings)) or 0):
            self.robots.crawl_delays[site_of(request.url)] = delay

    def _tell_of_pause(self, site: str, seconds: float) -> None:
        if seconds > _LONGEST_FIRST_WAIT:
            asked = f"{site} asks for a pause of {duration(seconds)} (Retry-After)"
            say(f"Not sent: {asked}. Try again after that.", logging.WARNING)
            raise HostPaused(asked)
        super()._tell_of_pause(site, seconds)


def _wait_for_slot(slot: Slot | None) -> float:
    """AutoThrottle's delay is waited out here: in the downloader's own queue, no pause would hold a request."""
    if not slot or not slot.delay:
        return 0
    wait = slot.lastseen + slot.delay * (1 - slot.jitter) - time.monotonic()
    if wait > 0:
        return wait
    return _SLOT_POLL_SECONDS if slot.latercall or slot.queue or slot.free_transfer_slots() < 1 else 0


def retry_after(response: Response) -> float | None:
    """Seconds from now. A date is taken against the server's own clock, as ours may differ."""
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
