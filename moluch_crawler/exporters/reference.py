"""Turns a record into the bibliographic reference that the RIS, BibTeX, CSL, Scopus and GOST exporters write."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.exporters.base import TextExporter, cell_text, digest
from moluch_crawler.extraction.name_parts import CYRILLIC, Name, split_names
from moluch_crawler.record import OAI, WORK_TYPES
from moluch_crawler.store.identity import place_in_archive
from moluch_crawler.utils.text import ascii_words
from moluch_crawler.utils.urls import is_web_url

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")
_PAGE_RANGE = re.compile(r"(\w+) ?[-‐‑–—]+ ?(\w+)")
_STANDALONE_TYPES = ("book", "thesis", "report")
_GENRES: dict[str | None, tuple[str, str]] = {
    "thesis": ("Диссертация", "Thesis"),
    "report": ("Отчет", "Report"),
    "preprint": ("Препринт", "Preprint"),
    "dataset": ("Набор данных", "Dataset"),
}


@dataclass(slots=True)
class Reference:
    """The bibliographic data of one record.

    Each text is one line, and is empty if the record lacks it. A date is (year, month, day), or a prefix of that.
    """

    key: str
    is_moluch: bool
    """Whether it is of «Молодой учёный», whose issues have two numbers, and whose volumes are parts of an issue."""
    type: str | None
    authors: list[Name]
    author_ids: list[str]
    """There is one for each author. It is empty if the record has none."""
    affiliations: list[str]
    keywords: list[str]
    references: list[str]
    issued: tuple[int, ...]
    accessed: tuple[int, ...]
    title: str
    journal: str
    volume: str
    number: str
    issue: str
    pages: str
    section: str
    abstract: str
    language: str
    doi: str
    url: str
    issn: str
    udc: str
    edn: str
    publisher: str
    license: str
    title_en: str
    pdf_url: str

    @property
    def year(self) -> str:
        return str(self.issued[0]) if self.issued else ""

    @property
    def kind(self) -> str | None:
        """The type to cite the work as. A work of unknown type that appeared in a journal is an article."""
        return self.type or ("article" if self.journal or self.is_moluch else None)

    @property
    def container(self) -> str:
        """The journal, proceedings or book that the work is part of, or the repository that holds it."""
        return "" if self.type in _STANDALONE_TYPES else self.journal

    @property
    def series(self) -> str:
        return self.journal if self.type in _STANDALONE_TYPES and self.journal != self.title else ""

    @property
    def translated_title(self) -> str:
        return "" if self.title_en.casefold() == self.title.casefold() else self.title_en

    @property
    def is_russian(self) -> bool:
        return self.is_moluch or bool(CYRILLIC.search(self.container or self.title))

    @property
    def genre(self) -> str:
        """The type of work as a word in the title's language. The record does not give a thesis's degree."""
        russian, english = _GENRES.get(self.type, ("", ""))
        return russian if CYRILLIC.search(self.title) else english

    @property
    def page_count(self) -> str:
        """The length of a book, thesis or report, if ``pages`` is a single number."""
        return self.pages if self.type in _STANDALONE_TYPES and self.pages.isdecimal() else ""

    @property
    def cited_number(self) -> str:
        """The issue number to cite: the one within the year, or else the running one."""
        return self.number or self.issue

    @property
    def page_range(self) -> tuple[str, ...]:
        """The first and the last page, or all of ``pages`` if that is not a simple range."""
        if self.page_count:
            return ()
        match = _PAGE_RANGE.fullmatch(self.pages)
        return match.groups() if match else (self.pages,)


_TEXT_FIELDS = [name for name, kind in Reference.__annotations__.items() if kind is str and name != "key"]


class ReferenceExporter(TextExporter):
    """The base class of exporters that write bibliographic references.

    ``fields_to_export`` chooses fields here too, but cannot rename them, as the format names them.
    """

    def reference_of(self, item: Any) -> Reference:
        """Return the reference to an item, with only the fields that are exported."""
        whole: Mapping[str, Any] = item if type(item) is dict else dict(ItemAdapter(item))
        return reference_to(whole, self.fields_to_export)


def reference_to(whole: Mapping[str, Any], fields: Iterable[str] | None = None) -> Reference:
    """Return the reference to a record. With `fields`, all other fields are empty.

    The key, the type and the order of names always come from the whole record.
    """
    chosen = {name: whole.get(name) for name in fields} if fields else dict(whole)
    if whole.get("source") == OAI and not is_web_url(_line(whole.get("url"))):
        # A reference manager would offer the entry's identifier as a link.
        chosen.pop("url", None)
    is_moluch = whole.get("source") == "moluch"
    ids = chain(map(_line, _listed(chosen.get("author_ids"))), repeat(""))
    printed = [pair for pair in zip(map(_line, _listed(whole.get("authors"))), ids, strict=False) if pair[0]]
    authors = split_names(
        [name for name, _ in printed],
        surname_first=is_moluch,
        others=_lines(whole.get("supervisors")),
        citation=_line(whole.get("citation")),
    )
    shown = [at for at, name in enumerate(authors) if name.family and "authors" in chosen]
    return Reference(
        key=_citation_key(whole, authors),
        is_moluch=is_moluch,
        # A user's pipeline may have a `type` of its own.
        type=whole["type"] if whole.get("type") in WORK_TYPES else None,
        affiliations=_lines(chosen.get("affiliations")),
        authors=[authors[at] for at in shown],
        author_ids=[printed[at][1] for at in shown],
        keywords=_lines(chosen.get("keywords")),
        references=_lines(chosen.get("references")),
        issued=_issued(_date(chosen.get("year")), _date(chosen.get("published"))),
        accessed=_date(chosen.get("fetched_at")),
        **{name: _line(chosen.get(name)) for name in _TEXT_FIELDS},
    )


def _citation_key(record: Mapping[str, Any], authors: list[Name]) -> str:
    """Return a key such as ivanova2018-55012. It is unique without depending on other articles."""
    surname = _in_ascii(authors[0].family) if authors else ""
    year = "".join(map(str, _date(record.get("year"))))
    place = place_in_archive(record)
    unique_part = place[1] if place else digest(_line(record.get("doi")).lower() or _line(record.get("url")))
    return f"{surname or 'article'}{year}-{unique_part}"


@lru_cache(maxsize=2**12)
def _in_ascii(surname: str) -> str:
    return "".join(ascii_words(surname.partition(" (")[0]))[:24]


def _issued(year: tuple[int, ...], published: tuple[int, ...]) -> tuple[int, ...]:
    """Return the date to cite. That is the issue's year, even if the article went online the December before."""
    return published if not year or published[:1] == year else year


def _date(value: Any) -> tuple[int, ...]:
    return _date_in(cell_text(value)[: len("2000-01-01")])


@lru_cache(maxsize=2**12)
def _date_in(text: str) -> tuple[int, ...]:
    if match := _DATE.match(text):
        parts = tuple(int(part) for part in match.groups() if part)
        with suppress(ValueError):
            date(*(*parts, 1, 1)[:3])
            return parts
    return ()


def _line(value: Any) -> str:
    """Return a value as one line, as a line break would start a new field in RIS or a new entry in a list."""
    if value is None:
        return ""
    text = value if type(value) is str else cell_text(value)
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(_CONTROL.sub(" ", text).split())


def _listed(values: Any) -> Sequence[Any]:
    return values if isinstance(values, list | tuple) else [values] if values else []


def _lines(values: Any) -> list[str]:
    return [line for line in map(_line, _listed(values)) if line]
