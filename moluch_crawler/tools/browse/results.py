"""Works out what a view of the articles shows: the results in order, their facets, and the suggested terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import islice
from operator import and_
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from markupsafe import Markup
from werkzeug.datastructures import MultiDict

from moluch_crawler.errors import WrongUsage
from moluch_crawler.record import Record
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.database import Database
from moluch_crawler.store.lists import Decision, Lists, Verdict
from moluch_crawler.store.search.catalog import FACETS, Catalog, Mask, Value, people
from moluch_crawler.store.search.filters import apply_filters
from moluch_crawler.store.search.highlight import highlight
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.selection import Selection
from moluch_crawler.store.search.similar import distinctive_terms, most_similar
from moluch_crawler.store.search.tokens import Mark
from moluch_crawler.tools.browse.messages import Refusal
from moluch_crawler.utils.values import Ranges

PAGE_SIZE = 20
PATHS = {"search": "/", "new": "/new", "kept": "/kept", "similar": "/similar"}
SHOWN = (*Verdict, "noted", "all")
"""The view of a list shows one of these parts of it."""

_PARAMETERS = ("q", "or", *FACETS, "hide", "show", "since", "list", "start")
_MAX_VALUES = 30
_FACET_VALUES = 30
_SIMILAR_ARTICLES = 100
_MAX_RANKED_BY_ID = 3_000
_KEPT_FOR_TERMS, _TERMS_TRIED, _TERMS_SHOWN = 300, 16, 8
_MAX_YEARS_WITH_GAPS = 60


@dataclass(frozen=True)
class View:
    """Holds all that a URL says: which articles to show, how they are narrowed, and in which list to judge them."""

    name: str
    values: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, name: str, arguments: "MultiDict[str, str]") -> "View":
        typed = {each: filter(None, map(str.strip, arguments.getlist(each))) for each in _PARAMETERS}
        return cls(name, {each: list(dict.fromkeys(values))[:_MAX_VALUES] for each, values in typed.items()})

    def __getitem__(self, parameter: str) -> list[str]:
        return self.values.get(parameter, [])

    def one(self, parameter: str) -> str:
        return next(iter(self[parameter]), "")

    @property
    def start(self) -> int:
        """Return how many results come before this page."""
        typed = self.one("start")
        return int(typed[:9]) if typed.isdecimal() else 0

    @property
    def queries(self) -> list[str]:
        return self["q"][:1] + self["or"]

    @property
    def shown(self) -> str:
        return self.one("show") if self.one("show") in SHOWN else Verdict.KEPT

    def pairs(self, *without: str) -> list[tuple[str, str]]:
        """Return the parameters, except those named and the position in the results."""
        return [
            (name, each) for name in _PARAMETERS if name not in ("start", *without) for each in self[name]
        ]

    def url(self, path: str | None = None, **changes: str | int | Sequence[str] | None) -> str:
        """Return the URL of this view's first page, with some parameters replaced."""
        query = urlencode([*self.pairs(*changes), *((k, v) for k, v in changes.items() if v)], doseq=True)
        return (path or PATHS[self.name]) + (query and f"?{query}")

    def toggled(self, parameter: str, value: str) -> str:
        """Return the URL with this value added, or removed if the view has it in any spelling."""
        key = FACETS.get(parameter, str)
        others = [each for each in self[parameter] if key(each) != key(value)]
        return self.url(None, **{parameter: others if others != self[parameter] else [*others, value]})

    def other(self, name: str) -> "View":
        """Return another view in the same list. The query goes from the search to the similar articles and back."""
        carried = ("list", "q", "or") if {name, self.name} == {"search", "similar"} else ("list",)
        return View(name, {each: self[each] for each in carried})


class Option(NamedTuple):
    """Describes one value of a facet, as the page offers it."""

    value: str
    label: str
    articles: int
    is_chosen: bool
    author_id: str | None = None
    """This is set only where it tells namesakes apart."""


class Card(NamedTuple):
    """Holds one result."""

    id: int
    key: str
    record: Record
    authors: list[Option]
    decision: Decision


class Results:
    """Holds the articles of one view. It may be used only while the catalog is lent."""

    def __init__(
        self, database: Database, catalog: Catalog, view: View, list_name: str, last_visit: float
    ) -> None:
        self._database, self._catalog, self.view = database, catalog, view
        self.decisions = Lists(database).decisions_in(list_name)
        self._kept, self._rejected = (self._in_list(each) for each in Verdict)
        self._searched = Selection(database)
        if view.queries:
            self._searched = self._searched.of_queries(list(map(Query, view.queries)))
        self._found = self._rows_of(self._searched) if view.queries else catalog.current
        self._highlighted = Query.of_words_in(view.queries)
        self._similar: list[int] = []
        if view.name == "similar":
            self._similar = most_similar(catalog, self._kept, self._rejected, _SIMILAR_ARTICLES)
            self._base = catalog.rows_of(self._similar)
        elif view.name == "kept":
            self._base = self._found & self._in_list(view.shown)
        else:
            self._base = self._found & (self._new(last_visit) if view.name == "new" else catalog.current)
        self._keys = {facet: self._keys_of(facet) for facet in FACETS}
        self._narrowings = {facet: self._having(facet) for facet in FACETS if view[facet]}
        self.judged = int((self._narrowed() & (self._kept | self._rejected)).sum())
        """This many of the results have a verdict, or would be results if they were not hidden."""
        if view["hide"] and view.name != "kept":
            self._base = self._base & ~self._kept & ~self._rejected
        self._rows = self._narrowed()
        self.count = int(self._rows.sum())

    def _in_list(self, part: str) -> Mask:
        def is_in(decision: Decision) -> bool:
            if part == "all":
                return any(decision)
            return bool(decision.note) if part == "noted" else part == decision.verdict

        return self._catalog.rows_of(each for each, decision in self.decisions.items() if is_in(decision))

    def _rows_of(self, selection: Selection) -> Mask:
        return self._catalog.rows_of(np.fromstring(selection.joined_ids(), np.int64, sep=","))

    def _new(self, last_visit: float) -> Mask:
        everything, since = Selection(self._database), self.view.one("since")
        try:
            new = (
                apply_filters(everything, {"since": since}) if since else everything.stored_since(last_visit)
            )
        except WrongUsage:
            raise Refusal("bad_date", typed=since) from None
        return self._rows_of(new)

    def _keys_of(self, facet: str) -> list[str]:
        if facet != "year":
            return list(map(FACETS[facet], self.view[facet]))
        return [str(year) for typed in self.view[facet] for year in years_in(typed)]

    def _having(self, facet: str) -> Mask:
        """Choose the articles with any of the years, journals or sections, or with all the keywords or authors."""
        keys = self._keys[facet]
        groups = [[key] for key in keys] if facet in ("keyword", "author") else [keys]
        return reduce(and_, (self._catalog.having(facet, group) for group in groups))

    def _narrowed(self, but_not_by: str = "") -> Mask:
        return reduce(
            and_, (rows for facet, rows in self._narrowings.items() if facet != but_not_by), self._base
        )

    def count_among(self, ids: Sequence[int]) -> int:
        """Count the results that have one of these ids."""
        return int((self._rows & self._catalog.rows_of(ids)).sum())

    def ids(self, end: int) -> list[int]:
        """Return the ids of the first results: the best if there is a query, and else the newest."""
        if not self.count or not (self._similar or self.view.queries):
            return self._catalog.newest_first(self._rows)[:end]
        chosen = set(self._catalog.ids[self._rows].tolist())
        left_out = int(self._found.sum()) - self.count
        searched, limit = self._searched, end + left_out
        if self.count < min(left_out, _MAX_RANKED_BY_ID):
            # Ranking is the slow part, so the database is told which few articles the facets have left.
            searched, limit = searched.of_ids(chosen), end
        ranked = self._similar or searched.ranked_ids(limit)
        return list(islice(filter(chosen.__contains__, ranked), min(end, self.count)))

    def cards(self) -> list[Card]:
        """Return the results of the view's page."""
        ids = self.ids(self.view.start + PAGE_SIZE)[self.view.start :]
        return [
            Card(
                row.id,
                row.key,
                record,
                [
                    self._option("author", Value(*each, 0))
                    for each in people(record["authors"], row.author_ids, row.site)
                ],
                self.decisions.get(row.id, Decision()),
            )
            for row, record in Articles(self._database).rows_with_ids(iter(ids))
        ]

    @cached_property
    def facets(self) -> dict[str, list[Option]]:
        """Return each facet's values. An article has one year, journal and section, so those offer the others too."""
        facets = {}
        for facet in FACETS:
            rows = self._rows if facet in ("keyword", "author") else self._narrowed(but_not_by=facet)
            limit = len(rows) if facet == "year" else _FACET_VALUES
            values = self._catalog.most_common(facet, rows, limit, self._keys[facet])
            facets[facet] = [self._option(facet, value) for value in values]
        years = {int(each.value): each for each in facets["year"]}
        span = range(min(years, default=0), max(years, default=-1) + 1)
        shown = span if len(span) <= _MAX_YEARS_WITH_GAPS else sorted(years)
        return facets | {"year": [years.get(year, Option(str(year), str(year), 0, False)) for year in shown]}

    def _option(self, facet: str, value: Value) -> Option:
        is_chosen = value.key in self._keys[facet]
        if facet != "author":
            return Option(value.label, value.label, value.articles, is_chosen)
        shows_id = value.key.startswith("/") and self._catalog.has_namesake(value.label)
        author_id = value.key.rpartition("/")[2] if shows_id else None
        return Option(value.key, value.label, value.articles, is_chosen, author_id)

    def chosen(self) -> Iterator[tuple[str, Option]]:
        """Yield each facet's values that narrow the view, including those that no article has."""
        for facet, options in self.facets.items():
            known = {FACETS[facet](each.value): each for each in options}
            for typed in self.view[facet]:
                yield facet, known.get(FACETS[facet](typed), Option(typed, typed, 0, True))

    def suggestions(self) -> list[tuple[str, int]]:
        """Return queries to add, each with the number of unjudged articles that it finds and the view's do not."""
        kept = Articles(self._database).with_ids(
            iter(self._catalog.newest_first(self._kept)[:_KEPT_FOR_TERMS])
        )
        known = self._kept | self._rejected | (self._found if self.view.queries else False)
        terms = islice(distinctive_terms(self._catalog, kept), _TERMS_TRIED) if self._kept.any() else ()
        queries = (f"«{term}»" if " " in term and not set(term) & set('"«»“”„') else term for term in terms)
        everything = Selection(self._database)
        counted = (
            (each, int((self._rows_of(everything.of_queries([Query(each)])) & ~known).sum()))
            for each in queries
        )
        return list(islice((each for each in counted if each[1]), _TERMS_SHOWN))

    def marked(self, text: str, mark: str = "ABSTRACT") -> Markup:
        """Return the text as HTML, with the query's words marked as in the field that `mark` names."""
        parts: list[Any] = []
        position = 0
        for start, end in highlight(self._highlighted, text, Mark[mark]).hits if self._highlighted else ():
            parts += [text[position:start], Markup("<mark>{}</mark>").format(text[start:end])]
            position = end
        return Markup().join([*parts, text[position:]])


def years_in(typed: str) -> Ranges:
    """Read years such as 2016-2019, or raise Refusal."""
    try:
        return Ranges.of_years(typed)
    except WrongUsage:
        raise Refusal("bad_years", typed=typed) from None
