"""Decides which requests may reach a private address: those that no public page or redirect led to.

A start page may. Other pages of the start sites may, until the site answers from a public address; pages of
other sites may not. A link that goes against that rule leaves a mark in the database, for any run or worker.
"""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.middlewares.connections import FROM_PRIVATE
from moluch_crawler.scheduler.requests import PAGE_LINK
from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.urls import PUBLIC_ONLY, site_of


class _Marking(RunComponent):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._marks = CrawlState(self.run.database, self.run.crawl.id, "may be private")


class PublicOnlyMiddleware(_Marking):
    def process_request(self, request: Request) -> None:
        if PUBLIC_ONLY not in request.meta:
            request.meta[PUBLIC_ONLY] = not self._may_be_private(request.meta.get("on_behalf_of", request))

    def process_response(self, request: Request, response: Response) -> Response:
        if FROM_PRIVATE not in response.flags:
            # A redirect inherits this.
            request.meta[PUBLIC_ONLY] = True
        return response

    def _may_be_private(self, request: Request) -> bool:
        if PUBLIC_ONLY in request.meta:
            return not request.meta[PUBLIC_ONLY]
        lease = request.meta.get("lease")
        if lease and lease.page.via is Via.START:
            return True
        site = site_of(request.url)
        # A site's mark is under its name, which is no page's key, as a key has a path.
        marks = self._marks.get(*([lease.page.key] if lease else []), site)
        return next((mark for mark in marks if mark is not None), site in self.run.hooks.sites)


class LinkOriginMiddleware(_Marking):
    """A spider middleware. A mark is stored before its link is."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._public_sites: set[str] = set()

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        is_private, site = FROM_PRIVATE in response.flags, site_of(response.url)
        starts = self.run.hooks.sites
        marks = {}
        if not is_private and site in starts and site not in self._public_sites:
            self._public_sites.add(site)
            marks[site] = False
        async for output in result:
            to = output.meta.get(PAGE_LINK) if isinstance(output, Request) else None
            if to and to.site not in self._public_sites and is_private != (to.site in starts):
                marks[to.key] = is_private
            yield output
        with self.run.stopping_on_error():
            self._marks.set(marks)
