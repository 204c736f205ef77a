"""Stops requesting from a site whose responses nearly all fail, so that a block does not fail the whole queue."""

import time
from collections import Counter, defaultdict, deque

from moluch_crawler.errors import Cause
from moluch_crawler.extensions.run import Run, RunComponent, page_finished
from moluch_crawler.scheduler.failures import next_step
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State

WINDOW = 20
MAX_FAILURES_IN_WINDOW = 18
# Failures that come slowly, after retries or time-outs, trip the breaker by how long they have lasted.
SLOW_FAILURES = 4
SLOW_SECONDS = 40


class Breaker(RunComponent):
    """This circuit breaker watches each site's latest pages, and abandons the site when too many of them fail."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._reasons: defaultdict[str, deque[tuple[str | None, Cause | None] | None]] = defaultdict(
            lambda: deque(maxlen=WINDOW)
        )
        self._streak: Counter[str] = Counter()
        self._last_good: dict[str, float] = {}
        run.crawler.signals.connect(self._page_finished, page_finished)

    def _page_finished(self, page: Page, status: PageStatus) -> None:
        site = page.site
        if status.state is State.DONE:
            self._last_good[site] = time.monotonic()
            if site in self._reasons:
                self._reasons[site].append(None)
                self._streak[site] = 0
        # A page that failed before says little about the site, and a block of them must not stop every run.
        elif status.state is State.FAILED and not page.has_failed_before:
            self._reasons[site].append((status.reason, status.cause))
            self._streak[site] += 1
            bad_for = time.monotonic() - self._last_good.setdefault(site, time.monotonic())
            reasons = Counter(filter(None, self._reasons[site]))
            if reasons.total() >= MAX_FAILURES_IN_WINDOW or (
                self._streak[site] >= SLOW_FAILURES and bad_for >= SLOW_SECONDS
            ):
                reason, cause = reasons.most_common(1)[0][0]
                self.run.abandon(
                    site,
                    f"Nearly every answer from {site} is bad: {reason}, as at {page.url} . {next_step(cause)}",
                )
