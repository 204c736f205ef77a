"""Stops asking a site whose answers are nearly all bad, so that a block does not burn through the queue."""

import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from scrapy.signalmanager import SignalManager

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.signals import page_ended
from moluch_crawler.frontier.advice import next_step
from moluch_crawler.harvest.component import Component
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.tables import State

WINDOW = 20
MOST_FAILURES_IN_WINDOW = 18
# Failures that come slowly, after retries or time-outs, trip it by their time.
SLOW_FAILURES = 4
SLOW_SECONDS = 40


@dataclass(eq=False)
class Breaker(Component):
    signals: SignalManager
    control: Control

    def __post_init__(self) -> None:
        self._reasons: defaultdict[str, deque[str | None]] = defaultdict(lambda: deque(maxlen=WINDOW))
        self._streak: Counter[str] = Counter()
        self._last_good: dict[str, float] = {}
        self.signals.connect(self._page_ended, page_ended)

    def _page_ended(self, page: Page, ending: Ending) -> None:
        site = page.address.site
        if ending.state is State.DONE:
            self._last_good[site] = time.monotonic()
            if site in self._reasons:
                self._reasons[site].append(None)
                self._streak[site] = 0
        # A page that failed before says little about the site, and a block of them must not stop every run.
        elif ending.state is State.FAILED and not page.has_failed_before:
            self._reasons[site].append(ending.reason)
            self._streak[site] += 1
            bad_for = time.monotonic() - self._last_good.setdefault(site, time.monotonic())
            reasons = Counter(filter(None, self._reasons[site]))
            if reasons.total() >= MOST_FAILURES_IN_WINDOW or (
                self._streak[site] >= SLOW_FAILURES and bad_for >= SLOW_SECONDS
            ):
                reason = reasons.most_common(1)[0][0]
                self.control.abandon(
                    site,
                    f"Nearly every answer from {site} is bad: {reason}, as at {page.address.url} . {next_step(reason)}",
                )
