"""Changes to a crawl's pages in bulk, at the start and the end of a run, and their tally."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, bindparam, case, func, null, select, true, update

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.search.query import Match
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import one_of
from moluch_crawler.store.tables import HAS_ENDED, LISTED_IN_VAIN, UNTAKEN, State, Via, in_state, pages

STRIKES_TO_GIVE_UP = 3
_BATCH = 20_000
_LINKED_ISSUE = (pages.c.kind == Kind.ISSUE) & (pages.c.via == Via.LINK)
_NEEDS_A_MATCH = (pages.c.kind == Kind.ARTICLE) & (pages.c.via != Via.START)
CAN_BE_SENT = (pages.c.kind != Kind.REQUEST) | pages.c.request.is_not(None)
"""A request that `erase_credentials` has dropped is queued again only when the spider yields it."""

Wants = Callable[[str, int | None, int, int | None, str], bool]
"""Whether a page is in scope, by its site, issue, depth, year and kind."""


class Backlog:
    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._of_crawl = pages.c.crawl_id == crawl_id

    def _set(self, condition: ColumnElement[bool], **values: Any) -> int:
        return self._database.change(update(pages).where(self._of_crawl, condition).values(**values))

    def _requeue(self, condition: ColumnElement[bool], **values: Any) -> int:
        return self._set(condition & HAS_ENDED & CAN_BE_SENT, state=State.QUEUED, **values)

    def _move(
        self,
        which: ColumnElement[bool],
        wants: Wants,
        match: Match | None,
        otherwise: State | None,
        **values: Any,
    ) -> None:
        """Queues those of the pages that are wanted, in bounded memory. The others go to `otherwise`, or stay."""
        words = (_NEEDS_A_MATCH, *pages.c["title", "teaser"]) if match else (null(), null(), null())
        chosen = select(*words, *pages.c["id", "state", "site", "issue", "depth", "year", "kind"]).where(
            self._of_crawl, which, CAN_BE_SENT
        )
        batch = chosen.where(pages.c.id > bindparam("after")).order_by(pages.c.id).limit(_BATCH)
        move = update(pages).where(pages.c.id == bindparam("page"), pages.c.state == bindparam("was"))
        last_id = 0
        with self._database.transaction():
            while rows := self._database.rows(batch, after=last_id):
                moves = []
                for needs_a_match, title, teaser, page_id, was, *scope in rows:
                    is_wanted = wants(*scope) and (
                        not (match and needs_a_match) or match.is_in(title, teaser)
                    )
                    state = State.QUEUED if is_wanted else otherwise or was
                    if state != was:
                        moves.append({"page": page_id, "was": was, "state": state, **values})
                self._database.change_each(move, moves)
                last_id = rows[-1].id

    def rescope(self, wants: Wants, match: Match | None = None) -> None:
        self._move(pages.c.state.in_(UNTAKEN), wants, match, State.HELD)

    def articles_matching(self, match: Match) -> list[str]:
        """The keys of those that were read."""
        query = select(pages.c.article_key, _NEEDS_A_MATCH, pages.c.title, pages.c.teaser)
        rows = self._database.stream(query.where(self._of_crawl, pages.c.article_key.is_not(None)))
        return [key for key, needs_a_match, *texts in rows if not needs_a_match or match.is_in(*texts)]

    def count_held_articles(self) -> tuple[int, int]:
        """All, and those of which no listing has said a word."""
        is_wordless = pages.c.title.is_(None) & pages.c.teaser.is_(None)
        held = select(func.count(), func.count(case((is_wordless, 1))))
        [row] = self._database.rows(held.where(self._of_crawl, _NEEDS_A_MATCH, pages.c.state == State.HELD))
        return row[0], row[1]

    def requeue_start(self, address: Address, rank: float, *, even_if_read: bool) -> None:
        unread = pages.c.state.not_in([State.DONE, State.ALIAS])
        page = pages.c.key == address.key
        self._requeue(page if even_if_read else page & unread, url=address.url, rank=rank)

    def requeue_everything(self, wants: Wants, match: Match | None = None) -> None:
        """But for an alias that was never asked for: its page is read through the address that led to it."""
        self._move(HAS_ENDED & pages.c.first_ended_at.is_not(None), wants, match, None, strikes=0)

    def requeue_pages(self, ids: Sequence[int], ended_before: int | None = None) -> int:
        is_stale = pages.c.ended_at < ended_before if ended_before else true()
        batches = (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH))
        return sum(self._requeue(pages.c.id.in_(batch) & is_stale) for batch in batches)

    def requeue_disallowed(self) -> None:
        """It costs no request to ask today's robots.txt."""
        self._requeue(pages.c.state == State.DISALLOWED)

    def requeue_given_up(self) -> None:
        promised = (pages.c.state == State.MISSING) & (pages.c.listed | _LINKED_ISSUE)
        self._requeue((pages.c.state == State.GIVEN_UP) | promised, strikes=0)

    def requeue_missing(self) -> None:
        self._requeue(pages.c.state == State.MISSING)

    def requeue_failed(self, ended_before: int) -> int:
        return self._requeue((pages.c.state == State.FAILED) & (pages.c.ended_at < ended_before))

    def requeue_issues(self, site: str, numbers: Sequence[int]) -> None:
        """The pages of these issues, and the articles that they listed in vain."""
        listing = (pages.c.kind == Kind.ISSUE) & pages.c.state.in_([State.DONE, State.MISSING, State.SKIPPED])
        self._requeue((pages.c.site == site) & pages.c.issue.in_(numbers) & (listing | LISTED_IN_VAIN))

    def requeue_listings(self) -> None:
        """All of them, and the articles that they listed in vain."""
        listing = (pages.c.kind == Kind.ISSUE) & pages.c.state.in_([State.DONE, State.MISSING])
        self._requeue(listing | LISTED_IN_VAIN)

    def retire_starts(self, but_not: Sequence[str]) -> None:
        """A start request that the spider no longer yields, such as a mistyped one, must not fail it for ever."""
        unread = (pages.c.kind == Kind.REQUEST) & (pages.c.via == Via.START) & (pages.c.state == State.FAILED)
        retired = unread & ~one_of(pages.c.key, but_not)
        self._set(retired, state=State.SKIPPED, reason="the spider no longer starts with it")

    def requeue_unanswered_probes(self, site: str, last_issue: int) -> int:
        """A number that lay past the last issue, and now is linked or lies before it, is one to be sure about."""
        unanswered = (pages.c.site == site) & (pages.c.kind == Kind.ISSUE) & (pages.c.state == State.SKIPPED)
        gaps = self._requeue(
            unanswered & (pages.c.via == Via.PROBE) & (pages.c.issue < last_issue), via=Via.GUESS
        )
        return gaps + self._requeue(unanswered & (pages.c.via == Via.LINK))

    def has_unclear_guess(self, site: str, empty: str) -> bool:
        """Whether a number that was tried gave an error, or a page that ended for the reason `empty`."""
        tried = (
            (pages.c.site == site) & (pages.c.kind == Kind.ISSUE) & pages.c.via.in_([Via.GUESS, Via.PROBE])
        )
        unclear = (pages.c.state == State.SKIPPED) | (pages.c.reason == empty)
        return self._database.has(pages, self._of_crawl, tried, unclear)

    def requeue_stale(self, keys: Sequence[str], ended_before: int) -> int:
        return self._requeue(pages.c.key.in_(keys) & (pages.c.ended_at < ended_before))

    def has_read(self, kind: Kind) -> bool:
        return self._database.has(pages, self._of_crawl, pages.c.kind == kind, pages.c.state == State.DONE)

    def requeue_one_good(self, kind: Kind) -> bool:
        """The latest, as that is the likeliest to be in this run's scope."""
        good = select(pages.c.id).where(self._of_crawl, pages.c.kind == kind, pages.c.state == State.DONE)
        latest = self._database.scalar(good.order_by(pages.c.ended_at.desc().nulls_last()).limit(1))
        return latest is not None and self._requeue(pages.c.id == latest) == 1

    def rank_as_found(self, start_rank: float, *, newest_first: bool) -> None:
        rank = case((pages.c.via == Via.START, start_rank), else_=-pages.c.found_at if newest_first else 0)
        self._database.change(update(pages).where(self._of_crawl).values(rank=rank))

    def strike_failed(self, run_id: int, but_not_of: Sequence[str]) -> int:
        """Counts this run against the pages that failed in it, but not of those sites.

        Returns how many are given up for that.
        """
        failed = (pages.c.state == State.FAILED) & (pages.c.run_id == run_id) & (pages.c.via != Via.START)
        with self._database.transaction():
            self._set(failed & pages.c.site.not_in(but_not_of), strikes=pages.c.strikes + 1)
            return self._set(failed & (pages.c.strikes >= STRIKES_TO_GIVE_UP), state=State.GIVEN_UP)

    def tally(self) -> Counter[State]:
        query = select(pages.c.state, func.count()).where(self._of_crawl).group_by(pages.c.state)
        return Counter({State(state): count for state, count in self._database.rows(query)})

    def count_queued(self) -> int:
        return self._database.count(pages, self._of_crawl, in_state(State.QUEUED))

    def failures(self, limit: int) -> list[Any]:
        """Start pages first, then the latest."""
        failed = select(pages.c.url, pages.c.reason, pages.c.via).where(
            self._of_crawl, pages.c.state == State.FAILED
        )
        return self._database.rows(
            failed.order_by(pages.c.via != Via.START, pages.c.ended_at.desc()).limit(limit)
        )

    def waiting_anchors(self) -> list[Any]:
        waiting = select(pages.c.key, pages.c.title).where(self._of_crawl, pages.c.state.in_(UNTAKEN))
        return self._database.rows(waiting.order_by(pages.c.id))
