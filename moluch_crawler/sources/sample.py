"""Which few pages stand for a whole harvest, and what they show of it. `scrapy doctor` asks here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.reading import Reading
from moluch_crawler.store.tables import State

_T = TypeVar("_T")
MOST_STARTS = 3
_PAGES_PER_STEP = (12, 24, 24)


@dataclass
class Seen:
    address: Address
    state: State = State.DONE
    reason: str = ""
    reading: Reading = field(default_factory=Reading)
    is_guess: bool = False
    """No page links to it, so it need not exist."""


class Visitor(Protocol):
    @property
    def is_late(self) -> bool:
        """The time is up: take no more than the least that will do."""

    async def visit(
        self, address: Address, *, is_guess: bool = False, meta: Mapping[str, Any] | None = None
    ) -> Seen:
        """Fetches and reads a page, once. The doctor itself tells of pages that fail, and of the records."""


@dataclass
class Survey:
    lines: list[str] = field(default_factory=list)
    """What was looked at."""
    hidden: list[str] | None = None
    """The signs of hidden articles. None if they cannot be looked for."""
    problems: list[str] = field(default_factory=list)
    """What else would keep a harvest from being complete, each with its next step."""
    pages: dict[Kind, int] = field(default_factory=dict)
    """How many a harvest would fetch. Empty if that cannot be known."""
    articles: int | None = None
    needs_every_page: bool = False


@dataclass(eq=False)
class Sampler:
    """For any site: the start pages, and some of what they lead to."""

    source: Source
    job: Job
    robots: Robots
    visitor: Visitor

    async def survey(self) -> Survey:
        met = {address.key for address in self.job.starts}
        step = [await self.visitor.visit(address) for address in spread(self.job.starts, MOST_STARTS)]
        for most in _PAGES_PER_STEP:
            links = {each.key: each for seen in step for each in self.onward(seen) if each.key not in met}
            met |= links.keys()
            chosen = spread(list(links.values()), most)
            step = [await self.visitor.visit(address) for address in chosen if not self.visitor.is_late]
        return Survey([f"The pages read link to {len(met) - len(self.job.starts):,} others of the site."])

    def onward(self, seen: Seen) -> list[Address]:
        """The links that a crawl would follow."""
        addresses = (link.address for link in seen.reading.links)
        return [each for each in addresses if each.site in self.job.sites and self.job.follows(each)]


def spread(things: Sequence[_T], most: int) -> list[_T]:
    """Evenly, with the first and the last. Those two come first, then the middle, in case the time runs out."""
    last = len(things) - 1
    count = min(most, len(things))
    places = sorted({round(n * last / max(1, count - 1)) for n in range(count)})
    leading = [places[0], places[-1], places[len(places) // 2]] if places else []
    return [things[place] for place in dict.fromkeys(leading + places)]
