"""Before a crawl: mends the WARC files that a kill tore, and fills in full text from them."""

from typing import Self

from scrapy.crawler import Crawler

from moluch_crawler.console import counted, say
from moluch_crawler.run import run_of
from moluch_crawler.warc.writer import mend_torn_ends


class Evidence:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = run_of(crawler)
        mend_torn_ends(run.folder.warc_folder)
        if run.spider.full_text:
            from moluch_crawler.reparse import fill_full_text

            text = fill_full_text(run.database, run.folder, crawler.settings.getint("DOWNLOAD_MAXSIZE"))
            if text.filled:
                say(
                    f"Filled in the full text of {counted(text.filled, 'stored article')} from the WARC files."
                )
            if text.lacking:
                say(
                    f"No WARC file holds {counted(text.lacking, 'stored article')}: those in scope are fetched again."
                )
        return cls()
