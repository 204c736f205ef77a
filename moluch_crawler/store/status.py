"""What a collection holds, what is queued, and what went wrong. Changes nothing."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from operator import add
from typing import Any

from sqlalchemy import case, func, select

from moluch_crawler.record import ALL_FIELDS, FIELDS
from moluch_crawler.store import facts, issues
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import Now
from moluch_crawler.store.history import is_filled
from moluch_crawler.store.tables import State, articles, crawls, pages, runs

_LAST_RUNS = 20
_PASSWORD = re.compile(r"(://[^\s/:]*:)[^\s/]+@")


@dataclass(frozen=True, slots=True)
class YearStatus:
    year: int | None
    articles: int
    filled: dict[str, int]
    """For each field, how many of the year's articles have it."""


@dataclass(frozen=True, slots=True)
class IncompleteIssue:
    site: str
    issue: int
    year: int | None
    listed: int
    """The articles that the issue's page links to. An issue that lists none is incomplete too."""
    stored: int
    waiting: int
    """Not yet fetched, or outside the years asked for. These alone make no issue incomplete."""


@dataclass(frozen=True, slots=True)
class CrawlStatus:
    id: int
    spider: str
    start_urls: list[str]
    phase: str
    """unfinished, refreshing or finished."""
    pages: dict[str, int]
    """How many pages are in each state, for every state."""


class Trouble(StrEnum):
    FAILED = "failed"
    REJECTED = "rejected"
    """Its record broke the schema."""
    GIVEN_UP = "given_up"
    MISSING = "missing"
    """An article that its issue lists, and the site does not have."""


@dataclass(frozen=True, slots=True)
class ProblemPage:
    crawl_id: int
    url: str
    trouble: Trouble
    reason: str
    status: int | None
    """The HTTP status, if there was an answer."""
    rejected: dict[str, Any] | None
    """The record that broke the schema."""


@dataclass(frozen=True, slots=True)
class RunStatus:
    id: int
    crawl_id: int
    spider: str
    mode: str
    """starts, resumes, updates or refreshes."""
    arguments: dict[str, str]
    started_at: str
    ended_at: str | None
    outcome: str
    """finished, stopped, failed, running or killed."""
    message: str | None
    fetched: int
    stored: int


@dataclass(frozen=True, slots=True)
class Status:
    database: str
    """Where it is, without the password."""
    articles: int
    years: list[YearStatus]
    """In rising order; articles with no year come last."""
    filled: dict[str, int]
    """For each field, how many articles have it."""
    incomplete_issues: list[IncompleteIssue]
    crawls: list[CrawlStatus]
    problems: list[ProblemPage]
    runs: list[RunStatus]
    """The last twenty, newest first."""


def read_status(database: Database) -> Status:
    fields = ALL_FIELDS if facts.recall(database, facts.FULL_TEXT) else FIELDS
    years = _years(database, fields)
    return Status(
        database=str(database.location),
        articles=sum(year.articles for year in years),
        years=years,
        filled={field: sum(year.filled[field] for year in years) for field in fields},
        incomplete_issues=_incomplete_issues(database),
        crawls=_crawls(database),
        problems=_problems(database),
        runs=_runs(database),
    )


def _years(database: Database, fields: tuple[str, ...]) -> list[YearStatus]:
    # One number for an article's filled fields. The OFFSET keeps SQLite from sorting the fields themselves.
    bits = reduce(add, (case((is_filled(field), 1 << at), else_=0) for at, field in enumerate(fields)))
    each = select(articles.c.year, bits.label("bits")).offset(0).subquery()
    totals: Counter[int | None] = Counter()
    filled: dict[int | None, dict[str, int]] = defaultdict(lambda: dict.fromkeys(fields, 0))
    for year, pattern, count in database.rows(select(each, func.count()).group_by(*each.c)):
        totals[year] += count
        for at, field in enumerate(fields):
            filled[year][field] += count * (pattern >> at & 1)
    in_order = sorted(totals, key=lambda year: (year is None, year))
    return [YearStatus(year, totals[year], filled[year]) for year in in_order]


def _incomplete_issues(database: Database) -> list[IncompleteIssue]:
    year_of = issues.years(database)
    return [
        IncompleteIssue(
            each.site,
            each.issue,
            year_of.get((each.site, each.issue)),
            each.listed,
            each.stored,
            each.waiting,
        )
        for each in issues.completeness(database)
        if each.lacking or not each.listed
    ]


def _crawls(database: Database) -> list[CrawlStatus]:
    tally = select(pages.c.crawl_id, pages.c.state, func.count()).group_by(pages.c.crawl_id, pages.c.state)
    counts = {(crawl_id, state): count for crawl_id, state, count in database.rows(tally)}
    return [
        CrawlStatus(
            row.id,
            row.spider,
            [_masked(url) for url in row.start_urls],
            row.phase,
            {state.value: counts.get((row.id, state.value), 0) for state in State},
        )
        for row in database.rows(select(crawls).order_by(crawls.c.id))
    ]


def _problems(database: Database) -> list[ProblemPage]:
    has_failed = pages.c.state.in_([State.FAILED, State.GIVEN_UP])
    is_lost = (pages.c.state == State.MISSING) & pages.c.listed
    query = select(*pages.c["crawl_id", "url", "state", "reason", "status", "rejected"])
    return [
        ProblemPage(
            crawl_id,
            _masked(url),
            Trouble.REJECTED if rejected is not None and state == State.FAILED else Trouble(state),
            _masked(reason or "no reason was recorded"),
            status,
            rejected
            and {
                name: _masked(value) if isinstance(value, str) else value for name, value in rejected.items()
            },
        )
        for crawl_id, url, state, reason, status, rejected in database.rows(
            query.where(has_failed | is_lost).order_by(pages.c.id)
        )
    ]


def _runs(database: Database) -> list[RunStatus]:
    query = (
        select(runs, crawls.c.spider, (runs.c.alive_until >= Now()).label("is_alive"))
        .join(crawls, crawls.c.id == runs.c.crawl_id)
        .order_by(runs.c.id.desc())
        .limit(_LAST_RUNS)
    )
    return [
        RunStatus(
            row.id,
            row.crawl_id,
            row.spider,
            row.mode,
            {name: _masked(value) for name, value in row.arguments.items()},
            row.started_at,
            row.ended_at,
            row.outcome or ("running" if row.is_alive else "killed"),
            row.message and _masked(row.message),
            row.fetched,
            row.stored,
        )
        for row in database.rows(query)
    ]


def _masked(text: str) -> str:
    """A start address may hold a password."""
    return _PASSWORD.sub(r"\1***@", text)
