"""Reads and writes the history of fetched pages: their links, the export of pages, and the growth of the queue."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil
from typing import Any, TypedDict, cast

from sqlalchemy import ColumnElement, bindparam, func, insert, select

from moluch_crawler.store.connection import take_turns
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import State, pages, visits
from moluch_crawler.utils.urls import Kind

_INSERT = insert(visits)
_BATCH = 500
_AFTER = (
    select(visits.c.id, visits.c.page_key, visits.c.is_start, visits.c.evidence)
    .where(visits.c.crawl_id == bindparam("crawl"), visits.c.id > bindparam("after"))
    .order_by(visits.c.id)
    .limit(_BATCH)
)

_NUMBER = re.compile(r"\d+")
_ALWAYS_TO_DEPTH = 1
_HAS_EVER_ENDED = pages.c.first_ended_at.is_not(None)
_IS_COUNTED = (pages.c.state != State.HELD) & ((pages.c.state != State.ALIAS) | _HAS_EVER_ENDED)


class Visits:
    """Stores the links and words of each page that a crawl fetches, for the topical orders to learn from."""

    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._crawl_id = crawl_id

    def add(self, key: str, is_start: bool, links: Sequence[str], evidence: Mapping[str, Any]) -> None:
        """Record one fetch of the page with this key."""
        row = {"page_key": key, "is_start": is_start, "links": links, "evidence": evidence}
        with self._database.transaction() as connection:
            # Ids must be committed in order, or `after` could skip one.
            take_turns(connection, self._crawl_id)
            connection.execute(_INSERT, row | {"crawl_id": self._crawl_id})

    def after(self, visit_id: int) -> Iterator[Any]:
        """Yield the crawl's visits that have a higher id, in order."""
        while rows := self._database.rows(_AFTER, crawl=self._crawl_id, after=visit_id):
            yield from rows
            if len(rows) < _BATCH:
                return
            visit_id = rows[-1].id


def hub_ids(database: Database, crawl_id: int) -> list[int]:
    """Return the ids of the pages that an update fetches again to find new articles.

    These are the pages that link to articles, those on the way to them, those whose URLs differ from these only in
    their numbers, and the start pages with their own links.
    """
    ours = pages.c.crawl_id == crawl_id
    is_hub = ours & (pages.c.state == State.DONE) & pages.c.article_key.is_(None)
    articles = {
        key for (key,) in database.stream(select(pages.c.key).where(ours, pages.c.article_key.is_not(None)))
    }
    aliases = dict(
        database.rows(select(pages.c.key, pages.c.alias_of).where(ours, pages.c.state == State.ALIAS))
    )
    leading: dict[str, int] = {}
    for key, depth, links in _deepest_first(database, is_hub):
        targets = (aliases.get(link, link) for link in links)
        if any(target in articles or leading.get(target, 0) > depth for target in targets):
            leading[key] = depth
    # Next year's page is empty today, and has a URL like the others.
    shapes = {_NUMBER.sub("#", key) for key in leading}
    return [
        page_id
        for page_id, key, depth in database.stream(select(*pages.c["id", "key", "depth"]).where(is_hub))
        if depth <= _ALWAYS_TO_DEPTH or _NUMBER.sub("#", key) in shapes
    ]


def _deepest_first(database: Database, which: ColumnElement[bool]) -> Iterator[tuple[str, int, list[str]]]:
    visited = pages.join(visits, (visits.c.crawl_id == pages.c.crawl_id) & (visits.c.page_key == pages.c.key))
    query = select(pages.c.key, pages.c.depth, visits.c.evidence).select_from(visited).where(which)
    for key, depth, evidence in database.stream(query.order_by(pages.c.depth.desc())):
        yield key, depth, [link[0] for link in evidence["links"]]


class FetchedPage(TypedDict):
    """Describes one page in the export of pages."""

    url: str
    title: str | None
    depth: int
    score: float | None
    status: int | None
    state: str
    reason: str | None
    links: list[str]


PAGE_FIELDS = tuple(FetchedPage.__annotations__)


def fetched_pages(database: Database) -> Iterator[FetchedPage]:
    """Yield the fetched pages crawl by crawl, best score first, and otherwise in the order of fetching."""
    last_links = (
        select(visits.c.links)
        .where(visits.c.crawl_id == pages.c.crawl_id, visits.c.page_key == pages.c.key)
        .order_by(visits.c.id.desc())
        .limit(1)
    )
    query = (
        select(*pages.c["url", "title", "depth", "score", "status", "state"])
        .add_columns(func.coalesce(pages.c.reason, pages.c.alias_of).label("reason"))
        .add_columns(last_links.scalar_subquery().label("links"))
        .where(pages.c.ended_at.is_not(None))
        .order_by(pages.c.crawl_id, pages.c.score.desc().nulls_last(), pages.c.first_ended_at, pages.c.id)
    )
    for row in database.stream(query):
        yield cast(FetchedPage, row._asdict() | {"links": row.links or []})


@dataclass(frozen=True, slots=True)
class Growth:
    """Holds how many pages and articles had been found after each of `iterations`.

    An iteration is the first time that a page is finished.
    """

    iterations: list[int]
    found: list[int]
    articles: list[int]

    @property
    def queued(self) -> list[int]:
        """Return how many pages were waiting after each iteration."""
        return [found - ended for found, ended in zip(self.found, self.iterations, strict=True)]


def read_growth(database: Database, crawl_id: int, points: int = 1_000) -> Growth:
    """Return a crawl's growth at its start, at its end, and at about `points` iterations between them.

    The lists are empty if no page has been finished.
    """
    ours = (pages.c.crawl_id == crawl_id) & _IS_COUNTED
    step = max(1, ceil(database.count(pages, ours, _HAS_EVER_ENDED) / points))
    ends = select(pages.c.first_ended_at).where(ours, _HAS_EVER_ENDED).order_by(pages.c.first_ended_at)
    times: dict[int, int] = {}
    for iteration, (ended_at,) in enumerate(database.stream(ends), 1):
        times.setdefault(0, ended_at - 1)
        if iteration % step == 0:
            times[iteration] = ended_at
    if times:
        times[iteration] = ended_at

    limits = list(times.values())
    found, articles = [0] * (len(limits) + 1), [0] * (len(limits) + 1)
    is_article = (pages.c.kind == Kind.ARTICLE) | pages.c.article_key.is_not(None)
    links = select(pages.c.found_at, pages.c.first_ended_at, is_article).where(ours)
    for found_at, ended_at, leads_to_article in database.stream(links):
        # Workers' clocks differ, but no page ends before it is found.
        point = bisect_left(limits, min(found_at, ended_at or found_at))
        found[point] += 1
        articles[point] += leads_to_article
    return Growth(list(times), list(accumulate(found[:-1])), list(accumulate(articles[:-1])))
