"""When each article was first stored, its journal and type, an index of the full text, and listings' teasers."""

from datetime import datetime
from itertools import islice
from typing import Any

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Integer, Text, text

EMPTIES_TEXT_INDEX = True

_Id = BigInteger().with_variant(Integer, "sqlite")
_BATCH = 200
_ARTICLES = text(
    "SELECT a.id, a.journal, a.type, a.extra, a.stored_at, a.fetched_at, r.started_at, r.ended_at, p.met_at "
    "FROM articles a LEFT JOIN runs r ON r.id = a.run_id LEFT JOIN "
    "(SELECT article_key, min(first_ended_at) AS met_at FROM pages GROUP BY article_key) p ON p.article_key = a.key"
).columns(extra=JSON)


def upgrade(op: Operations) -> None:
    op.add_column("pages", Column("teaser", Text))
    connection = op.get_bind()
    labels = op.create_table(
        "labels",
        Column("id", _Id, primary_key=True, autoincrement=False),
        Column("first_stored_at", BigInteger, nullable=False),
        Column("journal", Text),
        Column("type", Text),
    )
    rows = iter(connection.execute(_ARTICLES))
    while batch := [_labels(row) for row in islice(rows, _BATCH)]:
        connection.execute(labels.insert(), batch)

    if connection.dialect.name == "sqlite":
        op.execute(
            "CREATE TABLE article_search_parts "
            "(id INTEGER PRIMARY KEY AUTOINCREMENT, article_id INTEGER NOT NULL)"
        )
        op.execute(
            "CREATE VIRTUAL TABLE article_search_text USING fts5(terms, content='', columnsize=0, tokenize=ascii)"
        )
    else:
        op.execute("CREATE TABLE article_search_parts (article_id bigint NOT NULL, terms tsvector NOT NULL)")
        op.execute("CREATE INDEX article_search_text ON article_search_parts USING gin (terms)")
    op.execute("CREATE INDEX article_search_parts_by_article ON article_search_parts (article_id)")


def _labels(row: Any) -> dict[str, Any]:
    kind = _lines_of((row.extra or {}).get("type", row.type))
    return {"id": row.id, "first_stored_at": _first_stored(row), "journal": row.journal, "type": kind}


def _lines_of(value: Any) -> str | None:
    lines = (" ".join(str(each).split()) for each in (value if isinstance(value, list) else [value]) if each)
    return "\n".join(lines).replace("\0", "").encode(errors="replace").decode() or None


def _first_stored(row: Any) -> int:
    """A correction has moved `stored_at`. It has not changed the run, nor when the page first ended."""
    started, ended, fetched = map(_microseconds, (row.started_at, row.ended_at, row.fetched_at))
    if not started:
        return int(min(filter(None, (row.stored_at, row.met_at, fetched)), default=0))
    if row.stored_at < ended:
        return int(row.stored_at)
    return int(min(row.stored_at, max(started, row.met_at or 0)))


def _microseconds(time: str | None) -> int:
    try:
        return int(datetime.fromisoformat(time or "").timestamp()) * 10**6
    except ValueError:
        return 0
