"""The parts of an article's page that several fields read."""

from collections.abc import Iterator
from functools import cached_property

from moluch_crawler.extraction.lines import Line
from moluch_crawler.extraction.moluch.body import body_lines, marked_body_lines, split_references
from moluch_crawler.extraction.moluch.header import Header, read_header
from moluch_crawler.extraction.moluch.keywords import keywords_in
from moluch_crawler.extraction.moluch.language import is_latin
from moluch_crawler.extraction.moluch.lead import Lead, read_lead
from moluch_crawler.extraction.moluch.page import Page


class Article:
    def __init__(self, page: Page, title: str) -> None:
        self.page = page
        self.title = title
        self._read: list[Line] = []

    @cached_property
    def header(self) -> Header:
        return read_header(self.page)

    @cached_property
    def lead(self) -> Lead:
        return read_lead(self.body(), self.title, self.page.meta("description"))

    @cached_property
    def is_in_english(self) -> bool:
        """Then its English abstract and keywords are its own, and no translation."""
        return (
            is_latin(self.title)
            and not (self.lead.abstracts.get(False) or self.lead.keywords.get(False))
            and all(is_latin(line.text) for line in self.lead.paragraphs[:1])
        )

    @cached_property
    def text_and_references(self) -> tuple[str | None, list[str]]:
        taken = self.lead.taken
        return split_references([line for line in self.body() if line not in taken and not keywords_in(line)])

    def body(self) -> Iterator[Line]:
        """Each call starts afresh, and gives the same objects."""
        yield from self._read.copy()
        for line in self._unread:
            self._read.append(line)
            yield line

    @cached_property
    def _unread(self) -> Iterator[Line]:
        return marked_body_lines(self.page) or body_lines(self.page, self.header.end)
