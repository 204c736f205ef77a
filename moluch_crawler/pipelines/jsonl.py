"""Keeps articles.jsonl: it grows during the crawl, and agrees with the database at the end."""

from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.articles_file import ArticlesFile
from moluch_crawler.errors import MoluchError
from moluch_crawler.run import Run, RunComponent
from moluch_crawler.store.articles import complete


class JsonLinesPipeline(RunComponent):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._file = ArticlesFile(run.folder.articles_file, run.articles)
        self._appended = 0

    def open_spider(self) -> None:
        self._file.open()
        if self._file.warning:
            # Again in the summary, which may come hours later.
            self._run.notes.append(self._file.warning)

    def process_item(self, item: Any) -> Any:
        # A corrected article has its line already, which the rebuild at the end replaces.
        if self._appended < self._run.stored:
            self._appended += 1
            with self._run.stopping_on_error():
                self._file.append(complete(ItemAdapter(item)))
        return item

    def close_spider(self) -> None:
        try:
            self._file.close()
        except MoluchError as error:
            self._run.fail(str(error))
