"""Has a second process read article pages, when nothing but the processor holds the crawl back."""

import asyncio
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.addresses.base import Kind
from moluch_crawler.harvest.component import Component, is_started_by_command
from moluch_crawler.harvest.responses import fetched_of
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.pool import NO_POOL, cores, read_each, start_pool
from moluch_crawler.sources.reading import Fetched, Reading

ARTICLES_BEFORE_START = 50
"""A small crawl is over before a second process has paid for its start."""
_PAGES_BEFORE_START = {Kind.ARTICLE: ARTICLES_BEFORE_START, Kind.ISSUE: 10}
_MOST_WAITING = 14
"""Past this the worker is the slower side, and the spider reads the page itself. With fewer, it reads so many
that the worker runs out of pages."""
_BATCH = 4
"""Pages that come back together are also stored together."""
_Batch = list[tuple[Fetched, asyncio.Future[Reading | None]]]


@dataclass(eq=False)
class ReadAheadMiddleware(Component):
    """The result goes into `meta["reading"]`. Without one, for any reason, the spider does the same work."""

    crawler: Crawler
    source: Source
    options: Options

    def __post_init__(self) -> None:
        crawler = self.crawler
        # A worker imports the main module, and a user's own script might start its crawl again there.
        if crawler.settings.getfloat("DOWNLOAD_DELAY") or cores() < 2 or not is_started_by_command(crawler):
            raise NotConfigured
        self._met: Counter[Kind] = Counter()
        self._has_tried_pool = False
        self._waiting = 0
        self._unsent: _Batch = []
        self._tasks: set[asyncio.Future[None]] = set()
        self._pool: ProcessPoolExecutor | None = None
        crawler.signals.connect(self._close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = request.meta.get("lease")
        if response.status != 200 or not lease:
            return response
        kind = lease.final.kind
        self._met[kind] += 1
        if not self._has_tried_pool and self._met[kind] == _PAGES_BEFORE_START.get(kind):
            self._start()
        if kind is Kind.ARTICLE and self._pool and self._waiting < _MOST_WAITING:
            reading: asyncio.Future[Reading | None] = asyncio.get_running_loop().create_future()
            self._unsent.append((fetched_of(response), reading))
            self._waiting += 1
            self._send()
            if found := await reading:
                request.meta["reading"] = found
                self.crawler.stats.inc_value("read_ahead/pages")
        return response

    def _start(self) -> None:
        self._has_tried_pool = True
        with suppress(*NO_POOL):
            self._pool = start_pool(1)
            # It imports the rules while the listings are still being read.
            self._pool.submit(read_each, self.source, [], self.options)

    def _send(self) -> None:
        """A full batch, or whatever there is if the worker has nothing."""
        if self._unsent and len(self._unsent) >= min(_BATCH, self._waiting):
            batch, self._unsent = self._unsent, []
            task = asyncio.ensure_future(self._read(batch))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _read(self, batch: _Batch) -> None:
        readings: list[Reading | None] = [None] * len(batch)
        try:
            if self._pool:
                pages = [page for page, _ in batch]
                readings = await asyncio.wrap_future(
                    self._pool.submit(read_each, self.source, pages, self.options)
                )
        except NO_POOL:
            self._close()
        except Exception:
            # A user's source may not pass to another process.
            pass
        for (_, awaited), reading in zip(batch, readings, strict=True):
            if not awaited.done():
                awaited.set_result(reading)
        self._waiting -= len(batch)
        self._send()

    def _close(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown()
