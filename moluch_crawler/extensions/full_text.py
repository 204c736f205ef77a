"""Before a crawl with full text: gives it to the articles that were stored without, from the WARC files."""

from dataclasses import dataclass

from scrapy.settings import Settings

from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.contract import Options
from moluch_crawler.store.database import Database
from moluch_crawler.terminal.console import counted, say


@dataclass(eq=False)
class FullTextFiller(Component):
    settings: Settings
    database: Database
    folder: DataFolder
    options: Options

    def __post_init__(self) -> None:
        if not self.options.full_text:
            return
        from moluch_crawler.reparse.full_text import fill_full_text

        limit = self.settings.getint("DOWNLOAD_MAXSIZE")
        text = fill_full_text(self.database, self.folder, self.options, limit)
        if text.filled:
            say(f"Filled in the full text of {counted(text.filled, 'stored article')} from the WARC files.")
        if text.lacking:
            lacking = counted(text.lacking, "stored article")
            say(f"No WARC file holds {lacking}: those in scope are fetched again.")
