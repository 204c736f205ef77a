"""One crawl's queue and visited set. Few verbs: add, lease, end, release."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Select, Text, bindparam, case, cast, exists, func, insert, select, update

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import Now, among, packed, take_turns
from moluch_crawler.store.pages import Ending, Known, LatelyMet, Page, Target, amendment
from moluch_crawler.store.tables import UNTAKEN, State, Via, in_state, pages, runs
from moluch_crawler.values.clock import tick

_HEAD_WINDOW = 32
"""How far past a busy site's pages a lease looks in the one queue, before it goes site by site."""


class _Queued(NamedTuple):
    id: int
    url: str
    key: str
    site: str
    kind: str
    issue: int | None
    via: str
    depth: int
    rank: float
    year: int | None
    listed: bool
    reason: str | None
    etag: str | None
    last_modified: str | None
    listing: str | None
    request: str | None


_OF_CRAWL = pages.c.crawl_id == bindparam("crawl")
_KNOWN = select(*pages.c[Known._fields]).where(_OF_CRAWL, among(pages.c.key, "keys"))
_HEAD = (
    select(*pages.c[_Queued._fields[:-1]], cast(pages.c.request, Text))
    .where(_OF_CRAWL, in_state(State.QUEUED))
    .order_by(pages.c.rank, pages.c.id)
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_HEAD_OF_SITE = _HEAD.where(pages.c.site == bindparam("of_site"))
_NEXT_SITE = select(func.min(pages.c.site)).where(
    _OF_CRAWL, in_state(State.QUEUED), pages.c.site > bindparam("after")
)
_INSERT = insert(pages).inline()
_BY_ID = update(pages).where(pages.c.id == bindparam("page"))
_LEASE = _BY_ID.values(state=State.LEASED, run_id=bindparam("run"))
_AMEND = _BY_ID.where(pages.c.state == bindparam("was"))
_KEPT_UNLESS_GIVEN = ("url", "title", "year", "article_key")
_END = _BY_ID.where(pages.c.state == State.LEASED, pages.c.run_id == bindparam("run")).values(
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


class Frontier:
    def __init__(self, database: Database, crawl_id: int, run_id: int, *, is_stack: bool) -> None:
        """`is_stack`: a queued page that is met again takes the newer link's rank, as depth-first order needs."""
        self._database = database
        self._crawl_id = crawl_id
        self._run_id = run_id
        self._is_stack = is_stack
        self._last_site = ""
        self._met = LatelyMet()

    def known(self, keys: Sequence[str]) -> dict[str, Known]:
        with self._database.transaction():
            rows = self._database.quickly(_KNOWN, {"crawl": self._crawl_id, "keys": packed(keys)})
            return {row[0]: Known._make(row) for row in rows}

    def is_surely_known(self, key: str, depth: int, *, tells_more: bool) -> bool:
        """Whether, with no query, a link's `amendment` is empty. A listed or matching link `tells_more`."""
        return not (tells_more or self._is_stack) and self._met.is_within(key, depth)

    def would_change(self, targets: Sequence[Target]) -> list[bool]:
        known = self.known([target.address.key for target in targets]) if targets else {}
        changes = []
        for target in targets:
            if row := known.get(target.address.key):
                self._met.note(target.address, row.via, row.depth)
            changes.append(row is None or bool(amendment(row, target, self._is_stack)))
        return changes

    def add(self, targets: Sequence[Target], found_at: int | None = None) -> int:
        """Queues the new ones in the order given. Returns how many more pages are queued for it."""
        if not targets:
            return 0
        unique = {target.address.key: target for target in reversed(targets)}
        found_at = found_at or tick()
        new_rows = []
        amendments: defaultdict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
        queued = 0
        with self._database.transaction() as connection:
            take_turns(connection, self._crawl_id)
            known = self.known(list(unique))
            for target in targets:
                if unique[target.address.key] is not target:
                    continue
                if (row := known.get(target.address.key)) is None:
                    new_rows.append(self._new_row(target, found_at))
                    queued += target.wanted
                    self._met.note(target.address, target.via, target.depth)
                elif changes := amendment(row, target, self._is_stack):
                    amendments[tuple(changes)].append(changes | {"page": row.id, "was": row.state})
                    queued += changes.get("state") is State.QUEUED
            for rows in amendments.values():
                self._database.quickly(_AMEND, *rows)
            if new_rows:
                self._database.quickly(_INSERT, *new_rows)
        return queued

    def ask_again(
        self, target: Target, ended_before: int, *, even_if_read: bool, even_if_given_up: bool = False
    ) -> int:
        """Queues a known page with the target's request, unless it has ended since then. Returns 1 if it did."""
        self._met.forget(target)
        unread = [State.MISSING, State.FAILED, State.DISALLOWED]
        states = [*unread, State.DONE, State.ALIAS, State.SKIPPED] if even_if_read else unread
        statement = update(pages).where(
            _OF_CRAWL,
            pages.c.key == target.address.key,
            pages.c.ended_at < ended_before,
            pages.c.state.in_([*states, State.GIVEN_UP] if even_if_given_up else states),
        )
        state = State.QUEUED if target.wanted else State.HELD
        values = {
            "url": target.address.url,
            "request": target.request,
            "rank": target.rank,
            "depth": target.depth,
            "strikes": case((pages.c.state == State.GIVEN_UP, 0), else_=pages.c.strikes),
        }
        return self._database.change(statement.values(state=state, **values), crawl=self._crawl_id)

    def add_alias(self, address: Address, of_key: str, depth: int) -> None:
        """Records that another page's fetch has read this one too."""
        alias = {"state": State.ALIAS, "reason": of_key}
        with self._database.transaction() as connection:
            take_turns(connection, self._crawl_id)
            if (row := self.known([address.key]).get(address.key)) is None:
                connection.execute(_INSERT, self._new_row(Target(address, depth), tick()) | alias)
            elif row.state in UNTAKEN and row.via != Via.START:
                connection.execute(_AMEND, alias | {"page": row.id, "was": row.state})

    def lease(self, limit: int, room: Callable[[str], int]) -> list[Page]:
        """Up to `limit` pages from the head of the queue, and of each site no more than its `room`."""
        taken: list[_Queued] = []
        per_site: Counter[str] = Counter()

        def take(head: Select[Any], **parameters: Any) -> bool:
            """Whether the queue had any."""
            rows = self._database.quickly(head, parameters | {"crawl": self._crawl_id}).fetchall()
            for row in map(_Queued._make, rows):
                if len(taken) < limit and per_site[row.site] < room(row.site):
                    per_site[row.site] += 1
                    taken.append(row)
            return bool(rows)

        with self._database.transaction():
            if take(_HEAD, limit=limit) and not taken:
                take(_HEAD, limit=_HEAD_WINDOW)
                if not taken and (site := self._next_free_site(room)):
                    take(_HEAD_OF_SITE, of_site=site, limit=1)
            if taken:
                self._database.quickly(_LEASE, *({"page": row.id, "run": self._run_id} for row in taken))
        return [_page_of(row) for row in taken]

    def end(self, page: Page, ending: Ending, at: int) -> bool:
        """False if the lease had passed to another worker, whose word then counts."""
        was_fetched = ending.state not in UNTAKEN
        values = {f"new_{name}": getattr(ending, name) for name in _KEPT_UNLESS_GIVEN}
        values |= {
            "page": page.id,
            "run": self._run_id,
            "state": ending.state,
            "first": at if was_fetched else None,
        }
        if was_fetched:
            values |= {
                "ended_at": at,
                "reason": ending.reason,
                "status": ending.status,
                "score": ending.score,
                "etag": ending.etag,
                "last_modified": ending.last_modified,
                "rejected": ending.rejected,
            }
        if ending.state is State.DONE:
            values["strikes"] = 0
        with self._database.transaction():
            return bool(self._database.quickly(_END, values).rowcount)

    def release(self, *, own: bool) -> int:
        """Puts back the pages of dead runs, and with `own` those of this run too."""
        alive = select(runs.c.id).where(runs.c.alive_until >= Now())
        is_dead, is_ours = pages.c.run_id.not_in(alive), pages.c.run_id == self._run_id
        whose = is_dead | is_ours if own else is_dead & ~is_ours
        leased = select(pages.c.id).where(_OF_CRAWL, in_state(State.LEASED), whose)
        statement = update(pages).where(pages.c.id.in_(leased.with_for_update(skip_locked=True)))
        return self._database.change(statement.values(state=State.QUEUED), crawl=self._crawl_id)

    def rerank(self, ranks: Mapping[str, float]) -> None:
        if ranks:
            with self._database.transaction() as connection:
                take_turns(connection, self._crawl_id)
                rows = [{"crawl": self._crawl_id, "of_key": key, "rank": rank} for key, rank in ranks.items()]
                self._database.quickly(_RERANK, *rows)

    def has_pending(self) -> bool:
        """Whether a page is queued, or leased by another run."""
        queued = exists().where(_OF_CRAWL, in_state(State.QUEUED))
        leased = exists().where(_OF_CRAWL, in_state(State.LEASED), pages.c.run_id != self._run_id)
        return bool(self._database.scalar(select(queued | leased), crawl=self._crawl_id))

    def _next_free_site(self, room: Callable[[str], int]) -> str | None:
        """Round the sites that have pages queued, so that a slow site's long queue is never scanned."""
        for after in dict.fromkeys((self._last_site, "")):
            while site := self._database.scalar(_NEXT_SITE, crawl=self._crawl_id, after=after):
                if room(site) > 0:
                    self._last_site = site
                    return str(site)
                after = site
        return None

    def _new_row(self, target: Target, found_at: int) -> dict[str, Any]:
        address = target.address
        return {
            "crawl_id": self._crawl_id,
            "key": address.key,
            "url": address.url,
            "site": address.site,
            "kind": address.kind,
            "issue": address.issue,
            "via": target.via,
            "listed": target.listed,
            "state": State.QUEUED if target.wanted else State.HELD,
            "rank": target.rank,
            "depth": target.depth,
            "strikes": 0,
            "found_at": found_at,
            "title": target.anchor,
            "teaser": target.teaser,
            "listing": address.listing,
            "request": target.request,
        }


def _page_of(row: _Queued) -> Page:
    address = Address(row.url, row.key, row.site, Kind(row.kind), row.issue, row.listing)
    has_failed = row.reason is not None
    return Page(
        row.id,
        address,
        Via(row.via),
        row.depth,
        row.rank,
        row.year,
        bool(row.listed),
        has_failed,
        row.etag,
        row.last_modified,
        row.request and json.loads(row.request),
    )
