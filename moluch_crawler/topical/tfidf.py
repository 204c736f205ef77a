"""Scores by text."""

from moluch_crawler.topical.graph import Floats, Graph
from moluch_crawler.topical.relevance import Topic


class Tfidf:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._topic = Topic(graph)

    def votes(self, pages: range) -> Floats:
        rows = self._graph.links.entries(pages).rows
        return 0.1 * self._topic.of_pages(pages)[rows] + self._topic.of_links(pages)
