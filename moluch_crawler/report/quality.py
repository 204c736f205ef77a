"""A collection's status, cut down to what fits on a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from moluch_crawler.store.status import ProblemPage, Trouble
from moluch_crawler.store.tallies import YearStatus

_MOST_COLUMNS = 22
_YEARS_TO_A_COLUMN = (1, 2, 5, 10, 20, 50, 100)
_EXAMPLES = 3


@dataclass(slots=True)
class Years:
    label: str
    years: list[int | None] = field(default_factory=list)
    """Those that have articles."""
    articles: int = 0
    filled: Counter[str] = field(default_factory=Counter)


@dataclass(slots=True)
class Failure:
    trouble: Trouble
    reason: str
    pages: int = 0
    examples: list[str] = field(default_factory=list)


def year_columns(years: Sequence[YearStatus]) -> list[Years]:
    """Evenly spaced, so that an empty year shows as a gap. A long span has several years to a column."""
    dated = [each.year for each in years if each.year is not None]
    first, last = min(dated, default=1), max(dated, default=0)
    width = next((n for n in _YEARS_TO_A_COLUMN if last // n - first // n < _MOST_COLUMNS), last + 1)
    columns: dict[int | None, Years] = {
        index: Years(span(max(index * width, first), min((index + 1) * width - 1, last)))
        for index in range(first // width, last // width + 1)
    }
    for each in years:
        column = columns.setdefault(None if each.year is None else each.year // width, Years("No year"))
        column.years.append(each.year)
        column.articles += each.articles
        column.filled.update(each.filled)
    return list(columns.values())


def span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"


def failures(problems: Sequence[ProblemPage]) -> list[Failure]:
    """By reason, the commonest first."""
    groups: dict[tuple[Trouble, str], Failure] = {}
    for page in problems:
        group = groups.setdefault((page.trouble, page.reason), Failure(page.trouble, page.reason))
        group.pages += 1
        if len(group.examples) < _EXAMPLES:
            group.examples.append(page.url)
    return sorted(groups.values(), key=lambda group: -group.pages)
