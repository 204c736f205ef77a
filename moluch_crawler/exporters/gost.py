"""A numbered list of references after GOST R 7.0.100-2018, as plain text."""

import re
from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.name_words import CYRILLIC
from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import Reference, ReferenceExporter

_MOST_AUTHORS_WITH_HEADING = 3
_MOST_AUTHORS_NAMED = 4
_MEDIUM = "Текст : электронный"
_OF_INSTITUTIONS = ("thesis", "report")
_NAMES_ITS_GENRE = re.compile(
    r"(^|[:.(] ?)(автореф|дисс?(\.|ертаци)|отч[её]т\b|препринт\b|(thesis|report|preprint|dataset)\b)",
    re.IGNORECASE,
)


class GostExporter(ReferenceExporter):
    _number = 0

    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A numbered list cannot be appended to. Replace the file with -O.")

    def export_item(self, item: Any) -> None:
        self._number += 1
        self.write(f"{self._number}. {_description(self.reference_of(item))}\n")


def _description(reference: Reference) -> str:
    numbers = [_labelled("DOI", reference.doi), _labelled("EDN", reference.edn)]
    issn, imprint = _labelled("ISSN", reference.issn), _imprint(reference)
    if reference.container or reference.kind in (None, "article"):
        medium = " // ".join(filter(None, [_MEDIUM, reference.container]))
        rest = [*numbers, medium, imprint, *_place(reference), issn, _address(reference)]
    else:
        series = reference.series and f"({reference.series})"
        rest = [imprint, *_place(reference), series, issn, *numbers, _address(reference), _MEDIUM]
    return " — ".join(_with_full_stop(area) for area in (_title_area(reference), *rest) if area)


def _title_area(reference: Reference) -> str:
    area = " = ".join(filter(None, [reference.title, reference.translated_title]))
    if reference.genre and not _NAMES_ITS_GENRE.search(reference.title):
        area += f" : {reference.genre.lower()}"
    authors = reference.authors
    named = authors if len(authors) <= _MOST_AUTHORS_NAMED else authors[:_MOST_AUTHORS_WITH_HEADING]
    people = ", ".join(map(_signature, named))
    if len(named) < len(authors):
        people += " [и др.]" if CYRILLIC.search(area + people) else " [et al.]"
    institution = reference.publisher if reference.type in _OF_INSTITUTIONS else ""
    if responsible := " ; ".join(filter(None, [people, institution])):
        area += f" / {responsible}"
    if not 0 < len(authors) <= _MOST_AUTHORS_WITH_HEADING:
        return area
    heading = ", ".join(part for part in (authors[0].family, authors[0].initials) if part)
    return f"{_with_full_stop(heading)} {area}"


def _imprint(reference: Reference) -> str:
    """A journal is cited without its publisher."""
    publisher = "" if reference.kind in ("article", *_OF_INSTITUTIONS) else reference.publisher
    return ", ".join(filter(None, [publisher, *map(str, reference.issued[:1])]))


def _labelled(label: str, value: str) -> str:
    return value and f"{label} {value}"


def _place(reference: Reference) -> list[str]:
    """Volume, number and pages, labelled in the journal's language."""
    russian = reference.is_russian
    volume_label, number_label, pages_label = ("Т.", "№", "С.") if russian else ("Vol.", "no.", "P.")
    volume = reference.volume and f"{volume_label} {reference.volume}"
    number = reference.cited_number and f"{number_label} {reference.cited_number}"
    if (
        reference.number
        and reference.issue
        and (reference.citing.has_running_numbers or reference.issue != reference.number)
    ):
        number += f" ({reference.issue})"
    pages = reference.pages and f"{pages_label} {reference.pages}"
    if reference.page_count:
        pages = f"{reference.page_count} {pages_label.lower()}"
    if reference.citing.has_running_numbers:
        return [number, volume, pages]
    return [f"{volume}, {number}" if volume and number else volume or number[:1].upper() + number[1:], pages]


def _address(reference: Reference) -> str:
    if not reference.url:
        return ""
    day = ".".join(f"{part:02}" for part in reversed(reference.accessed))
    return f"URL: {reference.url}" + (f" (дата обращения: {day})" if day else "")


def _signature(name: Name) -> str:
    return " ".join(part for part in (name.initials, name.family, name.suffix) if part)


def _with_full_stop(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."
