"""Adds, leases, acknowledges and requeues the pages of one crawl. The queue is also its set of seen pages."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Select, Text, bindparam, case, cast, exists, func, insert, select, update

from moluch_crawler.store.connection import Now, among, packed, take_turns
from moluch_crawler.store.database import Database
from moluch_crawler.store.pages import PAGE_COLUMNS, Page, PageStatus
from moluch_crawler.store.tables import UNLEASED, UNLINKED, State, Via, in_state, pages, runs
from moluch_crawler.utils.urls import Kind, PageLink
from moluch_crawler.utils.values import tick

_HEAD_WINDOW = 32
"""A lease looks this far past a busy site's pages in the queue, before it goes site by site."""
_LONGEST_ALIAS_CHAIN = 20
_MOST_REMEMBERED = 20_000
_NOT_FOUND = (State.MISSING, State.SKIPPED)


class KnownPage(NamedTuple):
    """What the queue has about a page, as far as a further link to it needs to know."""

    key: str
    id: int
    url: str
    state: str
    via: str
    listed: bool
    depth: int
    alias_of: str


_OF_CRAWL = pages.c.crawl_id == bindparam("crawl")
_KNOWN = select(*pages.c[KnownPage._fields]).where(_OF_CRAWL, among(pages.c.key, "keys"))
_HEAD = (
    select(
        *PAGE_COLUMNS, *pages.c["reason", "etag", "last_modified", "warc_record"], cast(pages.c.request, Text)
    )
    .where(_OF_CRAWL, in_state(State.QUEUED))
    .order_by(pages.c.rank, pages.c.id)
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_SITE = [column.name for column in PAGE_COLUMNS].index("site")
_HEAD_OF_SITE = _HEAD.where(pages.c.site == bindparam("of_site"))
_NEXT_SITE = select(func.min(pages.c.site)).where(
    _OF_CRAWL, in_state(State.QUEUED), pages.c.site > bindparam("after")
)
_INSERT = insert(pages).inline()
_BY_ID = update(pages).where(pages.c.id == bindparam("page"))
_LEASE = _BY_ID.values(state=State.LEASED, run_id=bindparam("run"))
_AMEND = _BY_ID.where(pages.c.state == bindparam("was"))
_KEPT_UNLESS_GIVEN = ("url", "title", "year", "article_key")
_ACKNOWLEDGE = _BY_ID.where(pages.c.state == State.LEASED, pages.c.run_id == bindparam("run")).values(
    {
        name: func.coalesce(bindparam(f"new_{name}", type_=pages.c[name].type), pages.c[name])
        for name in _KEPT_UNLESS_GIVEN
    }
    | {"first_ended_at": func.coalesce(pages.c.first_ended_at, bindparam("first", type_=BigInteger))}
)
_RERANK = update(pages).where(
    _OF_CRAWL,
    pages.c.key == bindparam("of_key"),
    pages.c.via != Via.START,
    (pages.c.state == State.QUEUED) | (pages.c.state == State.HELD),
)


class PageQueue:
    """The queue as one run sees it. Several workers may share it."""

    def __init__(
        self, database: Database, crawl_id: int, run_id: int, *, is_stack: bool, filters_by_text: bool = False
    ) -> None:
        self._database, self._crawl_id, self._run_id = database, crawl_id, run_id
        self.is_stack = is_stack
        """Whether a queued page that is linked to again takes the newer link's rank, as depth-first order needs."""
        self._filters_by_text = filters_by_text
        """Whether another link's text can bring a held page into scope."""
        self._last_site = ""
        self._depths: dict[str, int] = {}
        """The depths of pages that were seen lately. This spares most of a journal's links a query."""

    def known(self, keys: Sequence[str]) -> dict[str, KnownPage]:
        """Return the rows of those keys that the queue has."""
        with self._database.transaction():
            rows = self._database.execute_prepared(_KNOWN, {"crawl": self._crawl_id, "keys": packed(keys)})
            return {row[0]: KnownPage._make(row) for row in rows}

    def unknown(self, candidates: Sequence[Page]) -> list[Page]:
        """Return the pages that the queue does not have."""
        known = self.known([page.key for page in candidates])
        return [page for page in candidates if page.key not in known]

    def is_surely_known(self, link: PageLink, depth: int) -> bool:
        """Return True if it is certain, without a query, that the link would change nothing."""
        may_tell_more = link.listed or self.is_stack or self._filters_by_text
        return not may_tell_more and self._depths.get(link.key, depth + 1) <= depth

    def would_change(self, candidates: Sequence[Page]) -> list[bool]:
        """Return for each page whether adding it would change the queue."""
        known = self.known([page.key for page in candidates]) if candidates else {}
        changes = []
        for page in candidates:
            if row := known.get(page.key):
                self._remember(page, row.via, row.depth)
            changes.append(row is None or bool(self._changes_to(row, page)))
        return changes

    def is_another_page(self, key: str, own_key: str) -> bool:
        """Return whether the queue has the key as another page, and not as an alias that leads back to `own_key`."""
        for _ in range(_LONGEST_ALIAS_CHAIN):
            row = self.known([key]).get(key) if key != own_key else None
            if row is None or row.state != State.ALIAS:
                return row is not None
            key = row.alias_of
        return False

    def add(self, new: Sequence[Page], found_at: int | None = None) -> int:
        """Add the new pages in the order given, and update the known ones. Return how many more are queued."""
        if not new:
            return 0
        firsts = {page.key: page for page in reversed(new)}
        found_at = found_at or tick()
        new_rows = []
        amendments: defaultdict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
        queued = 0
        with self._database.transaction() as connection:
            take_turns(connection, self._crawl_id)
            known = self.known(list(firsts))
            for page in new:
                if firsts[page.key] is not page:
                    continue
                if (row := known.get(page.key)) is None:
                    new_rows.append(self._new_row(page, found_at))
                    queued += page.is_wanted
                    self._remember(page, page.via, page.depth)
                elif changes := self._changes_to(row, page):
                    amendments[tuple(changes)].append(changes | {"page": row.id, "was": row.state})
                    queued += changes.get("state") is State.QUEUED
            for rows in amendments.values():
                self._database.execute_prepared(_AMEND, *rows)
            if new_rows:
                self._database.execute_prepared(_INSERT, *new_rows)
        return queued

    def add_alias(self, link: PageLink, of: Page) -> None:
        """Record that fetching the page `of` has read this link's page too."""
        alias = {"state": State.ALIAS, "alias_of": of.key}
        with self._database.transaction() as connection:
            take_turns(connection, self._crawl_id)
            if (row := self.known([link.key]).get(link.key)) is None:
                page = replace(Page.of(link, depth=of.depth, journal_id=of.journal_id), listed=False)
                connection.execute(_INSERT, self._new_row(page, tick()) | alias)
            elif row.state in UNLEASED and row.via != Via.START:
                connection.execute(_AMEND, alias | {"page": row.id, "was": row.state})

    def requeue(
        self, page: Page, ended_before: int, *, even_if_read: bool, even_if_given_up: bool = False
    ) -> int:
        """Queue a known page again with a new request, unless it has ended since that tick. Return 1 if it did."""
        self._depths.pop(page.key, None)
        states = [State.MISSING, State.FAILED, State.DISALLOWED]
        states += [State.DONE, State.ALIAS, State.SKIPPED] if even_if_read else []
        states += [State.GIVEN_UP] if even_if_given_up else []
        statement = update(pages).where(
            _OF_CRAWL, pages.c.key == page.key, pages.c.ended_at < ended_before, pages.c.state.in_(states)
        )
        values = {
            "state": State.QUEUED if page.is_wanted else State.HELD,
            "url": page.url,
            "request": page.request,
            "rank": page.rank,
            "depth": page.depth,
            "strikes": case((pages.c.state == State.GIVEN_UP, 0), else_=pages.c.strikes),
        }
        return self._database.change(statement.values(values), crawl=self._crawl_id)

    def lease(self, limit: int, free_slots: Callable[[str], int]) -> list[Page]:
        """Lease up to `limit` pages from the head of the queue, and of each site no more than it has free slots."""
        taken: list[Any] = []
        per_site: Counter[str] = Counter()

        def take(head: Select[Any], **parameters: Any) -> bool:
            """Take what the slots allow, and return whether the query found any page."""
            rows = self._database.execute_prepared(head, parameters | {"crawl": self._crawl_id}).fetchall()
            for row in rows:
                if len(taken) < limit and per_site[row[_SITE]] < free_slots(row[_SITE]):
                    per_site[row[_SITE]] += 1
                    taken.append(row)
            return bool(rows)

        with self._database.transaction():
            if take(_HEAD, limit=limit) and not taken:
                take(_HEAD, limit=_HEAD_WINDOW)
                if not taken and (site := self._next_free_site(free_slots)):
                    take(_HEAD_OF_SITE, of_site=site, limit=1)
            leased = list(map(_leased_page, taken))
            if leased:
                self._database.execute_prepared(
                    _LEASE, *({"page": page.id, "run": self._run_id} for page in leased)
                )
        return leased

    def acknowledge(self, page: Page, status: PageStatus, now: int | None = None) -> bool:
        """Store a leased page's status. Return False if the lease has passed to another worker, whose result counts."""
        now, was_fetched = now or tick(), status.state not in UNLEASED
        values = {f"new_{name}": getattr(status, name) for name in _KEPT_UNLESS_GIVEN}
        values |= {
            "page": page.id,
            "run": self._run_id,
            "state": status.state,
            "first": now if was_fetched else None,
        }
        if was_fetched:
            values |= {
                "ended_at": now,
                "reason": status.reason,
                "cause": status.cause,
                "alias_of": status.alias_of,
                "status": status.http_status,
                "score": status.score,
                "etag": status.etag,
                "last_modified": status.last_modified,
                "warc_record": status.warc_record,
                "rejected": status.rejected,
            }
        if status.state is State.DONE:
            values["strikes"] = 0
        with self._database.transaction():
            return bool(self._database.execute_prepared(_ACKNOWLEDGE, values).rowcount)

    def release(self, *, own: bool) -> int:
        """Put the leased pages of dead runs back in the queue, and with `own` those of this run too."""
        alive = select(runs.c.id).where(runs.c.alive_until >= Now())
        is_dead, is_ours = pages.c.run_id.not_in(alive), pages.c.run_id == self._run_id
        whose = is_dead | is_ours if own else is_dead & ~is_ours
        leased = select(pages.c.id).where(_OF_CRAWL, in_state(State.LEASED), whose)
        statement = update(pages).where(pages.c.id.in_(leased.with_for_update(skip_locked=True)))
        return self._database.change(statement.values(state=State.QUEUED), crawl=self._crawl_id)

    def rerank(self, ranks: Mapping[str, float]) -> None:
        """Give new ranks to the waiting pages with these keys."""
        if ranks:
            with self._database.transaction() as connection:
                take_turns(connection, self._crawl_id)
                rows = [{"crawl": self._crawl_id, "of_key": key, "rank": rank} for key, rank in ranks.items()]
                self._database.execute_prepared(_RERANK, *rows)

    def has_pending(self) -> bool:
        """Return whether a page is queued, or leased by another run."""
        queued = exists().where(_OF_CRAWL, in_state(State.QUEUED))
        leased = exists().where(_OF_CRAWL, in_state(State.LEASED), pages.c.run_id != self._run_id)
        return bool(self._database.scalar(select(queued | leased), crawl=self._crawl_id))

    def _changes_to(self, row: KnownPage, page: Page) -> dict[str, Any]:
        """Return the columns that a further link changes in a known page's row."""
        changes: dict[str, Any] = {}
        if page.via is not Via.LINK:
            return changes
        texts = {"title": page.text or None, "teaser": page.teaser or None}
        # A link knows the URL better than a guess did, and an issue's own page better than a stale link.
        if is_better := row.via in UNLINKED or (page.listed and not row.listed):
            changes |= {"listed": page.listed, "issue": page.issue, "listing": page.listing}
            if row.via != Via.START:
                changes["via"] = Via.LINK
            if row.state in UNLEASED + _NOT_FOUND:
                changes |= {"url": page.url, **texts}
        # One listing may give only an article's title, and another its first lines too.
        if has_new_match := self._filters_by_text and row.state == State.HELD and page.is_wanted:
            changes |= texts
        if is_nearer := page.depth < row.depth and row.state in UNLEASED:
            changes["depth"] = page.depth
        may_be_found = row.state in _NOT_FOUND and is_better and (row.url != page.url or not page.listed)
        may_be_in_scope = row.state == State.HELD and (is_nearer or is_better or has_new_match)
        if page.is_wanted and (may_be_found or may_be_in_scope):
            changes |= {"state": State.QUEUED, "rank": page.rank}
        if self.is_stack and row.state == State.QUEUED:
            changes["rank"] = page.rank
        return changes

    def _remember(self, page: Page, via: str, depth: int) -> None:
        # A link corrects a guess, and a page of no known kind may be deleted from the queue, so neither is certain.
        if via not in UNLINKED and page.kind is not Kind.PAGE:
            if len(self._depths) >= _MOST_REMEMBERED:
                self._depths.clear()
            self._depths[page.key] = depth

    def _next_free_site(self, free_slots: Callable[[str], int]) -> str | None:
        """Take the sites with queued pages in turn, so that a slow site's long queue is never scanned."""
        for after in dict.fromkeys((self._last_site, "")):
            while site := self._database.scalar(_NEXT_SITE, crawl=self._crawl_id, after=after):
                if free_slots(site) > 0:
                    self._last_site = site
                    return str(site)
                after = site
        return None

    def _new_row(self, page: Page, found_at: int) -> dict[str, Any]:
        return {
            "crawl_id": self._crawl_id,
            "key": page.key,
            "url": page.url,
            "site": page.site,
            "kind": page.kind,
            "issue": page.issue,
            "journal_id": page.journal_id,
            "via": page.via,
            "listed": page.listed,
            "state": State.QUEUED if page.is_wanted else State.HELD,
            "rank": page.rank,
            "depth": page.depth,
            "strikes": 0,
            "found_at": found_at,
            "title": page.text or None,
            "teaser": page.teaser or None,
            "listing": page.listing,
            "request": page.request,
        }


def _leased_page(row: Sequence[Any]) -> Page:
    page = Page.from_row(row)
    reason, page.etag, page.last_modified, page.warc_record, request = row[len(PAGE_COLUMNS) :]
    page.has_failed_before, page.request = reason is not None, request and json.loads(request)
    return page
