"""Scores queued links for the `tfidf`, `hits` and `hits-plain` orders, and keeps the scores current.

A page's relevance is its TF-IDF cosine to the topic. For `tfidf`, each link votes for its target with its page's
relevance, shared among that page's links, times the relevance of its anchor and of the words around it. `hits` runs
Kleinberg's algorithm on the graph crawled so far, with those votes as the links' weights. `hits-plain` has no weights.

Both weighted orders discount the pages that everything links to, so they can lose to BFS on a topic made of such pages.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from moluch_crawler.scheduler.topical import Evidence
from moluch_crawler.scheduler.topical.graph import Entries, Floats, Graph, Ids, NodeValues, Topic, sum_by

# All scores are recomputed each time the crawl has grown by this factor. That is, over a whole crawl,
# GROWTH / (GROWTH - 1) times for each page, however long the crawl.
GROWTH = 1.2


# Every link has this weight, which is that of a term that is weakly related to the topic.
BASE_LINK_WEIGHT = 0.03
# A term gains this weight for each relevant page that was reached by an anchor with it.
FEEDBACK_WEIGHT = 0.1
USER_WORD_WEIGHT = 3
SURROUNDINGS_SHARE = 0.5
SHARPNESS = 1.4
# An anchor is discounted by how many targets share its terms ("list", "history", "2019"), up to a limit.
COMMONNESS_POWER = 1.2
MAX_COMMONNESS = 25
EMPTY_ANCHOR_COMMONNESS = 5
# Counts in a larger crawl are scaled down to one of this size, on which the constants were tuned.
TUNED_PAGES = 100

# An irrelevant page still has some weight, since an anchor on it may be on the topic.
BASE_PAGE_WEIGHT = 0.15
# A page's weight is divided among its links and this many more, so that a single link does not get it all.
EXTRA_LINKS = 15
# Links from irrelevant pages mark a target that every topic links to. Only clear irrelevance counts.
PENALTY_SHARPNESS = 4
PENALTY_POWER = 0.9

MAX_ROUNDS = 30
TOLERANCE = 1e-4
# Every hub gets this share of the mean score. Without it, the densest group of pages would get all of it.
RESTART = 0.2
# A link to a fetched page weighs by that page's relevance; at most, this many times the average link.
FETCHED_WEIGHT = 2
# A round of HITS goes along a link twice, so the link's weight by text is softened by this power.
SOFTENING = 0.7

MATCH, USEFUL_LISTING, PARTIAL_MATCH, LISTING, NO_MATCH = 8, 6, 4, 2, 0
# Listings count as useful while no more of them were read than these allow. So a topic that no title
# fully matches still gets its nearest articles, before hundreds of listings use up the page budget.
FREE_LISTINGS = 12
LISTINGS_PER_MATCH = 10
LISTINGS_PER_ARTICLE = 1 / 3


class Method(Protocol):
    """Scores nodes. A method is made from a graph of at least one page, and counts all of its pages."""

    def extend(self, pages: range) -> None:
        """Count pages that were added later. Only the scores of their targets may change."""

    def scores(self, nodes: Ids) -> Floats:
        """Return the score of each node."""


Fit = Callable[[Graph], Method]


class IncrementalScorer:
    """Keeps a method's scores current, at a cost for each page that does not grow with the crawl."""

    def __init__(self, fit: Fit, topic: list[str]) -> None:
        self._graph = Graph(topic)
        self._fit = fit
        self._method: Method | None = None
        self._fitted_pages = 0
        self._counted_pages = 0

    def learn(self, key: str, evidence: Evidence, is_start: bool) -> None:
        """Add a fetched page. This is cheap, and a page that is added twice counts once."""
        self._graph.add(key, evidence, is_start)

    def changes(self) -> dict[str, float]:
        """Return the scores of queued links that have changed. They are finite, and the highest goes first."""
        graph = self._graph
        first_new, self._counted_pages = self._counted_pages, len(graph)
        if first_new == len(graph):
            return {}
        if self._method is None or len(graph) > self._fitted_pages * GROWTH:
            self._method = None  # Frees its arrays before the next are made.
            self._method, self._fitted_pages = self._fit(graph), len(graph)
            nodes = np.flatnonzero(bytearray(graph.waiting))
        else:
            for pages in graph.blocks(first_new):
                self._method.extend(pages)
            targets = dict.fromkeys(graph.links.ids[graph.links.bounds[first_new] :])
            nodes = np.array([node for node in targets if graph.waiting[node]], dtype=np.intp)
        keys = map(graph.keys.__getitem__, nodes.tolist())
        return dict(zip(keys, self._method.scores(nodes).tolist(), strict=True))


class AnchorScores:
    """Estimates how relevant a link's target is from the anchor text and the words around it."""

    def __init__(self, graph: Graph, topic: Topic) -> None:
        self._graph = graph
        size = len(topic.vector)
        relevance = np.zeros(len(graph.keys))
        relevance[graph.page_nodes] = topic.fitted_relevance
        targets, feedback = np.zeros(size), np.zeros(size)
        for terms, nodes in graph.first_anchors():
            targets += np.bincount(terms, minlength=size)
            feedback += sum_by(terms, relevance[nodes], size)
        scale = min(1, TUNED_PAGES / len(graph))
        self._term_weights = topic.vector * _lift(graph, topic) + FEEDBACK_WEIGHT * scale * feedback
        self._term_weights[graph.topic] += USER_WORD_WEIGHT * topic.vector[graph.topic]
        targets[graph.topic] = 0
        self._log_commonness = np.log(np.clip(1 + scale * targets, 2, MAX_COMMONNESS))

    def of_links(self, pages: range) -> Floats:
        """Return the estimate for each link of the pages."""
        links = self._graph.links.span(pages)
        anchors, around = self._graph.anchors.entries(links), self._graph.surroundings.entries(links)
        weights = BASE_LINK_WEIGHT + anchors.sum_rows(anchors.look_up(self._term_weights))
        nearby = around.sum_rows(around.look_up(self._term_weights)) / np.sqrt(around.lengths() + 1)
        lengths = anchors.lengths()
        log_commonness = anchors.sum_rows(anchors.look_up(self._log_commonness)) / np.maximum(lengths, 1)
        log_commonness[lengths == 0] = np.log(EMPTY_ANCHOR_COMMONNESS)
        return (weights + SURROUNDINGS_SHARE * nearby) ** SHARPNESS * np.exp(
            -COMMONNESS_POWER * log_commonness
        )


def _lift(graph: Graph, topic: Topic) -> Floats:
    """Return, for each term, how many times more relevant than average the pages that use it are."""
    size = len(topic.vector)
    relevance = topic.fitted_relevance + 0.01
    relevance /= relevance.mean()
    relevant_uses, uses = np.ones(size), np.ones(size)
    for pages in graph.blocks():
        entries, frequencies = graph.texts(pages)
        relevant_uses += sum_by(entries.columns, frequencies * relevance[pages.start :][entries.rows], size)
        uses += sum_by(entries.columns, frequencies, size)
    return relevant_uses / uses


class LinkWeights:
    """Gives each link a weight and each target a discount, from the text of pages and anchors."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.topic = Topic(graph)
        self._anchor_scores = AnchorScores(graph, self.topic)
        self._penalties = NodeValues(graph)

    def weigh(self, pages: range) -> tuple[Entries, Floats]:
        """Return the links of the pages with their weights, and update the discounts of their targets.

        Each page must be passed only once.
        """
        links = self._graph.links.entries(pages)
        relevance = self.topic.relevance(pages)
        np.add.at(self._penalties.values, links.columns, ((1 - relevance) ** PENALTY_SHARPNESS)[links.rows])
        page_weights = (relevance + BASE_PAGE_WEIGHT) / (links.lengths() + EXTRA_LINKS)
        return links, page_weights[links.rows] * self._anchor_scores.of_links(pages)

    def discounts(self, nodes: Ids) -> Floats:
        """Return a factor for each node, which is smaller the more irrelevant pages link to it."""
        return (1 + self._penalties.values[nodes]) ** -PENALTY_POWER


class Tfidf:
    """Implements the `tfidf` order: a node's score is the discounted sum of the weights of the links to it."""

    def __init__(self, graph: Graph) -> None:
        self._text = LinkWeights(graph)
        self._votes = NodeValues(graph)
        for pages in graph.blocks():
            self.extend(pages)

    def extend(self, pages: range) -> None:
        links, weights = self._text.weigh(pages)
        np.add.at(self._votes.values, links.columns, weights)

    def scores(self, nodes: Ids) -> Floats:
        return self._votes.values[nodes] * self._text.discounts(nodes)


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
    """Runs HITS (Kleinberg, 1999) on the whole graph. A page that is added later gets one round alone."""

    def __init__(self, graph: Graph, weights: Floats, restart: float) -> None:
        links = graph.links.entries(range(len(graph)))
        _, authorities = hubs_and_authorities(links, weights, len(graph.keys), restart)
        mean_hub = links.sum_rows(weights * links.look_up(authorities)).mean()
        # Later hubs are scored against these values only, or each would raise the next without bound.
        self._fitted = np.append(authorities / (mean_hub or 1), 0)
        self._restart = restart
        self.scores = NodeValues(graph)
        self.scores.values[:] = authorities

    def extend(self, links: Entries, weights: Floats) -> None:
        hubs = self._restart + (1 - self._restart) * links.sum_rows(weights * links.look_up(self._fitted))
        np.add.at(self.scores.values, links.columns, weights * hubs[links.rows])


class PlainHits:
    """Implements the `hits-plain` order: a node scores as an authority, and all links weigh the same."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._authorities = Authorities(graph, np.ones(len(graph.links.ids)), restart=0)

    def extend(self, pages: range) -> None:
        links = self._graph.links.entries(pages)
        self._authorities.extend(links, np.ones(len(links.columns)))

    def scores(self, nodes: Ids) -> Floats:
        return self._authorities.scores.values[nodes]


class WeightedHits:
    """Implements the `hits` order: a node scores as an authority, over links weighted by relevance.

    A link's weight comes from its page, its anchor, and its target once that has been fetched.
    """

    def __init__(self, graph: Graph) -> None:
        self._text = text = LinkWeights(graph)
        weights = np.concatenate([text.weigh(pages)[1] ** SOFTENING for pages in graph.blocks()])
        targets = np.array(graph.links.ids)
        weights *= text.discounts(np.arange(len(graph.keys)))[targets]
        relevance = np.full(len(graph.keys), -1, dtype=np.float32)
        relevance[graph.page_nodes] = text.topic.fitted_relevance
        known = relevance[targets]
        fetched = known >= 0
        weights[fetched] = known[fetched] * FETCHED_WEIGHT * weights.sum() / max(1, len(weights))
        self._authorities = Authorities(graph, weights, RESTART)

    def extend(self, pages: range) -> None:
        links, weights = self._text.weigh(pages)
        self._authorities.extend(links, weights**SOFTENING * self._text.discounts(links.columns))

    def scores(self, nodes: Ids) -> Floats:
        return self._authorities.scores.values[nodes]


class ListingsFirst:
    """Adapts a method to a site with tables of contents, whose anchors ("№ 51") say nothing of the topic.

    Targets fall into five ranks, and the method's own score breaks ties within a rank. First come articles
    whose titles match the topic, then unread listings while they are useful, then articles whose titles have
    a part of the topic, then listings that are no longer useful, and last the other articles.
    """

    def __init__(self, fit: Fit, is_listing: Callable[[str], bool], graph: Graph) -> None:
        self._graph = graph
        self._is_listing = is_listing
        self._method = fit(graph)
        self._word_shares = _word_shares(graph)
        # A title matches if it covers more of the topic than any single word does, or has the topic's only word.
        shares = self._word_shares[graph.topic]
        self._match = min(1, shares.max(initial=0) + shares.min(initial=1)) - 1e-9
        self._coverage = NodeValues(graph)
        for pages in graph.blocks():
            self._update_coverage(pages)
        self._listing_rank = USEFUL_LISTING if self._listings_are_useful() else LISTING

    def extend(self, pages: range) -> None:
        self._method.extend(pages)
        self._update_coverage(pages)

    def scores(self, nodes: Ids) -> Floats:
        coverage = self._coverage.values[nodes]
        listings = np.array([self._is_listing(self._graph.keys[node]) for node in nodes], dtype=bool)
        # With no words to look for, any title may be on the topic.
        partial = (coverage > 0) | (not self._graph.topic)
        ranks = np.select(
            [coverage >= self._match, listings, partial], [MATCH, self._listing_rank, PARTIAL_MATCH], NO_MATCH
        )
        own = self._method.scores(nodes)
        # Listings tie, and so are read in the site's order: the rarity of an issue's number means nothing.
        scores: Floats = ranks + coverage + np.where(listings, 0, 0.01 * own / (1 + own))
        return scores

    def _update_coverage(self, pages: range) -> None:
        """Record for each target the largest share of the topic that an anchor to it has."""
        anchors = self._graph.anchors.entries(self._graph.links.span(pages))
        coverage = anchors.sum_rows(anchors.look_up(self._word_shares))
        np.maximum.at(self._coverage.values, self._graph.links.entries(pages).columns, coverage)

    def _listings_are_useful(self) -> bool:
        graph = self._graph
        listings = sum(self._is_listing(graph.keys[node]) for node in graph.page_nodes)
        matches = int(np.count_nonzero(self._coverage.values >= self._match))
        allowed = LISTINGS_PER_MATCH * matches + LISTINGS_PER_ARTICLE * (len(graph) - listings)
        return listings <= allowed + (FREE_LISTINGS if graph.topic else 0)


def _word_shares(graph: Graph) -> Floats:
    """Return each term's share of the topic. The user's words share it by their IDF among titles."""
    size = len(graph.vocabulary) + 1
    titles = np.zeros(size)
    for terms, _ in graph.first_anchors():
        titles += np.bincount(terms, minlength=size)
    shares = np.zeros(size)
    shares[graph.topic] = np.log((len(graph.keys) + 2) / (titles[graph.topic] + 1))
    return shares / (float(shares.sum()) or 1)
