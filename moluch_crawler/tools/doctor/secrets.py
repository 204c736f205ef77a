"""The passwords and cookies of a run. No header is saved, but a page or an address may repeat one."""

import re
from base64 import b64decode
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote_from_bytes, unquote_to_bytes

from scrapy import Request
from scrapy.http import Response

_SECRET_NAME = re.compile(rb"pass|pwd|secret|token|key|auth|sess|sid|csrf", re.I)
_IN_QUERY = re.compile(rb"[?&;]([^=&;]+)=([^&;#]+)")
_IN_ADDRESS = re.compile(rb"(://[^\s:/@\"'<>]{1,200}:)[^\s/@\"'<>]{1,200}(?=@)")
_TOKEN = re.compile(rb"(?=.*\d)(?=.*[A-Za-z])[^\s/]{8,}|[^\s/]{16,}")
_SHORTEST = 4
"""Blanking a shorter word would spoil the pages."""


class Secrets:
    def __init__(self, start_urls: Iterable[str]) -> None:
        self._words: set[bytes] = set()
        for url in start_urls:
            self._add(value for name, value in _IN_QUERY.findall(url.encode()) if _SECRET_NAME.search(name))

    def note(self, request: Request, response: Response) -> None:
        cookies = [each.partition(b";")[0] for each in response.headers.getlist("Set-Cookie")]
        cookies += b";".join(request.headers.getlist("Cookie")).split(b";")
        for name, _, value in (cookie.strip().partition(b"=") for cookie in cookies):
            # A language or a year is no secret, and stands all over the page.
            if _SECRET_NAME.search(name) or _TOKEN.fullmatch(value):
                self._add([value.strip(b'"')])
        for name, values in request.headers.items():
            for value in values if _SECRET_NAME.search(name) else ():
                scheme, _, credentials = value.rpartition(b" ")
                self._add([credentials])
                if scheme.lower() == b"basic":
                    with suppress(ValueError):
                        self._add([b64decode(credentials).partition(b":")[2]])

    def blanked(self, data: bytes) -> bytes:
        for word in sorted(self._words, key=len, reverse=True):
            data = data.replace(word, b"xxxx")
        return _IN_ADDRESS.sub(rb"\1xxxx", data)

    def _add(self, words: Iterable[bytes]) -> None:
        for word in words:
            spellings = (word, unquote_to_bytes(word), quote_from_bytes(word, safe="").encode())
            self._words.update(each for each in spellings if len(each) >= _SHORTEST)
