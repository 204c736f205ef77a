"""Commits each article to the database. Only after that is its page marked done."""

from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.items import clues_of
from moluch_crawler.pipelines.drops import Duplicate, Unsaved
from moluch_crawler.run import RunComponent
from moluch_crawler.store.articles import Saved, complete


class SavePipeline(RunComponent):
    def process_item(self, item: Any) -> Any:
        run, record = self._run, complete(ItemAdapter(item))
        with run.stopping_on_error():
            saved = run.articles.save(record, run.row.id, clues_of(item))
            if saved is Saved.SAME:
                raise Duplicate(f"{record['url']} is a copy, or was just stored by another worker")
            run.stored += saved is Saved.NEW
            run.replaced += saved is Saved.REPLACED
            return item
        raise Unsaved(record["url"])
