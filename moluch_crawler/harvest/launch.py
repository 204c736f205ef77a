"""Runs one crawl in this process, for the commands that crawl."""

import asyncio
import gc
import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from urllib.request import getproxies

from scrapy import Spider
from scrapy.crawler import CrawlerProcessBase
from scrapy.settings import BaseSettings
from twisted.internet.defer import Deferred

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.harvest.component import harvests, opened_parts, start_by_command
from moluch_crawler.terminal.console import say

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


def crawl_to_the_end(
    process: CrawlerProcessBase, spider: str | type[Spider], arguments: Mapping[str, str]
) -> bool:
    """Whether the run did its job. What kept it from starting is raised; all else its summary has told."""
    check_settings(process.settings)
    _warn_of_unused_proxy()
    crawler = process.create_crawler(spider)
    start_by_command(crawler, arguments)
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
    parts = opened_parts(crawler)
    if error := next(filter(None, errors), None):
        if parts and not parts.outcome.is_concluded:
            with parts.resources, suppress(MoluchError):
                parts.run.end("failed", str(error), 0, 0)
        raise error
    if crawler.spider and not harvests(crawler):
        return not process.bootstrap_failed
    if not parts or not parts.outcome.is_concluded:
        raise MoluchError("The crawl was cut short. Nothing is lost: the same command resumes it.")
    return not parts.outcome.problems
