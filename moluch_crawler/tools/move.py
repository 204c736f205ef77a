"""Copies a collection from SQLite to an empty PostgreSQL database: all of it, or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Table, delete, func, insert, select, table, text, update

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.store.connection import Location
from moluch_crawler.store.database import UNFINISHED_MOVE, Database
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.search.index import index_articles, put_text
from moluch_crawler.store.tables import articles, facts, metadata, runs
from moluch_crawler.utils.console import track
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.urls import bounded

_BATCH_ROWS = 200
_KEY_COLUMNS = ("key", "position", "article_key", "claimed_key")


def move(folder: DataFolder, url: str) -> dict[str, int]:
    """Copy the folder's collection to the database at `url`, and return the number of rows in each table."""
    if Location.parse(url).file:
        raise WrongUsage(
            "Name the PostgreSQL database: `scrapy move postgresql://user@host/database`, "
            "or put that URL in MOLUCH_DATABASE."
        )
    # Opening for writing keeps crawls out, but would make a collection where there is none.
    Database(folder.database).close()
    with open_for_writing(folder) as source, Database(url, create=True, for_move=True) as target:
        # This is checked before locking too, as the lock would hold up the workers of a collection in use.
        _refuse_unless_empty(target)
        # The tables outlast a copy that fails, and without this flag they would pass for an empty collection.
        with _locked_and_empty(target):
            target.change(insert(facts).values(name=UNFINISHED_MOVE, value=True))
        with _locked_and_empty(target) as connection:
            counts = {name: _copy(each, source, target) for name, each in metadata.tables.items()}
            _verify(target, counts | {"article_search": counts[articles.name]})
            # We hold SQLite's lock, so earlier runs have ended, and no worker has to wait for their leases.
            target.change(update(runs).values(alive_until=0))
            connection.execute(text(f"ANALYZE article_search, {', '.join(metadata.tables)}"))
    return counts


@contextmanager
def _locked_and_empty(target: Database) -> Iterator[Connection]:
    """Open a transaction in which the target has no rows, not even the flag of an unfinished move."""
    with target.transaction() as connection:
        # A worker that starts meanwhile waits, and then finds the whole collection.
        connection.execute(text(f"LOCK TABLE {', '.join(metadata.tables)}"))
        _refuse_unless_empty(target)
        target.change(delete(facts))
        yield connection


def _refuse_unless_empty(target: Database) -> None:
    others = (each for each in metadata.tables.values() if each is not facts)
    if any(map(target.has, others)) or target.has(facts, facts.c.name != UNFINISHED_MOVE):
        raise MoluchError(
            f"{target.location} already holds a collection, and was left untouched. To work on that one, set "
            "MOLUCH_DATABASE to its URL. To move this one, name an empty database."
        )


def _copy(copied: Table, source: Database, target: Database) -> int:
    """Copy one table, index its articles for search, and return the number of rows."""
    total = source.count(copied)
    rows = track(source.stream(select(copied).order_by(*copied.primary_key)), total, f"Copying {copied.name}")
    with target.transaction() as connection:
        while batch := list(map(_values, islice(rows, _BATCH_ROWS))):
            connection.execute(insert(copied), batch)
            if copied is articles:
                index_articles(target, {row["id"]: row for row in batch})
                for row in batch:
                    put_text(connection, row["id"], row["text"])
        if (number := copied.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(copied.name, number.name)
            connection.execute(select(func.setval(sequence, func.coalesce(func.max(number), 0) + 1, False)))
    return total


def _values(row: Any) -> dict[str, Any]:
    """Return the row's values in a form that PostgreSQL accepts."""
    # PostgreSQL's text cannot hold a NUL, which a header or a link's text may have brought.
    values = {
        name: value.replace("\0", "") if isinstance(value, str) else value
        for name, value in row._mapping.items()
    }
    # SQLite may hold a key of more bytes than PostgreSQL can index.
    return values | {name: bounded(values[name]) for name in _KEY_COLUMNS if values.get(name)}


def _verify(target: Database, counts: dict[str, int]) -> None:
    for name, expected in counts.items():
        if (found := target.count(table(name))) != expected:
            raise MoluchError(
                f"The table {name} got {found:,} rows of {expected:,}, so nothing was moved. "
                f"Look for a trigger or a rule on it in {target.location}, or name a new database."
            )
