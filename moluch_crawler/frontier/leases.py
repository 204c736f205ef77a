"""The open leases, and how each ends.

Scrapy has no hook for "this request is wholly processed". So a lease ends when the spider's output has ended, and
all of its items have come out of the pipelines.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from scrapy import Request
from scrapy.crawler import Crawler
from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Kind
from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.orders import Order
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.crawl.signals import page_ended
from moluch_crawler.frontier.failures import describe
from moluch_crawler.frontier.given import GivenItems
from moluch_crawler.frontier.lease import Lease
from moluch_crawler.frontier.own_requests import OwnRequests
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.plan import Plan
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.store.crawls import Crawl, Phase
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.visits import Visits
from moluch_crawler.topical import gather
from moluch_crawler.values.clock import tick

_LONGEST_ALIAS_CHAIN = 20


@dataclass(eq=False)
class Leases(Component):
    crawler: Crawler
    job: Job
    outcome: Outcome
    control: Control
    database: Database
    crawl: Crawl
    frontier: Frontier
    plan: Plan
    order: Order

    def __post_init__(self) -> None:
        self.own_requests = OwnRequests.from_crawler(self.crawler)
        self.given = GivenItems.from_crawler(self.crawler)
        self.open: set[Lease] = set()
        self.per_site: Counter[str] = Counter()
        keeps_visits = self.plan.keeps_visits or self.order.is_topical
        self._visits = Visits(self.database, self.crawl.id) if keeps_visits else None

    def request_for(self, page: Page) -> Request | None:
        """None if the page has turned out to be out of scope, or a trap."""
        address = page.address
        lease = Lease(self, page, address)
        self.open.add(lease)
        self.per_site[address.site] += 1
        is_wanted = self.plan.wants(address.site, address.issue, page.depth, page.year, address.kind)
        ending = self.plan.refuses(page) if is_wanted else Ending(State.HELD)
        if ending:
            self.end(lease, ending, was_asked=False)
            return None
        try:
            if page.request:
                request = self.own_requests.codec.unpack(page.request)
            else:
                request = Request(address.url, dont_filter=True)
        except ValueError as error:
            self.end(lease, Ending(State.FAILED, describe(error)), was_asked=False)
            return None
        request.headers.update(self._validators(page))
        request.meta.update(self.plan.meta_for(page), lease=lease, depth=page.depth)
        if page.via is Via.START:
            request.meta["is_start_request"] = True
        request.errback = lease.errback_in_place_of(request.errback)
        return request

    def follows(self, lease: Lease, request: Request) -> bool:
        """Whether a retry or a redirect goes on. If not, the lease has ended."""
        page, url = lease.page, request.url
        if url == safe_url_string(lease.final.url):
            return True
        if page.address.kind is Kind.REQUEST:
            return self._follows_own(lease, request)
        to = self.plan.locate_redirect(page, url)
        ending = self.plan.refuses_redirect(page, url, to)
        if to and not ending:
            if to.key == page.address.key or not self._is_read_elsewhere(to.key, page.address.key):
                lease.final = to
                return True
            lease.links = [PageLink(to)]
            ending = Ending(State.ALIAS, to.key)
        assert ending
        self.end(lease, ending)
        return False

    def unseen(self, lease: Lease, links: list[PageLink]) -> list[PageLink]:
        """The links that are news to the frontier."""
        with self.control.stopping_on_error():
            self.plan.tell_apart(links)
            depth, is_known, is_match = (
                lease.page.depth + 1,
                self.frontier.is_surely_known,
                self.plan.is_match,
            )
            doubtful = [
                link
                for link in links
                if not is_known(link.address.key, depth, tells_more=bool(link.listed or is_match(link)))
            ]
            return list(compress(doubtful, self.frontier.would_change(self._targets(lease, doubtful))))
        return links

    def end(self, lease: Lease, ending: Ending, *, was_asked: bool = True) -> None:
        if lease not in self.open:
            return
        self.open.remove(lease)
        outcome, page = self.outcome, lease.page
        self.per_site[page.address.site] -= 1
        if self.control.is_stopping and ending.state is not State.DONE and page.via is not Via.START:
            # Whatever stops the run is likely what failed the page.
            ending = Ending(State.QUEUED)
        with self.control.stopping_on_error():
            self._store(lease, ending)
            outcome.failed += ending.state is State.FAILED
            outcome.fetched += was_asked and ending.state not in (State.QUEUED, State.DISALLOWED)
            outcome.site_worked |= ending.state is State.DONE and page.address.kind is self.plan.content
            self.plan.ended(page, ending)
            self.crawler.signals.send_catch_log(page_ended, page=page, ending=ending)

    def _follows_own(self, lease: Lease, request: Request) -> bool:
        """As Scrapy's filters would have it."""
        own_key, to = lease.page.address.key, self.own_requests.address_of(request)
        if self.own_requests.is_offsite(request):
            self.end(lease, Ending(State.SKIPPED, f"it redirects out of allowed_domains, to {request.url}"))
            return False
        if not request.dont_filter:
            is_on_its_way = any(other.final.key == to.key for other in self.open if other is not lease)
            if is_on_its_way or self._is_read_elsewhere(to.key, own_key):
                self.end(lease, Ending(State.ALIAS, to.key))
                return False
            lease.final = to
        return True

    def _store(self, lease: Lease, ending: Ending) -> None:
        """The page's links, its items and its end, in one transaction."""
        page, reading, now = lease.page, lease.reading or Reading(), tick()
        if ending.status == 304 and not (self._validators(page) or page.address.kind is Kind.REQUEST):
            ending.state, ending.reason = State.FAILED, "HTTP 304, though the page was asked for whole"
        elif ending.status == 304:
            ending.etag, ending.last_modified = page.etag, page.last_modified
        elif lease.was_dropped:
            # Or a 304 would keep the article from a later run that wants it.
            ending.etag = ending.last_modified = None
        if self.order.is_topical and page.via is not Via.START:
            ending.score = -page.rank
        ending.article_keys = [each.article_key for each in lease.given if each.article_key]
        with self.database.transaction():
            self.plan.judge(page, ending, reading)
            targets = self._targets(lease, self.plan.links_to_follow(page, reading, lease.links))
            for target, rank in zip(targets, self.order.ranks(len(targets)), strict=True):
                target.rank = rank
            self.frontier.add(targets, now)
            if lease.requests or lease.has_own_items:
                self._store_own(lease, ending)
            if ending.state is State.DONE:
                ending.url = lease.final.url
                for alias in filter(None, (lease.final, reading.canonical)):
                    if alias.key != page.address.key:
                        self.frontier.add_alias(alias, page.address.key, page.depth)
                if self._visits and lease.reading and page.address.kind is not Kind.SITEMAP:
                    self._visit(self._visits, page, reading)
            self.frontier.end(page, ending, now)

    def _store_own(self, lease: Lease, ending: Ending) -> None:
        """What the spider's own callback gave."""
        own, request = self.own_requests, lease.page.request
        if lease.requests and request:
            own.note_leading(request)
        for target in lease.requests:
            address = target.address
            target.wanted = self.plan.wants(address.site, address.issue, target.depth, None, address.kind)
        own.queue(lease.requests)
        is_whole = ending.state is State.DONE and ending.status != 304 and not lease.is_of_errback
        self.given.keep(lease.page.id, lease.given, is_whole=is_whole)

    def _validators(self, page: Page) -> dict[str, str]:
        if self.crawl.phase is not Phase.REFRESHING or page.address.kind is Kind.REQUEST:
            return {}
        validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        return {name: value for name, value in validators.items() if value}

    def _visit(self, visits: Visits, page: Page, reading: Reading) -> None:
        links = [(link.address.key, link.text, link.context) for link in reading.links]
        evidence = gather(reading.title or "", reading.text, links)
        visits.add(page.address.key, page.via is Via.START, [link.url for link in reading.links], evidence)

    def _targets(self, lease: Lease, links: Sequence[PageLink]) -> list[Target]:
        depth, wants = lease.page.depth + 1, self.plan.wants
        return [
            Target(
                link.address,
                depth,
                Via.LINK,
                link.listed,
                link.text or None,
                wanted=is_match is not False and wants(link.address.site, link.address.issue, depth),
                teaser=link.teaser or None,
                is_match=is_match,
            )
            for link, is_match in zip(links, map(self.plan.is_match, links), strict=True)
        ]

    def _is_read_elsewhere(self, key: str, own_key: str) -> bool:
        """An alias that leads back to the redirected page is no other page: follow it, loop or not."""
        for _ in range(_LONGEST_ALIAS_CHAIN):
            row = self.frontier.known([key]).get(key)
            if row is None or key == own_key:
                return False
            if row.state != State.ALIAS:
                return True
            key = row.reason
        return False
