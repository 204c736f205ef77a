"""Bytes to text. The bytes outrank what the server and the page declare, as both are often wrong."""

import codecs
import re

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"<\x00", "utf-16-le"),
    (b"\x00<", "utf-16-be"),
)
_CYRILLIC = ("cp1251", "koi8-r", "cp866")
_SERVER_DEFAULTS = ("cp1252", *_CYRILLIC)
_COMMONEST_RUSSIAN_LETTERS = "оеаинтсрвл"
_ASCII = bytes(range(128))
_NON_ASCII_WORD = re.compile(rb"[\x80-\xff]{3,}")


def decode_html(body: bytes, content_type: str | None) -> str:
    """The page's text. A byte that its encoding lacks becomes U+FFFD."""
    if _evident_encoding(body, content_type) is None:
        try:
            return body.decode("utf-8")
        except UnicodeDecodeError:
            pass
    return body.decode(detect_encoding(body, content_type), "replace")


def detect_encoding(body: bytes, content_type: str | None) -> str:
    """The name of the Python codec that reads the page."""
    if evident := _evident_encoding(body, content_type):
        return evident
    if _is_mostly_utf8(body):
        return "utf-8"
    declared = _declared_encodings(body, content_type)
    deliberate = [name for name in declared if name not in _SERVER_DEFAULTS]
    if deliberate:
        return deliberate[0]
    return _russian_encoding(body) or (declared[0] if declared else "cp1252")


def _evident_encoding(body: bytes, content_type: str | None) -> str | None:
    """The encodings that must be told before UTF-8 is tried, since they can pass for it."""
    for mark, name in _BOMS:
        if body.startswith(mark):
            return name
    if b"\x1b" in body:
        return next((name for name in _declared_encodings(body, content_type) if "2022" in name), None)
    return None


def _is_mostly_utf8(body: bytes) -> bool:
    """Text in another encoding forms a UTF-8 sequence only now and then, by chance."""
    readable = body.decode("utf-8", "ignore").encode("utf-8")
    stray_bytes = len(body) - len(readable)
    return len(readable.translate(None, _ASCII)) >= 2 * stray_bytes


def _declared_encodings(body: bytes, content_type: str | None) -> list[str]:
    """Those of the header and the page, less Unicode and non-text codecs, which the bytes have ruled out."""
    header = http_content_type_encoding(re.sub(r"[\"' ]", "", content_type or ""))
    names = (header, html_body_declared_encoding(body))
    return [name for name in names if name and not name.startswith("utf") and _reads_markup(name)]


def _reads_markup(encoding: str) -> bool:
    try:
        return b"<p \\u>".decode(encoding, "replace")[:3] == "<p " and "escape" not in encoding
    except (LookupError, ValueError):
        return False


def _russian_encoding(body: bytes) -> str | None:
    """Russian words are whole runs of high bytes, and ten letters make up two thirds of them."""
    words = b"".join(_NON_ASCII_WORD.findall(body))
    if 2 * len(words) < len(body.translate(None, _ASCII)):
        return None

    def common_letters(encoding: str) -> int:
        text = words.decode(encoding, "replace")
        lower, upper = _COMMONEST_RUSSIAN_LETTERS, _COMMONEST_RUSSIAN_LETTERS.upper()
        return 3 * sum(map(text.count, lower)) + 2 * sum(map(text.count, upper))

    best = max(_CYRILLIC, key=common_letters)
    return best if common_letters(best) >= len(words) else None
