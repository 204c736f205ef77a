"""Shows a downloaded page in Chromium, and returns the HTML that its scripts produce."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar
from urllib.parse import urlsplit

from playwright.async_api import Error, JSHandle, Page
from scrapy import Request
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from moluch_crawler.errors import MoluchError, PageFailed
from moluch_crawler.extensions.run import Run
from moluch_crawler.middlewares.browser import HOW_TO_GET_ONE, installed_browser, launch_options
from moluch_crawler.middlewares.browser.network import Gateway, Traffic
from moluch_crawler.scheduler.failures import Interrupted
from moluch_crawler.utils.pagers import BUTTONS, CAROUSELS, NEXT_PAGE, PAGERS, SHOW_MORE_IN_BROWSER

_PAGES_AT_ONCE = 2
_CONTEXT = {"service_workers": "block", "accept_downloads": False}


MAX_ROUNDS = 500
SCRIPT_SECONDS = 30
"""This limits one call into the page, which a script that never yields would block for ever."""
CHANGING_SECONDS = 60
"""This limits the wait for a page that keeps changing by itself, with no request pending."""
_MAX_USELESS_PRESSES = 6
_QUIET_SECONDS = 0.15
_SCROLL_SECONDS = 0.6
_PRESS_SECONDS = 1.5
_BUSY_SECONDS = 5.0
_POLL_SECONDS = 0.05
_READER = files(__package__).joinpath("reader.js").read_text("utf-8")
_PATTERNS = {
    "more": SHOW_MORE_IN_BROWSER,
    "loading": r"^(?:ид[её]т )?(?:загрузка|загружа\p{L}+|loading)(?:(?: [\p{L} ]{1,25})?(?:\.\.\.|…))?$",
    "nextPage": NEXT_PAGE,
    "buttons": BUTTONS,
    "pagers": PAGERS,
    "carousels": CAROUSELS,
}

_T = TypeVar("_T")


class Renderer:
    """Renders pages through scrapy-playwright.

    It must be made before the engine starts, because scrapy-playwright starts Playwright on that signal.
    """

    def __init__(self, run: Run) -> None:
        settings = run.settings
        options = launch_options(
            installed_browser(settings["MOLUCH_BROWSER"]), settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        )
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(run.crawler)
        self._handler.config.launch_options = options
        self._handler.config.max_pages_per_context = _PAGES_AT_ONCE
        self._handler.config.target_closed_max_retries = 0
        self._gateway = Gateway(run)
        self._has_opened_a_page = False

    async def render(
        self, page_request: Request, downloaded: Response, *, is_listing: bool
    ) -> tuple[HtmlResponse, "Tab"]:
        """Show a downloaded page in the browser, and return the result with the tab that showed it.

        Raise PageFailed or Interrupted, or MoluchError if no browser can be started.
        """
        crawl_loop = asyncio.get_running_loop()
        traffic = Traffic(
            downloaded,
            lambda request: _run_on_loop(crawl_loop, self._gateway.fetch(request, downloaded, page_request)),
        )
        tab = Tab(traffic, downloaded.url)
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
            "playwright_page_methods": [PageMethod(tab.show_everything, is_listing=is_listing)],
            # Without this, scrapy-playwright logs a traceback for a page that fails.
            "playwright_include_page": True,
        }
        try:
            shown = await self._handler.download_request(Request(downloaded.url, meta=meta))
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
                await _run_on_loop(browser_loop, _close(page))
        if traffic.is_interrupted:
            raise Interrupted
        assert isinstance(shown, TextResponse)
        # ETag and Last-Modified are left out, as the markup may stay the same while its script shows more.
        headers = {"Content-Type": "text/html; charset=utf-8"}
        body = shown.text.encode(errors="replace")
        response = HtmlResponse(
            downloaded.url, headers=headers, body=body, flags=[*downloaded.flags, "rendered"]
        )
        return response, tab

    async def close(self) -> None:
        """Close the browser."""
        with suppress(Error):
            await self._handler.close()


class Tab:
    """Waits for one page in the browser, then presses "show more" and scrolls until nothing new appears.

    It does its own waiting, as Playwright's `networkidle` never comes on a page that prefetches or polls.
    """

    def __init__(self, traffic: Traffic, url: str) -> None:
        self._path = urlsplit(url).path.rstrip("/")
        self.traffic = traffic
        self._reader: JSHandle
        self._links = 0
        self._waits_for_spinner = True
        self.further_pages: list[str] = []
        """These are the further pages of the same listing that a press has led to."""
        self.has_grown = False
        """This says whether a press or a scroll has shown new links."""

    async def show_everything(self, page: Page, *, is_listing: bool) -> None:
        """Wait for the page to load and, if it is a listing, make it show all its links."""
        self._reader = await asyncio.wait_for(page.evaluate_handle(_READER, _PATTERNS), SCRIPT_SECONDS)
        await self._wait_until_idle(_QUIET_SECONDS if is_listing else _PRESS_SECONDS, until_new_links=False)
        if is_listing:
            at_first = self._links
            await self._press_and_scroll()
            self.has_grown = self._links > at_first
            await self._call("finish", self.traffic.destinations)

    async def _press_and_scroll(self) -> None:
        traffic = self.traffic
        traffic.note_interaction()
        useless_presses = 0
        for _ in range(MAX_ROUNDS):
            # These are counted first, as the press's request may be answered before the call returns.
            before = traffic.data_responses, len(traffic.destinations), len(traffic.errors)
            if useless_presses < _MAX_USELESS_PRESSES and await self._call("press", "more"):
                useless_presses = 0 if await self._wait_after_press(*before) else useless_presses + 1
                continue
            await self._call("scroll")
            if not await self._wait_until_idle(_SCROLL_SECONDS):
                if not await self._call("press", "tab"):
                    return
                await self._wait_until_idle(_SCROLL_SECONDS)
            useless_presses = 0
        self.traffic.errors.append(f"it still grew after {MAX_ROUNDS} presses and scrolls")

    async def _wait_after_press(self, responses: int, destinations: int, errors: int) -> bool:
        """Wait for the result of a press, and return whether it showed new links.

        The arguments are the counts from before the press.
        """
        traffic = self.traffic
        if await self._wait_until_idle(_PRESS_SECONDS):
            return True
        led_to = traffic.destinations[destinations:]
        self.further_pages += [url for url in led_to if urlsplit(url).path.startswith(self._path)]
        was_answered = traffic.data_responses > responses or bool(led_to)
        await self._call("noteNoNewLinks", was_answered and len(traffic.errors) == errors)
        return False

    async def _wait_until_idle(self, idle_seconds: float, *, until_new_links: bool = True) -> bool:
        """Wait until the page has been idle for `idle_seconds`, and return whether it showed new links."""
        traffic, before = self.traffic, self._links
        began = changed = time.monotonic()
        text_length = None
        while not traffic.is_interrupted:
            state = await self._call("measure")
            now = time.monotonic()
            # A clock on the page changes the text for ever, so only growth of the text counts.
            if state["links"] > self._links or text_length is None or state["textLength"] > text_length + 20:
                changed, text_length = now, state["textLength"]
                if state["links"] > self._links:
                    traffic.note_new_links()
                self._links = int(state["links"])
            has_new_links: bool = self._links > before
            idle = 0 if traffic.pending else now - max(changed, traffic.last_response_at)
            if until_new_links and has_new_links:
                needed = _QUIET_SECONDS
            else:
                needed = _BUSY_SECONDS if state["isBusy"] and self._waits_for_spinner else idle_seconds
            if not traffic.pending and now - max(began, traffic.last_response_at) > CHANGING_SECONDS:
                raise PageFailed(f"in the browser it has kept changing for {CHANGING_SECONDS} s")
            if idle >= needed:
                # A spinner that outlasts the wait is decoration, or marks the end of an endless list.
                self._waits_for_spinner &= needed < _BUSY_SECONDS
                return has_new_links
            await asyncio.sleep(_POLL_SECONDS * (4 if traffic.pending else 1))
        return False

    async def _call(self, name: str, argument: object = None) -> Any:
        """Call a function of reader.js in the page."""
        call = self._reader.evaluate("(reader, [name, argument]) => reader[name](argument)", [name, argument])
        return await asyncio.wait_for(call, SCRIPT_SECONDS)


async def _close(page: Page) -> None:
    with suppress(Error):
        await page.close()


def _why_no_browser(error: Error) -> str:
    """Return a message that says why the browser did not start, and what to do about it."""
    if "doesn't exist" in error.message:
        return f"-a browser=1 finds no browser. {HOW_TO_GET_ONE}"
    if "sandbox" in error.message.partition("Call log")[0].lower().replace("--no-sandbox", ""):
        return (
            "The browser does not start, as this system denies it a sandbox. Install Chrome or Chromium from "
            "the system's packages, which may have one."
        )
    return f"The browser does not start ({error.message.splitlines()[0]}). {HOW_TO_GET_ONE}"


async def _run_on_loop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, _T]) -> _T:
    """Run a coroutine on an event loop, which may be the caller's own, and return its result.

    On Windows, Scrapy's event loop cannot start a process, so scrapy-playwright runs another in a thread.
    """
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
