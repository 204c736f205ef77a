"""One page in the browser: waits for it, presses "show more" and scrolls, until nothing new comes."""

import asyncio
import time
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import JSHandle, Page

from moluch_crawler.browser.traffic import Traffic
from moluch_crawler.sources.journal.switches import CAROUSELS, NEXT_PAGE, PAGERS
from moluch_crawler.sources.reading import PageFailed

MOST_ROUNDS = 500
SCRIPT_SECONDS = 30
"""For one call into the page. A script that never yields would hold it for ever."""
RESTLESS_SECONDS = 60
"""For a page that keeps changing by itself, with no request under way."""
_MOST_IN_VAIN = 6
_QUIET_SECONDS = 0.15
_SCROLL_SECONDS = 0.6
_PRESS_SECONDS = 1.5
_BUSY_SECONDS = 5.0
_POLL_SECONDS = 0.05
_READER = files(__package__).joinpath("reader.js").read_text("utf-8")
_WORDING = {
    "more": (
        r"^[^\p{L}]*(?:(?:показать|загрузить|подгрузить|смотреть|посмотреть) "
        r"(?:ещ[её]|больше|вс[её]|остальн|следующ)|(?:show|load|view|see) (?:\d+ )?(?:more|all|older|next)"
        r"|(?:ещ[её]|больше|more|вс[её](?= стат)|all(?= article))(?: \d+)?"
        r"(?: (?:стат|публикац|выпуск|материал|article|paper|result|issue)\p{L}*)?[^\p{L}]*$)"
    ),
    "loading": r"^(?:ид[её]т )?(?:загрузка|загружа\p{L}+|loading)(?:(?: [\p{L} ]{1,25})?(?:\.\.\.|…))?$",
    "nextPage": NEXT_PAGE,
    "pagers": PAGERS,
    "carousels": CAROUSELS,
}


class Tab:
    """Playwright's `networkidle` never comes on a page that prefetches or polls, so it does its own waiting."""

    def __init__(self, traffic: Traffic, url: str) -> None:
        self._path = urlsplit(url).path.rstrip("/")
        self._traffic = traffic
        self._reader: JSHandle
        self._links = 0
        self._waits_for_spinner = True
        self.further_pages: list[str] = []
        """The listing's own, to which a press has led."""
        self.has_grown = False
        """Whether a press or a scroll has brought links."""

    async def unfold(self, page: Page, *, is_listing: bool) -> None:
        self._reader = await asyncio.wait_for(page.evaluate_handle(_READER, _WORDING), SCRIPT_SECONDS)
        await self._settle(_QUIET_SECONDS if is_listing else _PRESS_SECONDS, until_gain=False)
        if is_listing:
            at_first = self._links
            await self._exhaust()
            self.has_grown = self._links > at_first
            await self._call("finish", self._traffic.destinations)

    async def _exhaust(self) -> None:
        traffic = self._traffic
        traffic.note_prompt()
        in_vain = 0
        for _ in range(MOST_ROUNDS):
            # Counted first: the press's request may be answered before the call returns.
            before = traffic.data_answers, len(traffic.destinations), len(traffic.doubts)
            if in_vain < _MOST_IN_VAIN and await self._call("press", "more"):
                in_vain = 0 if await self._see_what_came(*before) else in_vain + 1
                continue
            await self._call("scroll")
            if not await self._settle(_SCROLL_SECONDS):
                if not await self._call("press", "tab"):
                    return
                await self._settle(_SCROLL_SECONDS)
            in_vain = 0
        self._traffic.doubts.append(f"it still grew after {MOST_ROUNDS} presses and scrolls")

    async def _see_what_came(self, answers: int, destinations: int, doubts: int) -> bool:
        traffic = self._traffic
        if await self._settle(_PRESS_SECONDS):
            return True
        led_to = traffic.destinations[destinations:]
        self.further_pages += [url for url in led_to if urlsplit(url).path.startswith(self._path)]
        was_answered = traffic.data_answers > answers or bool(led_to)
        await self._call("noteInVain", was_answered and len(traffic.doubts) == doubts)
        return False

    async def _settle(self, patience: float, *, until_gain: bool = True) -> bool:
        """Whether links were gained. `patience` is how long a page may be idle before it shows them."""
        traffic, before = self._traffic, self._links
        began = changed = time.monotonic()
        letters = None
        while not traffic.is_interrupted:
            seen = await self._call("look")
            now = time.monotonic()
            # A clock changes the text for ever, so only its growth counts.
            if seen["links"] > self._links or letters is None or seen["letters"] > letters + 20:
                changed, letters = now, seen["letters"]
                if seen["links"] > self._links:
                    traffic.note_gain()
                self._links = int(seen["links"])
            has_gained: bool = self._links > before
            idle = 0 if traffic.awaited else now - max(changed, traffic.last_heard)
            if until_gain and has_gained:
                needed = _QUIET_SECONDS
            else:
                needed = _BUSY_SECONDS if seen["isBusy"] and self._waits_for_spinner else patience
            if not traffic.awaited and now - max(began, traffic.last_heard) > RESTLESS_SECONDS:
                raise PageFailed(f"in the browser it has kept changing for {RESTLESS_SECONDS} s")
            if idle >= needed:
                # One that outlasts the wait is an ornament, or the mark of an endless list's end.
                self._waits_for_spinner &= needed < _BUSY_SECONDS
                return has_gained
            await asyncio.sleep(_POLL_SECONDS * (4 if traffic.awaited else 1))
        return False

    async def _call(self, name: str, argument: object = None) -> Any:
        call = self._reader.evaluate("(reader, [name, argument]) => reader[name](argument)", [name, argument])
        return await asyncio.wait_for(call, SCRIPT_SECONDS)
