"""The exporters of a bibliography after GOST R 7.0.100-2018 or 7.0.5-2008, as plain text or as a Word file."""

import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any, BinaryIO, NamedTuple

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt
from docx.text.paragraph import Paragraph

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import refuse_appending
from moluch_crawler.exporters.files import mark_unedited
from moluch_crawler.exporters.reference import Reference, ReferenceExporter
from moluch_crawler.extraction.name_parts import CYRILLIC, Name
from moluch_crawler.utils.text import ascii_words, fit_for_xml

_MAX_AUTHORS_WITH_HEADING = 3
_MAX_AUTHORS_NAMED = 4
_MEDIUM = "Текст : электронный"
_INSTITUTIONAL_TYPES = ("thesis", "report")
_NAMES_ITS_GENRE = re.compile(
    r"(^|[:.(] ?)(автореф|дисс?(\.|ертаци)|отч[её]т\b|препринт\b|(thesis|report|preprint|dataset)\b)",
    re.IGNORECASE,
)
_STANDARD_PREFIX = re.compile(r"(gost|гост)[\W_]*([rр][\W_]*)?")

_DOCUMENT_HEADING = "Список литературы"
_NO_BREAK_SPACE = re.compile(
    r"""[ ](?:
        (?=(?:[-–—:;=]|//?)[ ])                         # A line must not start with a separator,
      | (?<=\b[A-ZА-ЯЁӘҒҚҢӨҰҮІЇЄЎ]\.[ ])                # end with an initial, «Т.» or «С.»,
      | (?<=[a-zа-яё][ ])(?=[A-ZА-ЯЁӘҒҚҢӨҰҮІЇЄЎ]\.)     # part a surname from the initials after it,
      | (?<=№[ ]) | (?<=\bno\.[ ]) | (?<=\bNo\.[ ]) | (?<=\bVol\.[ ]) | (?<=\bISSN[ ]) | (?<=\bEDN[ ])
      | (?<=[0-9][ ])(?=[сp]\.|\([0-9])                 # or part a number from its label.
      | (?=др\.\]|al\.\])
    )""",
    re.VERBOSE,
)

# This includes the letters of other Cyrillic alphabets, which Unicode puts after я.
_CYRILLIC_ORDER = "аәбвгґғдђеєжзиӣіїйјкқлљмнњңоөпрстћуўӯұүфхҳһцчҷџшщъыьэюя"
_RANKS = {letter: chr(ord("!") + rank) for rank, letter in enumerate(_CYRILLIC_ORDER)}
_LATIN_LOOKALIKES = str.maketrans("ABCEHKMOPTXËaceopxyë", "АВСЕНКМОРТХЁасеорхуё")
_WORD = re.compile(r"[0-9]+|[^\W0-9_]+")
_IGNORED_IN_SORTING = re.compile("['’ʻʼ\u00ad\u0301]")
_NUMBER, _CYRILLIC, _LATIN, _OTHER = "0123"


class Style(NamedTuple):
    """The functions that format an entry under one GOST standard."""

    heading: Callable[[Reference], str]
    """Returns the names that an entry opens with, if any."""
    describe: Callable[[Reference], str]


def style_named(name: str) -> Style:
    """Return the style that the user named by the standard's number, its year, or both."""
    typed = re.sub("[–—]", "-", _STANDARD_PREFIX.sub("", name.strip().lower()))
    for known, style in _STYLES.items():
        if typed in (known, *known.split("-")):
            return style
    raise WrongUsage(f"There is no style {name!r}. Choose {' or '.join(_STYLES)}.")


class GostExporter(ReferenceExporter):
    """Writes a numbered bibliography as plain text, in alphabetical order."""

    def __init__(self, file: BinaryIO, *, style: str = "7.0.100", **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        self.style = style_named(style)
        self._entries: list[tuple[str, str]] = []

    def start_exporting(self) -> None:
        refuse_appending(self.file, "A numbered list")

    def export_item(self, item: Any) -> None:
        reference = self.reference_of(item)
        entry = self.style.describe(reference)
        self._entries.append((alphabetical(self.style.heading(reference), reference.title, entry), entry))

    def finish_exporting(self) -> None:
        for number, (_, entry) in enumerate(sorted(self._entries), 1):
            self.write(f"{number}. {entry}\n")


def _full_description(reference: Reference) -> str:
    """Format an entry after GOST R 7.0.100-2018."""
    numbers = [_labelled("DOI", reference.doi), _labelled("EDN", reference.edn)]
    issn, details = _labelled("ISSN", reference.issn), _publication_details(reference)
    if reference.container or reference.kind in (None, "article"):
        medium = _joined(" // ", _MEDIUM, reference.container)
        rest = [*numbers, medium, details, *_volume_and_pages(reference), issn, _url_area(reference)]
    else:
        series = reference.series and f"({reference.series})"
        rest = [details, *_volume_and_pages(reference), series, issn, *numbers, _url_area(reference), _MEDIUM]
    return " — ".join(_with_full_stop(area) for area in (_title_area(reference), *rest) if area)


def _title_area(reference: Reference) -> str:
    authors = reference.authors
    named = authors if len(authors) <= _MAX_AUTHORS_NAMED else authors[:_MAX_AUTHORS_WITH_HEADING]
    title = _joined(" = ", reference.title, reference.translated_title)
    area = _with_responsible(title + _genre(reference), reference, named, has_more=len(named) < len(authors))
    return _with_heading(_first_author(reference), area)


def _first_author(reference: Reference) -> str:
    return "".join(_joined(", ", name.family, name.initials) for name in _heading_authors(reference)[:1])


def _short_reference(reference: Reference) -> str:
    """Format an entry after GOST R 7.0.5-2008, which has no dashes or medium and does not repeat the authors."""
    heading = _all_authors(reference)
    named = [] if heading else reference.authors[:1]
    area = _with_responsible(reference.title + _genre(reference), reference, named, has_more=bool(named))
    areas = [
        _joined(" // ", _with_heading(heading, area), reference.container),
        _publication_details(reference),
        *_volume_and_pages(reference),
        reference.series and f"({reference.series})",
        _labelled("DOI", reference.doi),
        _labelled("EDN", reference.edn),
        _url_area(reference),
    ]
    return " ".join(_with_full_stop(area) for area in areas if area)


def _all_authors(reference: Reference) -> str:
    return ", ".join(
        _joined(" ", name.family, name.initials, name.suffix) for name in _heading_authors(reference)
    )


_STYLES = {
    "7.0.100-2018": Style(_first_author, _full_description),
    "7.0.5-2008": Style(_all_authors, _short_reference),
}


def _heading_authors(reference: Reference) -> list[Name]:
    """Return the authors for an entry's heading. A work with over three is entered under its title."""
    return reference.authors if len(reference.authors) <= _MAX_AUTHORS_WITH_HEADING else []


def _with_heading(heading: str, area: str) -> str:
    return f"{_with_full_stop(heading)} {area}" if heading else area


def _genre(reference: Reference) -> str:
    """Return the type of work to put after the title, unless the title already says it."""
    is_needed = reference.genre and not _NAMES_ITS_GENRE.search(reference.title)
    return f" : {reference.genre.lower()}" if is_needed else ""


def _with_responsible(title: str, reference: Reference, named: Sequence[Name], *, has_more: bool) -> str:
    """Add the statement of responsibility to a title: the authors, and the institution of a thesis or report."""
    people = ", ".join(map(_initials_first, named))
    if has_more:
        people += " [и др.]" if CYRILLIC.search(title + people) else " [et al.]"
    institution = reference.publisher if reference.type in _INSTITUTIONAL_TYPES else ""
    responsible = _joined(" ; ", people, institution)
    return f"{title} / {responsible}" if responsible else title


def _publication_details(reference: Reference) -> str:
    """Return the publisher and the year. A journal is cited without its publisher."""
    publisher = "" if reference.kind in ("article", *_INSTITUTIONAL_TYPES) else reference.publisher
    return _joined(", ", publisher, reference.year)


def _labelled(label: str, value: str) -> str:
    return value and f"{label} {value}"


def _volume_and_pages(reference: Reference) -> list[str]:
    """Return the volume, number and pages, labelled in the journal's language."""
    russian = reference.is_russian
    volume_label, number_label, pages_label = ("Т.", "№", "С.") if russian else ("Vol.", "no.", "P.")
    volume = reference.volume and f"{volume_label} {reference.volume}"
    number = reference.cited_number and f"{number_label} {reference.cited_number}"
    is_running = reference.is_moluch or reference.issue != reference.number
    if reference.number and reference.issue and is_running:
        number += f" ({reference.issue})"
    pages = reference.pages and f"{pages_label} {reference.pages}"
    if reference.page_count:
        pages = f"{reference.page_count} {pages_label.lower()}"
    if reference.is_moluch:
        return [number, volume, pages]
    return [f"{volume}, {number}" if volume and number else volume or number[:1].upper() + number[1:], pages]


def _url_area(reference: Reference) -> str:
    if not reference.url:
        return ""
    day = ".".join(f"{part:02}" for part in reversed(reference.accessed))
    return f"URL: {reference.url}" + (f" (дата обращения: {day})" if day else "")


def _initials_first(name: Name) -> str:
    return _joined(" ", name.initials, name.family, name.suffix)


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))


def _with_full_stop(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


class DocxExporter(GostExporter):
    """Writes a bibliography for Word, numbered by Word itself, and laid out as in a thesis."""

    def finish_exporting(self) -> None:
        document = _blank_document()
        document.add_heading(_DOCUMENT_HEADING)
        document.add_paragraph(style="List Number")
        # add_paragraph walks the whole document each time, so one paragraph is copied instead.
        template: Any = document.element.body.p_lst[-1]
        for _, entry in sorted(self._entries):
            template.addprevious(paragraph := deepcopy(template))
            Paragraph(paragraph, document).add_run(fit_for_xml(_NO_BREAK_SPACE.sub("\u00a0", entry)))
        document.element.body.remove(template)
        # A zip is written with seeks, which a pipe does not allow.
        document.save(packed := io.BytesIO())
        mark_unedited(packed)
        self.file.write(packed.getvalue())


def _blank_document() -> Document:
    """Return an empty A4 document in 14-point Times New Roman, with one-and-a-half line spacing."""
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin, page.right_margin, page.top_margin, page.bottom_margin = Mm(30), Mm(15), Mm(20), Mm(20)

    text, heading, entry = (document.styles[name] for name in ("Normal", "Heading 1", "List Number"))
    text.font.name, text.font.size = "Times New Roman", Pt(14)
    text.element.rPr.append(OxmlElement("w:lang", {qn("w:val"): "ru-RU"}))
    text.paragraph_format.line_spacing, text.paragraph_format.space_after = 1.5, Pt(0)
    heading.element.remove(heading.element.rPr)
    heading.font.bold = True
    heading.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(0), Pt(14)
    # Justified lines would have wide gaps before each URL, which cannot be broken.
    entry.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.LEFT
    entry.paragraph_format.left_indent, entry.paragraph_format.first_line_indent = Mm(0), Mm(12.5)

    properties = document.core_properties
    properties.title, properties.author, properties.comments = _DOCUMENT_HEADING, "", ""
    properties.created = properties.modified = datetime.now(UTC)
    return document


def alphabetical(*parts: str) -> str:
    """Return a sort key for a Russian bibliography: word by word, Cyrillic before Latin, and ё as е.

    An author's works stay together if the name and the title are separate `parts`.
    """
    texts = [_IGNORED_IN_SORTING.sub("", unicodedata.normalize("NFC", part)) for part in parts if part]
    ranked = [[_word_sort_key(word) for word in _WORD.findall(text)] for text in texts]
    script = next((word[0] for part in ranked for word in part if word[0] != _NUMBER), _OTHER)
    return script + "\n".join(" ".join(part) for part in ranked)


def _word_sort_key(word: str) -> str:
    if word.isdecimal():
        return _NUMBER + word.zfill(12)
    if CYRILLIC.search(word):
        letters = word.translate(_LATIN_LOOKALIKES).lower().replace("ё", "е")
        return _CYRILLIC + "".join(_RANKS.get(letter, chr(0x100) + letter) for letter in letters)
    latin = "".join(ascii_words(word))
    return _LATIN + latin if latin else _OTHER + word.casefold()
