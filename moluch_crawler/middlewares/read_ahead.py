"""Has a second process read article pages, when nothing but the processor holds the crawl back."""

import asyncio
import os
import pickle
import sys
from collections import deque
from contextlib import suppress
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.addresses.base import Kind
from moluch_crawler.extraction.worker import LENGTH_BYTES, ReadArticle, framed
from moluch_crawler.run import Run, run_of
from moluch_crawler.spiders.pages import content_type_of

ARTICLES_BEFORE_START = 50
"""A small crawl is over before a second process has paid for its start."""
_MOST_WAITING = 12
"""Past this the worker is the slower side, and the spider reads the page itself."""
_WORKER = "from moluch_crawler.extraction.worker import serve; serve()"


class ReadAheadMiddleware:
    """The result goes into `meta["read_ahead"]`. Without one, for any reason, the spider does the same work."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._articles = 0
        self._jobs: asyncio.StreamWriter | None = None
        self._waiting: deque[asyncio.Future[ReadArticle | None]] = deque()
        self._task: asyncio.Future[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if crawler.settings.getfloat("DOWNLOAD_DELAY") or (os.cpu_count() or 1) < 2:
            raise NotConfigured
        middleware = cls(run_of(crawler))
        crawler.signals.connect(middleware._close, signals.spider_closed)
        return middleware

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = request.meta.get("lease")
        if response.status != 200 or not lease or lease.final.kind is not Kind.ARTICLE:
            return response
        self._articles += 1
        if self._articles == ARTICLES_BEFORE_START:
            self._task = asyncio.ensure_future(self._keep_worker())
        if self._jobs and len(self._waiting) < _MOST_WAITING:
            self._jobs.write(
                framed((response.url, content_type_of(response), response.body, self._run.spider.full_text))
            )
            self._waiting.append(result := asyncio.get_running_loop().create_future())
            request.meta["read_ahead"] = await result
            self._run.crawler.stats.inc_value("read_ahead/pages")
        return response

    async def _keep_worker(self) -> None:
        # The event loop that Scrapy uses on Windows cannot start processes.
        with suppress(NotImplementedError, OSError):
            worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-c", _WORKER),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                # Under Scrapyd the code is in an egg that only this process has on its path.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
            assert worker.stdin and worker.stdout
            try:
                self._jobs = worker.stdin
                await self._collect(worker.stdout)
            finally:
                self._jobs = None
                while self._waiting:
                    self._waiting.popleft().set_result(None)
                worker.stdin.close()
                await worker.wait()

    async def _collect(self, results: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError):
            while True:
                length = int.from_bytes(await results.readexactly(LENGTH_BYTES))
                result = pickle.loads(await results.readexactly(length))
                self._waiting.popleft().set_result(result)

    async def _close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
