"""Runs crawls in this process for the commands: one to its end, one with a scratch collection, or several in turn."""

import asyncio
import atexit
import gc
import logging
import math
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from functools import cache, partial
from threading import Thread
from typing import Any, TypeVar
from urllib.request import getproxies

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import CrawlerProcessBase
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.reactor import install_reactor
from twisted.internet.defer import Deferred

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.extensions.run import RunComponent, opened_run, uses_collection
from moluch_crawler.scheduler.hooks import command_arguments
from moluch_crawler.store.hosts import RATE_LIMIT_DATABASE
from moluch_crawler.utils.console import say
from moluch_crawler.utils.files import DataFolder

_WHOLE_NUMBERS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "DEPTH_LIMIT",
    "DOWNLOAD_MAXSIZE",
    "RETRY_TIMES",
)
_SECONDS = ("CLOSESPIDER_TIMEOUT", "DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT", "MOLUCH_OUTAGE_SECONDS")
_SWITCHES = ("AUTOTHROTTLE_ENABLED", "MOLUCH_WARC", "ROBOTSTXT_OBEY")


def check_settings(settings: BaseSettings) -> None:
    """`0,5` would end in a traceback."""
    for names, read, form in (
        (_WHOLE_NUMBERS, settings.getint, "a whole number, such as 10"),
        (_SECONDS, settings.getfloat, "a number of seconds, such as 0.5"),
        (_SWITCHES, settings.getbool, "1 or 0"),
    ):
        for name in names:
            with suppress(ValueError):
                if 0 <= read(name) < math.inf:
                    continue
            raise WrongUsage(f"{name}={settings[name]!r} is not valid. Give {form}.")


def _warn_of_unused_proxy() -> None:
    """Other programs read all_proxy, which is how a SOCKS proxy is usually given."""
    proxies = getproxies()
    if "all" in proxies and not proxies.keys() & {"http", "https"}:
        kind = ", a SOCKS proxy," if proxies["all"].lower().startswith("socks") else ""
        say(
            f"Warning: all_proxy{kind} is not used, so requests go straight to the site. "
            "To use a proxy, set http_proxy and https_proxy to an HTTP one, as in http://HOST:PORT.",
            logging.WARNING,
        )


def run_crawl(process: CrawlerProcessBase, spider: str | type[Spider], arguments: Mapping[str, str]) -> bool:
    """Whether the run did its job. What kept it from starting is raised; all else its summary has told."""
    check_settings(process.settings)
    _warn_of_unused_proxy()
    crawler = process.create_crawler(spider)
    command_arguments[crawler] = arguments
    errors: list[BaseException | None] = []
    crawling = process.crawl(crawler, **arguments)
    if isinstance(crawling, Deferred):
        crawling.addErrback(lambda failure: errors.append(failure.value))
    # What is loaded stays, and the collector need not walk it again after every few pages.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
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
    """The spider asks for each page itself."""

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
    settings: Settings, scratch: str, components: Mapping[str, Mapping[str, int]]
) -> None:
    """Point a crawl at a scratch folder, and turn off all pipelines, extensions and spider middlewares but these.

    The user's own must not run, because they may write elsewhere. The rate limit stays that of the real collection.
    """
    for name in ("EXTENSIONS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES"):
        kept = components.get(name, {})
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


def keep_to_downloading(settings: Settings, scratch: str) -> None:
    """Set a crawl up to use nothing but its downloader."""
    use_scratch_collection(settings, scratch, {})
    settings.set("SCHEDULER", f"{__name__}.NoQueue", "cmdline")


_T = TypeVar("_T")


def run_with_reactor(work: Coroutine[Any, Any, _T]) -> _T:
    """As `asyncio.run`, for work that uses an `AsyncCrawlerRunner`."""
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
