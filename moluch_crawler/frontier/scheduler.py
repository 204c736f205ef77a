"""The scheduler: leases pages from the frontier in the database."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable
from typing import Self, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.misc import build_from_crawler, load_object

from moluch_crawler.frontier.leases import Leases
from moluch_crawler.frontier.orders import order_for
from moluch_crawler.frontier.plan import Plan
from moluch_crawler.run import Run, harvests, run_of
from moluch_crawler.store.crawls import LEASE_SECONDS
from moluch_crawler.store.dialects import take_turns
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Target
from moluch_crawler.store.tables import State

_POLL_SECONDS = 0.25
_RENEWAL_SECONDS = LEASE_SECONDS / 6
_WAKE_UP = Request("data:,", meta={"allow_offsite": True})
"""An engine that was given no request sleeps for five seconds, unless it is sent one."""


class FrontierScheduler(BaseScheduler):
    def __init__(self, run: Run) -> None:
        self._run = run
        settings = run.crawler.settings
        self._most_leases = settings.getint("CONCURRENT_REQUESTS") or 1_000
        self._most_per_site = max(1, settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._order = order_for(run)
        self._frontier = Frontier(run.database, run.crawl.id, run.row.id, is_stack=self._order.is_stack)
        self._plan: Plan = load_object(run.spider.plan)(run, self._frontier, self._order)
        self._leases = Leases(run, self._frontier, self._plan, self._order)
        self._ready: deque[Request] = deque()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not harvests(crawler):
            return cast(Self, build_from_crawler(Scheduler, crawler))
        scheduler = cls(run_of(crawler))
        crawler.signals.connect(scheduler._idle, signals.spider_idle)
        return scheduler

    def open(self, spider: Spider) -> None:
        run = self._run
        with run.database.transaction() as connection:
            take_turns(connection, run.crawl.id)
            self._frontier.release(own=False)
            self._order.open(self._plan.is_listing, self._plan.keeps_visits)
            self._plan.begin()
            run.row.renew(run.fetched, run.stored)
        self._keeper = asyncio.ensure_future(self._keep_alive())

    def close(self, reason: str) -> None:
        if hasattr(self, "_keeper"):
            self._keeper.cancel()
        with self._run.stopping_on_error():
            self._frontier.release(own=True)

    def has_pending_requests(self) -> bool:
        """Our own leases do not count: if only they are left, the spider is idle, and they are swept up."""
        with self._run.stopping_on_error():
            return bool(self._ready) or self._frontier.has_pending()
        return True

    def enqueue_request(self, request: Request) -> bool:
        if request is _WAKE_UP:
            return True
        with self._run.stopping_on_error():
            if lease := request.meta.get("lease"):
                # A retry or a redirect keeps its lease, and goes first.
                if self._leases.follows(lease, request.url):
                    self._ready.appendleft(request)
                    return True
            elif request.callback or request.method != "GET":
                # Some other component's own request, which a row cannot hold.
                self._ready.append(request)
                return True
            elif address := self._run.spider.locate(request.url):
                return self._frontier.add([Target(address, 1, rank=self._order.ranks(1)[0])]) > 0
        return False

    def next_request(self) -> Request | None:
        if self._run.is_stopping:
            return None
        if not self._ready and len(self._leases.open) < self._most_leases:
            with self._run.stopping_on_error():
                self._lease()
        return self._ready.popleft() if self._ready else None

    def _lease(self) -> None:
        leases = self._leases
        while not self._ready and not self._run.is_stopping and any(map(self._room, self._sites_to_ask())):
            self._order.refresh(self._frontier)
            pages = self._frontier.lease(self._most_leases - len(leases.open), self._room)
            if not pages:
                return
            self._ready.extend(filter(None, map(leases.request_for, pages)))

    def _sites_to_ask(self) -> Iterable[str]:
        """Where the sites are known and all busy, no query is needed."""
        return self._run.spider.sites if self._run.arguments.follow == "site" else ("any",)

    def _room(self, site: str) -> int:
        return self._most_per_site - self._leases.per_site.get(site, 0)

    def _idle(self) -> None:
        with self._run.stopping_on_error():
            for lease in list(self._leases.open):
                self._leases.end(lease, Ending(State.FAILED, "its request was dropped by a middleware"))
            if not self._frontier.has_pending() and not self._plan.queue_more():
                return
        self._wake_engine()
        raise DontCloseSpider

    async def _keep_alive(self) -> None:
        """Renews our leases, takes over those of dead workers, and looks for what live ones have queued."""
        run, renewed = self._run, time.monotonic()
        while not run.is_stopping:
            await asyncio.sleep(_POLL_SECONDS)
            if time.monotonic() - renewed >= _RENEWAL_SECONDS:
                renewed = time.monotonic()
                with run.stopping_on_error():
                    run.row.renew(run.fetched, run.stored)
                    self._frontier.release(own=False)
            if run.database.is_shared:
                self._wake_engine()

    def _wake_engine(self) -> None:
        if self._run.crawler.engine.spider is not None:
            self._run.crawler.engine.crawl(_WAKE_UP)
