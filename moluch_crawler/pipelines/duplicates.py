"""Drops an article that is stored already, by this run or any before it."""

from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.identity import identify
from moluch_crawler.pipelines.drops import Duplicate, Unsaved
from moluch_crawler.run import RunComponent
from moluch_crawler.store.articles import complete, is_news


class DuplicatesPipeline(RunComponent):
    def process_item(self, item: Any) -> Any:
        adapter = ItemAdapter(item)
        key = identify(adapter).key
        with self._run.stopping_on_error():
            old = self._run.articles.get(key)
            if old and not is_news(complete(adapter), old.record):
                raise Duplicate(f"{key} is stored already")
            return item
        raise Unsaved(key)
