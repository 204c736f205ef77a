"""A crawl's scope, and what it fetches that no page has just linked to."""

from collections.abc import Callable

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.clock import tick
from moluch_crawler.frontier.orders import Order
from moluch_crawler.run import Run
from moluch_crawler.spiders.pages import Notes
from moluch_crawler.store.crawls import Phase, save_crawl
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State, Via

_SECOND_CHANCE_MICROSECONDS = 10 * 60 * 10**6


class Plan:
    """For any site: the start pages, and what they lead to."""

    content = Kind.PAGE
    """When a page of this kind comes well, the site works."""
    keeps_visits = True
    """Whether pages' links and words are stored in every order, and not only in the topical ones."""
    is_listing: Callable[[str], bool] | None = None

    def __init__(self, run: Run, frontier: Frontier, order: Order) -> None:
        self.run = run
        self.frontier = frontier
        self.order = order
        self._depth_limit = run.crawler.settings.getint("DEPTH_LIMIT")
        self._has_retried = False
        self._has_tried_control = False

    def wants(self, site: str, issue: int | None, depth: int, year: int | None = None) -> bool:
        run = self.run
        return (
            (site in run.spider.sites or run.arguments.follow == "any")
            and site not in run.abandoned
            and not 0 < self._depth_limit < depth
        )

    def begin(self) -> None:
        """Sets the queue up for this run. Call it in a transaction, so that a kill leaves no half of it."""
        run, backlog = self.run, self.run.backlog
        rank = self.order.start_rank
        self.frontier.add([Target(address, via=Via.START, rank=rank) for address in run.spider.starts])
        if run.mode != "starts":
            backlog.requeue_disallowed()
            if run.mode == "refreshes":
                backlog.requeue_everything(self.wants)
            elif run.mode == "updates":
                self.requeue_for_update()
            if run.arguments.refresh == "failed":
                backlog.requeue_given_up()
            for address in run.spider.starts:
                is_reread = run.mode == "updates" and address.kind is not Kind.ARTICLE
                backlog.requeue_start(address, rank, even_if_read=is_reread)
            backlog.rescope(self.wants)
        if run.mode != "resumes":
            run.crawl.phase = Phase.REFRESHING if run.mode == "refreshes" else Phase.UNFINISHED
        save_crawl(run.database, run.crawl)

    def requeue_for_update(self) -> None:
        """What may have changed since the crawl finished, beside the start pages."""

    def queue_more(self) -> bool:
        """Called when the queue has run dry. False if the crawl is finished."""
        return self._retry_failed() or self._try_control()

    def doubts_the_site(self) -> bool:
        return self.run.failed > 0 and not self.run.site_worked

    def refuses(self, page: Page) -> Ending | None:
        """How a page that is in scope ends, if it is not to be asked for."""
        return None

    def judge(self, page: Page, ending: Ending, notes: Notes) -> None:
        """May amend how a page ends, and learn from it."""
        if page.via is Via.START and ending.state in (State.MISSING, State.DISALLOWED, State.SKIPPED):
            ending.state = State.FAILED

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
        return (
            self.run.backlog.requeue_failed(max(self.run.started_at, tick() - _SECOND_CHANCE_MICROSECONDS))
            > 0
        )

    def _try_control(self) -> bool:
        """Tells a bad page from a bad site, in a run with nothing else to go by: asks for a good page again."""
        if self._has_tried_control or not self.doubts_the_site():
            return False
        self._has_tried_control = True
        return self.run.backlog.requeue_one_good(self.content)
