"""Bytes to text, for pages and for users' files. The bytes outrank declarations, which are often wrong."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

from frostwork.encoding import autodetect_encoding

_MARKED = {
    "utf-8-sig": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_RUSSIAN = {"windows-1251": "cp1251", "KOI8-U": "koi8-r", "IBM866": "cp866"}
_SERVER_DEFAULTS = ("cp1252", *_RUSSIAN.values())
_ASCII = bytes(range(128))


class Decoded(NamedTuple):
    text: str
    """A byte that the encoding lacks is U+FFFD."""
    encoding: str


def decode(data: bytes, declared: Iterable[str] = ()) -> Decoded:
    """`declared` are names of Python's codecs. They are read only if the bytes are no Unicode."""
    encoding = _unicode_encoding(data)
    if encoding is None:
        text = data.decode("utf-8", "replace")
        # ISO-2022-JP is ASCII with escapes. One byte is found many times faster than three.
        is_escaped = b"\x1b" in data and b"\x1b$B" in data
        if ("\ufffd" not in text or _has_only_stray_bytes(data)) and not is_escaped:
            return Decoded(text, "utf-8")
        encoding = _legacy_encoding(data, [name for name in declared if not name.startswith("utf")])
    return Decoded(data.decode(encoding, "replace"), encoding)


def _unicode_encoding(data: bytes) -> str | None:
    head = data[:512]
    marked = next((name for name, marks in _MARKED.items() if head.startswith(marks)), None)
    if marked or head.count(0) <= len(head) // 32:
        return marked
    return "utf-16-be" if head[::2].count(0) > head[1::2].count(0) else "utf-16-le"


def _has_only_stray_bytes(data: bytes) -> bool:
    """To any detector, one such byte rules UTF-8 out. Other encodings form its sequences only by chance."""
    readable = data.decode("utf-8", "ignore").encode()
    return len(readable.translate(None, _ASCII)) >= 2 * (len(data) - len(readable))


def _legacy_encoding(data: bytes, declared: list[str]) -> str:
    if deliberate := [name for name in declared if name not in _SERVER_DEFAULTS]:
        return deliberate[0]
    # The one byte that cp1251 lacks would rule it out too.
    detected = autodetect_encoding(data.replace(b"\x98", b""))
    return _RUSSIAN.get(detected) or [*declared, "cp1252"][0]
