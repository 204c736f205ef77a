"""Reads a file that is to be appended to, and finds the items that it lacks.

The file is the only record of what was written to it, and it may have been edited, replaced or written by `export`.
"""

import csv
import io
import json
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from moluch_crawler.exporters.base import column_names, field_of_column
from moluch_crawler.items import ArticleItem

Row = dict[str, str]
_Digests = Sequence[int]

# An article that was corrected since it was written still agrees with its row in one of these, the surest first.
_SAME_ARTICLE = (("url", "title"), ("doi", "title"), ("url",), ("title", "authors", "abstract"))
_RIS_FIELDS = {"UR": "url", "TI": "title", "DO": "doi", "AU": "authors", "AB": "abstract", "Y2": "fetched_at"}
_BIB_FIELDS = {"author": "authors", "urldate": "fetched_at"}
_RIS_LINE = re.compile(r"([A-Z][A-Z0-9])  -(.*)")
_BIB_LINE = re.compile(r'\s*(\w+)\s*=\s*[{"](.*)[}"]')
_CSV_OPTIONS = ("dialect", "doublequote", "escapechar", "quotechar", "skipinitialspace")


@dataclass(frozen=True)
class RowReader:
    """Reads the entries of a jsonl, csv, ris or bib file as rows of text, keyed by field."""

    format: str
    options: Mapping[str, Any]
    """These are the exporter's keyword arguments."""

    def rows(self, file: IO[bytes]) -> Iterator[Row]:
        """Yield each entry of the file as a row."""
        readers = {"jsonl": _jsonl, "csv": self._csv, "ris": _ris, "bib": _bib}
        with io.TextIOWrapper(file, self.options["encoding"] or "utf-8", "replace", newline="") as text:
            yield from map(self._row, readers[self.format](line.lstrip("\ufeff") for line in text))

    def _row(self, entry: Mapping[str, Any]) -> Row:
        fields = self.options["fields_to_export"] if self.format in ("jsonl", "csv") else None
        row = {field_of_column(fields, name): _text(value) for name, value in entry.items()}
        if self.format != "csv":
            return row
        # A spreadsheet shows or drops the apostrophes that keep a cell from being a formula.
        return {name.replace("'", "").strip().casefold(): text.replace("'", "") for name, text in row.items()}

    def _csv(self, lines: Iterator[str]) -> Iterator[Mapping[str, Any]]:
        # By default a cell is too short for a full text.
        csv.field_size_limit(2**31 - 1)
        dialect = {name: self.options[name] for name in _CSV_OPTIONS if name in self.options}
        delimiter = self.options.get("delimiter") or csv.reader((), **dialect).dialect.delimiter
        names = column_names(self.options["fields_to_export"])
        if self.options.get("include_headers_line", True):
            header = next((line for line in lines if line.strip() and not line.startswith("sep=")), "")
            delimiter = max((delimiter, *",;\t|"), key=header.count)
            names = next(csv.reader(chain([header], lines), delimiter=delimiter, **dialect))
        for cells in csv.reader(lines, delimiter=delimiter, **dialect):
            yield dict.fromkeys(names) | dict(zip(names, cells, strict=False))


def missing_numbers(
    items: Iterable[tuple[int, Any]], old: Iterator[Row], row_of: Callable[[Any], Row], *, is_table: bool
) -> set[int]:
    """Return the numbers of the items that have no row among `old`. A row stands for one item at most."""
    first = next(old, None)
    # A table has no room for other fields, and may have columns that a user added.
    header = first.keys() if is_table and first else None
    columns: set[str] = set()
    wanted = {}
    for number, item in items:
        columns.update(row := row_of(item))
        wanted[number] = _digests(row, header, is_article=isinstance(item, ArticleItem))
    rows = chain([first] if first else [], old)
    held = dict(enumerate(_digests(row, columns if is_table else None, is_article=True) for row in rows))
    for level in range(2 + len(_SAME_ARTICLE)):
        pairs = _counts(wanted, level) & _counts(held, level)
        wanted, held = _without(wanted, pairs.copy(), level), _without(held, pairs, level)
    return set(wanted)


def _digests(row: Row, columns: Collection[str] | None, *, is_article: bool) -> _Digests:
    """Hash the row in each way in which it may match another. 0 matches nothing."""
    cells = {name: text for name, text in row.items() if text and (columns is None or name in columns)}
    digests = [hash(frozenset(cells.items()))]
    if is_article:
        cells.pop("fetched_at", None)
        digests.append(hash(frozenset(cells.items())))
        digests += [hash(key) if all(key := tuple(map(cells.get, names))) else 0 for names in _SAME_ARTICLE]
    return array("q", digests + [0] * (2 + len(_SAME_ARTICLE) - len(digests)))


def _counts(rows: Mapping[int, _Digests], level: int) -> Counter[int]:
    """Count the rows by their digest at one level."""
    return Counter(digests[level] for digests in rows.values() if digests[level])


def _without(rows: Mapping[int, _Digests], pairs: Counter[int], level: int) -> dict[int, _Digests]:
    """Return the rows that are left when as many as `pairs` counts are removed for each digest."""
    left = {}
    for number, digests in rows.items():
        if pairs[digests[level]]:
            pairs[digests[level]] -= 1
        else:
            left[number] = digests
    return left


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value in (None, []) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _jsonl(lines: Iterator[str]) -> Iterator[Mapping[str, Any]]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(entry := json.loads(line), dict):
                yield entry


def _ris(lines: Iterator[str]) -> Iterator[Mapping[str, Any]]:
    entry: Row = {}
    for match in filter(None, map(_RIS_LINE.match, lines)):
        if match[1] == "ER":
            yield entry
            entry = {}
        else:
            name = _RIS_FIELDS.get(match[1], match[1])
            entry[name] = f"{entry.get(name, '')} {match[2].strip()}"


def _bib(lines: Iterator[str]) -> Iterator[Mapping[str, Any]]:
    entry: Row = {}
    for line in chain(lines, "@"):
        if line.startswith("@"):
            if entry:
                yield entry
            entry = {"key": line}
        elif match := _BIB_LINE.match(line):
            entry[_BIB_FIELDS.get(match[1].lower(), match[1].lower())] = match[2]
