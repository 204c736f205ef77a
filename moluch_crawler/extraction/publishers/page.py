"""One page as the field rules see it: its tags at once, and its visible lines when first asked for."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers.roles import by_roles
from moluch_crawler.extraction.publishers.schema_org import add_schema_org
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.citation import Citation, parse_citation
from moluch_crawler.extraction.toolkit.languages import language_code
from moluch_crawler.extraction.toolkit.lines import Line, read_lines
from moluch_crawler.extraction.toolkit.rules import Reading, Rules, Selected
from moluch_crawler.extraction.toolkit.tags import Found, Tags, plain

TITLE_TAGS = (
    *("citation_title", "eprints.title", "dc.title", "dcterms.title", "prism.title"),
    *("schema:headline", "schema:name"),
)
_LANGUAGE_TAGS = (
    *("citation_language", "dc.language", "dc.language.iso", "dcterms.language", "eprints.language"),
    "schema:inLanguage",
)
CITATION_TAGS = ("dcterms.bibliographiccitation", "dc.identifier.citation", "eprints.citation")
MAX_TITLE = 1000
_MASTHEAD_LINES = 12
_MOST_CITATIONS = 20


class Page(Reading):
    def __init__(self, document: Document, rules: Rules["Page"], selected: Selected) -> None:
        super().__init__(document, Tags(document.tree, plain), rules, selected)
        add_schema_org(document.tree, self.tags)

    @cached_property
    def lines(self) -> list[Line]:
        body = self.document.tree.body
        return list(read_lines(body, layout=by_roles(body))) if body else []

    @cached_property
    def stated_language(self) -> Found[str | None] | None:
        codes = (Found(language_code(name), rule) for name, rule in self.tags.each(*_LANGUAGE_TAGS))
        return self.selected.get("language") or next((code for code in codes if code.value), None)

    @property
    def language(self) -> str | None:
        return self.stated_language.value if self.stated_language else None

    @cached_property
    def title_letters(self) -> str:
        return letters(self.title)

    @cached_property
    def title_at(self) -> int | None:
        """The line that shows the title; a heading if one does."""
        title = self.title_letters
        shown = [
            at for at, text in self.short_texts() if title and _shows(self.lines[at], letters(text), title)
        ]
        return min(shown, key=lambda at: self.lines[at].setting.heading or 7, default=None)

    @cached_property
    def masthead(self) -> list[Line]:
        """The short lines on either side of the title."""
        if self.title_at is None:
            return []
        before = self.lines[max(self.title_at - _MASTHEAD_LINES, 0) : self.title_at]
        after = self.lines[self.title_at + 1 : min(self.title_at + 1 + _MASTHEAD_LINES, self.references_at)]
        lines = [*takewhile(lambda line: not line.is_prose, after), *reversed(before)]
        return [line for line in lines if len(line.text) < 100 and line.setting.role != "aside"]

    @cached_property
    def citation(self) -> Citation | None:
        """A line that gives the page's title and a place in a journal."""
        for text in islice(self._own_citations(), _MOST_CITATIONS):
            cited = parse_citation(text, [self.title])
            # With no number, «Сборник статей. М., 2019. Т. 2» would pass for a journal.
            is_in_a_journal = cited and (cited.number or (cited.volume and "." not in cited.journal))
            if cited and is_in_a_journal and letters(cited.title) == self.title_letters:
                return cited
        return None

    def _own_citations(self) -> Iterator[str]:
        if "citation" in self.selected:
            yield self["citation"]
        yield from self.tags.values(*CITATION_TAGS)
        label_at = -2
        for at, line in enumerate(self.lines):
            label_at = at if labels.CITATION.match(line.text) else label_at
            if "//" in line.text and self.title_letters in letters(line.text):
                # A reference may bear the page's title too.
                is_apart = at >= self.references_at or line.setting.role in ("aside", "references")
                if at - label_at <= 1 or not is_apart:
                    yield line.text

    @cached_property
    def references_at(self) -> int:
        """The line that heads the references, or else the end. What follows is about other works."""
        seen_prose = False
        for at in range(self.title_at or 0, len(self.lines)):
            line = self.lines[at]
            seen_prose = seen_prose or line.is_prose
            if labels.REFERENCES.heads(line) and (
                line.setting.heading or (seen_prose and not line.setting.item)
            ):
                return at
        return len(self.lines)

    def section(self, label_at: int, limit: int) -> list[Line]:
        """Up to ``limit`` lines after a label, within the element that holds both it and the first."""
        following = self.lines[label_at + 1 : label_at + 1 + limit]
        for count, line in enumerate(following):
            if line.shared_depth < following[0].shared_depth:
                return following[:count]
        return following

    def short_texts(self) -> Iterator[tuple[int, str]]:
        """What may be a title, by its last line: a line, or two that a ``<br>`` parts."""
        for at, line in enumerate(self.lines):
            if len(line.text) < MAX_TITLE:
                yield at, line.text
                if line.continues and len(self.lines[at - 1].text) < MAX_TITLE:
                    yield at, f"{self.lines[at - 1].text} {line.text}"


def _shows(line: Line, text: str, title: str) -> bool:
    # A heading may add a label or a footnote mark to the title.
    return text == title or (line.setting.heading > 0 and title in text and len(text) < len(title) + 12)
