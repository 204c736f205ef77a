"""Writes and queries the two search indexes, one of the articles' fields and one of their full text.

SQLite uses FTS5 and PostgreSQL uses tsvector. Both get the tokens from `tokens.py`, so they find the same articles.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    TableClause,
    Text,
    cast,
    column,
    delete,
    func,
    intersect,
    literal,
    select,
    table,
    text,
    union,
    union_all,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from moluch_crawler.store.database import Database
from moluch_crawler.store.search.query import Pattern, Phrase, Query
from moluch_crawler.store.search.tokens import GAP, INDEXED_FIELDS, STAR, Mark, parts_of_text, tokens_of
from moluch_crawler.store.tables import articles

_BATCH = 500
_Conditions = Sequence[ColumnElement[bool]]
# These last until the transaction ends. JIT is off because a scan that cannot be avoided
# would otherwise look costly enough to compile.
_PREFER_INDEXES = text(
    "SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true), "
    "set_config('work_mem', '32MB', true)"
)

_TEXT_PARTS = table("article_search_parts", column("id"), column("article_id"), column("terms"))
_TEXT_FTS5 = table("article_search_text", column("rowid"), column("article_search_text"))
_ADD_PART = text("INSERT INTO article_search_parts (article_id) VALUES (:id) RETURNING id")
_ADD_TERMS = text("INSERT INTO article_search_text (rowid, terms) VALUES (:id, :terms)")
_ADD_VECTOR = text("INSERT INTO article_search_parts VALUES (:id, CAST(:terms AS tsvector))")


class _Fts5:
    """Builds the statements for the index of fields in SQLite."""

    table = TableClause("article_search", column("rowid"), column("article_search"))
    _document = table.c.article_search
    INSERT = text(
        "INSERT OR REPLACE INTO article_search (rowid, title, keywords, abstract, authors) "
        "VALUES (:id, :title, :keywords, :abstract, :authors)"
    )
    id: ColumnElement[int] = table.c.rowid

    def row(self, article_id: int, columns: Mapping[str, list[str]]) -> dict[str, Any]:
        return {"id": article_id, **{name: " ".join(tokens) for name, tokens in columns.items()}}

    def matching(self, patterns: Sequence[Pattern]) -> Select[Any]:
        return select(self.id).where(self._document.match(_fts5_query(patterns)))

    def ranked(self, patterns: Sequence[Pattern], scored: Sequence[Pattern]) -> Select[Any]:
        # BM25 counts only what is in the MATCH. Its weights are in the order of the table's columns.
        both = " AND ".join(dict.fromkeys(f"({_fts5_query(each)})" for each in (patterns, scored)))
        return (
            select(self.id)
            .where(self._document.match(both))
            .order_by(func.bm25(self._document, 8, 4, 1, 4), self.id)
        )


class _TsVector:
    """Builds the statements for the index of fields in PostgreSQL.

    Vectors and queries are written as literals, because PostgreSQL's own parser depends on the server's locale.
    """

    table = TableClause("article_search", column("id"), column("terms"))
    INSERT = text(
        "INSERT INTO article_search (id, terms) VALUES (:id, CAST(:terms AS tsvector)) "
        "ON CONFLICT (id) DO UPDATE SET terms = excluded.terms"
    )
    _WEIGHTS = {"title": "A", "keywords": "B", "authors": "B", "abstract": ""}
    id: ColumnElement[int] = table.c.id

    def row(self, article_id: int, columns: Mapping[str, list[str]]) -> dict[str, Any]:
        weighted = ((token, self._WEIGHTS[name]) for name, tokens in columns.items() for token in tokens)
        placed = ((token, f"{at}{weight}") for at, (token, weight) in enumerate(weighted, 1) if token != GAP)
        return {"id": article_id, "terms": _tsvector(placed)}

    def matching(self, patterns: Sequence[Pattern]) -> Select[Any]:
        return select(self.id).where(self.table.c.terms.bool_op("@@")(_tsquery(patterns)))

    def ranked(self, patterns: Sequence[Pattern], scored: Sequence[Pattern]) -> Select[Any]:
        # For words joined by OR, ts_rank adds up their weights. The 1 divides by the log of the length.
        tokens = sorted({(token,) for each in scored for term in each for phrase in term for token in phrase})
        score = func.ts_rank(self.table.c.terms, _tsquery([[list(tokens)]]), 1)
        return self.matching(patterns).order_by(score.desc(), self.id)


_INDEXES: dict[str, _Fts5 | _TsVector] = {"sqlite": _Fts5(), "postgresql": _TsVector()}


def index_articles(database: Database, records: Mapping[int, Mapping[str, Any]]) -> None:
    """Add the fields of these articles to the index by id, replacing their earlier entries."""
    index = _INDEXES[database.dialect]
    if rows := [index.row(article_id, tokens_of(record)) for article_id, record in sorted(records.items())]:
        database.execute_prepared(index.INSERT, *rows)


def index_all_articles(connection: Connection) -> None:
    """Fill the index after a migration has emptied it."""
    from moluch_crawler.utils.console import track

    index = _INDEXES[connection.dialect.name]
    ids = connection.scalars(select(articles.c.id)).all()
    indexed = select(*articles.c[("id", *INDEXED_FIELDS)])
    remaining = iter(track(ids, len(ids), "Indexing the articles"))
    while batch := list(islice(remaining, _BATCH)):
        records = connection.execute(indexed.where(articles.c.id.in_(batch))).mappings()
        connection.execute(index.INSERT, [index.row(each["id"], tokens_of(dict(each))) for each in records])


def unindex_article(database: Database, article_id: ColumnElement[int]) -> None:
    """Remove an article's fields from the index."""
    index = _INDEXES[database.dialect]
    database.change(delete(index.table).where(index.id == article_id))


def put_text(connection: Connection, article_id: int, full_text: str | None) -> None:
    """Add an article's full text to its index, in parts."""
    for tokens in parts_of_text(full_text) if full_text else ():
        if connection.dialect.name == "sqlite":
            part = connection.execute(_ADD_PART, {"id": article_id}).scalar_one()
            connection.execute(_ADD_TERMS, {"id": part, "terms": " ".join(tokens)})
        else:
            vector = _tsvector((token, str(place)) for place, token in enumerate(tokens, 1))
            connection.execute(_ADD_VECTOR, {"id": article_id, "terms": vector})


def put_all_texts(connection: Connection) -> None:
    """Fill the index of the full text after a migration has emptied it."""
    from moluch_crawler.utils.console import track

    ids = connection.scalars(select(articles.c.id).where(articles.c.text.is_not(None))).all()
    for article_id in track(ids, len(ids), "Indexing the full text"):
        put_text(connection, article_id, connection.scalar(select(articles.c.text).filter_by(id=article_id)))


def drop_text(connection: Connection, article_id: int | ColumnElement[int]) -> None:
    """Remove an article's full text from its index.

    FTS5 keeps no copy of the text, so it cannot delete a part. The part's number is just never used again.
    """
    connection.execute(delete(_TEXT_PARTS).where(_TEXT_PARTS.c.article_id == article_id))


def rows_by_index(database: Database, query: Executable) -> list[Any]:
    """Return a query's rows, and make PostgreSQL use its indexes.

    For a common word it would otherwise read every vector, because it does not count the cost of unpacking them.
    """
    with database.transaction() as connection:
        if database.dialect == "postgresql":
            connection.execute(_PREFER_INDEXES)
        return database.rows(query)


def matching_ids(database: Database, any_of: Sequence[Pattern], conditions: _Conditions = ()) -> Select[Any]:
    """Return a query for the ids of the articles that match any of the patterns and meet the conditions."""
    index = _INDEXES[database.dialect]
    if database.dialect == "postgresql" and len(any_of) > 1:
        # In one query, a phrase would make PostgreSQL check again each vector that any of the patterns finds.
        return select(union(*(matching_ids(database, [each], conditions) for each in any_of)).subquery())
    return index.matching(any_of).where(*_meeting(index.id, conditions))


def has_texts(database: Database) -> bool:
    """Return whether any article's full text is indexed."""
    return bool(database.rows(text("SELECT 1 FROM article_search_parts LIMIT 1")))


def ids_with_text_too(database: Database, any_of: Sequence[Query]) -> Select[Any]:
    """Return a query for the ids of the articles that match any of the queries in their fields or full text.

    One word of a query may be in the title and another in the text. An id may come several times.
    """

    def having(query: Query) -> Select[Any]:
        terms = (
            union_all(matching_ids(database, [[in_record]]), _ids_with_text(database.dialect, in_text))
            for in_record, in_text in zip(query.anywhere(), query.within(Mark.ABSTRACT), strict=True)
        )
        return select(intersect(*(select(term.subquery()) for term in terms)).subquery())

    return select(union_all(*map(having, any_of)).subquery())


def best_ids(
    database: Database,
    queries: Sequence[Query],
    required: Pattern,
    conditions: _Conditions,
    limit: int | None,
) -> Iterator[int]:
    """Yield the ids of the articles that match one of the queries and `required`, and meet the conditions, best
    first.
    """
    index = _INDEXES[database.dialect]
    found: set[int] = set()
    scored = [query.anywhere() for query in queries]
    for tier, _ in groupby(zip(*(query.tiers() for query in queries), strict=True)):
        ranked = index.ranked([pattern + required for pattern in tier], scored).limit(limit)
        for (article_id,) in rows_by_index(database, ranked.where(*_meeting(index.id, conditions))):
            if article_id not in found:
                found.add(article_id)
                yield article_id
            if len(found) == limit:
                return


def _meeting(article_id: ColumnElement[int], conditions: _Conditions) -> _Conditions:
    # A join would read each article's row. Without the + 0, FTS5 would search again for each id.
    return (
        [(article_id + 0).in_(select(articles.c.id).where(*conditions).correlate(None))] if conditions else []
    )


def _ids_with_text(dialect: str, term: list[Phrase]) -> Select[Any]:
    """Return a query for the ids of the articles whose full text has any of the phrases."""
    ids = select(_TEXT_PARTS.c.article_id)
    if dialect != "sqlite":
        return ids.where(_TEXT_PARTS.c.terms.bool_op("@@")(_tsquery([[term]])))
    return ids.join(_TEXT_FTS5, _TEXT_PARTS.c.id == _TEXT_FTS5.c.rowid).where(
        _TEXT_FTS5.c.article_search_text.match(_fts5_query([[term]]))
    )


def _fts5_query(patterns: Iterable[Pattern]) -> str:
    """Return the FTS5 query that matches any of the patterns."""
    return _joined(patterns, '"{}"', "*", " + ", " AND ", " OR ")


def _tsquery(patterns: Iterable[Pattern]) -> ColumnElement[Any]:
    """Return the PostgreSQL query that matches any of the patterns."""
    # This is a literal, because the driver prepares a statement that recurs, and its generic plan is slow.
    written = _joined(patterns, "'{}'", ":*", " <-> ", " & ", " | ")
    return cast(literal(written, Text, literal_execute=True), TSQUERY)


def _tsvector(placed_tokens: Iterable[tuple[str, str]]) -> str:
    """Return the literal of a PostgreSQL vector from tokens and their positions."""
    places: defaultdict[str, list[str]] = defaultdict(list)
    for token, place in placed_tokens:
        places[token].append(place)
    return " ".join(f"'{token}':{','.join(where)}" for token, where in places.items())


def _joined(patterns: Iterable[Pattern], quoted: str, star: str, then: str, and_: str, or_: str) -> str:
    def written(token: str) -> str:
        return quoted.format(token.removesuffix(STAR)) + star * token.endswith(STAR)

    def any_of(term: list[Phrase]) -> str:
        return f"({or_.join(then.join(map(written, phrase)) for phrase in term)})"

    return or_.join(f"({and_.join(map(any_of, pattern))})" for pattern in patterns)
