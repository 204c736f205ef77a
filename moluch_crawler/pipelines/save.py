"""Commits each article to the database. Only after that is its page marked done."""

from dataclasses import dataclass
from typing import Any

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.harvest.component import Component
from moluch_crawler.items import clues_of, fields_of, note_stored
from moluch_crawler.pipelines.articles import is_article
from moluch_crawler.pipelines.drops import Duplicate, Unsaved
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.joining import joined
from moluch_crawler.sources.registry import identify
from moluch_crawler.store.articles import Articles, Saved, complete
from moluch_crawler.store.crawls import RunRow


@dataclass(eq=False)
class SavePipeline(Component):
    source: Source
    articles: Articles
    run: RunRow
    outcome: Outcome
    control: Control

    def process_item(self, item: Any) -> Any:
        if not is_article(item, self.source):
            return item
        record = complete(fields_of(item))
        with self.control.stopping_on_error():
            clues = clues_of(item)
            identity = self.articles.place_for(identify(record, clues), record)
            if old := self.articles.get(identity.key):
                record = joined(record, old.record)
            saved = self.articles.save(record, identity, self.run.id, clues)
            if saved is Saved.SAME:
                # It is a copy, or another worker has just stored it.
                raise Duplicate(identity.key)
            self.outcome.stored += saved is Saved.NEW
            self.outcome.replaced += saved is Saved.REPLACED
            note_stored(item, identity.key)
            return item
        raise Unsaved(record["url"])
