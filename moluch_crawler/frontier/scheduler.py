"""The scheduler: leases pages from the frontier in the database."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.utils.misc import build_from_crawler
from twisted.python.failure import Failure

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.orders import Order
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.frontier.failures import describe
from moluch_crawler.frontier.leases import Leases
from moluch_crawler.frontier.requests import is_mere_address
from moluch_crawler.harvest.component import Component, harvests
from moluch_crawler.sources.plan import Plan
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import LEASE_SECONDS, Crawl, Mode, RunRow
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import take_turns
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Target
from moluch_crawler.store.tables import State, Via
from moluch_crawler.values.typed_json import Unstorable

_POLL_SECONDS = 0.25
_RENEWAL_SECONDS = LEASE_SECONDS / 6
_WAKE_UP = Request("data:,", meta={"allow_offsite": True})
"""An engine that was given no request sleeps for five seconds, unless it is sent one."""


@dataclass(eq=False)
class FrontierScheduler(Component, BaseScheduler):
    crawler: Crawler
    settings: Settings
    job: Job
    outcome: Outcome
    control: Control
    database: Database
    crawl: Crawl
    mode: Mode
    run: RunRow
    backlog: Backlog
    frontier: Frontier
    order: Order
    plan: Plan

    def __post_init__(self) -> None:
        settings = self.settings
        self._most_leases = settings.getint("CONCURRENT_REQUESTS") or 1_000
        self._most_per_site = max(1, settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._leases = Leases.from_crawler(self.crawler)
        self._ready: deque[Request] = deque()
        self._starts: Counter[str] = Counter()
        self._start_keys: list[str] = []
        self._has_started_whole: bool | None = None
        """Whether the spider's `start()` has run to its end. None while it runs."""
        self._keeper: asyncio.Future[None] | None = None
        self.crawler.signals.connect(self._idle, signals.spider_idle)
        self.crawler.signals.connect(self._spider_error, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return (
            super().from_crawler(crawler)
            if harvests(crawler)
            else cast(Self, build_from_crawler(Scheduler, crawler))
        )

    def open(self, spider: Spider) -> None:
        with self.database.transaction() as connection:
            take_turns(connection, self.crawl.id)
            self.frontier.release(own=False)
            self.order.open(self.plan.listing_test(), self.plan.keeps_visits)
            self.plan.begin(self.mode)
            self._leases.own_requests.begin()
            self.run.renew(self.outcome.fetched, self.outcome.stored)
        self._keeper = asyncio.ensure_future(self._keep_alive())

    def close(self, reason: str) -> None:
        if self._keeper:
            self._keeper.cancel()
        with self.control.stopping_on_error():
            self._leases.given.keep_those_of_start(is_whole=bool(self._has_started_whole))
            if reason == "finished" and self._has_started_whole:
                self._leases.own_requests.end_round()
            self.frontier.release(own=True)

    def has_pending_requests(self) -> bool:
        """Our own leases do not count: if only they are left, the spider is idle, and they are swept up."""
        with self.control.stopping_on_error():
            return bool(self._ready) or self.frontier.has_pending()
        return True

    def enqueue_request(self, request: Request) -> bool:
        if request is _WAKE_UP:
            return True
        with self.control.stopping_on_error():
            if not (lease := request.meta.get("lease")):
                return self._enqueue_unleased(request)
            # A retry or a redirect keeps its lease, and goes first.
            if self._leases.follows(lease, request):
                self._ready.appendleft(request)
                return True
        return False

    def _enqueue_unleased(self, request: Request) -> bool:
        """A start request, or one that a component has handed to the engine."""
        own, is_start = self._leases.own_requests, request.meta.get("is_start_request")
        if is_mere_address(request) and (address := self.plan.source.locate(request.url)):
            return self.frontier.add([Target(address, 1, rank=self.order.ranks(1)[0])]) > 0
        if own.is_offsite(request):
            return False
        address = own.address_of(request, siblings=self._starts)
        try:
            target = own.target_of(request, address, 0, Via.START if is_start else Via.LINK)
        except Unstorable as error:
            if is_start:
                self.outcome.fail(f"A start request is refused: {error}.")
            else:
                self._ready.append(request)
            return not is_start
        if is_start:
            self._start_keys.append(address.key)
        return own.queue([target]) > 0

    def next_request(self) -> Request | None:
        if self.control.is_stopping:
            return None
        if not self._ready and len(self._leases.open) < self._most_leases:
            with self.control.stopping_on_error():
                self._lease()
        return self._ready.popleft() if self._ready else None

    def _lease(self) -> None:
        leases = self._leases
        while not self._ready and not self.control.is_stopping and any(map(self._room, self._sites_to_ask())):
            self.order.refresh(self.frontier)
            pages = self.frontier.lease(self._most_leases - len(leases.open), self._room)
            if not pages:
                return
            self._ready.extend(filter(None, map(leases.request_for, pages)))

    def _sites_to_ask(self) -> Iterable[str]:
        """Where the sites are known and all busy, no query is needed."""
        return self.job.sites if self.job.arguments.follow == "site" else ("any",)

    def _room(self, site: str) -> int:
        return self._most_per_site - self._leases.per_site.get(site, 0)

    def _idle(self) -> None:
        with self.control.stopping_on_error():
            if self._has_started_whole is None:
                self._has_started_whole = True
            if self._has_started_whole:
                self.backlog.retire_starts(but_not=self._start_keys)
            for lease in list(self._leases.open):
                self._leases.end(lease, Ending(State.FAILED, "its request was dropped by a middleware"))
            if not self.frontier.has_pending() and not self.plan.queue_more():
                return
        self._wake_engine()
        raise DontCloseSpider

    def _spider_error(self, failure: Failure, response: Response | None) -> None:
        if response is None and failure.value:
            self._has_started_whole = False
            self.outcome.fail(
                f"The spider's start() raised {describe(failure.value)}. Correct that, and run again."
            )

    async def _keep_alive(self) -> None:
        """Renews our leases, takes over those of dead workers, and looks for what live ones have queued."""
        renewed = time.monotonic()
        while not self.control.is_stopping:
            await asyncio.sleep(_POLL_SECONDS)
            if time.monotonic() - renewed >= _RENEWAL_SECONDS:
                renewed = time.monotonic()
                with self.control.stopping_on_error():
                    self.run.renew(self.outcome.fetched, self.outcome.stored)
                    self.frontier.release(own=False)
            if self.database.is_shared:
                self._wake_engine()

    def _wake_engine(self) -> None:
        if self.crawler.engine.spider is not None:
            self.crawler.engine.crawl(_WAKE_UP)
