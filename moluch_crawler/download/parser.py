"""Reads the heads of responses as browsers do, where Twisted would drop the connection."""

import re
from typing import Any

from scrapy.core.downloader.handlers.http11 import (
    _LenientHTTP11ClientFactory,
    _LenientHTTP11ClientProtocol,
    _LenientHTTPClientParser,
)

MAX_HEAD_BYTES = 2**20
"""Four times what Chromium takes."""

_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_LENGTHS = re.compile(rb"\d+(?:\s*,\s*\d+)*")


class BadHead(Exception):
    pass


class _Parser(_LenientHTTPClientParser):
    MAX_LENGTH = MAX_HEAD_BYTES
    _head_bytes = 0
    _has_status = False

    def lineReceived(self, line: bytes) -> None:
        self._head_bytes += len(line) + 1
        if self._head_bytes > MAX_HEAD_BYTES:
            self.lineLengthExceeded(line)
        # Some scripts print a line break before the status line.
        if self._has_status or line.strip():
            super().lineReceived(line)

    def lineLengthExceeded(self, line: bytes) -> None:
        raise BadHead(f"its headers are over the limit of {MAX_HEAD_BYTES >> 20} MB")

    def statusReceived(self, status: bytes) -> None:
        if not status.lstrip().upper().startswith(b"HTTP/"):
            raise BadHead("the answer is not HTTP")
        self._has_status = True
        super().statusReceived(b" ".join(status.split()))  # type: ignore[no-untyped-call]

    def headerReceived(self, name: bytes, value: bytes) -> None:
        name = name.strip().lower()
        if not _NAME.fullmatch(name) or (name == b"content-length" and not _LENGTHS.fullmatch(value)):
            return
        if name == b"transfer-encoding":
            if not value.lower().endswith(b"chunked"):
                return
            value = b"chunked"
            # Twisted keeps this header to itself, but it is what tells that the body came whole.
            self.headers.setRawHeaders(name, [value])
        super().headerReceived(name, value)  # type: ignore[no-untyped-call]

    def allHeadersReceived(self) -> None:
        # Twisted knows only the bare word "close", and would send the next request down a closing connection.
        if self._server_closes():
            self.connHeaders.setRawHeaders(b"connection", [b"close"])
        super().allHeadersReceived()  # type: ignore[no-untyped-call]

    def _server_closes(self) -> bool:
        """RFC 9112, section 9.3."""
        listed = b",".join(self.connHeaders.getRawHeaders(b"connection", []))
        options = {option.strip() for option in listed.lower().split(b",")}
        return b"close" in options or (self.response.version[1:] < (1, 1) and b"keep-alive" not in options)


class _Protocol(_LenientHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        answer = super().request(request)
        # Twisted names its parser's class in its code, so Scrapy does the same.
        self._parser.__class__ = _Parser
        return answer


class TolerantClientFactory(_LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: object) -> _Protocol:
        return _Protocol(self._quiescentCallback)  # type: ignore[no-untyped-call]
