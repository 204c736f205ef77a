"""Drops an article that is stored already, by this run or any before it."""

from dataclasses import dataclass
from typing import Any

from moluch_crawler.crawl.control import Control
from moluch_crawler.harvest.component import Component
from moluch_crawler.items import clues_of, fields_of
from moluch_crawler.pipelines.articles import is_article
from moluch_crawler.pipelines.drops import Duplicate, Unsaved
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.joining import joined
from moluch_crawler.sources.registry import identify
from moluch_crawler.store.articles import Articles, complete
from moluch_crawler.store.database import Database


@dataclass(eq=False)
class DuplicatesPipeline(Component):
    source: Source
    database: Database
    articles: Articles
    control: Control

    def process_item(self, item: Any) -> Any:
        if not is_article(item, self.source):
            return item
        fields = fields_of(item)
        with self.control.stopping_on_error(), self.database.transaction():
            identity = self.articles.place_for(identify(fields, clues_of(item)), fields)
            old = self.articles.get(identity.key)
            if old and not old.is_corrected_by(joined(complete(fields), old.record), identity):
                raise Duplicate(identity.key)
            return item
        raise Unsaved(fields["url"])
