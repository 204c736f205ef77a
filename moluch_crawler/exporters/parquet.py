"""Parquet, with lists as lists.

The schema comes before the first row, but a column's type is known only after the last: a score may be null
for thousands of pages. So the rows wait in a temporary file, in batches, until the export ends.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import FileExporter
from moluch_crawler.exporters.columns import column_names, field_behind
from moluch_crawler.files.formats import format_for
from moluch_crawler.record import LIST_FIELDS

# A batch becomes one row group. Its size is in bytes, as a record with full text is thirty times as large.
BATCH_BYTES = 2 * 1024 * 1024
_INT64 = range(-(2**63), 2**63)


class ParquetExporter(FileExporter):
    def start_exporting(self) -> None:
        format_for("", "parquet").check_installed()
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
        # Scrapy imports every exporter for any feed, and pyarrow is an extra.
        from moluch_crawler.exporters.arrow import write_parquet

        columns = {name: self._kinds_in(name) for name in column_names(self.fields_to_export, self._kinds)}
        with self.scratch:
            write_parquet(self.file, columns, self._batches())

    def _kinds_in(self, name: str) -> frozenset[type]:
        """An empty column of a record has its usual type, so that all exports share one schema."""
        field = field_behind(self.fields_to_export, name)
        usual = list if field in LIST_FIELDS else int if field == "year" else str
        return frozenset(self._kinds[name] - {type(None)} or {usual})

    def _batches(self) -> Iterator[list[dict[str, Any]]]:
        end = self._spool.tell()
        self._spool.seek(0)
        while (start := self._spool.tell()) < end:
            rows = []
            while self._spool.tell() < min(end, start + BATCH_BYTES):
                rows.append(pickle.load(self._spool))
            yield rows
