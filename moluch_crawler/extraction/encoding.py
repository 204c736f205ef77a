"""A page's bytes as text."""

import re
from collections.abc import Iterator

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from moluch_crawler.text.decoding import Decoded, decode

_NO_TEXT = ("replacement", "x-user-defined")


def decode_html(body: bytes, content_type: str | None) -> str:
    return decode(body, _declared(body, content_type)).text


def decode_page(body: bytes, content_type: str | None) -> Decoded:
    """Where the bytes are ASCII and so tell nothing, the encoding is the declared one."""
    text, encoding = decode(body, _declared(body, content_type))
    if encoding == "utf-8" and text.isascii():
        encoding = next(_declared(body, content_type), encoding)
    return Decoded(text, encoding)


def _declared(body: bytes, content_type: str | None) -> Iterator[str]:
    header = http_content_type_encoding(re.sub(r"[\"' ]", "", content_type or ""))
    for name in (header, html_body_declared_encoding(body)):
        if name and name not in _NO_TEXT:
            yield name
