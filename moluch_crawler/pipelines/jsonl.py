"""Keeps articles.jsonl: it grows during the crawl, and agrees with the database at the end."""

from dataclasses import dataclass
from typing import Any

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.errors import MoluchError
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.articles_file import ArticlesFile
from moluch_crawler.harvest.component import Component
from moluch_crawler.items import fields_of
from moluch_crawler.pipelines.articles import is_article
from moluch_crawler.sources.contract import Source
from moluch_crawler.store.articles import Articles, complete


@dataclass(eq=False)
class JsonLinesPipeline(Component):
    source: Source
    folder: DataFolder
    articles: Articles
    outcome: Outcome
    control: Control

    def __post_init__(self) -> None:
        self._file = ArticlesFile(self.folder.articles_file, self.articles)
        self._appended = 0

    def open_spider(self) -> None:
        self._file.open()
        if self._file.warning:
            # Again in the summary, which may come hours later.
            self.outcome.notes.append(self._file.warning)

    def process_item(self, item: Any) -> Any:
        # A corrected article has its line already, which the rebuild at the end replaces.
        if self._appended < self.outcome.stored and is_article(item, self.source):
            self._appended += 1
            with self.control.stopping_on_error():
                self._file.append(complete(fields_of(item)))
        return item

    def close_spider(self) -> None:
        try:
            self._file.close()
        except MoluchError as error:
            self.outcome.fail(str(error))
