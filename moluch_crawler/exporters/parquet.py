"""Parquet, with lists as lists.

The schema comes before the first row, but a column's type is known only after the last: a score may be null
for thousands of pages. So the rows wait in a temporary file, in batches, until the export ends.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, date, datetime
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import FileExporter, encodable
from moluch_crawler.exporters.columns import cell_text, column_names, field_behind
from moluch_crawler.record import LIST_FIELDS

# A batch becomes one row group. Its size is in bytes, as a record with full text is thirty times as large.
BATCH_BYTES = 2 * 1024 * 1024

_TEXT_LIST = pa.list_(pa.string())
_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({date}): pa.date32(),
    frozenset({datetime}): pa.timestamp("us", UTC),
}
_INT64 = range(-(2**63), 2**63)


class ParquetExporter(FileExporter):
    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A Parquet file cannot be appended to. Replace the file with -O, or use .jsonl.")
        self._spool = self.scratch.enter_context(TemporaryFile())  # noqa: SIM115
        self._kinds: defaultdict[str, set[type]] = defaultdict(set)

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        for name, value in row.items():
            self._kinds[name].add(str if type(value) is int and value not in _INT64 else type(value))
        pickle.dump(row, self._spool)

    def finish_exporting(self) -> None:
        names = column_names(self.fields_to_export, self._kinds)
        schema = pa.schema([(name, self._type_of(name)) for name in names])
        with self.scratch, pq.ParquetWriter(self.file, schema, compression="zstd") as writer:
            end = self._spool.tell()
            self._spool.seek(0)
            while (start := self._spool.tell()) < end:
                rows = []
                while self._spool.tell() < min(end, start + BATCH_BYTES):
                    rows.append(pickle.load(self._spool))
                arrays = [_array([row.get(each.name) for row in rows], each.type) for each in schema]
                writer.write_batch(pa.record_batch(arrays, schema=schema))

    def _type_of(self, name: str) -> Any:
        """An empty column of a record has its usual type, so that all exports share one schema."""
        kinds = frozenset(self._kinds[name] - {type(None)})
        if not kinds:
            field = field_behind(self.fields_to_export, name)
            return _TEXT_LIST if field in LIST_FIELDS else pa.int64() if field == "year" else pa.string()
        return _TEXT_LIST if kinds <= {list, tuple} else _TYPES.get(kinds, pa.string())


def _array(values: list[Any], column_type: Any) -> Any:
    if column_type in _CONVERSIONS:
        convert = _CONVERSIONS[column_type]
        values = [None if value is None else convert(value) for value in values]
    return pa.array(values, column_type)


def _text(value: Any) -> str | None:
    return None if value is None else encodable(cell_text(value))


_CONVERSIONS: dict[Any, Callable[[Any], Any]] = {
    pa.string(): _text,
    pa.float64(): float,
    _TEXT_LIST: lambda values: [_text(value) for value in values],
}
