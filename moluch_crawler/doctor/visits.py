"""Fetches and reads the sample's pages one by one, through all that a crawl's requests go through."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Address, Kind, site_of
from moluch_crawler.addresses.private import PUBLIC_ONLY
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.job import Job
from moluch_crawler.doctor.private_words import PrivateWords
from moluch_crawler.download.connections import FROM_PRIVATE
from moluch_crawler.errors import WrongUsage
from moluch_crawler.frontier.failures import ending_for
from moluch_crawler.harvest.component import Component
from moluch_crawler.harvest.responses import fetched_of
from moluch_crawler.items import fault_in
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.reading import PageFailed, PageMissing, PageSkipped, Reading
from moluch_crawler.sources.sample import Seen
from moluch_crawler.store.hosts import Hosts
from moluch_crawler.store.tables import State
from moluch_crawler.values.clock import utc_now

SECONDS = 60
_MOST_FAILURES_IN_A_ROW = 5
_LONGEST_PAUSE_SECONDS = 30
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass
class Visit:
    seen: Seen
    response: Response | None = None
    requests: int = 0
    """With its redirects and retries, and what a browser asked for."""
    seconds: float = 0.0
    """Of work, less the waits for its turn."""


class GivenUp(Exception):
    """The site is asked no more."""


@dataclass(eq=False)
class Visits(Component):
    """It keeps the contract `sources.sample.Visitor`."""

    crawler: Crawler
    job: Job
    source: Source
    options: Options
    control: Control
    hosts: Hosts

    def __post_init__(self) -> None:
        self.made: dict[str, Visit] = {}
        self.robots_files: list[Response] = []
        self.private_words = PrivateWords(self.job.start_urls)
        self._started = time.monotonic()
        self._failures_in_a_row = 0
        self._is_site_public = False
        self.crawler.signals.connect(self._downloaded, signals.response_downloaded)
        self.crawler.signals.connect(self._received, signals.response_received)

    @property
    def is_late(self) -> bool:
        return time.monotonic() - self._started > SECONDS

    async def visit(
        self, address: Address, *, is_guess: bool = False, meta: Mapping[str, Any] | None = None
    ) -> Seen:
        if known := self.made.get(address.key):
            return known.seen
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise GivenUp
        visit = self._current = self.made[address.key] = Visit(Seen(address, is_guess=is_guess))
        seen, began = visit.seen, time.monotonic()
        try:
            seen.reading = await self._read(visit, meta or {})
        except (Interrupted, asyncio.CancelledError):
            del self.made[address.key]
            raise
        except Exception as error:
            ending = ending_for(error)
            seen.state, seen.reason = ending.state, ending.reason or ""
        if visit.response and "rendered" in visit.response.flags:
            visit.seconds = time.monotonic() - began
        self._failures_in_a_row = self._failures_in_a_row + 1 if seen.state is State.FAILED else 0
        return seen

    async def _read(self, visit: Visit, meta: Mapping[str, Any]) -> Reading:
        seen = visit.seen
        url = seen.address.url
        for _ in range(self.crawler.settings.getint("REDIRECT_MAX_TIMES") + 1):
            guard = {PUBLIC_ONLY: True} if self._is_site_public and seen.address.kind is Kind.PAGE else {}
            request = Request(url, meta={**guard, **meta, "address": seen.address, "dont_redirect": True})
            response = visit.response = await self._download(request)
            if response.status not in _REDIRECTS or not (location := response.headers.get("Location")):
                break
            url = urljoin(url, safe_url_string(location))
            self._check_redirect(seen, url)
        else:
            raise PageFailed("a redirect loop, or too many redirects (REDIRECT_MAX_TIMES)")
        if not 200 <= response.status < 300:
            raise HttpError(response)
        reading = response.meta.get("reading") or self.source.read(fetched_of(response), self.options)
        for extraction in reading.extractions:
            extraction.record["fetched_at"] = utc_now()
            if fault := fault_in(extraction.record):
                raise PageFailed(f"rejected by the schema: {fault}")
        return reading

    async def _download(self, request: Request) -> Response:
        # An engine that is closing waits only for the requests that it already has.
        await self.control.sleep(0)
        watch = asyncio.ensure_future(self._stop_at_a_long_pause(site_of(request.url)))
        try:
            response = await self.crawler.engine.download_async(request)
        finally:
            watch.cancel()
        self._is_site_public |= FROM_PRIVATE not in response.flags
        return response

    async def _stop_at_a_long_pause(self, site: str) -> None:
        """A crawl would wait it out."""
        while not (site in self.control.pauses and self.hosts.waits(site, 0)[1] > _LONGEST_PAUSE_SECONDS):
            await asyncio.sleep(1)
        self.control.stop(f"{self.control.pauses[site]}. Try again then, with -s DOWNLOAD_DELAY=2.")

    def _check_redirect(self, seen: Seen, url: str) -> None:
        here, to = seen.address, self.source.locate(url)
        is_start = here in self.job.starts
        if is_start and not to:
            with suppress(WrongUsage):
                to = self.source.locate_start(url)
        if here.kind is Kind.SITEMAP:
            if site_of(url) != site_of(here.url):
                raise PageSkipped(f"it redirects to {url}")
        elif here.kind is Kind.PAGE:
            if not to or not (is_start or to.site in self.job.sites):
                raise PageSkipped(f"it redirects out of the crawl, to {url}")
        elif not to or to.site != here.site or here.kind not in (to.kind, Kind.INDEX):
            is_none_such = seen.is_guess and (to or urlsplit(url).path == "/")
            failure = PageMissing if is_none_such else PageFailed
            raise failure(f"it redirects to {url} , which is no {here.kind} of this site")

    def _downloaded(self, response: Response, request: Request) -> None:
        self.private_words.note(request, response)
        if not request.meta.get("dont_obey_robotstxt"):
            self._current.requests += 1
            self._current.seconds += request.meta.get("download_latency", 0)

    def _received(self, response: Response, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") and not request.meta.get("is_probe"):
            self.robots_files.append(response)
