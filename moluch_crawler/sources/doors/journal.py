"""One journal, as the plan has it in hand for one transaction: its state, and its share of the frontier."""

from collections.abc import Sequence
from dataclasses import dataclass

from moluch_crawler.addresses.base import Address, Kind, bounded, site_of
from moluch_crawler.sources.doors.homes import Home
from moluch_crawler.sources.doors.progress import Progress
from moluch_crawler.sources.doors.routes import Route
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.journal_entries import Entries
from moluch_crawler.store.journal_pages import JournalPages
from moluch_crawler.store.journals import JournalRow
from moluch_crawler.store.pages import Target
from moluch_crawler.store.tables import Via

START, IDENTIFY, LIST, MAP = "start", "identify", "list", "sitemap"
_STEP = "step"


def purpose_of(address: Address) -> str | None:
    """What an awaited request is for. None for a page that a link or a sitemap led to."""
    words = address.key.split(" ")
    return words[2] if words[1] == _STEP else None


def name_in(address: Address) -> str:
    """The name of the route that `Journal.address_of` made it of."""
    return address.key.partition(" ")[2]


@dataclass(eq=False)
class Journal:
    row: JournalRow
    database: Database
    crawl_id: int
    frontier: Frontier

    def __post_init__(self) -> None:
        self.progress = Progress.of(self.row.progress)
        self.entries = Entries(self.database, self.row.id)
        self.pages = JournalPages(self.database, self.crawl_id, self.row.id)
        self.step_prefix = f"{self.row.id} {_STEP} "

    @property
    def home(self) -> Home:
        assert self.progress.home
        return self.progress.home

    def key_of(self, route: Route) -> str:
        return bounded(f"{self.row.id} {route.name}")

    def address_of(self, route: Route, found_on: str | None = None) -> Address:
        return Address(route.url, self.key_of(route), site_of(route.url), Kind.PAGE, self.row.id, found_on)

    def awaits(self, address: Address) -> bool:
        return address.key == f"{self.step_prefix}{self.progress.round.awaited} {self.progress.steps}"

    def ask(self, purpose: str, url: str, *, is_typed: bool = False) -> None:
        """Each step has a key of its own, as one address may have to be asked for twice."""
        self.progress.steps += 1
        self.progress.round.awaited = purpose
        key = f"{self.step_prefix}{purpose} {self.progress.steps}"
        address = Address(url, key, site_of(url), Kind.PAGE, self.row.id)
        self.frontier.add([Target(address, via=Via.START if is_typed else Via.LINK)])

    def unaccounted(self, routes: Sequence[Route]) -> list[Route]:
        """Once each, less the pages of the records that OAI-PMH has given."""
        by_key = {self.key_of(route): route for route in routes}
        held = self.entries.accounted_for(list(by_key)) if by_key and self.progress.readings else set()
        return [route for key, route in by_key.items() if key not in held]

    def queue(self, routes: Sequence[Route], depth: int, found_on: str | None = None) -> int:
        """Returns how many are new. Where its address tells what a page is, it is promised."""
        targets = [Target(self.address_of(each, found_on), depth, listed=bool(each.role)) for each in routes]
        return self.frontier.add(targets)

    def read_again(self, route: Route, depth: int) -> int:
        """Unless it was read in this round. Returns 1 if it is queued."""
        target = Target(self.address_of(route), depth)
        return self.frontier.ask_again(target, self.progress.round.began_at, even_if_read=True)

    def took(self, door: str) -> None:
        if door not in (taken := self.progress.round.taken):
            taken.append(door)
            self.row.door = "+".join(taken)
