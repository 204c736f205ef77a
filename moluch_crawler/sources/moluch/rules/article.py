"""The parts of an article's page that several fields read."""

import re
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import tee
from typing import TypeVar

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.gost import read_gost
from moluch_crawler.extraction.toolkit.languages import is_english
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.rules import Reading, Rules, Selected
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.body import body_lines, split_references
from moluch_crawler.sources.moluch.rules.header import Header, read_header
from moluch_crawler.sources.moluch.rules.lead import Lead, keywords_in, read_lead
from moluch_crawler.sources.moluch.rules.page import read_page
from moluch_crawler.sources.moluch.rules.tags import SiteTags

T = TypeVar("T")

_KEYWORDS_LABELS = ("Ключевые", "КЛЮЧЕВЫЕ", "Keywords", "KEYWORDS", "Key words", "KEY WORDS")


class Article(Reading):
    tags: SiteTags

    def __init__(self, document: Document, rules: Rules["Article"], selected: Selected) -> None:
        title = selected.get("title")
        super().__init__(document, SiteTags(document.tree, title.value if title else None), rules, selected)
        self.page = read_page(document, self.tags)

    @cached_property
    def citation(self) -> Citation | None:
        selected = self.selected.get("citation")
        return (selected and read_gost(selected.value, self.tags.titles)) or self.page.citation

    @cached_property
    def header(self) -> Header:
        return read_header(self.page, self.title)

    @cached_property
    def issue_line(self) -> re.Match[str] | None:
        found = wording.ISSUE_LINE.search(self.header.text)
        return found or wording.ISSUE_LINE.search(" ".join(self.page.itemprop("issueNumber")))

    @cached_property
    def lead(self) -> Lead:
        return read_lead(self.body(), self.title, self.tags.text("description"))

    @cached_property
    def front_matter(self) -> str:
        cited = self.citation.tail if self.citation else ""
        return " | ".join([self.header.text, *(line.text for line in self.lead.byline), cited])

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
        if not found and any(label in self.document.html for label in _KEYWORDS_LABELS):
            for line in self.body():
                if (listed := keywords_in(line)) and ":" in line.text:
                    found.setdefault(*listed)
        return found

    @cached_property
    def text_and_references(self) -> tuple[str | None, list[str]]:
        """Keywords under a rare label, which the record lacks, stay in the text."""
        lines = (line for line in self.body() if line not in self.lead.taken)
        return split_references([line for line in lines if not (self.keywords and keywords_in(line))])

    def body(self) -> Iterator[Line]:
        """Each call starts afresh, and gives the same objects."""
        return copy(self._body)

    @cached_property
    def _body(self) -> Iterator[Line]:
        return tee(body_lines(self.page, self.header.end), 1)[0]
