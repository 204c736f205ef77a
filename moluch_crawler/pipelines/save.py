"""Commits each article to the database. Only after that is its page marked done."""

import asyncio
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from scrapy import signals
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from scrapy.signalmanager import SignalManager

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.harvest.component import Component
from moluch_crawler.items import as_read, clues_of, edited_fields, fields_of, note_stored
from moluch_crawler.pipelines.articles import is_article
from moluch_crawler.pipelines.drops import Duplicate, Rejected, Unsaved
from moluch_crawler.record import Clues, Record
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.joining import are_to_be_joined, joined
from moluch_crawler.sources.registry import identify
from moluch_crawler.store.articles import Articles, Saved, complete
from moluch_crawler.store.corrections import Corrections
from moluch_crawler.store.crawls import RunRow
from moluch_crawler.store.database import Database
from moluch_crawler.values.clock import tick

_yielded: ContextVar[object] = ContextVar("yielded")


class ItemProcessor(ItemPipelineManager):
    """Runs the pipelines, and remembers the item that entered them, as one may return another in its place."""

    async def process_item_async(self, item: Any) -> Any:
        _yielded.set(item)
        return await super().process_item_async(item)


@dataclass(slots=True)
class _Saving:
    record: Record
    clues: Clues
    result: tuple[Saved, str] | None = None
    """With the article's key, once it is committed."""


@dataclass(eq=False)
class SavePipeline(Component):
    source: Source
    database: Database
    articles: Articles
    run: RunRow
    outcome: Outcome
    control: Control
    signals: SignalManager

    def __post_init__(self) -> None:
        self._arrived: list[_Saving] = []
        self.signals.connect(self._note_drop, signals.item_dropped)

    async def process_item(self, item: Any) -> Any:
        if not is_article(item, self.source):
            return item
        record = complete(fields_of(item))
        edited = edited_fields(record, as_read(_yielded.get(item)))
        saving = _Saving(record, clues_of(item)._replace(edited_fields=edited, sequence=tick()))
        # Workers that each held several articles' locks might wait for one another.
        if not self.database.is_shared:
            self._arrived.append(saving)
            await asyncio.sleep(0)
            self._save_together()
        with self.control.stopping_on_error():
            saved, key = saving.result or self._save(saving)
            if saved is Saved.SAME:
                # It is a copy, or another worker has just stored it.
                raise Duplicate(key)
            self.outcome.stored += saved is Saved.NEW
            self.outcome.replaced += saved is Saved.REPLACED
            note_stored(item, key)
            return item
        raise Unsaved(saving.record["url"])

    def _note_drop(self, item: Any, exception: DropItem) -> None:
        """Record that a user's pipeline dropped the article, so that `reparse` does not add it."""
        if (original := as_read(item)) and not isinstance(exception, Duplicate | Rejected | Unsaved):
            with self.control.stopping_on_error():
                Corrections(self.database).note_dropped(identify(original).key)

    def _save_together(self) -> None:
        """One commit for the articles of one turn of the event loop. If it fails, each is tried alone."""
        together, self._arrived = self._arrived, []
        if len(together) > 1:
            with suppress(Exception):
                with self.database.transaction():
                    results = list(map(self._save, together))
                for saving, result in zip(together, results, strict=True):
                    saving.result = result

    def _save(self, saving: _Saving) -> tuple[Saved, str]:
        record, clues = saving.record, saving.clues
        with self.database.transaction():
            identity = self.articles.place_for(identify(record, clues), record)
            if (old := self.articles.get(identity.key)) and are_to_be_joined(record, old.record):
                clues = clues._replace(
                    edited_fields=tuple(sorted({*clues.edited_fields, *old.edited_fields}))
                )
                record = joined(record, old.record)
            return self.articles.save(record, identity, self.run.id, clues), identity.key
