"""The methods that the scheduler calls on a spider, with the defaults that suit any Scrapy spider."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from sqlalchemy import ColumnElement

from moluch_crawler.extensions.checks import Check, failed_pages, failed_start_pages
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.record import OWN_SPIDER
from moluch_crawler.store.articles import of_crawl, yielded_in
from moluch_crawler.store.crawls import Mode, Phase
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.warc.reader import RunInfo
from moluch_crawler.utils.console import say
from moluch_crawler.utils.urls import Kind, PageLink, site_of

if TYPE_CHECKING:
    from moluch_crawler.extensions.run import Run

command_arguments: WeakKeyDictionary[Crawler, Mapping[str, str]] = WeakKeyDictionary()
"""The `-a` arguments of each crawler that a command has started. Scrapy keeps no list of them."""


class CrawlHooks:
    """Our spiders inherit these methods, and override them. An ordinary spider gets `OrdinarySpiderHooks`."""

    name: str
    start_urls: list[str]
    run: "Run"
    """The current run. It is set when the collection is opened, so `scrapy parse` and `scrapy shell` lack it."""
    crawl_keys: Sequence[str] = ()
    """Together with the spider's name, these identify the crawl that a later run continues."""
    start_pages: Sequence[PageLink] = ()
    sites: set[str]
    """The sites whose failure makes the run fail."""
    typed_arguments: Mapping[str, str] = {}
    """The `-a` arguments that are stored in the collection's history."""
    order: str | None = None
    topic: str | None = None
    refresh: str | None = None
    accept_shortfall: Sequence[str] = ()
    record_source = OWN_SPIDER
    """The `source` of an ArticleItem whose callback gave it none."""
    may_try_browser = False
    """Whether `-a browser=1` is worth suggesting when articles are missing."""
    is_sample = False
    """Whether `scrapy doctor` is running the spider on a sample."""
    longest_pause: float = 2 * 3600
    """If a site asks for a longer pause than this many seconds, the run ends, and a later run waits out the rest."""
    leaves_sites = True
    """Whether the crawl may request pages outside `sites`."""
    filters_by_text = False
    """Whether the text of a link can bring its page into scope."""
    keeps_visits = False
    """Whether each page's links and words are stored in every order, and not only in the topical ones."""
    content_kind = Kind.REQUEST
    """The kind of page that proves the site to be working, when one is served."""
    checks: Sequence[Check] = (failed_start_pages, failed_pages)
    """The functions that decide, at the end of a run, whether the harvest is complete."""
    early_checks: Sequence[Check] = ()
    """The checks whose warnings are printed after the first few hundred articles, too."""

    def declaration(self) -> dict[str, Any]:
        """Return how the crawl's pages are read, as JSON. The collection stores it for `inspect` and `reparse`."""
        return {"name": OWN_SPIDER, "sites": []}

    def warc_info(self) -> RunInfo:
        """Return what the run's WARC files say about it."""
        return RunInfo(self.name, source=self.declaration())

    def warc_size(self, most_articles: float, most_pages: float) -> str:
        """Estimate in words the disk space that the run's WARC files need. It is empty if nobody knows."""
        return ""

    def open_run(self, run: "Run") -> None:
        """Prepare for the run. This is called in the transaction that registers it."""
        self.run = run
        self._depth_limit = run.settings.getint("DEPTH_LIMIT")

    def open_queue(self) -> None:
        """Requeue the known pages that this run must fetch again. This is called in one transaction."""
        run = self.run
        if run.mode is not Mode.STARTS:
            run.pages.requeue_disallowed()
            if run.mode is Mode.REFRESHES:
                self.requeue_for_refresh()
            elif run.mode is Mode.UPDATES:
                self.requeue_for_update()
            if self.refresh == "failed":
                run.pages.requeue_given_up()
            run.pages.apply_scope(self.should_fetch)
        if run.mode is not Mode.RESUMES:
            run.crawl.phase = Phase.REFRESHING if run.mode is Mode.REFRESHES else Phase.UNFINISHED

    def requeue_for_update(self) -> None:
        """Requeue the pages that may have changed since the crawl finished, apart from the start pages."""

    def requeue_for_refresh(self) -> None:
        """Requeue the pages that `-a refresh=all` fetches again."""

    def article_scope(self) -> ColumnElement[bool]:
        """Return the SQL condition for the stored articles that belong to this crawl, and so to its feeds."""
        return of_crawl(self.run.crawl.id) | yielded_in(self.run.crawl.id)

    def in_scope(self, page: Page) -> bool:
        """Return whether the run's arguments and settings cover the page. Other pages wait for a wider run."""
        is_allowed = page.site in self.sites or self.leaves_sites or page.kind is Kind.REQUEST
        return is_allowed and self.is_reachable(page)

    def is_reachable(self, page: Page) -> bool:
        """Return False if the page's site has been abandoned, or the page lies beyond DEPTH_LIMIT."""
        return page.site not in self.run.abandoned and not 0 < self._depth_limit < page.depth

    def should_fetch(self, page: Page) -> bool:
        """Return whether this run fetches the page. Only `scrapy doctor` fetches less than what is in scope."""
        return self.in_scope(page)

    def link_of(self, request: Request) -> PageLink | None:
        """Return the page of the site that a request is for. With None, its fingerprint identifies it."""
        return None

    def request_meta(self, page: Page) -> dict[str, Any]:
        """Return the `meta` for a page that is about to be requested, or raise PageSkipped to leave it out."""
        return {}

    def prepare_request(self, page: Page, request: Request) -> Request:
        """Return the request to send for a leased page, given the one that was stored."""
        return request

    def redirect_target(self, page: Page, url: str) -> PageLink:
        """Return the page that a redirect leads to. Raise a PageError if it must not be followed."""
        raise NotImplementedError

    def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
        """Learn from a page, and correct its status. This is called in the transaction that stores the status."""
        if page.via is Via.START and status.state in (State.MISSING, State.DISALLOWED, State.SKIPPED):
            status.state = State.FAILED

    def idle_requests(self) -> Iterable[Request]:
        """Return requests for pages that nothing links to. This is called each time that the queue is empty."""
        return ()

    def before_finishing(self) -> bool:
        """Do the last work on an empty queue, after the retries. Return True if the crawl is to go on."""
        return False

    def retries_failed_pages(self) -> bool:
        """Return whether the pages that failed in earlier runs are tried again when the queue is empty."""
        return True

    def doubts_the_site(self) -> bool:
        """Return whether a page that worked before should be fetched again, to tell a bad page from a bad site."""
        return False

    def listing_test(self) -> Callable[[str], bool] | None:
        """Return a function that tells the topical orders whether a page key is that of a listing."""
        return None


class OrdinarySpiderHooks(CrawlHooks):
    """Stands in for a spider that does not inherit `CrawlHooks`."""

    def __init__(self, spider: Spider, arguments: Mapping[str, str]) -> None:
        self.name = spider.name
        if (refresh := getattr(spider, "refresh", None)) in ("all", "failed"):
            self.refresh, self.typed_arguments = refresh, {"refresh": refresh}
        # Its arguments may change all that it does, so they identify the crawl. They may be secret, so only
        # their hash is stored. Scrapyd adds _job and _version.
        own = sorted(
            (name, value)
            for name, value in arguments.items()
            if name not in self.typed_arguments and not name.startswith("_")
        )
        self.crawl_keys = [hashlib.sha256(ascii(own).encode()).hexdigest()]
        declared = spider.start_urls if isinstance(spider.start_urls, list | tuple) else []
        self.start_urls = [url for url in declared if isinstance(url, str)]
        self.sites = set()
        for url in self.start_urls:
            with suppress(ValueError):
                self.sites.add(site_of(url))

    def open_queue(self) -> None:
        if self.run.mode is Mode.RESUMES:
            say("The spider's own attributes start afresh: a count of pages belongs in cb_kwargs or meta.")
        elif self.run.mode is Mode.UPDATES:
            say(
                "Pages that only gave items are not read again, and their stored items stand. "
                "After a change to the spider, add -a refresh=all"
            )
        super().open_queue()

    def request_meta(self, page: Page) -> dict[str, Any]:
        self.sites.add(page.site)
        return {}


def hooks_of(crawler: Crawler) -> CrawlHooks:
    """Return the crawler's spider if it has our hooks, and otherwise the defaults for it."""
    spider = crawler.spider or Spider("none")
    if isinstance(spider, CrawlHooks):
        return spider
    return OrdinarySpiderHooks(spider, command_arguments.get(crawler, {}))
