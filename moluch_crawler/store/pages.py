"""Defines a crawl's pages and their statuses, and the queries that count or requeue many of them at once."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from sqlalchemy import ColumnElement, bindparam, case, func, select, true, update

from moluch_crawler.errors import Cause
from moluch_crawler.store.connection import one_of
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.query import Match
from moluch_crawler.store.tables import (
    HAS_ENDED,
    LISTED_BUT_MISSING,
    UNLEASED,
    UNLINKED,
    State,
    Via,
    in_state,
    pages,
)
from moluch_crawler.utils.urls import Kind, PageLink

STRIKES_TO_GIVE_UP = 3
"""A page is given up after it has failed in this many runs in which its site worked."""
_BATCH = 20_000
_LINK_FIELDS = tuple(each.name for each in fields(PageLink))
_LINKED_ISSUE = (pages.c.kind == Kind.ISSUE) & (pages.c.via == Via.LINK)
_IS_LISTING = pages.c.kind.in_([Kind.INDEX, Kind.ISSUE])
_NEEDS_A_MATCH = (pages.c.kind == Kind.ARTICLE) & (pages.c.via != Via.START)
CAN_BE_SENT = (pages.c.kind != Kind.REQUEST) | pages.c.request.is_not(None)
"""A request that `erase_credentials` has dropped is queued again only when the spider yields it."""
PAGE_COLUMNS = (
    *pages.c["id", "url", "key", "site", "kind", "issue", "listing", "listed", "journal_id", "via", "depth"],
    *pages.c["rank", "year", "title", "teaser"],
)
"""The columns that `Page.from_row` expects at the start of a row."""


@dataclass(slots=True)
class Page(PageLink):
    """A page in the queue: the link to it, and how the crawl came to it."""

    id: int = 0
    """The id of its row. This is 0 until it has been stored."""
    journal_id: int | None = None
    """The journal that it belongs to, in `scrapy crawl journal`."""
    via: Via = Via.LINK
    depth: int = 0
    rank: float = 0.0
    is_wanted: bool = True
    """If this is False, the page is stored as held, for a run with a wider scope."""
    request: Any = None
    """Its Scrapy request as JSON, if that is more than a URL."""
    year: int | None = None
    has_failed_before: bool = False
    etag: str | None = None
    last_modified: str | None = None
    warc_record: str | None = None

    @classmethod
    def of(cls, link: PageLink, **values: Any) -> Self:
        return cls(*[getattr(link, name) for name in _LINK_FIELDS], **values)

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        (
            page_id,
            url,
            key,
            site,
            kind,
            issue,
            listing,
            listed,
            journal_id,
            via,
            depth,
            rank,
            year,
            title,
            teaser,
        ) = row[:15]
        link = (url, key, site, Kind(kind), issue, listing, title or "", bool(listed), "", teaser or "")
        return cls(*link, page_id, journal_id, Via(via), depth, rank, year=year)


@dataclass(slots=True)
class PageStatus:
    """What became of a leased page."""

    state: State
    reason: str | None = None
    """Why it gave nothing, in words for the user. Code decides by `cause`, never by this."""
    cause: Cause | None = None
    http_status: int | None = None
    alias_of: str | None = None
    """The key of the page that this one is another URL of."""
    url: str | None = None
    """Where its redirects led."""
    title: str | None = None
    year: int | None = None
    score: float | None = None
    article_key: str | None = None
    article_keys: Sequence[str] = ()
    """The keys of all the articles that the page gave."""
    etag: str | None = None
    last_modified: str | None = None
    warc_record: str | None = None
    """The date and digest of the archived response that the validators belong to."""
    rejected: Mapping[str, Any] | None = None
    """The item that broke the schema."""

    def fail(self, reason: str, cause: Cause | None = None) -> None:
        self.state, self.reason, self.cause = State.FAILED, reason, cause

    def forget_validators(self) -> None:
        """Make the next request for the page unconditional."""
        self.etag = self.last_modified = None


class CrawlPages:
    """Counts and requeues the pages of one crawl, mostly at the start and the end of a run."""

    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._of_crawl = pages.c.crawl_id == crawl_id

    def _set(self, condition: ColumnElement[bool], **values: Any) -> int:
        return self._database.change(update(pages).where(self._of_crawl, condition).values(**values))

    def _requeue(self, condition: ColumnElement[bool], **values: Any) -> int:
        return self._set(condition & HAS_ENDED & CAN_BE_SENT, state=State.QUEUED, **values)

    def _batches(self, *conditions: ColumnElement[bool]) -> Iterator[list[Any]]:
        """Yield the rows in batches and not as a stream, so that the caller can change them meanwhile."""
        query = select(*PAGE_COLUMNS, pages.c.state).where(self._of_crawl, *conditions)
        return self._database.batches(query, _BATCH)

    def _queue_wanted(
        self,
        which: ColumnElement[bool],
        is_wanted: Callable[[Page], bool],
        otherwise: State | None,
        **values: Any,
    ) -> None:
        """Queue those of the pages that are wanted. The others get the state `otherwise`, or keep their own."""
        move = update(pages).where(pages.c.id == bindparam("page"), pages.c.state == bindparam("was"))
        with self._database.transaction():
            for rows in self._batches(which, CAN_BE_SENT):
                states = (
                    State.QUEUED if is_wanted(Page.from_row(row)) else otherwise or row.state for row in rows
                )
                moves = [
                    {"page": row.id, "was": row.state, "state": state, **values}
                    for row, state in zip(rows, states, strict=True)
                    if state != row.state
                ]
                self._database.change_each(move, moves)

    # --- Requeueing

    def apply_scope(self, is_wanted: Callable[[Page], bool]) -> None:
        """Queue the waiting pages that are wanted, and hold the others."""
        self._queue_wanted(pages.c.state.in_(UNLEASED), is_wanted, State.HELD)

    def release_held(self, ids: Sequence[int]) -> None:
        self._set(pages.c.id.in_(ids) & (pages.c.state == State.HELD), state=State.QUEUED)

    def requeue(self, ids: Sequence[int], ended_before: int | None = None) -> int:
        """Requeue the pages with these ids, and return how many."""
        is_stale = pages.c.ended_at < ended_before if ended_before else true()
        batches = (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH))
        return sum(self._requeue(pages.c.id.in_(batch) & is_stale) for batch in batches)

    def requeue_keys(self, keys: Sequence[str], *, ended_before: int) -> int:
        return self._requeue(pages.c.key.in_(keys) & (pages.c.ended_at < ended_before))

    def requeue_start(self, page: Page, *, failed_before: int, read_before: int) -> int:
        """Requeue a start page if it gave nothing before the one tick, or was read before the other."""
        was_read = pages.c.state.in_([State.DONE, State.ALIAS])
        is_due = pages.c.ended_at < case((was_read, read_before), else_=failed_before)
        return self._requeue((pages.c.key == page.key) & is_due, url=page.url, rank=page.rank)

    def requeue_everything(self, is_wanted: Callable[[Page], bool]) -> None:
        """Requeue every wanted page that has been requested. An alias that never was is read through its page."""
        self._queue_wanted(HAS_ENDED & pages.c.first_ended_at.is_not(None), is_wanted, None, strikes=0)

    def requeue_disallowed(self) -> None:
        """Requeue the pages that robots.txt disallowed, since asking today's robots.txt costs no request."""
        self._requeue(pages.c.state == State.DISALLOWED)

    def requeue_given_up(self) -> None:
        """Requeue the pages that were given up, and the expected pages that the site did not have."""
        expected = (pages.c.state == State.MISSING) & (pages.c.listed | _LINKED_ISSUE)
        self._requeue((pages.c.state == State.GIVEN_UP) | expected, strikes=0)

    def requeue_missing(self) -> None:
        self._requeue(pages.c.state == State.MISSING)

    def requeue_failed(self, ended_before: int) -> int:
        """Requeue the pages that failed, and the expected pages that were given up. Return how many."""
        is_expected = (pages.c.state == State.GIVEN_UP) & (pages.c.listed | _LINKED_ISSUE)
        has_failed = (pages.c.state == State.FAILED) | is_expected
        return self._requeue(has_failed & (pages.c.ended_at < ended_before))

    def requeue_issues(self, site: str, numbers: Sequence[int]) -> None:
        """Requeue the pages of these issues, and the articles that they listed but the site did not have."""
        listing = (pages.c.kind == Kind.ISSUE) & pages.c.state.in_([State.DONE, State.MISSING, State.SKIPPED])
        self._requeue((pages.c.site == site) & pages.c.issue.in_(numbers) & (listing | LISTED_BUT_MISSING))

    def requeue_listings(self, is_wanted: Callable[[Page], bool]) -> None:
        """Requeue the wanted listings that have been read, apart from guessed indexes."""
        is_guessed_index = (pages.c.kind == Kind.INDEX) & (pages.c.via == Via.GUESS)
        self._queue_wanted(_IS_LISTING & (pages.c.state == State.DONE) & ~is_guessed_index, is_wanted, None)

    def requeue_dead_links(self) -> None:
        """Requeue the issues and the listed articles that the site did not have."""
        self._requeue(((pages.c.kind == Kind.ISSUE) & (pages.c.state == State.MISSING)) | LISTED_BUT_MISSING)

    def requeue_unanswered_probes(self, site: str, last_issue: int) -> None:
        """Requeue the probed numbers that gave an error, and have since been linked to or passed by a later issue."""
        unanswered = (pages.c.site == site) & (pages.c.kind == Kind.ISSUE) & (pages.c.state == State.SKIPPED)
        self._requeue(unanswered & (pages.c.via == Via.PROBE) & (pages.c.issue < last_issue), via=Via.GUESS)
        self._requeue(unanswered & (pages.c.via == Via.LINK))

    def requeue_one_good(self, kind: Kind) -> bool:
        """Requeue the latest page of a kind that worked, which is the likeliest to be in this run's scope."""
        good = select(pages.c.id).where(self._of_crawl, pages.c.kind == kind, pages.c.state == State.DONE)
        latest = self._database.scalar(good.order_by(pages.c.ended_at.desc().nulls_last()).limit(1))
        return latest is not None and self._requeue(pages.c.id == latest) == 1

    # --- Other changes

    def retire_starts(self, but_not: Sequence[str]) -> None:
        """Skip the failed start requests that the spider no longer yields, so that a typo does not fail it for ever."""
        failed = (pages.c.kind == Kind.REQUEST) & (pages.c.via == Via.START) & (pages.c.state == State.FAILED)
        retired = failed & ~one_of(pages.c.key, but_not)
        self._set(retired, state=State.SKIPPED, reason="the spider no longer starts with it", cause=None)

    def rank_as_found(self, start_rank: float, *, newest_first: bool) -> None:
        """Rank all pages by the order in which they were found."""
        rank = case((pages.c.via == Via.START, start_rank), else_=-pages.c.found_at if newest_first else 0)
        self._set(true(), rank=rank)

    def strike_failed(self, run_id: int, but_not_of: Sequence[str]) -> int:
        """Count this run against the pages that failed in it, except on those sites. Return how many are given up."""
        failed = (pages.c.state == State.FAILED) & (pages.c.run_id == run_id) & (pages.c.via != Via.START)
        with self._database.transaction():
            self._set(failed & pages.c.site.not_in(but_not_of), strikes=pages.c.strikes + 1)
            return self.give_up()

    def give_up(self) -> int:
        """Give up the failed pages that have failed in enough runs, and return how many."""
        is_hopeless = (pages.c.state == State.FAILED) & (pages.c.strikes >= STRIKES_TO_GIVE_UP)
        return self._set(is_hopeless & (pages.c.via != Via.START), state=State.GIVEN_UP)

    def forget_listing_validators(self) -> None:
        """Make the next request for each listing unconditional."""
        self._set(_IS_LISTING, etag=None, last_modified=None)

    def fail_redirects_to_bot_checks(self) -> None:
        """Mark a page as failed if it redirected to one that then turned out to be a bot check."""
        others = pages.alias()
        checks = select(others.c.key).where(
            others.c.crawl_id == pages.c.crawl_id,
            others.c.key == pages.c.alias_of,
            others.c.state.in_([State.FAILED, State.GIVEN_UP]),
            others.c.cause == Cause.BOT_CHECK,
        )
        redirected = (pages.c.state == State.ALIAS) & pages.c.ended_at.is_not(None) & checks.exists()
        reason = "it redirects to a bot check"
        self._set(redirected, state=State.FAILED, reason=reason, cause=Cause.BOT_CHECK, alias_of=None)

    # --- Questions

    def all(self) -> list[Page]:
        return [Page.from_row(row) for rows in self._batches() for row in rows]

    def held(self, kind: Kind | None = None) -> list[Page]:
        which = (pages.c.state == State.HELD, pages.c.kind == kind if kind else true())
        return [Page.from_row(row) for rows in self._batches(*which) for row in rows]

    def count_by_state(self) -> Counter[State]:
        query = select(pages.c.state, func.count()).where(self._of_crawl).group_by(pages.c.state)
        return Counter({State(state): count for state, count in self._database.rows(query)})

    def count_queued(self) -> int:
        return self._database.count(pages, self._of_crawl, in_state(State.QUEUED))

    def count_held_articles(self) -> tuple[int, int]:
        """Count the held articles, and those of them for which no listing gave a title or a teaser."""
        has_no_text = pages.c.title.is_(None) & pages.c.teaser.is_(None)
        held = select(func.count(), func.count(case((has_no_text, 1))))
        [row] = self._database.rows(held.where(self._of_crawl, _NEEDS_A_MATCH, pages.c.state == State.HELD))
        return row[0], row[1]

    def articles_matching(self, match: Match) -> list[str]:
        """Return the keys of the stored articles whose title or teaser matches."""
        query = select(pages.c.article_key, _NEEDS_A_MATCH, pages.c.title, pages.c.teaser)
        rows = self._database.stream(query.where(self._of_crawl, pages.c.article_key.is_not(None)))
        return [key for key, needs_a_match, *texts in rows if not needs_a_match or match.is_in(*texts)]

    def has_read(self, kind: Kind) -> bool:
        return self._database.has(pages, self._of_crawl, pages.c.kind == kind, pages.c.state == State.DONE)

    def has_unclear_guess(self, site: str) -> bool:
        """Return whether a guessed issue number gave an error, or a page with no article."""
        guessed = (pages.c.site == site) & (pages.c.kind == Kind.ISSUE) & pages.c.via.in_(UNLINKED)
        unclear = (pages.c.state == State.SKIPPED) | (pages.c.cause == Cause.EMPTY_LISTING)
        return self._database.has(pages, self._of_crawl, guessed, unclear)

    def was_answered_before(self, page: Page) -> bool:
        return self._database.scalar(_HTTP_STATUS, page=page.id) is not None

    def gave_an_article(self, page: Page) -> bool:
        return self._database.scalar(_ARTICLE_KEY, page=page.id) is not None

    def failures(self, limit: int) -> list[Any]:
        """Return rows of failed pages: start pages first, and then the latest."""
        failed = select(*pages.c["url", "reason", "cause", "via"]).where(
            self._of_crawl, pages.c.state == State.FAILED
        )
        return self._database.rows(
            failed.order_by(pages.c.via != Via.START, pages.c.ended_at.desc()).limit(limit)
        )

    def failed_on(self, sites: Sequence[str], cause: Cause | None, state: State = State.FAILED) -> Any:
        """Return a row with the number of `pages` that failed on these sites, and the first of them, or None.

        With no `cause`, all failures count except those of malformed links.
        """
        of_cause = pages.c.cause == cause if cause else pages.c.cause.is_distinct_from(Cause.BAD_LINK)
        failed = select(func.count().over().label("pages"), *pages.c["url", "reason", "cause"]).where(
            self._of_crawl, pages.c.state == state, of_cause, one_of(pages.c.site, sites)
        )
        return next(iter(self._database.rows(failed.order_by(pages.c.id).limit(1))), None)

    def skipped_for(self, *causes: Cause) -> list[Any]:
        """Return rows of a reason, the number of pages that were skipped for it, and the URL of one."""
        skipped = select(pages.c.reason, func.count(), func.min(pages.c.url)).where(
            self._of_crawl, pages.c.state == State.SKIPPED, pages.c.cause.in_(causes)
        )
        return self._database.rows(skipped.group_by(pages.c.reason).order_by(pages.c.reason))

    def waiting_link_texts(self) -> list[Any]:
        """Return rows of the key and the link text of each waiting page."""
        waiting = select(pages.c.key, pages.c.title).where(self._of_crawl, pages.c.state.in_(UNLEASED))
        return self._database.rows(waiting.order_by(pages.c.id))


_ARTICLE_KEY = select(pages.c.article_key).where(pages.c.id == bindparam("page"))
_HTTP_STATUS = select(pages.c.status).where(pages.c.id == bindparam("page"))
