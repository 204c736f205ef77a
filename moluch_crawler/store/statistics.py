"""Counts articles and pages for `status` and the report, and caches the counts."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from enum import IntEnum, auto
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, delete, func, insert, select

from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.store.connection import scratch_database
from moluch_crawler.store.database import Database
from moluch_crawler.store.issues import Completeness, completeness
from moluch_crawler.store.search.tokens import keyword_key, keyword_words
from moluch_crawler.store.tables import articles, is_filled, pages, tallies
from moluch_crawler.utils.text import fold

_IN_MEMORY = 50_000
_TABLES = """
CREATE TABLE mentions (facet, key, spelling, year, articles);
CREATE TABLE totals (facet, key, articles);
"""
_LEADING = "SELECT key, articles FROM totals WHERE facet = ? ORDER BY articles DESC, key LIMIT ?"
_COUNTED = ("year", "keywords", "authors", "author_ids", "affiliations", "section", "journal", "site")


class Facet(IntEnum):
    KEYWORD = auto()
    AUTHOR = auto()
    SECTION = auto()
    JOURNAL = auto()
    SITE = auto()
    ORGANISATION = auto()


class Count(NamedTuple):
    name: str
    articles: int


class Split(NamedTuple):
    key: str
    earlier: int
    later: int


class Census:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def distinct(self, facet: Facet) -> int:
        return int(self._run("SELECT count(*) FROM totals WHERE facet = ?", (facet,)).fetchone()[0])

    def leading(self, facet: Facet, limit: int) -> list[Count]:
        return [Count(self.spelling(facet, key), count) for key, count in self._run(_LEADING, (facet, limit))]

    def leading_by_year(self, facet: Facet, limit: int) -> list[tuple[str, dict[int | None, int]]]:
        by_year = "SELECT year, sum(articles) FROM mentions WHERE facet = ? AND key = ? GROUP BY year"
        return [
            (self.spelling(facet, key), dict(self._run(by_year, (facet, key))))
            for key, _ in self._run(_LEADING, (facet, limit))
        ]

    def spelling(self, facet: Facet, key: str) -> str:
        """The commonest."""
        query = (
            "SELECT spelling FROM mentions WHERE facet = ? AND key = ? "
            "GROUP BY spelling ORDER BY sum(articles) DESC, spelling DESC"
        )
        return str(self._run(query, (facet, key)).fetchone()[0])

    def keywords_split_at(self, year: int, at_least: int) -> list[Split]:
        """The keywords of `at_least` dated articles: how many are before `year`, and how many not."""
        query = (
            "SELECT key, sum(articles * (year < ?1)), sum(articles * (year >= ?1)) FROM mentions "
            "WHERE facet = ?2 AND year IS NOT NULL GROUP BY key HAVING sum(articles) >= ?3"
        )
        return list(map(Split._make, self._run(query, (year, Facet.KEYWORD, at_least))))


@contextmanager
def take_census(database: Database, *conditions: ColumnElement[bool]) -> Iterator[Census]:
    query = select(*articles.c[_COUNTED]).where(*conditions)
    with scratch_database(_TABLES) as connection:
        counts: Counter[tuple[Any, ...]] = Counter()

        def spill() -> None:
            rows = ((*mention, count) for mention, count in counts.items())
            connection.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", rows)
            counts.clear()

        for row in database.stream(query):
            counts.update(_mentions(*row))
            if len(counts) > _IN_MEMORY:
                spill()
        spill()
        connection.execute("CREATE INDEX mentions_by_key ON mentions (facet, key, year, articles)")
        connection.execute("INSERT INTO totals SELECT facet, key, sum(articles) FROM mentions GROUP BY 1, 2")
        yield Census(connection)


def _mentions(
    year: int | None,
    keywords: list[str],
    authors: list[str],
    author_ids: list[str | None],
    affiliations: list[str],
    section: str | None,
    journal: str | None,
    site: str,
) -> Iterator[tuple[Any, ...]]:
    """Each thing once for an article. Plain integers, which SQLite binds faster than an enumeration's."""
    for key, keyword in {keyword_key(keyword): keyword for keyword in keywords}.items():
        yield Facet.KEYWORD.value, key, keyword, year
    ids = iter(author_ids)
    for key, author in {_person(name, next(ids, None), site): name for name in authors}.items():
        yield Facet.AUTHOR.value, key, author, None
    for key, organisation in {" ".join(keyword_words(name)): name for name in affiliations}.items():
        yield Facet.ORGANISATION.value, key, organisation, None
    for facet, name in ((Facet.SECTION, section), (Facet.JOURNAL, journal), (Facet.SITE, site)):
        if name:
            yield facet.value, fold(name), name, year


def _person(name: str, author_id: str | None, site: str) -> str:
    """A site's own number means nothing on another site. An ORCID holds everywhere."""
    if author_id is None:
        return fold(name)
    return f"/{site}/{author_id}" if author_id.isdigit() else f"/{author_id}"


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
    issues: list[Completeness]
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
        [Completeness(*each) for each in of_issues],
        list(map(tuple, of_pages)),
    )


def cache_counts(database: Database) -> None:
    """Not in PostgreSQL, where another worker may be changing what is counted."""
    if not database.is_shared:
        with database.transaction():
            # First, as it takes the lock.
            database.change(delete(tallies))
            database.change(insert(tallies).values(name=_NAME, value=astuple(_count(database))))


def _count(database: Database) -> Tallies:
    grouping = pages.c["crawl_id", "state", "kind"]
    of_pages = database.rows(select(*grouping, func.count()).group_by(*grouping))
    return Tallies(years_of(database, ALL_FIELDS), completeness(database), list(map(tuple, of_pages)))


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
