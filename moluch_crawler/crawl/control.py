"""Pauses a run, gives a site up, or stops."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import deferred_from_coro

from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.errors import MoluchError
from moluch_crawler.terminal.console import say

_STOP_CHECK_SECONDS = 0.1


class Interrupted(IgnoreRequest):
    """The request was not sent, through no fault of its page, which stays in the queue."""


@dataclass(eq=False)
class Control:
    crawler: Crawler
    job: Job
    outcome: Outcome

    def __post_init__(self) -> None:
        self.pauses: dict[str, str] = {}
        """For each site that is waited for, why."""
        self.abandoned: set[str] = set()
        self.is_stopping = False

    def stop(self, problem: str) -> None:
        if not self.is_stopping:
            self.outcome.problems = [problem, *(other for other in self.outcome.problems if other != problem)]
            self.close("failed")

    def close(self, reason: str) -> None:
        """At once: no further page is asked for."""
        self.is_stopping = True
        if self.crawler.engine.spider is not None and not self._is_closing():
            deferred_from_coro(self.crawler.engine.close_spider_async(reason=reason))

    def abandon(self, site: str, problem: str) -> None:
        """Asks nothing more of the site in this run; its pages wait for the next."""
        if site in self.abandoned:
            return
        self.abandoned.add(site)
        if self.job.sites <= self.abandoned and self.job.arguments.follow == "site":
            self.stop(problem)
        elif site in self.job.sites:
            self.outcome.fail(problem)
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
        # Scrapy sends no signal when it begins to close.
        slot = self.crawler.engine._slot
        return slot is None or slot.closing is not None
