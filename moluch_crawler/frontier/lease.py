"""One leased page: gathers what the spider makes of it, until the last of its items has left the pipelines."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.frontier.failures import EXPECTED, ending_for
from moluch_crawler.frontier.requests import is_mere_address
from moluch_crawler.harvest.responses import header_text
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.store.items import Given
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State
from moluch_crawler.values.typed_json import Unstorable

if TYPE_CHECKING:
    from moluch_crawler.frontier.leases import Leases

_Errback = Callable[[Failure], Any]


@dataclass(slots=True, eq=False)
class Lease:
    leases: "Leases"
    page: Page
    final: Address
    """Where redirects have led so far."""
    ending: Ending = field(default_factory=lambda: Ending(State.DONE))
    reading: Reading | None = None
    links: list[PageLink] = field(default_factory=list)
    requests: list[Target] = field(default_factory=list)
    """Those that are more than an address."""
    given: list[Given] = field(default_factory=list)
    was_dropped: bool = False
    has_response: bool = False
    """Whether the spider middlewares have seen one. If not, an errback's output passes them by."""
    is_of_errback: bool = False
    is_gathering: bool = False
    _failure: Ending | None = None
    """How it ends, unless the spider's errback yields something."""
    _items_in_pipelines: int = 0
    _has_output_ended: bool = False

    @property
    def is_open(self) -> bool:
        return self in self.leases.open

    @property
    def has_own_items(self) -> bool:
        """Or may have had: a source's own article is tied to its page by `article_key` alone."""
        return bool(self.page.request) or any(each.article_key is None for each in self.given)

    def unseen(self, links: list[PageLink]) -> list[PageLink]:
        return self.leases.unseen(self, links)

    async def gather(self, outputs: AsyncIterator[Any], response: Response | None) -> AsyncIterator[Any]:
        """Passes the items on, and keeps the requests for the page's last transaction."""
        self.is_gathering = True
        siblings: Counter[str] = Counter()
        try:
            async for output in outputs:
                if output is None:
                    continue
                self._failure = None
                if isinstance(output, Request):
                    self._take(output, siblings)
                else:
                    self._items_in_pipelines += 1
                    yield self.leases.given.filled_in(output, response)
        except Exception as error:
            self.output_ended(response, error)
            if not isinstance(error, EXPECTED):
                raise
        else:
            self.output_ended(response)

    def output_ended(self, response: Response | None, error: Exception | None = None) -> None:
        if isinstance(error, CloseSpider):
            self.leases.outcome.closed_by_spider = True
        elif error:
            self.ending = ending_for(error)
        elif self._failure:
            self.ending = self._failure
        if response:
            self.reading = None if error else response.meta.pop("reading", None)
            self.ending.status = response.status
        if response and self.ending.state is State.DONE:
            self.ending.title = self.reading.title if self.reading else None
            self.ending.etag = _validator(response, "ETag")
            self.ending.last_modified = _validator(response, "Last-Modified")
        self._has_output_ended = True
        self._end_if_settled()

    def item_left(self, given: Given | Ending | None) -> None:
        """With what is to be kept of it, or the page's failure, or None if a user's pipeline dropped it."""
        self._items_in_pipelines -= 1
        if isinstance(given, Ending):
            self.ending = given
        elif given is None:
            self.was_dropped = True
        else:
            self.given.append(given)
            self.ending.article_key = given.article_key or self.ending.article_key
        self._end_if_settled()

    def errback_in_place_of(self, of_spider: _Errback | None) -> _Errback:
        def errback(failure: Failure) -> Any:
            assert failure.value is not None
            ending = ending_for(failure.value, is_own_request=self.page.address.kind is Kind.REQUEST)
            if of_spider is None or ending.state is State.QUEUED:
                return self.leases.end(self, ending)
            self._failure, self.is_of_errback = ending, True
            outputs = _output_of(of_spider, failure)
            return outputs if self.has_response else self.gather(outputs, None)

        errback.of_spider = of_spider  # type: ignore[attr-defined]
        return errback

    def _take(self, request: Request, siblings: Counter[str]) -> None:
        own, depth = self.leases.own_requests, self.page.depth + 1
        link: PageLink | None = request.meta.get("link")
        if link and request.url != link.url and (moved := self.leases.plan.source.locate(request.url)):
            link = link if moved.key == link.address.key else PageLink(moved)
        if is_mere_address(request):
            if not link and (address := self.leases.plan.source.locate(request.url)):
                link = PageLink(address)
            if link:
                self.links.append(link)
                return
        if own.is_offsite(request):
            return
        try:
            target = own.target_of(
                request, link.address if link else own.address_of(request, self.page.id, siblings), depth
            )
        except Unstorable as error:
            self.ending = Ending(State.FAILED, str(error))
        else:
            target.listed = bool(link and link.listed)
            self.requests.append(target)

    def _end_if_settled(self) -> None:
        if self._has_output_ended and not self._items_in_pipelines:
            self.leases.end(self, self.ending)


async def _output_of(errback: _Errback, failure: Failure) -> AsyncIterator[Any]:
    """An errback that passes the failure on has given nothing."""
    try:
        if isinstance(result := errback(failure), Failure):
            result.raiseException()
        async for output in as_async_generator(await ensure_awaitable(iterate_spider_output(result))):
            yield output
    except Exception as error:
        if error is not failure.value:
            raise


def _validator(response: Response, header: str) -> str | None:
    """Only what can be stored, and sent back, as it is."""
    value = header_text(response.headers, header)
    return value if value and value.isascii() and value.isprintable() else None
