"""Start addresses as people type them, and files of them as people save them."""

import csv
import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path
from moluch_crawler.text.decoding import decode
from moluch_crawler.text.normal_forms import normalized

MAX_FILE_BYTES = 20 * 2**20

_WRAPPING = " \t\"'«»“”„‘’<>"
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_HOST = re.compile(r"localhost|(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?")
_CELL_BREAK = re.compile(
    r"""\t | (?<=["'/])[,;] | ^\d*[,;] | [,;](?=$|[\s,;"'А-Яа-яЁё]|https?://)""", re.VERBOSE
)
_DELIMITERS = "\t;|,"
_DELIMITER = re.compile(r"[\t;|]|,(?! )")
_MOST_HEADERS = 3
_MOST_LINES_IN_A_ROW = 100
_COMMENT = re.compile(r"^(?:#|```|//(?![\w-]+[.:]))|\s#")
_TYPED_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)


def parse_address(text: str) -> str | None:
    """An http or https address, or None. Without a scheme it is https, or http on this machine."""
    text = text.translate(_INVISIBLE).strip().strip(_WRAPPING)
    if not text or any(character.isspace() for character in text):
        return None
    has_scheme = bool(_TYPED_SCHEME.match(text))
    try:
        parts = urlsplit(text if has_scheme else f"//{text.removeprefix('//')}")
        host = parts.hostname
        if not host or parts.port == 0 or parts.username is not None:
            return None
        if not has_scheme:
            if not (_HOST.fullmatch(host) or _as_ip(host) or parts.port):
                return None
            is_local = host == "localhost" or bool((ip := _as_ip(host)) and ip.is_loopback)
            parts = parts._replace(scheme="http" if is_local else "https")
        if parts.scheme not in ("http", "https") or not (_as_ip(host) or re.fullmatch(r"[\w.-]+", host)):
            return None
        return safe_url_string(
            parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/", fragment="").geturl()
        )
    except ValueError:
        return None


def read_seeds(path: str | Path) -> list[str]:
    """The addresses in the file, in its order and once each. A title and a header may come before the first."""
    addresses: list[str] = []
    headers = 0
    for number, line, cells in _rows(read_text(typed_path(path))):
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
    lines = text.translate(_INVISIBLE).splitlines()
    delimiter, is_header, at = None, True, 0
    while at < len(lines):
        line = _COMMENT.split(lines[at].strip(), maxsplit=1)[0]
        cells, length = _CELL_BREAK.split(line), 1
        if line and (quoted := _quoted_row(lines, at, delimiter)):
            cells, length = quoted
        elif delimiter:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell for cell in (each.strip().strip(_WRAPPING) for each in cells) if cell]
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


def read_text(path: Path, role: str = "seeds", most_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise WrongUsage(
            f"The {role} file {path} cannot be read: {error.strerror}. Check its path."
        ) from error
    if len(data) > most_bytes:
        raise WrongUsage(f"The {role} file {path} is over the limit of {most_bytes >> 20} MB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"{\\rtf")):
        raise WrongUsage(f"The {role} file {path} is not plain text. Save it as text, such as .txt or .csv.")
    # cp1251 is what Notepad and Excel call ANSI on a Russian Windows.
    return normalized(decode(data, ["cp1251"]).text)


def _as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
