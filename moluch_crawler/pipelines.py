"""The item pipelines. They validate an article, drop it as a duplicate or else store it, and write JSON lines.

An item that is not an article passes through unchanged, and is stored with its page.
"""

import asyncio
import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from scrapy_jsonschema import JsonSchemaValidatePipeline

from moluch_crawler.errors import MoluchError
from moluch_crawler.extensions.run import ARTICLES_CORRECTED, ARTICLES_NEW, Run, RunComponent
from moluch_crawler.items import (
    ArticleItem,
    StoredAs,
    as_read,
    edited_fields,
    fields_of,
    marked_as_stored,
    provenance_of,
    stored_as,
)
from moluch_crawler.record import LIST_FIELDS, Provenance, Record
from moluch_crawler.store.articles import Saved, complete
from moluch_crawler.store.articles_file import ArticlesFile
from moluch_crawler.store.claims import identify
from moluch_crawler.store.identity import are_to_be_joined, joined
from moluch_crawler.store.reparse import Corrections
from moluch_crawler.utils.keys import url_key
from moluch_crawler.utils.values import as_list, json_line, tick

_LONGEST_REASON = 500
_LARGEST_BATCH = 500
_yielded: ContextVar[object] = ContextVar("yielded")


class _QuietDrop(DropItem):
    def __init__(self, message: str) -> None:
        super().__init__(message, log_level="DEBUG")


class Rejected(_QuietDrop):
    """The article breaks the schema. Its page fails, and keeps the item and the reason."""


class Duplicate(_QuietDrop):
    """The article is stored already. Its page is done."""

    def __init__(self, key: str) -> None:
        super().__init__(f"{key} is stored already")
        self.key = key


class Unsaved(_QuietDrop):
    """The database cannot be written. The article's page stays in the queue."""


def is_article(item: Any) -> bool:
    """Return whether an item is an ArticleItem, or was made from one by a user's code."""
    if isinstance(item, ArticleItem) or not ItemAdapter.is_item(item):
        return isinstance(item, ArticleItem)
    names = ItemAdapter(item)
    # A spider's own dicts may well have `authors`, but not the fields that only we fill in.
    return ("author_ids" in names and "auto_terms" in names) or bool(as_read(_yielded.get(None)))


class ItemProcessor(ItemPipelineManager):
    """Runs the pipelines, and remembers the item that entered them, as one may return another in its place."""

    async def process_item_async(self, item: Any) -> Any:
        _yielded.set(item)
        return await super().process_item_async(item)


class ValidatePipeline(JsonSchemaValidatePipeline):  # type: ignore[misc]
    """Checks each article against the record's JSON schema."""

    def process_item(self, item: Any) -> Any:
        if not is_article(item):
            return item
        fields = fields_of(item)
        for name in LIST_FIELDS:
            if isinstance(value := fields.get(name), (set, frozenset, tuple)):
                ItemAdapter(item)[name] = list(value) if isinstance(value, tuple) else as_list(value)
        try:
            # The library passes any other class unchecked, such as the dict that a user's pipeline returns.
            super().process_item(ArticleItem.to_validate(item), spider=None)
        except DropItem as error:
            faults = " ".join(str(error).removeprefix("schema validation failed:").split())
            raise Rejected(f"rejected by the schema: {faults}"[:_LONGEST_REASON]) from error
        return item


@dataclass(slots=True)
class _Pending:
    record: Record
    provenance: Provenance
    result: tuple[str, Saved] | None = None
    line: bytes = b""


@dataclass(slots=True)
class _Batch:
    articles: list[_Pending] = field(default_factory=list)
    is_done: asyncio.Event = field(default_factory=asyncio.Event)


class DeduplicateAndStorePipeline(RunComponent):
    """Drops an article that is stored already, by this run or any other, and commits any other to the database.

    These are one step because they must be one transaction: otherwise two articles could claim the same identity.
    """

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._batch, self._began_at = _Batch(), time.time_ns() // 1000
        run.crawler.signals.connect(self._item_dropped, signals.item_dropped)

    async def process_item(self, item: Any) -> Any:
        run = self.run
        if not is_article(item):
            return item
        record = complete(fields_of(item))
        edited = edited_fields(record, as_read(_yielded.get(item)))
        pending = _Pending(record, provenance_of(item)._replace(edited_fields=edited, sequence=tick()))
        # In PostgreSQL, workers that each held several articles' locks might wait for one another.
        if not run.database.is_shared:
            await self._join_batch(pending)
        with run.stopping_on_error():
            key, saved = pending.result or self._store(pending)
            if saved is Saved.SAME:
                raise Duplicate(key)
            if saved is Saved.NEW:
                run.stats.inc_value(ARTICLES_NEW)
            elif (run.articles.first_stored(key) or 0) < self._began_at:
                # Completing an article that is new in this run is no correction.
                run.stats.inc_value(ARTICLES_CORRECTED)
            return marked_as_stored(item, StoredAs(key, saved is Saved.NEW, pending.line))
        raise Unsaved(record["url"])

    async def _join_batch(self, pending: _Pending) -> None:
        """Wait until no more articles arrive, and have all that came committed together."""
        batch = self._batch
        batch.articles.append(pending)
        if len(batch.articles) > 1:
            await batch.is_done.wait()
            return
        try:
            size = 0
            while size < len(batch.articles) < _LARGEST_BATCH:
                size = len(batch.articles)
                await asyncio.sleep(0)
            # If this fails, each is tried alone.
            with suppress(Exception):
                with self.run.articles.batch():
                    results = list(map(self._store, batch.articles))
                for each, result in zip(batch.articles, results, strict=True):
                    each.result = result
        finally:
            self._batch = _Batch()
            batch.is_done.set()

    def _store(self, pending: _Pending) -> tuple[str, Saved]:
        articles, record, provenance = self.run.articles, pending.record, pending.provenance
        with articles.batch():
            identity = articles.identify(record, provenance)
            if old := articles.get(identity.key):
                if are_to_be_joined(record, old.record):
                    edited = tuple(sorted({*provenance.edited_fields, *old.edited_fields}))
                    record, provenance = joined(record, old.record), provenance._replace(edited_fields=edited)
                if not old.is_corrected_by(record, identity):
                    return identity.key, Saved.SAME
                if identity.key == url_key(old.record["url"]) != url_key(record["url"]):
                    return self._store_at_new_url(identity.key, _Pending(record, provenance))
            pending.line = json_line(record)
            return identity.key, articles.save(record, identity, self.run.row.id, provenance, pending.line)

    def _store_at_new_url(self, old_key: str, pending: _Pending) -> tuple[str, Saved]:
        """Give an OAI-PMH record that has moved the key of its new URL, so that the page there is the same article."""
        articles = self.run.articles
        first_stored = articles.first_stored(old_key)
        articles.remove(old_key)
        key, _ = self._store(pending)
        articles.hand_over(old_key, key)
        articles.backdate(key, first_stored)
        return key, Saved.REPLACED

    def _item_dropped(self, item: Any, exception: DropItem) -> None:
        """Record that a user's pipeline dropped the article, so that `reparse` does not add it."""
        if (original := as_read(item)) and not isinstance(exception, _QuietDrop):
            with self.run.stopping_on_error():
                Corrections(self.run.database).note_dropped(identify(original).key)


class JsonLinesPipeline(RunComponent):
    """Appends each new article to articles.jsonl, and makes that file agree with the database at the end."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._file = ArticlesFile(run.folder.articles_file, run.articles)

    def open_spider(self) -> None:
        self._file.open()
        if self._file.warning:
            # It is repeated in the summary, which may come hours later.
            self.run.notes.append(self._file.warning)

    def process_item(self, item: Any) -> Any:
        # A corrected article has a line already, which is replaced when the file is closed.
        if (stored := stored_as(item)) and stored.is_new:
            with self.run.stopping_on_error():
                self._file.append(stored.line)
        return item

    def close_spider(self) -> None:
        try:
            self._file.close()
        except MoluchError as error:
            self.run.fail(str(error))
