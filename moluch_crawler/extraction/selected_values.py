"""A field's value from the texts that a selector matched, cleaned and typed as the record wants it."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.dates import iso_date_in, parse_date
from moluch_crawler.extraction.toolkit.identifiers import (
    bare_doi,
    bare_issn,
    doi_in,
    edn_in,
    orcid_in,
    udc_in,
)
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.kinds import type_named
from moluch_crawler.extraction.toolkit.languages import language_code
from moluch_crawler.extraction.toolkit.names import Person
from moluch_crawler.record import LIST_FIELDS

_RANGE = r"([a-z]?\d{1,9}|[ivxlc]{1,9}\b)(?: ?[-–—−]{1,2} ?([a-z]?\d{1,9}|[ivxlc]{1,9}\b))?"
_PAGES = re.compile(
    rf"(?:^(?=\S+(?: ?[-–—−]+ ?\S+)?$)|\b(?:[сc]|стр|страницы|pp?|pages?)\b[.:]? ?){_RANGE}", re.I
)
_NUMBER = r"\.?:? ?(\d+(?:[./–-]\d+)?|[IVXL]+\b)"
_VOLUME = re.compile(rf"\b(?:том|т|vol(?:ume)?){_NUMBER}", re.I)
_ISSUE = re.compile(rf"(?:№|\b(?:выпуск|вып|номер|no|number|issue)){_NUMBER}", re.I)
_RUNNING_NUMBER = re.compile(r"№ ?[\d.]+ ?\((\d{1,3})(?:\.\d+)?\)")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_LAST_NUMBER = re.compile(r"[/=](\d+)/?$")


def value_of(field: str, texts: Iterable[str]) -> Any:
    """A list has a value for each text. Any other field takes the first text that can be its value."""
    read = _READERS.get(field, str)
    if field not in LIST_FIELDS:
        return next(filter(None, map(read, texts)), None)
    if field == "author_ids":
        ids = [read(text) or None for text in texts]
        return ids if any(ids) else []
    items = [item for text in texts if any(map(str.isalnum, item := text.strip(" ,;")))]
    if field.startswith("keywords") and len(items) == 1 and labels.KEYWORDS.match(items[0]):
        return split_keywords(labels.KEYWORDS.strip(items[0]))
    return list(map(read, items))


def _year(text: str) -> int | None:
    if found := _YEAR.search(text):
        return int(found[0])
    return dated.year if (dated := parse_date(text)) else None


def _date(text: str) -> str | None:
    return iso_date_in(text) or (dated.iso() if (dated := parse_date(text)) else None)


def _pages(text: str) -> str | None:
    found = _PAGES.search(text[:200])
    return "-".join(filter(None, found.groups())) if found else None


def _part(*patterns: re.Pattern[str]) -> Callable[[str], str]:
    """What the first pattern that is found in the text captures, or else all of the text."""
    return lambda text: next((found[1] for pattern in patterns if (found := pattern.search(text))), text)


_READERS: dict[str, Callable[[str], Any]] = {
    "authors": Person,
    "author_ids": lambda text: orcid_in(text) or _part(_LAST_NUMBER)(text),
    "section": labels.SECTION.strip,
    "abstract": labels.ABSTRACT.strip,
    "abstract_en": labels.ABSTRACT.strip,
    "year": _year,
    "issue": _part(_RUNNING_NUMBER, _ISSUE),
    "number": _part(_ISSUE),
    "volume": _part(_VOLUME),
    "pages": _pages,
    "published": _date,
    "doi": lambda text: bare_doi(text) or doi_in(text),
    "language": language_code,
    "type": type_named,
    "issn": bare_issn,
    "udc": lambda text: udc_in(text) or text,
    "edn": lambda text: edn_in(text) or text,
}
