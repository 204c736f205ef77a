"""A crawl's scope, and what it fetches that no page has just linked to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from scrapy.settings import Settings
from sqlalchemy import ColumnElement

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.orders import Order
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.extraction.not_content import BOT_CHECK
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.store import audits
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Crawl, Mode, Phase, save_crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.scopes import given_in, of_crawl
from moluch_crawler.store.tables import State, Via
from moluch_crawler.values.clock import tick

_SECOND_CHANCE_MICROSECONDS = 10 * 60 * 10**6


@dataclass(eq=False)
class Plan:
    """For any site: the start pages, and what they lead to. Its fields name the parts of the run that it needs."""

    content: ClassVar[Kind] = Kind.PAGE
    """When a page of this kind comes well, the site works."""
    keeps_visits: ClassVar[bool] = True
    """Whether pages' links and words are stored in every order, and not only in the topical ones."""

    settings: Settings
    source: Source
    job: Job
    outcome: Outcome
    control: Control
    database: Database
    crawl: Crawl
    backlog: Backlog
    frontier: Frontier
    order: Order

    def __post_init__(self) -> None:
        self._depth_limit = self.settings.getint("DEPTH_LIMIT")
        self._started_at = tick()
        self._has_retried = False
        self._has_tried_control = False

    def scope(self) -> ColumnElement[bool]:
        """Which stored articles are this crawl's."""
        return of_crawl(self.crawl.id) | given_in(self.crawl.id)

    def wants(
        self, site: str, issue: int | None, depth: int, year: int | None = None, kind: str | None = None
    ) -> bool:
        return (
            (site in self.job.sites or self.job.arguments.follow == "any" or kind == Kind.REQUEST)
            and site not in self.control.abandoned
            and not 0 < self._depth_limit < depth
        )

    def begin(self, mode: Mode) -> None:
        """Sets the queue up for this run. Call it in a transaction, so that a kill leaves no half of it."""
        backlog, starts, rank = self.backlog, self.job.starts, self.order.start_rank
        self.frontier.add([Target(address, via=Via.START, rank=rank) for address in starts])
        if mode is not Mode.STARTS:
            backlog.requeue_disallowed()
            if mode is Mode.REFRESHES:
                self.requeue_for_refresh()
            elif mode is Mode.UPDATES:
                self.requeue_for_update()
            if self.job.arguments.refresh == "failed":
                backlog.requeue_given_up()
            for address in starts:
                is_reread = mode is Mode.UPDATES and address.kind is not Kind.ARTICLE
                backlog.requeue_start(address, rank, even_if_read=is_reread)
            self.rescope()
        if mode is not Mode.RESUMES:
            self.crawl.phase = Phase.REFRESHING if mode is Mode.REFRESHES else Phase.UNFINISHED
        save_crawl(self.database, self.crawl)
        audits.save(self.database, self.crawl.id, None)

    def is_match(self, link: PageLink) -> bool | None:
        """None if `match` has no say about the link."""
        match = self.job.arguments.match
        return match.is_in(link.text, link.teaser) if match and link.address.kind is Kind.ARTICLE else None

    def rescope(self) -> None:
        self.backlog.rescope(self.wants, self.job.arguments.match)

    def requeue_for_refresh(self) -> None:
        self.backlog.requeue_everything(self.wants, self.job.arguments.match)

    def requeue_for_update(self) -> None:
        """What may have changed since the crawl finished, beside the start pages."""

    def queue_more(self) -> bool:
        """Called when the queue has run dry. False if the crawl is finished."""
        return self._retry_failed() or self._try_control()

    def listing_test(self) -> Callable[[str], bool] | None:
        """For the topical orders: whether a key is a listing's, where addresses tell."""
        return None

    def doubts_the_site(self) -> bool:
        return self.outcome.failed > 0 and not self.outcome.site_worked

    def refuses(self, page: Page) -> Ending | None:
        """How a page that is in scope ends, if it is not to be asked for."""
        return None

    def meta_for(self, page: Page) -> dict[str, Any]:
        """What the page's request needs beside its address."""
        return {}

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        """May amend how a page ends, and learn from it."""
        if page.via is Via.START and ending.state in (State.MISSING, State.DISALLOWED, State.SKIPPED):
            ending.state = State.FAILED

    def tell_apart(self, links: list[PageLink]) -> None:
        """May give a link a key of its own, before the frontier is asked whether it is news."""

    def links_to_follow(self, page: Page, reading: Reading, links: list[PageLink]) -> list[PageLink]:
        """Of those that the spider has chosen."""
        return links

    def ended(self, page: Page, ending: Ending) -> None:
        """The page's end has been stored."""

    def locate_redirect(self, page: Page, url: str) -> Address | None:
        return self.source.locate(url)

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        """How the page ends, if the redirect is not to be followed."""
        if to is None or not self.wants(to.site, None, 0):
            return Ending(State.SKIPPED, f"it redirects out of the crawl, to {url}")
        return None

    def _retry_failed(self) -> bool:
        """Last, so that a few bad pages never stand before the rest; those of this run too, if it is long."""
        if self._has_retried:
            return False
        self._has_retried = True
        return self.backlog.requeue_failed(max(self._started_at, tick() - _SECOND_CHANCE_MICROSECONDS)) > 0

    def _try_control(self) -> bool:
        """Tells a bad page from a bad site, in a run with nothing else to go by: asks for a good page again."""
        if self._has_tried_control or not self.doubts_the_site():
            return False
        self._has_tried_control = True
        return self.backlog.requeue_one_good(self.content)


def redirected_to_a_check(url: str) -> Ending:
    return Ending(State.FAILED, f"it redirects to {BOT_CHECK}, at {url.partition('?')[0]}")
