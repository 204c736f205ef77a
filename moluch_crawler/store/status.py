"""What a collection holds, what is queued, and what went wrong. Changes nothing."""

from collections import Counter
from dataclasses import dataclass, field, is_dataclass, replace
from enum import StrEnum
from typing import Any, cast

from sqlalchemy import ColumnElement, func, select

from moluch_crawler.record import ALL_FIELDS, FIELDS
from moluch_crawler.store.audits import AuditResult, load_audits
from moluch_crawler.store.connection import Now
from moluch_crawler.store.crawls import FULL_TEXT, SELECTORS, load_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.issues import Completeness, issue_years
from moluch_crawler.store.items import Items
from moluch_crawler.store.journals import JournalStatus, statuses
from moluch_crawler.store.standing import FalseStarts, Standing
from moluch_crawler.store.statistics import Tallies, YearStatus, read_tallies
from moluch_crawler.store.tables import IN_A_JOURNAL, LISTED_IN_VAIN, State, crawls, pages, runs
from moluch_crawler.utils.credentials import masked, masked_argument
from moluch_crawler.utils.urls import Kind

_LAST_RUNS = 20


@dataclass(frozen=True, slots=True)
class IncompleteIssue:
    site: str
    issue: int | None
    """None only for a declared journal's listing whose address has no one number."""
    year: int | None
    listed: int
    """The articles that the issue's page links to. An issue that lists none is incomplete too."""
    stored: int
    waiting: int
    """Not yet fetched, or outside the years asked for. These alone make no issue incomplete."""
    listing: str | None = None
    """The page, where issues have no running numbers."""
    evidence: list[str] = field(default_factory=list)
    """What the audit has found."""


@dataclass(frozen=True, slots=True)
class CrawlStatus:
    id: int
    spider: str
    start_urls: list[str]
    phase: str
    """unfinished, refreshing or finished."""
    pages: dict[str, int]
    """How many pages are in each state, for every state."""
    has_issues: bool = False
    """Whether it is a journal's, whose listings say what it should hold."""
    items: int = 0
    """Those of a spider's own that are no articles."""
    audit: AuditResult | None = None
    """None if its source has no evidence to go by, or its last run did not come to the end."""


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
    """Both are noted every few seconds, so a run that has not ended may have done more."""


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
    selectors: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each site, those that a file has given."""
    journals: list[JournalStatus] = field(default_factory=list)
    """Those of `scrapy crawl journal`."""
    incomplete: str | None = None
    """Why the collection is incomplete, or None if nothing is known to be missing."""


def read_status(database: Database) -> Status:
    fields = ALL_FIELDS if load_state(database, FULL_TEXT) else FIELDS
    tallies = read_tallies(database)
    years = [replace(year, filled={name: year.filled[name] for name in fields}) for year in tallies.years]
    standing = Standing(database)
    hidden = standing.false_starts
    results = {crawl: result for crawl, result in load_audits(database).items() if crawl not in hidden.crawls}
    status = Status(
        database=str(database.location),
        articles=sum(year.articles for year in years),
        years=years,
        filled={name: sum(year.filled[name] for year in years) for name in fields},
        incomplete_issues=_incomplete_issues(database, tallies, results),
        crawls=_crawls(database, tallies, results, hidden),
        problems=_problems(database, hidden),
        runs=_runs(database, hidden),
        selectors=load_state(database, SELECTORS) or {},
        journals=[
            each for each in statuses(database) if each.stored or each.address not in hidden.journals.values()
        ],
        incomplete=standing.why_incomplete(),
    )
    return cast(Status, _masked(status))


def _masked(value: Any) -> Any:
    """Mask the credentials in every text, as a URL can be in any finding, reason or message."""
    if isinstance(value, str):
        return value if (shown := masked(value)) == value else shown
    if type(value) in (list, tuple):
        return type(value)(map(_masked, value))
    if isinstance(value, dict):
        return {name: _masked(each) for name, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _masked(getattr(value, name)) for name in value.__dataclass_fields__})
    return value


def _incomplete_issues(
    database: Database, tallies: Tallies, results: dict[int, AuditResult]
) -> list[IncompleteIssue]:
    """Those with fewer articles stored than listed, which shows during a crawl too, and those that an audit names."""
    year_of = issue_years(database)
    short = {
        (each.site, each.listing or each.issue): each
        for result in results.values()
        for each in result.lacking()
        if each.listing or each.issue
    }
    counts = {(each.site, each.listing or each.issue): each for each in tallies.issues}
    for place, finding in short.items():
        counts.setdefault(place, Completeness(finding.site, finding.issue, finding.listing, 0, 0, 0, 0))
    incomplete = [
        IncompleteIssue(
            each.site,
            each.issue,
            None if each.listing else year_of.get((each.site, each.issue or 0)),
            each.listed,
            each.stored,
            each.waiting,
            each.listing,
            [evidence.text for evidence in short[place].evidence] if place in short else [],
        )
        for place, each in counts.items()
        if each.is_incomplete or place in short
    ]
    return sorted(incomplete, key=lambda each: (each.site, each.issue or 0, each.listing or ""))


def _crawls(
    database: Database, tallies: Tallies, results: dict[int, AuditResult], hidden: FalseStarts
) -> list[CrawlStatus]:
    counts: Counter[tuple[int, str]] = Counter()
    journals = set()
    for crawl_id, state, kind, count in tallies.pages:
        counts[crawl_id, state] += count
        if kind not in (Kind.PAGE, Kind.REQUEST):
            journals.add(crawl_id)
    if hidden.journals:
        grouping = pages.c["crawl_id", "state"]
        query = select(*grouping, func.count()).where(_of_journals(hidden)).group_by(*grouping)
        counts -= Counter({(crawl_id, state): count for crawl_id, state, count in database.rows(query)})
    return [
        CrawlStatus(
            row.id,
            row.spider,
            [url for url in row.start_urls if url not in hidden.journals.values()],
            row.phase,
            {state.value: counts[row.id, state.value] for state in State},
            row.id in journals,
            Items(database, row.id, 0).count(),
            results.get(row.id),
        )
        for row in database.rows(select(crawls).order_by(crawls.c.id))
        if row.id not in hidden.crawls
    ]


def _of_journals(hidden: FalseStarts) -> ColumnElement[bool]:
    return IN_A_JOURNAL & pages.c.journal_id.in_(hidden.journals)


def _problems(database: Database, hidden: FalseStarts) -> list[ProblemPage]:
    has_failed = pages.c.state.in_([State.FAILED, State.GIVEN_UP])
    query = select(*pages.c["crawl_id", "url", "state", "reason", "status", "rejected"])
    query = query.where(pages.c.crawl_id.not_in(hidden.crawls), ~_of_journals(hidden))
    return [
        ProblemPage(
            crawl_id,
            url,
            Trouble.REJECTED if rejected is not None and state == State.FAILED else Trouble(state),
            reason or "no reason was recorded",
            status,
            rejected,
        )
        for crawl_id, url, state, reason, status, rejected in database.rows(
            query.where(has_failed | LISTED_IN_VAIN).order_by(pages.c.id)
        )
    ]


def _runs(database: Database, hidden: FalseStarts) -> list[RunStatus]:
    query = (
        select(runs, crawls.c.spider, (runs.c.alive_until >= Now()).label("is_alive"))
        .join(crawls, crawls.c.id == runs.c.crawl_id)
        .where(runs.c.id.not_in(hidden.runs))
        .order_by(runs.c.id.desc())
        .limit(_LAST_RUNS)
    )
    return [
        RunStatus(
            row.id,
            row.crawl_id,
            row.spider,
            row.mode,
            {name: masked_argument(name, value) for name, value in row.arguments.items()},
            row.started_at,
            row.ended_at,
            row.outcome or ("running" if row.is_alive else "killed"),
            row.message,
            row.fetched,
            row.stored,
        )
        for row in database.rows(query)
    ]
