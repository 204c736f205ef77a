"""The exporter of Excel workbooks.

It writes the sheets' XML itself, because XlsxWriter and openpyxl spend most of an export on objects for each cell.
"""

import math
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, Self
from urllib.parse import quote
from xml.sax.saxutils import escape
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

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
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.utils.console import warn

# These are Excel's limits. It counts the length of text in UTF-16 units.
MAX_ROWS = 1_048_576
MAX_LINKS = 65_530
MAX_CELL = 32_767
MAX_LINK_LENGTH = 2_079
_MAX_EXACT_INTEGER = 10**15
_FIRST_YEAR = 1901  # Excel has no dates before 1900, and miscounts the days of that year.
_DAY_ZERO, _ONE_DAY = datetime(1899, 12, 30), timedelta(days=1)

_WEB_URL = re.compile(r"https?://[^\s\x00-\x1f\ud800-\udfff\ufffe\uffff]+")
_UNSAFE_IN_LINK = re.compile(r"[^\w!#$%&'()*+,./:;=?@~-]|%(?![0-9A-Fa-f]{2})", re.ASCII)
_CONTROL_BYTES = bytes([*range(0x09), *range(0x0B, 0x20)])
_NEEDS_EXCEL_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_FIELDS = ("published", "fetched_at")

# The widths are in characters. An article's columns up to its abstract fit on a laptop's screen.
_WRAPPED_WIDTHS = {
    **dict.fromkeys(("section", "journal", "supervisors", "publisher"), 18),
    **dict.fromkeys(("authors", "keywords", "keywords_en", "note"), 24),
    **dict.fromkeys(("title", "title_en", "affiliations", "auto_terms", "reason"), 36),
    **dict.fromkeys(("abstract", "abstract_en", "citation"), 70),
}
_NARROW = ("year", "issue", "number", "volume", "pages", "language", "source", "depth", "score", "status")
_NARROW_WIDTH, _USUAL_WIDTH, _FILTER_BUTTON_WIDTH = 9, 20, 4
_LINE_HEIGHT, _MAX_HEIGHT = 15, 409  # These are in points.

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _RELATIONSHIPS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"

# These number the cell formats of `_STYLES`. The number format 49 is text: it keeps «1-4» from becoming a date,
# and «=…» a formula, when the user edits the cell.
_HEADER, _NUMBER, _TEXT, _WRAPPED, _LINK, _DAY, _TIME = "1234567"
_STYLES = f"""<styleSheet xmlns="{_MAIN}">
<numFmts count="2">
<numFmt numFmtId="164" formatCode="yyyy-mm-dd"/><numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/>
</numFmts>
<fonts count="3">
<font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font>
<font><u/><sz val="11"/><color rgb="FF0563C1"/><name val="Calibri"/></font>
</fonts>
<fills count="3">
<fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill>
<fill><patternFill patternType="solid"><fgColor rgb="FFE8EDF3"/></patternFill></fill>
</fills>
<borders count="2">
<border><left/><right/><top/><bottom/><diagonal/></border>
<border><left/><right/><top/><bottom style="thin"><color auto="1"/></bottom><diagonal/></border>
</borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="8">
<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="0" fontId="1" fillId="2" borderId="1" xfId="0" applyFont="1" applyFill="1" applyBorder="1"/>
{{}}
</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>""".format(
    "".join(
        f'<xf numFmtId="{number_format}" fontId="{font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" '
        f'applyFont="1" applyAlignment="1"><alignment horizontal="left" vertical="top" wrapText="{wraps}"/></xf>'
        for number_format, font, wraps in [
            (0, 0, 0),
            (49, 0, 0),
            (49, 0, 1),
            (49, 2, 0),
            (164, 0, 0),
            (165, 0, 0),
        ]
    )
)


class XlsxExporter(FileExporter):
    """Writes an Excel workbook with typed cells, a frozen header, filters and links, within Excel's limits.

    The columns are the first row's keys, so a row such as `{"decision": "keep", "note": None, **record}` adds two.
    An article's fields are hidden if they are empty throughout. Other columns always show.
    """

    def start_exporting(self) -> None:
        refuse_appending(self.file, "A workbook")
        # A zip is written with seeks, which a pipe does not allow, so it is built in a temporary file.
        self._draft = self.scratch.enter_context(TemporaryFile())  # noqa: SIM115
        self._zip = self.scratch.enter_context(ZipFile(self._draft, "w", ZIP_DEFLATED, compresslevel=1))
        self._sheets: list[_Sheet] = []

    def export_item(self, item: Any) -> None:
        row = self.fields_of(item)
        if not self._sheets:
            self._add_sheet(column_names(self.fields_to_export, row))
        elif self._sheets[-1].rows == MAX_ROWS:
            self._add_sheet(self._columns.names)
        self._sheets[-1].add_row(self._columns.values(row))

    def finish_exporting(self) -> None:
        with self.scratch:
            if not self._sheets:
                self._add_sheet(column_names(self.fields_to_export))
            with self._zip:
                for name, xml in _workbook_parts(self._sheets):
                    self._zip.writestr(name, _XML + xml)
                for number, sheet in enumerate(self._sheets, 1):
                    sheet.pack(self._zip, f"sheet{number}.xml")
            mark_unedited(self._draft)
            self._draft.seek(0)
            shutil.copyfileobj(self._draft, self.file)
        if truncated := sum(sheet.truncated_cells for sheet in self._sheets):
            warn(
                f"Cells cut to Excel's limit of {MAX_CELL:,} characters, and ending in «…»: {truncated:,}. "
                "Export to .jsonl or .parquet for the whole text."
            )

    def _add_sheet(self, names: list[str]) -> None:
        if not self._sheets:
            self._columns = Columns(names)
        columns = [
            _Column.of(number, str(name), field_of_column(self.fields_to_export, name))
            for number, name in enumerate(names, 1)
        ]
        self._sheets.append(_Sheet(columns, self.scratch.enter_context(TemporaryFile())))  # noqa: SIM115


class _Column(NamedTuple):
    """Holds a column's letter, its heading, and the field that it shows."""

    letter: str
    name: str
    field: str
    line_length: int
    """About this many characters fit on a line, when it ends between words. It is 0 if the text does not wrap."""

    @classmethod
    def of(cls, number: int, name: str, field: str) -> Self:
        return cls(_letters(number), name, field, _WRAPPED_WIDTHS.get(field, 0) * 7 // 8)

    @property
    def width(self) -> int:
        usual = _WRAPPED_WIDTHS.get(self.field, _NARROW_WIDTH if self.field in _NARROW else _USUAL_WIDTH)
        return max(usual, min(len(self.name) + _FILTER_BUTTON_WIDTH, 2 * _USUAL_WIDTH))


class _Sheet:
    """Holds a sheet's rows in a temporary file, as its XML must say before them which columns are hidden."""

    def __init__(self, columns: Sequence[_Column], spool: IO[bytes]) -> None:
        self._columns, self._spool = columns, spool
        self._filled: set[str] = set()
        self._links: list[tuple[str, str]] = []
        self.rows, self.truncated_cells = 1, 0
        self._write_row(self._text_cell(f"{each.letter}1", _HEADER, each.name) for each in columns)

    @property
    def last_cell(self) -> tuple[str, int]:
        return self._columns[-1].letter, self.rows

    def add_row(self, values: Sequence[Any]) -> None:
        self.rows += 1
        row, cells, lines = str(self.rows), [], 1
        for (letter, _, field, line_length), value in zip(self._columns, values, strict=True):
            if value is None:
                continue
            if field in _TIME_FIELDS and isinstance(value, str):
                value = _as_time(value)
            if type(value) is not str:
                if type(value) is not list and (content := _typed_content(value)):
                    cells.append(f'<c r="{letter}{row}" {content}</c>')
                    self._filled.add(letter)
                    continue
                value = cell_text(value)
            if value:
                style = _TEXT
                if line_length:
                    style = _WRAPPED
                    if (needed := len(value) // line_length + 1) > lines or "\n" in value:
                        lines = max(lines, needed + value.count("\n"))
                elif field == "url" and len(self._links) < MAX_LINKS and (link := _link_to(value)):
                    style = _LINK
                    self._links.append((letter + row, link))
                cells.append(self._text_cell(letter + row, style, value))
                self._filled.add(letter)
        self._write_row(cells, lines)

    def _write_row(self, cells: Iterable[str], lines: int = 1) -> None:
        # The height is given because LibreOffice does not fit a row to its text when it opens a file.
        xml = f'<row r="{self.rows}" ht="{min(lines * _LINE_HEIGHT, _MAX_HEIGHT)}">{"".join(cells)}</row>'
        self._spool.write(_in_excels_spelling(xml))

    def _text_cell(self, place: str, style: str, text: str) -> str:
        if len(text) > MAX_CELL // 2 and len(units := encodable(text).encode("utf-16-le")) > 2 * MAX_CELL:
            self.truncated_cells += 1
            text = units[: 2 * (MAX_CELL - 1)].decode("utf-16-le", "ignore") + "…"
        if "&" in text or "<" in text or ">" in text:
            text = escape(text)
        return f'<c r="{place}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'

    def pack(self, archive: ZipFile, name: str) -> None:
        """Write the sheet and the targets of its links into the workbook."""
        area = "A1:{}{}".format(*self.last_cell)
        columns = "".join(
            f'<col min="{at}" max="{at}" width="{each.width}" customWidth="1" hidden="{self._hides(each):d}"/>'
            for at, each in enumerate(self._columns, 1)
        )
        links = "".join(
            f'<hyperlink ref="{place}" r:id="rId{at}"/>' for at, (place, _) in enumerate(self._links, 1)
        )
        head = (
            f'{_XML}<worksheet xmlns="{_MAIN}" xmlns:r="{_RELATIONSHIPS}"><dimension ref="{area}"/>'
            '<sheetViews><sheetView workbookViewId="0">'
            '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
            f'</sheetView></sheetViews><sheetFormatPr defaultRowHeight="{_LINE_HEIGHT}"/>'
            f"<cols>{columns}</cols><sheetData>"
        )
        tail = (
            f'</sheetData><autoFilter ref="{area}"/>{links and f"<hyperlinks>{links}</hyperlinks>"}'
            f'<ignoredErrors><ignoredError sqref="{area}" numberStoredAsText="1"/></ignoredErrors></worksheet>'
        )
        is_huge = len(head) + self._spool.tell() + len(tail) > ZIP64_LIMIT
        self._spool.seek(0)
        with archive.open(f"xl/worksheets/{name}", "w", force_zip64=is_huge) as part:
            part.write(head.encode())
            shutil.copyfileobj(self._spool, part)
            part.write(tail.encode())
        targets = _relationships((("hyperlink", url) for _, url in self._links), mode="External")
        archive.writestr(f"xl/worksheets/_rels/{name}.rels", _XML + targets)

    def _hides(self, column: _Column) -> bool:
        return bool(self._filled) and column.letter not in self._filled and column.field in ALL_FIELDS


def _workbook_parts(sheets: Sequence[_Sheet]) -> Iterator[tuple[str, str]]:
    """Yield the name and the XML of each part of a workbook, apart from its sheets."""
    numbers = range(1, len(sheets) + 1)
    parts = [*(("worksheet", f"worksheets/sheet{n}.xml") for n in numbers), ("styles", "styles.xml")]
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_MEDIA_TYPE}.{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *parts]
    )
    yield (
        "[Content_Types].xml",
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
    )
    yield "_rels/.rels", _relationships([("officeDocument", "xl/workbook.xml")])
    yield "xl/_rels/workbook.xml.rels", _relationships(parts)
    listed = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="rId{n}"/>' for n in numbers)
    filters = "".join(
        f'<definedName name="_xlnm._FilterDatabase" localSheetId="{at}" hidden="1">'
        f"Sheet{at + 1}!$A$1:${'{}${}'.format(*sheet.last_cell)}</definedName>"
        for at, sheet in enumerate(sheets)
    )
    yield (
        "xl/workbook.xml",
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONSHIPS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{listed}</sheets><definedNames>{filters}</definedNames></workbook>",
    )
    yield "xl/styles.xml", _STYLES


def _relationships(targets: Iterable[tuple[str, str]], mode: str = "Internal") -> str:
    """Return the XML that lists a part's targets, each given with its kind. Their ids are rId1, rId2 and so on."""
    listed = "".join(
        f'<Relationship Id="rId{at}" Type="{_RELATIONSHIPS}/{kind}" Target="{escape(target)}" TargetMode="{mode}"/>'
        for at, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _letters(column: int) -> str:
    """Return the name of a column, which is A for the first and AA for the 27th."""
    before, last = divmod(column - 1, 26)
    return (_letters(before) if before else "") + chr(ord("A") + last)


def _in_excels_spelling(xml: str) -> bytes:
    """Encode XML, and spell each character that it forbids as Excel does, such as _x0001_."""
    data = encodable(xml).encode()
    # These tests take a fraction of the time of the search below.
    if b"_x" in data or b"\xef\xbf" in data or len(data.translate(None, _CONTROL_BYTES)) < len(data):
        return _NEEDS_EXCEL_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", data.decode()).encode()
    return data


def _typed_content(value: Any) -> str | None:
    """Return the style and the value of a cell that is not text, or None if Excel would change the value."""
    if isinstance(value, bool):
        return f's="{_NUMBER}" t="b"><v>{value:d}</v>'
    if _is_exact_number(value):
        return f's="{_NUMBER}"><v>{value + 0}</v>'
    if isinstance(value, date) and value.year >= _FIRST_YEAR:
        return f's="{_TIME if isinstance(value, datetime) else _DAY}"><v>{_in_days(value)}</v>'
    return None


def _link_to(text: str) -> str | None:
    """Return the text as a link's target, or None if it is not a web URL that Excel accepts."""
    if not _WEB_URL.fullmatch(text):
        return None
    link = _UNSAFE_IN_LINK.sub(lambda match: quote(match[0]), text)
    return link if len(link) <= MAX_LINK_LENGTH else None


def _as_time(text: str) -> date | str:
    """Parse an ISO date or time. Text that is less than a whole date, such as 2018-05, stays text."""
    if _ISO_DAY.match(text):
        with suppress(ValueError):
            return (date if _ISO_DAY.fullmatch(text) else datetime).fromisoformat(text)
    return text


def _in_days(value: date) -> float:
    """Return a date or time as Excel stores it. A time with a zone is given in UTC."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return (moment - (_DAY_ZERO.replace(tzinfo=UTC) if moment.tzinfo else _DAY_ZERO)) / _ONE_DAY


def _is_exact_number(value: Any) -> bool:
    """Return whether the value is a number that Excel can hold without changing it."""
    if isinstance(value, int):
        return abs(value) < _MAX_EXACT_INTEGER
    return isinstance(value, float) and math.isfinite(value)
