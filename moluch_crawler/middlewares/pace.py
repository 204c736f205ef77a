"""Each host's pace and pauses, kept by all workers together. Retries and redirects pay too.

The delay lies between the claims of turns. A worker that stalls after its claim sends late, and so close to the next.
"""

import asyncio
import logging
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.utils.httpobj import urlparse_cached

from moluch_crawler.addresses.base import site_of_netloc
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.harvest.component import Component
from moluch_crawler.harvest.responses import header_text
from moluch_crawler.store.database import Database
from moluch_crawler.store.hosts import Hosts
from moluch_crawler.terminal.console import duration, say

LONGEST_WAIT_SECONDS = 2 * 3600
"""For a longer pause the run ends, and a later one keeps what is left of it."""
LONGEST_PAUSE_SECONDS = 7 * 24 * 3600
_BARE_429_SECONDS = 2
_LONGEST_FIRST_WAIT = 15
_SLOT_POLL_SECONDS = 0.005


@dataclass(eq=False)
class PaceMiddleware(Component):
    crawler: Crawler
    settings: Settings
    database: Database
    control: Control
    outcome: Outcome
    robots: Robots

    def __post_init__(self) -> None:
        self._hosts = Hosts(self.database)
        self._delay = self.settings.getfloat("DOWNLOAD_DELAY")
        self._enrolled: set[str] = set()
        self._unpaused: set[str] = set()
        """Sites that only we could have paused, and have not."""
        self._lines: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def process_request(self, request: Request) -> None:
        site = request.meta["download_slot"] = site_of_netloc(urlparse_cached(request).netloc)
        slots = self.crawler.engine.downloader.slots
        is_throttled = site in slots and slots[site].delay
        if self._delay or is_throttled or site not in self._unpaused or site in self.robots.crawl_delays:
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
            self._unpaused.discard(site)
            with self.control.stopping_on_error():
                self._hosts.pause(site, min(seconds, LONGEST_PAUSE_SECONDS))
        return response

    def _take_turn(self, site: str) -> float:
        """0 if the turn is ours, or else the seconds to wait before asking again."""
        hosts = self._hosts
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
            if not self.database.is_shared:
                self._unpaused.add(site)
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
