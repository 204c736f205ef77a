"""The `hits` orders: a queued link scores as an authority of the graph crawled so far (Kleinberg, 1999)."""

import numpy as np
from scipy.sparse import csr_array

from moluch_crawler.topical.graph import Entries, Floats, Graph, Ids, Tally
from moluch_crawler.topical.tfidf import TextVotes

MAX_ROUNDS = 30
TOLERANCE = 1e-4
# The share of each hub's score that it has for nothing. Without it the densest community takes all.
RESTART = 0.2
# A link to a fetched page weighs by that page's relevance; at most, this many times the average link.
FETCHED_WEIGHT = 2
# A round of HITS goes along a link twice, so the link's weight by text is softened by this power.
SOFTENING = 0.7


def hubs_and_authorities(
    links: csr_array, restart: float = 0, rounds: int = MAX_ROUNDS, tolerance: float = TOLERANCE
) -> tuple[Floats, Floats]:
    """HITS by power iteration on a matrix of weights, pages by targets. The hubs' mean is 1."""
    backlinks = links.T
    hubs = np.ones(links.shape[0])
    for _ in range(rounds):
        previous, hubs = hubs, links @ (backlinks @ hubs)
        hubs = restart + (1 - restart) * hubs / (hubs.mean() or 1)
        if np.abs(hubs - previous).mean() < tolerance:
            break
    return hubs, backlinks @ hubs


class Authorities:
    """HITS on the whole graph. A page that comes later takes one round of it, alone."""

    def __init__(self, graph: Graph, weights: Floats, restart: float) -> None:
        structure = np.array(graph.links.ids), np.array(graph.links.bounds)
        links = csr_array((weights, *structure), shape=(len(graph), len(graph.keys)))
        _, authorities = hubs_and_authorities(links, restart)
        # Later hubs are judged by these alone, or each would raise the next without bound.
        self._fitted = np.append(authorities / ((links @ authorities).mean() or 1), 0)
        self._restart = restart
        self.tally = Tally(graph)
        self.tally.values[:] = authorities

    def extend(self, links: Entries, weights: Floats) -> None:
        hubs = self._restart + (1 - self._restart) * links.sum_rows(weights * links.look_up(self._fitted))
        np.add.at(self.tally.values, links.columns, weights * hubs[links.rows])


class PlainHits:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._authorities = Authorities(graph, np.ones(len(graph.links.ids)), restart=0)

    def extend(self, pages: range) -> None:
        links = self._graph.links.entries(pages)
        self._authorities.extend(links, np.ones(len(links.columns)))

    def scores(self, nodes: Ids) -> Floats:
        return self._authorities.tally.values[nodes]


class WeightedHits:
    """HITS on links weighted by relevance: of the page, of the anchor, and of the target once it is known."""

    def __init__(self, graph: Graph) -> None:
        self._text = text = TextVotes(graph)
        weights = np.concatenate([text.cast(pages)[1] ** SOFTENING for pages in graph.blocks()])
        targets = np.array(graph.links.ids)
        weights *= text.discounts(np.arange(len(graph.keys)))[targets]
        relevance = np.full(len(graph.keys), -1, dtype=np.float32)
        relevance[graph.page_nodes] = text.topic.fitted_relevance
        known = relevance[targets]
        fetched = known >= 0
        weights[fetched] = known[fetched] * FETCHED_WEIGHT * weights.sum() / max(1, len(weights))
        self._authorities = Authorities(graph, weights, RESTART)

    def extend(self, pages: range) -> None:
        links, weights = self._text.cast(pages)
        self._authorities.extend(links, weights**SOFTENING * self._text.discounts(links.columns))

    def scores(self, nodes: Ids) -> Floats:
        return self._authorities.tally.values[nodes]
