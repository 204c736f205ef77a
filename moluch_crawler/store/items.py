"""Stores the items that a spider's own callbacks yield, by page. An item that has gone is marked, not deleted."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, exists, insert, select, update

from moluch_crawler.store.articles import Articles
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import items, pages
from moluch_crawler.utils.values import tick

OF_START = 0
"""The items of a spider's `start()` are stored with this in place of a page's id."""

_OF_CRAWL = items.c.crawl_id == bindparam("crawl")
_OF_PAGE = select(items.c.id, items.c.digest).where(_OF_CRAWL, items.c.page_id == bindparam("page"))
_FIRST_RUN = (
    select(items.c.run_id)
    .where(_OF_CRAWL, items.c.digest == bindparam("of_digest"))
    .order_by(items.c.id)
    .limit(1)
)
_BY_ID = update(items).where(items.c.id == bindparam("row"))


class YieldedItem(NamedTuple):
    """Holds either the key of an article, or any other item as JSON."""

    article_key: str | None = None
    item: Any = None

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self, sort_keys=True).encode()).hexdigest()[:32]


class Items:
    """Reads and writes one crawl's rows in `items`."""

    def __init__(self, database: Database, crawl_id: int, run_id: int) -> None:
        self._database = database
        self._crawl_id = crawl_id
        self._run_id = run_id
        self._articles = Articles(database)
        self.start_items: list[YieldedItem] = []
        """These came from the spider's `start()`. A kill loses none, because that runs again in every run."""

    def save_start_items(self, *, is_whole: bool) -> None:
        """Store the items that the spider's `start()` has yielded so far."""
        self.save(OF_START, self.start_items, is_whole=is_whole)

    def save(self, page_id: int, yielded: Sequence[YieldedItem], *, is_whole: bool) -> None:
        """Store the items of a page.

        `is_whole` says that the page was read to its end, so its earlier items that are absent now are marked as
        outdated.
        """
        with self._database.transaction():
            if is_whole:
                self._remove_corrected(self._articles_of(page_id), [each.article_key for each in yielded])
            before = defaultdict(list)
            for row_id, digest in self._database.rows(_OF_PAGE, crawl=self._crawl_id, page=page_id):
                before[digest].append(row_id)
            now, again, new = tick(), [], []
            for position, each in enumerate(yielded):
                current = {"position": position, "given_at": now, "is_current": True}
                if rows := before.get(digest := each.digest):
                    again.append(current | {"row": rows.pop()})
                else:
                    place = {
                        "crawl_id": self._crawl_id,
                        "page_id": page_id,
                        "run_id": self._first_run(digest),
                    }
                    new.append(current | place | each._asdict() | {"digest": digest})
            gone = [{"row": row, "is_current": False} for rows in before.values() for row in rows if is_whole]
            self._database.change_each(_BY_ID, again)
            self._database.change_each(_BY_ID, gone)
            self._database.change_each(insert(items), new)

    def confirm(self, page_key: str) -> None:
        """Keep a page's items current, because the spider still requests the page although it is not read again."""
        page = select(pages.c.id).where(pages.c.crawl_id == self._crawl_id, pages.c.key == page_key)
        of_page = update(items).where(
            _OF_CRAWL, items.c.page_id == page.scalar_subquery(), items.c.is_current
        )
        self._database.change(of_page.values(given_at=tick()), crawl=self._crawl_id)

    def mark_outdated(self, yielded_before: int, *, only_copies: bool) -> None:
        """Mark items last yielded before `yielded_before` as outdated, or with `only_copies` just duplicates."""
        stale = update(items).where(_OF_CRAWL, items.c.is_current, items.c.given_at < yielded_before)
        if only_copies:
            other = items.alias()
            fresh = (
                (other.c.crawl_id == self._crawl_id)
                & other.c.is_current
                & (other.c.given_at >= yielded_before)
            )
            stale = stale.where(exists().where(fresh, other.c.digest == items.c.digest))
        self._database.change(stale.values(is_current=False), crawl=self._crawl_id)

    def _remove_corrected(self, before: Sequence[str], now: Sequence[str | None]) -> None:
        """Remove the old version of each article to which a correction gave a new key.

        Two versions are one article if they have the same URL, and the same title or authors.
        """

        def fingerprints(key: str) -> set[tuple[str, ...]]:
            if not (stored := self._articles.get(key)):
                return set()
            record = stored.record
            return {(record["url"], "title", record["title"]), (record["url"], "authors", *record["authors"])}

        if gone := set(before).difference(now):
            new = {
                each: key for key in filter(None, set(now).difference(before)) for each in fingerprints(key)
            }
            for key in gone:
                if successors := {new[each] for each in fingerprints(key) if each in new}:
                    self._articles.supersede(key, successors)

    def _articles_of(self, page_id: int) -> list[str]:
        """Return the keys of the articles that the page gave when it was last read."""
        keys = select(items.c.article_key).where(
            _OF_CRAWL, items.c.page_id == page_id, items.c.is_current, items.c.article_key.is_not(None)
        )
        return self._database.scalars(keys, crawl=self._crawl_id)

    def count(self, run_ids: Sequence[int] | None = None) -> int:
        """Count the items that `own` would yield."""
        return self._database.count(items, *self._own(run_ids))

    def own(self, run_ids: Sequence[int] | None = None) -> Iterator[tuple[int, Any]]:
        """Yield (id, item) for the current items that are not articles, in the order of their pages.

        With `run_ids`, only the items that were new in those runs are included.
        """
        query = select(items.c.id, items.c.item).where(*self._own(run_ids))
        return self._database.stream(query.order_by(items.c.page_id, items.c.position))

    def _own(self, run_ids: Sequence[int] | None) -> list[ColumnElement[bool]]:
        conditions = [items.c.crawl_id == self._crawl_id, items.c.is_current, items.c.article_key.is_(None)]
        return conditions if run_ids is None else [*conditions, items.c.run_id.in_(run_ids)]

    def _first_run(self, digest: str) -> int:
        """Return the id of the run in which the crawl first yielded an item with this digest."""
        first: int | None = self._database.scalar(_FIRST_RUN, crawl=self._crawl_id, of_digest=digest)
        return first or self._run_id
