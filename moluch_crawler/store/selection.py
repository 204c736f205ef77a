"""The articles that a user's filters leave."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

from sqlalchemy import ColumnElement, Integer, bindparam, false, func, select

from moluch_crawler.record import Record
from moluch_crawler.search.filters import Author, section_named, sections_with
from moluch_crawler.search.query import Pattern, Query
from moluch_crawler.store import facts
from moluch_crawler.store.articles import RECORD_COLUMNS, Articles, record_of, within
from moluch_crawler.store.database import Database
from moluch_crawler.store.search import best_ids, matching_ids
from moluch_crawler.store.tables import articles
from moluch_crawler.values.ranges import Ranges

_BATCH = 200


@dataclass(frozen=True, eq=False)
class Selection:
    database: Database
    pattern: Pattern = field(default_factory=list)
    """What the search index must match."""
    conditions: tuple[ColumnElement[bool], ...] = ()

    def of_years(self, years: Ranges) -> Self:
        return self._meeting(within(articles.c.year, years))

    def of_section(self, name: str) -> Self:
        """The section of just that name if there is one, else all that have its words."""
        exact = section_named(name)
        is_known = self.database.rows(matching_ids(self.database, exact).limit(1))
        return self._matching(exact if is_known else sections_with(name))

    def of_author(self, name: str) -> Self:
        author = Author(name)
        candidates = self._matching(author.candidates())
        if author.is_one_word:
            return candidates
        bylines = self.database.stream(select(articles.c.id, articles.c.authors).where(*candidates._where()))
        ids = [row.id for row in bylines if any(map(author.is_, row.authors))]
        # In the statement's text, as a database takes only so many parameters.
        listed = bindparam(None, ids, Integer, expanding=True, literal_execute=True)
        return candidates._meeting(articles.c.id.in_(listed))

    def of_query(self, query: Query) -> Self:
        return self._matching(query.anywhere())

    def count(self) -> int:
        if self.pattern:
            matches = matching_ids(self.database, self.pattern, self.conditions).subquery()
            return int(self.database.scalar(select(func.count()).select_from(matches)))
        return Articles(self.database).count(*self._where())

    def records(self) -> Iterator[Record]:
        return Articles(self.database).records(*self._where())

    def best(self, query: Query, limit: int | None) -> Iterator[Record]:
        if not query:
            return
        ids = best_ids(self.database, query, self.pattern, self.conditions, limit)
        has_text = facts.recall(self.database, facts.FULL_TEXT)
        while batch := list(islice(ids, _BATCH)):
            rows = self.database.rows(select(*RECORD_COLUMNS, articles.c.id).where(articles.c.id.in_(batch)))
            records = {row.id: record_of(row) for row in rows}
            for record in filter(None, map(records.get, batch)):
                if has_text and "text" not in record:
                    record["text"], record["references"] = None, []
                yield record

    def _matching(self, pattern: Pattern) -> Self:
        return replace(self, pattern=self.pattern + pattern) if pattern else self._meeting(false())

    def _meeting(self, condition: ColumnElement[bool]) -> Self:
        return replace(self, conditions=(*self.conditions, condition))

    def _where(self) -> list[ColumnElement[bool]]:
        matches = [articles.c.id.in_(matching_ids(self.database, self.pattern))] if self.pattern else []
        return [*matches, *self.conditions]
