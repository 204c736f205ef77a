"""The outermost spider middleware: hands a page's links to its lease, and counts its items."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from moluch_crawler.frontier.failures import EXPECTED, ending_for
from moluch_crawler.frontier.leases import Lease
from moluch_crawler.run import RunComponent
from moluch_crawler.spiders.pages import forget


class LeaseMiddleware(RunComponent):
    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        # The frontier has the start pages already, and knows whether they are to be read again.
        known = {address.url for address in self._run.spider.starts}
        async for each in start:
            if not (isinstance(each, Request) and each.url in known):
                yield each

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        lease: Lease | None = response.meta.get("lease")
        try:
            async for output in result:
                if lease and isinstance(output, Request) and "link" in output.meta:
                    lease.links.append(output.meta["link"])
                elif output is not None:
                    if lease and not isinstance(output, Request):
                        lease.items_in_pipelines += 1
                    yield output
            if lease:
                lease.leases.read(lease, response, forget(response))
        except Exception as error:
            forget(response)
            if lease:
                ending = ending_for(error)
                ending.status = response.status
                lease.leases.end(lease, ending)
            if not isinstance(error, EXPECTED):
                raise
