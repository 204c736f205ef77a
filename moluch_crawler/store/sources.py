"""Lists the journals and other sites that a collection was harvested from, and says how far each has come."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from moluch_crawler.errors import Cause
from moluch_crawler.store.audits import AuditResult, Grade, load_audits
from moluch_crawler.store.connection import Now
from moluch_crawler.store.crawls import IS_ALIVE, Phase
from moluch_crawler.store.database import Database
from moluch_crawler.store.status import RunHistory
from moluch_crawler.store.tables import (
    HAS_ENDED,
    IN_A_JOURNAL,
    State,
    articles,
    crawls,
    hosts,
    in_state,
    journal_articles,
    journals,
    labels,
    pages,
    runs,
)

ANY_JOURNAL = "journal"
"""This is the name of the spider whose one crawl holds many journals."""
_SCOPE_ARGUMENTS = ("years", "issues", "match")
_LASTING_ARGUMENTS = (*_SCOPE_ARGUMENTS, "order", "topic", "follow", "browser")


class Standing(StrEnum):
    """Says how the last harvest of a source ended."""

    RUNNING = "running"
    COMPLETE = "complete"
    UNFINISHED = "unfinished"
    INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Source:
    """Represents one journal of `crawl journal`, or one crawl of any other spider."""

    spider: str
    id: int
    """This is the journal's id, or else the crawl's."""
    urls: tuple[str, ...]
    arguments: dict[str, str]
    """With these, a crawl of the URLs resumes or updates the source."""
    standing: Standing
    problem: str | None = None
    expected: int | None = None
    can_accept: bool = False
    """The checks have found articles missing, which `accept_shortfall` would accept."""
    has_accepted: bool = False


class Holdings(NamedTuple):
    """Says what a source has given, and the most common reason why its pages failed."""

    name: str | None
    articles: int
    cause: Cause | None
    has_answered: bool
    """This is false if no request got an HTTP response."""


class Activity(NamedTuple):
    """Holds the figures that show a crawl's progress."""

    articles: int
    queued: int
    is_paused: bool


def read_sources(database: Database) -> list[Source]:
    """Return the sources, those that need attention first, without the mistyped ones that another run has followed."""
    hidden = RunHistory(database).empty_crawls
    history = database.rows(select(runs, IS_ALIVE.label("is_alive")).order_by(runs.c.id.desc()))
    audits, sources = load_audits(database), []
    for crawl in database.rows(select(crawls).order_by(crawls.c.id.desc())):
        own = [run for run in history if run.crawl_id == crawl.id]
        if crawl.spider == ANY_JOURNAL:
            is_running = any(run.is_alive for run in own)
            sources += [each for each in _journals(database, is_running) if each.id not in hidden.journals]
        elif own and crawl.id not in hidden.crawls:
            sources.append(_crawl(crawl, own, audits.get(crawl.id)))
    return sorted(sources, key=lambda each: each.standing is Standing.COMPLETE)


def _journals(database: Database, is_running: bool) -> Iterator[Source]:
    for row in database.rows(select(journals).order_by(journals.c.id.desc())):
        last = row.progress.get("current", {})
        arguments = {"set": row.set_spec, "via": last.get("via"), "enrich": last.get("enriches") and "1"}
        if is_running and not row.is_finished:
            standing = Standing.RUNNING
        elif row.shortfalls:
            standing = Standing.INCOMPLETE
        else:
            standing = Standing.COMPLETE if row.is_finished else Standing.UNFINISHED
        given = {name: value for name, value in arguments.items() if value}
        yield Source(
            ANY_JOURNAL,
            row.id,
            (row.address,),
            given,
            standing,
            problem="\n".join(row.shortfalls),
            expected=row.expected,
            can_accept=row.is_finished and bool(row.shortfalls),
            has_accepted=bool(row.progress.get("accepted")),
        )


def _crawl(crawl: Any, latest_first: list[Any], audit: AuditResult | None) -> Source:
    last = latest_first[0]
    arguments = {name: last.arguments[name] for name in _LASTING_ARGUMENTS if last.arguments.get(name)}
    # A narrower run does not make the earlier, finished ones any less worth updating.
    scopes = [run.arguments for run in latest_first[::-1] if run is last or run.outcome == "finished"]
    if any(not each.keys() & _SCOPE_ARGUMENTS for each in scopes):
        arguments = {name: value for name, value in arguments.items() if name not in _SCOPE_ARGUMENTS}
    elif arguments.keys() & _SCOPE_ARGUMENTS == {"years"}:
        asked = (each["years"] for each in scopes if each.keys() & _SCOPE_ARGUMENTS == {"years"})
        arguments["years"] = ",".join(dict.fromkeys(part for each in asked for part in each.split(",")))
    if any(run.is_alive for run in latest_first):
        standing = Standing.RUNNING
    elif last.outcome == "failed":
        standing = Standing.INCOMPLETE
    elif last.outcome == "finished" or (last.outcome and crawl.phase == Phase.FINISHED):
        standing = Standing.COMPLETE
    else:
        standing = Standing.UNFINISHED
    problem = last.message if standing is Standing.INCOMPLETE else None
    can_accept = bool(problem and audit and audit.graded(Grade.SHORTFALL))
    has_accepted = bool(audit and audit.graded(Grade.ACCEPTED))
    return Source(
        crawl.spider,
        crawl.id,
        tuple(crawl.start_urls),
        arguments,
        standing,
        problem,
        None,
        can_accept,
        has_accepted,
    )


def holdings_of(database: Database, source: Source) -> Holdings:
    """Count a source's articles, and look up its name and why its pages failed."""
    its_pages: ColumnElement[bool]
    if source.spider == ANY_JOURNAL:
        its_pages = IN_A_JOURNAL & (pages.c.journal_id == source.id)
        keys = select(journal_articles.c.article_key).where(journal_articles.c.journal_id == source.id)
    else:
        its_pages = pages.c.crawl_id == source.id
        keys = select(pages.c.article_key).where(its_pages, pages.c.article_key.is_not(None)).distinct()
    sample = select(articles.c.journal).where(articles.c.key.in_(keys.limit(50)))
    names = set(filter(None, database.scalars(sample)))
    count = database.count(keys.subquery())
    # A journal's first requests are skipped when they fail, since another strategy may still work.
    has_failed = pages.c.state.in_([State.FAILED, State.GIVEN_UP]) if count else HAS_ENDED
    causes = select(pages.c.cause).where(its_pages, has_failed, pages.c.cause.is_not(None))
    most_common = causes.group_by(pages.c.cause).order_by(func.count().desc())
    return Holdings(
        names.pop() if len(names) == 1 else None,
        count,
        database.scalar(most_common) if source.standing is Standing.INCOMPLETE else None,
        database.has(pages, its_pages, pages.c.status.is_not(None)),
    )


def count_stored_since(database: Database, seconds: float) -> int:
    """Count the articles that were first stored at or after this time, without reading the wide table."""
    return database.count(labels, labels.c.first_stored_at >= int(seconds * 10**6))


def read_activity(database: Database) -> Activity:
    """Return the number of articles, the number of pages that the running crawls have queued, and whether one waits."""
    is_running = pages.c.crawl_id.in_(select(runs.c.crawl_id).where(IS_ALIVE))
    return Activity(
        database.count(articles),
        database.count(pages, in_state(State.QUEUED), is_running),
        database.has(hosts, hosts.c.paused_until > Now()),
    )
