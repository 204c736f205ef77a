"""A numbered list of references after GOST R 7.0.100-2018 or 7.0.5-2008, as plain text."""

import re
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, NamedTuple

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
_STANDARD = re.compile(r"(gost|гост)[\W_]*([rр][\W_]*)?")


class Style(NamedTuple):
    heading: Callable[[Reference], str]
    """The names that an entry opens with, if any."""
    describe: Callable[[Reference], str]


def style_named(name: str) -> Style:
    """By the standard's number, its year, or both."""
    typed = re.sub("[–—]", "-", _STANDARD.sub("", name.strip().lower()))
    for known, style in _STYLES.items():
        if typed in (known, *known.split("-")):
            return style
    raise WrongUsage(f"There is no style {name!r}. Choose {' or '.join(_STYLES)}.")


class GostExporter(ReferenceExporter):
    def __init__(self, file: BinaryIO, *, style: str = "7.0.100", **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        self.style = style_named(style)
        self._number = 0

    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A numbered list cannot be appended to. Replace the file with -O.")

    def export_item(self, item: Any) -> None:
        self.add(self.reference_of(item))

    def add(self, reference: Reference) -> None:
        self._number += 1
        self.write(f"{self._number}. {self.style.describe(reference)}\n")


def _description(reference: Reference) -> str:
    """GOST R 7.0.100-2018."""
    numbers = [_labelled("DOI", reference.doi), _labelled("EDN", reference.edn)]
    issn, imprint = _labelled("ISSN", reference.issn), _imprint(reference)
    if reference.container or reference.kind in (None, "article"):
        medium = _joined(" // ", _MEDIUM, reference.container)
        rest = [*numbers, medium, imprint, *_place(reference), issn, _address(reference)]
    else:
        series = reference.series and f"({reference.series})"
        rest = [imprint, *_place(reference), series, issn, *numbers, _address(reference), _MEDIUM]
    return " — ".join(_with_full_stop(area) for area in (_title_area(reference), *rest) if area)


def _title_area(reference: Reference) -> str:
    authors = reference.authors
    named = authors if len(authors) <= _MOST_AUTHORS_NAMED else authors[:_MOST_AUTHORS_WITH_HEADING]
    title = _joined(" = ", reference.title, reference.translated_title)
    area = _with_responsible(title + _genre(reference), reference, named, has_more=len(named) < len(authors))
    return _under(_first_author(reference), area)


def _first_author(reference: Reference) -> str:
    return "".join(_joined(", ", name.family, name.initials) for name in _leading(reference)[:1])


def _short_reference(reference: Reference) -> str:
    """GOST R 7.0.5-2008: no dashes and no medium, and the heading's names are not repeated."""
    heading = _all_authors(reference)
    named = [] if heading else reference.authors[:1]
    area = _with_responsible(reference.title + _genre(reference), reference, named, has_more=bool(named))
    areas = [
        _joined(" // ", _under(heading, area), reference.container),
        _imprint(reference),
        *_place(reference),
        reference.series and f"({reference.series})",
        _labelled("DOI", reference.doi),
        _labelled("EDN", reference.edn),
        _address(reference),
    ]
    return " ".join(_with_full_stop(area) for area in areas if area)


def _all_authors(reference: Reference) -> str:
    return ", ".join(_joined(" ", name.family, name.initials, name.suffix) for name in _leading(reference))


_STYLES = {
    "7.0.100-2018": Style(_first_author, _description),
    "7.0.5-2008": Style(_all_authors, _short_reference),
}


def _leading(reference: Reference) -> list[Name]:
    """A work of more authors is entered under its title."""
    return reference.authors if len(reference.authors) <= _MOST_AUTHORS_WITH_HEADING else []


def _under(heading: str, area: str) -> str:
    return f"{_with_full_stop(heading)} {area}" if heading else area


def _genre(reference: Reference) -> str:
    is_unsaid = reference.genre and not _NAMES_ITS_GENRE.search(reference.title)
    return f" : {reference.genre.lower()}" if is_unsaid else ""


def _with_responsible(title: str, reference: Reference, named: Sequence[Name], *, has_more: bool) -> str:
    people = ", ".join(map(_signature, named))
    if has_more:
        people += " [и др.]" if CYRILLIC.search(title + people) else " [et al.]"
    institution = reference.publisher if reference.type in _OF_INSTITUTIONS else ""
    responsible = _joined(" ; ", people, institution)
    return f"{title} / {responsible}" if responsible else title


def _imprint(reference: Reference) -> str:
    """A journal is cited without its publisher."""
    publisher = "" if reference.kind in ("article", *_OF_INSTITUTIONS) else reference.publisher
    return _joined(", ", publisher, reference.year)


def _labelled(label: str, value: str) -> str:
    return value and f"{label} {value}"


def _place(reference: Reference) -> list[str]:
    """Volume, number and pages, labelled in the journal's language."""
    russian = reference.is_russian
    volume_label, number_label, pages_label = ("Т.", "№", "С.") if russian else ("Vol.", "no.", "P.")
    volume = reference.volume and f"{volume_label} {reference.volume}"
    number = reference.cited_number and f"{number_label} {reference.cited_number}"
    is_running = reference.citing.has_running_numbers or reference.issue != reference.number
    if reference.number and reference.issue and is_running:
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
    return _joined(" ", name.initials, name.family, name.suffix)


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))


def _with_full_stop(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."
