"""The exporters that write whole records as text: JSON lines, JSON, XML and CSV."""

import codecs
import csv
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, BinaryIO

from scrapy.exporters import XmlItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import (
    LIST_SEPARATOR,
    Columns,
    TextExporter,
    cell_text,
    charset_of,
    column_names,
    refuse_appending,
)
from moluch_crawler.utils.text import fit_for_xml
from moluch_crawler.utils.values import json_text

_ENCODER_OPTIONS = (
    "allow_nan",
    "check_circular",
    "default",
    "ensure_ascii",
    "separators",
    "skipkeys",
    "sort_keys",
)

_INVALID_IN_TAG = re.compile(r"[^\w.:-]|[ª²³µ¹º¼½¾]|^(?=[\d.-]|$)")

_FORMULA_SIGN = r"[=+\-@＝＋－＠]"
# Excel splits at the separator of its locale, whichever the file has. It then does not see our quotes, so a
# cell may start after any separator or line break in a text. After a space only `=` can start a formula.
_FORMULA_START = re.compile(
    rf"""^(?=[\t\r]|\s*{_FORMULA_SIGN}) | (?<=[,;|\t\r\n])(?="*{_FORMULA_SIGN}|(?:"|[^\S\t\r\n])*[=＝])""",
    re.VERBOSE,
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


class JsonTextExporter(TextExporter):
    """The base class of the JSON exporters. It takes the options of `JSONEncoder`, as Scrapy's do."""

    is_indented = False

    def __init__(self, file: BinaryIO, **kwargs: Any) -> None:
        options = {name: kwargs.pop(name) for name in _ENCODER_OPTIONS if name in kwargs}
        super().__init__(file, **kwargs)
        # Letters are escaped only if the encoding may lack some. For Scrapy, no encoding means ASCII.
        options.setdefault("ensure_ascii", not (self.encoding and self.charset.startswith("utf")))
        indent = self.indent if self.is_indented and self.indent and self.indent > 0 else None
        self._json = ScrapyJSONEncoder(indent=indent, **options)

    def json_of(self, item: Any) -> str:
        return json_text(self.fields_of(item), self._json)


class JsonLinesExporter(JsonTextExporter):
    """Writes one JSON record on each line."""

    def export_item(self, item: Any) -> None:
        self.write(self.json_of(item) + "\n")


class JsonExporter(JsonTextExporter):
    """Writes one JSON array, with a record on each line.

    A positive `indent` spreads each record over several lines, and None puts the whole array on one.
    """

    is_indented = True

    def start_exporting(self) -> None:
        refuse_appending(self.file, "A JSON array")
        self._separator = self._line_break = "" if self.indent is None else "\n"
        self.write("[")

    def export_item(self, item: Any) -> None:
        self.write(self._separator + self.json_of(item))
        self._separator = f",{self._line_break}"

    def finish_exporting(self) -> None:
        self.write(f"{self._line_break}]{self._line_break}")


class XmlExporter(XmlItemExporter):
    """Writes Scrapy's XML, well formed whatever the text is, with an empty element for each null."""

    def __init__(self, file: Any, **kwargs: Any) -> None:
        refuse_appending(file, "An XML file")
        self._charset = charset_of(kwargs.get("encoding"))
        super().__init__(file, **kwargs)
        for name in column_names(self.fields_to_export):
            self._tag(name)

    def get_serialized_fields(self, *args: Any, **kwargs: Any) -> Iterable[tuple[str, Any]]:
        fields = super().get_serialized_fields(*args, **kwargs)
        return [(self._tag(name), self._content(value)) for name, value in fields]

    def _tag(self, name: object) -> str:
        """Return a valid tag for a field's name, or raise if the file's encoding cannot hold it."""
        tag = _INVALID_IN_TAG.sub("_", str(name))
        if not tag.isascii() and tag.encode(self._charset, "ignore").decode(self._charset) != tag:
            raise WrongUsage(f"XML in {self._charset} cannot have a field named {name!r}. Export in utf-8.")
        return tag

    def _content(self, value: Any) -> Any:
        if isinstance(value, str):
            return fit_for_xml(value)
        if isinstance(value, list | tuple):
            return [self._content(each) for each in value]
        if isinstance(value, Mapping):
            return {self._tag(name): self._content(each) for name, each in value.items()}
        return "" if value is None else value


def parse_delimiter(text: str) -> str:
    """Return the CSV delimiter that the user typed. A tab is hard to type, so the word `tab` stands for it."""
    delimiter = "\t" if text.lower() in ("tab", "\\t") else text
    if len(delimiter) != 1 or delimiter in '"\r\n' or delimiter.isalnum():
        raise WrongUsage(
            f"{text!r} cannot be a CSV delimiter. Use one character, such as , or ; or the word tab."
        )
    return delimiter


def without_formulas(text: str) -> str:
    """Put `'` wherever a spreadsheet could start a formula in this text, when it opens it as part of a CSV file."""
    return _FORMULA_START.sub("'", text)


class CsvExporter(TextExporter):
    """Writes CSV that Excel opens as UTF-8, with no cell that runs as a formula.

    It takes the options of Scrapy's CSV exporter. When appending, it follows the file's header and delimiter.
    """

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
        self._has_bom = byte_order_mark
        self._has_header = include_headers_line
        self._list_separator = join_multivalued
        self._old_header: list[str] = []
        self._columns: Columns | None = None

    def start_exporting(self) -> None:
        if self.appending and self._has_header:
            self._read_old_header()
        super().start_exporting()
        if self._has_bom and not self.appending and self.charset == "utf-8":
            self.write("\ufeff")
        self._writer = csv.writer(self, delimiter=self._delimiter, **self._dialect)

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        self._columns = self._columns or self._write_header(row)
        self._write_row(self._columns.values(row))

    def finish_exporting(self) -> None:
        self._columns = self._columns or self._write_header(())

    def _write_header(self, first_row: Iterable[str]) -> Columns:
        """Write the header if the file has none, and return the columns in the file's order."""
        names = column_names(self.fields_to_export, first_row)
        if not self._old_header:
            if self._has_header:
                self._write_row(names)
            return Columns(names)
        exported = {_normalized_heading(name): name for name in names}
        if exported.keys().isdisjoint(map(_normalized_heading, self._old_header)):
            raise WrongUsage(
                "Cannot append to the CSV file: its first line has none of the columns "
                f"({', '.join(names)}). Put its header back, or name a new file."
            )
        return Columns([exported.get(_normalized_heading(name), name) for name in self._old_header])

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
        """Read the header and the delimiter of the file that is appended to, and check its encoding."""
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


def _normalized_heading(name: str) -> str:
    return name.strip().lstrip("'").casefold()
