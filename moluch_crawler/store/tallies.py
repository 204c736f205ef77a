"""The counts for which every article or page is read. SQLite keeps them from a run's end until either table changes."""

from collections import Counter, defaultdict
from dataclasses import astuple, dataclass
from functools import reduce
from operator import add

from sqlalchemy import ColumnElement, case, delete, func, insert, select

from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.store import issues
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles, is_filled, pages, tallies

# Those of a release with other fields are not found.
_NAME = " ".join(ALL_FIELDS)


@dataclass(frozen=True, slots=True)
class YearStatus:
    year: int | None
    articles: int
    filled: dict[str, int]
    """For each field, how many of the year's articles have it."""


@dataclass(frozen=True, slots=True)
class Tallies:
    years: list[YearStatus]
    issues: list[issues.Completeness]
    pages: list[tuple[int, str, str, int]]
    """How many, by crawl, state and kind."""


def read_tallies(database: Database) -> Tallies:
    return cached_tallies(database) or _count(database)


def cached_tallies(database: Database) -> Tallies | None:
    stored = select(tallies.c.value).where(tallies.c.name == _NAME)
    kept = None if database.is_shared else database.scalar(stored)
    if not kept:
        return None
    years, of_issues, of_pages = kept
    return Tallies(
        [YearStatus(*each) for each in years],
        [issues.Completeness(*each) for each in of_issues],
        list(map(tuple, of_pages)),
    )


def keep_tallies(database: Database) -> None:
    """Not in PostgreSQL, where another worker may be changing what is counted."""
    if not database.is_shared:
        with database.transaction():
            # First, as it takes the lock.
            database.change(delete(tallies))
            database.change(insert(tallies).values(name=_NAME, value=astuple(_count(database))))


def _count(database: Database) -> Tallies:
    grouping = pages.c["crawl_id", "state", "kind"]
    of_pages = database.rows(select(*grouping, func.count()).group_by(*grouping))
    return Tallies(years_of(database, ALL_FIELDS), issues.completeness(database), list(map(tuple, of_pages)))


def years_of(
    database: Database, fields: tuple[str, ...], *conditions: ColumnElement[bool]
) -> list[YearStatus]:
    # One number for an article's filled fields. The OFFSET keeps SQLite from sorting the fields themselves.
    bits = reduce(add, (case((is_filled(name), 1 << at), else_=0) for at, name in enumerate(fields)))
    each = select(articles.c.year, bits.label("bits")).where(*conditions).offset(0).subquery()
    totals: Counter[int | None] = Counter()
    filled: dict[int | None, dict[str, int]] = defaultdict(lambda: dict.fromkeys(fields, 0))
    for year, pattern, count in database.rows(select(each, func.count()).group_by(*each.c)):
        totals[year] += count
        for at, name in enumerate(fields):
            filled[year][name] += count * (pattern >> at & 1)
    in_order = sorted(totals, key=lambda year: (year is None, year))
    return [YearStatus(year, totals[year], filled[year]) for year in in_order]
