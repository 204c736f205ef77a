"""The Scrapy scheduler that keeps its queue in the collection's database."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler
from twisted.python.failure import Failure
from w3lib.url import safe_url_string

from moluch_crawler.errors import PageError, PageSkipped
from moluch_crawler.extensions.responses import SAVED_COPY
from moluch_crawler.extensions.run import (
    PAGES_FAILED,
    PAGES_FETCHED,
    Run,
    RunComponent,
    page_finished,
    uses_collection,
)
from moluch_crawler.scheduler.failures import describe, status_for
from moluch_crawler.scheduler.leases import Lease
from moluch_crawler.scheduler.orders import order_for
from moluch_crawler.scheduler.requests import StoredRequests
from moluch_crawler.scheduler.topical import gather
from moluch_crawler.store.audits import save_audit
from moluch_crawler.store.connection import take_turns
from moluch_crawler.store.crawls import LEASE_SECONDS, Phase, save_crawl
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.visits import Visits
from moluch_crawler.utils.typed_json import Unstorable
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import tick

_POLL_SECONDS = 0.25
_RENEWAL_SECONDS = LEASE_SECONDS / 6
_RETRY_AFTER_MICROSECONDS = 10 * 60 * 10**6
"""In a long run, a page that failed this long before the end is tried once more."""
_WAKE_UP = Request("data:,", meta={"allow_offsite": True})
"""An engine that was given no request sleeps for five seconds, unless it is sent one."""


class DatabaseScheduler(RunComponent, BaseScheduler):
    """Leases pages from the queue, and acknowledges each in one transaction with its links and items."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.order = order_for(run)
        self.requests = StoredRequests(run, self.order)
        self.leases: set[Lease] = set()
        self._leases_per_site: Counter[str] = Counter()
        self._most_leases = run.settings.getint("CONCURRENT_REQUESTS") or 1_000
        self._most_per_site = max(1, run.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._ready: deque[Request] = deque()
        keeps_visits = run.hooks.keeps_visits or self.order.is_topical
        self._visits = Visits(run.database, run.crawl.id) if keeps_visits else None
        self._awaited_starts = {link.key for link in run.hooks.start_pages}
        """Nothing is fetched until `start()` has yielded these, so that the order does not depend on timing."""
        self._start_counts: Counter[str] = Counter()
        self._start_keys: list[str] = []
        self._has_start_finished: bool | None = None
        """Whether the spider's `start()` ran to its end. It is None while that is running."""
        self._has_retried = self._has_tested_site = False
        self._renewal: asyncio.Future[None] | None = None
        run.crawler.signals.connect(self._spider_idle, signals.spider_idle)
        run.crawler.signals.connect(self._spider_error, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if uses_collection(crawler):
            return super().from_crawler(crawler)
        return cast(Self, build_from_crawler(Scheduler, crawler))

    def open(self, spider: Spider) -> None:
        run = self.run
        with run.database.transaction() as connection:
            take_turns(connection, run.crawl.id)
            run.queue.release(own=False)
            self.order.open()
            run.hooks.open_queue()
            self.requests.open()
            save_crawl(run.database, run.crawl)
            save_audit(run.database, run.crawl.id, None)
            run.row.renew(run.fetched, run.stored)
        self._renewal = asyncio.ensure_future(self._renew_leases())

    def close(self, reason: str) -> None:
        if self._renewal:
            self._renewal.cancel()
        with self.run.stopping_on_error():
            self.run.items.save_start_items(is_whole=bool(self._has_start_finished))
            if reason == "finished" and self._has_start_finished:
                self.requests.end_pass()
            self.run.queue.release(own=True)

    def has_pending_requests(self) -> bool:
        """Return whether a page waits. Our own leases do not count, so that `_spider_idle` can end lost ones."""
        with self.run.stopping_on_error():
            return bool(self._ready) or (not self._awaited_starts and self.run.queue.has_pending())
        return True

    def enqueue_request(self, request: Request) -> bool:
        """Queue a start request, a retry or a redirect. A callback's requests are queued by `acknowledge`."""
        if request is _WAKE_UP:
            return True
        with self.run.stopping_on_error():
            if not (lease := request.meta.get("lease")):
                return self._enqueue_unleased(request)
            # A retry or a redirect keeps its lease, and goes first.
            if status := self._refuse_redirect(lease, request):
                self.acknowledge(lease, status)
            else:
                self._ready.appendleft(request)
                return True
        return False

    def next_request(self) -> Request | None:
        if self.run.is_stopping or self._awaited_starts:
            return None
        if not self._ready and len(self.leases) < self._most_leases:
            with self.run.stopping_on_error():
                self._lease_pages()
        return self._ready.popleft() if self._ready else None

    def acknowledge(self, lease: Lease, status: PageStatus, *, was_requested: bool = True) -> None:
        """End a lease: store the page's links, items and status in one transaction."""
        if lease not in self.leases:
            return
        run, page = self.run, lease.page
        self.leases.remove(lease)
        self._leases_per_site[page.site] -= 1
        if run.is_stopping and status.state is not State.DONE and page.via is not Via.START:
            # What stops the run is probably also what made the page fail.
            status = PageStatus(State.QUEUED)
        with self._stopping_on_any_error():
            self._complete_status(lease, status)
            with run.database.transaction():
                run.hooks.page_finished(page, status, lease.content)
                # The report's curves count a page's links as found at the moment when the page ends.
                now = tick()
                self._store_output(lease, status, now)
                run.queue.acknowledge(page, status, now)
            if status.state is State.FAILED:
                run.stats.inc_value(PAGES_FAILED)
            if (
                was_requested
                and not lease.is_saved_copy
                and status.state not in (State.QUEUED, State.DISALLOWED)
            ):
                run.stats.inc_value(PAGES_FETCHED)
            run.site_worked |= status.state is State.DONE and page.kind is run.hooks.content_kind
            run.crawler.signals.send_catch_log(page_finished, page=page, status=status)

    @contextmanager
    def _stopping_on_any_error(self) -> Iterator[None]:
        """Fail the run if a hook raises. Scrapy would only log it, and the crawl would hang or pass for complete."""
        try:
            with self.run.stopping_on_error():
                yield
        except Exception as error:
            logging.getLogger(__name__).exception("A spider's hook has failed")
            self.run.stop(
                f"The spider raised {describe(error)}. Correct that, and run again: nothing is lost."
            )

    def _enqueue_unleased(self, request: Request) -> bool:
        """Queue a start request, or one that a component has passed to the engine."""
        is_start = bool(request.meta.get("is_start_request"))
        try:
            page = self.requests.page_for(request, None, self._start_counts, is_start=is_start)
        except Unstorable as error:
            if is_start:
                self.run.fail(f"A start request is refused: {error}.")
            else:
                self._ready.append(request)
            return not is_start
        if page and page.key in self._awaited_starts:
            self._awaited_starts.remove(page.key)
        else:
            self._awaited_starts.clear()
        if page and is_start:
            self._start_keys.append(page.key)
        return page is not None and self.requests.enqueue([page]) > 0

    def _lease_pages(self) -> None:
        run = self.run
        # Where the sites are known and all busy, no query is needed.
        sites = ("any",) if run.hooks.leaves_sites else run.hooks.sites
        while not self._ready and not run.is_stopping and any(map(self._free_slots, sites)):
            self.order.update_ranks()
            pages = run.queue.lease(self._most_leases - len(self.leases), self._free_slots)
            if not pages:
                return
            self._ready.extend(filter(None, map(self._request_for, pages)))

    def _free_slots(self, site: str) -> int:
        return self._most_per_site - self._leases_per_site.get(site, 0)

    def _request_for(self, page: Page) -> Request | None:
        """Open a lease, and return its request. Return None if the page is out of scope, or a trap."""
        lease = Lease(self, page)
        self.leases.add(lease)
        self._leases_per_site[page.site] += 1
        if not self.run.hooks.should_fetch(page):
            self.acknowledge(lease, PageStatus(State.HELD), was_requested=False)
            return None
        try:
            meta = self.run.hooks.request_meta(page)
            request = self.run.hooks.prepare_request(page, self.requests.request_for(page))
        except (PageSkipped, ValueError) as error:
            self.acknowledge(lease, status_for(error), was_requested=False)
            return None
        lease.is_saved_copy = SAVED_COPY in meta
        request.headers.update(self._conditional_headers(page))
        request.meta.update(meta, lease=lease, depth=page.depth)
        if page.via is Via.START:
            request.meta["is_start_request"] = True
        request.errback = lease.wrap_errback(request.errback)
        return request

    def _conditional_headers(self, page: Page) -> dict[str, str]:
        is_refreshed = self.run.crawl.phase is Phase.REFRESHING and page.kind is not Kind.REQUEST
        if not (is_refreshed or page.kind in (Kind.INDEX, Kind.ISSUE) or page.journal_id):
            return {}
        headers = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        return {name: value for name, value in headers.items() if value}

    def _refuse_redirect(self, lease: Lease, request: Request) -> PageStatus | None:
        """Return the page's final status if a retry or a redirect must not be sent."""
        page, url = lease.page, request.url
        if url == safe_url_string(lease.final.url):
            return None
        if page.kind is Kind.REQUEST:
            # These are the tests of Scrapy's offsite middleware and duplicates filter.
            if self.requests.is_offsite(request):
                return PageStatus(State.SKIPPED, f"it redirects out of allowed_domains, to {url}")
            if request.dont_filter:
                return None
            target = self.requests.fingerprinted(request)
            is_known = any(other.final.key == target.key for other in self.leases if other is not lease)
        else:
            try:
                target = self.run.hooks.redirect_target(page, url)
            except PageError as error:
                return status_for(error)
            is_known = False
        if is_known or self.run.queue.is_another_page(target.key, page.key):
            if page.kind is not Kind.REQUEST:
                lease.found = [self.requests.page_for_link(replace(target, listed=False), page.depth + 1)]
            return PageStatus(State.ALIAS, alias_of=target.key)
        lease.final = target
        return None

    def _complete_status(self, lease: Lease, status: PageStatus) -> None:
        page = lease.page
        if status.http_status == 304 and not (self._conditional_headers(page) or page.kind is Kind.REQUEST):
            status.fail("HTTP 304, though the request was not conditional")
        elif status.http_status == 304:
            status.etag, status.last_modified = page.etag, page.last_modified
            status.warc_record = page.warc_record
        elif lease.has_dropped_item:
            # Otherwise a 304 would keep the article from a later run whose pipelines want it.
            status.forget_validators()
        if self.order.is_topical and page.via is not Via.START:
            status.score = -page.rank
        status.article_keys = [each.article_key for each in lease.items if each.article_key]

    def _store_output(self, lease: Lease, status: PageStatus, now: int) -> None:
        """Store the requests and items that the page's callback yielded, and the page's other URLs."""
        run, page, content = self.run, lease.page, lease.content
        if lease.found and page.request:
            self.requests.note_leading(page.request)
        self.requests.enqueue(lease.found, now)
        if lease.has_own_items:
            is_whole = status.state is State.DONE and status.http_status != 304 and not lease.is_errback
            run.items.save(page.id, lease.items, is_whole=is_whole)
        if status.state is State.DONE:
            status.url = lease.final.url
            for alias in filter(None, (lease.final, content.canonical if content else None)):
                if alias.key != page.key:
                    run.queue.add_alias(alias, page)
            if self._visits and content and page.kind not in (Kind.SITEMAP, Kind.REQUEST):
                links = [(link.key, link.text, link.context) for link in content.links]
                evidence = gather(content.title or "", content.text, links)
                self._visits.add(
                    page.key, page.via is Via.START, [link.url for link in content.links], evidence
                )

    def _spider_idle(self) -> None:
        with self._stopping_on_any_error():
            self._awaited_starts.clear()
            if self._has_start_finished is None:
                self._has_start_finished = True
            if self._has_start_finished:
                self.run.pages.retire_starts(but_not=self._start_keys)
            for lease in list(self.leases):
                self.acknowledge(lease, PageStatus(State.FAILED, "its request was dropped by a middleware"))
            if not self.run.queue.has_pending() and not self._refill():
                return
        self._wake_engine()
        raise DontCloseSpider

    def _refill(self) -> bool:
        """Queue more work on an empty queue. Return False if the crawl is finished."""
        run = self.run
        pages = (self.requests.page_for(request, None, Counter()) for request in run.hooks.idle_requests())
        self.requests.enqueue(list(filter(None, pages)))
        if run.queue.has_pending():
            return True
        # Failed pages come last, so that a few bad ones never hold up the rest.
        if not self._has_retried and run.hooks.retries_failed_pages():
            self._has_retried = True
            if run.pages.requeue_failed(max(run.started_at, tick() - _RETRY_AFTER_MICROSECONDS)):
                return True
        # A page that was given up, and has failed once more, does not fail the run.
        run.pages.give_up()
        if not self._has_tested_site and run.hooks.doubts_the_site():
            self._has_tested_site = True
            if run.pages.requeue_one_good(run.hooks.content_kind):
                return True
        return run.hooks.before_finishing()

    def _spider_error(self, failure: Failure, response: Response | None) -> None:
        if response is None and failure.value:
            self._has_start_finished = False
            self.run.fail(
                f"The spider's start() raised {describe(failure.value)}. Correct that, and run again."
            )

    async def _renew_leases(self) -> None:
        """Renew our leases, take over those of dead workers, and look for pages that other workers queue."""
        run, renewed = self.run, time.monotonic()
        while not run.is_stopping:
            await asyncio.sleep(_POLL_SECONDS)
            if time.monotonic() - renewed >= _RENEWAL_SECONDS:
                renewed = time.monotonic()
                with run.stopping_on_error():
                    run.row.renew(run.fetched, run.stored)
                    run.queue.release(own=False)
            if run.database.is_shared:
                self._wake_engine()

    def _wake_engine(self) -> None:
        if self.run.crawler.engine.spider is not None:
            self.run.crawler.engine.crawl(_WAKE_UP)
