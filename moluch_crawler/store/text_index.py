"""The index of the full text. A text goes into it in parts, as PostgreSQL counts only so many positions."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    cast,
    column,
    delete,
    literal,
    select,
    table,
    text,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from moluch_crawler.search.query import Pattern, Phrase
from moluch_crawler.search.tokens import parts_of_text
from moluch_crawler.store.tables import articles

_PARTS = table("article_search_parts", column("id"), column("article_id"), column("terms"))
_FTS5 = table("article_search_text", column("rowid"), column("article_search_text"))
_ADD_PART = text("INSERT INTO article_search_parts (article_id) VALUES (:id) RETURNING id")
_ADD_TERMS = text("INSERT INTO article_search_text (rowid, terms) VALUES (:id, :terms)")
_ADD_VECTOR = text("INSERT INTO article_search_parts VALUES (:id, CAST(:terms AS tsvector))")


def put_text(connection: Connection, article_id: int, full_text: str | None) -> None:
    for tokens in parts_of_text(full_text or ""):
        if connection.dialect.name == "sqlite":
            part = connection.execute(_ADD_PART, {"id": article_id}).scalar_one()
            connection.execute(_ADD_TERMS, {"id": part, "terms": " ".join(tokens)})
        else:
            vector = tsvector((token, str(place)) for place, token in enumerate(tokens, 1))
            connection.execute(_ADD_VECTOR, {"id": article_id, "terms": vector})


def put_all_texts(connection: Connection) -> None:
    """Into an empty index."""
    from moluch_crawler.terminal.progress_bar import track

    ids = connection.scalars(select(articles.c.id).where(articles.c.text.is_not(None))).all()
    for article_id in track(ids, len(ids), "Indexing the full text"):
        put_text(connection, article_id, connection.scalar(select(articles.c.text).filter_by(id=article_id)))


def drop_text(connection: Connection, article_id: int | ColumnElement[int]) -> None:
    """FTS5 keeps no copy of the text, so it cannot forget a part. Its number is just never used again."""
    connection.execute(delete(_PARTS).where(_PARTS.c.article_id == article_id))


def ids_with_text(dialect: str, term: list[Phrase]) -> Select[Any]:
    ids = select(_PARTS.c.article_id)
    if dialect != "sqlite":
        return ids.where(_PARTS.c.terms.bool_op("@@")(tsquery([[term]])))
    return ids.join(_FTS5, _PARTS.c.id == _FTS5.c.rowid).where(
        _FTS5.c.article_search_text.match(fts5_query([[term]]))
    )


def fts5_query(patterns: Iterable[Pattern]) -> str:
    """For any of the patterns."""
    return _joined(patterns, '"{}"', " ", " AND ", " OR ")


def tsquery(patterns: Iterable[Pattern]) -> ColumnElement[Any]:
    # In the statement's text: the driver prepares one that recurs, and a plan for any query is slow.
    written = _joined(patterns, "'{}'", "' <-> '", " & ", " | ")
    return cast(literal(written, Text, literal_execute=True), TSQUERY)


def tsvector(placed_tokens: Iterable[tuple[str, str]]) -> str:
    places: defaultdict[str, list[str]] = defaultdict(list)
    for token, place in placed_tokens:
        places[token].append(place)
    return " ".join(f"'{token}':{','.join(where)}" for token, where in places.items())


def _joined(patterns: Iterable[Pattern], quoted: str, then: str, and_: str, or_: str) -> str:
    def any_of(term: list[Phrase]) -> str:
        return f"({or_.join(quoted.format(then.join(phrase)) for phrase in term)})"

    return or_.join(f"({and_.join(map(any_of, pattern))})" for pattern in patterns)
