"""Keeps a copy of each page of a journal whose layout is learnt, so that it can be read again with no request."""

import pickle
import sqlite3
import zlib
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain, count
from typing import Any

from sqlalchemy import bindparam, delete, exists, select, update

from moluch_crawler.extraction.pages import Download
from moluch_crawler.store.connection import scratch_database, upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import State, crawls, pages, saved_pages

_BATCH = 50
_BY_KEY = saved_pages.c.key == bindparam("of_key")
# A key holds its journal's id. Without the crawl's, the index of the pages would not be used.
_HAS_PAGE = exists().where(pages.c.crawl_id.in_(select(crawls.c.id)), pages.c.key == saved_pages.c.key)
_SERVED = pages.c.state.not_in([State.MISSING, State.SKIPPED, State.DISALLOWED, State.ALIAS])


class Stage(StrEnum):
    """Says how far a saved page has come."""

    FETCHED = "fetched"
    """It gives its records only when its role is known."""
    STORED = "stored"
    """Its record was stored as it arrived, on the word of its tags."""
    DUE = "due"
    """It is queued to be read in its role."""
    READ = "read"


class SavedPages:
    """Reads and writes the saved pages of one journal."""

    def __init__(self, database: Database, journal_id: int) -> None:
        self._database, self._id = database, journal_id
        self._ours = saved_pages.c.journal_id == journal_id

    def save(
        self, key: str, download: Download, fetched_at: str | None, found: dict[str, Any], stage: Stage
    ) -> None:
        """Add the page, or replace its earlier copy. It keeps its role until the layout is learnt again."""
        values = {
            "url": download.url,
            "content_type": download.content_type.replace("\0", ""),
            "body": zlib.compress(download.body, 3),
            "fetched_at": fetched_at,
            "found": found,
            "stage": stage,
        }
        row = upsert(self._database.dialect, saved_pages).values(key=key, journal_id=self._id, **values)
        self._database.change(row.on_conflict_do_update(index_elements=["key"], set_=values))

    def due(self, key: str) -> Any:
        """Return the page's row if it is queued to be read in its role, and otherwise None."""
        query = select(saved_pages).where(_BY_KEY, saved_pages.c.stage == Stage.DUE)
        return next(iter(self._database.rows(query, of_key=key)), None)

    def is_due(self, key: str) -> bool:
        return self._database.has(saved_pages, saved_pages.c.key == key, saved_pages.c.stage == Stage.DUE)

    def change(self, key: str, **values: Any) -> None:
        self._database.change(update(saved_pages).where(_BY_KEY).values(values), of_key=key)

    def all(self, *names: str) -> Iterator[Any]:
        """Yield these columns of the pages that the site still serves, in the order of their first fetch."""
        query = select(saved_pages.c.id, *saved_pages.c[("key", *names)]).where(
            self._ours, _HAS_PAGE.where(_SERVED)
        )
        return chain.from_iterable(self._database.batches(query, _BATCH))

    def has_unread(self) -> bool:
        """Return whether a page has been fetched since the layout was last learnt."""
        is_unread = saved_pages.c.stage.in_([Stage.FETCHED, Stage.STORED])
        return self._database.has(saved_pages, self._ours, is_unread, _HAS_PAGE.where(_SERVED))

    def has(self, key: str) -> bool:
        return self._database.has(saved_pages, saved_pages.c.key == key)

    def get(self, key: str, *names: str) -> Any:
        return self._database.rows(select(*saved_pages.c[names]).where(_BY_KEY), of_key=key)[0]

    def others(self) -> Iterator[Any]:
        """Yield the journal's pages that have no copy in use, and whose fate is known."""
        is_saved = exists().where(saved_pages.c.key == pages.c.key) & _SERVED
        shown = pages.c["id", "key", "state", "alias_of", "article_key"]
        query = select(*shown).where(pages.c.journal_id == self._id, ~is_saved)
        return chain.from_iterable(self._database.batches(query, 100 * _BATCH))

    def forget_unknown(self) -> None:
        """Delete the copies of the pages that the journal no longer has."""
        self._database.change(delete(saved_pages).where(self._ours, ~_HAS_PAGE))


def download_in(row: Any) -> Download:
    """Return the page in a row that has `url`, `body` and `content_type`."""
    return Download(row.url, zlib.decompress(row.body), row.content_type)


class _ScratchTable(MutableMapping[str, Any]):
    """A dictionary in a temporary database. It keeps the order of insertion, and returns copies of its values."""

    def __init__(self, connection: sqlite3.Connection, number: int) -> None:
        self._run, self._name = connection.execute, f"table_{number}"
        self._run(f"CREATE TABLE {self._name} (key TEXT UNIQUE, value)")

    def __getitem__(self, key: str) -> Any:
        if not (row := self._run(f"SELECT value FROM {self._name} WHERE key = ?", (key,)).fetchone()):
            raise KeyError(key)
        return pickle.loads(row[0])

    def __contains__(self, key: object) -> bool:
        return bool(self._run(f"SELECT 1 FROM {self._name} WHERE key = ?", (key,)).fetchone())

    def __setitem__(self, key: str, value: Any) -> None:
        statement = (
            f"INSERT INTO {self._name} VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        )
        self._run(statement, (key, pickle.dumps(value)))

    def __delitem__(self, key: str) -> None:
        self._run(f"DELETE FROM {self._name} WHERE key = ?", (key,))

    def __iter__(self) -> Iterator[str]:
        query, last = f"SELECT rowid, key FROM {self._name} WHERE rowid > ? ORDER BY rowid LIMIT 1000", 0
        while rows := self._run(query, (last,)).fetchall():
            yield from (key for _, key in rows)
            last = rows[-1][0]

    def __len__(self) -> int:
        return int(self._run(f"SELECT count(*) FROM {self._name}").fetchone()[0])


@contextmanager
def scratch_tables() -> Iterator[Callable[[], MutableMapping[str, Any]]]:
    """Provide a function that makes dictionaries on disk, which last until the end of the block."""
    with scratch_database("") as connection:
        numbers = count()
        yield lambda: _ScratchTable(connection, next(numbers))
