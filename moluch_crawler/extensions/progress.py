"""A run's first line, then one live display on a terminal, or a plain line now and then elsewhere."""

import asyncio
import math
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from scrapy import signals
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.plan import Plan
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Mode
from moluch_crawler.store.database import Database
from moluch_crawler.terminal.console import duration, say

_LIVE_SECONDS = 1
_FIRST_PLAIN_SECONDS = 10
_RATE_WINDOW_SECONDS = 60


@dataclass(eq=False)
class Progress(Component):
    signals: SignalManager
    settings: Settings
    job: Job
    source: Source
    mode: Mode
    folder: DataFolder
    database: Database
    articles: Articles
    backlog: Backlog
    outcome: Outcome
    control: Control
    plan: Plan
    audit: Audit

    def __post_init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque([(time.monotonic(), 0)])
        self._display = ExitStack()
        self._has_checked_fields = False
        self._task: asyncio.Future[None] | None = None
        self._introduce()
        self.signals.connect(self._open, signals.spider_opened)
        self.signals.connect(self._close, signals.spider_closed)

    def _introduce(self) -> None:
        settings, urls = self.settings, self.job.start_urls
        crawl = f"the {self.job.spider} crawl" + (f" of {urls[0]}" if urls else "")
        crawl += f" and {len(urls) - 1:,} more" if urls[1:] else ""
        say(f"Data folder {self.folder.path} : this run {self.mode} {crawl}")
        if self.database.is_shared:
            say(f"The collection and the queue are in {self.database.location}")
        if self.job.arguments.topic and self.job.arguments.order in (None, "bfs", "dfs"):
            say("The topic is not used: it steers only -a order=tfidf and -a order=hits.")
        if settings["JOBDIR"]:
            say("JOBDIR is not needed, and is not used: the same command always resumes the crawl.")
        if settings.getbool("MOLUCH_WARC") and self.mode in (Mode.STARTS, Mode.REFRESHES):
            size = self._warc_size()
            say(f"Every page is kept in WARC files{size and f' ({size})'}; -s MOLUCH_WARC=0 turns that off.")

    def _warc_size(self) -> str:
        articles, pages, seconds = (
            self.settings.getfloat(f"CLOSESPIDER_{name}") or math.inf
            for name in ("ITEMCOUNT", "PAGECOUNT", "TIMEOUT")
        )
        if delay := self.settings.getfloat("DOWNLOAD_DELAY"):
            pages = min(pages, seconds / delay)
        return self.source.warc_size(self.job.arguments, articles, pages)

    def _open(self) -> None:
        settings = self.settings
        self._stored_before = self.articles.count(self.plan.scope())
        if (
            sys.stderr.isatty()
            and settings.getbool("LOG_ENABLED")
            and settings["LOG_LEVEL"] not in ("DEBUG", "INFO")
        ):
            self._task = asyncio.ensure_future(self._report(self._live(), _LIVE_SECONDS, _LIVE_SECONDS))
        elif interval := settings.getfloat("LOGSTATS_INTERVAL"):
            self._task = asyncio.ensure_future(
                self._report(say, min(_FIRST_PLAIN_SECONDS, interval), interval)
            )

    def _close(self) -> None:
        if self._task:
            self._task.cancel()
        self._display.close()

    def _live(self) -> Callable[[str], None]:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots", "starting")
        live = Live(
            spinner, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=8
        )
        self._display.enter_context(live)
        return lambda line: spinner.update(text=Text(line))

    async def _report(self, show: Callable[[str], None], first: float, interval: float) -> None:
        await asyncio.sleep(first)
        while not self.control.is_stopping:
            with self.control.stopping_on_error():
                show(self._line())
                self._check_fields()
            await asyncio.sleep(interval)

    def _line(self) -> str:
        now = time.monotonic()
        while len(self._samples) > 1 and now - self._samples[1][0] > _RATE_WINDOW_SECONDS:
            self._samples.popleft()
        then, fetched_then = self._samples[0]
        self._samples.append((now, self.outcome.fetched))
        rate = (self.outcome.fetched - fetched_then) / (now - then)
        queued = self.backlog.count_queued()
        parts = [
            f"{self._stored_before + self.outcome.stored:,} stored",
            f"{queued:,} queued",
            f"{self.outcome.failed:,} failed",
            f"{rate:.1f} pages/s",
        ]
        if self.control.pauses:
            parts.append(f"paused: {next(iter(self.control.pauses.values()))}")
        elif rate and queued:
            parts.append(f"at least {duration(queued / rate)} left")
        return ", ".join(parts)

    def _check_fields(self) -> None:
        """Early, so that a field that never comes is heard of before the night is spent."""
        if not self._has_checked_fields and self.outcome.stored >= self.audit.early_articles:
            self._has_checked_fields = True
            for warning in self.audit.early_warnings():
                say(warning)
