"""A file of labels: the relevant addresses one a line, or a table of addresses with a yes or no for each."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import multimode
from urllib.parse import quote, urljoin

from moluch_crawler.addresses.typed import parse_address
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path
from moluch_crawler.files.given import read_text
from moluch_crawler.text.normal_forms import normalized

_YES = re.compile(r"y|yes|t|true|relevant|да|истина|релевант\w*|[x+✓✔]|\+?[1-9](?:[.,]0+)?(?:e\+?0+)?")
_NO = re.compile(
    r"n|no|f|false|(?:ir|non\W?|not\W?)relevant|нет|ложь|не ?релевант\w*|[-–—]|[-−]1|0(?:[.,]0+)?(?:e\+?0+)?"
)
_LABEL_HEADING = re.compile(r"(?:is[ _])?relevan\w*\??|labels?|метка|релевант\w*")
_WRAPPING = " \t\"'«»“”„‘’<>\ufeff\u200b\u200e\u200f\u2060\x1a\xa0"
_COMMENT = re.compile(r"(?:^|\s)#.*|^sep=.*|^// .*|^```.*")
_DELIMITERS = "\t;,| "


@dataclass(frozen=True, slots=True)
class _Row:
    number: int
    cells: list[str]
    url: str | None
    at: int
    """Which cell holds the address."""

    def cell(self, column: int) -> str:
        return normalized(self.cells[column], "NFKC").lower() if column < len(self.cells) else ""


def read_labels(path: str | Path, site_url: str) -> list[str]:
    """The relevant addresses. One that starts with a slash is taken to be on the site of `site_url`."""
    text = read_text(typed_path(path), "labels")
    lines = [_COMMENT.sub("", line.strip("\ufeff")) for line in text.splitlines()]
    tables = [_rows(lines, delimiter, site_url) for delimiter in _DELIMITERS if delimiter in text]
    for rows in tables:
        if (column := _label_column(rows)) is not None:
            relevant = _labelled_relevant(_body(rows, path), column, path)
            break
    else:
        relevant = _listed(tables, _rows(lines, "\0", site_url), path)
    if not relevant:
        raise WrongUsage(f"{path} names no relevant address. Write one a line, or as address,1 and address,0")
    return list(dict.fromkeys(relevant))


def _rows(lines: list[str], delimiter: str, site_url: str) -> list[_Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            cells = next(csv.reader(io.StringIO(line), delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:
            cells = [line]
        cells = [cell.strip(_WRAPPING) for cell in cells]
        if any(cell.strip(",;|") for cell in cells):
            urls = ((at, url) for at, cell in enumerate(cells) if (url := _address(cell, site_url)))
            at, url = next(urls, (0, None))
            rows.append(_Row(number, cells, url, at))
    return _with_commas_in_addresses(rows, lines, site_url) if delimiter == "," else rows


def _with_commas_in_addresses(rows: list[_Row], lines: list[str], site_url: str) -> list[_Row]:
    """A row that is wider than the rest may have an address with a comma, and no quotes around it."""
    width = min(multimode(len(row.cells) for row in rows if row.url), default=0)
    for place, row in enumerate(rows):
        end = row.at + 1 + len(row.cells) - width
        if row.url and end > row.at + 1:
            joined = ",".join(row.cells[row.at : end])
            if joined in lines[row.number - 1] and (url := _address(joined, site_url)):
                rows[place] = _Row(row.number, [*row.cells[: row.at], joined, *row.cells[end:]], url, row.at)
    return rows


def _address(cell: str, site_url: str) -> str | None:
    if re.match(r"/(?!/)\S*$", cell):
        return urljoin(site_url, quote(cell, safe="/?&=%:,;+#"))
    return parse_address(cell.rstrip(",;"))


def _label_column(rows: list[_Row]) -> int | None:
    """The one that a heading names, or else the last that mostly holds labels."""
    addressed = [row for row in rows if row.url]
    if not addressed:
        return None
    for heading in (row for row in rows if row.number < addressed[0].number):
        for column in range(len(heading.cells)):
            if len(heading.cells) > 1 and _LABEL_HEADING.fullmatch(heading.cell(column)):
                return column if column != addressed[0].at else None
    for column in reversed(range(min(max(len(row.cells) for row in addressed), 100))):
        cells = [row.cell(column) for row in addressed]
        labels = [cell for cell in cells if _YES.fullmatch(cell) or _NO.fullmatch(cell)]
        is_numbering = len(cells) > 1 and cells == [str(number) for number in range(1, len(cells) + 1)]
        is_in_most_rows = sum(len(row.cells) > column for row in addressed) * 2 > len(addressed)
        if is_in_most_rows and len(labels) * 2 > sum(map(bool, cells)) and not is_numbering:
            return column
    return None


def _body(rows: list[_Row], path: str | Path) -> list[_Row]:
    """The rows from the first address on. Those above it are a title or a heading."""
    first = next((place for place, row in enumerate(rows) if row.url), len(rows))
    for place, row in enumerate(rows):
        if not row.url and (place > first or "://" in "".join(row.cells)):
            raise WrongUsage(
                f"Line {row.number} of {path} holds no web address: {' '.join(row.cells)[:80]!r}. "
                "Correct it, or put # before it to leave it out."
            )
    return rows[first:]


def _labelled_relevant(rows: list[_Row], column: int, path: str | Path) -> list[str]:
    verdicts: dict[str, bool] = {}
    for row in rows:
        label = row.cell(column)
        is_relevant = bool(_YES.fullmatch(label))
        if label and not is_relevant and not _NO.fullmatch(label):
            raise _unknown_label(row, label, path)
        if label and verdicts.setdefault(row.url or "", is_relevant) != is_relevant:
            raise WrongUsage(
                f"Line {row.number} of {path} gives {row.url} a second, opposite label. Keep one."
            )
    return [url for url, is_relevant in verdicts.items() if is_relevant]


def _listed(tables: list[list[_Row]], whole_lines: list[_Row], path: str | Path) -> list[str]:
    """Every address is relevant. Titles may stand beside them, but no classes: only one would be meant."""
    for rows in tables:
        addressed = [row for row in rows if row.url]
        beside = [row.cell(row.at + 1) for row in addressed]
        if all(beside) and 1 < len(set(beside)) <= len(beside) / 2:
            raise _unknown_label(addressed[0], beside[0], path)
    # A comma inside an address is its own, unless every line has one.
    split = (rows for rows in tables if all(len(row.cells) > 1 for row in rows if row.url))
    best = max([*split, whole_lines], key=lambda rows: sum(bool(row.url) for row in rows))
    return [row.url or "" for row in _body(best, path)]


def _unknown_label(row: _Row, label: str, path: str | Path) -> WrongUsage:
    return WrongUsage(
        f"Line {row.number} of {path} has the label {label[:40]!r}. Write 1 for a relevant page and 0 for "
        "another, or list the relevant addresses alone."
    )
