"""The database's own full-text index. It is given ready tokens, so both databases match alike."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    cast,
    column,
    func,
    literal,
    select,
    table,
    text,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from moluch_crawler.search.query import Pattern, Query
from moluch_crawler.search.tokens import GAP, tokens_of
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles

_Conditions = Sequence[ColumnElement[bool]]


class _Fts5:
    _table = table("article_search", column("rowid"), column("article_search"))
    _document = _table.c.article_search
    _INSERT = text(
        "INSERT OR REPLACE INTO article_search (rowid, title, keywords, abstract, authors) "
        "VALUES (:id, :title, :keywords, :abstract, :authors)"
    )
    id: ColumnElement[int] = _table.c.rowid

    def put(self, database: Database, article_id: int, columns: Mapping[str, list[str]]) -> None:
        values = {name: " ".join(tokens) for name, tokens in columns.items()}
        database.quickly(self._INSERT, {"id": article_id, **values})

    def matching(self, pattern: Pattern) -> Select[Any]:
        terms = (" OR ".join(f'"{" ".join(phrase)}"' for phrase in term) for term in pattern)
        return select(self.id).where(self._document.match(" AND ".join(f"({term})" for term in terms)))

    def ranked(self, pattern: Pattern, scored: Pattern) -> Select[Any]:
        # BM25 counts only what is in the MATCH. Its weights are in the order of the table's columns.
        both = pattern if pattern == scored else pattern + scored
        return self.matching(both).order_by(func.bm25(self._document, 8, 4, 1, 4), self.id)


class _TsVector:
    """Vectors and queries are written as literals: PostgreSQL's own parser depends on the server's locale."""

    _table = table("article_search", column("id"), column("terms"))
    _INSERT = text(
        "INSERT INTO article_search (id, terms) VALUES (:id, CAST(:terms AS tsvector)) "
        "ON CONFLICT (id) DO UPDATE SET terms = excluded.terms"
    )
    _WEIGHTS = {"title": "A", "keywords": "B", "authors": "B", "abstract": ""}
    id: ColumnElement[int] = _table.c.id

    def put(self, database: Database, article_id: int, columns: Mapping[str, list[str]]) -> None:
        places: defaultdict[str, list[str]] = defaultdict(list)
        start = 1
        for name, tokens in columns.items():
            weight = self._WEIGHTS[name]
            for place, token in enumerate(tokens, start):
                places[token].append(f"{place}{weight}")
            start += len(tokens)
        places.pop(GAP, None)
        terms = " ".join(f"'{token}':{','.join(where)}" for token, where in places.items())
        database.quickly(self._INSERT, {"id": article_id, "terms": terms})

    def matching(self, pattern: Pattern) -> Select[Any]:
        return select(self.id).where(self._table.c.terms.bool_op("@@")(self._query(pattern)))

    def ranked(self, pattern: Pattern, scored: Pattern) -> Select[Any]:
        # For words joined by OR, ts_rank adds up their weights. The 1 divides by the log of the length.
        tokens = sorted({(token,) for term in scored for phrase in term for token in phrase})
        score = func.ts_rank(self._table.c.terms, self._query([list(tokens)]), 1)
        return self.matching(pattern).order_by(score.desc(), self.id)

    def _query(self, pattern: Pattern) -> ColumnElement[Any]:
        terms = (" | ".join("'" + "' <-> '".join(phrase) + "'" for phrase in term) for term in pattern)
        # In the statement's text: the driver prepares one that recurs, and a plan for any query is slow.
        return cast(literal(" & ".join(f"({term})" for term in terms), Text, literal_execute=True), TSQUERY)


_INDEXES: dict[str, _Fts5 | _TsVector] = {"sqlite": _Fts5(), "postgresql": _TsVector()}


def index_article(database: Database, article_id: int, record: Mapping[str, Any]) -> None:
    _INDEXES[database.dialect].put(database, article_id, tokens_of(record))


def matching_ids(database: Database, pattern: Pattern, conditions: _Conditions = ()) -> Select[Any]:
    index = _INDEXES[database.dialect]
    return index.matching(pattern).where(*_meeting(index.id, conditions))


def best_ids(
    database: Database,
    query: Query,
    required: Pattern,
    conditions: _Conditions,
    limit: int | None,
) -> Iterator[int]:
    """The articles that match the query and `required`, and meet the `conditions`, best first."""
    index = _INDEXES[database.dialect]
    found: set[int] = set()
    for tier in query.tiers():
        ranked = index.ranked(tier + required, query.anywhere()).limit(limit)
        for (article_id,) in database.rows(ranked.where(*_meeting(index.id, conditions))):
            if article_id not in found:
                found.add(article_id)
                yield article_id
            if len(found) == limit:
                return


def _meeting(article_id: ColumnElement[int], conditions: _Conditions) -> _Conditions:
    # A join would read each article's row. Without the + 0, FTS5 would search again for each id.
    return [(article_id + 0).in_(select(articles.c.id).where(*conditions))] if conditions else []
