"""The open leases, and how each ends.

Scrapy has no hook for "this request is wholly processed". So a lease ends when the spider's output and all of
its items have come out of the pipelines, or at the first failure; whichever comes first wins.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.exceptions import DropItem
from scrapy.http import Response
from twisted.python.failure import Failure
from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.clock import tick
from moluch_crawler.download.private import PUBLIC_ONLY
from moluch_crawler.frontier.failures import describe, ending_for
from moluch_crawler.frontier.orders import Order
from moluch_crawler.frontier.plan import Plan
from moluch_crawler.identity import identify
from moluch_crawler.pipelines.drops import Duplicate, Rejected, Unsaved
from moluch_crawler.run import Run
from moluch_crawler.signals import page_ended
from moluch_crawler.spiders.pages import Notes, PageLink
from moluch_crawler.spiders.sitemaps import MAX_SITEMAP_BYTES, locate_sitemap, must_be_public
from moluch_crawler.store.crawls import Phase
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.visits import Visits
from moluch_crawler.topical.evidence import gather

_SITEMAP_META = {"sitemap": True, "download_maxsize": MAX_SITEMAP_BYTES, "download_timeout": 120}
_LONGEST_ALIAS_CHAIN = 20


@dataclass(slots=True, eq=False)
class Lease:
    leases: "Leases"
    page: Page
    final: Address
    """Where redirects have led so far."""
    ending: Ending = field(default_factory=lambda: Ending(State.DONE))
    notes: Notes | None = None
    """Set when the spider's output has ended."""
    links: list[PageLink] = field(default_factory=list)
    items_in_pipelines: int = 0
    was_dropped: bool = False

    def unseen(self, links: list[PageLink]) -> list[PageLink]:
        return self.leases.unseen(self, links)


class Leases:
    def __init__(self, run: Run, frontier: Frontier, plan: Plan, order: Order) -> None:
        self._run = run
        self._frontier = frontier
        self._plan = plan
        self._order = order
        self._visits = Visits(run.database, run.crawl.id) if plan.keeps_visits or order.is_topical else None
        self.open: set[Lease] = set()
        self.per_site: Counter[str] = Counter()
        connect = run.crawler.signals.connect
        connect(self._item_scraped, signals.item_scraped)
        connect(self._item_dropped, signals.item_dropped)
        connect(self._item_error, signals.item_error)

    def request_for(self, page: Page) -> Request | None:
        """None if the page has turned out to be out of scope, or a trap."""
        address = page.address
        lease = Lease(self, page, address)
        self.open.add(lease)
        self.per_site[address.site] += 1
        is_wanted = self._plan.wants(address.site, address.issue, page.depth, page.year)
        if ending := self._plan.refuses(page) if is_wanted else Ending(State.HELD):
            self.end(lease, ending, was_asked=False)
            return None
        meta = {"lease": lease, "unseen": lease.unseen, "depth": page.depth}
        if address.kind is Kind.SITEMAP:
            meta |= _SITEMAP_META | {PUBLIC_ONLY: must_be_public(address)}
        try:
            return Request(
                address.url,
                headers=self._validators(page),
                meta=meta,
                errback=self._errback,
                dont_filter=True,
            )
        except ValueError as error:
            self.end(lease, Ending(State.FAILED, describe(error)), was_asked=False)
            return None

    def follows(self, lease: Lease, url: str) -> bool:
        """Whether a retry or a redirect goes on. If not, the lease has ended."""
        page, spider = lease.page, self._run.spider
        if url == safe_url_string(lease.final.url):
            return True
        if page.address.kind is Kind.SITEMAP:
            to = locate_sitemap(url, page.address)
        else:
            to = spider.locate(url) or (spider.locate_start(url) if page.address.kind is Kind.INDEX else None)
        ending = self._plan.refuses_redirect(page, url, to)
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
        with self._run.stopping_on_error():
            changes = self._frontier.would_change(self._targets(lease, links)) if links else []
            return [link for link, is_change in zip(links, changes, strict=True) if is_change]
        return links

    def read(self, lease: Lease, response: Response, notes: Notes) -> None:
        """The spider's output has ended well."""
        lease.notes = notes
        ending = lease.ending
        ending.status, ending.title = response.status, notes.title
        ending.etag, ending.last_modified = (
            _validator(response, "ETag"),
            _validator(response, "Last-Modified"),
        )
        if not lease.items_in_pipelines:
            self.end(lease, ending)

    def end(self, lease: Lease, ending: Ending, *, was_asked: bool = True) -> None:
        if lease not in self.open:
            return
        self.open.remove(lease)
        run, page = self._run, lease.page
        self.per_site[page.address.site] -= 1
        if run.is_stopping and ending.state is not State.DONE and page.via is not Via.START:
            # Whatever stops the run is likely what failed the page.
            ending = Ending(State.QUEUED)
        with run.stopping_on_error():
            self._store(lease, ending)
            run.failed += ending.state is State.FAILED
            run.fetched += was_asked and ending.state not in (State.QUEUED, State.DISALLOWED)
            run.site_worked |= ending.state is State.DONE and page.address.kind is self._plan.content
            run.crawler.signals.send_catch_log(page_ended, page=page, ending=ending)

    def _store(self, lease: Lease, ending: Ending) -> None:
        """The page's links and its end, in one transaction."""
        page, notes, now = lease.page, lease.notes or Notes(), tick()
        if ending.status == 304 and not self._validators(page):
            ending.state, ending.reason = State.FAILED, "HTTP 304, though the page was asked for whole"
        elif ending.status == 304:
            ending.etag, ending.last_modified = page.etag, page.last_modified
        elif lease.was_dropped:
            # Or a 304 would keep the article from a later run that wants it.
            ending.etag = ending.last_modified = None
        if self._order.is_topical and page.via is not Via.START:
            ending.score = -page.rank
        with self._run.database.transaction():
            self._plan.judge(page, ending, notes)
            targets = self._targets(lease, lease.links)
            for target, rank in zip(targets, self._order.ranks(len(targets)), strict=True):
                target.rank = rank
            self._frontier.add(targets, now)
            if ending.state is State.DONE:
                ending.url = lease.final.url
                for alias in filter(None, (lease.final, notes.canonical)):
                    if alias.key != page.address.key:
                        self._frontier.add_alias(alias, page.address.key, page.depth)
                if self._visits and lease.notes and page.address.kind is not Kind.SITEMAP:
                    self._visit(self._visits, page, notes)
            self._frontier.end(page, ending, now)

    def _validators(self, page: Page) -> dict[str, str]:
        if self._run.crawl.phase is not Phase.REFRESHING:
            return {}
        validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        return {name: value for name, value in validators.items() if value}

    def _visit(self, visits: Visits, page: Page, notes: Notes) -> None:
        links = [(link.address.key, link.text, link.context) for link in notes.links]
        evidence = gather(notes.title or "", notes.text(), links)
        visits.add(page.address.key, page.via is Via.START, [link.url for link in notes.links], evidence)

    def _targets(self, lease: Lease, links: Sequence[PageLink]) -> list[Target]:
        depth, wants = lease.page.depth + 1, self._plan.wants
        return [
            Target(
                link.address,
                depth,
                Via.LINK,
                link.listed,
                link.text or None,
                0.0,
                wants(link.address.site, link.address.issue, depth),
            )
            for link in links
        ]

    def _is_read_elsewhere(self, key: str, own_key: str) -> bool:
        """An alias that leads back to the redirected page is no other page: follow it, loop or not."""
        for _ in range(_LONGEST_ALIAS_CHAIN):
            row = self._frontier.known([key]).get(key)
            if row is None or key == own_key:
                return False
            if row.state != State.ALIAS:
                return True
            key = row.reason
        return False

    def _errback(self, failure: Failure) -> None:
        assert failure.value is not None
        self.end(failure.request.meta["lease"], ending_for(failure.value))  # type: ignore[attr-defined]

    def _item_scraped(self, item: Any, response: Response | None) -> None:
        self._item_left(response, item)

    def _item_dropped(self, item: Any, response: Response | None, exception: DropItem) -> None:
        if isinstance(exception, Rejected):
            self._item_left(
                response, None, Ending(State.FAILED, str(exception), rejected=ItemAdapter(item).asdict())
            )
        elif isinstance(exception, Unsaved):
            self._item_left(response, None, Ending(State.QUEUED))
        else:
            # A drop by a user's own pipeline is no failure.
            self._item_left(response, item if isinstance(exception, Duplicate) else None)

    def _item_error(self, response: Response | None, failure: Failure) -> None:
        assert failure.value is not None
        self._item_left(response, None, Ending(State.FAILED, f"a pipeline raised {describe(failure.value)}"))

    def _item_left(self, response: Response | None, stored: Any, failure: Ending | None = None) -> None:
        if response is None or not (lease := response.meta.get("lease")):
            return
        lease.items_in_pipelines -= 1
        if failure:
            lease.ending = failure
        elif stored is None:
            lease.was_dropped = True
        elif "source" in (adapter := ItemAdapter(stored)):
            lease.ending.article_key = identify(adapter).key
        if lease.notes and not lease.items_in_pipelines:
            self.end(lease, lease.ending)


def _validator(response: Response, header: str) -> str | None:
    """Only what can be stored, and sent back, as it is."""
    value = (response.headers.get(header) or b"").decode("latin-1")
    return value if value and value.isascii() and value.isprintable() else None
