"""One execution of a crawl: the open collection, the run's counters and problems, and the means to stop it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import load_object

from moluch_crawler.errors import MoluchError
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.scheduler.hooks import hooks_of
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.crawls import Mode, Phase, RunRow, find_or_add_crawl
from moluch_crawler.store.hosts import RATE_LIMIT_DATABASE, Hosts, hosts_of_collection
from moluch_crawler.store.items import Items
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.pages import CrawlPages
from moluch_crawler.store.queue import PageQueue
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.values import tick

page_finished = object()
"""A signal, sent after a page's status has been stored. Its arguments are `page` and `status`."""
page_rendered = object()
"""A signal, sent when the browser has rendered a page. Its arguments are `request` and `response`."""

PAGES_FETCHED, PAGES_FAILED = "harvest/pages_fetched", "harvest/pages_failed"
ARTICLES_NEW, ARTICLES_CORRECTED = "harvest/articles_new", "harvest/articles_corrected"
"""The keys of the run's counters in Scrapy's stats."""

_STOP_CHECK_SECONDS = 0.1
_runs: "WeakKeyDictionary[Crawler, Run]" = WeakKeyDictionary()


class RunControl:
    """The part of a run that needs no collection: its counters and problems, and the means to pause and stop it."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.settings, self.stats = crawler, crawler.settings, crawler.stats
        self.hooks = hooks_of(crawler)
        """The spider, if it is one of ours, or else the defaults for an ordinary spider."""
        self.problems: list[str] = []
        """Why the run fails. The first one is printed as its last line."""
        self.is_stopping = False
        self.pauses: dict[str, str] = {}
        """The sites that the run is waiting for, each with the reason."""
        self.abandoned: set[str] = set()
        """The sites that get no more requests in this run."""
        self.crawl_delays: dict[str, float] = {}
        """The Crawl-delay of each site that asks for more than DOWNLOAD_DELAY."""

    @property
    def fetched(self) -> int:
        return int(self.stats.get_value(PAGES_FETCHED, 0))

    @property
    def failed(self) -> int:
        return int(self.stats.get_value(PAGES_FAILED, 0))

    @property
    def stored(self) -> int:
        return int(self.stats.get_value(ARTICLES_NEW, 0))

    @property
    def corrected(self) -> int:
        return int(self.stats.get_value(ARTICLES_CORRECTED, 0))

    def fail(self, problem: str) -> None:
        """Make the run exit 1 when it ends. It carries on until then."""
        if problem not in self.problems:
            self.problems.append(problem)

    def stop(self, problem: str) -> None:
        """End the run now, with exit status 1."""
        if not self.is_stopping:
            self.problems = [problem, *(other for other in self.problems if other != problem)]
            self.close("failed")

    def close(self, reason: str) -> None:
        """Close the spider. Unlike Scrapy's own way, this lets no further request through."""
        self.is_stopping = True
        if self.crawler.engine.spider is not None and not self._is_engine_closing():
            deferred_from_coro(self.crawler.engine.close_spider_async(reason=reason))

    def abandon(self, site: str, problem: str) -> None:
        """Send no more requests to the site in this run. Its pages stay queued for the next."""
        if site in self.abandoned:
            return
        self.abandoned.add(site)
        if self.hooks.sites <= self.abandoned and not self.hooks.leaves_sites:
            self.stop(problem)
        elif site in self.hooks.sites:
            self.fail(problem)
        else:
            warn(problem)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """Stop the run if the block meets a full disk or a lost database. Scrapy would log it and carry on."""
        try:
            yield
        except MoluchError as error:
            self.stop(str(error))

    async def sleep(self, seconds: float) -> None:
        """Wait, and raise Interrupted if the run stops meanwhile, because the engine waits for every request."""
        until = time.monotonic() + seconds
        while not (self.is_stopping or self._is_engine_closing()):
            if (left := until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left, _STOP_CHECK_SECONDS))
        raise Interrupted

    def _is_engine_closing(self) -> bool:
        # Scrapy sends no signal when it begins to close.
        slot = self.crawler.engine._slot
        return slot is None or slot.closing is not None


class Run(RunControl):
    """Holds what the components of one crawler share. They all get the same one from `Run.from_crawler`."""

    def __init__(self, crawler: Crawler) -> None:
        """Open the collection, and record the start of the run in it."""
        super().__init__(crawler)
        self.folder = DataFolder.from_settings(self.settings)
        self.notes: list[str] = []
        """Further lines for the summary."""
        self.site_worked = False
        """Whether the site has served a page of the kind that the crawl is looking for."""
        self.closed_by_spider = False
        self.is_concluded = False
        """Whether the run's result has been recorded and printed."""
        self.sitemaps: list[tuple[str, str]] = []
        """The sitemaps that robots.txt files name, each with the URL of that robots.txt."""
        with ExitStack() as resources:
            self.database = resources.enter_context(open_for_writing(self.folder))
            self.started_at = tick()
            with self.database.transaction():
                self._register()
                self.hooks.open_run(self)
            self.resources = resources.pop_all()
            """What must be closed after the summary."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "Run":
        """Return the crawler's run. The first call opens the collection."""
        if not uses_collection(crawler):
            raise NotConfigured
        if crawler not in _runs:
            _runs[crawler] = cls(crawler)
        return _runs[crawler]

    @cached_property
    def hosts(self) -> Hosts:
        """The hosts' rate limits and pauses. A run in a scratch collection shares those of the real one."""
        if location := self.settings[RATE_LIMIT_DATABASE]:
            return hosts_of_collection(location, self.resources, lambda: self.database)
        return Hosts(self.database)

    def _register(self) -> None:
        database, hooks = self.database, self.hooks
        self.crawl = crawl = find_or_add_crawl(
            database, hooks.name, hooks.crawl_keys, hooks.start_urls, hooks.declaration()
        )
        if crawl.is_new:
            self.mode = Mode.STARTS
        elif hooks.refresh == "all" and crawl.phase is not Phase.REFRESHING:
            self.mode = Mode.REFRESHES
        else:
            self.mode = Mode.UPDATES if crawl.phase is Phase.FINISHED else Mode.RESUMES
        self.row = RunRow(database, crawl.id, self.mode, hooks.typed_arguments)
        self.articles = Articles(database)
        self.items = Items(database, crawl.id, self.row.id)
        self.pages = CrawlPages(database, crawl.id)
        self.order_name = hooks.order or _order_in(self.settings)
        self.queue = PageQueue(
            database,
            crawl.id,
            self.row.id,
            is_stack=self.order_name == "dfs",
            filters_by_text=hooks.filters_by_text,
        )


class RunComponent:
    """The base of a Scrapy component that needs the run. It is switched off where there is no collection."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Run.from_crawler(crawler))


def uses_collection(crawler: Crawler) -> bool:
    """Return False for `scrapy shell` and similar commands, and for a spider that has chosen another scheduler."""
    settings = crawler.settings
    is_ours = issubclass(load_object(settings["SCHEDULER"]), RunComponent)
    return is_ours and not settings.getbool("MOLUCH_LOOK_ONLY")


def opened_run(crawler: Crawler) -> Run | None:
    """Return the crawler's run, if it got as far as opening the collection."""
    return _runs.get(crawler)


def _order_in(settings: BaseSettings) -> str:
    """Return "dfs" if the user has chosen one of Scrapy's LIFO queue classes, and otherwise "bfs"."""
    names = ("SCHEDULER_MEMORY_QUEUE", "SCHEDULER_DISK_QUEUE")
    chosen = [str(settings[name]) for name in names if settings.getpriority(name)]
    return "dfs" if chosen and "Lifo" in chosen[0] else "bfs"
