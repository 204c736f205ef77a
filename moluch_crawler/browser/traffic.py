"""Answers all that one page asks for, and knows what is still awaited and what went wrong."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import Error, Route
from scrapy.http import Response

from moluch_crawler.browser.gateway import DATA, Wish, is_missed, is_wanted
from moluch_crawler.crawl.control import Interrupted
from moluch_crawler.extraction.document import PageTooComplex
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.frontier.failures import describe, describe_status
from moluch_crawler.harvest.responses import content_type_of, document_of
from moluch_crawler.sources.reading import PageSkipped

MOST_REQUESTS = 2_000
_MOST_IN_VAIN = 10
"""Requests for one path while the page gains nothing. More are a poll, which would never end."""
_NOT_PASSED_ON = (b"content-length", b"content-encoding", b"transfer-encoding", b"link", b"refresh")


class Traffic:
    def __init__(self, page: Response, fetch: Callable[[Wish], Awaitable[Response]]) -> None:
        self._page, self._fetch = page, fetch
        self._has_opened = False
        self._asked = 0
        self._in_vain: Counter[str] = Counter()
        self._is_prompted = False
        self._failed_unprompted: set[str] = set()
        self._repeats: Counter[tuple[str, bytes]] = Counter()
        self.awaited = 0
        self.last_heard = time.monotonic()
        self.data_answers = 0
        """Those of polls aside."""
        self.destinations: list[str] = []
        """Where the page has tried to go. It is kept where it is."""
        self.doubts: list[str] = []
        """Failures that may have kept a part of the page away."""
        self.hindrances: list[str] = []
        """Failures that a healthy page has too. They explain one that is found wanting."""
        self.is_interrupted = False

    def note_gain(self) -> None:
        self._in_vain.clear()

    def note_prompt(self) -> None:
        """What the page asks for after a press or a scroll is taken for its content."""
        self._is_prompted = True

    async def answer(self, route: Route) -> None:
        # The page may close at any moment.
        with suppress(Error):
            asked = route.request
            if asked.is_navigation_request() and not asked.frame.parent_frame:
                return await self._navigate(route)
            wish = Wish(
                asked.url, asked.resource_type, asked.method, asked.headers, asked.post_data_buffer or b""
            )
            if is_missed(wish, self._page):
                self._note_failure(wish, "it is on another site", is_grave=False)
            if not is_wanted(wish, self._page) or not self._has_room_for(wish):
                return await route.abort()
            self.awaited += 1
            try:
                response = await self._response_to(wish)
                await (_fulfil(route, response) if response else route.abort())
            finally:
                self.awaited -= 1
                self.last_heard = time.monotonic()

    async def _navigate(self, route: Route) -> None:
        if self._has_opened:
            self.destinations.append(route.request.url)
            return await route.fulfill(status=204)
        self._has_opened = True
        headers = _headers_of(self._page) | {"content-type": "text/html; charset=utf-8"}
        headers.pop("content-disposition", None)
        return await route.fulfill(headers=headers, body=document_of(self._page).html)

    def _has_room_for(self, wish: Wish) -> bool:
        self._in_vain[wish.path] += wish.kind in DATA
        if self._in_vain[wish.path] > _MOST_IN_VAIN:
            return False
        self._asked += 1
        if self._asked == MOST_REQUESTS + 1:
            self.doubts.append(f"the page makes over {MOST_REQUESTS:,} requests")
        return self._asked <= MOST_REQUESTS

    async def _response_to(self, wish: Wish) -> Response | None:
        self._repeats[wish.url, wish.body] += 1
        is_poll = self._repeats[wish.url, wish.body] > 1 or self._in_vain[wish.path] > 2
        is_content = self._is_prompted and wish.kind in DATA and wish.path not in self._failed_unprompted
        try:
            response = await self._fetch(wish)
        except Interrupted:
            self.is_interrupted = True
            return None
        except Exception as error:
            self._note_failure(wish, describe(error), is_content or not isinstance(error, PageSkipped))
            return None
        if response.status >= 400:
            is_passing = response.status >= 500 or response.status == 429
            self._note_failure(wish, describe_status(response), is_content or is_passing)
        elif notice := _notice_in(response):
            self._note_failure(wish, notice, is_grave=True)
            # Its script must not run.
            return None
        else:
            self.data_answers += wish.kind in DATA and not is_poll
        return response

    def _note_failure(self, wish: Wish, reason: str, is_grave: bool) -> None:
        if not self._is_prompted:
            self._failed_unprompted.add(wish.path)
        if wish.kind != "stylesheet":
            failure = f"the browser did not get {wish.path} ({reason})"
            (self.doubts if is_grave else self.hindrances).append(failure)


def _notice_in(response: Response) -> str | None:
    """A whole page, where data was asked for. A fragment that says "nothing found" is an answer."""
    if "html" in content_type_of(response) and b"<html" in response.body[:1024].lower():
        with suppress(PageTooComplex):
            return why_not_content(document_of(response))
    return None


async def _fulfil(route: Route, response: Response) -> None:
    await route.fulfill(status=response.status, headers=_headers_of(response), body=response.body)


def _headers_of(response: Response) -> dict[str, str]:
    return {
        name.decode("latin-1").lower(): (b"\n" if name == b"Set-Cookie" else b", ")
        .join(values)
        .decode("latin-1")
        for name, values in response.headers.items()
        if name.lower() not in _NOT_PASSED_ON
    }
