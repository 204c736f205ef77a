"""A page on its way through the frontier: linked to, known, leased, ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.store.tables import UNTAKEN, State, Via

_NOT_FOUND = (State.MISSING, State.SKIPPED)
_UNLINKED = (Via.GUESS, Via.PROBE)
_MOST_MET = 20_000


@dataclass(slots=True)
class Target:
    """A page to queue."""

    address: Address
    depth: int = 0
    via: Via = Via.LINK
    listed: bool = False
    anchor: str | None = None
    rank: float = 0.0
    wanted: bool = True
    request: Any = None
    """As JSON, if it is more than an address."""
    teaser: str | None = None
    is_match: bool | None = None
    """Whether its anchor and teaser have the words of `match`, if that has a say."""


@dataclass(slots=True, eq=False)
class Page:
    """A page that this run holds the lease of."""

    id: int
    address: Address
    via: Via
    depth: int
    rank: float
    year: int | None
    is_listed: bool
    has_failed_before: bool
    etag: str | None
    last_modified: str | None
    request: Any = None


@dataclass(slots=True)
class Ending:
    state: State
    reason: str | None = None
    status: int | None = None
    url: str | None = None
    """Where redirects led."""
    title: str | None = None
    year: int | None = None
    score: float | None = None
    article_key: str | None = None
    article_keys: Sequence[str] = ()
    """Of all that the page gave."""
    etag: str | None = None
    last_modified: str | None = None
    rejected: Mapping[str, Any] | None = None


class Known(NamedTuple):
    key: str
    id: int
    url: str
    state: str
    via: str
    listed: bool
    depth: int
    reason: str


def amendment(row: Known, target: Target, is_stack: bool) -> dict[str, Any]:
    """What a further link changes about a known page."""
    _, _, url, state, via, listed, depth, _ = row
    changes: dict[str, Any] = {}
    if target.via is not Via.LINK:
        return changes
    # A link knows the address better than a guess did, and the issue's own page better than a stale link.
    is_better = via in _UNLINKED or (target.listed and not listed)
    if is_better:
        changes |= {"listed": target.listed, "issue": target.address.issue, "listing": target.address.listing}
        if via != Via.START:
            changes["via"] = Via.LINK
        if state in UNTAKEN + _NOT_FOUND:
            changes |= {"url": target.address.url, "title": target.anchor, "teaser": target.teaser}
    # One listing may give only an article's title, and another its first lines too.
    if is_found := state == State.HELD and bool(target.is_match):
        changes |= {"title": target.anchor, "teaser": target.teaser}
    if is_nearer := target.depth < depth and state in UNTAKEN:
        changes["depth"] = target.depth
    may_be_found = state in _NOT_FOUND and is_better and (url != target.address.url or not target.listed)
    may_be_in_scope = state == State.HELD and (is_nearer or is_better or is_found)
    if target.wanted and (may_be_found or may_be_in_scope):
        changes |= {"state": State.QUEUED, "rank": target.rank}
    if is_stack and state == State.QUEUED:
        changes["rank"] = target.rank
    return changes


class LatelyMet:
    """Pages that are known to be in the frontier, with their depths. It spares most of a journal's links a query."""

    def __init__(self) -> None:
        self._depths: dict[str, int] = {}

    def note(self, address: Address, via: str, depth: int) -> None:
        # A link corrects a guess, and a page of no known kind may be taken out of the frontier.
        if via not in _UNLINKED and address.kind is not Kind.PAGE:
            if len(self._depths) >= _MOST_MET:
                self._depths.clear()
            self._depths[address.key] = depth

    def forget(self, target: Target) -> None:
        self._depths.pop(target.address.key, None)

    def is_within(self, key: str, depth: int) -> bool:
        return self._depths.get(key, depth + 1) <= depth
