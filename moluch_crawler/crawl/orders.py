"""FIFO, LIFO and best-first are three ways to rank one table. The lowest rank goes first, then the oldest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scrapy.settings import BaseSettings, Settings

from moluch_crawler import topical
from moluch_crawler.crawl.arguments import Arguments
from moluch_crawler.crawl.job import Job
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.visits import Visits
from moluch_crawler.topical import gather
from moluch_crawler.values.clock import tick

_ANCHORS_A_VISIT = 200


@dataclass(eq=False)
class Order:
    """Breadth-first: all ranks are equal."""

    is_stack = False
    is_topical = False
    start_rank = 0.0

    settings: Settings
    job: Job
    database: Database
    crawl: Crawl
    backlog: Backlog

    @property
    def name(self) -> str:
        return _name_of(self.job.arguments, self.settings)

    def open(self, is_listing: Callable[[str], bool] | None, has_visits: bool) -> None:
        """Ranks the queue anew if another order, or another topic, ranked it before."""
        ranking = f"{self.name} {self.job.arguments.topic or ''}".strip()
        if self.crawl.ranking not in ("", ranking):
            self.backlog.rank_as_found(self.start_rank, newest_first=self.is_stack)
        self.crawl.ranking = ranking

    def ranks(self, count: int) -> Sequence[float]:
        """For the links of one page, in page order."""
        return [0.0] * count

    def refresh(self, frontier: Frontier) -> None:
        """Called before pages are leased."""


class DepthFirst(Order):
    is_stack = True

    def ranks(self, count: int) -> Sequence[float]:
        top = -tick(count)
        return range(top, top + count)


class BestFirst(Order):
    """A topical strategy only returns scores. It learns from the stored visits, whichever worker made them."""

    is_topical = True
    start_rank = -1e30

    def open(self, is_listing: Callable[[str], bool] | None, has_visits: bool) -> None:
        self._visits = Visits(self.database, self.crawl.id)
        self._last_visit = 0
        self._scorer = topical.make_scorer(self.name, self.job.arguments.topic, is_listing)
        if not has_visits and self.crawl.ranking in ("bfs", "dfs"):
            self._recall_anchors()
        super().open(is_listing, has_visits)

    def refresh(self, frontier: Frontier) -> None:
        last_visit = self._last_visit
        for visit in self._visits.after(last_visit):
            self._scorer.learn(visit.page_key, visit.evidence, visit.is_start)
            self._last_visit = visit.id
        if self._last_visit != last_visit:
            frontier.rerank({key: -score for key, score in self._scorer.changes().items()})

    def _recall_anchors(self) -> None:
        """The earlier order kept nothing of the pages that it read but their links' texts."""
        links = [(key, anchor or "", "") for key, anchor in self.backlog.waiting_anchors()]
        for first in range(0, len(links), _ANCHORS_A_VISIT):
            self._visits.add(
                f"anchors {tick()}", False, [], gather("", "", links[first : first + _ANCHORS_A_VISIT])
            )


def order_for(arguments: Arguments, settings: BaseSettings) -> type[Order]:
    return {"bfs": Order, "dfs": DepthFirst}.get(_name_of(arguments, settings), BestFirst)


def _name_of(arguments: Arguments, settings: BaseSettings) -> str:
    """Without an argument, Scrapy's queue classes choose."""
    chosen = [
        str(settings[name])
        for name in ("SCHEDULER_MEMORY_QUEUE", "SCHEDULER_DISK_QUEUE")
        if settings.getpriority(name)
    ]
    return arguments.order or ("dfs" if chosen and "Lifo" in chosen[0] else "bfs")
