"""Reads a doctor's file again, by today's rules. `inspect` shows what differs, and a test fails on it."""

from collections.abc import Iterator
from dataclasses import dataclass

from moluch_crawler.doctor.case_file import Case, SavedPage
from moluch_crawler.extraction.document import Document, PageTooComplex
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.reading import PageFailed, PageMissing, PageSkipped, Reading
from moluch_crawler.values.json_text import json_text


@dataclass(frozen=True)
class Reread:
    page: SavedPage
    reading: Reading
    failure: str | None = None
    """Why it gives nothing, unless the site is to blame, as with a bot check."""

    def differences(self) -> Iterator[str]:
        url, saved, found = self.page.url, self.page.records, self.reading.extractions
        if self.failure or (saved and not found):
            yield f"{url} gives nothing: {self.failure or self.reading.why_no_article}"
            return
        if saved and len(found) != len(saved):
            yield f"{url} gives {len(found)} records, and the file has {len(saved)}"
        for record, extraction in zip(saved, found, strict=False):
            for name, value in record.items():
                if name != "fetched_at" and (today := extraction.record.get(name)) != value:
                    yield f"{url} : {name} is {json_text(today)}, and the file has {json_text(value)}"
        if lost := sorted(set(self.page.links) - {link.url for link in self.reading.links}):
            yield f"{url} does not lead to {len(lost)} of the file's links, such as {lost[0]}"


def read_again(case: Case, source: Source, options: Options) -> list[Reread]:
    return [_read(page, source, options) for page in case.pages if 200 <= page.status < 300]


def _read(page: SavedPage, source: Source, options: Options) -> Reread:
    try:
        return Reread(page, source.read(page.fetched, options))
    except (PageFailed, PageMissing, PageSkipped) as error:
        is_of_the_site = page.failure and (not isinstance(error, PageFailed) or _is_notice(page))
        return Reread(page, Reading(why_no_article=str(error)), None if is_of_the_site else str(error))


def _is_notice(page: SavedPage) -> bool:
    try:
        return bool(why_not_content(Document.of(page.body, page.content_type, page.url)))
    except PageTooComplex:
        return False
