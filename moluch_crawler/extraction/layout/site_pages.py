"""Holds the outlines of all of a site's pages, and follows the links between them."""

from collections import Counter
from collections.abc import Callable, Iterator, MutableMapping
from itertools import islice
from typing import Any, NamedTuple

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.entries import Entry, Issue, selected_entry
from moluch_crawler.extraction.layout.heads import Pattern
from moluch_crawler.extraction.layout.lines import slotted_lines
from moluch_crawler.extraction.layout.outline import (
    Outline,
    Source,
    is_numbered,
    joined_issue,
    outline_of,
)
from moluch_crawler.extraction.layout.papers import Paper, likeness
from moluch_crawler.extraction.layout.readings import read_line
from moluch_crawler.extraction.layout.template import SAMPLE, Template
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.extraction.text import clean

NewTable = Callable[[], MutableMapping[str, Any]]
_LAST_LINES = 10


class PageFacts(NamedTuple):
    """What is needed of a page in order to judge a link to it."""

    paper: Paper
    found: dict[str, Any]
    """The record that the rules for a single page have found, if any."""
    is_tagged: bool
    is_news: bool


class OwnPage(NamedTuple):
    """The page that an entry leads to, and that is about this entry alone."""

    name: str
    facts: PageFacts
    is_signed: bool
    """Whether the entry or the page names authors."""


class SitePages:
    """The pages of one journal by name. What grows with the site is in tables that may be on disk."""

    def __init__(
        self,
        name_of: Callable[[str], str | None],
        new_table: NewTable = dict,
        is_awaited: Callable[[str], bool] = lambda name: True,
    ) -> None:
        """`name_of` returns the name that all URLs of a page share, or None for a URL outside the journal.

        `is_awaited` says of a page that was not added whether it is still to come. Its entry then waits for it.
        """
        self.name_of, self.new_table, self._is_awaited = name_of, new_table, is_awaited
        self.template = Template()
        self.facts: MutableMapping[str, PageFacts] = new_table()
        self.is_cyrillic = False
        """Whether the first page is in Cyrillic. A translation in the other script then only adds to a record."""
        self._sources: MutableMapping[str, tuple[Source, dict[str, Any], bool]] = new_table()
        self._outlines: MutableMapping[str, Outline] = new_table()
        self._selectors: MutableMapping[str, str] = new_table()
        self._tagged_titles: MutableMapping[str, int] = new_table()
        self._former_articles: MutableMapping[str, bool] = new_table()
        self._wanted: set[str] = set()
        self._matched: set[str] = set()
        self._aliases: MutableMapping[str, str | None] = new_table()
        self._issues: MutableMapping[str, tuple[int, Issue]] = new_table()

    def add(
        self, name: str, document: Document, found: dict[str, Any], *, is_tagged: bool, selectors: Selectors
    ) -> None:
        """Add a page, with the record that the rules for a single page have found on it."""
        title = document.tree.css_first("head title")
        filed_under = [node.text() for node in document.tree.css("a[rel~=category]")]
        filed_under += document.url.partition("?")[0].split("/")[3:-1]
        lines, selected = slotted_lines(document), selectors.entries(document)
        source = Source(
            document.url,
            clean(title.text()) if title else "",
            list(map(read_line, lines)),
            any(map(words.NEWS.fullmatch, filed_under)),
            [selected_entry(each) for each in selected if "title" in each],
            selectors.names_of_entries(),
        )
        self._wanted |= selectors.names_of_entries()
        self._matched.update(*selected, ["each"] if selected else ())
        if source.selected:
            self._selectors[name] = str(selectors.as_dict())
        self._sources[name] = source, found, is_tagged
        if is_tagged:
            self._tagged_titles[found["title"]] = self._tagged_titles.get(found["title"], 0) + 1
        if not self.template.pages:
            self.is_cyrillic = is_cyrillic(" ".join(line.text[:30] for line in lines[-_LAST_LINES:]))
        if self.template.pages < SAMPLE:
            self.template.add(source.readings, source.window_title)

    def add_article(self, name: str, record: dict[str, Any]) -> None:
        """Add a page that is known to be an article's own, and need not be read again."""
        self.facts[name] = PageFacts(
            Paper([], frozenset(), 0, 0, False), record, is_tagged=True, is_news=False
        )

    def note_record(self, name: str) -> None:
        """Note that a page has given an article before, so that its entry gives no second record if it breaks."""
        self._former_articles[name] = True

    def add_alias(self, name: str, of: str | None) -> None:
        """Add a page that redirects to another one, or with None, one that the site does not serve as HTML."""
        self._aliases[name] = of

    def __contains__(self, name: str) -> bool:
        return name in self._sources or name in self.facts or name in self._aliases

    def __iter__(self) -> Iterator[str]:
        """Yield the names of the pages that have an outline."""
        return iter(self._sources)

    def has_outline(self, name: str) -> bool:
        return name in self._sources

    def selectors_of(self, name: str) -> str:
        """Return the user's selectors as text, if they gave the page's entries."""
        return self._selectors.get(name, "")

    def unmatched_selectors(self) -> list[str]:
        """Return the names of the selectors for entries that match nothing. The others depend on `each`."""
        return sorted(self._wanted - self._matched, key=lambda name: name != "each")

    def cut(self) -> None:
        """Cut a sample of the pages to see which patterns fit, and then all of them with those votes."""
        votes: Counter[Pattern] = Counter()
        for source, _, _ in islice(self._sources.values(), SAMPLE):
            for each in outline_of(source, self.template, {}).lists:
                votes[each.pattern] += len(each.entries) - 1
        for name, (source, found, is_tagged) in self._sources.items():
            outline = self._outlines[name] = outline_of(source, self.template, votes)
            paper = Paper.of(outline)
            # A listing may have been copied from an article's page, with its tags.
            if is_tagged and paper.has_contents and self._tagged_titles[found["title"]] > 1:
                found, is_tagged = {}, False
            self.facts[name] = PageFacts(paper, found, is_tagged, outline.is_news)
            self._note_issues(name, outline)

    def _note_issues(self, source: str, outline: Outline) -> None:
        """Keep for each linked page what its surest links agree on about its issue."""
        # On an issue's own page, a link such as "Next" leads to another issue.
        is_archive = not is_numbered(outline.issue) or len(outline.issues_of_links) > 2
        for url, (sureness, issue) in outline.issues_of_links.items():
            if (name := self.target_of(url)) and name != source and (sureness or is_archive):
                before, known = self._issues.get(name, (-1, {}))
                agreed = {key: each for key, each in (issue | known).items() if issue.get(key, each) == each}
                if sureness >= before:
                    self._issues[name] = sureness, agreed if sureness == before else issue

    def outline(self, name: str) -> Outline:
        """Return a page's outline, with what the links to it and its URL say of its issue."""
        outline = self._outlines[name]
        year = words.year_of_url(outline.url) or outline.likely_year
        far = joined_issue(self._issues.get(name, (0, {}))[1], {"year": year} if year else {})
        # The year in a heading may be that of a meeting, and not of the issue.
        is_surer = self.is_linked_as_an_issue(name) and "year" in far

        def completed(near: Issue) -> Issue:
            return far if is_surer and not is_numbered(near) else joined_issue(near, far)

        outline.issue = completed(outline.issue)
        for entry in (entry for each in outline.lists if not each.in_frame for entry in each.entries):
            entry.fields |= completed(entry.issue)
        return outline

    def is_linked_as_an_issue(self, name: str) -> bool:
        sureness, issue = self._issues.get(name, (0, {}))
        return bool(sureness) and is_numbered(issue)

    def dead_issues(self, outline: Outline) -> list[str]:
        """Return the names of the pages that the site does not serve, and whose links name an issue."""
        links = outline.issues_of_links.items()
        urls = (url for url, (sureness, issue) in links if sureness and is_numbered(issue))
        return [name for url in urls if (name := self.name_of(url)) and not self.target_of(url)]

    def target_of(self, url: str) -> str | None:
        """Return the name of the page that a link leads to, or None if it is dead or outside the journal."""
        name = self.name_of(url)
        return name and self._aliases.get(name, name)

    def first_target(self, entry: Entry, listing: str) -> str | None:
        name = self.target_of(entry.urls[0]) if entry.urls else None
        return None if name == listing else name

    def awaits(self, name: str | None) -> bool:
        """Return whether a page has failed or is still to be read. The checks report that."""
        if name and name in self._former_articles:
            return True
        return name is not None and name not in self.facts and self._is_awaited(name)

    def own_pages(self, entry: Entry, listing: str) -> Iterator[OwnPage]:
        """Yield the pages to which an entry leads and that show it, such as its abstract's and its full text's."""
        for name in map(self.target_of, entry.urls):
            facts = self.facts.get(name) if name and name != listing else None
            if not (name and facts):
                continue
            paper, title = facts.paper, facts.found.get("title", "")
            # A long text that names the entry's authors is their article, however its title was typed.
            is_theirs = paper.is_long and not paper.has_contents and paper.names(entry.authors)
            if paper.is_a_listing and not (
                facts.is_tagged or is_theirs or (title and not paper.has_contents)
            ):
                continue
            at = paper.title_at(entry.title)
            is_translated = title and is_cyrillic(title) != is_cyrillic(entry.title)
            is_retitled = is_theirs and entry.is_linked_by_title and name == self.first_target(entry, listing)
            if at is not None or likeness(entry.title, title) or is_translated or is_retitled:
                yield OwnPage(name, facts, bool(entry.authors or (at is not None and paper.byline(at))))
