"""With `-a browser=1`, renders each listing in a browser, and any article that gave no record without one."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request, signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from moluch_crawler.errors import PageFailed, PageMissing, PageSkipped
from moluch_crawler.extensions.responses import document_of, link_of_request
from moluch_crawler.extensions.run import Run, RunComponent, page_rendered
from moluch_crawler.extraction.hints import Hint, HintKind
from moluch_crawler.extraction.not_content import notice_error
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.result import PageTooComplex
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.utils.urls import Kind

if TYPE_CHECKING:
    from moluch_crawler.middlewares.browser.renderer import Tab

_LISTINGS = (Kind.INDEX, Kind.ISSUE)


class BrowserMiddleware(RunComponent):
    """Replaces a response by the rendered page. It sees the response last, when retries and redirects are over."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._spider = cast(Any, run.crawler.spider)
        if not self._spider.arguments.browser:
            raise NotConfigured
        from moluch_crawler.middlewares.browser.renderer import Renderer

        self._renderer = Renderer(run)
        self._limit = run.settings.getint("DOWNLOAD_MAXSIZE")
        run.crawler.signals.connect(self._renderer.close, signals.engine_stopped)

    def process_request(self, request: Request) -> None:
        if (link := link_of_request(request)) and link.kind in _LISTINGS:
            # A 304 says nothing about what the page's script would show.
            request.headers.pop("If-None-Match", None)
            request.headers.pop("If-Modified-Since", None)

    async def process_response(self, request: Request, response: Response) -> Response:
        link = link_of_request(request)
        if not link or link.kind not in (*_LISTINGS, Kind.ARTICLE) or response.status != 200:
            return response
        is_listing = link.kind in _LISTINGS
        try:
            self._validated(response, is_listing)
            if not is_listing:
                return response
        except (PageMissing, PageSkipped):
            return response
        except PageFailed:
            if _may_be_a_notice(response):
                return response
        with self.run.stopping_on_error():
            return await self._rendered(request, response, is_listing)
        raise Interrupted

    async def _rendered(self, request: Request, plain: Response, is_listing: bool) -> Response:
        """Render the page, and return the result. Raise PageFailed if it may be incomplete."""
        await self.run.sleep(0)
        response, tab = await self._renderer.render(request, plain, is_listing=is_listing)
        failures = tab.traffic.errors or tab.traffic.warnings
        if 0 < self._limit < len(response.body):
            raise PageFailed("in the browser it is over the size limit (DOWNLOAD_MAXSIZE)")
        if tab.traffic.errors and not is_listing:
            # A field may be missing.
            raise PageFailed(tab.traffic.errors[0])
        self.run.crawler.signals.send_catch_log(page_rendered, request=request, response=response)
        # This raises if the page could not be written to the WARC file.
        await self.run.sleep(0)
        try:
            page = self._validated(response, is_listing)
        except PageFailed as error:
            if failures:
                raise PageFailed(f"{error}; {failures[0]}", error.cause) from None
        except (PageMissing, PageSkipped):
            # The callback raises the same error, and reports it.
            pass
        else:
            unfollowed = [url for url in tab.further_pages[:1] if not _links_to(page, url)]
            texts = [f"a button leads to {url} , which the crawl does not follow" for url in unfollowed]
            page.hints = _remaining_hints(page.hints, tab) + [Hint(HintKind.OTHER, text) for text in texts]
        return response

    def _validated(self, response: Response, is_listing: bool) -> PageObject:
        """Return the page object of the response, or raise the error that its callback would raise."""
        site = self._spider.site
        page: PageObject = self._spider.read(response, site.listing_page if is_listing else site.article_page)
        page.validate()
        return page


def _links_to(page: PageObject, url: str) -> bool:
    target = page.site.locate(url)
    return target is not None and any(link.key == target.key for link in page.links)


def _remaining_hints(hints: list[Hint], tab: "Tab") -> list[Hint]:
    """Return the hints that still hold after the browser has opened all that it could."""
    if tab.traffic.errors:
        return [*hints, Hint(HintKind.OTHER, tab.traffic.errors[0])]
    # An endless list keeps its markup when it has ended, and a script's data describes only the first batch.
    outdated = []
    if tab.has_grown:
        outdated = [HintKind.ENDLESS, HintKind.FLAG]
    elif not tab.traffic.warnings:
        outdated = [HintKind.ENDLESS]
    left = [hint for hint in hints if hint.kind not in outdated]
    return left + [Hint(HintKind.OTHER, text) for text in tab.traffic.warnings[:1]] if left else []


def _may_be_a_notice(response: Response) -> bool:
    """Return True for a page that must not be rendered: above all a bot check, which its script would pass."""
    with suppress(PageTooComplex):
        return notice_error(document_of(response)) is not None
    return True
