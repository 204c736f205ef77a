"""The scope of a `web` crawl: no traps, and one row for a page that has several addresses."""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from moluch_crawler.addresses.base import Address
from moluch_crawler.extraction.canonical import is_same_view
from moluch_crawler.extraction.not_content import BOT_CHECK, is_bot_check_url
from moluch_crawler.sources.plan import Plan, redirected_to_a_check
from moluch_crawler.sources.reading import Reading
from moluch_crawler.sources.web.traps import TRAP, Traps
from moluch_crawler.store.crawls import Mode
from moluch_crawler.store.hubs import hub_ids
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.web_pages import fail_aliases, gave_an_article

LOST_ARTICLE = "no article, though the page gave one before, whose record is kept"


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

    def requeue_for_update(self) -> None:
        self.backlog.requeue_pages(hub_ids(self.database, self.crawl.id))

    def queue_more(self) -> bool:
        fail_aliases(self.database, self.crawl.id, of_those_failed_as=BOT_CHECK)
        return super().queue_more()

    def refuses(self, page: Page) -> Ending | None:
        if page.via is not Via.START and (reason := self._traps.reason_against(page)):
            return Ending(State.SKIPPED, TRAP + reason)
        return None

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        if is_bot_check_url(url) and not is_bot_check_url(page.address.url):
            return redirected_to_a_check(url)
        if to is None:
            return Ending(State.SKIPPED, f"it redirects to {url} , which is no HTML page")
        ending = super().refuses_redirect(page, url, to)
        if ending and page.via is Via.START:
            ending.reason = f"{ending.reason} (start from there, or add -a follow=any)"
        elif ending and _is_told_the_way_back(url, page.address.url):
            ending.state = State.FAILED
        return ending

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        super().judge(page, ending, reading)
        if ending.state is not State.DONE or ending.status == 304:
            return
        is_article = ending.article_key is not None
        if not reading.extraction and gave_an_article(self.database, page.id):
            ending.state, ending.reason = State.FAILED, f"{LOST_ARTICLE} ({reading.why_no_article})"
            ending.etag = ending.last_modified = None
            return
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


def _is_told_the_way_back(target: str, url: str) -> bool:
    """Then it is a gate, and not the page's new home."""
    path = unquote(urlsplit(url).path)
    return path != "/" and path in unquote(urlsplit(target).query)
