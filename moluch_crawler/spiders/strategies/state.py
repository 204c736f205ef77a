"""What the collection stores about the harvest of one journal, and that journal's share of the queue."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.platforms import Home, Route
from moluch_crawler.record import OAI
from moluch_crawler.spiders.strategies.oai_additions import AdditionsCursor
from moluch_crawler.spiders.strategies.oai_list import OaiCursor
from moluch_crawler.store.journals import JournalPages, JournalRow, OaiRecords
from moluch_crawler.store.pages import Page
from moluch_crawler.store.saved_pages import SavedPages
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.urls import Kind, PageLink, bounded, site_of

SITEMAP, LINKS = "sitemap", "links"
STRATEGIES = (OAI, SITEMAP, LINKS)
_STEP = "step"


class Step(StrEnum):
    """The requests that a journal's strategy waits for, one at a time. Pages that links lead to are not steps."""

    START = "start"
    IDENTIFY = "identify"
    ADDITIONS = "additions"
    LIST = "list"
    SITEMAP = "sitemap"


@dataclass(frozen=True)
class StepFailure:
    """Stands in for the page object of a step whose request failed."""

    reason: str
    status: int | None = None

    @property
    def is_absence(self) -> bool:
        """Whether the server has answered, and has no such thing."""
        return self.status in (200, 404, 410)


@dataclass
class HarvestPass:
    """One harvest of the journal, or one update. It may take several runs."""

    began_at: int = 0
    via: str | None = None
    set_spec: str | None = None
    enriches: bool = False
    is_refresh: bool = False
    untried: list[str] = field(default_factory=list)
    """The strategies that have not been tried yet."""
    strategy: str | None = None
    used: list[str] = field(default_factory=list)
    """The strategies that gave articles."""
    failures: dict[str, str] = field(default_factory=dict)
    """For each strategy that broke, why it gave no articles, or not all."""
    unavailable: list[str] = field(default_factory=list)
    """The strategies that the site does not offer."""
    awaited: str | None = None
    """The step whose request is on its way."""
    page_url: str | None = None
    """Where the journal's URL has led, if it led to an HTML page."""
    is_from_an_article: bool = False
    unread: str | None = None
    """Why the journal's URL could not be read."""
    shown: list[str] = field(default_factory=list)
    """The articles that the journal's page links to."""
    candidates: list[str] = field(default_factory=list)
    """The endpoint or sitemap that is awaited, and then those to try after it."""
    sets: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    response_date: str | None = None
    granularity: str | None = None
    is_list_whole: bool = False
    is_in_doubt: bool = False
    """Whether a page has linked to an article that the cheaper strategies did not give."""
    has_learnt: bool = False
    """Whether the layout has been learnt in this pass. It is learnt again if pages are fetched after that."""
    reselected: list[str] = field(default_factory=list)
    """The URLs of the listings that new selectors have read."""
    notes: list[str] = field(default_factory=list)

    @property
    def has_read_pages(self) -> bool:
        """Whether this pass has gone through the site's own pages, as no OAI-PMH list was whole."""
        return self.strategy in (SITEMAP, LINKS) and not self.is_list_whole


@dataclass
class JournalProgress:
    """The journal's current pass, and what it keeps from one pass to the next. It is stored as JSON."""

    current: HarvestPass = field(default_factory=HarvestPass)
    home: Home | None = None
    cursor: OaiCursor | None = None
    additions: AdditionsCursor | None = None
    has_additions: bool | None = None
    """Whether all additions have come, or None if they were never asked for. An update makes up for missing ones."""
    steps: int = 0
    readings: int = 0
    """How many times an OAI-PMH list has been started."""
    endpoint: str | None = None
    listed_set: str | None = None
    listed_at: str | None = None
    """The `responseDate` at which the last complete list of that endpoint and set began."""
    all_listed_at: str | None = None
    """The same, for the last list that had every record and not only those that had changed."""
    known_gap: int = 0
    """How many records that list lacked of its stated size."""
    absent: list[str] = field(default_factory=list)
    """The URLs that were tried as endpoints in vain."""
    layout: dict[str, Any] = field(default_factory=dict)
    """The site's `Layout`, as it was last learnt."""
    accepted: dict[str, int] = field(default_factory=dict)
    """The size up to which each kind of finding has been accepted."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        classes = {"current": HarvestPass, "home": Home, "cursor": OaiCursor, "additions": AdditionsCursor}
        if "current" in stored:
            # Earlier releases counted the listings that an update read.
            stored = stored | {
                "current": {key: each for key, each in stored["current"].items() if key != "rereads"}
            }
        return cls(
            **stored | {name: kind(**stored[name]) for name, kind in classes.items() if stored.get(name)}
        )


def page_key(journal_id: int, name: str) -> str:
    """Return the key in the queue of a journal's page, given its route's name."""
    return bounded(f"{journal_id} {name}")


def step_of(page: PageLink) -> Step | None:
    """Return the step that a page was requested for, or None for a page that a link or a sitemap led to."""
    words = page.key.split(" ")
    return Step(words[2]) if words[1] == _STEP else None


class Journal:
    """One journal's state and pages, for the length of one transaction."""

    def __init__(self, row: JournalRow, run: Run) -> None:
        self.row, self.run = row, run
        self.progress = JournalProgress.from_json(row.progress)
        self.records = OaiRecords(run.database, row.id)
        self.pages = JournalPages(run.database, run.crawl.id, row.id)
        self.saved = SavedPages(run.database, row.id)
        self.step_prefix = f"{row.id} {_STEP} "

    @property
    def current(self) -> HarvestPass:
        return self.progress.current

    @property
    def home(self) -> Home:
        assert self.progress.home
        return self.progress.home

    def key_of(self, route: Route) -> str:
        return page_key(self.row.id, route.name)

    def page_for(self, route: Route, depth: int = 0, found_on: str | None = None) -> Page:
        """Return the row for one of the journal's pages. An issue or an article is expected to be there."""
        page = Page(route.url, self.key_of(route), site_of(route.url), Kind.PAGE, listing=found_on)
        page.journal_id, page.depth, page.listed = self.row.id, depth, bool(route.role)
        return page

    def awaits(self, page: Page) -> bool:
        return page.key == f"{self.step_prefix}{self.current.awaited} {self.progress.steps}"

    def request_step(self, step: Step, url: str, *, via: Via = Via.LINK) -> None:
        """Queue the request of a step. Each step has its own key, because one URL may be needed twice."""
        self.progress.steps += 1
        self.current.awaited = step
        key = f"{self.step_prefix}{step} {self.progress.steps}"
        self._add([Page(url, key, site_of(url), Kind.PAGE, journal_id=self.row.id, via=via)])

    def without_oai_record(self, routes: Sequence[Route]) -> list[Route]:
        """Return each route once, leaving out the pages of records that OAI-PMH has given.

        A page whose record is marked as deleted stays in, because the site still shows it.
        """
        by_key = {self.key_of(route): route for route in routes}
        given = self.records.received(list(by_key)) if by_key and self.progress.readings else set()
        return [route for key, route in by_key.items() if key not in given]

    def has_oai_record(self, page: Page) -> bool:
        """Return whether OAI-PMH has given the page's record, or has said that it is deleted."""
        return bool(self.progress.readings and self.records.accounted_for([page.key]))

    def queue(self, routes: Sequence[Route], depth: int, found_on: str | None = None) -> int:
        """Queue the URLs, and return how many are new. A failure of an issue or an article counts as missing."""
        return self._add([self.page_for(route, depth, found_on) for route in routes])

    def requeue(self, route: Route, depth: int) -> int:
        """Queue a known page again, unless it was read in this pass. Return 1 if it is queued."""
        return self.run.queue.requeue(self.page_for(route, depth), self.current.began_at, even_if_read=True)

    def note_success(self, strategy: str) -> None:
        """Record that a strategy has given articles."""
        if strategy not in (used := self.current.used):
            used.append(strategy)
            self.row.door = "+".join(used)

    def _add(self, pages: list[Page]) -> int:
        for page in pages:
            page.is_wanted = self.run.hooks.should_fetch(page)
        return self.run.queue.add(pages)
