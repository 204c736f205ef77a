"""What stands between the title and the citation line: people, section, issue and date."""

import re
from dataclasses import dataclass, field
from itertools import groupby, islice

from moluch_crawler.extraction.lines import Line, Run
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.citation import Citation
from moluch_crawler.extraction.moluch.dates import DATE, iso_date
from moluch_crawler.extraction.moluch.names import Person, looks_like_name, same_person
from moluch_crawler.extraction.moluch.page import Page
from moluch_crawler.extraction.text import clean

_MOST_LINES = 120
_SHORTEST_PROSE = 100
_LONGEST_SECTION = 90
_SEPARATOR = re.compile(rf" ?[·•|] ?|({DATE.pattern})|(?=\(?[Нн]аучны[йе] руководител)")
_SECTION_ADDRESS = re.compile(r"rubri|section|categor|topic|subject|razdel")
_PUNCTUATION = " ,;:/—–-›»→"


@dataclass(frozen=True, slots=True)
class _Cell:
    """The text of one element: what a style sheet can set apart from its neighbours."""

    text: str
    href: str
    itemprop: str | None


@dataclass(slots=True)
class Header:
    end: int
    """The position of the first line after it."""
    text: str = ""
    authors: list[Person] = field(default_factory=list)
    supervisors: list[Person] = field(default_factory=list)
    labelled_section: str | None = None
    unlabelled_section: str | None = None
    date: str | None = None


def read_header(page: Page) -> Header:
    citation_at = page.placed_citation[0] if page.placed_citation else None
    if page.title_at is None:
        return Header(end=citation_at or 0)
    start = page.title_at + 1
    lines = []
    for index, line in islice(page.lines(start), _MOST_LINES):
        if index == citation_at or _opens_the_article(line):
            break
        lines.append(line)
    reader = _Reader(Header(start + len(lines), " ".join(line.text for line in lines)), page.citation)
    for line in lines:
        for cell in _cells(line):
            reader.read(cell)
    return reader.header


def _opens_the_article(line: Line) -> bool:
    labels = (
        wording.CITATION_LABEL,
        wording.ABSTRACT_LABEL,
        wording.KEYWORDS_LABEL,
        wording.OTHER_ARTICLES_LABEL,
    )
    if any(label.match(line.text) for label in labels) or line.runs[0].itemprop == "articleBody":
        return True
    if len(line.text) < _SHORTEST_PROSE and not (line.text.endswith(".") and line.text.count(" ") > 5):
        return False
    return not (
        any(run.itemprop == "author" or _is_author_link(run) for run in line.runs)
        or wording.AUTHORS_LABEL.match(line.text)
        or wording.SUPERVISORS_LABEL.match(line.text)
        or wording.ISSUE_LINE.search(line.text)
        or looks_like_name(line.text.split(",")[0])
        or (not line.text.endswith(".") and not line.is_italic)
    )


def _is_author_link(run: Run) -> bool:
    return run.link is not None and wording.AUTHOR_ADDRESS.search(run.link.attrs.sget("href")) is not None


def _cells(line: Line) -> list[_Cell]:
    cells = []
    for _, group in groupby(line.runs, key=lambda run: (run.link or run.element).mem_id):
        runs = list(group)
        if len(runs) > 1 and _is_author_link(runs[0]):
            runs = _name_in_a_link(runs)
        href = runs[0].link.attrs.sget("href") if runs[0].link else ""
        itemprop = next((run.itemprop for run in runs if run.itemprop), None)
        for part in _SEPARATOR.split(clean("".join(run.text for run in runs))):
            if text := (part or "").lstrip(_PUNCTUATION).rstrip(" ,;/›→"):
                cells.append(_Cell(text, href, itemprop))
    return cells


def _name_in_a_link(runs: list[Run]) -> list[Run]:
    """A link to a profile may also hold an avatar's letters, a footnote mark or a position."""
    kept = []
    for _, group in groupby(runs, key=lambda run: run.element.mem_id):
        part = list(group)
        text = clean("".join(run.text for run in part))
        is_avatar = not kept and len(text) <= 2 and text.isalpha() and text.isupper()
        if not (is_avatar or text.isdigit() or (kept and _describes_a_person(text))):
            kept += [*part, part[-1]._replace(text=" ")]
    return kept or runs


def _describes_a_person(text: str) -> bool:
    return bool(wording.POSITION.search(text) or wording.INSTITUTION.search(text))


class _Reader:
    """Takes the cells in order. A label decides what the cells after it are."""

    def __init__(self, header: Header, citation: Citation | None) -> None:
        self.header = header
        self._citation = citation
        self._label: re.Pattern[str] | None = None

    def read(self, cell: _Cell) -> None:
        text = self._after_label(cell.text)
        if not text:
            return
        header = self.header
        author_link = wording.AUTHOR_ADDRESS.search(cell.href)
        if self._label is wording.SECTION_LABEL:
            header.labelled_section, self._label = header.labelled_section or text, None
        elif date := iso_date(text) if DATE.fullmatch(text) else None:
            header.date, self._label = header.date or date, None
        elif author_link and not wording.CONTROL.match(text):
            self._add(Person(text.split(",")[0], author_link[1]))
        elif names := self._names(text, marked=cell.itemprop == "author"):
            for name in names:
                self._add(Person(name))
        elif header.unlabelled_section is None and self._may_be_section(text, cell):
            header.unlabelled_section = text

    def _after_label(self, text: str) -> str:
        for label in (wording.AUTHORS_LABEL, wording.SUPERVISORS_LABEL, wording.SECTION_LABEL):
            if found := label.match(text):
                if text.startswith("(") and self.header.authors:
                    self.header.supervisors.append(self.header.authors.pop())
                else:
                    self._label = label
                return text[found.end() :].lstrip(_PUNCTUATION)
        return text

    def _names(self, text: str, *, marked: bool) -> list[str]:
        parts = (part.strip() for part in re.split(r"[,;]| и |^и ", text))
        return [part for part in parts if part and self._is_name(part, marked=marked)]

    def _is_name(self, text: str, *, marked: bool) -> bool:
        if looks_like_name(text):
            expected = marked or self._label is not None or self._citation is None or self._is_cited(text)
            unlisted = self._citation is not None and bool(self.header.authors)
            return (
                (expected or unlisted)
                and not wording.SITE_NAME.search(text)
                and not wording.INSTITUTION.search(text)
            )
        return " " not in text and text[0].isupper() and (marked or self._is_cited(text))

    def _is_cited(self, name: str) -> bool:
        return self._citation is not None and self._citation.names(name)

    def _add(self, person: Person) -> None:
        header = self.header
        supervises = self._label is wording.SUPERVISORS_LABEL and not (
            header.supervisors and self._is_cited(person.name)
        )
        people = header.supervisors if supervises else header.authors
        if not any(_is_repeat(person, earlier) for earlier in people):
            people.append(person)

    def _may_be_section(self, text: str, cell: _Cell) -> bool:
        if _SECTION_ADDRESS.search(cell.href) and not wording.CONTROL.match(text):
            return True
        follows_a_person = self.header.authors or self.header.supervisors
        return (
            2 < len(text) <= _LONGEST_SECTION
            and text[0].isupper()
            and not re.search(r"[\d@№]|:$|^(?:DOI|ORCID|УДК|ISSN)\b", text)
            and not cell.href.startswith(("mailto:", "tel:"))
            and not re.search(r"/orgs?/|share", cell.href)
            and not wording.CONTROL.match(text)
            and not re.fullmatch(r"(?i)(?:журнал )?\W?молодой уч[её]ный\W?", text)
            and not (follows_a_person and _describes_a_person(text))
        )


def _is_repeat(person: Person, earlier: Person) -> bool:
    """Responsive layouts print the byline twice. Namesakes differ in their ids."""
    if person.id and earlier.id:
        return person.id == earlier.id
    return person.name == earlier.name and same_person(person.name, earlier.name)
