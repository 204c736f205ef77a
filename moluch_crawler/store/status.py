"""Reads what a collection holds, what is queued, what went wrong, and whether the harvest is complete."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, is_dataclass, replace
from enum import StrEnum
from typing import Any, cast

from sqlalchemy import ColumnElement, exists, func, select

from moluch_crawler.record import ALL_FIELDS, FIELDS
from moluch_crawler.store.audits import AuditResult, load_audits
from moluch_crawler.store.crawls import FULL_TEXT, IS_ALIVE, SELECTORS, Phase, load_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.issues import Completeness, issue_years
from moluch_crawler.store.items import Items
from moluch_crawler.store.journals import JournalStatus, statuses
from moluch_crawler.store.statistics import Counts, YearStatus, cached_counts, read_counts
from moluch_crawler.store.tables import (
    IN_A_JOURNAL,
    LISTED_BUT_MISSING,
    State,
    Via,
    crawls,
    items,
    journal_articles,
    journals,
    pages,
    runs,
)
from moluch_crawler.utils.console import clipped, counted, first_sentence, printable
from moluch_crawler.utils.credentials import masked, masked_argument
from moluch_crawler.utils.urls import Kind

_LAST_RUNS = 20

_NARROWING_ARGUMENTS = ("match", "years", "issues")
_HOLDS_ARTICLES = (Kind.ISSUE, Kind.ARTICLE)
_MAX_MESSAGE_LENGTH = 500


@dataclass(frozen=True, slots=True)
class IncompleteIssue:
    """Describes an issue that has fewer articles stored than it should."""

    site: str
    issue: int | None
    """This is None only for a declared journal's listing whose URL has no single number."""
    year: int | None
    listed: int
    """This is how many articles the issue's page links to. An issue that lists none is incomplete too."""
    stored: int
    waiting: int
    """This many are not yet fetched, or outside the years asked for. They alone do not make an issue incomplete."""
    listing: str | None = None
    """This is the issue's page, for a journal whose issues have no running numbers."""
    evidence: list[str] = field(default_factory=list)
    """These are the findings of the completeness checks."""


@dataclass(frozen=True, slots=True)
class CrawlStatus:
    """Describes one crawl, which is a spider with its start URLs."""

    id: int
    spider: str
    start_urls: list[str]
    phase: str
    """This is unfinished, refreshing or finished."""
    pages: dict[str, int]
    """This has the number of pages for every state."""
    has_issues: bool = False
    """This says whether it crawls a journal whose listings show what it should hold."""
    items: int = 0
    """This is how many items other than articles the spider has yielded."""
    audit: AuditResult | None = None
    """This is None if the spider has no completeness checks, or its last run did not reach the end."""


class Trouble(StrEnum):
    """Says what is wrong with a page."""

    FAILED = "failed"
    REJECTED = "rejected"
    """Its record broke the schema."""
    GIVEN_UP = "given_up"
    MISSING = "missing"
    """An issue lists the article, but the site does not have it."""


@dataclass(frozen=True, slots=True)
class ProblemPage:
    """Describes a page that failed, or a listed article that is missing."""

    crawl_id: int
    url: str
    trouble: Trouble
    reason: str
    status: int | None
    """This is the HTTP status, if there was a response."""
    rejected: dict[str, Any] | None
    """This is the record that broke the schema."""


@dataclass(frozen=True, slots=True)
class RunStatus:
    """Describes one run of a crawl."""

    id: int
    crawl_id: int
    spider: str
    mode: str
    """This is starts, resumes, updates or refreshes."""
    arguments: dict[str, str]
    started_at: str
    ended_at: str | None
    outcome: str
    """This is finished, stopped, failed, running or killed."""
    message: str | None
    fetched: int
    stored: int
    """`fetched` and `stored` are saved every few seconds, so a run that has not ended may have done more."""


@dataclass(frozen=True, slots=True)
class Status:
    """Holds everything that `scrapy status` shows. Its fields are the keys of `status --json`."""

    database: str
    """This is the database's location, without the password."""
    articles: int
    years: list[YearStatus]
    """These are in rising order, and the articles with no year come last."""
    filled: dict[str, int]
    """For each field, this is how many articles have it."""
    incomplete_issues: list[IncompleteIssue]
    crawls: list[CrawlStatus]
    problems: list[ProblemPage]
    runs: list[RunStatus]
    """These are the last twenty, newest first."""
    selectors: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each site, these are the selectors from the user's file."""
    journals: list[JournalStatus] = field(default_factory=list)
    """These are the journals of `scrapy crawl journal`."""
    incomplete: str | None = None
    """This says why the collection is incomplete, or is None if nothing is known to be missing."""


@dataclass(frozen=True, slots=True)
class EmptyCrawls:
    """Lists the crawls and journals that stored nothing, such as mistyped ones, and that another run has followed.

    `status` and the report leave them out. Their rows stay, so running one again brings it back.
    """

    crawls: set[int]
    journals: dict[int, str]
    """This has each journal's URL by its id."""
    runs: set[int]


class RunHistory:
    """Works out from the history of runs which crawls count, and whether they have completed the collection.

    Every command that reads the collection uses this, so it queries `pages` only where the runs leave a doubt.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._crawls = database.rows(select(*crawls.c["id", "spider", "start_urls", "phase"]).order_by("id"))
        columns = runs.c["id", "crawl_id", "started_at", "ended_at", "outcome", "stored"]
        self._runs = database.rows(select(*columns, IS_ALIVE.label("is_alive")).order_by(runs.c.id))
        self._runs_of: defaultdict[int, list[Any]] = defaultdict(list)
        for run in self._runs:
            self._runs_of[run.crawl_id].append(run)
        self.empty_crawls = self._find_empty_crawls()

    def why_incomplete(self) -> str | None:
        """Return the reason in one line, or None if nothing is known to be missing."""
        if not (reasons := list(self._reasons())):
            return None
        others = (
            f", and {counted(len(reasons) - 1, 'other harvest')} may lack articles too" if reasons[1:] else ""
        )
        return printable(masked(reasons[0])) + others

    def _find_empty_crawls(self) -> EmptyCrawls:
        if not self._runs:
            return EmptyCrawls(set(), {}, set())
        # With several workers, the latest runs are all those that overlap the newest.
        *earlier, newest = self._runs
        since = newest.started_at
        latest = {newest.id, *(run.id for run in earlier if run.is_alive or (run.ended_at or "") > since)}
        empty_journals = self._empty_journals(latest)
        urls = set(empty_journals.values())
        empty_crawls = {
            crawl.id
            for crawl in self._crawls
            if (own := self._runs_of[crawl.id])
            and not any(run.id in latest or run.stored for run in own)
            and ((crawl.start_urls and urls.issuperset(crawl.start_urls)) or not self._has_stored(crawl.id))
        }
        tried = select(pages.c.run_id).where(IN_A_JOURNAL, pages.c.journal_id.in_(empty_journals)).distinct()
        of_empty_journals = set(self._database.scalars(tried)) if empty_journals else set()
        hidden_runs = {
            run.id
            for run in self._runs
            if run.crawl_id in empty_crawls or (run.id in of_empty_journals and not run.stored)
        }
        return EmptyCrawls(empty_crawls, empty_journals, hidden_runs)

    def _has_stored(self, crawl_id: int) -> bool:
        """Return whether the crawl has an item, an article, or a page beyond its start pages."""
        is_beyond_the_start = (pages.c.via != Via.START) & (pages.c.kind != Kind.SITEMAP)
        counts = pages.c.article_key.is_not(None) | ((pages.c.state == State.DONE) & is_beyond_the_start)
        has = self._database.has
        return has(items, items.c.crawl_id == crawl_id) or has(pages, pages.c.crawl_id == crawl_id, counts)

    def _empty_journals(self, latest: set[int]) -> dict[int, str]:
        """Return the journals with no sign of an article, except those of the latest runs or still in the queue."""
        own_pages = exists().where(IN_A_JOURNAL, pages.c.journal_id == journals.c.id)
        empty = select(
            *journals.c["id", "address", "expected", "shortfalls"],
            own_pages.where(pages.c.run_id.in_(latest)).label("is_latest"),
            own_pages.where(pages.c.state.in_([State.QUEUED, State.LEASED])).label("is_waiting"),
        ).where(~exists().where(journal_articles.c.journal_id == journals.c.id))
        return {
            row.id: row.address
            for row in self._database.rows(empty)
            if not (row.expected or row.is_latest or (row.is_waiting and not row.shortfalls))
        }

    def _reasons(self) -> Iterator[str]:
        query = select(*journals.c["id", "address", "is_finished", "shortfalls"]).order_by(journals.c.id)
        rows = [row for row in self._database.rows(query) if row.id not in self.empty_crawls.journals]
        of_journals = [f"{row.address} : {row.shortfalls[0]}" for row in rows if row.shortfalls]
        for crawl in self._crawls[::-1]:
            own = [run for run in self._runs_of[crawl.id] if run.id not in self.empty_crawls.runs]
            if own and (fault := self._why_crawl_is_incomplete(crawl, own, of_journals)):
                start = f" of {crawl.start_urls[0]}" if len(crawl.start_urls) == 1 else ""
                yield f"the {crawl.spider} crawl{start} {fault}"
                if crawl.spider == "journal":
                    # The journals are parts of that harvest, and so do not count as others.
                    rows = []
        # `crawl journal` is one crawl for all journals, and its last run covers only those that it named.
        for row in rows:
            if row.shortfalls:
                yield f"the journal at {row.address} may lack articles ({_shortened(row.shortfalls[0])})"
            elif not row.is_finished:
                yield f"the journal at {row.address} is not finished"

    def _why_crawl_is_incomplete(self, crawl: Any, own_runs: list[Any], told: list[str]) -> str | None:
        """Say why the crawl is incomplete. Return None if it is complete, or failed for a reason in `told`."""
        if any(run.is_alive for run in own_runs):
            return "is still running"
        last = own_runs[-1]
        [(message, arguments)] = self._database.rows(
            select(runs.c.message, runs.c.arguments).where(runs.c.id == last.id)
        )
        if last.outcome == "failed":
            return None if any(each in message for each in told) else f"failed ({_shortened(message)})"
        # Another worker may have finished the crawl after this one ended.
        if last.outcome != "finished" and crawl.phase != Phase.FINISHED:
            return f"was {last.outcome or 'killed'} before its end"
        limits = [f"{name}={arguments[name]}" for name in _NARROWING_ARGUMENTS if arguments.get(name)]
        if limits and self._has_held_articles(crawl.id):
            return f"fetched only the articles for {' '.join(limits)}"
        return None

    def _has_held_articles(self, crawl_id: int) -> bool:
        if cached := cached_counts(self._database):
            return any(
                each[:2] == (crawl_id, State.HELD) and each[2] in _HOLDS_ARTICLES for each in cached.pages
            )
        is_held = (pages.c.state == State.HELD) & pages.c.kind.in_(_HOLDS_ARTICLES)
        return self._database.has(pages, pages.c.crawl_id == crawl_id, is_held)


def _shortened(message: str) -> str:
    """Return the first sentence of a message, for a warning of one line. `status` shows all of it."""
    return clipped(first_sentence(masked(message)), _MAX_MESSAGE_LENGTH)


def read_status(database: Database) -> Status:
    """Return the collection's status, with any credentials in it masked."""
    fields = ALL_FIELDS if load_state(database, FULL_TEXT) else FIELDS
    totals = read_counts(database)
    years = [replace(year, filled={name: year.filled[name] for name in fields}) for year in totals.years]
    history = RunHistory(database)
    hidden = history.empty_crawls
    results = {crawl: result for crawl, result in load_audits(database).items() if crawl not in hidden.crawls}
    status = Status(
        database=str(database.location),
        articles=sum(year.articles for year in years),
        years=years,
        filled={name: sum(year.filled[name] for year in years) for name in fields},
        incomplete_issues=_incomplete_issues(database, totals, results),
        crawls=_crawls(database, totals, results, hidden),
        problems=_problems(database, hidden),
        runs=_runs(database, hidden),
        selectors=load_state(database, SELECTORS) or {},
        journals=[
            each for each in statuses(database) if each.stored or each.address not in hidden.journals.values()
        ],
        incomplete=history.why_incomplete(),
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
    database: Database, totals: Counts, results: dict[int, AuditResult]
) -> list[IncompleteIssue]:
    """Return the issues with fewer articles stored than listed, and those in which the checks found some missing."""
    year_of = issue_years(database)
    short = {
        (each.site, each.listing or each.issue): each
        for result in results.values()
        for each in result.with_missing_articles()
        if each.listing or each.issue
    }
    counts = {(each.site, each.listing or each.issue): each for each in totals.issues}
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
    database: Database, totals: Counts, results: dict[int, AuditResult], hidden: EmptyCrawls
) -> list[CrawlStatus]:
    counts: Counter[tuple[int, str]] = Counter()
    with_issues = set()
    for crawl_id, state, kind, count in totals.pages:
        counts[crawl_id, state] += count
        if kind not in (Kind.PAGE, Kind.REQUEST):
            with_issues.add(crawl_id)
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
            row.id in with_issues,
            Items(database, row.id, 0).count(),
            results.get(row.id),
        )
        for row in database.rows(select(crawls).order_by(crawls.c.id))
        if row.id not in hidden.crawls
    ]


def _of_journals(hidden: EmptyCrawls) -> ColumnElement[bool]:
    return IN_A_JOURNAL & pages.c.journal_id.in_(hidden.journals)


def _problems(database: Database, hidden: EmptyCrawls) -> list[ProblemPage]:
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
            query.where(has_failed | LISTED_BUT_MISSING).order_by(pages.c.id)
        )
    ]


def _runs(database: Database, hidden: EmptyCrawls) -> list[RunStatus]:
    query = (
        select(runs, crawls.c.spider, IS_ALIVE.label("is_alive"))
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
