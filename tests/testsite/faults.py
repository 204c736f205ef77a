"""Ways for an answer to go wrong. Each function returns a fault to give to ``server.faults.add``."""

import gzip
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from email.utils import formatdate
from functools import cache
from ipaddress import ip_address
from itertools import chain, repeat
from typing import Literal
from urllib.parse import urlsplit

from .messages import Request, Response, Site, Wire

Fault = Callable[[Request, Response], Response | Wire]

_MEGABYTE = b" " * 2**20


def _notice(code: int, title: str, text: str, headers: dict[str, str] | None = None) -> Response:
    head = f'<head><meta charset="utf-8"><title>{title}</title></head>'
    return Response(code, f"<!DOCTYPE html><html>{head}<body><h1>{title}</h1>{text}</body></html>", headers)


def status(code: int, retry_after: int | None = None, as_date: bool = False) -> Fault:
    def fault(request: Request, response: Response) -> Response:
        headers = {}
        if retry_after is not None:
            # A date has whole seconds: round up, so that the pause is never shorter than was asked.
            date = formatdate(int(time.time()) + retry_after + 1, usegmt=True)
            headers["Retry-After"] = date if as_date else str(retry_after)
        return _notice(code, f"Ошибка {code}", "", headers)

    return fault


def answer(replacement: Response) -> Fault:
    return lambda request, response: replacement


def bot_check(code: int = 200) -> Fault:
    form = '<form method="post"><div class="captcha"></div><button>Я не робот</button></form>'
    return answer(_notice(code, "Проверка браузера", f"<p>Подтвердите, что вы не робот.</p>{form}"))


def maintenance(code: int = 200) -> Fault:
    return answer(_notice(code, "Технические работы", "<p>Сайт временно недоступен. Зайдите позже.</p>"))


def soft_404() -> Fault:
    return answer(_notice(200, "Страница не найдена", '<p>Поищите её в <a href="/archive/">архиве</a>.</p>'))


def captcha_redirect() -> Fault:
    return lambda request, response: Response(
        302, headers={"Location": f"/showcaptcha?retpath={request.route}"}
    )


def skeleton() -> Fault:
    return answer(_notice(200, "Молодой учёный", '<div class="skeleton" aria-busy="true"></div>'))


def page_of(site: Site, path: str) -> Fault:
    """Another page of the site, with no redirect."""
    return lambda request, response: site(Request(path, request.headers))


def cut_before(packing: Literal["gzip", "chunked", "length"], keep: float = 0.6) -> Fault:
    """A share of the page, delivered whole."""

    def fault(request: Request, response: Response) -> Response | Wire:
        part = response.body[: int(len(response.body) * keep)]
        if packing == "chunked":
            head = response.head("Transfer-Encoding: chunked")
            return Wire(response.status, [head, _chunk(part), _chunk(b"")], "serve")
        if packing == "gzip":
            return response.as_gzip(gzip.compress(part, mtime=0))
        return Response(response.status, part, response.headers)

    return fault


def cut_short(framing: Literal["length", "chunked", "close"] = "length", keep: float = 0.6) -> Fault:
    """The connection closes after a share of the body. With ``close``, HTTP itself cannot tell."""

    def fault(request: Request, response: Response) -> Wire:
        part = response.body[: int(len(response.body) * keep)]
        header, sent = {
            "length": (f"Content-Length: {len(response.body)}", part),
            "chunked": ("Transfer-Encoding: chunked", _chunk(part)),
            "close": ("Connection: close", part),
        }[framing]
        return Wire(response.status, [response.head(header), sent], "close")

    return fault


def gzip_cut_short(keep: float = 0.6) -> Fault:
    """A whole HTTP response that holds a part of a gzip stream."""

    def fault(request: Request, response: Response) -> Response:
        packed = gzip.compress(response.body, mtime=0)
        return response.as_gzip(packed[: int(len(packed) * keep)])

    return fault


def gzip_bomb(megabytes: int = 256) -> Fault:
    return answer(Response(200, _packed_spaces(megabytes), {"Content-Encoding": "gzip"}))


def huge_body(megabytes: int = 256, declared: bool = True) -> Fault:
    """The page, then spaces, streamed; chunked unless its length is ``declared``."""

    def fault(request: Request, response: Response) -> Wire:
        chunks: Iterator[bytes] = chain([response.body or b" "], repeat(_MEGABYTE, megabytes))
        header = f"Content-Length: {(len(response.body) or 1) + megabytes * len(_MEGABYTE)}"
        if not declared:
            header, chunks = "Transfer-Encoding: chunked", map(_chunk, chain(chunks, [b""]))
        return Wire(response.status, chain([response.head(header)], chunks), "serve")

    return fault


def deep_nesting(depth: int = 100_000) -> Fault:
    def fault(request: Request, response: Response) -> Response:
        before, end, after = response.body.partition(b"</body>")
        nest = b"<div>" * depth + b"</div>" * depth
        return Response(response.status, before + nest + end + after, response.headers)

    return fault


def redirect_loop() -> Fault:
    def fault(request: Request, response: Response) -> Response:
        target = request.route if request.path.endswith("?again") else f"{request.route}?again"
        return Response(302, headers={"Location": target})

    return fault


def offsite_redirect(base_url: str) -> Fault:
    """To the same path on another loopback server."""
    require_loopback(urlsplit(base_url).hostname or "")
    return lambda request, response: Response(302, headers={"Location": base_url.rstrip("/") + request.path})


def hang(mid_body: bool = False) -> Fault:
    def fault(request: Request, response: Response) -> Wire:
        if not mid_body:
            return Wire(None, [], "hang")
        size = len(response.body)
        return Wire(
            response.status, [response.head(f"Content-Length: {size}"), response.body[: size // 2]], "hang"
        )

    return fault


def drop_connection() -> Fault:
    return lambda request, response: Wire(None, [], "reset")


def require_loopback(host: str) -> None:
    try:
        loopback = ip_address(host).version == 4 and ip_address(host).is_loopback
    except ValueError:
        loopback = False
    if not loopback:
        raise ValueError(f"The test site stays on loopback: give an address like 127.0.0.2, not {host!r}.")


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


@cache
def _packed_spaces(megabytes: int) -> bytes:
    # A fully flushed block stands alone, so one megabyte is compressed and then repeated.
    packer = zlib.compressobj(9, wbits=-zlib.MAX_WBITS)
    block = packer.compress(_MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH)
    checksum = 0
    for _ in range(megabytes):
        checksum = zlib.crc32(_MEGABYTE, checksum)
    trailer = struct.pack("<II", checksum, megabytes * len(_MEGABYTE) % 2**32)
    return gzip.compress(b"", mtime=0)[:10] + block * megabytes + packer.flush() + trailer
