"""The scope of a `web` crawl: no traps, and one row for a page that has several addresses."""

from dataclasses import dataclass

from moluch_crawler.addresses.base import Address
from moluch_crawler.extraction.canonical import is_same_view
from moluch_crawler.sources.plan import Plan
from moluch_crawler.sources.reading import Reading
from moluch_crawler.sources.web.traps import TRAP, Traps
from moluch_crawler.store.crawls import Mode
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State, Via


@dataclass(eq=False)
class WebPlan(Plan):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._traps = Traps(self.database, self.crawl.id, self.frontier)

    def begin(self, mode: Mode) -> None:
        if mode in (Mode.UPDATES, Mode.REFRESHES):
            # Or next year's issue would be refused as one more page of a calendar.
            self._traps.reset()
        super().begin(mode)

    def refuses(self, page: Page) -> Ending | None:
        ending = super().refuses(page)
        if not ending and page.via is not Via.START and (reason := self._traps.reason_against(page)):
            return Ending(State.SKIPPED, TRAP + reason)
        return ending

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        if to is None:
            return Ending(State.SKIPPED, f"it redirects to {url} , which is no HTML page")
        ending = super().refuses_redirect(page, url, to)
        if ending and page.via is Via.START:
            ending.reason = f"{ending.reason} (start from there, or add -a follow=any)"
        return ending

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        super().judge(page, ending, reading)
        if ending.state is not State.DONE or ending.status == 304:
            return
        is_article = ending.article_key is not None
        self._traps.learn(page, reading, is_article)
        if reading.canonical and reading.canonical.key != page.address.key and not is_article:
            self._weigh_canonical(page, ending, reading, reading.canonical)

    def _weigh_canonical(self, page: Page, ending: Ending, reading: Reading, canonical: Address) -> None:
        """Another view of a page may lack its article or its links, so it does not stand in for that page."""
        row = self.frontier.known([canonical.key]).get(canonical.key)
        if row and row.state == State.DONE and page.via is not Via.START:
            ending.state, ending.reason = State.ALIAS, canonical.key
        elif not is_same_view(page.address, canonical):
            reading.canonical = None
            rank = self.order.ranks(1)[0] if page.via is Via.START else page.rank
            self.frontier.add([Target(canonical, page.depth, rank=rank)])
