"""Reads the files that users bring: plain text, and the rows of a list, a CSV file, a workbook or a Word file."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from statistics import multimode
from typing import Any, NamedTuple
from xml.parsers import expat
from zipfile import BadZipFile

from w3lib.encoding import html_to_unicode

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.text import normalized
from moluch_crawler.utils.urls import INVISIBLE, WRAPPING, parse_url

MAX_FILE_BYTES = 20 * 2**20
URL_HEADING = re.compile(r"\W*(?:urls?|links?|address|doi|адрес|ссылк[аи])(?: статьи| на статью)?\W*", re.I)

_BINARY_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"{\\rtf")
_DAMAGED_DOCUMENT = (OSError, BadZipFile, KeyError, ValueError, SyntaxError, expat.ExpatError)
_INVISIBLE = re.compile(f"[{''.join(map(chr, INVISIBLE))}]")
_DELIMITERS = "\t;|,"
_SAMPLE_ROWS = 50
_COMMENT_LINE = re.compile(r"""[\s"']*(?:#|```|sep=|//(?![\w-]+[.:]))""")
_COMMENT_AFTER_URL = re.compile(r'([^"#]*+(?:(?<=\S)#[^"#]*+)*+)#')
_PATH_OR_DOI = re.compile(r"/\S*|10\.\d{4,9}/\S+")
_URL_OR_DOI_IN_TEXT = re.compile(r"https?://|\b10\.\d{4,9}/", re.I)
_REST_OF_URL = re.compile(r"(?!https?://)[^\s\"'А-Яа-яЁё]\S*", re.I)


class Row(NamedTuple):
    """Holds a row that is neither blank nor a comment."""

    number: int
    """This is the number of its first line, as an editor or Excel shows it."""
    text: str
    cells: list[str]

    @property
    def has_url(self) -> bool:
        """Return whether the row holds a URL, a path or a DOI."""
        return bool(_URL_OR_DOI_IN_TEXT.search(self.text)) or any(map(_is_url, self.cells))


def read_text(path: Path, role: str, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Return the text of a file. `role` names the file in errors, as in "the seeds file"."""
    data = bytearray()
    try:
        with path.open("rb") as file:
            # `read(max_bytes)` would reserve that much memory, however short the file is.
            while len(data) <= max_bytes and (chunk := file.read(2**20)):
                data += chunk
    except OSError as error:
        raise WrongUsage(
            f"The {role} file {path} cannot be read: {error.strerror}. Check its path."
        ) from error
    if len(data) > max_bytes:
        raise WrongUsage(f"The {role} file {path} is over the limit of {max_bytes >> 20} MB. Split it.")
    # The detector takes a country's domain as a hint, which decides for a file with only a few Russian words.
    _, text = html_to_unicode(None, bytes(data), url="http://example.ru/")
    if data.startswith(_BINARY_SIGNATURES) or text.count("\0") > len(text) // 10:
        raise WrongUsage(f"The {role} file {path} is not plain text. Save it as .txt or .csv, in UTF-8.")
    return normalized(_INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def read_rows(
    path: Path, role: str, *, max_bytes: int = MAX_FILE_BYTES, expect_columns: bool = False
) -> Iterator[Row]:
    """Return the rows of a file that lists URLs.

    In a text file with no header, `/a,1` may be one URL or two cells. It is one URL, unless `expect_columns`
    is set and most lines are like that. With `expect_columns`, a space can separate cells too.
    """
    ending = path.suffix.lower()
    if ending not in (".xlsx", ".xlsm", ".docx"):
        return _text_rows(read_text(path, role, max_bytes).split("\n"), expect_columns)
    try:
        if ending == ".docx":
            return _text_rows(_paragraphs(path), expect_columns)
        return iter(_workbook_rows(path))
    except _DAMAGED_DOCUMENT as error:
        raise WrongUsage(
            f"The {role} file {path} cannot be read: {error}. Check its path, or save it as .csv or .txt."
        ) from None


def _filled_rows(rows: Iterable[tuple[int, str, list[str]]]) -> Iterator[Row]:
    for number, text, cells in rows:
        if re.search(r"\w|/", text) and not _COMMENT_LINE.match(text):
            yield Row(number, text, [cell.strip().strip(WRAPPING) for cell in cells])


def _is_url(cell: str) -> bool:
    return bool(parse_url(cell) or _PATH_OR_DOI.fullmatch(cell))


def _paragraphs(path: Path) -> list[str]:
    """Return the paragraphs of a Word file, including those in its tables."""
    from docx import Document

    with path.open("rb") as file:
        return [paragraph.text for paragraph in Document(file).element.body.xpath(".//w:p")]


def _workbook_rows(path: Path) -> list[Row]:
    """Return the visible rows of the sheet that was open, or else of the first visible sheet that has a URL."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        book = load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sorted(sheets, key=lambda each: each is not book.active):
            sheet.reset_dimensions()
            table = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
            rows = list(
                _filled_rows((number, "\t".join(cells), cells) for number, cells in enumerate(table, 1))
            )
            if any(row.has_url for row in rows):
                hidden = _hidden_rows(sheet)
                return [row for row in rows if row.number not in hidden]
    return []


def _hidden_rows(sheet: Any) -> set[int]:
    """Return the numbers of the rows that a filter or the user has hidden.

    openpyxl reports them only when it loads every cell of a workbook into memory, so this reads the XML.
    """
    hidden, number = set(), 0

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal number
        if name.rpartition(":")[2] == "row":
            number = int(float(attributes.get("r", number + 1)))
            if attributes.get("hidden") in ("1", "true"):
                hidden.add(number)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    with sheet._get_source() as source:
        parser.ParseFile(source)
    return hidden


def _text_rows(lines: list[str], expect_columns: bool) -> Iterator[Row]:
    """Split the lines into cells, at the delimiter that suits the first rows best."""
    delimiters = f"{_DELIMITERS} " if expect_columns else _DELIMITERS
    samples = {each: list(islice(_split(lines, each), _SAMPLE_ROWS)) for each in delimiters}
    delimiter = max(samples, key=lambda each: _fitness(samples[each], each))
    width = len(header := _header(samples[delimiter], delimiter))
    if not header:
        lines = [_without_comment(line) for line in lines]
        if expect_columns:
            sample = islice(_split(lines, delimiter), _SAMPLE_ROWS)
            width = min(multimode(len(row.cells) for row in sample if row.has_url), default=0)
    return (_with_whole_url(row, delimiter, width) for row in _split(lines, delimiter, is_table=bool(header)))


def _fitness(rows: list[Row], delimiter: str) -> tuple[bool, int]:
    """Rate a delimiter: first by a heading such as `url`, then by the rows in which it sets a URL apart."""
    has_heading = any(map(URL_HEADING.fullmatch, _header(rows, delimiter)))
    return has_heading, sum(len(row.cells) > 1 and any(map(_is_url, row.cells)) for row in rows)


def _header(rows: list[Row], delimiter: str) -> list[str]:
    """Return the cells of the last row of several columns above the first URL, if there is one."""
    # A space, or a comma and a space, is more likely to be part of a title.
    between_columns = re.compile(",(?! )" if delimiter == "," else re.escape(delimiter))
    headers = [
        row.cells
        for row in takewhile(lambda row: not row.has_url, rows)
        if delimiter != " " and len(row.cells) > 1
        if between_columns.search(row.text) or any(map(URL_HEADING.fullmatch, row.cells))
    ]
    return headers[-1] if headers else []


def _without_comment(line: str) -> str:
    match = _COMMENT_AFTER_URL.match(line)
    return match[1].rstrip() if match and ("/" in match[1] or _is_url(match[1])) else line


def _split(lines: list[str], delimiter: str, *, is_table: bool = True) -> Iterator[Row]:
    """Read the lines as CSV. A quote that is not closed properly affects only its own line."""
    csv.field_size_limit(2**31 - 1)  # A cell may hold a full text.
    reader_of = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    start = tried_until = 0
    while start < len(lines):
        end, cells = start + 1, next(reader_of([lines[start].strip(" ")]), [])
        if '"' in lines[start] and start >= tried_until and not lines[start].lstrip().startswith("#"):
            reader = reader_of((f"{lines[index]}\n" for index in range(start, len(lines))), strict=True)
            with suppress(csv.Error):
                record = next(reader)
                # In a plain list, two stray quotes must not swallow the URLs between them.
                inner_lines = lines[start + 1 : start + reader.line_num]
                if len(record) > 1 and (is_table or not any(map(parse_url, inner_lines))):
                    end, cells = start + reader.line_num, record
            tried_until = start + reader.line_num - 1
        yield from _filled_rows([(start + 1, "\n".join(lines[start:end]), cells)])
        start = end


def _with_whole_url(row: Row, delimiter: str, width: int) -> Row:
    """Put together a URL that was split at its own comma or semicolon, if the row has more than `width` cells."""
    cells = list(row.cells)
    if delimiter not in ",;":
        return row
    column = 0
    while len(cells) > max(column + 1, width):
        url, following = cells[column : column + 2]
        joined = f"{url}{delimiter}{following}"
        if (
            _REST_OF_URL.fullmatch(following)
            and not url.endswith("/")
            and _is_url(url)
            and joined in row.text
        ):
            cells[column : column + 2] = [joined]
        else:
            column += 1
    return row._replace(cells=cells)
