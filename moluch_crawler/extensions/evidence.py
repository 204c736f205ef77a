"""Before a crawl: mends the WARC files that a kill tore, and fills in full text from them."""

from dataclasses import dataclass

from scrapy.settings import Settings

from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.contract import Options
from moluch_crawler.store.database import Database
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.warc.writer import mend_torn_ends


@dataclass(eq=False)
class Evidence(Component):
    settings: Settings
    database: Database
    folder: DataFolder
    options: Options

    def __post_init__(self) -> None:
        mend_torn_ends(self.folder.warc_folder)
        if self.options.full_text:
            from moluch_crawler.reparse.full_text import fill_full_text

            text = fill_full_text(
                self.database, self.folder, self.options, self.settings.getint("DOWNLOAD_MAXSIZE")
            )
            if text.filled:
                say(
                    f"Filled in the full text of {counted(text.filled, 'stored article')} from the WARC files."
                )
            if text.lacking:
                say(
                    f"No WARC file holds {counted(text.lacking, 'stored article')}: those in scope are fetched again."
                )
