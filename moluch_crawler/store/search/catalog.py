"""Keeps the facet values and the words of every article in arrays, for counts that must take milliseconds.

SQL needs seconds to group 130,000 articles by keyword, and the keyword's dictionary form is too slow to work out
during a crawl. The catalog is only a cache: it compares itself with the database before each use.
"""

import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from moluch_crawler import __version__
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.tokens import keyword_key, word_token, words
from moluch_crawler.store.statistics import person_key
from moluch_crawler.store.tables import articles
from moluch_crawler.utils.files import replacing
from moluch_crawler.utils.text import fold

Mask = NDArray[np.bool_]
"""A mask says for each row of the catalog whether it is chosen."""
Numbers = NDArray[Any]

FACETS: Mapping[str, Callable[[str], str]] = {
    "year": str,
    "journal": fold,
    "section": fold,
    "keyword": keyword_key,
    "author": str,
}
"""Each facet has a function that turns a value into its key. An author's value is a `person_key` already."""

_FORMAT = f"{__version__} 1"
_BATCH = 500
_TERM_LETTERS = 6
_MODULUS = 1_000_003
_TEXTS = ("title", "title_en", "keywords", "keywords_en", "abstract", "abstract_en")
_READ = select(
    *articles.c[("id", "stored_at", "site", "year", "journal", "section", "authors", "author_ids", *_TEXTS)]
)
_STAMPS = select(articles.c.id, articles.c.stored_at)
_CHECKSUM = select(func.count(), func.coalesce(func.sum(articles.c.stored_at % _MODULUS), 0))


@lru_cache(maxsize=200_000)
def term_of(word: str) -> str:
    """Return the start of a word's stem, which «экономика» and «экономический» share."""
    return word_token(word)[:_TERM_LETTERS]


class Value(NamedTuple):
    """Holds a value of a facet, with the number of chosen articles that have it."""

    key: str
    label: str
    articles: int


class Column:
    """Holds any number of values for each row. `values` has the rows' numbered values one after another."""

    ARRAYS = ("sizes", "values", "counts")

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.labels: list[str] = []
        self.sizes: Numbers = np.zeros(0, np.int32)
        self.values: Numbers = np.zeros(0, np.int32)
        self.counts: Numbers = np.zeros(0, np.uint8)
        """For terms, this says how often the row has each of its values."""
        self._added = array("i"), array("i"), array("B")

    def add_labelled(self, labels: Mapping[str, str]) -> None:
        """Add a row of values, each with its label. A label in capitals gives way to any other."""
        self.add(dict.fromkeys(labels, 1))
        for key, label in labels.items():
            if (number := self.numbers[key]) == len(self.labels):
                self.labels.append(label)
            elif self.labels[number].isupper():
                self.labels[number] = label

    def add(self, counts: Mapping[str, int]) -> None:
        """Add a row of values, each with its count. The arrays have it after `flush`."""
        sizes, values, added_counts = self._added
        numbers = self.numbers
        sizes.append(len(counts))
        values.extend([numbers.setdefault(key, len(numbers)) for key in counts])
        added_counts.extend([count if count < 255 else 255 for count in counts.values()])

    def flush(self) -> None:
        for name, added in zip(self.ARRAYS, self._added, strict=True):
            setattr(self, name, np.concatenate([getattr(self, name), added]))
            del added[:]

    def totals(self, rows: Mask, weights: Numbers | None = None) -> Numbers:
        """Count these rows for each value, or add up the weights, of which there is one for each of `values`."""
        chosen = np.repeat(rows, self.sizes)
        return np.bincount(
            self.values[chosen], None if weights is None else weights[chosen], len(self.numbers)
        )

    def row_sums(self, weights: Numbers) -> Numbers:
        """Add up each row's weights, of which there is one for each of `values`."""
        sums, filled = np.zeros(len(self.sizes), np.float32), self.sizes > 0
        sums[filled] = np.add.reduceat(weights, (np.cumsum(self.sizes) - self.sizes)[filled])
        return sums


class Catalog:
    """Has a row for each version of an article that it has read. Only one thread may use it at a time."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.ids: Numbers = np.zeros(0, np.int64)
        self.stamps: Numbers = np.zeros(0, np.int64)
        self.years: Numbers = np.zeros(0, np.int64)
        self.current: Mask = np.zeros(0, np.bool_)
        """A row is no longer current once its article has been corrected or removed."""
        self.columns = {name: Column() for name in (*FACETS, "terms")}
        self.derived: dict[str, Any] = {}
        """This caches what is computed from all rows, and is emptied when they change."""
        self.progress = 0.0
        """This is the share of the articles that the last `read` has done."""

    def unread(self, database: Database) -> list[int]:
        """Drop the rows that are out of date, and return the ids of the articles that have no current row."""
        stamps = self.stamps[self.current]
        with database.transaction():
            later = database.rows(_STAMPS.where(articles.c.stored_at > int(stamps.max(initial=0))))
            [(count, total)] = database.rows(_CHECKSUM)
        expected = int((stamps % _MODULUS).sum()) + sum(stamp % _MODULUS for _, stamp in later)
        if (count, total) == (len(stamps) + len(later), expected):
            return [article_id for article_id, _ in later]
        stored = dict(database.rows(_STAMPS))
        self.current &= (
            np.array([stored.get(each, -1) for each in self.ids.tolist()], np.int64) == self.stamps
        )
        self.derived.clear()
        if self.current.sum() < len(self.current) / 2:
            self.clear()
        return sorted(stored.keys() - set(self.ids[self.current].tolist()))

    def read(self, database: Database, ids: Sequence[int]) -> None:
        """Add a row for each of these articles."""
        if not ids:
            return
        added = []
        try:
            for start in range(0, len(ids), _BATCH):
                self.progress = start / len(ids)
                for row in database.rows(_READ.where(articles.c.id.in_(ids[start : start + _BATCH]))):
                    self._add(row)
                    added.append((row.id, row.stored_at, row.year or 0))
        finally:
            new_ids, stamps, years = np.array(added, np.int64).reshape(-1, 3).T
            self.current = np.concatenate(
                [self.current & ~np.isin(self.ids, new_ids), np.ones(len(added), bool)]
            )
            self.ids = np.concatenate([self.ids, new_ids])
            self.stamps = np.concatenate([self.stamps, stamps])
            self.years = np.concatenate([self.years, years])
            for column in self.columns.values():
                column.flush()
            self.derived.clear()

    def _add(self, row: Any) -> None:
        for name, value in (("year", row.year), ("journal", row.journal), ("section", row.section)):
            self.columns[name].add_labelled({FACETS[name](value): str(value)} if value else {})
        self.columns["keyword"].add_labelled({keyword_key(each): each for each in row.keywords})
        self.columns["author"].add_labelled(dict(people(row.authors, row.author_ids, row.site)))
        # The words of the title and the keywords count twice.
        main = words(" ".join([row.title, row.title_en or "", *row.keywords, *row.keywords_en]))
        rest = words(f"{row.abstract or ''} {row.abstract_en or ''}")
        self.columns["terms"].add(Counter(map(term_of, chain(main, main, rest))))

    def rows_of(self, ids: Iterable[int] | Numbers) -> Mask:
        """Choose the articles with these ids."""
        return self.current & np.isin(
            self.ids, ids if isinstance(ids, np.ndarray) else np.fromiter(ids, np.int64)
        )

    def having(self, facet: str, keys: Iterable[str]) -> Mask:
        """Choose the articles that have any of these values."""
        column = self.columns[facet]
        wanted = np.isin(column.values, [column.numbers[key] for key in keys if key in column.numbers])
        return self.current & (column.row_sums(wanted.astype(np.float32)) > 0)

    def most_common(self, facet: str, rows: Mask, limit: int, also: Sequence[str] = ()) -> list[Value]:
        """Return the values with the keys in `also`, and then the most common others among these rows."""
        column = self.columns[facet]
        totals, keys = column.totals(rows), self._keys(facet)
        present = np.flatnonzero(totals)
        best = present[np.argsort(-totals[present], kind="stable")[:limit]].tolist()
        numbers = dict.fromkeys([*(column.numbers[key] for key in also if key in column.numbers), *best])
        return [Value(keys[number], column.labels[number], int(totals[number])) for number in numbers]

    def has_namesake(self, name: str) -> bool:
        """Return whether the collection has several authors of this name."""
        if "names" not in self.derived:
            column = self.columns["author"]
            present = np.flatnonzero(column.totals(self.current)).tolist()
            self.derived["names"] = Counter(fold(column.labels[number]) for number in present)
        return bool(self.derived["names"][fold(name)] > 1)

    def newest_first(self, rows: Mask) -> list[int]:
        """Return the ids of these rows by falling year, and within a year by falling id."""
        ids = self.ids[rows]
        ordered: list[int] = ids[np.lexsort((-ids, -self.years[rows]))].tolist()
        return ordered

    def _keys(self, facet: str) -> list[str]:
        if facet not in self.derived:
            self.derived[facet] = list(self.columns[facet].numbers)
        keys: list[str] = self.derived[facet]
        return keys

    def save(self, path: Path) -> None:
        """Write the catalog to a file, so that the next start need not read every article."""
        texts = {name: (list(column.numbers), column.labels) for name, column in self.columns.items()}
        arrays = {name: getattr(owner, attribute) for name, owner, attribute in self._arrays()}
        with replacing(path, sync=False) as file:
            np.savez(file, texts=np.frombuffer(json.dumps([_FORMAT, texts]).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the saved catalog, or an empty one if the file is absent, damaged or of another release."""
        with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile), path.open("rb") as file:
            saved, catalog = np.load(file), cls()
            written_by, texts = json.loads(saved["texts"].tobytes())
            if written_by == _FORMAT:
                for name, owner, attribute in catalog._arrays():
                    setattr(owner, attribute, saved[name])
                for name, column in catalog.columns.items():
                    keys, column.labels = texts[name]
                    column.numbers = {key: number for number, key in enumerate(keys)}
                return catalog
        return cls()

    def _arrays(self) -> list[tuple[str, object, str]]:
        """Return each array's name in the file, the object that has it, and its attribute there."""
        return [
            *((name, self, name) for name in ("ids", "stamps", "years", "current")),
            *(
                (f"{name}_{part}", each, part)
                for name, each in self.columns.items()
                for part in Column.ARRAYS
            ),
        ]


def people(authors: Sequence[str], author_ids: Sequence[str | None], site: str) -> list[tuple[str, str]]:
    """Return the key and the name of each of an article's authors."""
    pairs = zip(authors, chain(author_ids, repeat(None)), strict=False)
    return [(person_key(name, author_id, site), name) for name, author_id in pairs]
