"""Opens and upgrades a collection's database, runs statements on it, and turns its errors into advice."""

import json
import os
import pickle
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any, Self

from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    FromClause,
    NullPool,
    Select,
    bindparam,
    create_engine,
    exists,
    func,
    inspect,
    select,
    text,
)
from sqlalchemy.exc import DBAPIError

from moluch_crawler.errors import ExtraMissing, MoluchError
from moluch_crawler.store import migrations
from moluch_crawler.store.connection import Checkpointer, Location, Prepared, is_on_network, take_turns
from moluch_crawler.store.tables import facts
from moluch_crawler.utils.files import explaining_errors, make_private

UNFINISHED_MOVE = "unfinished_move"
"""This row of `facts` marks the target of a move until the copy is committed."""
_MIGRATION_LOCK = 0
_OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
_ANOTHER_FOLDER = "It was left untouched. Name another folder with -s MOLUCH_DATA_DIR=…"
_POSTGRES_CONNECTION = {
    "connect_timeout": 10,
    "client_encoding": "utf8",
    # A server that vanished without a word is noticed within a minute.
    "keepalives_idle": 20,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 50_000,
}


class StoreError(MoluchError):
    """The database cannot be read or written."""


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


class NoCollection(MoluchError):
    """There is no collection at the location that the user gave."""

    def __init__(self, location: Location) -> None:
        super().__init__(
            f"There is no collection at {location} yet. Make one with `scrapy crawl moluch`, "
            "or name its folder with -s MOLUCH_DATA_DIR=FOLDER. The sample of `scrapy demo` is in data/demo."
        )


class Database:
    """Holds one connection to a collection. Each method joins the open transaction, or else runs in its own."""

    def __init__(self, location: str, *, create: bool = False, for_move: bool = False) -> None:
        """Open the database, and upgrade it to the current format.

        With `create`, the caller must hold the folder's lock (see `store.lock`). The target of an unfinished `move`
        is refused unless `for_move` is set.
        """
        self.location = Location.parse(location)
        self.is_shared = self.location.file is None
        if self.location.file and not create and not self.location.file.exists():
            raise NoCollection(self.location)
        self._engine = _engine_for(self.location, create)
        self.dialect = self._engine.dialect.name
        self._prepared: dict[tuple[Any, ...], Prepared] = {}
        self._checkpointer: Checkpointer | None = None
        with self._explained():
            self._connection = self._engine.connect()
        try:
            if self.is_shared:
                self._check_encoding()
            self._check_format(create)
            if self.is_shared and not for_move:
                self._refuse_unfinished_move()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._checkpointer and self._checkpointer.is_alive():
            self._checkpointer.stop()
        self._connection.close()
        self._engine.dispose()

    def transaction(self) -> AbstractContextManager[Connection]:
        """Open a transaction, or join the open one. It commits at the end of the outermost block."""
        return nullcontext(self._connection) if self._connection.in_transaction() else self._begin()

    @contextmanager
    def _begin(self) -> Iterator[Connection]:
        with self._explained(), self._connection.begin():
            yield self._connection

    def rows(self, query: Executable, **parameters: Any) -> list[Any]:
        """Return all rows of a query."""
        with self.transaction() as connection:
            return list(connection.execute(query, parameters).all())

    def scalar(self, query: Executable, **parameters: Any) -> Any:
        """Return the first value of the first row, or None if there is no row."""
        with self.transaction() as connection:
            return connection.scalar(query, parameters)

    def scalars(self, query: Executable, **parameters: Any) -> list[Any]:
        """Return the first value of each row."""
        return [row[0] for row in self.rows(query, **parameters)]

    def count(self, table: FromClause, *conditions: ColumnElement[bool]) -> int:
        """Count the rows that meet the conditions."""
        return int(self.scalar(select(func.count()).select_from(table).where(*conditions)))

    def has(self, table: FromClause, *conditions: ColumnElement[bool]) -> bool:
        """Return whether any row meets the conditions."""
        return bool(self.scalar(select(exists().select_from(table).where(*conditions))))

    def change(self, statement: Executable, **parameters: Any) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self.transaction() as connection:
            return connection.execute(statement, parameters).rowcount

    def change_each(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        """Run a statement once for each row of parameters, and not at all if there are none."""
        if rows:
            with self.transaction() as connection:
                connection.execute(statement, rows)

    def execute_prepared(self, statement: ClauseElement, *rows: Mapping[str, Any]) -> Any:
        """Run a statement for each row of parameters in the caller's transaction, without SQLAlchemy's overhead.

        The compiled statement is cached, so it must be a long-lived object. The result is the driver's cursor,
        whose rows are plain tuples with no JSON decoded.
        """
        key = (statement, *rows[0])
        if (prepared := self._prepared.get(key)) is None:
            prepared = self._prepared[key] = Prepared(statement, self._engine.dialect, list(rows[0]))
        cursor = self._connection.connection.cursor()
        if len(rows) == 1:
            cursor.execute(prepared.sql, prepared.parameters(rows[0]))
        else:
            cursor.executemany(prepared.sql, [prepared.parameters(row) for row in rows])
        return cursor

    def batches(self, query: Select[Any], size: int) -> Iterator[list[Any]]:
        """Yield a query's rows in lists, in the order of its `id` column.

        Unlike `stream`, this sees the changes of the open transaction, and the caller may change rows meanwhile.
        """
        row_id = query.selected_columns.id
        batch = query.where(row_id > bindparam("after")).order_by(row_id).limit(size)
        last_id = 0
        while rows := self.rows(batch, after=last_id):
            yield rows
            last_id = rows[-1].id

    def stream(self, query: Executable) -> Iterator[Any]:
        """Yield the rows of one snapshot in bounded memory.

        This uses its own connection, so the caller may run other queries meanwhile, but uncommitted changes are not
        seen.
        """
        if self._readers_block_writers:
            yield from self._spooled(query)
            return
        with self._explained(), self._engine.connect() as connection:
            yield from connection.execution_options(yield_per=200).execute(query)

    @cached_property
    def _readers_block_writers(self) -> bool:
        file = self.location.file
        return bool(file and self.scalar(text("PRAGMA journal_mode")) != "wal" and is_on_network(file))

    def _spooled(self, query: Executable) -> Iterator[Any]:
        """Copy the rows to a temporary file first, so that a slow caller holds no lock."""
        with explaining_errors(Path(gettempdir())), SpooledTemporaryFile(2**24) as spool:
            with self.transaction() as connection:
                for rows in connection.execute(query).partitions(200):
                    pickle.dump(rows, spool)
            end = spool.tell()
            spool.seek(0)
            while spool.tell() < end:
                yield from pickle.load(spool)

    def _check_encoding(self) -> None:
        if (encoding := self.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise StoreError(
                f"The database {self.location} has the encoding {encoding}, and a collection needs UTF8. It was left "
                "untouched. Make another with `createdb -E UTF8 -T template0 --locale=C NAME`, and name that one."
            )

    def _refuse_unfinished_move(self) -> None:
        if self.has(facts, facts.c.name == UNFINISHED_MOVE):
            raise StoreError(
                f"A `scrapy move` to {self.location} did not finish, so the collection is not there yet. "
                "Run `scrapy move` again, or leave MOLUCH_DATABASE out to use the SQLite file, which is whole."
            )

    def _check_format(self, create: bool) -> None:
        """Refuse a database of another program or a newer release, and upgrade one of an older release."""
        with self.transaction() as connection:
            revision = migrations.current_revision(connection)
            foreign = revision is None and not self.is_shared and inspect(connection).get_table_names()
        if foreign:
            raise StoreError(f"{self.location} is the database of some other program. {_ANOTHER_FOLDER}")
        if revision is not None and revision not in migrations.REVISIONS:
            raise StoreError(
                f"{self.location} was written by a newer release of moluch-crawler (format {revision}). "
                "It was left untouched. Upgrade moluch-crawler to open it."
            )
        if revision is None and not create:
            raise NoCollection(self.location)
        if create and self.location.file:
            self._prepare_for_writing(self.location.file)
        if revision != migrations.REVISIONS[-1]:
            with self.transaction() as connection:
                if not self.is_shared:
                    # The driver opens a transaction for rows, and not for tables.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                take_turns(connection, _MIGRATION_LOCK)
                migrations.upgrade(connection)
            if revision:
                from moluch_crawler.store.credentials import erase_credentials

                # Earlier releases kept credentials for good, where everyone could read them.
                erase_credentials(self)
                if file := self.location.file:
                    with suppress(OSError):
                        make_private(file.parent, file)
        if self._checkpointer:
            self._checkpointer.start()

    def _prepare_for_writing(self, file: Path) -> None:
        with self.transaction() as connection:
            connection.exec_driver_sql("PRAGMA cache_size = -16000")
            mode = "DELETE" if is_on_network(file) else "WAL"
            if connection.exec_driver_sql(f"PRAGMA journal_mode = {mode}").scalar() == "wal":
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                # Each checkpoint waits for the disk; by default one comes every few dozen articles.
                connection.exec_driver_sql("PRAGMA wal_autocheckpoint = 8000")
                self._checkpointer = Checkpointer(file)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise StoreError(self._advice(error.orig or error)) from error
        except self._engine.dialect.loaded_dbapi.Error as error:
            raise StoreError(self._advice(error)) from error

    def _advice(self, error: BaseException) -> str:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
        if self.is_shared:
            return (
                f"The database {self.location} cannot be used: {cause}. Check MOLUCH_DATABASE and that the "
                "server is up, then run the same command again: nothing is lost."
            )
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return f"{self.location} is not a database. {_ANOTHER_FOLDER}"
        if code == sqlite3.SQLITE_CORRUPT:
            return (
                f"The database {self.location} is damaged: {cause}. Move it out of the folder, "
                "then `scrapy reparse` rebuilds the collection from the WARC files."
            )
        step = (
            "Close the program that holds it open"
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
            else "Check that the disk is not full and the folder is not read-only"
        )
        return (
            f"The database {self.location} cannot be used: {cause}. "
            f"{step}, then run the same command again: nothing is lost."
        )


def _engine_for(location: Location, for_writing: bool) -> Engine:
    # Readable Cyrillic for those who open the tables themselves.
    engine = partial(
        create_engine,
        location.url,
        poolclass=NullPool,
        # Most lists of a record are empty, and the encoder is slow to start.
        json_serializer=lambda value: "[]" if value == [] else _ENCODER.encode(value),
    )
    if location.file:
        _check_sqlite()
        return engine(creator=partial(_connect_sqlite, location.file, for_writing))
    try:
        options = {
            name: value for name, value in _POSTGRES_CONNECTION.items() if name not in location.url.query
        }
        return engine(connect_args=options)
    except ImportError:
        raise ExtraMissing("PostgreSQL needs its driver.", "postgres") from None


def _check_sqlite() -> None:
    """Raise a StoreError if this Python's SQLite is too old, or was built without FTS5 or JSON."""
    lack = "is too old" if sqlite3.sqlite_version_info < _OLDEST_SQLITE else None
    try:
        with closing(sqlite3.connect(":memory:")) as probe:
            probe.executescript("CREATE VIRTUAL TABLE probe USING fts5(words); SELECT * FROM json_each('[]')")
    except sqlite3.OperationalError as error:
        lack = lack or f"lacks a part ({error})"
    if lack:
        raise StoreError(
            f"This Python's SQLite {sqlite3.sqlite_version} {lack}: a collection needs 3.35 or later, with FTS5 and "
            "JSON. Install Python from python.org or conda-forge, or name a PostgreSQL database in MOLUCH_DATABASE."
        )


def _connect_sqlite(file: Path, for_writing: bool) -> sqlite3.Connection:
    """Open the file. SQLite writes beside a WAL database even to read it, which a reader may have to avoid."""
    connect = partial(sqlite3.connect, timeout=30, check_same_thread=False)
    if file.exists() and not os.access(file.parent, os.W_OK) and not Path(f"{file}-wal").exists():
        return connect(f"{file.as_uri()}?immutable=1", uri=True)
    connection = connect(file)
    if for_writing:
        return connection
    try:
        connection.execute("PRAGMA schema_version").fetchall()
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode not in (sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN):
            raise
        # The disk has no room for the WAL's index. SQLite now builds it in memory, and still takes its locks.
        return connect(f"{file.as_uri()}?mode=ro&readonly_shm=1", uri=True)
    return connection
