"""The download handler of `web`: it reads no body that is not HTML, and can keep to public addresses."""

import socket
from functools import cached_property

from aiohttp import ThreadedResolver
from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy import Request
from scrapy.core.downloader.handlers._aiohttp import _ClientResponse
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from yarl import URL

from moluch_crawler.addresses.private import is_private
from moluch_crawler.download import HttpHandler
from moluch_crawler.spiders.pages import PageSkipped

PUBLIC_ONLY = "public_only"
"""The meta key of a request that must not reach a private address."""
FROM_PRIVATE = "private"
"""The flag of a response that came from one."""
PRIVATE_REASON = "a public page leads to it, and its address is private"

_HTML_TYPES = ("text/html", "application/xhtml+xml")


class PrivateAddress(PageSkipped, IgnoreRequest):
    def __init__(self, reason: str = PRIVATE_REASON) -> None:
        super().__init__(reason)


class NotHtml(PageSkipped, IgnoreRequest):
    pass


class PublicResolver(AbstractResolver):
    """The connection uses the very answer that was checked, so a name cannot be rebound in between."""

    def __init__(self, names: AbstractResolver) -> None:
        self._names = names

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._names.resolve(host, port, family)
        if not (public := [answer for answer in answers if not is_private(answer["host"])]):
            raise PrivateAddress
        return public

    async def close(self) -> None:
        """The resolver that it wraps is shared."""


class _HtmlHandler(HttpHandler):
    async def _read_response(self, response: _ClientResponse, request: Request) -> Response:
        if "lease" not in request.meta or not 200 <= response.status < 300:
            return await super()._read_response(response, request)
        kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if kind and not kind.startswith(_HTML_TYPES):
            raise NotHtml(f"not an HTML page ({kind[:80]})")
        try:
            return await super()._read_response(response, request)
        except DownloadCancelledError:
            if kind:
                raise
            raise NotHtml("not an HTML page (a large file of no stated type)") from None


class WebHandler(_HtmlHandler):
    def __init__(self, crawler: Crawler, resolver: AbstractResolver | None = None) -> None:
        self._names = resolver or ThreadedResolver()
        super().__init__(crawler, self._names)

    @cached_property
    def _public(self) -> _HtmlHandler:
        """A session of its own, so that it reuses no connection and no look-up that went unchecked."""
        return _HtmlHandler(self.crawler, PublicResolver(self._names))

    async def download_request(self, request: Request) -> Response:
        has_proxy, is_guarded = request.meta.get("proxy"), request.meta.get(PUBLIC_ONLY)
        host = URL(request.url).raw_host or "" if has_proxy or is_guarded else ""
        # aiohttp asks no resolver about an IP address, nor about a name that a proxy is to look up.
        seems_private = bool(host) and (is_private(host) or (has_proxy and await self._names_private(host)))
        if is_guarded and seems_private:
            raise PrivateAddress
        if is_guarded and not has_proxy:
            return await self._public.download_request(request)
        response = await super().download_request(request)
        if seems_private if has_proxy else is_private(str(response.ip_address)):
            response.flags.append(FROM_PRIVATE)
        return response

    async def close(self) -> None:
        await super().close()
        if "_public" in vars(self):
            await self._public.close()

    async def _names_private(self, host: str) -> bool:
        try:
            answers = await self._names.resolve(host, 0, socket.AF_UNSPEC)
        except OSError:
            # Behind a proxy, public names often do not resolve.
            return False
        return any(is_private(answer["host"]) for answer in answers)
