"""The HTTP download handler: Scrapy's aiohttp one, which costs far less CPU a page than its Twisted one."""

from typing import Any

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler, _ClientResponse
from scrapy.crawler import Crawler

_LONGEST_HEADER = 2**16


class _Request(aiohttp.ClientRequest):
    def __init__(self, *arguments: Any, data: Any = None, **options: Any) -> None:
        # An empty body would give a GET a Content-Length, which some firewalls refuse, and cost a task.
        super().__init__(*arguments, data=data or None, **options)


class HttpHandler(AiohttpDownloadHandler):
    # Scrapy is pinned to the minor release that the tests run this on.
    experimental = False
    lazy = True

    def __init__(self, crawler: Crawler, resolver: AbstractResolver | None = None) -> None:
        super().__init__(crawler)
        # Its advice, to accept a body that was cut short, is wrong here.
        self._fail_on_dataloss_warned = True
        # Python from python.org has no root certificates of its own on macOS.
        self._ssl_context.load_verify_locations(certifi.where())
        self._session.detach()
        self._session = aiohttp.ClientSession(
            # The downloader limits connections already, and a wait for the pool would count as a time-out.
            connector=aiohttp.TCPConnector(local_addr=self._bind_address, limit=0, resolver=resolver),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            request_class=_Request,
            response_class=_ClientResponse,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            # Real Content-Security-Policy headers pass aiohttp's 8 KB.
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )
