"""A topical order on a site with tables of contents, whose own anchors ("№ 51") tell nothing of the topic.

Targets fall into ranks, and the order's own score settles ties within a rank:

1. articles whose titles match the topic;
2. unread listings, while they pay;
3. articles whose titles have a part of the topic;
4. unread listings, when they have stopped paying;
5. the other articles.
"""

from collections.abc import Callable

import numpy as np

from moluch_crawler.topical.graph import Floats, Graph, Ids, Tally
from moluch_crawler.topical.scorer import Fit

MATCH, PAYING_LISTING, PARTIAL_MATCH, LISTING, NO_SIGN = 8, 6, 4, 2, 0
# Listings pay while no more of them were read than these allow. So a topic that no title matches
# in full still gets its nearest articles, before hundreds of listings use up the page budget.
FREE_LISTINGS = 12
LISTINGS_PER_MATCH = 10
LISTINGS_PER_ARTICLE = 1 / 3


class ListingsFirst:
    def __init__(self, fit: Fit, is_listing: Callable[[str], bool], graph: Graph) -> None:
        self._graph = graph
        self._is_listing = is_listing
        self._method = fit(graph)
        self._word_shares = _word_shares(graph)
        # A title matches if it says more than any one word of the topic can, or has its only word.
        shares = self._word_shares[graph.topic]
        self._match = min(1, shares.max(initial=0) + shares.min(initial=1)) - 1e-9
        self._coverage = Tally(graph)
        for pages in graph.blocks():
            self._cover(pages)
        self._listing_rank = PAYING_LISTING if self._listings_pay() else LISTING

    def extend(self, pages: range) -> None:
        self._method.extend(pages)
        self._cover(pages)

    def scores(self, nodes: Ids) -> Floats:
        coverage = self._coverage.values[nodes]
        listings = np.array([self._is_listing(self._graph.keys[node]) for node in nodes], dtype=bool)
        # With no words to look for, any title may be on the topic.
        partial = (coverage > 0) | (not self._graph.topic)
        ranks = np.select(
            [coverage >= self._match, listings, partial], [MATCH, self._listing_rank, PARTIAL_MATCH], NO_SIGN
        )
        own = self._method.scores(nodes)
        # Listings tie, and so are read in the site's order: the rarity of an issue's number means nothing.
        scores: Floats = ranks + coverage + np.where(listings, 0, 0.01 * own / (1 + own))
        return scores

    def _cover(self, pages: range) -> None:
        anchors = self._graph.anchors.entries(self._graph.links.span(pages))
        coverage = anchors.sum_rows(anchors.look_up(self._word_shares))
        np.maximum.at(self._coverage.values, self._graph.links.entries(pages).columns, coverage)

    def _listings_pay(self) -> bool:
        graph = self._graph
        listings = sum(self._is_listing(graph.keys[node]) for node in graph.page_nodes)
        matches = int(np.count_nonzero(self._coverage.values >= self._match))
        allowed = LISTINGS_PER_MATCH * matches + LISTINGS_PER_ARTICLE * (len(graph) - listings)
        return listings <= allowed + (FREE_LISTINGS if graph.topic else 0)


def _word_shares(graph: Graph) -> Floats:
    """For each term, its share of the topic: the user's words by their IDF among titles, and others none."""
    size = len(graph.vocabulary) + 1
    titles = np.zeros(size)
    for terms, _ in graph.names():
        titles += np.bincount(terms, minlength=size)
    shares = np.zeros(size)
    shares[graph.topic] = np.log((len(graph.keys) + 2) / (titles[graph.topic] + 1))
    return shares / (float(shares.sum()) or 1)
