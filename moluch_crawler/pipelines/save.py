"""Commits each article to the database. Only after that is its page marked done."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from moluch_crawler.items import disagreements_of
from moluch_crawler.pipelines.drops import Duplicate, Unsaved
from moluch_crawler.run import Run, run_of
from moluch_crawler.store.articles import Saved, complete


class SavePipeline:
    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))

    def process_item(self, item: Any) -> Any:
        run, record = self._run, complete(ItemAdapter(item))
        with run.stopping_on_error():
            saved = run.articles.save(record, disagreements_of(item), run.row.id)
            if saved is Saved.SAME:
                raise Duplicate(f"{record['url']} was just stored by another worker")
            run.stored += saved is Saved.NEW
            run.replaced += saved is Saved.REPLACED
            return item
        raise Unsaved(record["url"])
