"""Turns Scrapy's requests into rows of the queue and back, and decides which ones a later run sends again.

A harvest pass is one way through the crawl from its start requests, and a kill does not end it. A later pass sends
again the start requests, those with `dont_filter`, and those whose callback has ever yielded a request. So it finds
what is new, and does not fetch again the pages that only give items.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object
from scrapy.utils.request import request_from_dict

from moluch_crawler.extensions.run import Run
from moluch_crawler.scheduler.orders import BreadthFirst
from moluch_crawler.store.crawls import CrawlState, Mode, Phase
from moluch_crawler.store.pages import Page
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.typed_json import Unstorable, loaded_class, pack, path_of, unpack
from moluch_crawler.utils.urls import Kind, PageLink, site_of
from moluch_crawler.utils.values import tick

PAGE_LINK = "page_link"
"""The meta key under which a spider gives the `PageLink` that a request is for."""
RULE_CALLBACK = "rule_callback"
"""The meta key of the name of a rule's callback. A name stays right if the rules change; a position would not."""

_RANKS_PER_PRIORITY = 2.0**52
"""This is more than the ranks of any order span, so that a request's priority always decides first."""


class StoredRequests:
    """Puts a spider's requests into the queue."""

    def __init__(self, run: Run, order: BreadthFirst) -> None:
        assert run.crawler.spider
        self._run, self._order = run, order
        self._codec = RequestCodec(run.crawler.spider)
        self._state = CrawlState(run.database, run.crawl.id, "round")
        self._pass_began = 0
        self._leading: set[str] = set()
        """The callbacks that have yielded a request."""
        self._filters_duplicates = load_object(run.settings["DUPEFILTER_CLASS"]) is not BaseDupeFilter
        self._depth_priority = run.settings.getint("DEPTH_PRIORITY")

    def open(self) -> None:
        """Begin a new harvest pass, or continue the one that is unfinished."""
        if self._run.mode in (Mode.UPDATES, Mode.REFRESHES):
            self._state.set({"began": tick()})
        began, leading = self._state.get("began", "leading callbacks")
        self._pass_began, self._leading = began or 0, set(leading or ())

    def end_pass(self) -> None:
        """Mark items as outdated that this pass yielded from another page, or in a full refresh not at all."""
        run = self._run
        if self._pass_began:
            is_whole = not (run.failed or run.abandoned) and run.hooks.content_kind is Kind.REQUEST
            is_full_refresh = is_whole and run.crawl.phase is Phase.REFRESHING
            run.items.mark_outdated(self._pass_began, only_copies=not is_full_refresh)

    def page_for(
        self, request: Request, parent: Page | None, siblings: Counter[str], *, is_start: bool = False
    ) -> Page | None:
        """Return the row to queue for a request, or None if it is offsite. Raise Unstorable if it cannot be stored.

        `siblings` counts the requests that the same callback has yielded before this one.
        """
        link = self._run.hooks.link_of(request)
        is_plain = link is not None and _is_plain(request, is_start)
        if not is_plain and self.is_offsite(request):
            return None
        if isinstance(link, Page):
            page = replace(link, is_wanted=self._run.hooks.should_fetch(link))
        else:
            depth = parent.depth + 1 if parent else int(link is not None and not is_start)
            link = link or self.fingerprinted(request, parent.id if parent else 0, siblings)
            page = self.page_for_link(link, depth, Via.START if is_start else Via.LINK)
        if not is_plain:
            page.request = self._codec.pack(request)
            page.rank = (page.depth * self._depth_priority - request.priority) * _RANKS_PER_PRIORITY
        return page

    def page_for_link(self, link: PageLink, depth: int, via: Via = Via.LINK) -> Page:
        """Return the row to queue for a link."""
        page = Page.of(link, depth=depth, via=via)
        page.is_wanted = via is Via.START or self._run.hooks.should_fetch(page)
        return page

    def request_for(self, page: Page) -> Request:
        """Return the request for a leased page. Raise ValueError if the spider no longer has its callback."""
        return self._codec.unpack(page.request) if page.request else Request(page.url, dont_filter=True)

    def fingerprinted(
        self, request: Request, parent: int = 0, siblings: Counter[str] | None = None
    ) -> PageLink:
        """Identify a request by Scrapy's request fingerprinter.

        Requests with `dont_filter` are told apart by their parent page, their values and their position among
        `siblings`. A start request's values do not count, because they may hold the time of the run.
        """
        key = f"request {self._run.crawler.request_fingerprinter.fingerprint(request).hex()}"
        if siblings is not None and (request.dont_filter or not self._filters_duplicates):
            if parent:
                packed = self._codec.pack(request)
                values = json.dumps([packed.get(name) for name in ("callback", "cb_kwargs", "meta")])
                key = f"{key} {parent} {hashlib.sha256(values.encode()).hexdigest()[:16]}"
            siblings[key] += 1
            key = f"{key} {siblings[key]}"
        return PageLink(request.url, key, site_of(request.url), Kind.REQUEST)

    def is_offsite(self, request: Request) -> bool:
        """Return whether the request leaves the spider's `allowed_domains`."""
        allowed = getattr(self._run.crawler.spider, "allowed_domains", None)
        if not allowed or request.dont_filter or request.meta.get("allow_offsite"):
            return False
        host = f".{urlparse_cached(request).hostname}"
        if is_offsite := not any(host.endswith(f".{domain}".lower()) for domain in allowed):
            self._run.stats.inc_value("offsite/filtered")
        return is_offsite

    def note_leading(self, stored_request: Any) -> None:
        """Remember that the callback of a stored request has yielded a request."""
        if (callback := _callback_of(stored_request)) not in self._leading:
            self._leading |= {callback, *(self._state.get("leading callbacks")[0] or ())}
            self._state.set({"leading callbacks": sorted(self._leading)})

    def enqueue(self, pages: Sequence[Page], found_at: int | None = None) -> int:
        """Rank the pages in the order given, and queue those that are new or due again. Return how many."""
        if not pages:
            return 0
        run = self._run
        for page, rank in zip(pages, self._order.ranks(len(pages)), strict=True):
            if page.kind is Kind.REQUEST:
                # As in Scrapy's own LIFO queue, the request that was yielded last goes first.
                page.rank += self._order.ranks(1)[0]
            else:
                page.rank += self._order.start_rank if page.via is Via.START else rank
        with run.database.transaction():
            return run.queue.add(pages, found_at) + sum(map(self._requeue_if_due, pages))

    def _requeue_if_due(self, page: Page) -> int:
        run = self._run
        if page.via is Via.START and page.kind is not Kind.REQUEST:
            read_before = 0 if page.kind is Kind.ARTICLE else self._pass_began
            return run.pages.requeue_start(page, failed_before=run.started_at, read_before=read_before)
        if not (page.request and self._pass_began):
            return 0
        even_if_read = page.kind is Kind.REQUEST and (
            run.crawl.phase is Phase.REFRESHING
            or page.via is Via.START
            or page.request.get("dont_filter")
            or _callback_of(page.request) in self._leading
        )
        if not even_if_read:
            run.items.confirm(page.key)
        is_site_refresh = run.crawl.phase is Phase.REFRESHING and run.hooks.content_kind is not Kind.REQUEST
        even_if_given_up = is_site_refresh or run.hooks.refresh == "failed"
        return run.queue.requeue(
            page, self._pass_began, even_if_read=even_if_read, even_if_given_up=even_if_given_up
        )


def _callback_of(stored_request: Any) -> str:
    # All the rules of a CrawlSpider share one callback, and `meta` says which rule it is.
    meta = stored_request.get("meta", {})
    return f"{stored_request.get('callback')} {meta.get(RULE_CALLBACK, meta.get('rule'))}"


def _is_plain(request: Request, is_start: bool) -> bool:
    """Return whether the URL says everything about the request, so that nothing else need be stored."""
    return (
        type(request) is Request
        and request.method == "GET"
        and not (request.callback or request.errback or request.cb_kwargs or request.body or request.cookies)
        and not (request.priority or request.flags or (request.dont_filter and not is_start))
        and request.meta.keys() <= _TEMPORARY_META
        and request.headers.keys() <= {b"Referer"}
    )


# Sending a request leaves these in its meta, and a spider may pass them on with `meta=response.meta`.
_TEMPORARY_META = frozenset(
    {
        "lease",
        "is_start_request",
        PAGE_LINK,
        "depth",
        "download_latency",
        "fetched_at",
        "sent_at",
        "free_retries",
        "has_timed_out",
        "waited_for_retry",
        "_auth_proxy",
        "_scheme_proxy",
    }
)
_DEFAULTS = {name: getattr(Request("data:,"), name) for name in Request.attributes}


class RequestCodec:
    """Turns a request into JSON and back, with all that a later process needs to send it."""

    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._proxies: dict[str, str] = {}
        """Their passwords are not stored. A later run learns them from the spider's start requests."""

    def pack(self, request: Request) -> dict[str, Any]:
        """Return the request as JSON, or raise Unstorable."""
        fields = {name: getattr(request, name) for name in request.attributes}
        fields["meta"] = self._lasting_meta(request.meta)
        # In place of the spider's errback, a request that was sent has the lease's.
        fields["errback"] = getattr(request.errback, "of_spider", request.errback)
        fields["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in values]
            for name, values in request.headers.items()
            if name != b"Proxy-Authorization"
        }
        try:
            for role in ("callback", "errback"):
                fields[role] = fields[role] and self._name_of(fields[role], role)
            changed = {name: value for name, value in fields.items() if value != _DEFAULTS.get(name, ...)}
            data = {name: pack(value, name) for name, value in changed.items()}
        except Unstorable as error:
            raise Unstorable(f"the request for {request.url} cannot be queued: its {error}") from None
        return data if type(request) is Request else data | {"class": path_of(type(request))}

    def unpack(self, data: dict[str, Any]) -> Request:
        """Rebuild a request, or raise ValueError if the spider no longer has its callback."""
        fields = unpack(data)
        fields["headers"] = {
            name: [value.encode("latin-1") for value in values]
            for name, values in fields.get("headers", {}).items()
        }
        if proxy := self._proxies.get(str(fields.get("meta", {}).get("proxy"))):
            fields["meta"]["proxy"] = proxy
        own_class = loaded_class(data.get("class", ""))
        if own_class and issubclass(own_class, Request):
            fields["_class"] = own_class
        return request_from_dict(fields, spider=self._spider)

    def _name_of(self, method: Any, role: str) -> str:
        if not (name := method_name(self._spider, method)):
            shown = getattr(method, "__name__", type(method).__name__)
            raise Unstorable(f"{role} {shown} is no method of the spider (pass values in cb_kwargs)")
        return name

    def _lasting_meta(self, meta: dict[str, Any]) -> dict[str, Any]:
        lasting = {name: value for name, value in meta.items() if name not in _TEMPORARY_META}
        if "sent_at" in meta:
            lasting.pop("download_slot", None)
        if isinstance(proxy := meta.get("proxy"), str):
            with suppress(ValueError):
                parts = urlsplit(proxy if "//" in proxy else f"//{proxy}")
                if parts.password is not None:
                    lasting["proxy"] = proxy.replace(f":{parts.password}@", "@", 1)
                    self._proxies[lasting["proxy"]] = proxy
        return lasting


def method_name(spider: Spider, method: Any) -> str:
    """Return the name under which the spider has a method, or an empty string if it has none."""
    name = getattr(method, "__name__", "")
    if getattr(spider, name, None) == method:
        return name
    # A decorator may have hidden its name.
    return next((each for each in dir(spider) if getattr(spider, each, None) == method), "")
