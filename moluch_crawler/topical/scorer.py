"""Keeps scores current at a flat cost for each page."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from moluch_crawler.topical.evidence import Evidence
from moluch_crawler.topical.graph import Floats, Graph

GROWTH = 1.1


class Method(Protocol):
    def votes(self, pages: range) -> Floats: ...


class IncrementalScorer:
    def __init__(
        self, fit: Callable[[Graph], Method], topic: list[str], is_listing: Callable[[str], bool] | None
    ) -> None:
        self._graph = Graph(topic)
        self._fit = fit
        self._method = fit(self._graph)
        self._fitted = self._scored = 0
        self._sums: dict[int, float] = {}

    def learn(self, key: str, evidence: Evidence, is_start: bool) -> None:
        self._graph.add(key, evidence, is_start)

    def forget(self, key: str) -> None:
        self._graph.waiting[self._graph.node(key)] = False

    def changes(self) -> dict[str, float]:
        graph = self._graph
        if len(graph) > self._fitted * GROWTH:
            self._method, self._fitted, self._scored, self._sums = self._fit(graph), len(graph), 0, {}
        changed = {}
        for pages in graph.blocks(self._scored):
            votes = np.asarray(self._method.votes(pages)).tolist()
            for node, vote in zip(graph.links.entries(pages).columns.tolist(), votes, strict=True):
                if graph.waiting[node]:
                    changed[graph.keys[node]] = self._sums[node] = self._sums.get(node, 0) + vote
        self._scored = len(graph)
        return changed
