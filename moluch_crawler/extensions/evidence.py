"""Before a crawl: what is due on the WARC files of earlier runs, even if this run writes none."""

from dataclasses import dataclass

from scrapy.settings import Settings

from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.contract import Options
from moluch_crawler.store.database import Database
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.warc.writer import repair_files


@dataclass(eq=False)
class Evidence(Component):
    settings: Settings
    database: Database
    folder: DataFolder
    options: Options

    def __post_init__(self) -> None:
        repair_files(self.folder.warc_folder)
        if self.options.full_text:
            self._fill_full_text()

    def _fill_full_text(self) -> None:
        from moluch_crawler.reparse.full_text import fill_full_text

        limit = self.settings.getint("DOWNLOAD_MAXSIZE")
        text = fill_full_text(self.database, self.folder, self.options, limit)
        if text.filled:
            say(f"Filled in the full text of {counted(text.filled, 'stored article')} from the WARC files.")
        if text.lacking:
            lacking = counted(text.lacking, "stored article")
            say(f"No WARC file holds {lacking}: those in scope are fetched again.")
