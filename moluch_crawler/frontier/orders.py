"""FIFO, LIFO and best-first are three ways to rank one table. The lowest rank goes first, then the oldest."""

from collections.abc import Callable, Sequence

from scrapy.settings import BaseSettings

from moluch_crawler import topical
from moluch_crawler.clock import tick
from moluch_crawler.run import Run
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.visits import Visits
from moluch_crawler.topical.evidence import gather

_ANCHORS_A_VISIT = 200


class Order:
    """Breadth-first: all ranks are equal."""

    is_stack = False
    is_topical = False
    start_rank = 0.0

    def __init__(self, name: str, run: Run) -> None:
        self.run = run
        self.name = name

    def open(self, is_listing: Callable[[str], bool] | None, has_visits: bool) -> None:
        """Ranks the queue anew if another order, or another topic, ranked it before."""
        ranking = f"{self.name} {self.run.arguments.topic or ''}".strip()
        if self.run.crawl.ranking not in ("", ranking):
            self.run.backlog.rank_as_found(self.start_rank, newest_first=self.is_stack)
        self.run.crawl.ranking = ranking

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
        run = self.run
        self._visits = Visits(run.database, run.crawl.id)
        self._last_visit = 0
        self._scorer = topical.make_scorer(self.name, run.arguments.topic, is_listing)
        if not has_visits and run.crawl.ranking in ("bfs", "dfs"):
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
        links = [(key, anchor or "", "") for key, anchor in self.run.backlog.waiting_anchors()]
        for first in range(0, len(links), _ANCHORS_A_VISIT):
            self._visits.add(
                f"anchors {tick()}", False, [], gather("", "", links[first : first + _ANCHORS_A_VISIT])
            )


def order_for(run: Run) -> Order:
    name = run.arguments.order or _named_by_queue_classes(run.crawler.settings)
    return {"bfs": Order, "dfs": DepthFirst}.get(name, BestFirst)(name, run)


def _named_by_queue_classes(settings: BaseSettings) -> str:
    chosen = [
        str(settings[name])
        for name in ("SCHEDULER_MEMORY_QUEUE", "SCHEDULER_DISK_QUEUE")
        if settings.getpriority(name)
    ]
    return "dfs" if chosen and "Lifo" in chosen[0] else "bfs"
