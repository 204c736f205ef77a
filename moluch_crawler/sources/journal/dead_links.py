"""Tells dead links from a site that has begun to answer 404 to everything."""

from moluch_crawler.addresses.base import Kind
from moluch_crawler.crawl.control import Control
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.tables import State, Via

SUSPICIOUS = 10
"""At the end of a run, so many in a row call for a look at a good article."""
UNBELIEVABLE = 20


class DeadLinks:
    """Keeps the links that were not found since the last good article."""

    def __init__(self, backlog: Backlog, control: Control) -> None:
        self._backlog = backlog
        self._control = control
        self._streak: list[Page] = []
        self._promised = 0
        self._surprises = 0

    @property
    def are_suspicious(self) -> bool:
        return self._promised >= SUSPICIOUS

    def disbelieve(self) -> None:
        """Puts them back in the queue, and ends the run's work on the site."""
        last = self._streak[-1].address
        self._backlog.requeue_pages([page.id for page in self._streak])
        self._control.abandon(
            last.site,
            f"The last {self._promised} pages that the archive lists were not found (404), such as {last.url} . "
            "Check it in a browser; once the site is well, run the same command again.",
        )
        self._forget()

    def note(self, page: Page, ending: Ending) -> None:
        if ending.state is State.DONE and page.address.kind is Kind.ARTICLE:
            self._forget()
        elif ending.state is State.MISSING and page.via is Via.LINK:
            self._streak.append(page)
            if page.is_listed or page.address.kind is Kind.ISSUE:
                self._promised += 1
                # Each run gets further into a block of links that really are dead.
                self._surprises += not page.has_failed_before
            if self._surprises >= UNBELIEVABLE:
                self.disbelieve()

    def _forget(self) -> None:
        self._streak.clear()
        self._promised = self._surprises = 0
