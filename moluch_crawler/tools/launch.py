"""Runs crawls for the commands, in the user's collection or in a scratch one."""

import asyncio
import atexit
import gc
import logging
from collections.abc import Container, Coroutine, Mapping
from contextlib import suppress
from functools import cache, partial
from threading import Thread
from typing import Any, TypeVar
from urllib.request import getproxies

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import CrawlerProcessBase
from scrapy.settings import Settings
from scrapy.utils.reactor import install_reactor
from twisted.internet.defer import Deferred

from moluch_crawler import settings as project_settings
from moluch_crawler.errors import MoluchError
from moluch_crawler.extensions.run import RunComponent, opened_run, uses_collection
from moluch_crawler.scheduler.hooks import command_arguments
from moluch_crawler.store.hosts import RATE_LIMIT_DATABASE
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.files import DataFolder

HARVEST_COMPONENTS = frozenset(
    {
        "moluch_crawler.extensions.breaker.Breaker",
        "moluch_crawler.middlewares.private.LinkOriginMiddleware",
        "moluch_crawler.scheduler.leases.LeaseMiddleware",
        *project_settings.ITEM_PIPELINES,
    }
)
"""A spider needs these to harvest into a scratch collection."""

_T = TypeVar("_T")


def _warn_of_unused_proxy() -> None:
    """Warn if only all_proxy is set. Other programs read it, usually for a SOCKS proxy, but Scrapy does not."""
    proxies = getproxies()
    if "all" in proxies and not proxies.keys() & {"http", "https"}:
        kind = ", a SOCKS proxy," if proxies["all"].lower().startswith("socks") else ""
        warn(
            f"all_proxy{kind} is not used, so requests go straight to the site. "
            "To use a proxy, set http_proxy and https_proxy to an HTTP one, as in http://HOST:PORT."
        )


def run_crawl(process: CrawlerProcessBase, spider: str | type[Spider], arguments: Mapping[str, str]) -> bool:
    """Run a crawl to its end, and return whether it succeeded.

    An error that kept it from starting is raised. The crawl's summary reports any other problem.
    """
    _warn_of_unused_proxy()
    crawler = process.create_crawler(spider)
    command_arguments[crawler] = arguments
    errors: list[BaseException | None] = []
    crawling = process.crawl(crawler, **arguments)
    if isinstance(crawling, Deferred):
        crawling.addErrback(lambda failure: errors.append(failure.value))
    # What is loaded by now lives to the end, so the garbage collector can skip it.
    gc.freeze()
    # Scrapy leaves the level to its handler, and so builds two records a page that nobody reads.
    logging.getLogger("scrapy").setLevel(crawler.settings["LOG_LEVEL"])
    process.start()
    if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
        errors.append(crawling.exception())
    run = opened_run(crawler)
    if error := next(filter(None, errors), None):
        if run and not run.is_concluded:
            with run.resources, suppress(MoluchError):
                run.row.end("failed", str(error), 0, 0)
        raise error
    if crawler.spider and not uses_collection(crawler):
        return not process.bootstrap_failed
    if not run or not run.is_concluded:
        raise MoluchError("The crawl was cut short. Nothing is lost: the same command resumes it.")
    return not run.problems


class NoQueue(RunComponent, BaseScheduler):
    """Schedules nothing, for a spider that sends its requests straight to the downloader."""

    def has_pending_requests(self) -> bool:
        return False

    def enqueue_request(self, request: Request) -> bool:
        return False

    def next_request(self) -> None:
        return None

    def close(self, reason: str) -> None:
        self.run.resources.close()
        self.run.is_concluded = True


def use_scratch_collection(
    settings: Settings, scratch: str, kept: Container[str] = HARVEST_COMPONENTS
) -> None:
    """Point a crawl at a scratch folder, with only the `kept` pipelines, extensions and spider middlewares.

    The user's own must not run, because they may write elsewhere. The rate limit stays that of the real collection.
    """
    for name in ("EXTENSIONS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES"):
        settings.set(
            name,
            {path: order if path in kept else None for path, order in settings.getdict(name).items()},
            "cmdline",
        )
    own = {
        RATE_LIMIT_DATABASE: DataFolder.from_settings(settings).database,
        "MOLUCH_DATA_DIR": scratch,
        "MOLUCH_DATABASE": None,
        "MOLUCH_WARC": False,
        "HTTPCACHE_ENABLED": False,
    }
    settings.setdict(own, "cmdline")


def use_only_the_downloader(settings: Settings, scratch: str) -> None:
    """Set a crawl up to use nothing but its downloader."""
    use_scratch_collection(settings, scratch, kept=())
    settings.set("SCHEDULER", f"{__name__}.NoQueue", "cmdline")


def run_with_reactor(work: Coroutine[Any, Any, _T]) -> _T:
    """Run a coroutine as `asyncio.run` does, with the Twisted reactor that `AsyncCrawlerRunner` needs."""
    runner = _runner()
    asyncio.set_event_loop(runner.get_loop())
    return runner.run(work)


@cache
def _runner() -> asyncio.Runner:
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    atexit.register(runner.close)
    asyncio.set_event_loop(runner.get_loop())
    install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
    from twisted.internet import reactor

    # Nothing stops the reactor, so its threads, which look names up, must not keep the process alive.
    reactor.getThreadPool().threadFactory = partial(Thread, daemon=True)
    reactor.startRunning(installSignalHandlers=False)
    return runner
