"""The `tfidf` order: each link votes for its target, by its page's text, its anchor and the words around."""

import numpy as np

from moluch_crawler.topical.anchors import Promise
from moluch_crawler.topical.graph import Entries, Floats, Graph, Ids, Tally
from moluch_crawler.topical.relevance import Topic

# An irrelevant page still has a voice, since its anchor may be on the topic.
BASE_VOICE = 0.15
# A page's voice is shared among its links and this many more, so that a page's only link is no giant.
EXTRA_LINKS = 15
# Links from irrelevant pages mark a target that every topic links to. Only clear irrelevance counts.
DOUBT_SHARPNESS = 4
DOUBT_POWER = 0.9


class TextVotes:
    """The weight of each link, and the discount of each target, as the texts have them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.topic = Topic(graph)
        self._promise = Promise(graph, self.topic)
        self._doubts = Tally(graph)

    def cast(self, pages: range) -> tuple[Entries, Floats]:
        """The links of pages not yet counted, with their weights. It adds to their targets' discounts."""
        links = self._graph.links.entries(pages)
        relevance = self.topic.relevance(pages)
        np.add.at(self._doubts.values, links.columns, ((1 - relevance) ** DOUBT_SHARPNESS)[links.rows])
        voices = (relevance + BASE_VOICE) / (links.lengths() + EXTRA_LINKS)
        return links, voices[links.rows] * self._promise.of_links(pages)

    def discounts(self, nodes: Ids) -> Floats:
        return (1 + self._doubts.values[nodes]) ** -DOUBT_POWER


class Tfidf:
    def __init__(self, graph: Graph) -> None:
        self._text = TextVotes(graph)
        self._votes = Tally(graph)
        for pages in graph.blocks():
            self.extend(pages)

    def extend(self, pages: range) -> None:
        links, weights = self._text.cast(pages)
        np.add.at(self._votes.values, links.columns, weights)

    def scores(self, nodes: Ids) -> Floats:
        return self._votes.values[nodes] * self._text.discounts(nodes)
