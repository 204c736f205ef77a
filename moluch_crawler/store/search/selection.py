"""Builds the queries for the articles that meet a user's filters."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Self

from sqlalchemy import ARRAY, BigInteger, Column, ColumnElement, Text, cast, false, func, literal, or_, select

from moluch_crawler.errors import WrongUsage
from moluch_crawler.record import Record
from moluch_crawler.store.articles import Articles, within
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.index import (
    best_ids,
    has_texts,
    ids_with_text_too,
    matching_ids,
    rows_by_index,
)
from moluch_crawler.store.search.query import (
    Author,
    Keyword,
    Pattern,
    Query,
    journals_named,
    section_named,
    sections_with,
    types_named,
)
from moluch_crawler.store.tables import articles, labels
from moluch_crawler.utils.values import Ranges


@dataclass(frozen=True, eq=False)
class Selection:
    """Represents a set of stored articles. It is immutable, and each filter method returns a narrower one."""

    database: Database
    pattern: Pattern = field(default_factory=list)
    """The search index must match this."""
    conditions: tuple[ColumnElement[bool], ...] = ()
    queries: tuple[Query, ...] = ()
    """One of these must match too, and they decide which articles rank first."""
    in_text: bool = False
    order: Sequence[int] | None = None
    """These are the ids in order, once a limit has chosen the best."""

    def with_text(self) -> Self:
        """Make the queries that are added after this search the full text too."""
        if not has_texts(self.database):
            raise WrongUsage(
                "--in-text needs the full text, and this collection has none. `scrapy reparse --full-text` adds "
                "it from the saved pages, and a crawl with -a full_text=1 stores it."
            )
        return replace(self._settled(), in_text=True)

    def of_years(self, years: Ranges) -> Self:
        """Keep the articles of these years."""
        return self._meeting(within(articles.c.year, years))

    def stored_since(self, seconds: float) -> Self:
        """Keep the articles that were first stored at or after this time, in seconds since 1970."""
        return self._labelled(labels.c.first_stored_at >= int(seconds * 10**6))

    def of_ids(self, ids: Iterable[int]) -> Self:
        """Keep the articles with these ids."""
        # The ids are passed as one value, since a database takes only so many parameters.
        listed = json.dumps(list(ids))
        if self.database.dialect == "sqlite":
            rows = select(func.json_each(listed).table_valued("value").c.value)
        else:
            rows = select(func.unnest(cast(literal(f"{{{listed[1:-1]}}}", Text), ARRAY(BigInteger))))
        return self._meeting(articles.c.id.in_(rows))

    def of_journals(self, names: Sequence[str]) -> Self:
        """Keep the articles of any of these journals."""
        known = self.known("journal")
        return self._labelled(
            labels.c.journal.in_({j for name in names for j in journals_named(name, known)})
        )

    def of_types(self, names: Sequence[str]) -> Self:
        """Keep the articles of any of these types."""
        known = self.known("type")
        return self._labelled(labels.c.type.in_({t for name in names for t in types_named(name, known)}))

    def known(self, name: str) -> list[str]:
        """Return the values that a field has in the whole collection."""
        column = (labels if name in labels.c else articles).c[name]
        return list(filter(None, self.database.scalars(select(column).distinct())))

    def of_sections(self, names: Sequence[str]) -> Self:
        """Keep the articles of these sections. A name that matches none exactly means all that have its words."""

        def pattern(name: str) -> Pattern:
            exact = section_named(name)
            return sections_with(name) if Selection(self.database, exact).is_empty() else exact

        return self._matching(list(map(pattern, names)))

    def of_authors(self, names: Sequence[str]) -> Self:
        """Keep the articles by any of these authors, each given by name or by id."""
        authors = list(map(Author, names))
        if ids := [each.id for each in authors if each.id]:
            listed = cast(articles.c.author_ids, Text)
            by_name = self.of_authors(
                [name for name, each in zip(names, authors, strict=True) if not each.id]
            )
            by_id = (listed.contains(f'"{each}"') for each in ids)
            return self._meeting(or_(self._is_among(by_name._all_ids()), *by_id))
        candidates = self._matching([author.candidates() for author in authors])
        if all(author.is_one_word for author in authors):
            return candidates
        tests = [author.matches for author in authors if author.candidates()]
        return self.of_ids(candidates._ids_having(tests, articles.c.authors))

    def of_keywords(self, names: Sequence[str]) -> Self:
        """Keep the articles that have any of these keywords, in any grammatical form."""
        keywords = list(map(Keyword, names))
        candidates = self._matching([keyword.candidates() for keyword in keywords])
        tests = [keyword.matches for keyword in keywords]
        return self.of_ids(candidates._ids_having(tests, articles.c.keywords, articles.c.keywords_en))

    def of_queries(self, queries: Sequence[Query]) -> Self:
        """Keep the articles that match any of the queries."""
        if not any(queries):
            return self._meeting(false())
        return replace(self._settled(), queries=tuple(filter(None, queries)))

    def without(self, queries: Sequence[Query]) -> Self:
        """Leave out the articles that match any of the queries."""
        if not any(queries):
            return self
        # PostgreSQL's NOT IN takes quadratic time once the list outgrows its memory.
        rest = select(labels.c.id).except_(select(self._ids_of(list(filter(None, queries))).subquery()))
        return self._among_many(rest)

    def first(self, limit: int) -> "Selection":
        """Keep the first `limit` articles, which are the best ones if there is a query."""
        if self.queries:
            ids = list(self.ranked_ids(limit))
        elif self.order is not None:
            ids = list(islice(self._ordered_ids(), limit))
        else:
            ids = self._ids(articles.c.position, limit)
        return Selection(self.database, in_text=self.in_text, order=ids).of_ids(ids)

    def is_empty(self) -> bool:
        """Return whether no article is selected."""
        return not self.database.rows(self._all_ids().limit(1))

    def count(self) -> int:
        [(count,)] = rows_by_index(
            self.database, select(func.count()).select_from(self._all_ids().subquery())
        )
        return int(count)

    def joined_ids(self) -> str:
        """Return the ids with commas between them. For many articles, that is far quicker than a row for each."""
        [article_id] = self._all_ids().subquery().c
        [(joined,)] = rows_by_index(
            self.database, select(func.aggregate_strings(cast(article_id, Text), ","))
        )
        return str(joined or "")

    def count_by_year(self) -> dict[int | None, int]:
        query = select(articles.c.year, func.count()).where(*self._by_id()).group_by(articles.c.year)
        return dict(rows_by_index(self.database, query))

    def records(self) -> Iterator[Record]:
        """Yield the records in the order of an export, or best first if a limit has chosen them."""
        if self.order is not None:
            return Articles(self.database).with_ids(self._ordered_ids())
        return Articles(self.database).records(*self.where())

    def latest(self, limit: int) -> list[Any]:
        """Return rows with the main fields of the newest articles, by year and then in reverse export order."""
        order = (articles.c.year.desc().nulls_last(), articles.c.position.desc())
        ids = select(articles.c.id).where(*self.where()).order_by(*order).limit(limit).correlate(None)
        shown = select(*articles.c["url", "title", "authors", "year", "section", "position"])
        rows = self.database.rows(shown.where(articles.c.id.in_(ids)))
        return sorted(rows, key=lambda row: (row.year or 0, row.position), reverse=True)

    def best(self, query: Query, limit: int | None) -> Iterator[Record]:
        """Yield the records that match the query, best first."""
        ids = self.of_queries([query]).ranked_ids(limit) if query else iter(())
        return Articles(self.database).with_ids(ids)

    def where(self) -> list[ColumnElement[bool]]:
        """Return the selection as conditions for a statement on `articles`."""
        settled = self._settled()
        if not settled.pattern:
            return list(settled.conditions)
        return [articles.c.id.in_(matching_ids(self.database, [settled.pattern])), *settled.conditions]

    def _all_ids(self) -> Any:
        settled = self._settled()
        if settled.pattern:
            return matching_ids(self.database, [settled.pattern], settled.conditions)
        return select(articles.c.id).where(*settled.conditions).correlate(None)

    def ranked_ids(self, limit: int | None) -> Iterator[int]:
        """Yield the ids best first. Articles that match only with their full text come last, newest first."""
        found = set()
        for article_id in best_ids(self.database, self.queries, self.pattern, self.conditions, limit):
            found.add(article_id)
            yield article_id
        if self.in_text and len(found) != limit:
            ids = self._ids(articles.c.year.desc().nulls_last(), limit)
            yield from islice((each for each in ids if each not in found), limit and limit - len(found))

    def _ids(self, order: ColumnElement[Any], limit: int | None) -> list[int]:
        query = select(articles.c.id).where(*self._by_id()).order_by(order, articles.c.id).limit(limit)
        return [article_id for (article_id,) in rows_by_index(self.database, query)]

    def _ordered_ids(self) -> Iterator[int]:
        left = {article_id for (article_id,) in rows_by_index(self.database, self._all_ids())}
        return filter(left.__contains__, self.order or ())

    def _ids_having(self, tests: Sequence[Callable[[str], bool]], *lists: Column[Any]) -> list[int]:
        rows = self.database.stream(select(articles.c.id, *lists).where(*self.where()))
        return [row[0] for row in rows if any(test(each) for each in chain(*row[1:]) for test in tests)]

    def _ids_of(self, queries: Sequence[Query]) -> Any:
        if self.in_text:
            return ids_with_text_too(self.database, queries)
        return matching_ids(self.database, [query.anywhere() for query in queries])

    def _settled(self) -> Self:
        """Return the same articles with the queries turned into plain conditions, which do not rank them."""
        if not self.queries:
            return self
        rest = replace(self, queries=())
        if self.in_text:
            return rest._among_many(self._ids_of(self.queries))
        return rest._matching([query.anywhere() for query in self.queries])

    def _matching(self, any_of: Sequence[Pattern]) -> Self:
        match [pattern for pattern in any_of if pattern]:
            case []:
                return self._meeting(false())
            case [pattern]:
                return replace(self, pattern=self.pattern + pattern)
            case patterns:
                return self._meeting(articles.c.id.in_(matching_ids(self.database, patterns)))

    def _labelled(self, condition: ColumnElement[bool]) -> Self:
        return self._among_many(select(labels.c.id).where(condition))

    def _among_many(self, ids: Any) -> Self:
        return self._meeting(self._is_among(ids))

    def _by_id(self) -> list[ColumnElement[bool]]:
        return [self._is_among(self._all_ids())] if self.where() else []

    def _is_among(self, ids: Any) -> ColumnElement[bool]:
        # With the + 0, SQLite walks a narrow index, where it would look up each article's row.
        return (articles.c.id + 0 if self.database.dialect == "sqlite" else articles.c.id).in_(ids)

    def _meeting(self, condition: ColumnElement[bool]) -> Self:
        return replace(self, conditions=(*self.conditions, condition))
