"""Prints a run's opening lines and its progress: a live display on a terminal, or an occasional line elsewhere."""

import asyncio
import math
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from urllib.parse import urlsplit

from scrapy import signals

from moluch_crawler.extensions.checks import Harvest, run_checks
from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.store.crawls import Mode
from moluch_crawler.utils.console import counted, duration, say
from moluch_crawler.utils.urls import is_private

_LIVE_SECONDS = 1
_FIRST_PLAIN_SECONDS = 10
_RATE_WINDOW_SECONDS = 60
_EARLY_ARTICLES = 200


class Progress(RunComponent):
    """Shows what the run is doing, how fast it goes, and how much is left."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._samples: deque[tuple[float, int]] = deque([(time.monotonic(), 0)])
        self._display = ExitStack()
        self._has_checked_fields = False
        self._task: asyncio.Future[None] | None = None
        self._print_opening_lines()
        run.crawler.signals.connect(self._open, signals.spider_opened)
        run.crawler.signals.connect(self._close, signals.spider_closed)

    def _print_opening_lines(self) -> None:
        settings, urls = self.run.settings, self.run.hooks.start_urls
        crawl = f"the crawl of {urls[0]}" if urls else "the crawl"
        crawl += f" and {counted(len(urls) - 1, 'other URL')}" if urls[1:] else ""
        say(
            f"The spider `{self.run.hooks.name}` {self.run.mode} {crawl} in the folder {self.run.folder.path}"
        )
        if self.run.database.is_shared:
            say(f"The collection and the queue are in {self.run.database.location}")
        if self.run.hooks.topic and self.run.order_name in ("bfs", "dfs"):
            say("The topic is not used: it steers only -a order=tfidf and -a order=hits.")
        if settings["JOBDIR"]:
            say("JOBDIR is not needed, and is not used: the same command always resumes the crawl.")
        if settings.getbool("MOLUCH_WARC") and self.run.mode in (Mode.STARTS, Mode.REFRESHES):
            size = self._warc_size()
            say(
                f"A copy of every page is kept in WARC files{size and f' ({size})'}; -s MOLUCH_WARC=0 turns that off."
            )

    def _warc_size(self) -> str:
        """Return the spider's estimate of the WARC files' size, within the limits that the user has set."""
        if any(is_private(urlsplit(page.url).hostname or "") for page in self.run.hooks.start_pages):
            # The estimate is of the real site, and this is a demo or a test site.
            return ""
        articles, pages, seconds = (
            self.run.settings.getfloat(f"CLOSESPIDER_{name}") or math.inf
            for name in ("ITEMCOUNT", "PAGECOUNT", "TIMEOUT")
        )
        if delay := self.run.settings.getfloat("DOWNLOAD_DELAY"):
            pages = min(pages, seconds / delay)
        return self.run.hooks.warc_size(articles, pages)

    def _open(self) -> None:
        settings = self.run.settings
        self._stored_before = self.run.articles.count(self.run.hooks.article_scope())
        if (
            sys.stderr.isatty()
            and settings.getbool("LOG_ENABLED")
            and settings["LOG_LEVEL"] not in ("DEBUG", "INFO")
        ):
            self._task = asyncio.ensure_future(
                self._report(self._start_live_display(), _LIVE_SECONDS, _LIVE_SECONDS)
            )
        elif interval := settings.getfloat("LOGSTATS_INTERVAL"):
            self._task = asyncio.ensure_future(
                self._report(say, min(_FIRST_PLAIN_SECONDS, interval), interval)
            )

    def _close(self) -> None:
        if self._task:
            self._task.cancel()
        self._display.close()

    def _start_live_display(self) -> Callable[[str], None]:
        """Start the live display, and return the function that updates its text."""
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
        while not self.run.is_stopping:
            with self.run.stopping_on_error():
                show(self._progress_line())
                self._check_fields()
            await asyncio.sleep(interval)

    def _progress_line(self) -> str:
        now = time.monotonic()
        while len(self._samples) > 1 and now - self._samples[1][0] > _RATE_WINDOW_SECONDS:
            self._samples.popleft()
        then, fetched_then = self._samples[0]
        self._samples.append((now, self.run.fetched))
        rate = (self.run.fetched - fetched_then) / (now - then)
        queued = self.run.pages.count_queued()
        parts = [
            f"{self._stored_before + self.run.stored:,} stored",
            f"{queued:,} queued",
            f"{self.run.failed:,} failed",
            f"{rate:.1f} pages/s",
        ]
        if self.run.pauses:
            parts.append(f"paused: {next(iter(self.run.pauses.values()))}")
        elif rate and queued:
            parts.append(f"at least {duration(queued / rate)} left")
        return ", ".join(parts)

    def _check_fields(self) -> None:
        """Run the early checks once, so that the user learns of a missing field before a long crawl is over."""
        if not self._has_checked_fields and self.run.stored >= _EARLY_ARTICLES:
            self._has_checked_fields = True
            harvest = Harvest(self.run, is_finished=False)
            for warning in run_checks(harvest, self.run.hooks.early_checks).warnings:
                say(warning)
