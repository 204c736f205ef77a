"""Reads the lists of URLs that users give: seeds, articles for `--urls`, and relevance labels for `compare`."""

import html
import json
import re
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin

from moluch_crawler.errors import WrongUsage
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.utils.files import typed_path
from moluch_crawler.utils.text import normalized
from moluch_crawler.utils.urls import INVISIBLE, parse_url
from moluch_crawler.utils.user_files import URL_HEADING, Row, read_rows, read_text

MAX_ARTICLE_LIST_BYTES = 1024 * 2**20
"""An export of a whole journal, with its abstracts, fits."""

_MAX_HEADER_ROWS = 10
_MISTYPED_URL = re.compile(r":/|\w\.[a-z]+/")
_BETWEEN_URLS = re.compile(r"(?<![,;\s])[,;\s]++(?=https?://|$)", re.I)

_DOI = r"(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(?P<doi>10\.\d{4,9}(?:\.\d+)*(?:/|%2F){rest})"
_URL = r"https?://{rest}|(?:[\w-]+\.)+[\w-]+(?::\d+)?/{rest}|localhost:\d+/{rest}"
# A comma or a semicolon may be a name's own, unless a cell or another name starts after it.
_REST = r"""(?:[^\s"«»“”„|,;]|[,;](?![\s,;"'А-яЁё]|https?://|10\.\d{4}|$))+"""
_NAME = re.compile(rf"(?<![\w.-])(?:{_DOI}|{_URL})".replace("{rest}", _REST), re.I)
_JSON_FIELD = re.compile(r'"(?:url|doi)":\s*("[^"]+")', re.I)
_BIBTEX_FIELD = re.compile(r'\b(?:url|doi)\s*=\s*[{"]((?:[^\s{}"]|\{[^\s{}]*+\})++)[}"]', re.I)
_BIBTEX_ESCAPE = re.compile(r"\{\\(.)\}")
_RIS_FIELD = re.compile(r"^(?:UR|DO) +- (.+)", re.M)
_XML_FIELD = re.compile("<(?:url|doi)>([^<]+)")
# HTML's own rules would read `&section=2` as `§ion=2`.
_XML_REFERENCE = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|amp|lt|gt|quot|apos);", re.I)
_CLOSERS = {")": "(", "]": "[", ">": "<", "}": "{"}

_YES = re.compile(r"y|yes|t|true|relevant|да|истина|релевант\w*|[x+✓✔]|\+?[1-9](?:[.,]0+)?(?:e\+?0+)?")
_NO = re.compile(
    r"n|no|f|false|(?:ir|non\W?|not\W?)relevant|нет|ложь|не ?релевант\w*|[-–—]|[-−]1|0(?:[.,]0+)?(?:e\+?0+)?"
)
_LABEL_HEADING = re.compile(r"(?:is[ _])?relevan\w*\??|labels?|метка|релевант\w*")
_MAX_LABEL_COLUMN = 100


class _UrlRow(NamedTuple):
    row: Row
    column: int
    """This is the first column that has a URL."""
    urls: list[str]


class Named(NamedTuple):
    """Stands for an article that the user names. With neither URL nor DOI, it is a line that could not be read."""

    typed: str
    urls: tuple[str, ...] = ()
    """These are the URL as typed, and then cut at its first comma, which may have ended a cell."""
    dois: tuple[str, ...] = ()


def read_seeds(path: str | Path) -> list[str]:
    """Return the URLs in a seeds file, in its order and once each."""
    _, body = _head_and_body(read_rows(typed_path(path), "seeds"), path)
    if not body:
        raise WrongUsage(f"{path} holds no URL. Write one URL a line, such as https://moluch.ru/archive/")
    return list(dict.fromkeys(url for each in body for url in each.urls))


def _head_and_body(
    rows: Iterable[Row], path: str | Path, site_url: str = ""
) -> tuple[list[Row], list[_UrlRow]]:
    """Separate the title and header from the rows with URLs. Any other row is an error."""
    head: list[Row] = []
    body: list[_UrlRow] = []
    for row in rows:
        by_column = [_urls_in(cell, site_url) for cell in row.cells]
        if urls := list(chain.from_iterable(by_column)):
            body.append(_UrlRow(row, [bool(each) for each in by_column].index(True), urls))
        elif body or len(head) == _MAX_HEADER_ROWS or _MISTYPED_URL.search(row.text):
            raise WrongUsage(
                f"Line {row.number} of {path} is not a URL: {row.text.strip()[:80]!r}. "
                "Correct it, or put # before it to leave it out."
            )
        else:
            head.append(row)
    return head, body


def _urls_in(cell: str, site_url: str) -> list[str]:
    if site_url and re.fullmatch(r"/(?!/)\S*", cell):
        return [urljoin(site_url, quote(cell, safe="/?&=%:,;+#"))]
    urls = [parse_url(part) for part in _BETWEEN_URLS.split(cell) if part]
    # A URL in a note, after other words, is not part of the list.
    return list(filter(None, urls)) if all(urls) else []


def read_labels(path: str | Path, site_url: str) -> list[str]:
    """Return the relevant URLs in a labels file. One that starts with a slash is on the site of `site_url`.

    The file lists the relevant URLs alone, or has a column that says yes or no for each URL.
    """
    head, body = _head_and_body(read_rows(typed_path(path), "labels", expect_columns=True), path, site_url)
    if (column := _label_column(head, body)) is not None:
        relevant = _labelled_relevant(body, column, path)
    else:
        # Titles may stand beside the URLs. Values that repeat are classes, of which only one would be meant.
        beside = [_label(each.row, each.column + 1) for each in body]
        if all(beside) and 1 < len(set(beside)) <= len(beside) / 2:
            raise _unknown_label(body[0].row, beside[0], path)
        relevant = [each.urls[0] for each in body]
    if not relevant:
        raise WrongUsage(f"{path} names no relevant URL. Write one a line, or as URL,1 and URL,0")
    return list(dict.fromkeys(relevant))


def _label(row: Row, column: int) -> str:
    cell = row.cells[column] if column < len(row.cells) else ""
    return normalized(cell, "NFKC").partition(" #")[0].strip().lower()


def _label_column(head: list[Row], body: list[_UrlRow]) -> int | None:
    """Return the column that a heading names, or else the last one that mostly holds labels."""
    if not body:
        return None
    for row in head:
        for column in range(len(row.cells)):
            is_heading = len(row.cells) > 1 and _LABEL_HEADING.fullmatch(_label(row, column))
            if is_heading and column != body[0].column:
                return column
    rows = [each.row for each in body]
    # In an exported table, a field such as `volume` may hold nothing but 1.
    fields = {column for row in head for column in range(len(row.cells)) if _label(row, column) in ALL_FIELDS}
    for column in reversed(range(min(max(len(row.cells) for row in rows), _MAX_LABEL_COLUMN))):
        if column in fields:
            continue
        cells = [_label(row, column) for row in rows]
        labels = [cell for cell in cells if _YES.fullmatch(cell) or _NO.fullmatch(cell)]
        is_numbering = len(cells) > 1 and cells == [str(number) for number in range(1, len(cells) + 1)]
        is_in_most_rows = sum(len(row.cells) > column for row in rows) * 2 > len(rows)
        if is_in_most_rows and len(labels) * 2 > sum(map(bool, cells)) and not is_numbering:
            return column
    return None


def _labelled_relevant(body: list[_UrlRow], column: int, path: str | Path) -> list[str]:
    relevance: dict[str, bool] = {}
    for row, _, (url, *_) in body:
        label = _label(row, column)
        is_relevant = bool(_YES.fullmatch(label))
        if label and not is_relevant and not _NO.fullmatch(label):
            raise _unknown_label(row, label, path)
        if label and relevance.setdefault(url, is_relevant) != is_relevant:
            raise WrongUsage(f"Line {row.number} of {path} gives {url} a second, opposite label. Keep one.")
    return [url for url, is_relevant in relevance.items() if is_relevant]


def _unknown_label(row: Row, label: str, path: str | Path) -> WrongUsage:
    return WrongUsage(
        f"Line {row.number} of {path} has the label {label[:40]!r}. Write 1 for a relevant page and 0 for "
        "another, or list the relevant URLs alone."
    )


def named_in(lines: Iterable[str]) -> list[Named]:
    """Return the articles that the lines name by URL or DOI."""
    return [each for line in lines for each in _named(line) or [Named(line)]]


def read_list(path: Path) -> list[Named]:
    """Return the articles that a `--urls` file names: a list, a table or a bibliography."""
    named = _in_bibliography(path) or _in_rows(read_rows(path, "--urls", max_bytes=MAX_ARTICLE_LIST_BYTES))
    if not any(each.urls or each.dois for each in named):
        raise WrongUsage(f"{path} holds no URL and no DOI. Write one a line, or head their column `url`.")
    return list(dict.fromkeys(named))


def _in_bibliography(path: Path) -> list[Named]:
    """Read only the URL and DOI fields, as an entry's abstract and references may name other articles."""
    ending = path.suffix.lower()
    if ending not in (".json", ".jsonl", ".bib", ".ris", ".xml"):
        return []
    text = read_text(path, "--urls", MAX_ARTICLE_LIST_BYTES)
    values: Iterable[str]
    if ending == ".bib":
        values = (_BIBTEX_ESCAPE.sub(r"\1", value) for value in _BIBTEX_FIELD.findall(text))
    elif ending == ".ris":
        values = _RIS_FIELD.findall(text)
    elif ending == ".xml":
        values = map(_xml_text, _XML_FIELD.findall(text))
    else:
        values = map(_json_string, _JSON_FIELD.findall(text))
    # Programs leave the escapes of TeX and HTML in any format.
    return named_in(value.replace("\\", "").replace("&amp;", "&") for value in values)


def _xml_text(escaped: str) -> str:
    return _XML_REFERENCE.sub(lambda reference: html.unescape(reference[0]), escaped)


def _json_string(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except ValueError:
        return quoted


def _in_rows(table: Iterable[Row]) -> list[Named]:
    """Read the columns headed `url`, `doi` or the like. If there are none, read whole rows."""
    rows = iter(table)
    head = []
    for header in islice(rows, _MAX_HEADER_ROWS):
        head.append(header)
        if _NAME.search(header.text):
            break
        columns = [column for column, cell in enumerate(header.cells) if URL_HEADING.fullmatch(cell)]
        if columns and len(header.cells) > 1:
            body = (row for row in rows if row.cells != header.cells)
            return [each for row in body for each in _in_columns(row, columns) or [_unread(row)]]
    named: list[Named] = []
    for row in chain(head, rows):
        # A title or a header may come before the first article.
        named += _named(row.text) or ([_unread(row)] if named or "/" in row.text else [])
    return named


def _in_columns(row: Row, columns: list[int]) -> list[Named]:
    return _named("\t".join(row.cells[column] for column in columns if column < len(row.cells)))


def _unread(row: Row) -> Named:
    return Named(f"line {row.number}, which has no URL or DOI: {' '.join(row.text.split())[:80]}")


def _named(line: str) -> list[Named]:
    """Return the articles in a line. One URL and one DOI in the same line name one article."""
    found = []
    for match in _NAME.finditer(line.translate(INVISIBLE)):
        typed = _trimmed(match[0])
        if match["doi"]:
            doi = _trimmed(match["doi"])
            found.append(Named(typed, dois=_variants(doi, unquote(re.split("[?#]", doi)[0]).rstrip("/"))))
        else:
            found.append(Named(typed, tuple(filter(None, map(parse_url, _variants(typed))))))
    found = list(dict.fromkeys(found))
    if len(found) == 2 and bool(found[0].dois) != bool(found[1].dois):
        with_url, with_doi = sorted(found, key=lambda each: each.dois)
        return [with_url._replace(dois=with_doi.dois)]
    return found


def _variants(*names: str) -> tuple[str, ...]:
    """Return the names as they are, and then cut at their first comma or semicolon."""
    return tuple(dict.fromkeys([*names, *(re.split("[,;]", name)[0] for name in names)]))


def _trimmed(name: str) -> str:
    """Remove the punctuation of the sentence or the markup around a URL or DOI."""
    name = name.partition("](")[0].rstrip(".:'’`*")
    for closer, opener in _CLOSERS.items():
        if name.count(closer) > name.count(opener):
            name = name.rpartition(closer)[0]
    return name
