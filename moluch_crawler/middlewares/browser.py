"""`-a browser=1`: renders each listing, and an article that gave no record over plain HTTP."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.addresses.base import Kind
from moluch_crawler.browser import require_playwright
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.signals import page_rendered
from moluch_crawler.extraction.document import PageTooComplex
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.harvest.component import Component
from moluch_crawler.harvest.responses import address_of, document_of, fetched_of
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.journal import signs
from moluch_crawler.sources.reading import PageFailed, PageMissing, PageSkipped, Reading

if TYPE_CHECKING:
    from moluch_crawler.browser.renderer import Rendering

_LISTINGS = (Kind.INDEX, Kind.ISSUE)


@dataclass(eq=False)
class BrowserMiddleware(Component):
    """It sees a response last, when retries and redirects are over. The reading goes into `meta["reading"]`."""

    crawler: Crawler
    job: Job
    source: Source
    options: Options
    control: Control

    def __post_init__(self) -> None:
        if not self.job.arguments.browser:
            raise NotConfigured
        # A user's own ADDONS leave BrowserCheck out.
        require_playwright()
        from moluch_crawler.browser.renderer import Renderer

        self._renderer = Renderer(self.crawler, self.control)
        self._limit = self.crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self.crawler.signals.connect(self._renderer.close, signals.engine_stopped)

    def process_request(self, request: Request) -> None:
        if (address := address_of(request)) and address.kind in _LISTINGS:
            # A 304 says nothing of what the page's script would show.
            request.headers.pop("If-None-Match", None)
            request.headers.pop("If-Modified-Since", None)

    async def process_response(self, request: Request, response: Response) -> Response:
        address = address_of(request)
        if not address or address.kind not in (*_LISTINGS, Kind.ARTICLE) or response.status != 200:
            return response
        is_listing = address.kind in _LISTINGS
        try:
            reading = request.meta.pop("reading", None) or self._read(response)
        except (PageMissing, PageSkipped):
            return response
        except PageFailed:
            if _may_be_a_notice(response):
                return response
        else:
            if not is_listing:
                request.meta["reading"] = reading
                return response
        with self.control.stopping_on_error():
            return await self._rendered(request, response, is_listing)
        raise Interrupted

    async def _rendered(self, request: Request, plain: Response, is_listing: bool) -> Response:
        await self.control.sleep(0)
        rendering = await self._renderer.render(request, plain, is_listing=is_listing)
        response, failures = rendering.response, rendering.doubts or rendering.hindrances
        if 0 < self._limit < len(response.body):
            raise PageFailed("in the browser it is over the size limit (DOWNLOAD_MAXSIZE)")
        if rendering.doubts and not is_listing:
            # A field may be missing.
            raise PageFailed(rendering.doubts[0])
        self.crawler.signals.send_catch_log(page_rendered, request=request, response=response)
        # The page must go no further if its record could not be written.
        await self.control.sleep(0)
        try:
            reading = request.meta["reading"] = self._read(response)
        except PageFailed as error:
            if failures:
                raise PageFailed(f"{error}; {failures[0]}") from None
        except (PageMissing, PageSkipped):
            # The spider meets the same, and tells of it.
            pass
        else:
            reading.signs_of_more = _signs_left(reading.signs_of_more, rendering) + [
                f"a button leads to {url} , which the crawl does not follow"
                for url in rendering.further_pages[:1]
                if not self._leads_to(url, reading)
            ]
        return response

    def _leads_to(self, url: str, reading: Reading) -> bool:
        address = self.source.locate(url)
        return address is not None and any(link.address.key == address.key for link in reading.links)

    def _read(self, response: Response) -> Reading:
        return self.source.read(fetched_of(response), self.options)


def _signs_left(found: list[str], rendering: "Rendering") -> list[str]:
    """An endless list keeps its markup when it has ended, and a script's data tells of the first batch."""
    if rendering.doubts:
        return [*found, rendering.doubts[0]]
    outdated = []
    if rendering.has_grown:
        outdated = [signs.ENDLESS, signs.FLAG]
    elif not rendering.hindrances:
        outdated = [signs.ENDLESS]
    left = [sign for sign in found if sign not in outdated]
    return left + rendering.hindrances[:1] if left else []


def _may_be_a_notice(response: Response) -> bool:
    """Above all a bot check, whose script would pass it."""
    with suppress(PageTooComplex):
        return why_not_content(document_of(response)) is not None
    return True
