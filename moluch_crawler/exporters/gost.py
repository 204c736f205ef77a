"""A numbered list of references after GOST R 7.0.100-2018, as plain text."""

import re
from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import Reference, ReferenceExporter

_MOST_AUTHORS_WITH_HEADING = 3
_MOST_AUTHORS_NAMED = 4
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)


class GostExporter(ReferenceExporter):
    _number = 0

    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A numbered list cannot be appended to. Replace the file with -O.")

    def export_item(self, item: Any) -> None:
        self._number += 1
        self.write(f"{self._number}. {_description(self.reference_of(item))}\n")


def _description(reference: Reference) -> str:
    work = [_title_area(reference), reference.doi and f"DOI {reference.doi}", "Текст : электронный"]
    if reference.journal:
        work[-1] += f" // {reference.journal}"
    year = str(reference.issued[0]) if reference.issued else ""
    areas = [area for area in (*work, year, *_place(reference), _address(reference)) if area]
    return " — ".join(map(_with_full_stop, areas))


def _title_area(reference: Reference) -> str:
    authors = reference.authors
    if not authors:
        return reference.title
    named = authors if len(authors) <= _MOST_AUTHORS_NAMED else authors[:_MOST_AUTHORS_WITH_HEADING]
    area = f"{reference.title} / {', '.join(map(_signature, named))}"
    if len(named) < len(authors):
        area += " [и др.]" if _CYRILLIC.search(area) else " [et al.]"
    if len(authors) > _MOST_AUTHORS_WITH_HEADING:
        return area
    heading = ", ".join(part for part in (authors[0].family, authors[0].initials) if part)
    return f"{_with_full_stop(heading)} {area}"


def _place(reference: Reference) -> list[str]:
    """Volume, number and pages, labelled in the journal's language."""
    russian = reference.citing.is_russian_journal or _CYRILLIC.search(reference.journal or reference.title)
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
