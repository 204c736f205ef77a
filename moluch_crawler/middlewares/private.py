"""Decides which requests may reach a private IP address: those that no public page or redirect led to.

A start page may. Other pages of the start sites may, until the site responds from a public address, and pages of
other sites may not. Each exception to that rule is stored in the database, where every run and worker sees it.
"""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from moluch_crawler.extensions.responses import SAVED_COPY
from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.middlewares.connections import FROM_PRIVATE
from moluch_crawler.scheduler.requests import PAGE_LINK
from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.urls import PUBLIC_ONLY, site_of

_STATE_NAME = "may be private"


class PublicOnlyMiddleware(RunComponent):
    """Marks each request that must not reach a private address, so that the download handler refuses it."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._exceptions = CrawlState(run.database, run.crawl.id, _STATE_NAME)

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
        # A site's entry is stored under its name. That cannot be a page's key, which always has a path.
        stored = self._exceptions.get(*([lease.page.key] if lease else []), site)
        return next((each for each in stored if each is not None), site in self.run.hooks.sites)


class LinkOriginMiddleware(RunComponent):
    """This spider middleware stores the exceptions that a response's links make, before the links are queued."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._exceptions = CrawlState(run.database, run.crawl.id, _STATE_NAME)
        self._public_sites: set[str] = set()

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        is_private, site = FROM_PRIVATE in response.flags, site_of(response.url)
        starts = self.run.hooks.sites
        exceptions = {}
        # A saved copy does not say where it came from, and its page has been judged when it was fetched.
        if (
            SAVED_COPY not in response.meta
            and not is_private
            and site in starts
            and site not in self._public_sites
        ):
            self._public_sites.add(site)
            exceptions[site] = False
        async for output in result:
            link = output.meta.get(PAGE_LINK) if isinstance(output, Request) else None
            if link and link.site not in self._public_sites and is_private != (link.site in starts):
                exceptions[link.key] = is_private
            yield output
        with self.run.stopping_on_error():
            self._exceptions.set(exceptions)
