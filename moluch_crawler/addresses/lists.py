"""Articles named by address or DOI, in a list, a sheet or a bibliography, as people save them."""

import csv
import html
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import BadZipFile

from moluch_crawler.addresses.typed import INVISIBLE, parse_address
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.given import read_text

MOST_BYTES = 1024 * 2**20
"""An export of a whole journal, with its abstracts, fits."""

_HEADING = re.compile(r"\W*(?:urls?|links?|address|doi|адрес|ссылк[аи])(?: статьи| на статью)?\W*", re.I)
_ROWS_TO_A_HEADER = 10
_DOI = r"(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(?P<doi>10\.\d{4,9}(?:\.\d+)*(?:/|%2F){rest})"
_ADDRESS = r"https?://{rest}|(?:[\w-]+\.)+[\w-]+(?::\d+)?/{rest}|localhost:\d+/{rest}"
# A comma or a semicolon may be a name's own, unless a cell or another name starts after it.
_REST = r"""(?:[^\s"«»“”„|,;]|[,;](?![\s,;"'А-яЁё]|https?://|10\.\d{4}|$))+"""
_NAME = re.compile(rf"(?<![\w.-])(?:{_DOI}|{_ADDRESS})".replace("{rest}", _REST), re.I)
_JSON_FIELD = re.compile(r'"(?:url|doi)":\s*("[^"]+")', re.I)
_BIBTEX_FIELD = re.compile(r'\b(?:url|doi)\s*=\s*[{"]((?:[^\s{}"]|\{[^\s{}]*+\})++)[}"]', re.I)
_BIBTEX_ESCAPE = re.compile(r"\{\\(.)\}")
_RIS_FIELD = re.compile(r"^(?:UR|DO) +- (.+)", re.M)
_XML_FIELD = re.compile("<(?:url|doi)>([^<]+)")
# HTML's own rules would read `&section=2` as `§ion=2`.
_XML_REFERENCE = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|amp|lt|gt|quot|apos);", re.I)
_CLOSERS = {")": "(", "]": "[", ">": "<", "}": "{"}

_Row = tuple[int, Sequence[str]]


class Named(NamedTuple):
    """One article. With neither address nor DOI, it is a line that could not be read."""

    typed: str
    urls: tuple[str, ...] = ()
    """The address, then what it is if a comma in it ended a cell."""
    dois: tuple[str, ...] = ()


def named_in(lines: Iterable[str]) -> list[Named]:
    return [each for line in lines for each in _named(line) or [Named(line)]]


def read_list(path: Path) -> list[Named]:
    """Of a table with columns headed `url`, `doi` or the like, only those are read."""
    ending = path.suffix.lower()
    if ending in (".xlsx", ".xlsm"):
        named = _in_workbook(path)
    elif ending == ".docx":
        named = _in_lines(enumerate(_paragraphs(path), 1))
    else:
        text = read_text(path, "--urls", MOST_BYTES)
        tables = (_in_columns(_table(text, delimiter, path)) for delimiter in _delimiters(text))
        named = (
            _in_fields(text, ending)
            or next(filter(None, tables), [])
            or _in_lines(enumerate(text.splitlines(), 1))
        )
    if not _names_any(named):
        raise WrongUsage(f"{path} holds no address and no DOI. Write one a line, or head their column `url`.")
    return list(dict.fromkeys(named))


def _delimiters(text: str) -> list[str]:
    return [each for each in "\t;,|" if each in text[:10_000]]


def _table(text: str, delimiter: str, path: Path) -> Iterator[_Row]:
    csv.field_size_limit(MOST_BYTES)  # A cell may hold a full text.
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise WrongUsage(f"Line {reader.line_num} of {path} cannot be read: {error}. Correct it.") from None


def _in_workbook(path: Path) -> list[Named]:
    """Of the sheet that was open when it was saved, or else of the first that names an article."""
    for rows in _sheets(path):
        named = _in_columns(rows) or _in_lines((number, "\t".join(cells)) for number, cells in rows)
        if _names_any(named):
            return named
    return []


def _names_any(named: Iterable[Named]) -> bool:
    return any(each.urls or each.dois for each in named)


def _sheets(path: Path) -> Iterator[list[_Row]]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True)
            for sheet in sorted(book.worksheets, key=lambda each: each is not book.active):
                sheet.reset_dimensions()
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                yield [(number, [str(cell or "") for cell in cells]) for number, cells in rows]
    except (OSError, BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise WrongUsage(
            f"The sheet {path} cannot be read: {error}. Check its path, or save it as .csv."
        ) from None


def _paragraphs(path: Path) -> Iterator[str]:
    from docx import Document

    try:
        with path.open("rb") as file:
            body = Document(file).element.body
    except (OSError, BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise WrongUsage(f"{path} cannot be read: {error}. Check its path, or save it as .txt.") from None
    # Those in tables too.
    return (paragraph.text for paragraph in body.xpath(".//w:p"))


def _in_fields(text: str, ending: str) -> list[Named]:
    """An entry's abstract and references may name other articles."""
    values: Iterable[str] = ()
    if ending in (".json", ".jsonl"):
        values = map(_json_string, _JSON_FIELD.findall(text))
    elif ending == ".bib":
        values = (_BIBTEX_ESCAPE.sub(r"\1", value) for value in _BIBTEX_FIELD.findall(text))
    elif ending == ".ris":
        values = _RIS_FIELD.findall(text)
    elif ending == ".xml":
        values = map(_xml_text, _XML_FIELD.findall(text))
    # Programs leave the escapes of TeX and HTML in any format.
    return named_in(value.replace("\\", "").replace("&amp;", "&") for value in values)


def _xml_text(escaped: str) -> str:
    return _XML_REFERENCE.sub(lambda reference: html.unescape(reference[0]), escaped)


def _json_string(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except ValueError:
        return quoted


def _in_columns(table: Iterable[_Row]) -> list[Named]:
    rows = iter(table)
    for _, header in islice(rows, _ROWS_TO_A_HEADER):
        if any(map(_NAME.search, header)):
            break
        if len(header) > 1 and (
            columns := [at for at, cell in enumerate(header) if _HEADING.fullmatch(cell)]
        ):
            named = []
            for number, cells in rows:
                line = " ".join(" ".join(cells).split())
                if re.search(r"\w", line) and cells != header and not line.startswith("#"):
                    own = "\t".join(cells[at] for at in columns if at < len(cells))
                    named += _named(own) or [_unread(number, line)]
            return named
    return []


def _in_lines(lines: Iterable[tuple[int, str]]) -> list[Named]:
    """A title or a header may come before the first."""
    named: list[Named] = []
    for number, line in lines:
        if re.search(r"\w", line) and not line.lstrip(" \t\"'").startswith("#"):
            named += _named(line) or ([_unread(number, line)] if named or "/" in line else [])
    return named


def _unread(number: int, line: str) -> Named:
    return Named(f"line {number}, which has no address or DOI: {line.strip()[:80]}")


def _named(line: str) -> list[Named]:
    """One address and one DOI in a row are of one article."""
    found = []
    for match in _NAME.finditer(line.translate(INVISIBLE)):
        typed = _trimmed(match[0])
        if match["doi"]:
            doi = _trimmed(match["doi"])
            found.append(Named(typed, dois=_readings(doi, unquote(re.split("[?#]", doi)[0]).rstrip("/"))))
        else:
            found.append(Named(typed, tuple(filter(None, map(parse_address, _readings(typed))))))
    found = list(dict.fromkeys(found))
    if len(found) == 2 and bool(found[0].dois) != bool(found[1].dois):
        address, doi_too = sorted(found, key=lambda each: each.dois)
        return [address._replace(dois=doi_too.dois)]
    return found


def _readings(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*names, *(re.split("[,;]", name)[0] for name in names)]))


def _trimmed(name: str) -> str:
    """Less the signs of the sentence or the markup around it."""
    name = name.partition("](")[0].rstrip(".:'’`*")
    for closer, opener in _CLOSERS.items():
        if name.count(closer) > name.count(opener):
            name = name.rpartition(closer)[0]
    return name
