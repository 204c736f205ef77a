"""Saves the chosen articles one by one, and tells how it went."""

import json
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler, CrawlerProcessBase

from moluch_crawler.crawl.control import Interrupted
from moluch_crawler.errors import MoluchError
from moluch_crawler.files.atomic import explaining_errors
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.frontier.advice import connection_step
from moluch_crawler.frontier.failures import ending_for
from moluch_crawler.harvest.addon import join_components
from moluch_crawler.harvest.component import opened_parts
from moluch_crawler.harvest.downloading import keep_to_downloading
from moluch_crawler.harvest.launch import crawl_to_the_end
from moluch_crawler.harvest.spiders import declared_sources
from moluch_crawler.papers.folder import PDF, TEXT, PaperFolder
from moluch_crawler.papers.pages import Pages
from moluch_crawler.papers.saver import Saver, own_pdf
from moluch_crawler.record import Record
from moluch_crawler.store.crawls import start_urls
from moluch_crawler.store.database import Database
from moluch_crawler.store.lookup import pdfs_of_many
from moluch_crawler.terminal.console import counted, say, without_passwords
from moluch_crawler.terminal.output import print_lines
from moluch_crawler.terminal.printable import printable
from moluch_crawler.terminal.progress_bar import track

_FOR_FILES = {"DOWNLOAD_MAXSIZE": 100 * 2**20, "DOWNLOAD_TIMEOUT": 120, "MOLUCH_OUTAGE_SECONDS": 60}
_GUARD = {"DOWNLOADER_MIDDLEWARES": {"moluch_crawler.middlewares.private.PublicOnlyMiddleware": 610}}


@dataclass
class Download:
    folder: PaperFolder
    present: int = 0
    wanted: int = 0
    saved: Counter[str] = field(default_factory=Counter)
    """By ending."""
    failed: int = 0
    advice: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    _pdfs_of_many: set[str] = field(default_factory=set)

    def run(self, records: Iterable[Record], process: CrawlerProcessBase) -> bool:
        """Whether every article has its file."""
        with Database(DataFolder.from_settings(process.settings).database) as database:
            self._pdfs_of_many = pdfs_of_many(database)
        with TemporaryDirectory(prefix="moluch-download-", ignore_cleanup_errors=True) as scratch:
            # On disk, so that neither memory nor a reading of the collection is held for hours.
            queue = Path(scratch, "queue.jsonl")
            with explaining_errors(queue), queue.open("w", encoding="ascii") as file:
                file.writelines(f"{json.dumps(each)}\n" for each in self._lacking(records))
            self.folder.remember()
            if self.wanted:
                with queue.open(encoding="ascii") as file:
                    crawl_to_the_end(process, self._spider(process, map(json.loads, file), scratch), {})
        return self._sum_up()

    def _lacking(self, records: Iterable[Record]) -> Iterator[tuple[Record, str]]:
        for record in records:
            name = self.folder.name_for(record)
            has_pdf = own_pdf(record, self._pdfs_of_many)
            if self.folder.has(name + PDF) or (not has_pdf and self.folder.has(name + TEXT)):
                self.present += 1
            else:
                self.wanted += 1
                yield record, name

    def _spider(
        self, process: CrawlerProcessBase, queue: Iterable[tuple[Record, str]], scratch: str
    ) -> type[Spider]:
        data, download = DataFolder.from_settings(process.settings), self
        with Database(data.database) as database:
            pages, starts = Pages(data, database, declared_sources(process.settings)), start_urls(database)

        class Downloading(Spider):
            name = "download"

            @classmethod
            def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
                join_components(crawler.settings, _GUARD)
                keep_to_downloading(crawler.settings, scratch)
                crawler.settings.setdict(_FOR_FILES, "spider")
                return super().from_crawler(crawler, *args, **kwargs)

            async def start(self) -> AsyncIterator[Request]:
                parts = opened_parts(self.crawler)
                assert parts
                await download._save_all(
                    Saver(parts, download.folder, pages, starts, download._pdfs_of_many), queue
                )
                return
                yield  # Scrapy wants a generator.

        return Downloading

    async def _save_all(self, saver: Saver, queue: Iterable[tuple[Record, str]]) -> None:
        for record, name in track(queue, self.wanted, "Articles"):
            try:
                await saver.parts.control.sleep(0.001)
            except Interrupted:
                break
            try:
                self.saved[await saver.save(record, name)] += 1
            except MoluchError as error:
                self.problems.append(str(error))
                break
            except Interrupted:
                continue  # Its site may have been given up while others still answer.
            except Exception as error:
                self._report_failure(record, name, ending_for(error).reason or "the site sent nothing")
        self.problems[:0] = saver.parts.outcome.problems

    def _report_failure(self, record: Record, name: str, reason: str) -> None:
        self.failed += 1
        self.advice.update(filter(None, [connection_step(reason)]))
        cells = (record["url"], name, reason)
        print_lines("\t".join(without_passwords(printable(cell)) for cell in cells))

    def _sum_up(self) -> bool:
        earlier = f"; {self.present:,} already there" if self.present else ""
        saved = f"{counted(self.saved[PDF], 'PDF')} and {counted(self.saved[TEXT], 'text')}"
        say(f"{saved} saved in {self.folder.path}{earlier}")
        untried = self.wanted - self.saved.total() - self.failed
        if not (untried or self.failed):
            return True
        for line in (*self.problems, *sorted(self.advice)):
            say(line, logging.ERROR)
        lacking = [
            f"{counted(number, 'article')} {what}"
            for number, what in ((self.failed, "could not be had, as listed"), (untried, "left for later"))
            if number
        ]
        say(f"Failed: {', and '.join(lacking)}. The same command tries only those again.", logging.ERROR)
        return False
