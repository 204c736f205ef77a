"""The exporter of Parquet files."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from tempfile import TemporaryFile
from typing import Any

from moluch_crawler.exporters.base import (
    FileExporter,
    cell_text,
    column_names,
    encodable,
    field_of_column,
    refuse_appending,
)
from moluch_crawler.record import LIST_FIELDS
from moluch_crawler.utils.formats import format_for

# A batch becomes one row group. Its size is in bytes, as a record with full text is thirty times as large.
BATCH_BYTES = 2 * 1024 * 1024
_INT64 = range(-(2**63), 2**63)


class ParquetExporter(FileExporter):
    """Writes Parquet, with lists as lists.

    The schema comes before the first row, but a column's type is known only after the last: a score may be
    null for thousands of pages. So the rows wait in a temporary file until the export ends.
    """

    def start_exporting(self) -> None:
        format_for("", "parquet").check_installed()
        refuse_appending(self.file, "A Parquet file")
        self._spool = self.scratch.enter_context(TemporaryFile())  # noqa: SIM115
        self._types: defaultdict[str, set[type]] = defaultdict(set)

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        for name, value in row.items():
            self._types[name].add(str if type(value) is int and value not in _INT64 else type(value))
        pickle.dump(row, self._spool)

    def finish_exporting(self) -> None:
        # Scrapy imports every exporter for any feed, and pyarrow is an extra.
        import pyarrow as pa
        import pyarrow.parquet as pq

        names = column_names(self.fields_to_export, self._types)
        columns = {name: _parquet_column(self._types_in(name)) for name in names}
        schema = pa.schema([(name, column_type) for name, (column_type, _) in columns.items()])
        with self.scratch, pq.ParquetWriter(self.file, schema, compression="zstd") as writer:
            for rows in self._batches():
                arrays = [
                    pa.array(
                        [None if row.get(name) is None else convert(row[name]) for row in rows], column_type
                    )
                    for name, (column_type, convert) in columns.items()
                ]
                writer.write_batch(pa.record_batch(arrays, schema=schema))

    def _types_in(self, name: str) -> frozenset[type]:
        """Return the types of a column's values.

        An empty column gets its field's usual type, so that all exports share one schema.
        """
        field = field_of_column(self.fields_to_export, name)
        usual = list if field in LIST_FIELDS else int if field == "year" else str
        return frozenset(self._types[name] - {type(None)} or {usual})

    def _batches(self) -> Iterator[list[dict[str, Any]]]:
        """Read the rows back from the temporary file, about `BATCH_BYTES` at a time."""
        end = self._spool.tell()
        self._spool.seek(0)
        while (start := self._spool.tell()) < end:
            rows = []
            while self._spool.tell() < min(end, start + BATCH_BYTES):
                rows.append(pickle.load(self._spool))
            yield rows


def _parquet_column(types: frozenset[type]) -> tuple[Any, Callable[[Any], Any]]:
    """Return the Arrow type of a column whose values have these types, and a function that converts a value."""
    import pyarrow as pa

    if types <= {list, tuple}:
        return pa.list_(pa.string()), lambda values: [_parquet_text(value) for value in values]
    if float in types and types <= {int, float}:
        return pa.float64(), float
    native = {bool: pa.bool_(), int: pa.int64(), date: pa.date32(), datetime: pa.timestamp("us", UTC)}
    if len(types) == 1 and (only := next(iter(types))) in native:
        return native[only], lambda value: value
    return pa.string(), _parquet_text


def _parquet_text(value: Any) -> str | None:
    return None if value is None else encodable(cell_text(value))
