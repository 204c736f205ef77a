"""Which crawls belong to a collection, and whether they have completed it.

Every reading command asks, so these queries read the history of runs, and pages only where that leaves a doubt.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, select

from moluch_crawler.store.connection import Now
from moluch_crawler.store.crawls import Phase
from moluch_crawler.store.database import Database
from moluch_crawler.store.statistics import cached_tallies
from moluch_crawler.store.tables import (
    IN_A_JOURNAL,
    State,
    Via,
    crawls,
    items,
    journal_articles,
    journals,
    pages,
    runs,
)
from moluch_crawler.utils.console import printable
from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.urls import Kind

_NARROWING_ARGUMENTS = ("match", "years", "issues")
_HOLDS_ARTICLES = (Kind.ISSUE, Kind.ARTICLE)
_LONGEST_CAUSE = 200


@dataclass(frozen=True, slots=True)
class FalseStarts:
    """Crawls and journals that stored nothing, such as mistyped ones, and that another run has followed.

    `status` and the report leave them out. Their rows stay, so running one again brings it back.
    """

    crawls: set[int]
    journals: dict[int, str]
    """Each journal's URL, by id."""
    runs: set[int]


class Standing:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._crawls = database.rows(select(*crawls.c["id", "spider", "start_urls", "phase"]).order_by("id"))
        columns = runs.c["id", "crawl_id", "started_at", "ended_at", "outcome", "stored"]
        is_alive = runs.c.outcome.is_(None) & (runs.c.alive_until >= Now())
        self._runs = database.rows(select(*columns, is_alive.label("is_alive")).order_by(runs.c.id))
        self._runs_of: defaultdict[int, list[Any]] = defaultdict(list)
        for run in self._runs:
            self._runs_of[run.crawl_id].append(run)
        self.false_starts = self._find_false_starts()

    def why_incomplete(self) -> str | None:
        """Return the reason in one line, or None if nothing is known to be missing."""
        if not (reasons := list(self._reasons())):
            return None
        others = f" (and {len(reasons) - 1:,} more)" if reasons[1:] else ""
        return printable(masked(reasons[0])) + others

    def _find_false_starts(self) -> FalseStarts:
        if not self._runs:
            return FalseStarts(set(), {}, set())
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
        in_vain = set(self._database.scalars(tried)) if empty_journals else set()
        hidden_runs = {
            run.id
            for run in self._runs
            if run.crawl_id in empty_crawls or (run.id in in_vain and not run.stored)
        }
        return FalseStarts(empty_crawls, empty_journals, hidden_runs)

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
        for crawl in self._crawls[::-1]:
            own = [run for run in self._runs_of[crawl.id] if run.id not in self.false_starts.runs]
            if own and (fault := self._fault_of(crawl, own)):
                start = f" of {crawl.start_urls[0]}" if len(crawl.start_urls) == 1 else ""
                yield f"the {crawl.spider} crawl{start} {fault}"
        # `crawl journal` is one crawl for all journals, and its last run speaks only for those that it was given.
        query = select(*journals.c["id", "address", "is_finished", "shortfalls"]).order_by(journals.c.id)
        for row in self._database.rows(query):
            if row.id not in self.false_starts.journals and (row.shortfalls or not row.is_finished):
                fault = f"fell short ({_cause(row.shortfalls[0])})" if row.shortfalls else "is not finished"
                yield f"the journal at {row.address} {fault}"

    def _fault_of(self, crawl: Any, own_runs: list[Any]) -> str | None:
        if any(run.is_alive for run in own_runs):
            return "is still running"
        last = own_runs[-1]
        [(message, arguments)] = self._database.rows(
            select(runs.c.message, runs.c.arguments).where(runs.c.id == last.id)
        )
        if last.outcome == "failed":
            return f"failed ({_cause(message)})"
        # Another worker may have finished the crawl after this one ended.
        if last.outcome != "finished" and crawl.phase != Phase.FINISHED:
            return f"was {last.outcome or 'killed'} before its end"
        limits = [f"{name}={arguments[name]}" for name in _NARROWING_ARGUMENTS if arguments.get(name)]
        if limits and self._has_held_articles(crawl.id):
            return f"fetched only the articles for {' '.join(limits)}"
        return None

    def _has_held_articles(self, crawl_id: int) -> bool:
        if cached := cached_tallies(self._database):
            return any(
                each[:2] == (crawl_id, State.HELD) and each[2] in _HOLDS_ARTICLES for each in cached.pages
            )
        is_held = (pages.c.state == State.HELD) & pages.c.kind.in_(_HOLDS_ARTICLES)
        return self._database.has(pages, pages.c.crawl_id == crawl_id, is_held)


def _cause(message: str) -> str:
    """Return the first sentence of a run's message. The rest is advice, which `status` shows."""
    cause = masked(message).removeprefix("The harvest is incomplete: ").partition(". ")[0].rstrip(" .")
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}…"
