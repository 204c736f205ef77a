"""The topic as a TF-IDF vector, and how relevant each page is to it."""

import numpy as np

from moluch_crawler.topical.graph import Entries, Floats, Graph, sum_by

# IDF counts this many unseen pages too, so that the terms of a crawl's only page weigh something.
UNSEEN_PAGES = 10
# The user's words weigh as much as this many start pages.
WORDS_WEIGHT = 5
# A wholly relevant page moves the topic by this share of a start page's weight...
FEEDBACK = 0.3
# ...and all of them together by at most this many times the weight of the start, so a long crawl stays put.
MAX_FEEDBACK = 2
# A page is wholly relevant if it is as similar as the best tenth of all, and not just the best of a bad lot.
BEST_SHARE = 0.1
LEAST_BEST_SIMILARITY = 0.05
# A page with many more links than this is a general one, and a little similar to any topic.
FOCUSED_LINKS = 20
GENERALITY_POWER = 0.3


def unit(vector: Floats) -> Floats:
    return vector / _length(vector)


def _length(vector: Floats) -> float:
    """1 for a vector of zeros, so that it can divide."""
    return float(np.sqrt(np.square(vector).sum())) or 1


class TermSpace:
    """TF-IDF vectors, by the pages fetched so far. A vector's last place is for all terms met later."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.size = len(graph.vocabulary) + 1
        frequency = np.zeros(self.size)
        for pages in graph.blocks():
            frequency += np.bincount(graph.page_terms.entries(pages).columns, minlength=self.size)
        self._idf = np.log((len(graph) + UNSEEN_PAGES) / (frequency + 1))

    def start(self) -> Floats:
        """The topic as the user gave it, in words or else in start pages."""
        vector = np.zeros(self.size)
        if self._graph.topic:
            vector[self._graph.topic] = self._idf[self._graph.topic]
            return WORDS_WEIGHT * unit(vector)
        weights = np.zeros(len(self._graph))
        weights[self._graph.start_pages] = 1
        return self.sum_pages(weights)

    def sum_pages(self, weights: Floats) -> Floats:
        vector = np.zeros(self.size)
        for pages in self._graph.blocks():
            entries, values = self._unit_vectors(pages)
            vector += sum_by(entries.columns, values * weights[pages.start :][entries.rows], self.size)
        return vector

    def products(self, vector: Floats, pages: range) -> Floats:
        entries, values = self._unit_vectors(pages)
        return entries.sum_rows(values * entries.look_up(vector))

    def all_products(self, vector: Floats) -> Floats:
        return np.concatenate([self.products(vector, pages) for pages in self._graph.blocks()])

    def _unit_vectors(self, pages: range) -> tuple[Entries, Floats]:
        entries, values = self._graph.texts(pages)
        values *= entries.look_up(self._idf)
        return entries, values / np.sqrt(entries.sum_rows(values**2))[entries.rows]


class Topic:
    """Fitted to the graph as it is now, and moved toward its relevant pages. It judges later pages too."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._space = space = TermSpace(graph)
        self._examples = [] if graph.topic else graph.start_pages[:]
        start = space.start()
        feedback = FEEDBACK * self._fit_scale(space.all_products(unit(start)))
        feedback[self._examples] = 0
        limit = MAX_FEEDBACK * (len(self._examples) or WORDS_WEIGHT)
        feedback *= limit / max(limit, feedback.sum())
        moved = start + space.sum_pages(feedback)
        self.vector = unit(moved)
        # A page gets no credit for being similar to its own share of the topic.
        own_shares = feedback / _length(moved)
        self.fitted_relevance = self._fit_scale(space.all_products(self.vector) - own_shares)

    def relevance(self, pages: range) -> Floats:
        """From 0 to 1, for each page."""
        if pages.stop <= len(self.fitted_relevance):
            return self.fitted_relevance[pages.start : pages.stop]
        return self._scale(self._space.products(self.vector, pages) * self._focus(pages))

    def _fit_scale(self, similarities: Floats) -> Floats:
        similarities = similarities * self._focus(range(len(similarities)))
        others = np.sort(np.delete(similarities, self._examples))
        best = others[-max(3, int(len(others) * BEST_SHARE)) :]
        self._best = max(LEAST_BEST_SIMILARITY, float(best.sum()) / max(1, len(best)))
        relevance = self._scale(similarities)
        relevance[self._examples] = 1
        return relevance

    def _focus(self, pages: range) -> Floats:
        return (1 + self._graph.links.lengths(pages) / FOCUSED_LINKS) ** -GENERALITY_POWER

    def _scale(self, similarities: Floats) -> Floats:
        return np.square(np.clip(similarities / self._best, 0, 1))
