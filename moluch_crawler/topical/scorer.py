"""Keeps the scores current, at a cost for each page that does not grow with the crawl."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from moluch_crawler.topical.evidence import Evidence
from moluch_crawler.topical.graph import Floats, Graph, Ids

# All is computed again each time the crawl has grown by this factor. That is, over a whole crawl,
# GROWTH / (GROWTH - 1) times for each page, however long the crawl.
GROWTH = 1.2


class Method(Protocol):
    """A way to score. It is made from a graph of at least one page, and counts all that it holds."""

    def extend(self, pages: range) -> None:
        """Count pages that came later. Only their targets' scores may change."""

    def scores(self, nodes: Ids) -> Floats: ...


Fit = Callable[[Graph], Method]


class IncrementalScorer:
    def __init__(self, fit: Fit, topic: list[str]) -> None:
        self._graph = Graph(topic)
        self._fit = fit
        self._method: Method | None = None
        self._fitted_pages = 0
        self._counted_pages = 0

    def learn(self, key: str, evidence: Evidence, is_start: bool) -> None:
        self._graph.add(key, evidence, is_start)

    def changes(self) -> dict[str, float]:
        graph = self._graph
        first_new, self._counted_pages = self._counted_pages, len(graph)
        if first_new == len(graph):
            return {}
        if self._method is None or len(graph) > self._fitted_pages * GROWTH:
            self._method = None  # Frees its arrays before the next are made.
            self._method, self._fitted_pages = self._fit(graph), len(graph)
            nodes = np.flatnonzero(bytearray(graph.waiting))
        else:
            for pages in graph.blocks(first_new):
                self._method.extend(pages)
            targets = dict.fromkeys(graph.links.ids[graph.links.bounds[first_new] :])
            nodes = np.array([node for node in targets if graph.waiting[node]], dtype=np.intp)
        keys = map(graph.keys.__getitem__, nodes.tolist())
        return dict(zip(keys, self._method.scores(nodes).tolist(), strict=True))
