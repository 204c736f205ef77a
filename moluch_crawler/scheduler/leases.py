"""Follows a leased page through the spider and the pipelines.

Scrapy has no hook for "this request is completely processed". So a lease ends when the callback's output has ended
and all of its items have left the pipelines.
"""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from moluch_crawler.errors import Cause, PageError
from moluch_crawler.extensions.responses import header_text, page_objects
from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.items import ArticleItem, fields_of, provenance_of, stored_as
from moluch_crawler.pipelines import Duplicate, Rejected, Unsaved, is_article
from moluch_crawler.scheduler.failures import describe, status_for
from moluch_crawler.store.items import YieldedItem
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State
from moluch_crawler.utils.typed_json import Unstorable, pack
from moluch_crawler.utils.urls import Kind, PageLink
from moluch_crawler.utils.values import utc_now

if TYPE_CHECKING:
    from moluch_crawler.scheduler.scheduler import DatabaseScheduler

_Errback = Callable[[Failure], Any]


class Lease:
    """Collects what the spider makes of one page. It travels in the request's `meta["lease"]`."""

    def __init__(self, scheduler: "DatabaseScheduler", page: Page) -> None:
        self._scheduler = scheduler
        self.page = page
        self.final: PageLink = page
        """The page that redirects have led to so far."""
        self.status = PageStatus(State.DONE)
        self.content: PageObject | None = None
        """The page object that the callback read, if it succeeded."""
        self.found: list[Page] = []
        """The pages that the callback requested."""
        self.items: list[YieldedItem] = []
        self.has_dropped_item = False
        self.has_response = False
        """Whether the spider middlewares have seen a response. If not, an errback's output bypasses them."""
        self.is_errback = False
        self.is_saved_copy = False
        """Whether the page is read again from the collection, with no request."""
        self.is_collecting = False
        self._failure: PageStatus | None = None
        """The page's status, unless the spider's errback yields something."""
        self._items_in_pipelines = 0
        self._has_output_ended = False

    @property
    def is_open(self) -> bool:
        return self in self._scheduler.leases

    @property
    def has_own_items(self) -> bool:
        """Whether a user's callback read the page, or yielded an item that is not an article."""
        return bool(self.page.request) or any(each.article_key is None for each in self.items)

    def new_links(self, links: Sequence[PageLink]) -> list[PageLink]:
        """Return the links that would change the queue. Building a Request for the others would waste time."""
        run, depth = self._scheduler.run, self.page.depth + 1
        with run.stopping_on_error():
            doubtful = [link for link in links if not run.queue.is_surely_known(link, depth)]
            pages = [self._scheduler.requests.page_for_link(link, depth) for link in doubtful]
            return list(compress(doubtful, run.queue.would_change(pages)))
        return list(links)

    async def collect(self, outputs: AsyncIterator[Any], response: Response | None) -> AsyncIterator[Any]:
        """Pass the callback's items on to the pipelines, and keep its requests for the page's last transaction."""
        self.is_collecting = True
        siblings: Counter[str] = Counter()
        try:
            async for output in outputs:
                if output is None:
                    continue
                # An errback makes up for a listing or an article only by yielding an article.
                if self._failure and (self.page.kind is Kind.REQUEST or is_article(output)):
                    self._failure = None
                if isinstance(output, Request):
                    self._keep_request(output, siblings)
                else:
                    self._items_in_pipelines += 1
                    yield _with_defaults(output, self._scheduler.run, response)
        except Exception as error:
            self.output_ended(response, error)
            if not isinstance(error, PageError):
                raise
        else:
            self.output_ended(response)

    def output_ended(self, response: Response | None, error: Exception | None = None) -> None:
        """Note that the callback has returned, or has raised `error`."""
        if isinstance(error, CloseSpider):
            self._scheduler.run.closed_by_spider = True
        elif error:
            self.status = status_for(error)
        elif self._failure:
            self.status = self._failure
        if response:
            content = None if error else page_objects.get(response)
            self.content = content if content and content.is_read else None
            self.status.http_status = response.status
        if response and self.status.state is State.DONE:
            self.status.title = self.content.title if self.content else None
            self.status.etag = _storable_header(response, "ETag")
            self.status.last_modified = _storable_header(response, "Last-Modified")
        self._has_output_ended = True
        self._end_if_complete()

    def item_finished(self, result: YieldedItem | PageStatus | None) -> None:
        """Note what became of an item: it was kept, it made the page fail, or a user's pipeline dropped it."""
        self._items_in_pipelines -= 1
        if isinstance(result, PageStatus):
            self.status = result
        elif result is None:
            self.has_dropped_item = True
        else:
            self.items.append(result)
            self.status.article_key = result.article_key or self.status.article_key
        self._end_if_complete()

    def wrap_errback(self, of_spider: _Errback | None) -> _Errback:
        """Return an errback that ends the lease, after running the spider's own errback if there is one."""

        def errback(failure: Failure) -> Any:
            assert failure.value is not None
            is_own_request = self.page.kind is Kind.REQUEST
            status = status_for(failure.value, is_own_request=is_own_request)
            is_unchanged = status.state is State.DONE and not is_own_request
            if of_spider is None or is_unchanged or status.state is State.QUEUED:
                return self._scheduler.acknowledge(self, status)
            self._failure, self.is_errback = status, True
            outputs = _output_of(of_spider, failure)
            return outputs if self.has_response else self.collect(outputs, None)

        errback.of_spider = of_spider  # type: ignore[attr-defined]
        return errback

    def _keep_request(self, request: Request, siblings: Counter[str]) -> None:
        try:
            if page := self._scheduler.requests.page_for(request, self.page, siblings):
                self.found.append(page)
        except Unstorable as error:
            self.status = PageStatus(State.FAILED, str(error), Cause.USER_CODE)

    def _end_if_complete(self) -> None:
        if self._has_output_ended and not self._items_in_pipelines:
            self._scheduler.acknowledge(self, self.status)


class LeaseMiddleware(RunComponent):
    """The outermost spider middleware. It tells each lease of its callback's output, and of its items' fate."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        run.crawler.signals.connect(self._item_scraped, signals.item_scraped)
        run.crawler.signals.connect(self._item_dropped, signals.item_dropped)
        run.crawler.signals.connect(self._item_error, signals.item_error)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in start:
            yield _with_defaults(output, self.run, None)

    def process_spider_input(self, response: Response) -> None:
        if lease := response.meta.get("lease"):
            lease.has_response = True

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        lease: Lease | None = response.meta.get("lease")
        async for output in lease.collect(result, response) if lease and lease.is_open else result:
            if isinstance(output, Request):
                output.meta.pop("lease", None)
            yield output

    def process_spider_exception(self, response: Response, exception: Exception) -> list[Any] | None:
        """End the lease of a callback that raised before it returned any output."""
        lease: Lease | None = response.meta.get("lease")
        if not lease or lease.is_collecting:
            return None
        lease.output_ended(response, exception)
        return [] if isinstance(exception, PageError) else None

    def _item_scraped(self, item: Any, response: Response | Failure | None) -> None:
        self._item_finished(response, self._kept(item))

    def _item_dropped(self, item: Any, response: Response | Failure | None, exception: DropItem) -> None:
        result: YieldedItem | PageStatus | None = None
        if isinstance(exception, Rejected):
            result = PageStatus(
                State.FAILED, str(exception), Cause.REJECTED, rejected=ItemAdapter(item).asdict()
            )
        elif isinstance(exception, Unsaved):
            result = PageStatus(State.QUEUED)
        elif isinstance(exception, Duplicate):
            result = YieldedItem(exception.key)
        self._item_finished(response, result)

    def _item_error(self, response: Response | Failure | None, failure: Failure) -> None:
        assert failure.value is not None
        reason = f"a pipeline raised {describe(failure.value)}"
        self._item_finished(response, PageStatus(State.FAILED, reason, Cause.USER_CODE))

    def _kept(self, item: Any) -> YieldedItem | PageStatus:
        """Return what is stored with the page for an item that passed all pipelines."""
        if stored := stored_as(item):
            return YieldedItem(stored.key)
        if is_article(item):
            # A user's pipeline has copied the article after ours stored it.
            with self.run.stopping_on_error():
                return YieldedItem(self.run.articles.identify(fields_of(item), provenance_of(item)).key)
            return PageStatus(State.QUEUED)
        if not ItemAdapter.is_item(item):
            reason = f"an item of the type {type(item).__name__} was yielded or returned"
            return PageStatus(State.FAILED, reason, Cause.USER_CODE)
        try:
            return YieldedItem(item=pack(item, "item"))
        except Unstorable as error:
            return PageStatus(State.FAILED, f"an item cannot be kept: {error}", Cause.USER_CODE)

    def _item_finished(self, response: Any, result: YieldedItem | PageStatus | None) -> None:
        # For an errback's item, `response` is a failure. For an item of `start()`, it is None.
        lease = response and response.request.meta.get("lease")
        if lease and lease.is_open:
            lease.item_finished(result)
        elif isinstance(result, PageStatus):
            reason = result.reason or "the run stopped"
            self.run.fail(f"An item was not stored: {reason}. Correct that, and run again.")
        elif result and lease:
            # A spider middleware has answered an exception with items, after the page's lease had ended.
            with self.run.stopping_on_error():
                self.run.items.save(lease.page.id, [result], is_whole=False)
        elif result:
            self.run.items.start_items.append(result)


def _with_defaults(item: Any, run: Run, response: Response | None) -> Any:
    """Fill in the fields that a user's callback left out of an ArticleItem."""
    if isinstance(item, ArticleItem):
        fetched_at = response and response.meta.get("fetched_at")
        item.fill_in(run.hooks.record_source, fetched_at or utc_now())
    return item


async def _output_of(errback: _Errback, failure: Failure) -> AsyncIterator[Any]:
    """Yield an errback's output. An errback that passes the failure on has no output."""
    try:
        if isinstance(result := errback(failure), Failure):
            result.raiseException()
        async for output in as_async_generator(await ensure_awaitable(iterate_spider_output(result))):
            yield output
    except Exception as error:
        if error is not failure.value:
            raise


def _storable_header(response: Response, name: str) -> str | None:
    """Return a header's value, if it can be stored and sent back unchanged."""
    value = header_text(response.headers, name)
    return value if value and value.isascii() and value.isprintable() else None
