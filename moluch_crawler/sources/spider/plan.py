"""The plan of an ordinary spider: it says itself what to ask for."""

from dataclasses import dataclass

from moluch_crawler.addresses.base import Kind
from moluch_crawler.sources.plan import Plan
from moluch_crawler.store.crawls import Mode
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.terminal.console import say


@dataclass(eq=False)
class SpiderPlan(Plan):
    content = Kind.REQUEST
    keeps_visits = False

    def begin(self, mode: Mode) -> None:
        if mode is Mode.RESUMES:
            say("The spider's own attributes start afresh: a count of pages belongs in cb_kwargs or meta.")
        super().begin(mode)

    def requeue_for_update(self) -> None:
        say(
            "Pages that only gave items are not read again, and their stored items stand. "
            "After a change to the spider, add -a refresh=all"
        )

    def requeue_for_refresh(self) -> None:
        """A stored request may hold a stale token. Each is asked for again when its parent yields it anew."""

    def refuses(self, page: Page) -> Ending | None:
        self.job.sites.add(page.address.site)
        return None

    def doubts_the_site(self) -> bool:
        """Its requests may have effects, so none is sent again as a test."""
        return False
