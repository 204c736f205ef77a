"""CSV that Excel opens as UTF-8, with no cell that runs as a formula."""

import codecs
import csv
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, BinaryIO

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import TextExporter
from moluch_crawler.exporters.columns import LIST_SEPARATOR, Columns, cell_text, column_names

_SIGN = r"[=+\-@＝＋－＠]"
# Excel splits at the separator of its locale, whichever the file has. It then does not see our quotes, so a
# cell may start after any separator or line break in a text. After a space only `=` can start a formula.
_FORMULA_START = re.compile(
    rf"""^(?=[\t\r]|\s*{_SIGN}) | (?<=[,;|\t\r\n])(?="*{_SIGN}|(?:"|[^\S\t\r\n])*[=＝])""", re.VERBOSE
)
_DELIMITER_HINT = re.compile(r"sep=(.)")
_DIALECT_OPTIONS = (
    "dialect",
    "doublequote",
    "escapechar",
    "lineterminator",
    "quotechar",
    "quoting",
    "skipinitialspace",
    "strict",
)
_HEADER_BYTES = 64 * 1024


def parse_delimiter(text: str) -> str:
    """The delimiter that a user means. A tab is hard to type in a shell, so it has names."""
    delimiter = "\t" if text.lower() in ("tab", "\\t") else text
    if len(delimiter) != 1 or delimiter in '"\r\n' or delimiter.isalnum():
        raise WrongUsage(f"{text!r} cannot be a CSV delimiter. Use one sign, such as , or ; or the word tab.")
    return delimiter


def without_formulas(text: str) -> str:
    """Put `'` wherever a spreadsheet could start a formula in this text, when it opens it as part of a CSV file."""
    return _FORMULA_START.sub("'", text)


class CsvExporter(TextExporter):
    """Takes the options of Scrapy's CSV exporter. When appending, the file's header and delimiter rule."""

    def __init__(
        self,
        file: BinaryIO,
        *,
        delimiter: str | None = None,
        byte_order_mark: bool = True,
        include_headers_line: bool = True,
        join_multivalued: str = LIST_SEPARATOR,
        **kwargs: Any,
    ) -> None:
        self._dialect = {name: kwargs.pop(name) for name in _DIALECT_OPTIONS if name in kwargs}
        super().__init__(file, **kwargs)
        if delimiter is None:
            delimiter = csv.reader((), **self._dialect).dialect.delimiter
        self._delimiter = parse_delimiter(delimiter)
        self._has_mark = byte_order_mark
        self._has_header = include_headers_line
        self._list_separator = join_multivalued
        self._old_header: list[str] = []
        self._columns: Columns | None = None

    def start_exporting(self) -> None:
        if self.appending and self._has_header:
            self._read_old_header()
        super().start_exporting()
        if self._has_mark and not self.appending and self.charset == "utf-8":
            self.write("\ufeff")
        self._writer = csv.writer(self, delimiter=self._delimiter, **self._dialect)

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        self._columns = self._columns or self._begin(row)
        self._write_row(self._columns.values(row))

    def finish_exporting(self) -> None:
        self._columns = self._columns or self._begin(())

    def _begin(self, first_row: Iterable[str]) -> Columns:
        names = column_names(self.fields_to_export, first_row)
        if not self._old_header:
            if self._has_header:
                self._write_row(names)
            return Columns(names)
        ours = {_comparable(name): name for name in names}
        if ours.keys().isdisjoint(map(_comparable, self._old_header)):
            raise WrongUsage(
                "Cannot append to the CSV file: its first line has none of the columns "
                f"({', '.join(names)}). Put its header back, or name a new file."
            )
        return Columns([ours.get(_comparable(name), name) for name in self._old_header])

    def _write_row(self, values: Iterable[Any]) -> None:
        cells = [self._cell(value) for value in values]
        if len(cells) > 1 and str(cells[0]).startswith("-"):
            # With another separator, a negative number and the rest of its row would be one formula.
            cells[0] = f" {cells[0]}"
        self._writer.writerow(cells)

    def _cell(self, value: Any) -> str | float | Decimal:
        if isinstance(value, int | float | Decimal):
            return value
        return without_formulas(cell_text(value, self._list_separator))

    def _read_old_header(self) -> None:
        decoder = codecs.getincrementaldecoder(self.charset)()
        with self.old_content() as old:
            try:
                head = decoder.decode(old.read(_HEADER_BYTES))
                # The header is ASCII in any encoding: only the rows show that Excel saved it in cp1251.
                while chunk := old.read(_HEADER_BYTES):
                    decoder.decode(chunk)
                decoder.decode(b"", final=True)
            except UnicodeError:
                raise WrongUsage(
                    f"Cannot append to the CSV file: it is not in {self.charset}. "
                    "Save it from Excel as «CSV UTF-8», or name a new file."
                ) from None
        lines = [line for line in head.lstrip("\ufeff").splitlines() if line.strip()]
        delimiters = [self._delimiter, *",;\t|"]
        if lines and (hint := _DELIMITER_HINT.fullmatch(lines[0])):
            delimiters, lines = [parse_delimiter(hint[1])], lines[1:]
        if lines:
            headers = {each: next(csv.reader(lines, delimiter=each)) for each in delimiters}
            self._delimiter = max(headers, key=lambda each: len(headers[each]))
            self._old_header = headers[self._delimiter]


def _comparable(name: str) -> str:
    return name.strip().lstrip("'").casefold()
