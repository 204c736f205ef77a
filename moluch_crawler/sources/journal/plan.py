"""A journal's plan: the years in scope, dead links, and what an update reads again."""

from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import ColumnElement, true

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.extraction.not_content import is_bot_check_url
from moluch_crawler.sources.journal import signs
from moluch_crawler.sources.journal.accounts import Account
from moluch_crawler.sources.journal.dead_links import DeadLinks
from moluch_crawler.sources.journal.examiner import Examiner
from moluch_crawler.sources.journal.source import Journal
from moluch_crawler.sources.plan import Plan, redirected_to_a_check
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.store import audits, history
from moluch_crawler.store.audits import Grade
from moluch_crawler.store.listings import Listings
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.scopes import of_keys, of_site
from moluch_crawler.store.tables import State
from moluch_crawler.text.folding import letters

LISTS_NOTHING = "it lists no article"
SECOND_LOOKS = 2
"""How many pages behind warnings and accepted shortfalls a run asks for in vain."""


@dataclass(eq=False)
class JournalPlan(Plan):
    content = Kind.ARTICLE
    keeps_visits = False
    examiner: ClassVar[type[Examiner]] = Examiner
    advice_for_a_quick_look: ClassVar[str] = (
        "breadth-first order reads every listing before any article. For a quick look, add -a order=dfs."
    )

    source: Journal

    def __post_init__(self) -> None:
        super().__post_init__()
        self._dead_links = DeadLinks(self.backlog, self.control)
        self._listings = Listings(self.database, self.crawl.id)
        self._has_past = not self.crawl.is_new
        self._later_pages_read: dict[int, str] = {}
        self._looked_at: set[int] = set()

    def examine(self) -> tuple[Examiner, list[Account]]:
        examiner = self.examiner(
            self._listings, lambda site, issue: self.wants(site, issue, 0), self.job.sites
        )
        return examiner, examiner.examine(audits.accepted(self.database, self.crawl.id))

    def matched(self) -> ColumnElement[bool]:
        """The stored articles that `match` asks for."""
        match = self.job.arguments.match
        return of_keys(self.backlog.articles_matching(match)) if match else true()

    def may_be_open(self, site: str) -> ColumnElement[bool]:
        """The articles whose issue may not have its page numbers yet."""
        return history.of_last_years(self.database, self.history(site))

    def awaits_pages(self, site: str) -> ColumnElement[bool]:
        """Those that an update reads again while they have none."""
        return self.may_be_open(site)

    def history(self, site: str) -> ColumnElement[bool]:
        """The journal's articles on one site, which the drift alarm compares."""
        raise NotImplementedError

    def wants(
        self, site: str, issue: int | None, depth: int, year: int | None = None, kind: str | None = None
    ) -> bool:
        return not self.job.arguments.excludes(year) and super().wants(site, issue, depth, year, kind)

    def requeue_for_update(self) -> None:
        if not self.backlog.has_read(Kind.ARTICLE):
            # No 404 is to be believed from a site that has given nothing.
            self.backlog.requeue_missing()
        for site in self.job.sites:
            awaited = self.scope() & of_site(site) & self.awaits_pages(site)
            self.backlog.requeue_pages(self._listings.unpaginated(awaited))

    def queue_more(self) -> bool:
        has_more = self.queue_unlinked() or self._look_again() or super().queue_more()
        if not has_more and self._dead_links.are_suspicious:
            self._dead_links.disbelieve()
        return has_more

    def queue_unlinked(self) -> bool:
        """What no page links to. False if there is no more of that."""
        return False

    def _look_again(self) -> bool:
        """Asks once more for all that an earlier run fell short on, and for a few of the pages behind its warnings."""
        if not self._has_past:
            return False
        examiner, accounts = self.examine()
        due = [page.id for page in examiner.never_examined()]
        lesser = []
        for account in accounts:
            if account.finding.grade is Grade.SHORTFALL:
                due += account.suspects
            else:
                lesser += [page for page in account.suspects.values() if page.state != State.GIVEN_UP]
        # A look that mends its page makes room for another.
        room = SECOND_LOOKS - sum(page.id in self._looked_at for page in lesser)
        stale = [
            page for page in lesser if page.id not in self._looked_at and page.ended_at < self._started_at
        ]
        chosen = [page.id for page in sorted(stale, key=lambda page: page.ended_at)[: max(0, room)]]
        self._looked_at.update(chosen)
        return self.backlog.requeue_pages([*due, *chosen], ended_before=self._started_at) > 0

    def doubts_the_site(self) -> bool:
        return self._dead_links.are_suspicious or super().doubts_the_site()

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        if self.job.arguments.excludes(reading.year):
            ending.state, ending.year = State.HELD, reading.year
        elif page.address.kind is Kind.ISSUE:
            self.judge_issue(page, ending, reading)
        if page.address.kind is not Kind.ARTICLE and reading.is_listing:
            self._note_listing(page, ending, reading)
        super().judge(page, ending, reading)

    def _note_listing(self, page: Page, ending: Ending, reading: Reading) -> None:
        articles = [link for link in reading.links if link.address.kind is Kind.ARTICLE]
        shown = [link for link in articles if link.listed or page.address.kind is Kind.SITEMAP]
        # The audit counts over all of a listing's pages.
        count = signs.stated(reading.stated_count or 0, len(shown))
        others = [sign for sign in reading.signs_of_more if sign != count]
        self._listings.note(page.id, len(shown), self.leads_of(page, reading), reading.stated_count, others)
        if reading.signs_of_more:
            # Or a 304 would keep the page from a browser.
            ending.etag = ending.last_modified = None
        if self._has_past and page.address.kind is Kind.ISSUE:
            self._reread_retitled(shown)

    def leads_of(self, page: Page, reading: Reading) -> int:
        """To how many other listings."""
        return sum(link.address.kind is Kind.ISSUE for link in reading.links)

    def _reread_retitled(self, links: list[PageLink]) -> None:
        """Where a listing gives articles by their titles, another title means a correction, or another article."""
        texts = {link.address.key: letters(link.text) for link in links if link.text}
        read = [
            (row.id, letters(row.title or ""), texts[row.key]) for row in self._listings.titles(list(texts))
        ]
        changed = [page_id for page_id, title, text in read if title not in text and text not in title]
        if 2 * len(changed) < len(read):
            self.backlog.requeue_pages(changed, ended_before=self._started_at)

    def judge_issue(self, page: Page, ending: Ending, reading: Reading) -> None:
        is_read = ending.state is State.DONE and ending.status != 304
        lists_any = any(link.listed for link in reading.links)
        if is_read and not lists_any and not self.may_list_none(page, reading):
            ending.reason, ending.etag, ending.last_modified = LISTS_NOTHING, None, None

    def may_list_none(self, page: Page, reading: Reading) -> bool:
        return False

    def is_repeat(self, page: Page, contents: tuple[str, ...]) -> bool:
        """Whether another page of this run has had the same."""
        return self._later_pages_read.setdefault(hash(contents), page.address.key) != page.address.key

    def ended(self, page: Page, ending: Ending) -> None:
        self._dead_links.note(page, ending)

    def locate_redirect(self, page: Page, url: str) -> Address | None:
        return self.source.locate(url) or (
            self.source.locate_start(url) if page.address.kind is Kind.INDEX else None
        )

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        here = page.address
        if to and to.site == here.site and (to.kind is here.kind or here.kind is Kind.INDEX):
            return None
        if is_bot_check_url(url):
            return redirected_to_a_check(url)
        return Ending(State.FAILED, f"it redirects to {url} , which is no {here.kind} of this site")
