"""Dates as the site prints them."""

import re
from datetime import date

_MONTHS = [
    "января",
    "февраля",
    "марта",
    "апреля",
    "мая",
    "июня",
    "июля",
    "августа",
    "сентября",
    "октября",
    "ноября",
    "декабря",
]
DATE = re.compile(rf"\d\d?\.\d\d\.\d{{4}}|\d{{4}}-\d\d-\d\d|\d\d? (?:{'|'.join(_MONTHS)}) \d{{4}}")


def iso_date(text: str) -> str | None:
    """The first date in the text, if the calendar has it."""
    found = DATE.search(text)
    if not found:
        return None
    parts = re.split(r"[. -]", found[0])
    day, month, year = reversed(parts) if "-" in found[0] else parts
    try:
        return date(
            int(year), int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(day)
        ).isoformat()
    except ValueError:
        return None
