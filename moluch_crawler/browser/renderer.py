"""Turns a page that has come over plain HTTP into what a browser shows of it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from moluch_crawler.browser.gateway import Gateway
from moluch_crawler.browser.loops import on_loop
from moluch_crawler.browser.program import HOW_TO_GET_ONE, installed_browser, launch_options
from moluch_crawler.browser.tab import SCRIPT_SECONDS, Tab
from moluch_crawler.browser.traffic import Traffic
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.errors import MoluchError
from moluch_crawler.sources.reading import PageFailed

_PAGES_AT_ONCE = 2
_CONTEXT = {"service_workers": "block", "accept_downloads": False}


@dataclass(frozen=True)
class Rendering:
    response: HtmlResponse
    doubts: list[str]
    hindrances: list[str]
    has_grown: bool
    further_pages: list[str]


class Renderer:
    """Make it before the engine starts: scrapy-playwright starts Playwright on that signal."""

    def __init__(self, crawler: Crawler, control: Control) -> None:
        settings = crawler.settings
        options = launch_options(
            installed_browser(settings["MOLUCH_BROWSER"]), settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        )
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self._handler.config.launch_options = options
        self._handler.config.max_pages_per_context = _PAGES_AT_ONCE
        self._handler.config.target_closed_max_retries = 0
        self._gateway = Gateway(crawler, control)
        self._has_opened_a_page = False

    async def render(self, cause: Request, plain: Response, *, is_listing: bool) -> Rendering:
        """Raises PageFailed, Interrupted, or MoluchError if there is no browser to be had."""
        crawl_loop = asyncio.get_running_loop()
        traffic = Traffic(plain, lambda wish: on_loop(crawl_loop, self._gateway.fetch(wish, plain, cause)))
        tab = Tab(traffic, plain.url)
        opened: list[tuple[Page, asyncio.AbstractEventLoop]] = []

        async def prepare(page: Page, request: Request) -> None:
            self._has_opened_a_page = True
            opened.append((page, asyncio.get_running_loop()))
            page.on("popup", _close)
            # The last route comes first, so scrapy-playwright's own, which would use the network, is never asked.
            await page.route("**", traffic.answer)

        meta = {
            "playwright": True,
            "playwright_context_kwargs": _CONTEXT,
            "playwright_page_init_callback": prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.unfold, is_listing=is_listing)],
            # Or it would log a traceback for a page that fails.
            "playwright_include_page": True,
        }
        try:
            shown = await self._handler.download_request(Request(plain.url, meta=meta))
        except TimeoutError:
            raise PageFailed(f"its script has held the browser for {SCRIPT_SECONDS} s") from None
        except Error as error:
            if not self._has_opened_a_page:
                raise MoluchError(_why_no_browser(error)) from None
            if traffic.is_interrupted:
                raise Interrupted from None
            raise PageFailed(f"the browser could not show it ({error.message.splitlines()[0]})") from None
        finally:
            for page, browser_loop in opened:
                await on_loop(browser_loop, _close(page))
        if traffic.is_interrupted:
            raise Interrupted
        assert isinstance(shown, TextResponse)
        # With no validators: the markup may stay the same while its script shows more.
        headers = {"Content-Type": "text/html; charset=utf-8"}
        body = shown.text.encode(errors="replace")
        response = HtmlResponse(plain.url, headers=headers, body=body, flags=[*plain.flags, "rendered"])
        return Rendering(
            response,
            list(dict.fromkeys(traffic.doubts)),
            traffic.hindrances,
            tab.has_grown,
            tab.further_pages,
        )

    async def close(self) -> None:
        with suppress(Error):
            await self._handler.close()


async def _close(page: Page) -> None:
    with suppress(Error):
        await page.close()


def _why_no_browser(error: Error) -> str:
    if "doesn't exist" in error.message:
        return f"-a browser=1 finds no browser. {HOW_TO_GET_ONE}"
    if "sandbox" in error.message.partition("Call log")[0].lower().replace("--no-sandbox", ""):
        return (
            "The browser does not start, as this system denies it a sandbox. Install Chrome or Chromium from "
            "the system's packages, which may have one."
        )
    return f"The browser does not start ({error.message.splitlines()[0]}). {HOW_TO_GET_ONE}"
