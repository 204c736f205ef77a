"""Which of a spider's own requests are one, and which are sent again.

A round is one way through the crawl, from its start requests; a kill does not end it. A later round sends again the
start requests, those with `dont_filter`, and those whose callback has ever yielded a request. So it finds what is new,
and does not fetch again the pages that only give items.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object

from moluch_crawler.addresses.base import Address, Kind, site_of
from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.orders import Order
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.frontier.requests import RequestCodec
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.contract import Source
from moluch_crawler.store.crawls import Crawl, Mode, Phase
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.items import Items
from moluch_crawler.store.marks import Marks
from moluch_crawler.store.pages import Target
from moluch_crawler.store.tables import Via
from moluch_crawler.values.clock import tick

_RANKS_A_PRIORITY = 2.0**52
"""More than any order's ranks span."""


@dataclass(eq=False)
class OwnRequests(Component):
    crawler: Crawler
    job: Job
    database: Database
    crawl: Crawl
    mode: Mode
    frontier: Frontier
    order: Order
    source: Source
    items: Items
    outcome: Outcome
    control: Control

    def __post_init__(self) -> None:
        settings, spider = self.crawler.settings, self.crawler.spider
        assert spider
        self.codec = RequestCodec(spider)
        self._round_began = 0
        self._marks = Marks(self.database, self.crawl.id, "round")
        self._leading: set[str] = set()
        self._filters = load_object(settings["DUPEFILTER_CLASS"]) is not BaseDupeFilter
        self._depth_priority = settings.getint("DEPTH_PRIORITY")

    def begin(self) -> None:
        if self.mode in (Mode.UPDATES, Mode.REFRESHES):
            self._marks.set({"began": tick()})
        began, leading = self._marks.get("began", "leading callbacks")
        self._round_began, self._leading = began or 0, set(leading or ())

    def end_round(self) -> None:
        """A request with a fresh token, or an item that has moved down a list, has left its earlier copy behind."""
        if self._round_began:
            is_whole = not (self.outcome.failed or self.control.abandoned or self.source.reads_pages)
            self.items.retire(
                self._round_began, only_copies=not (is_whole and self.crawl.phase is Phase.REFRESHING)
            )

    def address_of(self, request: Request, parent: int = 0, siblings: Counter[str] | None = None) -> Address:
        """One with `dont_filter` is told from its like by its parent page, its values, and its place among `siblings`.

        A start request's values may hold the time of the run, and so do not count. Raises Unstorable.
        """
        key = f"request {self.crawler.request_fingerprinter.fingerprint(request).hex()}"
        if siblings is not None and (request.dont_filter or not self._filters):
            if parent:
                packed = self.codec.pack(request)
                values = json.dumps([packed.get(name) for name in ("callback", "cb_kwargs", "meta")])
                key = f"{key} {parent} {hashlib.sha256(values.encode()).hexdigest()[:16]}"
            siblings[key] += 1
            key = f"{key} {siblings[key]}"
        return Address(request.url, key, site_of(request.url), Kind.REQUEST)

    def target_of(self, request: Request, address: Address, depth: int, via: Via = Via.LINK) -> Target:
        """Raises Unstorable."""
        priority = request.priority - depth * self._depth_priority
        rank = self.order.ranks(1)[0] - priority * _RANKS_A_PRIORITY
        return Target(address, depth, via, rank=rank, request=self.codec.pack(request))

    def is_offsite(self, request: Request) -> bool:
        allowed = getattr(self.crawler.spider, "allowed_domains", None)
        if not allowed or request.dont_filter or request.meta.get("allow_offsite"):
            return False
        host = f".{urlparse_cached(request).hostname}"
        if is_offsite := not any(host.endswith(f".{domain}".lower()) for domain in allowed):
            self.crawler.stats.inc_value("offsite/filtered")
        return is_offsite

    def note_leading(self, request: Any) -> None:
        """The stored request's callback has yielded a request."""
        if (callback := _callback_of(request)) not in self._leading:
            self._leading |= {callback, *(self._marks.get("leading callbacks")[0] or ())}
            self._marks.set({"leading callbacks": sorted(self._leading)})

    def queue(self, targets: Sequence[Target]) -> int:
        """Returns how many more pages are queued for it."""
        is_refresh = self.crawl.phase is Phase.REFRESHING
        retries_given_up = self.job.arguments.refresh == "failed" or (is_refresh and self.source.reads_pages)
        with self.database.transaction():
            queued = self.frontier.add(targets)
            for target in targets if self._round_began else ():
                even_if_read = target.address.kind is Kind.REQUEST and (
                    is_refresh
                    or target.via is Via.START
                    or target.request.get("dont_filter")
                    or _callback_of(target.request) in self._leading
                )
                queued += self.frontier.ask_again(
                    target, self._round_began, even_if_read=even_if_read, even_if_given_up=retries_given_up
                )
                if not even_if_read:
                    self.items.confirm(target.address.key)
        return queued


def _callback_of(request: Any) -> str:
    """All of a CrawlSpider's rules have one callback."""
    return f"{request.get('callback')} {request.get('meta', {}).get('rule')}"
