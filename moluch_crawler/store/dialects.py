"""The few things that SQLite and PostgreSQL spell differently."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Connection, Double, Table, Text, bindparam, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_LOCK_SPACE = 0x6D6F6C75  # "molu": keeps our advisory locks apart from other programs'


class Now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock, the one clock that all workers share."""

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
    """`column IN (…)` for a list from `packed`: one statement for any length, and no limit on it."""
    return _Among(column, bindparam(parameter, type_=Text)).as_comparison(1, 2)


def one_of(column: ColumnElement[str], values: Sequence[str]) -> ColumnElement[bool]:
    """`among`, with the values in it."""
    return _Among(column, bindparam(None, packed(values), Text)).as_comparison(1, 2)


def packed(values: Sequence[str]) -> str:
    return json.dumps(values)


def upsert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can take ON CONFLICT."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def take_turns(connection: Connection, subject: int) -> None:
    """Makes workers do the rest of this transaction one at a time. SQLite has one writer as it is."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_LOCK_SPACE, subject)))
