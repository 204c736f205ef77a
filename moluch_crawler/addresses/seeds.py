"""Start addresses as people type them, and files of them as people save them."""

import codecs
import csv
import ipaddress
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from moluch_crawler.errors import WrongUsage
from moluch_crawler.text.normal_forms import normalized

MAX_FILE_BYTES = 20 * 2**20

_WRAPPING = " \t\"'«»“”„‘’<>"
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_HOST = re.compile(r"localhost|(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?")
_CELL_BREAK = re.compile(
    r"""\t | (?<=["'/])[,;] | ^\d*[,;] | [,;](?=$|[\s,;"'А-Яа-яЁё]|https?://)""", re.VERBOSE
)
_MOST_HEADERS = 3
_COMMENT = re.compile(r"^(?:#|//(?![\w-]+[.:]))|\s#")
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
    headers: list[str] = []
    for number, line in enumerate(read_text(Path(path).expanduser()).splitlines(), 1):
        line = _COMMENT.split(line.translate(_INVISIBLE).strip(), maxsplit=1)[0]
        cells = [cell for cell in (each.strip().strip(_WRAPPING) for each in _cells(line, headers)) if cell]
        if not cells or cells[0].startswith("#"):
            continue
        if found := list(filter(None, map(parse_address, cells))):
            addresses += found
        elif not addresses and len(headers) < _MOST_HEADERS and not re.search(r"/\S|\w\.[a-z]", line):
            headers.append(line)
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


def _cells(line: str, headers: list[str]) -> list[str]:
    """A header of several columns makes the file a table. Without one, a comma may be an address's own."""
    if headers and (delimiter := re.search(r"[\t;|]|,(?! )", headers[-1])):
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=delimiter[0], skipinitialspace=True), [])
    return _CELL_BREAK.split(line)


def read_text(path: Path, role: str = "seeds") -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise WrongUsage(
            f"The {role} file {path} cannot be read: {error.strerror}. Check its path."
        ) from error
    if len(data) > MAX_FILE_BYTES:
        raise WrongUsage(f"The {role} file {path} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"{\\rtf")):
        raise WrongUsage(
            f"The {role} file {path} is not plain text. Save it as .txt or .csv, one address a line."
        )
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data.count(0) > len(data) // 8:
        encoding = "utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"
    else:
        encoding = "utf-8"
    try:
        return normalized(data.decode(encoding))
    except UnicodeDecodeError:
        # What Notepad and Excel call ANSI on a Russian Windows.
        return data.decode("cp1251", "replace")


def _as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
