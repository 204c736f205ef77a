"""The topic as a TF-IDF vector, and the cosine to it of pages, anchors and the words around links."""

import numpy as np

from moluch_crawler.topical.graph import Entries, Floats, Graph, sum_by


class Topic:
    """Fitted to the graph as it is now; it can judge pages that come later, too."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        # The extra last place stands for all terms that are met later.
        size = len(graph.vocabulary) + 1
        frequency = np.zeros(size)
        for pages in graph.blocks():
            frequency += np.bincount(graph.page_terms.entries(pages).columns, minlength=size)
        self.idf = np.log((len(graph) + 10) / (frequency + 1))
        vector = np.zeros(size)
        if graph.topic:
            vector[graph.topic] = self.idf[graph.topic]
        else:
            for page in graph.start_pages:
                entries, weights = self._unit_vectors(range(page, page + 1))
                vector += sum_by(entries.columns, weights, size)
        self._vector = vector / (np.linalg.norm(vector) or 1)

    def _unit_vectors(self, pages: range) -> tuple[Entries, Floats]:
        entries, weights = self._graph.texts(pages)
        weights *= self.idf.take(entries.columns, mode="clip")
        return entries, weights / np.sqrt(entries.sum_rows(weights**2))[entries.rows]

    def of_pages(self, pages: range) -> Floats:
        entries, weights = self._unit_vectors(pages)
        return entries.sum_rows(weights * self._vector.take(entries.columns, mode="clip"))

    def of_links(self, pages: range) -> Floats:
        links = self._graph.links.span(pages)
        anchors = self._of_phrases(self._graph.anchors.entries(links))
        return anchors + 0.5 * self._of_phrases(self._graph.surroundings.entries(links))

    def _of_phrases(self, phrases: Entries) -> Floats:
        weights = self.idf.take(phrases.columns, mode="clip")
        products = phrases.sum_rows(weights * self._vector.take(phrases.columns, mode="clip"))
        return products / np.sqrt(phrases.sum_rows(weights**2) + 1e-9)
