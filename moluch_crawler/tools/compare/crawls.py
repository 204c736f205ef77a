"""Crawls once in each order, with the real spider and scheduler, in a temporary folder.

The crawls share a cache, so that the site gets each request only once.
"""

import asyncio
import pickle
import tempfile
import zlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import AsyncCrawlerRunner, Crawler
from scrapy.http import Response
from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extensions.responses import page_objects
from moluch_crawler.extensions.run import Run, RunComponent, opened_run, page_finished
from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.scheduler.topical import Evidence, gather
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.store.hosts import read_rate_limits, write_rate_limits
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State, Via
from moluch_crawler.tools.launch import use_scratch_collection
from moluch_crawler.utils.files import DataFolder, explaining_errors
from moluch_crawler.utils.urls import Kind, site_of

ORDERS = ("bfs", "dfs", *topical.ORDERS)
DEFAULT_BUDGET = 100

# With more requests at once, the order would depend on which response came first.
_SETTINGS = {"CONCURRENT_REQUESTS": 1, "RETRY_ENABLED": False}
_COMPONENTS: dict[str, dict[str, int | None]] = {
    "DOWNLOADER_MIDDLEWARES": {
        f"{__name__}.CacheMiddleware": 945,
        "moluch_crawler.middlewares.retry.OutageMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": {f"{__name__}.BudgetMiddleware": 30},
    "EXTENSIONS": {"scrapy.extensions.closespider.CloseSpider": None},
}

_crawls: "WeakKeyDictionary[Crawler, OrderCrawl]" = WeakKeyDictionary()


class ResponseCache:
    """Keeps responses and errors for later crawls.

    Scrapy's own cache does not keep errors, and knows only one form of a page's URL.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[str, Path | Exception] = {}
        self.requests = 0
        """This counts the requests that went to the site."""

    def get(self, *names: str) -> Response | None:
        """Return the response cached under any of the names, or raise the cached error."""
        entry = next(filter(None, map(self._entries.get, names)), None)
        if isinstance(entry, Exception):
            raise copy(entry)
        if entry is None:
            return None
        kind, parts = pickle.loads(zlib.decompress(entry.read_bytes()))
        response: Response = kind(**parts)
        # The pause that this header asks for was made when the response first came.
        response.headers.pop("Retry-After", None)
        return response

    def put(self, entry: Response | Exception, *names: str) -> None:
        """Cache a response or an error under each of the names."""
        self.requests += 1
        kept: Path | Exception
        if isinstance(entry, Exception):
            kept = copy(entry)
        else:
            parts = {name: getattr(entry, name) for name in ("url", "status", "body", "flags")}
            kept = self._folder / f"entry-{self.requests}"
            pickled = pickle.dumps((type(entry), parts | {"headers": dict(entry.headers)}))
            with explaining_errors(kept):
                kept.write_bytes(zlib.compress(pickled, 1))
        self._entries.update(dict.fromkeys(names, kept))


@dataclass(frozen=True, slots=True)
class FetchedPage:
    """Names a page that counts towards an order's budget."""

    key: str
    url: str


@dataclass(frozen=True, slots=True)
class PageContent:
    """Holds what is needed to decide whether a page is relevant."""

    keys: frozenset[str]
    """These are the page's own key and those that redirects and rel=canonical gave it."""
    evidence: Evidence


@dataclass(eq=False)
class OrderCrawl:
    """Records what the crawl in one order has fetched."""

    order: str
    budget: int
    """The crawl stops after this many pages, not counting the start pages."""
    cache: ResponseCache
    contents: dict[str, PageContent]
    """This is indexed by the page's key. All the crawls share it, as they do the cache."""
    fetched: list[FetchedPage] = field(default_factory=list)
    failed_starts: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class BudgetMiddleware(RunComponent):
    """This spider middleware keeps each page's terms, and stops the crawl when its budget is used up."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._crawl = _crawls[self.run.crawler]
        self.run.crawler.signals.connect(self._page_finished, page_finished)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            yield output
        lease, content = response.meta.get("lease"), page_objects.get(response)
        if not lease or not content or not content.is_read or response.status >= 300:
            return
        page, contents = lease.page, self._crawl.contents
        if page.key not in contents:
            keys = frozenset(each.key for each in (page, lease.final, content.canonical) if each)
            contents[page.key] = PageContent(keys, gather(content.title or "", content.text, []))

    def _page_finished(self, page: Page, status: PageStatus) -> None:
        crawl = self._crawl
        if page.via is Via.START:
            if status.state is State.FAILED:
                crawl.failed_starts[page.url] = status.reason or ""
        # Pages that were never requested, files, and redirects to a counted page are not counted.
        elif page.kind is not Kind.SITEMAP and (status.state is State.FAILED or status.http_status):
            crawl.fetched.append(FetchedPage(page.key, status.url or page.url))
            if len(crawl.fetched) == crawl.budget:
                # Scrapy's own limit would let one more page through.
                self.run.close("closespider_pagecount")


class CacheMiddleware(RunComponent):
    """Answers requests from the cache. It comes before the rate limit, so cached responses are not delayed."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._cache = _crawls[self.run.crawler].cache

    def process_request(self, request: Request) -> Response | None:
        request.meta.update(download_slot=site_of(request.url), is_cached=True)
        response = self._cache.get(*self._names(request))
        request.meta["is_cached"] = response is not None
        return response

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.pop("is_cached", True) is False:
            # Only a page is cached for all forms of its URL, since a redirect may lead to another of them.
            names = self._names(request) if response.status == 200 else [request.url]
            with self.run.stopping_on_error():
                self._cache.put(response, *names)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if request.meta.pop("is_cached", True) is False and not isinstance(exception, Interrupted):
            self._cache.put(exception, request.url)

    def _names(self, request: Request) -> list[str]:
        lease = request.meta.get("lease")
        return [request.url, lease.final.key] if lease else [request.url]


class Comparison:
    """Runs the crawls of a comparison, and holds what they fetched."""

    def __init__(
        self,
        spider_class: type[HarvestSpider],
        arguments: Mapping[str, str],
        pages: int | None,
        settings: Settings,
    ) -> None:
        """Check the arguments, and raise WrongUsage if they are wrong.

        `pages` is each order's budget, including the start pages.
        """
        if "order" in arguments:
            raise WrongUsage("A comparison runs several orders. Name them as in --orders bfs,tfidf.")
        self._spider_class: Any = type(spider_class.__name__, (spider_class,), {"orders": ORDERS})
        self._arguments = arguments
        self._settings = settings
        self.spider: HarvestSpider = self._spider_class(**self._arguments_for("tfidf"))
        """This spider does not crawl. It gives the start pages, the topic, and the key of a URL."""
        if not self.spider.start_pages:
            raise WrongUsage("A comparison needs -a start_url=URL or -a seeds=FILE.")
        self.budget = DEFAULT_BUDGET if pages is None else pages - len(self.spider.start_pages)
        if self.budget < 1:
            raise WrongUsage(
                f"A budget of {pages} leaves no page beyond the start pages ({len(self.spider.start_pages):,}). "
                "Give a larger --pages."
            )
        self.crawls: list[OrderCrawl] = []
        self.contents: dict[str, PageContent] = {}
        self.requests = 0
        self._rate_limits: list[dict[str, Any]] = []

    async def run(
        self, orders: Sequence[str], on_start: Callable[[OrderCrawl], object] = lambda crawl: None
    ) -> None:
        """Crawl in each order in turn. Stop early if the first crawl gets no page."""
        with tempfile.TemporaryDirectory(prefix="moluch-compare-", ignore_cleanup_errors=True) as scratch:
            cache = ResponseCache(Path(scratch))
            for order in orders:
                self.crawls.append(crawl := OrderCrawl(order, self.budget, cache, self.contents))
                on_start(crawl)
                await self._run_crawl(crawl, DataFolder.at(Path(scratch, order)))
                self.requests = cache.requests
                if not self.contents:
                    break

    async def _run_crawl(self, crawl: OrderCrawl, folder: DataFolder) -> None:
        # If the user has no collection to keep a site's pause in, it is passed from one crawl to the next.
        with open_for_writing(folder) as database:
            write_rate_limits(database, self._rate_limits)
        settings = self._settings.copy()
        settings.frozen = False
        use_scratch_collection(settings, str(folder.path))
        settings.setdict(_SETTINGS, "cmdline")
        for name, components in _COMPONENTS.items():
            settings.set(name, settings.getdict(name) | components, "cmdline")
        runner = AsyncCrawlerRunner(settings)
        crawler = runner.create_crawler(self._spider_class)
        _crawls[crawler] = crawl
        crawling = runner.crawl(crawler, **self._arguments_for(crawl.order))
        try:
            # On Ctrl-C, Scrapy would swallow the cancellation and leave its engine running.
            await asyncio.shield(crawling)
        except asyncio.CancelledError:
            await runner.stop()
            await crawling
            raise
        finally:
            if run := opened_run(crawler):
                with run.resources:
                    crawl.problems = run.problems
                    self._rate_limits = read_rate_limits(run.database)

    def _arguments_for(self, order: str) -> dict[str, str]:
        arguments = {**self._arguments, "order": order}
        if order not in topical.ORDERS:
            arguments.pop("topic", None)
        return arguments
