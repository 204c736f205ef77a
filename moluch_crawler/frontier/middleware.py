"""The outermost spider middleware: hands a page's output to its lease."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.http import Response

from moluch_crawler.crawl.job import Job
from moluch_crawler.frontier.failures import EXPECTED
from moluch_crawler.frontier.lease import Lease
from moluch_crawler.harvest.component import Component
from moluch_crawler.items import ArticleItem
from moluch_crawler.sources.contract import Source
from moluch_crawler.values.clock import utc_now


@dataclass(eq=False)
class LeaseMiddleware(Component):
    job: Job
    source: Source

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        # The frontier has these pages already, and knows whether they are to be read again.
        known = {address.url for address in self.job.starts}
        async for each in start:
            if isinstance(each, ArticleItem):
                each.fill_in(self.source.name, utc_now())
            if not (isinstance(each, Request) and each.url in known):
                yield each

    def process_spider_input(self, response: Response) -> None:
        if lease := response.meta.get("lease"):
            lease.has_response = True

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        lease: Lease | None = response.meta.get("lease")
        async for output in lease.gather(result, response) if lease and lease.is_open else result:
            if isinstance(output, Request):
                output.meta.pop("lease", None)
            yield output

    def process_spider_exception(self, response: Response, exception: Exception) -> list[Any] | None:
        """For a callback that is no generator, and so has no output."""
        lease: Lease | None = response.meta.get("lease")
        if not lease or lease.is_gathering:
            return None
        lease.output_ended(response, exception)
        return [] if isinstance(exception, EXPECTED) else None
