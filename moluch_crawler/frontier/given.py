"""Meets each item as it leaves the pipelines, and keeps a spider's own with the page that gave them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.signalmanager import SignalManager
from twisted.python.failure import Failure

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.frontier.failures import describe
from moluch_crawler.harvest.component import Component
from moluch_crawler.items import ArticleItem, clues_of, fields_of, stored_key_of
from moluch_crawler.pipelines.articles import is_article
from moluch_crawler.pipelines.drops import Duplicate, Rejected, Unsaved
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.registry import identify
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.items import OF_START, Given, Items
from moluch_crawler.store.pages import Ending
from moluch_crawler.store.tables import State
from moluch_crawler.values.clock import utc_now
from moluch_crawler.values.typed_json import Unstorable, pack


@dataclass(eq=False)
class GivenItems(Component):
    signals: SignalManager
    source: Source
    outcome: Outcome
    control: Control
    articles: Articles
    items: Items

    def __post_init__(self) -> None:
        self._of_start: list[Given] = []
        self.signals.connect(self._scraped, signals.item_scraped)
        self.signals.connect(self._dropped, signals.item_dropped)
        self.signals.connect(self._raised, signals.item_error)

    def filled_in(self, item: Any, response: Response | None) -> Any:
        if isinstance(item, ArticleItem):
            item.fill_in(self.source.name, (response and response.meta.get("fetched_at")) or utc_now())
        return item

    def keep(self, page_id: int, given: Sequence[Given], *, is_whole: bool) -> None:
        if is_whole:
            self._remove_corrected(self.items.articles_of(page_id), [each.article_key for each in given])
        self.items.keep(page_id, given, is_whole=is_whole)

    def keep_those_of_start(self, *, is_whole: bool) -> None:
        """A kill before this loses none, as `start()` runs again in every run."""
        self.keep(OF_START, self._of_start, is_whole=is_whole)

    def _remove_corrected(self, before: Sequence[str], now: Sequence[str | None]) -> None:
        """A correction gave the article a new key. Its address, with its title or its authors, shows that it is one."""

        def marks(key: str) -> set[tuple[str, ...]]:
            if not (stored := self.articles.get(key)):
                return set()
            record = stored.record
            return {(record["url"], "title", record["title"]), (record["url"], "authors", *record["authors"])}

        if gone := set(before).difference(now):
            new = {mark: key for key in filter(None, set(now).difference(before)) for mark in marks(key)}
            for key in gone:
                if heirs := {new[mark] for mark in marks(key) if mark in new}:
                    for heir in heirs:
                        self.articles.backdate(heir, self.articles.first_stored(key))
                    self.articles.remove(key)

    def _scraped(self, item: Any, response: Response | Failure | None) -> None:
        self._left(response, self._given(item))

    def _dropped(self, item: Any, response: Response | Failure | None, exception: DropItem) -> None:
        if isinstance(exception, Rejected):
            self._left(response, Ending(State.FAILED, str(exception), rejected=ItemAdapter(item).asdict()))
        elif isinstance(exception, Unsaved):
            self._left(response, Ending(State.QUEUED))
        else:
            # A drop by a user's own pipeline is no failure.
            self._left(response, Given(exception.key) if isinstance(exception, Duplicate) else None)

    def _raised(self, response: Response | Failure | None, failure: Failure) -> None:
        assert failure.value is not None
        self._left(response, Ending(State.FAILED, f"a pipeline raised {describe(failure.value)}"))

    def _given(self, item: Any) -> Given | Ending:
        if key := stored_key_of(item):
            return Given(key)
        if is_article(item, self.source):
            with self.control.stopping_on_error():
                fields = fields_of(item)
                return Given(self.articles.place_for(identify(fields, clues_of(item)), fields).key)
            return Ending(State.QUEUED)
        try:
            if not ItemAdapter.is_item(item):
                return Ending(
                    State.FAILED, f"an item of the type {type(item).__name__} was yielded or returned"
                )
            return Given(item=pack(item, "item"))
        except Unstorable as error:
            return Ending(State.FAILED, f"an item cannot be kept: {error}")

    def _left(self, response: Any, given: Given | Ending | None) -> None:
        """For an errback's item, `response` is a failure. For one of `start()` it is None."""
        lease = response and response.request.meta.get("lease")
        if lease and lease.is_open:
            lease.item_left(given)
        elif isinstance(given, Ending):
            self.outcome.fail(
                f"An item was not stored: {given.reason or 'the run stopped'}. Correct that, and run again."
            )
        elif given and lease:
            # A spider middleware has answered an exception with items, after the page's own had ended.
            with self.control.stopping_on_error():
                self.items.keep(lease.page.id, [given], is_whole=False)
        elif given:
            self._of_start.append(given)
