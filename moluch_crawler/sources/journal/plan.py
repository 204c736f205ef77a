"""A journal's plan: the years in scope, dead links, and what an update reads again."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import ColumnElement

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.sources.journal.dead_links import DeadLinks
from moluch_crawler.sources.plan import Plan
from moluch_crawler.sources.reading import Reading
from moluch_crawler.store.articles import of_crawl, of_site, of_years
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.tables import State, Via

_NUMBER = re.compile(r"\d+")


@dataclass(eq=False)
class JournalPlan(Plan):
    content = Kind.ARTICLE
    keeps_visits = False
    advice_for_a_quick_look: ClassVar[str] = (
        "breadth-first order reads every listing before any article. For a quick look, add -a order=dfs."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._dead_links = DeadLinks(self.backlog, self.control)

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

    def queue_more(self) -> bool:
        has_more = self.queue_unlinked() or super().queue_more()
        if not has_more and self._dead_links.are_suspicious:
            self._dead_links.disbelieve()
        return has_more

    def queue_unlinked(self) -> bool:
        """What no page links to. False if there is no more of that."""
        return False

    def doubts_the_site(self) -> bool:
        return self._dead_links.are_suspicious or super().doubts_the_site()

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        if self.job.arguments.excludes(reading.year):
            ending.state, ending.year = State.HELD, reading.year
        elif page.address.kind is Kind.ISSUE:
            self.judge_issue(page, ending, reading)
        super().judge(page, ending, reading)

    def judge_issue(self, page: Page, ending: Ending, reading: Reading) -> None:
        is_read = ending.state is State.DONE and ending.status != 304
        if (
            is_read
            and not any(link.listed for link in reading.links)
            and not self.may_list_none(page, reading)
        ):
            # With a reason, each update reads it again.
            ending.reason, ending.etag, ending.last_modified = "it lists no article", None, None

    def may_list_none(self, page: Page, reading: Reading) -> bool:
        return False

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
        return Ending(State.FAILED, f"it redirects to {url} , which is no {here.kind} of this site")


@dataclass(eq=False)
class DeclaredPlan(JournalPlan):
    def scope(self) -> ColumnElement[bool]:
        return super().scope() & of_years(self.job.arguments.years)

    def history(self, site: str) -> ColumnElement[bool]:
        return of_crawl(self.crawl.id) & of_site(site)

    def listing_test(self) -> Callable[[str], bool]:
        return lambda key: getattr(self.source.locate(f"http://{key}"), "kind", None) is not Kind.ARTICLE

    def requeue_for_update(self) -> None:
        """Every listing, as no address says which are the newest."""
        super().requeue_for_update()
        self.backlog.requeue_listings()

    def may_list_none(self, page: Page, reading: Reading) -> bool:
        """A year's page lists issues. An empty issue links only to its like, and back."""
        shape = _NUMBER.sub("", page.address.key)
        others = [link.address.key for link in reading.links if _NUMBER.sub("", link.address.key) != shape]
        known = self.frontier.known(others)
        return any(key not in known or known[key].depth > page.depth for key in others)

    def locate_redirect(self, page: Page, url: str) -> Address | None:
        if page.via is Via.START and web.locate(url):
            return self.source.locate_start(url)
        return self.source.locate(url)

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        if to is None:
            return Ending(
                State.FAILED, f"it redirects to {url} , which matches neither `listings` nor `articles`"
            )
        return super().refuses_redirect(page, url, to)
