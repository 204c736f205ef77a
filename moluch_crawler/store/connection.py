"""Parses a database's location, and hides the differences between SQLite and PostgreSQL."""

import json
import sqlite3
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Self, cast

from sqlalchemy import (
    URL,
    Boolean,
    ClauseElement,
    Column,
    ColumnElement,
    Connection,
    Dialect,
    Double,
    Select,
    Table,
    Text,
    bindparam,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.utils.files import typed_path

_FORMS = "Give postgresql://user@host/database, or the path of a SQLite file."

_CHECKPOINT_SECONDS = 3.0
_RETRY_SECONDS = 0.2
_NETWORK_TYPES = (
    *("nfs", "cifs", "smb", "afpfs", "webdav", "davfs", "afs", "ceph", "lustre", "gpfs", "beegfs"),
    # A virtual machine or WSL shares these with its host.
    *("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs", "prl_fs"),
    # These are sshfs, rclone and the like. `fuseblk` is a local disk.
    *("fuse.", "macfuse", "osxfuse"),
)
_LOCK_SPACE = 0x6D6F6C75  # "molu": keeps our advisory locks apart from other programs'


@dataclass(frozen=True, repr=False)
class Location:
    """Says where a database is. Its string form has no password."""

    url: URL
    file: Path | None
    """This is the SQLite file, or None for PostgreSQL."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a path or a database URL, and raise WrongUsage if it is neither SQLite nor PostgreSQL."""
        text = text.strip().strip("\"'")
        if "://" not in text:
            if text.startswith(("postgres:", "postgresql:")) or "password=" in text:
                raise WrongUsage(f"The database URL cannot be read. {_FORMS}")
            return cls._of_file(text)
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            # The library's message would repeat the URL, and with it the password.
            raise WrongUsage(f"The database URL cannot be read. {_FORMS}") from None
        backend = url.get_backend_name()
        if backend == "sqlite" and url.database and url.database != ":memory:":
            return cls._of_file(url.database)
        if backend not in ("postgres", "postgresql"):
            raise WrongUsage(f"A collection cannot be kept at this {backend}:// URL. {_FORMS}")
        if "@" in f"{url.host}{url.database}":
            raise WrongUsage("The database URL cannot be read. Write an @ in the password as %40.")
        return cls(url.set(drivername="postgresql+psycopg"), None)

    @classmethod
    def _of_file(cls, path: str) -> Self:
        file = typed_path(path)
        return cls(URL.create("sqlite", database=str(file)), file)

    def __str__(self) -> str:
        if self.file:
            return str(self.file)
        url = self.url
        return URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database
        ).render_as_string()


def is_on_network(file: Path) -> bool:
    """Return whether other machines may share the file, which makes SQLite's write-ahead log (WAL) unsafe."""
    real = file.resolve()
    if sys.platform == "win32":
        # `resolve` has replaced the letter of a mapped drive with the name of its share.
        return not PureWindowsPath(real).drive.endswith(":")
    import psutil

    try:
        types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    except OSError:
        return False
    return next((types[folder] for folder in real.parents if folder in types), "").startswith(_NETWORK_TYPES)


class Checkpointer(threading.Thread):
    """Copies the WAL into the main file every few seconds, whether the writer is busy, idle or waiting."""

    def __init__(self, file: Path) -> None:
        super().__init__(name="checkpointer", daemon=True)
        self._file = file
        self._stopping = threading.Event()

    def run(self) -> None:
        with closing(sqlite3.connect(self._file, timeout=1)) as connection:
            wait = 0.0
            while not self._stopping.wait(wait):
                # PASSIVE never blocks the writer, but copies only a part while a reader has an older snapshot.
                wait = _CHECKPOINT_SECONDS if _checkpoint(connection, "PASSIVE") else _RETRY_SECONDS
            # SQLite empties the WAL at the end only if no other program has the file open.
            _checkpoint(connection, "TRUNCATE")

    def stop(self) -> None:
        self._stopping.set()
        self.join()


def _checkpoint(connection: sqlite3.Connection, mode: str) -> bool:
    """Return whether all was copied. The writer meets a disk error too, and reports it."""
    with suppress(sqlite3.Error):
        is_blocked, logged, copied = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        return bool(not is_blocked and copied == logged)
    return False


class Now(FunctionElement[float]):
    """Gives the seconds since 1970 on the database's clock, which is the one clock that all workers share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(element: Now, compiler: SQLCompiler, **options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(element: Now, compiler: SQLCompiler, **options: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Among, "sqlite")
def _sqlite_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_Among, "postgresql")
def _postgresql_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text(CAST({values} AS json))))"


def among(column: ColumnElement[str], parameter: str) -> ColumnElement[bool]:
    """Return `column IN (…)` for a parameter made by `packed`. One statement then serves lists of any length."""
    return _Among(column, bindparam(parameter, type_=Text)).as_comparison(1, 2)


def select_among(dialect: str, column: Column[str], parameter: str) -> Select[Any]:
    """Select the ids of the rows that `among` would match, for a parameter that has each value once.

    SQLite builds a temporary index for each IN, which takes far longer than looking up a few values by a join.
    """
    ids = select(column.table.c.id)
    if dialect != "sqlite":
        return ids.where(among(column, parameter))
    values = func.json_each(bindparam(parameter, type_=Text)).table_valued("value")
    return ids.join_from(values, column.table, column == values.c.value)


def one_of(column: ColumnElement[str], values: Sequence[str]) -> ColumnElement[bool]:
    """Return `column IN (…)` for these values, however many they are."""
    return _Among(column, bindparam(None, packed(values), Text)).as_comparison(1, 2)


def packed(values: Sequence[str]) -> str:
    """Encode a list as the value of the parameter of `among`."""
    return json.dumps(values)


def upsert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT that accepts an ON CONFLICT clause."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def take_turns(connection: Connection, subject: int) -> None:
    """Make workers run the rest of this transaction one at a time, with one lock for each `subject`.

    This does nothing in SQLite, which has only one writer.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_LOCK_SPACE, subject)))


class Prepared:
    """Holds a statement that is compiled once, for `Database.execute_prepared` to pass to the driver."""

    def __init__(self, statement: ClauseElement, dialect: Dialect, names: Sequence[str]) -> None:
        """Compile the statement for the parameters in `names`. As in `execute`, they choose the columns to set."""
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=list(names)))
        self.sql = compiled.string
        self._order = compiled.positiontup
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._fixed = {name: bind.effective_value for name, bind in binds.items() if name not in names}
        encoders = {
            name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()
        }
        self._encoders = [(name, encode) for name, encode in encoders.items() if encode]

    def parameters(self, arguments: Mapping[str, Any]) -> Any:
        """Return one call's parameters in the form that the driver expects."""
        values = {**self._fixed, **arguments}
        for name, encode in self._encoders:
            values[name] = encode(values[name])
        return values if self._order is None else [values[name] for name in self._order]


@contextmanager
def scratch_database(tables: str) -> Iterator[sqlite3.Connection]:
    """Open a temporary SQLite database for data that may not fit in memory. `tables` is the SQL of its schema."""
    try:
        # With no name, SQLite makes a file only when its cache is full, and even a kill leaves none.
        with closing(sqlite3.connect("")) as connection:
            connection.executescript(tables)
            yield connection
    except sqlite3.OperationalError as error:
        raise MoluchError(
            f"A temporary file cannot be written: {error}. Free some space in the system's temporary folder, "
            "then run the same command again: nothing is lost."
        ) from error
