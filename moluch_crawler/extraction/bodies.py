"""This module decompresses a response body and checks that it arrived whole, for a crawl and for `reparse`."""

import re
import zlib
from collections import Counter
from collections.abc import Callable

ACCEPTED_ENCODINGS = "gzip, deflate"

_OPENS = re.compile(rb"<(?:!doctype html|html|\?xml)", re.I)
_CLOSES = re.compile(rb"</(?:html|body|urlset|sitemapindex|(?:\w+:)?OAI-PMH)\s*>", re.I)
_NEEDS_ITS_END = re.compile(
    rb"<(/?)(div|main|article|section|table|ul|script|title|urlset|sitemapindex)[\s>]", re.I
)
_EDGE = 16_384
_USUAL_END = 64


class BrokenBody(Exception):
    """The body was truncated or corrupted in transit, so the request is worth retrying."""

    def __init__(self, reason: str, part: bytes = b"") -> None:
        super().__init__(reason)
        self.part = part
        """What did arrive, decompressed."""


class TooLarge(Exception):
    """The decompressed body is larger than the size limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is over the size limit of {limit / 2**20:.3g} MB (DOWNLOAD_MAXSIZE)")


def whole_body(body: bytes, header: Callable[[str], str], limit: int) -> bytes:
    """Return the decompressed body, or raise `BrokenBody` if its transfer broke off.

    `header` returns the value of a response header, or an empty string.
    """
    received, encodings = body, re.split(r"[,\s]+", header("Content-Encoding").lower())
    for encoding in reversed(encodings) if body else ():
        body = decompress(body, encoding, limit)
    # Without a length, a last chunk or the end of a compressed stream, a broken connection looks like a whole response.
    has_an_end = header("Content-Length") or header("Transfer-Encoding") or body is not received
    if not has_an_end and _is_left_open(body):
        raise BrokenBody("the body was cut short", body)
    return body


def breaks_off(body: bytes) -> bool:
    """Return whether the document stops inside a tag, or inside an element that needs an end tag.

    HTML may omit the end tags of `html` and `body`, so their absence alone proves nothing.
    """
    if not _is_left_open(body) or _CLOSES.search(body):
        return False
    depth = Counter[bytes]()
    for slash, name in _NEEDS_ITS_END.findall(body):
        depth[name.lower()] += -1 if slash else 1
    return body.rfind(b"<") > body.rfind(b">") or any(count > 0 for count in depth.values())


def _is_left_open(body: bytes) -> bool:
    is_closed = _CLOSES.search(body[-_USUAL_END:]) or _CLOSES.search(body[-_EDGE:])
    return not is_closed and bool(_OPENS.search(body, 0, _EDGE))


def decompress(data: bytes, encoding: str, limit: int) -> bytes:
    """Decompress the data to at most `limit` bytes, where 0 means no limit.

    Unlike Scrapy's own decompression, this rejects a stream that does not reach its end.
    """
    try:
        if encoding in ("gzip", "x-gzip"):
            return _inflate(data, zlib.MAX_WBITS | 16, limit)
        if encoding == "deflate":
            has_header = len(data) > 1 and data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
            return _inflate(data, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS, limit)
    except zlib.error as error:
        raise BrokenBody(f"the {encoding} stream is damaged") from error
    if encoding in ("br", "zstd", "compress"):
        raise BrokenBody(f"the body is compressed with {encoding}, which was not asked for")
    # Some servers put the charset, or "none", in Content-Encoding.
    return data


def _inflate(data: bytes, window_bits: int, limit: int) -> bytes:
    body = bytearray()
    while True:
        stream = zlib.decompressobj(window_bits)
        body += stream.decompress(data, limit + 1 - len(body) if limit else 0)
        if limit and len(body) > limit:
            raise TooLarge(limit)
        if not stream.eof:
            raise BrokenBody("the compressed body was cut short", bytes(body))
        data = stream.unused_data
        if not data.startswith(b"\x1f\x8b"):
            return bytes(body)
