"""Scores by hubs and authorities."""

import numpy as np

from moluch_crawler.topical.graph import Floats, Graph
from moluch_crawler.topical.tfidf import Tfidf


class PlainHits:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def votes(self, pages: range) -> Floats:
        return np.ones(len(self._graph.links.span(pages)))


WeightedHits = Tfidf
