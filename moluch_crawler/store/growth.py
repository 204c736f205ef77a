"""How a crawl's links grew, page by page and across its runs: the series of the paper's Figure 5."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from sqlalchemy import select

from moluch_crawler.addresses.base import Kind
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import State, pages

_HAS_EVER_ENDED = pages.c.first_ended_at.is_not(None)
_TAKES_PART = (pages.c.state != State.HELD) & ((pages.c.state != State.ALIAS) | _HAS_EVER_ENDED)


@dataclass(frozen=True, slots=True)
class Growth:
    """The counts after each of `iterations`. An iteration is the first time that a page ends."""

    iterations: list[int]
    found: list[int]
    articles: list[int]

    @property
    def queued(self) -> list[int]:
        return [found - ended for found, ended in zip(self.found, self.iterations, strict=True)]


def read_growth(database: Database, crawl_id: int, points: int = 1_000) -> Growth:
    """Exact at iteration 0, the last, and about `points` between them. Empty if no page has ended."""
    ours = (pages.c.crawl_id == crawl_id) & _TAKES_PART
    step = max(1, ceil(database.count(pages, ours, _HAS_EVER_ENDED) / points))
    ends = select(pages.c.first_ended_at).where(ours, _HAS_EVER_ENDED).order_by(pages.c.first_ended_at)
    times: dict[int, int] = {}
    for iteration, (ended_at,) in enumerate(database.stream(ends), 1):
        times.setdefault(0, ended_at - 1)
        if iteration % step == 0:
            times[iteration] = ended_at
    if times:
        times[iteration] = ended_at

    limits = list(times.values())
    found, articles = [0] * (len(limits) + 1), [0] * (len(limits) + 1)
    is_article = (pages.c.kind == Kind.ARTICLE) | pages.c.article_key.is_not(None)
    links = select(pages.c.found_at, pages.c.first_ended_at, is_article).where(ours)
    for found_at, ended_at, leads_to_article in database.stream(links):
        # Workers' clocks differ, but no page ends before it is found.
        point = bisect_left(limits, min(found_at, ended_at or found_at))
        found[point] += 1
        articles[point] += leads_to_article
    return Growth(list(times), list(accumulate(found[:-1])), list(accumulate(articles[:-1])))
