"""The exporters that write tables with typed columns: Excel workbooks and Parquet."""

import logging
import math
import pickle
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from moluch_crawler.exporters.base import (
    Columns,
    FileExporter,
    cell_text,
    column_names,
    encodable,
    field_of_column,
    refuse_appending,
)
from moluch_crawler.exporters.files import mark_unedited
from moluch_crawler.record import LIST_FIELDS
from moluch_crawler.utils.formats import format_for

logger = logging.getLogger(__name__)

# Excel's limits. It counts the length of text in UTF-16 units.
MAX_ROWS = 1_048_576
MAX_LINKS = 65_530
MAX_CELL = 32_767
MAX_LINK_LENGTH = 2_079
_MAX_EXACT_INTEGER = 10**15
_FIRST_YEAR = 1901  # Excel has no dates before 1900, and miscounts the days of that year.

_WEB_URL = re.compile(r"https?://[^\s\x00-\x1f\ud800-\udfff\ufffe\uffff]+")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_FIELDS = ("published", "fetched_at")
_WIDTHS = {
    "url": 38,
    "title": 70,
    "abstract": 60,
    "authors": 36,
    "keywords": 40,
    "section": 26,
} | dict.fromkeys(("year", "issue", "number", "volume", "pages", "depth", "score", "status"), 11)

# A batch becomes one row group. Its size is in bytes, as a record with full text is thirty times as large.
BATCH_BYTES = 2 * 1024 * 1024
_INT64 = range(-(2**63), 2**63)


class XlsxExporter(FileExporter):
    """Writes an Excel workbook with typed cells, a frozen header, filters and links, within Excel's limits."""

    def start_exporting(self) -> None:
        refuse_appending(self.file, "A workbook")
        folder = self.scratch.enter_context(TemporaryDirectory(prefix="moluch-", ignore_cleanup_errors=True))
        # A zip is written with seeks, which a pipe does not allow, so it is built in a temporary file.
        self._draft = Path(folder, "workbook.xlsx")
        self._book = Workbook(self._draft, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._header_style = self._book.add_format({"bold": True, "bg_color": "#E8EDF3", "bottom": 1})
        # The text format keeps «1-4» from becoming a date, and «=…» a formula, when the user edits the cell.
        self._text_style = self._book.add_format({"num_format": "@"})
        self._day_style = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._time_style = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._columns: Columns | None = None
        self._truncated_cells = 0

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        self._columns = self._columns or self._write_header(row)
        if self._row == MAX_ROWS - 1:
            self._end_sheet()
            self._begin_sheet(self._columns.names)
        self._row += 1
        for column, value in enumerate(self._columns.values(row)):
            if value is not None:
                self._write_cell(column, value)

    def finish_exporting(self) -> None:
        with self.scratch:
            self._columns = self._columns or self._write_header(())
            self._end_sheet()
            try:
                self._book.close()
            except FileCreateError as error:
                raise error.args[0] from None
            mark_unedited(self._draft)
            with self._draft.open("rb") as draft:
                shutil.copyfileobj(draft, self.file)
        if self._truncated_cells:
            logger.warning(
                "Cells cut to Excel's limit of 32,767 characters, and ending in «…»: %d. "
                "Export to .jsonl or .parquet for the whole text.",
                self._truncated_cells,
            )

    def _write_header(self, first_row: Iterable[str]) -> Columns:
        names = column_names(self.fields_to_export, first_row)
        self._fields = [field_of_column(self.fields_to_export, name) for name in names]
        self._begin_sheet(names)
        return Columns(names)

    def _begin_sheet(self, names: list[str]) -> None:
        self._sheet = self._book.add_worksheet()
        self.scratch.callback(self._sheet.row_data_fh.close)  # Windows cannot remove an open file.
        self._row = self._links = 0
        self._sheet.freeze_panes(1, 0)
        self._sheet.ignore_errors({"number_stored_as_text": f"A1:XFD{MAX_ROWS}"})
        for column, name in enumerate(names):
            self._sheet.set_column(column, column, _WIDTHS.get(self._fields[column], 20))
            self._sheet.write_string(0, column, encodable(name), self._header_style)

    def _end_sheet(self) -> None:
        self._sheet.autofilter(0, 0, self._row, len(self._fields) - 1)

    def _write_cell(self, column: int, value: Any) -> None:
        field, place = self._fields[column], (self._row, column)
        if field in _TIME_FIELDS and isinstance(value, str):
            value = _as_time(value)
        if isinstance(value, bool):
            self._sheet.write_boolean(*place, value)
        elif _is_exact_number(value):
            self._sheet.write_number(*place, value)
        elif isinstance(value, datetime) and value.year >= _FIRST_YEAR:
            in_utc = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            self._sheet.write_datetime(*place, in_utc, self._time_style)
        elif isinstance(value, date) and value.year >= _FIRST_YEAR:
            self._sheet.write_datetime(*place, value, self._day_style)
        elif field == "url" and self._links < MAX_LINKS and _is_linkable(value):
            self._links += 1
            self._sheet.write_url(*place, value, string=value)
        elif text := encodable(cell_text(value)):
            self._sheet.write_string(*place, self._truncated(text), self._text_style)

    def _truncated(self, text: str) -> str:
        """Cut the text to the length that a cell can hold."""
        if len(text) <= MAX_CELL // 2 or len(units := text.encode("utf-16-le")) <= 2 * MAX_CELL:
            return text
        self._truncated_cells += 1
        return units[: 2 * (MAX_CELL - 1)].decode("utf-16-le", "ignore") + "…"


def _as_time(text: str) -> date | str:
    """Parse an ISO date or time. Text that is less than a whole date, such as 2018-05, stays text."""
    if _ISO_DAY.match(text):
        with suppress(ValueError):
            return (date if _ISO_DAY.fullmatch(text) else datetime).fromisoformat(text)
    return text


def _is_exact_number(value: Any) -> bool:
    """Whether the value is a number that Excel can hold without changing it."""
    if isinstance(value, int):
        return abs(value) < _MAX_EXACT_INTEGER
    return isinstance(value, float) and math.isfinite(value)


def _is_linkable(value: Any) -> bool:
    """Whether the value is a URL that Excel accepts as a link."""
    if not isinstance(value, str) or not _WEB_URL.fullmatch(value):
        return False
    escaped_characters = sum(
        map(value.count, '"<>[]^`{}%')
    )  # XlsxWriter may escape each as three characters.
    return len(value.encode()) + 2 * escaped_characters <= MAX_LINK_LENGTH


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
