"""Lets a second process read article pages, when only the processor limits the speed of the crawl."""

import asyncio
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.extensions.responses import link_of_request
from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.extraction.pages import PageObject, read_ahead
from moluch_crawler.extraction.sites import Site
from moluch_crawler.scheduler.hooks import command_arguments
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.workers import NO_POOL, cores, start_pool

ARTICLES_BEFORE_START = 50
"""A smaller crawl would be over before a second process had made up for its start-up time."""
_PAGES_BEFORE_START = {Kind.ARTICLE: ARTICLES_BEFORE_START, Kind.ISSUE: 10}
_MAX_WAITING = 14
"""With more pages waiting, the worker is the slower side, and the spider reads the page itself. With a lower limit,
the spider reads so many that the worker runs out of pages."""
_BATCH = _MAX_WAITING // 2
"""Pages that come back together are also stored together. The next batch waits while the worker reads one."""

_Batch = list[tuple[PageObject, asyncio.Future[dict[str, Any]]]]


class ReadAheadMiddleware(RunComponent):
    """Has the worker compute a page object's properties. If that fails for any reason, the spider computes them."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # A worker imports the main module, so a user's own script might start its crawl again there.
        if run.settings.getfloat("DOWNLOAD_DELAY") or cores() < 2 or run.crawler not in command_arguments:
            raise NotConfigured
        self._spider: Any = run.crawler.spider
        self._page_counts: Counter[Kind] = Counter()
        self._has_tried_pool = False
        self._waiting = 0
        self._unsent: _Batch = []
        self._tasks: set[asyncio.Future[None]] = set()
        self._pool: ProcessPoolExecutor | None = None
        run.crawler.signals.connect(self._close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 200 or not (link := link_of_request(request)):
            return response
        self._page_counts[link.kind] += 1
        if not self._has_tried_pool and self._page_counts[link.kind] == _PAGES_BEFORE_START.get(link.kind):
            self._start()
        if link.kind is Kind.ARTICLE and self._pool and self._waiting < _MAX_WAITING:
            page = self._spider.read(response, self._spider.site.article_page)
            properties: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
            self._unsent.append((page, properties))
            self._waiting += 1
            self._send()
            if computed := await properties:
                vars(page).update(computed)
                self.run.stats.inc_value("read_ahead/pages")
        return response

    def _start(self) -> None:
        self._has_tried_pool = True
        with suppress(*NO_POOL):
            self._pool = start_pool(1, Site.__module__)

    def _send(self) -> None:
        """Send a full batch, or whatever there is if the worker has nothing to do."""
        if self._unsent and len(self._unsent) >= min(_BATCH, self._waiting):
            batch, self._unsent = self._unsent, []
            task = asyncio.ensure_future(self._read(batch))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _read(self, batch: _Batch) -> None:
        results: list[dict[str, Any]] = [{} for _ in batch]
        try:
            if self._pool:
                results = await asyncio.wrap_future(
                    self._pool.submit(read_ahead, [page for page, _ in batch])
                )
        except NO_POOL:
            self._close()
        except Exception:
            # A user's own page class may not be able to pass to another process.
            pass
        for (_, awaited), result in zip(batch, results, strict=True):
            if not awaited.done():
                awaited.set_result(result)
        self._waiting -= len(batch)
        self._send()

    def _close(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown()
