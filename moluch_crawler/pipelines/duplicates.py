"""Drops an article that is stored already, by this run or any before it."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from moluch_crawler.identity import identify
from moluch_crawler.pipelines.drops import Duplicate, Unsaved
from moluch_crawler.run import Run, run_of
from moluch_crawler.store.articles import complete, is_news


class DuplicatesPipeline:
    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))

    def process_item(self, item: Any) -> Any:
        adapter = ItemAdapter(item)
        key = identify(adapter).key
        with self._run.stopping_on_error():
            old = self._run.articles.get(key)
            if old and not is_news(complete(adapter), old.record):
                raise Duplicate(f"{key} is stored already")
            return item
        raise Unsaved(key)
