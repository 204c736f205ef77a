"""One order's crawl in a comparison: what it fetched, and where it stops."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.http import Response

from moluch_crawler.addresses.base import Kind
from moluch_crawler.compare.answers import Answers
from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.signals import page_ended
from moluch_crawler.harvest.component import Component
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.tables import State, Via
from moluch_crawler.topical import Evidence, gather


@dataclass(frozen=True, slots=True)
class Visit:
    key: str
    url: str


@dataclass(frozen=True, slots=True)
class Content:
    keys: frozenset[str]
    """Its own, and those that redirects and rel=canonical gave it."""
    evidence: Evidence


@dataclass(eq=False)
class Trial:
    order: str
    budget: int
    """Pages beyond the start pages."""
    answers: Answers
    contents: dict[str, Content]
    """By page. Shared by all trials, as `answers` is."""
    fetched: list[Visit] = field(default_factory=list)
    dead_starts: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


_trials: WeakKeyDictionary[Crawler, Trial] = WeakKeyDictionary()


def enter(crawler: Crawler, trial: Trial) -> None:
    _trials[crawler] = trial


def trial_of(crawler: Crawler) -> Trial:
    return _trials[crawler]


@dataclass(eq=False)
class TrialMiddleware(Component):
    """A spider middleware that keeps each page's words, and counts the pages up to the budget."""

    crawler: Crawler
    control: Control

    def __post_init__(self) -> None:
        self._trial = trial_of(self.crawler)
        self.crawler.signals.connect(self._page_ended, page_ended)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            yield output
        lease, reading = response.meta.get("lease"), response.meta.get("reading")
        if not lease or not reading or response.status >= 300:
            return
        asked, contents = lease.page.address, self._trial.contents
        if asked.key not in contents:
            keys = frozenset(each.key for each in (asked, lease.final, reading.canonical) if each)
            contents[asked.key] = Content(keys, gather(reading.title or "", reading.text, []))

    def _page_ended(self, page: Page, ending: Ending) -> None:
        trial, address = self._trial, page.address
        if page.via is Via.START:
            if ending.state is State.FAILED:
                trial.dead_starts[address.url] = ending.reason or ""
        # Not counted: a page that was never asked for, a file, and a redirect to a page that is.
        elif address.kind is not Kind.SITEMAP and (ending.state is State.FAILED or ending.status):
            trial.fetched.append(Visit(address.key, ending.url or address.url))
            if len(trial.fetched) == trial.budget:
                # At once: Scrapy's own limit would let the next page through.
                self.control.close("closespider_pagecount")
