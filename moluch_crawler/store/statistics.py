"""Counts articles and pages for `status` and the report, and caches the counts that `status` needs."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from enum import IntEnum, auto
from functools import reduce
from itertools import chain, repeat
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

_MAX_COUNTS_IN_MEMORY = 50_000
_TABLES = """
CREATE TABLE mentions (facet, key, spelling, year, articles);
CREATE TABLE totals (facet, key, articles);
"""
_MOST_COMMON = "SELECT key, articles FROM totals WHERE facet = ? ORDER BY articles DESC, key LIMIT ?"
_COUNTED = ("year", "keywords", "authors", "author_ids", "affiliations", "section", "journal", "site")

# The key lists the fields, so that counts cached by a release with other fields are not used.
_CACHE_KEY = " ".join(ALL_FIELDS)


class Facet(IntEnum):
    """Names a property by which the report counts articles."""

    KEYWORD = auto()
    AUTHOR = auto()
    SECTION = auto()
    JOURNAL = auto()
    SITE = auto()
    ORGANISATION = auto()


class Count(NamedTuple):
    """Holds a value of a facet and the number of articles that have it."""

    name: str
    articles: int


class Split(NamedTuple):
    """Holds the number of a keyword's articles before a year, and from that year on."""

    key: str
    earlier: int
    later: int


class FacetCounts:
    """Says how many articles have each keyword, author, section, journal, site and organisation."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def distinct(self, facet: Facet) -> int:
        """Return how many different values the facet has."""
        return int(self._run("SELECT count(*) FROM totals WHERE facet = ?", (facet,)).fetchone()[0])

    def most_common(self, facet: Facet, limit: int) -> list[Count]:
        """Return the facet's most common values."""
        return [
            Count(self.spelling(facet, key), count) for key, count in self._run(_MOST_COMMON, (facet, limit))
        ]

    def most_common_by_year(self, facet: Facet, limit: int) -> list[tuple[str, dict[int | None, int]]]:
        """Return the facet's most common values, each with its number of articles by year."""
        by_year = "SELECT year, sum(articles) FROM mentions WHERE facet = ? AND key = ? GROUP BY year"
        return [
            (self.spelling(facet, key), dict(self._run(by_year, (facet, key))))
            for key, _ in self._run(_MOST_COMMON, (facet, limit))
        ]

    def spelling(self, facet: Facet, key: str) -> str:
        """Return the most common spelling of a value."""
        query = (
            "SELECT spelling FROM mentions WHERE facet = ? AND key = ? "
            "GROUP BY spelling ORDER BY sum(articles) DESC, spelling DESC"
        )
        return str(self._run(query, (facet, key)).fetchone()[0])

    def keywords_split_at(self, year: int, at_least: int) -> list[Split]:
        """Count each keyword's articles before `year` and from it on, if it has `at_least` that many with a year."""
        query = (
            "SELECT key, sum(articles * (year < ?1)), sum(articles * (year >= ?1)) FROM mentions "
            "WHERE facet = ?2 AND year IS NOT NULL GROUP BY key HAVING sum(articles) >= ?3"
        )
        return list(map(Split._make, self._run(query, (year, Facet.KEYWORD, at_least))))


@contextmanager
def count_facets(database: Database, *conditions: ColumnElement[bool]) -> Iterator[FacetCounts]:
    """Count the facets of the articles that meet the conditions. The counts are kept in a temporary database."""
    query = select(*articles.c[_COUNTED]).where(*conditions)
    with scratch_database(_TABLES) as connection:
        counts: Counter[tuple[Any, ...]] = Counter()

        def spill() -> None:
            rows = ((*mention, count) for mention, count in counts.items())
            connection.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", rows)
            counts.clear()

        for row in database.stream(query):
            counts.update(_mentions(*row))
            if len(counts) > _MAX_COUNTS_IN_MEMORY:
                spill()
        spill()
        connection.execute("CREATE INDEX mentions_by_key ON mentions (facet, key, year, articles)")
        connection.execute("INSERT INTO totals SELECT facet, key, sum(articles) FROM mentions GROUP BY 1, 2")
        yield FacetCounts(connection)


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
    """Yield each value of an article's facets once. A facet is a plain integer, which SQLite binds faster."""
    for key, keyword in {keyword_key(keyword): keyword for keyword in keywords}.items():
        yield Facet.KEYWORD.value, key, keyword, year
    people = {
        person_key(name, each, site): f"{name} (id {each})" if each else name
        for name, each in zip(authors, chain(author_ids, repeat(None)), strict=False)
    }
    for key, author in people.items():
        yield Facet.AUTHOR.value, key, author, None
    for key, organisation in {organisation_key(name): name for name in affiliations}.items():
        yield Facet.ORGANISATION.value, key, organisation, None
    for facet, name in ((Facet.SECTION, section), (Facet.JOURNAL, journal), (Facet.SITE, site)):
        if name:
            yield facet.value, fold(name), name, year


def organisation_key(name: str) -> str:
    """Return an organisation's key, which ignores capitals, punctuation, and whether «имени» is cut to «им.»."""
    return " ".join("им" if word == "имени" else word for word in keyword_words(name))


def person_key(name: str, author_id: str | None, site: str) -> str:
    """Return an author's key. A site's own number applies only to that site, while an ORCID applies everywhere."""
    if author_id is None:
        return fold(name)
    return f"/{site}/{author_id}" if author_id.isdigit() else f"/{author_id}"


@dataclass(frozen=True, slots=True)
class YearStatus:
    """Holds the number of articles of one year, and how complete their fields are."""

    year: int | None
    articles: int
    filled: dict[str, int]
    """For each field, this is how many of the year's articles have it."""


@dataclass(frozen=True, slots=True)
class Counts:
    """Holds the counts for `status` that take a pass over all articles or pages."""

    years: list[YearStatus]
    issues: list[Completeness]
    pages: list[tuple[int, str, str, int]]
    """Each entry is a crawl's id, a state, a kind, and the number of such pages."""


def read_counts(database: Database) -> Counts:
    """Return the cached counts, or count now if there are none."""
    return cached_counts(database) or _count(database)


def cached_counts(database: Database) -> Counts | None:
    """Return the cached counts, or None if an article or a page has changed since they were made."""
    stored = select(tallies.c.value).where(tallies.c.name == _CACHE_KEY)
    kept = None if database.is_shared else database.scalar(stored)
    if not kept:
        return None
    years, of_issues, of_pages = kept
    return Counts(
        [YearStatus(*each) for each in years],
        [Completeness(*each) for each in of_issues],
        list(map(tuple, of_pages)),
    )


def cache_counts(database: Database) -> None:
    """Count and cache the result. This does nothing in PostgreSQL, where other workers may be changing the rows."""
    if not database.is_shared:
        with database.transaction():
            # The delete comes first, because it takes SQLite's write lock.
            database.change(delete(tallies))
            database.change(insert(tallies).values(name=_CACHE_KEY, value=astuple(_count(database))))


def _count(database: Database) -> Counts:
    grouping = pages.c["crawl_id", "state", "kind"]
    of_pages = database.rows(select(*grouping, func.count()).group_by(*grouping))
    return Counts(years_of(database, ALL_FIELDS), completeness(database), list(map(tuple, of_pages)))


def years_of(
    database: Database, fields: tuple[str, ...], *conditions: ColumnElement[bool]
) -> list[YearStatus]:
    """Count the articles that meet the conditions by year, and how many of them have each of the fields."""
    # Each filled field is one bit of a number. The OFFSET keeps SQLite from sorting the fields themselves.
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
