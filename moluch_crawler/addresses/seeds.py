"""A file of start addresses: a list, or a table."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from moluch_crawler.addresses.typed import INVISIBLE, WRAPPING, parse_address
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path
from moluch_crawler.files.given import read_text

_CELL_BREAK = re.compile(
    r"""\t | (?<=["'/])[,;] | ^\d*[,;] | [,;](?=$|[\s,;"'А-Яа-яЁё]|https?://)""", re.VERBOSE
)
_DELIMITERS = "\t;|,"
_DELIMITER = re.compile(r"[\t;|]|,(?! )")
_MOST_HEADERS = 3
_MOST_LINES_IN_A_ROW = 100
_COMMENT = re.compile(r"^(?:#|```|//(?![\w-]+[.:]))|\s#")


def read_seeds(path: str | Path) -> list[str]:
    """The addresses in the file, in its order and once each. A title and a header may come before the first."""
    addresses: list[str] = []
    headers = 0
    for number, line, cells in _rows(read_text(typed_path(path), "seeds")):
        if found := list(filter(None, map(parse_address, cells))):
            addresses += found
        elif not addresses and headers < _MOST_HEADERS and not re.search(r"/\S|\w\.[a-z]", line):
            headers += 1
        else:
            raise WrongUsage(
                f"Line {number} of {path} is not a web address: {line[:80]!r}. "
                "Correct it, or put # before it to leave it out."
            )
    if not addresses:
        raise WrongUsage(
            f"{path} holds no address. Write one address a line, such as https://moluch.ru/archive/"
        )
    return list(dict.fromkeys(addresses))


def _rows(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each filled row's number, first line and cells.

    A header of several columns makes the file a table. Without one, a comma may be an address's own.
    """
    lines = text.translate(INVISIBLE).splitlines()
    delimiter, is_header, at = None, True, 0
    while at < len(lines):
        line = _COMMENT.split(lines[at].strip(), maxsplit=1)[0]
        cells, length = _CELL_BREAK.split(line), 1
        if line and (quoted := _quoted_row(lines, at, delimiter)):
            cells, length = quoted
        elif delimiter:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell for cell in (each.strip().strip(WRAPPING) for each in cells) if cell]
        if cells and not cells[0].startswith("#"):
            yield at + 1, line, cells
            is_header = is_header and not any(map(parse_address, cells))
            if is_header:
                found = _DELIMITER.search(line if length == 1 else " ".join(lines[at : at + length]))
                delimiter = found[0] if found else None
        at += length


def _quoted_row(lines: list[str], at: int, delimiter: str | None) -> tuple[list[str], int] | None:
    """The cells of a row that has line breaks in quotes, and its number of lines."""
    if '"' not in lines[at]:
        return None
    for candidate in delimiter or _DELIMITERS:
        following = (f"{lines[index]}\n" for index in range(at, min(at + _MOST_LINES_IN_A_ROW, len(lines))))
        reader = csv.reader(following, delimiter=candidate, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            cells = next(reader)
            # Two stray quotes must not swallow the addresses between them.
            if (
                reader.line_num > 1
                and len(cells) > 1
                and not any(map(parse_address, lines[at + 1 : at + reader.line_num]))
            ):
                return cells, reader.line_num
    return None
