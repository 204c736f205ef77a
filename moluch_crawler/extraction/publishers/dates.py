"""When the article came out. The year is the issue's, not that of going online or of being scanned."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from moluch_crawler.extraction.publishers.imprint import masthead
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.tags import Found

_ISSUE_DATE_TAGS = (
    *("citation_publication_date", "citation_cover_date", "citation_date", "citation_year", "eprints.date"),
    *("prism.coverdate", "prism.coverdisplaydate", "dcterms.issued", "dc.date.issued", "dc.issued"),
    "schema:issue datePublished",
)
_OTHER_DATE_TAGS = (
    *("prism.publicationdate", "schema:datePublished", "dc.date", "dcterms.date", "citation_online_date"),
    *("dc.date.created", "dcterms.created", "article:published_time"),
)
_MONTH_NAMES = (
    *("jan|янв|enero", "feb|фев|fév|fev", "mar|мар|mär", "apr|апр|avr|abr", "may|ма[йя]|mai", "jun|июн|juin"),
    *("jul|июл|juil", "aug|авг|août|ago", "sep|сен|set", "oct|окт|okt|out", "nov|ноя", "dec|дек|déc|dez|dic"),
)
_MONTH = re.compile(r"\b(?:" + "|".join(f"({names})" for names in _MONTH_NAMES) + r")[^\W\d]*", re.I)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?!\d)(?:[-/.](\d\d?)(?!\d))?|(\d\d)(\d\d)$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4})")
_YEAR = re.compile(r"(?<![\d-])(?:1[5-9]|20)\d\d(?!\d)|(?<=[a-z]-)(?:19|20)\d\d(?!\d)")
_DATE_LINE = re.compile(
    r"(?:(?:first )?published(?: online| on)?|(?:publication|issue) date|опубликовано"
    r"|^date(?: of publication)?|^year) ?:? (?=\d|\w+\.? \d)",
    re.I,
)
_BARE_DATE = re.compile(r"(?:\d\d? )?(?:[^\W\d]+[/-])?[^\W\d]+\.? (?:\d\d?, )?\d{4}")
_SOLAR_HIJRI_YEARS = range(1280, 1450)


@dataclass(frozen=True, slots=True)
class Dated:
    year: int
    month: int | None = None
    day: int | None = None

    def iso(self) -> str | None:
        try:
            return date(self.year, self.month or 0, self.day or 0).isoformat()
        except ValueError:
            return None


def find_dates(page: Page) -> tuple[Found[int] | None, Found[str] | None]:
    """The year, and the full date from the first source that has one and agrees with the year's source."""
    dates = list(_dates(page))
    if not dates:
        return None, None
    best = dates[0].value
    month = None if (best.month, best.day) == (1, 1) else best.month
    full = (
        Found(iso, found.rule)
        for found in dates
        if (iso := found.value.iso()) and not _is_padded(found)
        if found.value.year == best.year and month in (None, found.value.month)
    )
    exact = best.iso() if "cover" not in dates[0].rule else None
    return Found(best.year, dates[0].rule), next(full, Found(exact, dates[0].rule) if exact else None)


def _is_padded(found: Found[Dated]) -> bool:
    """A bare year is often written as 1 January, and a cover's month as its first day."""
    return found.value.day == 1 and (found.value.month == 1 or "cover" in found.rule)


def _dates(page: Page) -> Iterator[Found[Dated]]:
    yield from _tagged(page, _ISSUE_DATE_TAGS)
    for line in masthead(page):
        if year := re.match(r"vol(?:ume|\.)? ?\d+, ((?:1[6-9]|20)\d\d)\b", line.text, re.I):
            yield Found(Dated(int(year[1])), "year beside the volume")
    yield from _tagged(page, _OTHER_DATE_TAGS)
    for found in page.tags.each(*_ISSUE_DATE_TAGS, *_OTHER_DATE_TAGS):
        if page.language == "fa" and (converted := _from_solar_hijri(found.value)):
            yield Found(converted, found.rule + ", from the Solar Hijri calendar")
    for line in masthead(page):
        label = _DATE_LINE.search(line.text)
        is_bare = _BARE_DATE.fullmatch(line.text) and _MONTH.search(line.text)
        is_issue = re.search(r"\b(?:vol(?:ume)?|issue|том)\b\.? ?\d", line.text, re.I)
        if (label or is_bare or is_issue) and (dated := _parse(line.text[label.end() if label else 0 :])):
            yield Found(Dated(dated.year) if is_issue else dated, "date shown with the title")


def _tagged(page: Page, names: tuple[str, ...]) -> Iterator[Found[Dated]]:
    for group in page.tags.groups(*names):
        # Repositories list the moments of deposit under the same name, before the date of issue.
        for tag in sorted(group.value, key=lambda tag: bool(re.search(r"T\d\d:", tag.value))):
            if dated := _parse(tag.value):
                yield Found(dated, group.rule)


def _parse(text: str) -> Dated | None:
    if match := _YEAR_FIRST.match(text):
        year, month, day = (int(part or 0) for part in (match[1], match[2] or match[4], match[3] or match[5]))
        return Dated(year, month if 1 <= month <= 12 else None, day) if 1500 <= year < 2100 else None
    found = _YEAR.search(text)
    if found is None:
        return None
    year = int(found[0])
    if match := _YEAR_LAST.match(text):
        first, second = int(match[1]), int(match[3])
        if match[2] == "." or first > 12 or first == second:
            return Dated(year, second, first)
        return Dated(year, first, second) if second > 12 else Dated(year)
    months = [month.lastindex for month in _MONTH.finditer(text)]
    days = re.findall(r"(?<![\d:])\d\d?(?![\d:])", text)
    if len(months) != 1:
        return Dated(year)
    return Dated(year, months[0], int(days[0]) if len(days) == 1 else None)


def _from_solar_hijri(text: str) -> Dated | None:
    """Needs the day, as a Persian year spans two of ours. Leap years follow the 33-year cycle."""
    match = _YEAR_FIRST.match(text)
    if match is None or not match[3] or int(match[1]) not in _SOLAR_HIJRI_YEARS:
        return None
    year, month, day = int(match[1]), int(match[2]), int(match[3])
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    days = 365 * (year - 1400) + (8 * year + 21) // 33 - 340 + 30 * (month - 1) + min(month - 1, 6) + day - 1
    converted = date(2021, 3, 21) + timedelta(days)
    return Dated(converted.year, converted.month, converted.day)
