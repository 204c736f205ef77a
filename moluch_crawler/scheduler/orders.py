"""FIFO, LIFO and best-first order are three ways to rank one queue. The lowest rank goes first, then the oldest."""

from collections.abc import Sequence

from moluch_crawler.extensions.run import Run
from moluch_crawler.scheduler.topical import gather, make_scorer
from moluch_crawler.store.visits import Visits
from moluch_crawler.utils.values import tick

_ANCHORS_PER_VISIT = 200


class BreadthFirst:
    """Gives all pages the same rank, which makes the queue first in, first out."""

    is_topical = False
    start_rank = 0.0

    def __init__(self, run: Run) -> None:
        self.run = run

    def open(self) -> None:
        """Rank the queue again if an earlier run ranked it by another order or another topic."""
        run = self.run
        ranking = f"{run.order_name} {run.hooks.topic or ''}".strip()
        if run.crawl.ranking not in ("", ranking):
            run.pages.rank_as_found(self.start_rank, newest_first=run.queue.is_stack)
        run.crawl.ranking = ranking

    def ranks(self, count: int) -> Sequence[float]:
        """Return the ranks for the links of one page, in page order."""
        return [0.0] * count

    def update_ranks(self) -> None:
        """Bring the ranks up to date. This is called before pages are leased."""


class DepthFirst(BreadthFirst):
    """Ranks each page's links before all earlier ones, which makes the queue last in, first out."""

    def ranks(self, count: int) -> Sequence[float]:
        top = -tick(count)
        return range(top, top + count)


class BestFirst(BreadthFirst):
    """Ranks pages by a topical score, which is learnt from the stored visits of all workers."""

    is_topical = True
    start_rank = -1e30

    def open(self) -> None:
        run = self.run
        self._visits = Visits(run.database, run.crawl.id)
        self._last_visit = 0
        self._scorer = make_scorer(run.order_name, run.hooks.topic, run.hooks.listing_test())
        if not run.hooks.keeps_visits and run.crawl.ranking in ("bfs", "dfs"):
            self._learn_from_link_texts()
        super().open()

    def update_ranks(self) -> None:
        last_visit = self._last_visit
        for visit in self._visits.after(last_visit):
            self._scorer.learn(visit.page_key, visit.evidence, visit.is_start)
            self._last_visit = visit.id
        if self._last_visit != last_visit:
            self.run.queue.rerank({key: -score for key, score in self._scorer.changes().items()})

    def _learn_from_link_texts(self) -> None:
        """Store the texts of the queued links as visits, since an earlier BFS or DFS run kept nothing else."""
        links = [(key, text or "", "") for key, text in self.run.pages.waiting_link_texts()]
        for first in range(0, len(links), _ANCHORS_PER_VISIT):
            evidence = gather("", "", links[first : first + _ANCHORS_PER_VISIT])
            self._visits.add(f"anchors {tick()}", False, [], evidence)


def order_for(run: Run) -> BreadthFirst:
    """Return the order that the run has chosen."""
    return {"bfs": BreadthFirst, "dfs": DepthFirst}.get(run.order_name, BestFirst)(run)
