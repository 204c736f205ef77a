"""When a work appeared, among the dates of its deposit, embargo and digitising."""

import re

from moluch_crawler.extraction.toolkit.dates import Dated, parse_date
from moluch_crawler.sources.oai.elements import Elements

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_PACIFIC_MIDNIGHT = re.compile(r"-01T0[78]:00:00Z")
_NO_DATE_OF_THE_WORK = re.compile(r"embargo|withheld|^\d{5}-|access|available|digiti[sz]ed|updated", re.I)


def own_dates(elements: Elements) -> list[Dated]:
    """The earliest year first. DSpace gives the moments of its deposit and release under the same name."""
    values = elements.all("issued") or elements.all("date") or elements.all("created")
    texts = [value.text for value in values if not _NO_DATE_OF_THE_WORK.search(value.text)]
    moments = [text for text in texts if _MOMENT.match(text)]
    days = [text for text in texts if not _MOMENT.match(text) and parse_date(text)]
    of_deposit = {moment[:10] for moment in moments}
    # Exactly two moments are those of its deposit and release, and neither is the work's.
    last_moment = moments[-1:] if len(moments) != 2 else []
    own = [day for day in days if day not in of_deposit] or days or last_moment
    return sorted(filter(None, map(_unpadded, own)), key=lambda dated: dated.year)


def day_published(dates: list[Dated], year: int | None) -> str | None:
    """A day years after the issue's `year` is that on which its back numbers went online."""
    near = (each for each in dates if each.year == dates[0].year and year and abs(each.year - year) <= 1)
    return next(filter(None, map(Dated.iso, near)), None)


def _unpadded(text: str) -> Dated | None:
    """A bare year is often written as 1 January, and in Digital Commons a month as its first day."""
    dated = parse_date(text)
    is_padded = dated and ((dated.month, dated.day) == (1, 1) or _PACIFIC_MIDNIGHT.search(text))
    return Dated(dated.year) if dated and is_padded else dated
