"""The scope of a `web` crawl: no traps, and one row for a page that has several addresses."""

from scrapy import signals

from moluch_crawler.addresses.base import Address
from moluch_crawler.console import counted
from moluch_crawler.download.private import PRIVATE_REASON
from moluch_crawler.extraction.canonical import is_same_view
from moluch_crawler.frontier.orders import Order
from moluch_crawler.frontier.plan import Plan
from moluch_crawler.frontier.traps import Traps
from moluch_crawler.run import Run
from moluch_crawler.spiders.pages import Notes
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.marks import skipped_by_reason
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State, Via

_TRAP = "a trap: "


class WebPlan(Plan):
    def __init__(self, run: Run, frontier: Frontier, order: Order) -> None:
        super().__init__(run, frontier, order)
        self._traps = Traps(run, frontier)
        run.crawler.signals.connect(self._tell_what_was_left_alone, signals.spider_closed)

    def begin(self) -> None:
        if self.run.mode in ("updates", "refreshes"):
            # Or next year's issue would be refused as one more page of a calendar.
            self._traps.reset()
        super().begin()

    def refuses(self, page: Page) -> Ending | None:
        ending = super().refuses(page)
        if not ending and page.via is not Via.START and (reason := self._traps.reason_against(page)):
            return Ending(State.SKIPPED, _TRAP + reason)
        return ending

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        if to is None:
            return Ending(State.SKIPPED, f"it redirects to {url} , which is no HTML page")
        ending = super().refuses_redirect(page, url, to)
        if ending and page.via is Via.START:
            ending.reason = f"{ending.reason} (start from there, or add -a follow=any)"
        return ending

    def judge(self, page: Page, ending: Ending, notes: Notes) -> None:
        super().judge(page, ending, notes)
        if ending.state is not State.DONE or ending.status == 304:
            return
        is_article = ending.article_key is not None
        self._traps.learn(page, notes, is_article)
        if notes.canonical and notes.canonical.key != page.address.key and not is_article:
            self._weigh_canonical(page, ending, notes, notes.canonical)

    def _weigh_canonical(self, page: Page, ending: Ending, notes: Notes, canonical: Address) -> None:
        """Another view of a page may lack its article or its links, so it does not stand in for that page."""
        row = self.frontier.known([canonical.key]).get(canonical.key)
        if row and row.state == State.DONE and page.via is not Via.START:
            ending.state, ending.reason = State.ALIAS, canonical.key
        elif not is_same_view(page.address, canonical):
            notes.canonical = None
            rank = self.order.ranks(1)[0] if page.via is Via.START else page.rank
            self.frontier.add([Target(canonical, page.depth, rank=rank)])

    def _tell_what_was_left_alone(self) -> None:
        with self.run.stopping_on_error():
            for reason, count, url in skipped_by_reason(self.run.database, self.run.crawl.id):
                if reason.startswith(_TRAP) or reason == PRIVATE_REASON:
                    self.run.notes.append(
                        f"{counted(count, 'link')} left alone, such as {url[:200]} : {reason}."
                    )
