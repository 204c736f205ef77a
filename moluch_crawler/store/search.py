"""The database's own full-text index. It is given ready tokens, so both databases match alike."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    TableClause,
    column,
    delete,
    func,
    intersect,
    select,
    text,
    union_all,
)

from moluch_crawler.search.query import Pattern, Query
from moluch_crawler.search.tokens import GAP, INDEXED_FIELDS, Mark, tokens_of
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles
from moluch_crawler.store.text_index import fts5_query, ids_with_text, tsquery, tsvector

_BATCH = 500
_Conditions = Sequence[ColumnElement[bool]]
# Until the transaction ends. A scan that cannot be avoided would otherwise look costly enough to compile.
_PREFER_INDEXES = text(
    "SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true), "
    "set_config('work_mem', '32MB', true)"
)


class _Fts5:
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
        return select(self.id).where(self._document.match(fts5_query(patterns)))

    def ranked(self, patterns: Sequence[Pattern], scored: Sequence[Pattern]) -> Select[Any]:
        # BM25 counts only what is in the MATCH. Its weights are in the order of the table's columns.
        both = " AND ".join(dict.fromkeys(f"({fts5_query(each)})" for each in (patterns, scored)))
        return (
            select(self.id)
            .where(self._document.match(both))
            .order_by(func.bm25(self._document, 8, 4, 1, 4), self.id)
        )


class _TsVector:
    """Vectors and queries are written as literals: PostgreSQL's own parser depends on the server's locale."""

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
        return {"id": article_id, "terms": tsvector(placed)}

    def matching(self, patterns: Sequence[Pattern]) -> Select[Any]:
        return select(self.id).where(self.table.c.terms.bool_op("@@")(tsquery(patterns)))

    def ranked(self, patterns: Sequence[Pattern], scored: Sequence[Pattern]) -> Select[Any]:
        # For words joined by OR, ts_rank adds up their weights. The 1 divides by the log of the length.
        tokens = sorted({(token,) for each in scored for term in each for phrase in term for token in phrase})
        score = func.ts_rank(self.table.c.terms, tsquery([[list(tokens)]]), 1)
        return self.matching(patterns).order_by(score.desc(), self.id)


_INDEXES: dict[str, _Fts5 | _TsVector] = {"sqlite": _Fts5(), "postgresql": _TsVector()}


def index_article(database: Database, article_id: int, record: Mapping[str, Any]) -> None:
    index = _INDEXES[database.dialect]
    database.quickly(index.INSERT, index.row(article_id, tokens_of(record)))


def index_all_articles(connection: Connection) -> None:
    """Fill the index after a migration has emptied it."""
    from moluch_crawler.terminal.progress_bar import track

    index = _INDEXES[connection.dialect.name]
    ids = connection.scalars(select(articles.c.id)).all()
    indexed = select(*articles.c[("id", *INDEXED_FIELDS)])
    remaining = iter(track(ids, len(ids), "Indexing the articles"))
    while batch := list(islice(remaining, _BATCH)):
        records = connection.execute(indexed.where(articles.c.id.in_(batch))).mappings()
        connection.execute(index.INSERT, [index.row(each["id"], tokens_of(dict(each))) for each in records])


def unindex_article(database: Database, article_id: ColumnElement[int]) -> None:
    index = _INDEXES[database.dialect]
    database.change(delete(index.table).where(index.id == article_id))


def rows_by_index(database: Database, query: Executable) -> list[Any]:
    """For a common word PostgreSQL would rather read every vector, as it does not count unpacking them."""
    with database.transaction() as connection:
        if database.dialect == "postgresql":
            connection.execute(_PREFER_INDEXES)
        return database.rows(query)


def matching_ids(database: Database, any_of: Sequence[Pattern], conditions: _Conditions = ()) -> Select[Any]:
    index = _INDEXES[database.dialect]
    return index.matching(any_of).where(*_meeting(index.id, conditions))


def has_texts(database: Database) -> bool:
    return bool(database.rows(text("SELECT 1 FROM article_search_parts LIMIT 1")))


def ids_with_text_too(database: Database, any_of: Sequence[Query]) -> Select[Any]:
    """One word of a query may be in the title, and another in the text. An id may come several times."""

    def having(query: Query) -> Select[Any]:
        terms = (
            union_all(matching_ids(database, [[in_record]]), ids_with_text(database.dialect, in_text))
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
    """The articles that match one of the queries and `required`, and meet the `conditions`, best first."""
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
