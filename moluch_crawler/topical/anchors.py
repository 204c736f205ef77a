"""What a link's anchor, and the words around it, promise about its target."""

import numpy as np

from moluch_crawler.topical.graph import Floats, Graph, sum_by
from moluch_crawler.topical.relevance import Topic

# What any link promises: the worth of a term that is weakly on the topic.
BASE_WORTH = 0.03
# What a term gains for each relevant page that was reached by an anchor with it.
PAYOFF_WORTH = 0.1
USER_WORD_WORTH = 3
SURROUNDINGS_SHARE = 0.5
SHARPNESS = 1.4
# An anchor is discounted by how many targets share its terms ("list", "history", "2019"), up to a limit.
COMMONNESS_POWER = 1.2
MAX_COMMONNESS = 25
EMPTY_ANCHOR_COMMONNESS = 5
# Counts in a larger crawl are scaled down to one of this size, on which the constants were tuned.
TUNED_PAGES = 100


class Promise:
    def __init__(self, graph: Graph, topic: Topic) -> None:
        self._graph = graph
        size = len(topic.vector)
        relevance = np.zeros(len(graph.keys))
        relevance[graph.page_nodes] = topic.fitted_relevance
        targets, payoff = np.zeros(size), np.zeros(size)
        for terms, nodes in graph.names():
            targets += np.bincount(terms, minlength=size)
            payoff += sum_by(terms, relevance[nodes], size)
        scale = min(1, TUNED_PAGES / len(graph))
        self._worth = topic.vector * _lift(graph, topic) + PAYOFF_WORTH * scale * payoff
        self._worth[graph.topic] += USER_WORD_WORTH * topic.vector[graph.topic]
        targets[graph.topic] = 0
        self._log_commonness = np.log(np.clip(1 + scale * targets, 2, MAX_COMMONNESS))

    def of_links(self, pages: range) -> Floats:
        links = self._graph.links.span(pages)
        anchors, around = self._graph.anchors.entries(links), self._graph.surroundings.entries(links)
        worth = BASE_WORTH + anchors.sum_rows(anchors.look_up(self._worth))
        nearby = around.sum_rows(around.look_up(self._worth)) / np.sqrt(around.lengths() + 1)
        lengths = anchors.lengths()
        log_commonness = anchors.sum_rows(anchors.look_up(self._log_commonness)) / np.maximum(lengths, 1)
        log_commonness[lengths == 0] = np.log(EMPTY_ANCHOR_COMMONNESS)
        return (worth + SURROUNDINGS_SHARE * nearby) ** SHARPNESS * np.exp(-COMMONNESS_POWER * log_commonness)


def _lift(graph: Graph, topic: Topic) -> Floats:
    """For each term, how many times more relevant than the average page the pages that use it are."""
    size = len(topic.vector)
    relevance = topic.fitted_relevance + 0.01
    relevance /= relevance.mean()
    relevant_uses, uses = np.ones(size), np.ones(size)
    for pages in graph.blocks():
        entries, frequencies = graph.texts(pages)
        relevant_uses += sum_by(entries.columns, frequencies * relevance[pages.start :][entries.rows], size)
        uses += sum_by(entries.columns, frequencies, size)
    return relevant_uses / uses
