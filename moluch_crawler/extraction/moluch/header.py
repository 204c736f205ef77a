"""This module reads the header of an article of moluch.ru: the people, section, issue and date under the title."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.citations import Citation
from moluch_crawler.extraction.dates import DATE, iso_date_in
from moluch_crawler.extraction.moluch.page import (
    ABSTRACT_LABEL,
    AUTHOR_URL,
    AUTHORS_LABEL,
    BADGE,
    CONTROL,
    INSTITUTION,
    ISSUE_LINE,
    KEYWORDS_LABEL,
    OTHER_ARTICLES_LABEL,
    SECTION_LABEL,
    SHARING,
    SITE_NAME,
    SUPERVISORS_LABEL,
    Page,
    is_affiliation,
    is_employer,
)
from moluch_crawler.extraction.names import (
    POSITION,
    Person,
    final_name,
    has_abbreviated_organisation,
    has_patronymic,
    looks_like_name,
    split_at_separators,
    without_separators,
)
from moluch_crawler.extraction.text import Line, Run, clean, joined

# The lookahead for the first character avoids trying the four alternatives at most positions.
_SEPARATOR = re.compile(
    rf"(?=[·•|\d(Н])(?:[·•|]|({DATE.pattern})|(?=\([Нн]аучны[йе] руковод)|(?<!\()(?=Научны[йе] руковод))"
)
_BETWEEN_CELLS = " \t\r\n,;:"
_BADGE = re.compile(r"badge|ribbon|sticker|award", re.I)
_ITEMPROP = attrgetter("markup.itemprop")


class Cell(NamedTuple):
    """A cell is a piece of a line that a style sheet may show apart, though no space or break separates it."""

    text: str
    href: str
    author_id: str | None
    is_author: bool
    """This is true if the cell's link or microdata marks it as an author."""
    is_badge: bool
    """This is true if its class makes it a badge and it is not a link. A section may be styled as a badge too."""


def cells_of(line: Line) -> list[Cell]:
    """Split a line into cells at the edges of its elements, at bullets and at dates."""
    cells = []
    for _, group in groupby(line.runs, key=lambda run: (run.markup.link or run.element).mem_id):
        runs = list(group)
        # Half of a header's text nodes are only separators between its elements.
        if len(runs) == 1 and not runs[0].text.strip(_BETWEEN_CELLS):
            continue
        href = runs[0].href
        profile = AUTHOR_URL.search(href) if href else None
        is_author = profile is not None or "author" in map(_ITEMPROP, runs)
        style = None if href else runs[0].element.attributes.get("class")
        is_badge = bool(style and _BADGE.search(style))
        whole = (
            _name_in_a_link(runs) if profile else line.text if len(runs) == len(line.runs) else joined(runs)
        )
        for text in _parts_of(whole):
            cells.append(Cell(text, href, profile[1] if profile else None, is_author, is_badge))
    return cells


# The headers of a site repeat their labels, sections and issues.
@lru_cache(maxsize=256)
def _parts_of(text: str) -> tuple[str, ...]:
    parts = (part.lstrip(" ,;:/—–-›»→").rstrip(" ,;/—–-›→") for part in _SEPARATOR.split(text) if part)
    return tuple(filter(None, parts))


def _name_in_a_link(runs: list[Run]) -> str:
    """Return the name in a link to a profile, without an avatar's letters, a footnote mark or a job title."""
    parts = [joined(list(group)) for _, group in groupby(runs, key=lambda run: run.element.mem_id)]
    first, *rest = [part for part in parts if part] or [""]
    is_avatar = rest and len(first) <= 2 and first.isalpha() and first.isupper()
    kept = [part for part in rest if not (part.isdigit() or POSITION.match(part))]
    return " ".join(kept if is_avatar else [first, *kept])


_MOST_LINES = 120
_LINES_WITHOUT_A_TITLE = 30
_LINES_AFTER_THE_DATE = 6
_SHORTEST_PROSE = 100
_LONGEST_SECTION = 90
_LABELS = (AUTHORS_LABEL, SUPERVISORS_LABEL, SECTION_LABEL)
_SECTION = re.compile(r"[А-ЯЁ][^\d@№]{2,}(?<!:)")
_JOURNAL = re.compile(r"(?:журнал )?\W?молодой уч[её]ный\W?", re.IGNORECASE)
_NOT_A_SECTION_URL = re.compile(r"/orgs?/|share|^mailto:|^tel:|/pdf")


@dataclass(slots=True)
class Header:
    """A header holds the lines between the title and the citation line, and the values found in them."""

    end: int
    """This is the index of the first line after the header."""
    lines: list[Line]
    text: str = ""
    authors: list[Person] = field(default_factory=list)
    supervisors: list[Person] = field(default_factory=list)
    labelled_section: str | None = None
    unlabelled_section: str | None = None
    date: str | None = None


def read_header(page: Page, title: str) -> Header:
    """Read the lines from the title to the citation line, or to the first line of the article itself."""
    start = _start_without_a_title(page) if page.title_at is None else page.title_at + 1
    lines = []
    for index, line in islice(page.lines(start), _MOST_LINES):
        if (page.citation_line and index == page.citation_line.at) or _opens_the_article(line):
            break
        lines.append(line)
    end = start + len(lines)
    if page.citation_line and end == page.citation_line.at:
        lines += _before_the_label(page.line(end))
    reader = _Reader(Header(end, lines, " ".join(line.text for line in lines)), page.citation)
    for line in lines:
        if line.block.tag != "h1":
            reader.read([cell for cell in cells_of(line) if cell.text != title])
    return reader.header


def _before_the_label(line: Line) -> list[Line]:
    """Return the part of the line before the citation's label, for a header that is made only of spans."""
    for at, run in enumerate(line.runs):
        if labels.CITATION.match(clean(run.text)):
            runs = line.runs[:at]
            return [Line(joined(runs), runs, line.block)] if runs else []
    return []


def _start_without_a_title(page: Page) -> int:
    """Return where the header starts on a page that does not show its title.

    That is the first label or cited author above the citation line, or the line before the nearest date.
    """
    if page.citation_line is None:
        return next((index for index, line in page.lines() if _is_labelled(line)), 0)
    end, citation, _ = page.citation_line
    starts = [end]
    for index in range(max(0, end - _LINES_WITHOUT_A_TITLE), end):
        line = page.line(index)
        if _is_labelled(line) or any(cell.author_id and citation.names(cell.text) for cell in cells_of(line)):
            starts.append(index)
    for index in range(end - 1, max(0, end - _LINES_AFTER_THE_DATE), -1):
        if DATE.search(page.line(index).text):
            return min(*starts, index - 1 if DATE.match(page.line(index).text) else index)
    return min(starts)


def _is_labelled(line: Line) -> bool:
    return any(label.match(line.text) for label in _LABELS)


@lru_cache(maxsize=256)
def _split_label(text: str) -> tuple[re.Pattern[str] | None, str]:
    """Return the label that opens a cell, and the rest of its text unless that is only separators."""
    for label in _LABELS:
        if found := label.match(text):
            return label, text[found.end() :]
    return None, text if without_separators(text) else ""


def _has_a_later_label(text: str) -> bool:
    return bool(
        labels.CITATION.match(text)
        or ABSTRACT_LABEL.match(text)
        or KEYWORDS_LABEL.match(text)
        or OTHER_ARTICLES_LABEL.match(text)
    )


def _opens_the_article(line: Line) -> bool:
    text = line.text
    if line.markup.itemprop == "articleBody" or _has_a_later_label(text):
        return True
    is_sentence = text.endswith(".") and text.count(" ") > 5
    if not (is_sentence or (len(text) >= _SHORTEST_PROSE and line.is_italic)):
        return False
    return not (
        _is_labelled(line)
        or ISSUE_LINE.search(text)
        or any(cell.is_author for cell in cells_of(line))
        or looks_like_name(text.partition(",")[0])
    )


class _Reader:
    """This fills a header from its cells in order. A label decides the meaning of the cells after it."""

    def __init__(self, header: Header, citation: Citation | None) -> None:
        self.header = header
        self._citation = citation
        self._label: re.Pattern[str] | None = None
        self._after_label = False
        self._in_list_of_names = False
        self._section_is_settled = self._section_is_a_badge = False
        self._seen: set[tuple[bool, Person]] = set()

    def read(self, cells: list[Cell]) -> None:
        self._in_list_of_names = False
        for cell in cells:
            if text := self._without_label(cell.text):
                self._in_list_of_names = self._read_people(text, cell)
                if not self._in_list_of_names:
                    self._read_date_or_section(text, cell)
                self._after_label = False

    @property
    def _expects_the_section(self) -> bool:
        return self._after_label and self._label is SECTION_LABEL

    def _without_label(self, text: str) -> str:
        label, rest = _split_label(text)
        if label and text.startswith("(") and self.header.authors:  # «Ким В. Г. (научный руководитель)»
            self.header.supervisors.append(self.header.authors.pop())
        elif label:
            self._label, self._after_label = label, True
        return rest

    def _read_people(self, text: str, cell: Cell) -> bool:
        if self._expects_the_section:
            return False
        if cell.author_id and not CONTROL.match(text):
            people = [Person(text.partition(",")[0], cell.author_id)]
        else:
            parts = split_at_separators(text)
            if self._label is SUPERVISORS_LABEL:
                parts = [final_name(part) or part for part in parts]
            first = self._after_label or self._in_list_of_names or cell.is_author
            people = [
                Person(part) for at, part in enumerate(parts) if self._is_name(part, first and not at, cell)
            ]
        for person in people:
            self._add(person)
        return bool(people)

    def _is_name(self, text: str, is_expected: bool, cell: Cell) -> bool:
        """Return whether the text is a person. «Нижний Новгород» looks like a name too, so more evidence is needed."""
        if not looks_like_name(text):
            one_word = text.isalpha() and text[0].isupper()
            return one_word and (self._is_cited(text) or (cell.is_author and not is_affiliation(text)))
        if self._is_cited(text):
            return True
        if SITE_NAME.search(text) or INSTITUTION.search(text) or has_abbreviated_organisation(text):
            return False
        among_people = self._label is not None or self._citation is not None
        return is_expected or cell.is_author or (among_people and has_patronymic(text))

    def _is_cited(self, name: str) -> bool:
        return self._citation is not None and self._citation.names(name)

    def _add(self, person: Person) -> None:
        supervises = self._label is SUPERVISORS_LABEL and (
            self._after_label or not self._is_cited(person.name)
        )
        # A responsive layout may print the byline twice.
        if (supervises, person) not in self._seen:
            self._seen.add((supervises, person))
            (self.header.supervisors if supervises else self.header.authors).append(person)
        self._section_is_settled |= self.header.unlabelled_section is not None

    def _read_date_or_section(self, text: str, cell: Cell) -> None:
        """Read a cell as the date or the section.

        An unlabelled section is the last likely text before people or date.
        """
        header = self.header
        if DATE.fullmatch(text):
            header.date = header.date or iso_date_in(text)
            self._section_is_settled |= header.unlabelled_section is not None
        elif self._expects_the_section:
            header.labelled_section = header.labelled_section or text
        elif CONTROL.match(text):
            has_details = header.date or header.unlabelled_section or ISSUE_LINE.search(header.text)
            self._section_is_settled |= bool(has_details and SHARING.match(text))
        elif self._may_be_section(text, cell) and self._may_replace_section(cell):
            header.unlabelled_section, self._section_is_a_badge = text, cell.is_badge
            self._section_is_settled = bool(cell.href or header.date)

    def _may_replace_section(self, cell: Cell) -> bool:
        """Return whether the cell may become the section. A badge may only if there is no other candidate."""
        if cell.is_badge and self.header.unlabelled_section and not self._section_is_a_badge:
            return False
        return not self._section_is_settled or (self._section_is_a_badge and not self.header.date)

    def _may_be_section(self, text: str, cell: Cell) -> bool:
        follows_a_person = self.header.authors or self.header.supervisors
        return (
            len(text) <= _LONGEST_SECTION
            and _SECTION.fullmatch(text) is not None
            and not (_JOURNAL.fullmatch(text) or BADGE.match(text))
            and not _NOT_A_SECTION_URL.search(cell.href)
            and not (follows_a_person and (is_affiliation(text) or is_employer(text)))
        )
