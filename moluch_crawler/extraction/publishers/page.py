"""One page as the field rules see it: its tags at once, and its visible lines when first asked for."""

from collections.abc import Iterator
from functools import cached_property

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import labels
from moluch_crawler.extraction.publishers.languages import language_code
from moluch_crawler.extraction.publishers.lines import Line, read_lines
from moluch_crawler.extraction.publishers.schema_org import add_schema_org
from moluch_crawler.extraction.publishers.tags import Found, Tags, in_language, letters, plain, read_meta_tags

TITLE_TAGS = (
    *("citation_title", "eprints.title", "dc.title", "dcterms.title", "prism.title"),
    *("schema:headline", "schema:name"),
)
_LANGUAGE_TAGS = (
    *("citation_language", "dc.language", "dc.language.iso", "dcterms.language", "eprints.language"),
    "schema:inLanguage",
)
_MAX_TITLE = 1000


class Page:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.tags: Tags = read_meta_tags(document.tree)
        add_schema_org(document.tree, self.tags)

    @cached_property
    def lines(self) -> list[Line]:
        body = self.document.tree.body
        return read_lines(body) if body else []

    @cached_property
    def stated_language(self) -> Found[str] | None:
        for found in self.tags.each(*_LANGUAGE_TAGS):
            if code := language_code(found.value):
                return Found(code, found.rule)
        return None

    @property
    def language(self) -> str | None:
        return self.stated_language.value if self.stated_language else None

    @cached_property
    def title(self) -> Found[str] | None:
        for group in self.tags.groups(*TITLE_TAGS):
            return Found(in_language(group.value, self.language)[0].value, group.rule)
        return self._visible_title()

    @cached_property
    def title_at(self) -> int | None:
        """The line that shows the title; a heading if one does."""
        title = letters(self.title.value) if self.title else ""
        shown = [
            at for at, text in self._short_texts() if title and _shows(self.lines[at], letters(text), title)
        ]
        return min(shown, key=lambda at: self.lines[at].setting.heading or 7, default=None)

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

    def _visible_title(self) -> Found[str] | None:
        """The longest line that the window's title repeats, which leaves out the site's name."""
        window = self.document.tree.css_first("title")
        names = [*self.tags.values("og:title")[:1], plain(window.text()) if window else ""]
        repeated = letters(" ".join(name[:_MAX_TITLE] for name in names))
        shown = [text for _, text in self._short_texts() if letters(text) and letters(text) in repeated]
        longest = max(shown, key=len, default="")
        if longest and 3 * len(longest) >= min(len(name) for name in names if name):
            return Found(longest, "heading that the window's title repeats")
        headings = [line.text for line in self.lines if line.setting.heading == 1 and not line.mostly_links]
        return Found(headings[0], "the only main heading") if len(headings) == 1 else None

    def _short_texts(self) -> Iterator[tuple[int, str]]:
        """What may be a title, by its last line: a line, or two that a ``<br>`` parts."""
        for at, line in enumerate(self.lines):
            if len(line.text) < _MAX_TITLE:
                yield at, line.text
                if line.continues and len(self.lines[at - 1].text) < _MAX_TITLE:
                    yield at, f"{self.lines[at - 1].text} {line.text}"


def _shows(line: Line, text: str, title: str) -> bool:
    # A heading may add a label or a footnote mark to the title.
    return text == title or (line.setting.heading > 0 and title in text and len(text) < len(title) + 12)
