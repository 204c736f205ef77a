"""A run's first line, then one live display on a terminal, or a plain line now and then elsewhere."""

import asyncio
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from moluch_crawler import drift
from moluch_crawler.console import duration, say
from moluch_crawler.run import Run, run_of
from moluch_crawler.spiders.moluch import MoluchSpider

_LIVE_SECONDS = 1
_FIRST_PLAIN_SECONDS = 10
_RATE_WINDOW_SECONDS = 60


class Progress:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._samples: deque[tuple[float, int]] = deque([(time.monotonic(), 0)])
        self._display = ExitStack()
        self._has_checked_fields = False
        self._task: asyncio.Future[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        progress = cls(run_of(crawler))
        progress._introduce()
        crawler.signals.connect(progress._open, signals.spider_opened)
        crawler.signals.connect(progress._close, signals.spider_closed)
        return progress

    def _introduce(self) -> None:
        run, settings = self._run, self._run.crawler.settings
        urls = run.spider.start_urls
        crawl = f"the {run.spider.name} crawl of {urls[0]}" + (
            f" and {len(urls) - 1:,} more" if urls[1:] else ""
        )
        say(f"Data folder {run.folder.path} : this run {run.mode} {crawl}")
        if run.database.is_shared:
            say(f"The collection and the queue are in {run.database.location}")
        if run.arguments.topic and run.arguments.order in (None, "bfs", "dfs"):
            say("The topic is not used: it steers only -a order=tfidf and -a order=hits.")
        if settings["JOBDIR"]:
            say("JOBDIR is not needed, and is not used: the same command always resumes the crawl.")
        if settings.getbool("MOLUCH_WARC") and run.mode in ("starts", "refreshes"):
            size = (
                " (about 7 GB for a whole harvest of moluch.ru)"
                if isinstance(run.spider, MoluchSpider)
                else ""
            )
            say(f"Every page is kept in WARC files{size}; -s MOLUCH_WARC=0 turns that off.")

    def _open(self) -> None:
        settings = self._run.crawler.settings
        self._stored_before = self._run.articles.count(self._run.scope)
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
        while not self._run.is_stopping:
            with self._run.stopping_on_error():
                show(self._line())
                self._check_fields()
            await asyncio.sleep(interval)

    def _line(self) -> str:
        run, now = self._run, time.monotonic()
        while len(self._samples) > 1 and now - self._samples[1][0] > _RATE_WINDOW_SECONDS:
            self._samples.popleft()
        then, fetched_then = self._samples[0]
        self._samples.append((now, run.fetched))
        rate = (run.fetched - fetched_then) / (now - then)
        queued = run.backlog.count_queued()
        parts = [
            f"{self._stored_before + run.stored:,} stored",
            f"{queued:,} queued",
            f"{run.failed:,} failed",
            f"{rate:.1f} pages/s",
        ]
        if run.pauses:
            parts.append(f"paused: {next(iter(run.pauses.values()))}")
        elif rate and queued:
            parts.append(f"at least {duration(queued / rate)} left")
        return ", ".join(parts)

    def _check_fields(self) -> None:
        """Early, so that a field that never comes is heard of before the night is spent."""
        run = self._run
        if not self._has_checked_fields and run.stored >= drift.FIRST_HARVEST_ARTICLES:
            self._has_checked_fields = True
            for site in run.spider.sites:
                for warning in drift.never_seen(run.database, site):
                    say(warning)
