"""Writes every response to the WARC files, with its credentials masked, before anything else acts on it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.extensions.responses import OF_BROWSER
from moluch_crawler.extensions.run import Run, RunComponent, page_rendered
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.scheduler.hooks import OrdinarySpiderHooks
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.store.warc.writer import Exchange, WarcWriter
from moluch_crawler.utils.credentials import (
    MASK,
    credentials_in,
    is_secret,
    masks_of_urls,
    masks_of_value,
    replaced,
)
from moluch_crawler.utils.values import tick, utc_now

_MAX_REMEMBERED = 50
_PASSWORD_FIELD = re.compile(r"pass|pwd|secret|refresh_?token", re.I)
_SESSION_COOKIE = re.compile(r"sess|(?<![a-z])sid$", re.I)
_MULTIPART_FIELD = re.compile(r'name="([^"]{1,100})"\r\n\r\n([^\r]{1,1000})')
# These match a token in JSON, a script, a meta tag or a hidden field.
# One pattern for each name, on lowercase text, is several times as fast as one for all.
_TOKENS_IN_PAGE = [
    re.compile(name + rb"""["']?(?:\s{0,9}[:=]\s{0,9}|\s(?:content|value)=)["']([\w.~+/=|:-]{8,})["']""")
    for name in (b"token", b"secret", b"password", b"api_?key", b"jwt")
]


class WarcMiddleware(RunComponent):
    """Archives each response. It is a middleware so that it can stop a page whose record cannot be written."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not run.settings.getbool("MOLUCH_WARC"):
            raise NotConfigured
        info = run.hooks.warc_info()
        self._writer = run.resources.enter_context(WarcWriter(run.folder.warc_folder, info))
        self._masker = Masker(
            run.hooks.start_urls, is_reparsed=not isinstance(run.hooks, OrdinarySpiderHooks)
        )
        run.crawler.signals.connect(self._write_rendered, page_rendered)

    def process_response(self, request: Request, response: Response) -> Response:
        if "cached" in response.flags:
            return response
        request.meta["fetched_at"] = fetched_at = utc_now()
        headers = [(name, value) for name, values in response.headers.items() for value in values]
        lease = request.meta.get("lease")
        exchange = Exchange(
            response.url,
            fetched_at,
            response.status,
            headers,
            response.body,
            "download_stopped" in response.flags,
            OF_BROWSER in request.meta,
            tick(),
            lease and lease.page.warc_record,
        )
        with self.run.stopping_on_error():
            record = self._writer.write(self._masker.masked_exchange(request, exchange))
            if lease:
                lease.status.warc_record = record
            return response
        raise Interrupted

    def _write_rendered(self, request: Request, response: Response) -> None:
        request.meta["fetched_at"] = rendered_at = utc_now()
        with self.run.stopping_on_error():
            url, html = self._masker.masked_page(request, response.url, response.body)
            self._writer.write_rendered(url, rendered_at, html)


class Masker:
    """Replaces the credentials of a run wherever a response repeats them."""

    def __init__(self, start_urls: Iterable[str], *, is_reparsed: bool) -> None:
        """If the pages are reparsed, a URL may lose only what `reparse` can put back from the start URLs."""
        self._start_url_masks = masks_of_urls(start_urls)
        self._is_reparsed = is_reparsed
        self._remembered_masks: dict[bytes, bytes] = {}

    def masked_exchange(self, request: Request, exchange: Exchange) -> Exchange:
        """Return the exchange with the credentials in its URL, headers and body replaced."""
        fields = [pair for pair in _fields_of(request.body) if is_secret(*pair)]
        masks = self._masks(request, exchange.url, exchange.headers, (value for _, value in fields))
        headers = exchange.headers
        if any(_PASSWORD_FIELD.search(name) for name, _ in fields) and not self._is_reparsed:
            # The answer to a login may hold a token in any form.
            exchange = replace(exchange, is_truncated=True)
            body: bytes | None = b""
        else:
            body = self._changed_body(exchange, masks)
        if body is not None:
            headers = [pair for pair in headers if not _describes_body(pair[0])]
            headers.append((b"Content-Length", b"%d" % len(body)))
        return replace(
            exchange,
            url=replaced(exchange.url.encode(), masks).decode(),
            headers=[
                (name, MASK.encode() if is_secret(_text(name), _text(value)) else replaced(value, masks))
                for name, value in headers
            ],
            body=exchange.body if body is None else body,
        )

    def masked_page(self, request: Request, url: str, html: bytes) -> tuple[str, bytes]:
        """Return the URL and the HTML of a rendered page with their credentials replaced."""
        masks = self._masks(request, url, (), ())
        return replaced(url.encode(), masks).decode(), replaced(html, masks)

    def _masks(
        self, request: Request, url: str, headers: Iterable[tuple[bytes, bytes]], values: Iterable[str]
    ) -> dict[bytes, bytes]:
        """Map each credential that the exchange may repeat to its replacement.

        Cookies are not remembered for later exchanges, as some sites change them with every response.
        """
        cookies: dict[bytes, bytes] = {}
        sent = [(name, value) for name, each in request.headers.items() for value in each]
        urls, values = [url], [*values, urlsplit(url).password or ""]
        # A header such as Surrogate-Key may hold an article's id, which `reparse` needs in the page.
        received = [pair for pair in headers if not self._is_reparsed or pair[0].lower() == b"set-cookie"]
        for name, value in ((_text(name).lower(), _text(value)) for name, value in (*sent, *received)):
            if name in ("cookie", "set-cookie"):
                for cookie in value.split(";")[: None if name == "cookie" else 1]:
                    cookie_name, _, content = cookie.strip().partition("=")
                    if _SESSION_COOKIE.search(cookie_name) or is_secret(cookie_name, ""):
                        cookies |= masks_of_value(content.strip('"'))
            elif name == "location":
                urls.append(value)
            elif is_secret(name, value):
                values += credentials_in(value)
        for value in values:
            self._remembered_masks |= masks_of_value(value)
        url_masks = {} if self._is_reparsed else masks_of_urls(urls)
        masks = cookies | self._remembered_masks | url_masks | self._start_url_masks
        self._remembered_masks = dict(list((self._remembered_masks | url_masks).items())[-_MAX_REMEMBERED:])
        return masks

    def _changed_body(self, exchange: Exchange, masks: dict[bytes, bytes]) -> bytes | None:
        """Return the body, decompressed and masked, or None if it holds no credential."""
        if self._is_reparsed and not masks:
            return None
        headers = {_text(name).lower(): _text(value) for name, value in exchange.headers}
        try:
            body = whole_body(exchange.body, lambda name: headers.get(name.lower(), ""), DOWNLOAD_MAXSIZE)
        except (BrokenBody, TooLarge):
            # With a new length, a body that was cut short would pass for a whole one.
            return None if replaced(exchange.body, masks) == exchange.body else b""
        for token in () if self._is_reparsed else _tokens_in(body):
            masks = masks | masks_of_value(_text(token))
        return None if (changed := replaced(body, masks)) == body else changed


def _tokens_in(body: bytes) -> list[bytes]:
    lower = body.lower()
    return [body[slice(*found.span(1))] for pattern in _TOKENS_IN_PAGE for found in pattern.finditer(lower)]


def _fields_of(body: bytes) -> list[tuple[str, str]]:
    """Return the fields of a request's form or JSON."""
    if not body:
        return []
    with suppress(ValueError, RecursionError):
        return list(_json_fields("", json.loads(body)))
    return _MULTIPART_FIELD.findall(_text(body)) or parse_qsl(_text(body))


def _json_fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _json_fields(key, each)
    elif isinstance(value, list):
        for each in value:
            yield from _json_fields(name, each)
    else:
        yield name, ascii(value) if not isinstance(value, str) else value.encode(errors="replace").decode()


def _describes_body(header: bytes) -> bool:
    return header.lower() in (b"content-encoding", b"content-length", b"transfer-encoding")


def _text(data: bytes) -> str:
    return data.decode("latin-1")
