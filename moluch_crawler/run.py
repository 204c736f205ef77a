"""One process's work on one crawl: what its components share."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.utils.defer import deferred_from_coro
from sqlalchemy import ColumnElement

from moluch_crawler.clock import tick
from moluch_crawler.console import say
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.folder import DataFolder
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store import facts
from moluch_crawler.store.articles import Articles, of_crawl, of_sites
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Phase, RunRow, find_or_add_crawl
from moluch_crawler.store.lock import open_for_writing

_STOP_CHECK_SECONDS = 0.1
_runs: WeakKeyDictionary[Crawler, "Run"] = WeakKeyDictionary()


class Interrupted(IgnoreRequest):
    """The request was not sent, through no fault of its page, which stays in the queue."""


def harvests(crawler: Crawler) -> bool:
    """False for `scrapy shell`, `fetch`, `parse` and `inspect`, which leave the collection alone."""
    return isinstance(crawler.spider, HarvestSpider) and not crawler.settings.getbool("MOLUCH_LOOK_ONLY")


def run_of(crawler: Crawler) -> "Run":
    """The first component to ask opens the collection."""
    if not harvests(crawler):
        raise NotConfigured
    if crawler not in _runs:
        _runs[crawler] = Run(crawler)
    return _runs[crawler]


def opened_run(crawler: Crawler) -> "Run | None":
    return _runs.get(crawler)


class RunComponent:
    """A Scrapy component that takes part only in a harvest."""

    def __init__(self, run: "Run") -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))


class Run:
    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, HarvestSpider)
        self.crawler = crawler
        self.spider = spider = crawler.spider
        self.arguments = spider.arguments
        if not spider.starts:
            raise WrongUsage(f"The {spider.name} spider needs -a start_url=ADDRESS or -a seeds=FILE.")
        self.folder = DataFolder.from_settings(crawler.settings)
        self.started_at = tick()

        self.fetched = 0
        self.failed = 0
        self.stored = 0
        self.replaced = 0
        self.site_worked = False
        """Whether a page of the kind that the crawl is after came well."""
        self.sitemaps: list[tuple[str, str]] = []
        """Each with the address of the robots.txt that names it."""
        self.crawl_delays: dict[str, float] = {}
        self.pauses: dict[str, str] = {}
        """For each site that is waited for, why."""
        self.abandoned: set[str] = set()
        self.notes: list[str] = []
        """For the closing summary."""
        self.problems: list[str] = []
        """Why the run fails. The first is its last line."""
        self.is_stopping = False
        self.is_concluded = False

        with ExitStack() as resources:
            self.database = database = resources.enter_context(open_for_writing(self.folder))
            self.articles = Articles(database)
            with database.transaction():
                keys = [address.key for address in spider.starts]
                self.crawl = find_or_add_crawl(database, spider.name, keys, spider.start_urls)
                self.mode = self._mode()
                self.row = RunRow(database, self.crawl.id, self.mode, spider.given)
                self.backlog = Backlog(database, self.crawl.id)
                self._remember_arguments()
            self.resources = resources.pop_all()

    @property
    def scope(self) -> ColumnElement[bool]:
        """Which stored articles are this crawl's."""
        if isinstance(self.spider, MoluchSpider):
            return of_sites(sorted(self.spider.sites), self.arguments.years, self.arguments.issues)
        return of_crawl(self.crawl.id)

    def fail(self, problem: str) -> None:
        """The run goes on, and will exit 1."""
        if problem not in self.problems:
            self.problems.append(problem)

    def stop(self, problem: str) -> None:
        if not self.is_stopping:
            self.is_stopping = True
            self.problems = [problem, *(other for other in self.problems if other != problem)]
            if self.crawler.engine.spider is not None and not self._is_closing():
                deferred_from_coro(self.crawler.engine.close_spider_async(reason="failed"))

    def abandon(self, site: str, problem: str) -> None:
        """Asks nothing more of the site in this run; its pages wait for the next."""
        if site in self.abandoned:
            return
        self.abandoned.add(site)
        if self.spider.sites <= self.abandoned and self.arguments.follow == "site":
            self.stop(problem)
        elif site in self.spider.sites:
            self.fail(problem)
        else:
            say(problem, logging.WARNING)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """Scrapy would log a full disk or a lost database, and carry on as if nothing had happened."""
        try:
            yield
        except MoluchError as error:
            self.stop(str(error))

    async def sleep(self, seconds: float) -> None:
        """Raises Interrupted once the crawl is stopping, as the engine waits for every request."""
        until = time.monotonic() + seconds
        while not (self.is_stopping or self._is_closing()):
            if (left := until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left, _STOP_CHECK_SECONDS))
        raise Interrupted

    def _is_closing(self) -> bool:
        # Scrapy sends no signal when it begins to close. The test of a stop during a pause pins this.
        slot = self.crawler.engine._slot
        return slot is None or slot.closing is not None

    def _mode(self) -> str:
        if self.crawl.is_new:
            return "starts"
        if self.arguments.refresh == "all" and self.crawl.phase is not Phase.REFRESHING:
            return "refreshes"
        return "updates" if self.crawl.phase is Phase.FINISHED else "resumes"

    def _remember_arguments(self) -> None:
        if self.arguments.full_text:
            facts.remember(self.database, facts.FULL_TEXT, True)
        self.spider.full_text = bool(facts.recall(self.database, facts.FULL_TEXT))
        if self.arguments.accept_drift:
            accepted = {
                *(facts.recall(self.database, facts.ACCEPTED_DRIFT) or ()),
                *self.arguments.accept_drift,
            }
            facts.remember(self.database, facts.ACCEPTED_DRIFT, sorted(accepted))
