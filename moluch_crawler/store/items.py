"""What a spider's own callbacks gave, page by page. Nothing is erased: an item that has gone is only marked."""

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
"""Stands for a page, for the items that a spider's `start()` yields."""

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
    """An article, by its key, or any other item, as JSON."""

    article_key: str | None = None
    item: Any = None

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self, sort_keys=True).encode()).hexdigest()[:32]


class Items:
    def __init__(self, database: Database, crawl_id: int, run_id: int) -> None:
        self._database = database
        self._crawl_id = crawl_id
        self._run_id = run_id
        self._articles = Articles(database)
        self.start_items: list[YieldedItem] = []
        """The items of the spider's `start()`. A kill loses none, because `start()` runs again in every run."""

    def save_start_items(self, *, is_whole: bool) -> None:
        self.save(OF_START, self.start_items, is_whole=is_whole)

    def save(self, page_id: int, given: Sequence[YieldedItem], *, is_whole: bool) -> None:
        """`is_whole`: the page was read to its end, so what it gave before and not now has gone."""
        with self._database.transaction():
            if is_whole:
                self._remove_corrected(self._articles_of(page_id), [each.article_key for each in given])
            before = defaultdict(list)
            for row_id, digest in self._database.rows(_OF_PAGE, crawl=self._crawl_id, page=page_id):
                before[digest].append(row_id)
            now, again, new = tick(), [], []
            for position, each in enumerate(given):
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
        """The page is not read again, but is still asked for, so its items stand."""
        page = select(pages.c.id).where(pages.c.crawl_id == self._crawl_id, pages.c.key == page_key)
        of_page = update(items).where(
            _OF_CRAWL, items.c.page_id == page.scalar_subquery(), items.c.is_current
        )
        self._database.change(of_page.values(given_at=tick()), crawl=self._crawl_id)

    def mark_outdated(self, given_before: int, *, only_copies: bool) -> None:
        """Mark items last yielded before `given_before` as outdated, or with `only_copies` just duplicates."""
        stale = update(items).where(_OF_CRAWL, items.c.is_current, items.c.given_at < given_before)
        if only_copies:
            other = items.alias()
            fresh = (
                (other.c.crawl_id == self._crawl_id) & other.c.is_current & (other.c.given_at >= given_before)
            )
            stale = stale.where(exists().where(fresh, other.c.digest == items.c.digest))
        self._database.change(stale.values(is_current=False), crawl=self._crawl_id)

    def _remove_corrected(self, before: Sequence[str], now: Sequence[str | None]) -> None:
        """A correction gave the article a new key. Its address, with its title or its authors, shows that it is one."""

        def marks(key: str) -> set[tuple[str, ...]]:
            if not (stored := self._articles.get(key)):
                return set()
            record = stored.record
            return {(record["url"], "title", record["title"]), (record["url"], "authors", *record["authors"])}

        if gone := set(before).difference(now):
            new = {mark: key for key in filter(None, set(now).difference(before)) for mark in marks(key)}
            for key in gone:
                if heirs := {new[mark] for mark in marks(key) if mark in new}:
                    for heir in heirs:
                        self._articles.backdate(heir, self._articles.first_stored(key))
                    self._articles.remove(key)

    def _articles_of(self, page_id: int) -> list[str]:
        """The keys of those that the page gave when it was last read."""
        keys = select(items.c.article_key).where(
            _OF_CRAWL, items.c.page_id == page_id, items.c.is_current, items.c.article_key.is_not(None)
        )
        return self._database.scalars(keys, crawl=self._crawl_id)

    def count(self, run_ids: Sequence[int] | None = None) -> int:
        return self._database.count(items, *self._own(run_ids))

    def own(self, run_ids: Sequence[int] | None = None) -> Iterator[tuple[int, Any]]:
        """Yield (id, item) for those that are no articles, in page order; with `run_ids`, those new in these runs."""
        query = select(items.c.id, items.c.item).where(*self._own(run_ids))
        return self._database.stream(query.order_by(items.c.page_id, items.c.position))

    def _own(self, run_ids: Sequence[int] | None) -> list[ColumnElement[bool]]:
        conditions = [items.c.crawl_id == self._crawl_id, items.c.is_current, items.c.article_key.is_(None)]
        return conditions if run_ids is None else [*conditions, items.c.run_id.in_(run_ids)]

    def _first_run(self, digest: str) -> int:
        first: int | None = self._database.scalar(_FIRST_RUN, crawl=self._crawl_id, of_digest=digest)
        return first or self._run_id
