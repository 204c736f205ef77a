"""Scrapy's default download handler, with the system's certificates and a guard on private addresses."""

import re
from functools import cached_property

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from moluch_crawler.addresses.private import PUBLIC_ONLY
from moluch_crawler.download import private
from moluch_crawler.download.errors import in_plain_words
from moluch_crawler.download.parser import TolerantClientFactory
from moluch_crawler.download.private import FROM_PRIVATE, PrivateAddress, PublicPool
from moluch_crawler.download.proxies import checked_answer, proxy_of
from moluch_crawler.download.tls import SystemTrust

_CREDENTIALS = re.compile(rb"^((?:https?:)?//)[^/?#]*@", re.I)


def without_credentials(location: bytes) -> bytes:
    """They would not be sent, and would be logged and stored."""
    return _CREDENTIALS.sub(rb"\1", location)


class _Transport(HTTP11DownloadHandler):
    """All that leans on the stock handler's insides."""

    def __init__(self, crawler: Crawler, *, is_public_only: bool) -> None:
        super().__init__(crawler)
        if is_public_only:
            self._pool = PublicPool(self._pool.maxPersistentPerHost)
        self._pool._factory = TolerantClientFactory
        # Its advice, to accept a body that was cut short, is wrong here.
        self._fail_on_dataloss_warned = True
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            self._contextFactory = SystemTrust(crawler.settings)  # type: ignore[assignment]
            # It reads pyOpenSSL's insides. SystemTrust logs in its place.
            self._tls_verbose_logging = False


class HttpHandler(_Transport):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler, is_public_only=False)

    @cached_property
    def _public(self) -> _Transport:
        """With a pool of its own, so that it reuses no connection that went unchecked."""
        return _Transport(self.crawler, is_public_only=True)

    async def download_request(self, request: Request) -> Response:
        proxy, is_guarded = proxy_of(request), request.meta.get(PUBLIC_ONLY)
        # Only the proxy knows which address it connects to. Our own look-up is the nearest thing.
        seems_private = is_guarded is not None and await private.seems_private(
            urlparse_cached(request).hostname or "", look_up=bool(proxy)
        )
        if is_guarded and seems_private:
            raise PrivateAddress
        download = self._public.download_request if is_guarded and not proxy else super().download_request
        with in_plain_words(proxy):
            response = await download(request)
        is_from_private = seems_private if proxy else (not is_guarded and private.came_from_private(response))
        if is_from_private:
            response.flags.append(FROM_PRIVATE)
        if locations := response.headers.getlist("Location"):
            response.headers.setlist("Location", list(map(without_credentials, locations)))
        return checked_answer(request, response, proxy) if proxy else response

    async def close(self) -> None:
        await super().close()
        if "_public" in vars(self):
            await self._public.close()
