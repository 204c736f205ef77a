"""An Excel workbook: typed cells, a frozen header, filters and links, within Excel's limits."""

import logging
import math
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import FileExporter, encodable
from moluch_crawler.exporters.columns import Columns, cell_text, column_names, field_behind
from moluch_crawler.exporters.files import mark_unedited

logger = logging.getLogger(__name__)

# Excel's limits. It counts the length of text in UTF-16 units.
MAX_ROWS = 1_048_576
MAX_LINKS = 65_530
MAX_CELL = 32_767
MAX_LINK_LENGTH = 2_079
_MAX_EXACT_INTEGER = 10**15
_FIRST_YEAR = 1901  # Excel has no dates before 1900, and miscounts the days of that year.

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\ud800-\udfff\ufffe\uffff]+")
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


class XlsxExporter(FileExporter):
    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A workbook cannot be appended to. Replace the file with -O, or use .csv.")
        folder = self.scratch.enter_context(TemporaryDirectory(prefix="moluch-", ignore_cleanup_errors=True))
        # A zip is written with seeks, which a pipe does not allow, so it is built aside and then copied.
        self._draft = Path(folder, "workbook.xlsx")
        self._book = Workbook(self._draft, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._header_style = self._book.add_format({"bold": True, "bg_color": "#E8EDF3", "bottom": 1})
        # The text format keeps «1-4» from becoming a date, and «=…» a formula, when the user edits the cell.
        self._text_style = self._book.add_format({"num_format": "@"})
        self._day_style = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._time_style = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._columns: Columns | None = None
        self._cut_cells = 0

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        self._columns = self._columns or self._begin(row)
        if self._row == MAX_ROWS - 1:
            self._end_sheet()
            self._begin_sheet(self._columns.names)
        self._row += 1
        for column, value in enumerate(self._columns.values(row)):
            if value is not None:
                self._write_cell(column, value)

    def finish_exporting(self) -> None:
        with self.scratch:
            self._columns = self._columns or self._begin(())
            self._end_sheet()
            try:
                self._book.close()
            except FileCreateError as error:
                raise error.args[0] from None
            mark_unedited(self._draft)
            with self._draft.open("rb") as draft:
                shutil.copyfileobj(draft, self.file)
        if self._cut_cells:
            logger.warning(
                "Cells cut to Excel's limit of 32,767 characters, and ending in «…»: %d. "
                "Export to .jsonl or .parquet for the whole text.",
                self._cut_cells,
            )

    def _begin(self, first_row: Iterable[str]) -> Columns:
        names = column_names(self.fields_to_export, first_row)
        self._fields = [field_behind(self.fields_to_export, name) for name in names]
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
            self._sheet.write_string(*place, self._fitted(text), self._text_style)

    def _fitted(self, text: str) -> str:
        if len(text) <= MAX_CELL // 2 or len(units := text.encode("utf-16-le")) <= 2 * MAX_CELL:
            return text
        self._cut_cells += 1
        return units[: 2 * (MAX_CELL - 1)].decode("utf-16-le", "ignore") + "…"


def _as_time(text: str) -> date | str:
    """Text that is less than a whole date, such as 2018-05, stays text."""
    if _ISO_DAY.match(text):
        with suppress(ValueError):
            return (date if _ISO_DAY.fullmatch(text) else datetime).fromisoformat(text)
    return text


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) < _MAX_EXACT_INTEGER
    return isinstance(value, float) and math.isfinite(value)


def _is_linkable(value: Any) -> bool:
    if not isinstance(value, str) or not _WEB_ADDRESS.fullmatch(value):
        return False
    escaped_signs = sum(map(value.count, '"<>[]^`{}%'))  # XlsxWriter may spell each with three characters.
    return len(value.encode()) + 2 * escaped_signs <= MAX_LINK_LENGTH
