"""Decides which requests may reach a private address: those that no public page or redirect led to.

A start page may. Other pages of the start sites may, until the site answers from a public address; pages of
other sites may not. A link that goes against that rule leaves a mark in the database, for any run or worker.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.http import Response

from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.private import PUBLIC_ONLY
from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.download.connections import FROM_PRIVATE
from moluch_crawler.harvest.component import Component
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.marks import Marks
from moluch_crawler.store.tables import Via


@dataclass(eq=False)
class _Marking(Component):
    job: Job
    database: Database
    crawl: Crawl
    control: Control

    def __post_init__(self) -> None:
        self._marks = Marks(self.database, self.crawl.id, "may be private")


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
        marks = self._marks.get(*([lease.page.address.key] if lease else []), site)
        return next((mark for mark in marks if mark is not None), site in self.job.sites)


class LinkOriginMiddleware(_Marking):
    """A spider middleware. A mark is stored before its link is."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._public_sites: set[str] = set()

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        is_private, site = FROM_PRIVATE in response.flags, site_of(response.url)
        starts = self.job.sites
        marks = {}
        if not is_private and site in starts and site not in self._public_sites:
            self._public_sites.add(site)
            marks[site] = False
        async for output in result:
            if isinstance(output, Request) and (link := output.meta.get("link")):
                to = link.address
                if to.site not in self._public_sites and is_private != (to.site in starts):
                    marks[to.key] = is_private
            yield output
        with self.control.stopping_on_error():
            self._marks.set(marks)
