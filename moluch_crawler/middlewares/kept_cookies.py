"""Keeps an ordinary spider's cookies through a kill, or it would go on logged out, and store those pages."""

from contextlib import suppress
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.addresses.base import site_of
from moluch_crawler.crawl.control import Control
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.contract import Source
from moluch_crawler.store.crawls import Crawl, Mode
from moluch_crawler.store.database import Database
from moluch_crawler.store.marks import Marks
from moluch_crawler.values.typed_json import Unstorable, pack, unpack

MOST_COOKIES = 500


@dataclass(eq=False)
class KeptCookiesMiddleware(Component):
    """It stands just before the cookie middleware, and tells that again what the sites had set."""

    crawler: Crawler
    source: Source
    control: Control
    database: Database
    crawl: Crawl
    mode: Mode

    def __post_init__(self) -> None:
        if self.source.reads_pages:
            raise NotConfigured
        self._marks = Marks(self.database, self.crawl.id, "cookies")
        if self.mode is not Mode.RESUMES:
            self._marks.clear()
        self._kept: dict[tuple[object, str, bytes], tuple[str, bytes]] = (
            unpack(self._marks.get("set")[0]) or {}
        )
        """By jar, site and name: where it was set, and the header."""
        self._is_replayed = False

    def process_request(self, request: Request) -> None:
        if not self._is_replayed and (jars := self.crawler.get_downloader_middleware(CookiesMiddleware)):
            for (jar, _, _), (url, header) in self._kept.items():
                answer = Response(url, headers={"Set-Cookie": header})
                jars.process_response(Request(url, meta={"cookiejar": jar}), answer)
        self._is_replayed = True

    def process_response(self, request: Request, response: Response) -> Response:
        headers = [] if request.meta.get("dont_merge_cookies") else response.headers.getlist("Set-Cookie")
        for header in headers:
            key = request.meta.get("cookiejar"), site_of(request.url), header.partition(b"=")[0]
            self._kept.pop(key, None)
            self._kept[key] = request.url, header
        if headers:
            self._kept = dict(list(self._kept.items())[-MOST_COOKIES:])
            with self.control.stopping_on_error(), suppress(Unstorable):
                self._marks.set({"set": pack(self._kept, "cookies")})
        return response
