"""The `hits` orders: a queued link scores as an authority of the graph crawled so far (Kleinberg, 1999)."""

import numpy as np

from moluch_crawler.topical.graph import Entries, Floats, Graph, Ids, Tally, sum_by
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
    links: Entries,
    weights: Floats,
    nodes: int,
    restart: float = 0,
    rounds: int = MAX_ROUNDS,
    tolerance: float = TOLERANCE,
) -> tuple[Floats, Floats]:
    """Return the hub score of each page and the authority score of each node, by power iteration.

    `weights` has a weight for each link. The hub scores have a mean of 1.
    """

    def authorities(hubs: Floats) -> Floats:
        return sum_by(links.columns, weights * hubs[links.rows], nodes)

    hubs = np.ones(links.height)
    for _ in range(rounds):
        previous, hubs = hubs, links.sum_rows(weights * links.look_up(authorities(hubs)))
        hubs = restart + (1 - restart) * hubs / (hubs.mean() or 1)
        if np.abs(hubs - previous).mean() < tolerance:
            break
    return hubs, authorities(hubs)


class Authorities:
    """HITS on the whole graph. A page that comes later takes one round of it, alone."""

    def __init__(self, graph: Graph, weights: Floats, restart: float) -> None:
        links = graph.links.entries(range(len(graph)))
        _, authorities = hubs_and_authorities(links, weights, len(graph.keys), restart)
        mean_hub = links.sum_rows(weights * links.look_up(authorities)).mean()
        # Later hubs are judged by these alone, or each would raise the next without bound.
        self._fitted = np.append(authorities / (mean_hub or 1), 0)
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
