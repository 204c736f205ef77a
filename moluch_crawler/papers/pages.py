"""Reads an article's page again for its text, as the crawl read it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.frontier.failures import EXPECTED
from moluch_crawler.harvest.memory import options_of, registry_of
from moluch_crawler.record import Record
from moluch_crawler.reparse.archives import WarcFile, warc_files
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.reading import Fetched, PageFailed
from moluch_crawler.sources.registry import identify
from moluch_crawler.store.database import Database
from moluch_crawler.text.credentials import ARCHIVE_MASK
from moluch_crawler.text.folding import letters
from moluch_crawler.warc.lookup import responses_at
from moluch_crawler.warc.reader import Archived


class Pages:
    def __init__(self, folder: DataFolder, database: Database, today: Mapping[str, Source]) -> None:
        self._folder = folder
        self._registry = registry_of(database, today)
        self._options = replace(options_of(database, self._registry), full_text=True, wants_links=False)

    def read(self, page: Fetched, stored: Mapping[str, Any]) -> Record:
        """Raises unless the page is that article's."""
        for record in self._records_on(page):
            if _is_same(record, stored) or letters(record["title"]) == letters(stored["title"]):
                return record
        raise PageFailed("its page does not show this article")

    def archived(self, stored: Mapping[str, Any]) -> Record | None:
        """From the very response that the record was made of, if the WARC files have it."""
        for response in self._responses_at(stored["fetched_at"], stored["url"]):
            with suppress(*EXPECTED, BrokenBody, TooLarge):
                body = whole_body(response.body, response.header, DOWNLOAD_MAXSIZE)
                for record in self._records_on(Fetched(response.url, body, response.header("Content-Type"))):
                    # A link whose key was masked leads nowhere, so the page has to be fetched again.
                    if _is_same(record, stored) and ARCHIVE_MASK.decode() not in (
                        record.get("pdf_url") or ""
                    ):
                        return record
        return None

    @cached_property
    def _files(self) -> list[WarcFile]:
        return warc_files(self._folder.warc_folder)

    def _responses_at(self, moment: str | None, likely_url: str) -> Iterator[Archived]:
        if not moment:
            return
        for file in reversed(self._files):
            found = responses_at(file.path, moment, DOWNLOAD_MAXSIZE)
            # A page as the browser showed it follows the page as it came.
            whole = [each for each in found if each.status == 200 and not each.is_truncated][::-1]
            yield from sorted(whole, key=lambda each: each.url != likely_url)

    def _records_on(self, page: Fetched) -> Iterator[Record]:
        for source in self._registry.sources_of_page(page.url):
            if source.reads_pages:
                yield from (each.record for each in source.read(page, self._options).extractions)


def _is_same(record: Record, stored: Mapping[str, Any]) -> bool:
    return bool(record["url"] == stored["url"] or identify(record).key == identify(stored).key)
