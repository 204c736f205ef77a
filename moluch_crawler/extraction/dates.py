"""This module parses dates as pages and their tags write them."""

import re
from datetime import date
from typing import NamedTuple

_MONTH_NAMES = (
    *("jan|янв|enero", "feb|фев|fév|fev", "mar|мар|mär", "apr|апр|avr|abr", "may|ма[йя]|mai", "jun|июн|juin"),
    *("jul|июл|juil", "aug|авг|août|ago", "sep|сен|set", "oct|окт|okt|out", "nov|ноя", "dec|дек|déc|dez|dic"),
)
MONTH = re.compile(r"\b(?:" + "|".join(f"({names})" for names in _MONTH_NAMES) + r")[^\W\d]*", re.I)
MONTH_NAME = (
    r"(?i:(?:январ|феврал|апрел|июн|июл|сентябр|октябр|ноябр|декабр)[ья]|марта?|августа?|ма[йя]|(?:jan|febr?)(?:uary)?"
    r"|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
)
"""This is stricter than `MONTH`, which also matches words such as "Marine"."""
YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?!\d)(?:[-/.](\d\d?)(?!\d))?|(\d\d)(\d\d)$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4})")
_ANY_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_YEAR = re.compile(r"(?<![\d-])(?:1[5-9]|20)\d\d(?!\d)|(?<=[a-z]-)(?:19|20)\d\d(?!\d)")
DATE = re.compile(
    r"\d\d?\.\d\d\.\d{4}|\d{4}-\d\d-\d\d"
    r"|\d\d? (?:января|февраля|марта|апреля|мая|июня|июля|августа|сентября|октября|ноября|декабря) \d{4}"
)
"""This matches a full date, in the forms that are safe to search for among other words."""


class Dated(NamedTuple):
    """This is a date whose month and day may be unknown."""

    year: int
    month: int | None = None
    day: int | None = None

    def iso(self) -> str | None:
        try:
            return date(self.year, self.month or 0, self.day or 0).isoformat()
        except ValueError:
            return None


def parse_date(text: str) -> Dated | None:
    """Parse as much of a date as is certain: the ambiguous ``03/04/2019`` gives only its year."""
    if match := YEAR_FIRST.match(text):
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
    months = [month.lastindex for month in MONTH.finditer(text)]
    days = re.findall(r"(?<![\d:])\d\d?(?![\d:])", text)
    if len(months) != 1:
        return Dated(year)
    return Dated(year, months[0], int(days[0]) if len(days) == 1 else None)


def year_in(text: str) -> int | None:
    """Return the first year in the text, which need not be part of a date."""
    if found := _ANY_YEAR.search(text):
        return int(found[0])
    return dated.year if (dated := parse_date(text)) else None


def iso_date_in(text: str) -> str | None:
    """Return the first full date in the text in ISO format, if it is a valid date."""
    dated = parse_date(found[0]) if (found := DATE.search(text)) else None
    return dated.iso() if dated else None
