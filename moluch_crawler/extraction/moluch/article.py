"""The parts of an article's page that several fields read."""

from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from moluch_crawler.extraction.lines import Line
from moluch_crawler.extraction.moluch.body import body_lines, split_references
from moluch_crawler.extraction.moluch.header import Header, read_header
from moluch_crawler.extraction.moluch.keywords import keywords_in
from moluch_crawler.extraction.moluch.language import is_english
from moluch_crawler.extraction.moluch.lead import Lead, read_lead
from moluch_crawler.extraction.moluch.page import Page

T = TypeVar("T")
Rules = Iterator[tuple[T | None, str]]
"""A field's candidates, each with the name of its rule, best first. They are tried until one is filled."""


class Article:
    def __init__(self, page: Page, title: str) -> None:
        self.page = page
        self.tags = page.tags
        self.title = title
        self._read: list[Line] = []

    @cached_property
    def header(self) -> Header:
        return read_header(self.page, self.title)

    @cached_property
    def lead(self) -> Lead:
        return read_lead(self.body(), self.title, self.tags.meta("description"))

    def own(self, versions: dict[bool, T]) -> T | None:
        """Of an abstract's or a list's versions, keyed by whether they are English, the article's own."""
        if False in versions or not versions:
            return versions.get(False)
        opening = " ".join(line.text[:300] for line in self.lead.text[:3])
        return versions[True] if is_english(opening or self.title) else None

    def translation(self, versions: dict[bool, T]) -> T | None:
        english = versions.get(True)
        return None if english is None or english is self.own(versions) else english

    @cached_property
    def keywords(self) -> dict[bool, list[str]]:
        """A few articles end with theirs. The whole text is read only if the page has a label for them."""
        found = dict(self.lead.keywords)
        html = self.page.document.html
        labels = {False: ("Ключевые",), True: ("Keywords", "Key words")}
        if not found and any(label in html for language in labels.values() for label in language):
            for line in self.body():
                if (listed := keywords_in(line)) and ":" in line.text:
                    found.setdefault(*listed)
        return found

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
        return body_lines(self.page, self.header.end)
