"""Holds the fetched pages as a graph of links and terms, and measures how relevant each is to a topic.

The graph is kept as numbers in flat arrays, so that a large crawl fits in memory.
"""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moluch_crawler.scheduler.topical import Evidence, topic_terms

Floats = NDArray[np.float64]
Ids = NDArray[np.intp]

# The graph is processed in blocks of this many pages, so that temporary arrays stay small.
BLOCK_PAGES = 1_000


# IDF counts this many unseen pages too, so that terms have some weight when only one page is fetched.
UNSEEN_PAGES = 10
# The user's words weigh as much as this many start pages.
WORDS_WEIGHT = 5
# A fully relevant page moves the topic by this share of a start page's weight...
FEEDBACK = 0.3
# ...and all of them together by at most this many times the weight of the start, to keep a long crawl on topic.
MAX_FEEDBACK = 2
# A page is fully relevant if it is as similar as the best tenth of the pages, and reaches the minimum.
BEST_SHARE = 0.1
MIN_BEST_SIMILARITY = 0.05
# A page with many more links than this is a general one, and a little similar to any topic.
FOCUSED_LINKS = 20
GENERALITY_POWER = 0.3

# Both are near the best balance of precision and recall on the benchmark's tuning topics.
MIN_SIMILARITY_TO_PAGES = 0.05
MIN_SIMILARITY_TO_WORDS = 0.03


def sum_by(groups: Ids, values: Floats, size: int) -> Floats:
    """Return the sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


class Entries(NamedTuple):
    """Holds some rows of a sparse matrix, as the row and the column of each entry. Rows count from 0."""

    rows: Ids
    columns: Ids
    height: int

    def sum_rows(self, values: Floats) -> Floats:
        return sum_by(self.rows, values, self.height)

    def lengths(self) -> Ids:
        return np.bincount(self.rows, minlength=self.height)

    def look_up(self, table: Floats) -> Floats:
        """Return the table's value for each entry's column. Columns beyond the table get its last value."""
        return table.take(self.columns, mode="clip")


class Rows:
    """Stores lists of ids one after another in a single array."""

    def __init__(self) -> None:
        self.ids = array("i")
        self.bounds = array("i", [0])

    def append(self, ids: Iterable[int]) -> None:
        self.ids.extend(ids)
        self.bounds.append(len(self.ids))

    def span(self, rows: range) -> range:
        """Return the positions in `ids` that the rows take up."""
        return range(self.bounds[rows.start], self.bounds[rows.stop])

    def lengths(self, rows: range) -> Ids:
        bounds = np.array(self.bounds[rows.start : rows.stop + 1], dtype=np.intp)
        return bounds[1:] - bounds[:-1]

    def entries(self, rows: range) -> Entries:
        span = self.span(rows)
        columns = np.array(self.ids[span.start : span.stop], dtype=np.intp)
        return Entries(np.arange(len(rows)).repeat(self.lengths(rows)), columns, len(rows))


class Numbering(dict[str, int]):
    """Gives each new name the next free number."""

    def __missing__(self, name: str) -> int:
        self[name] = number = len(self)
        return number


class Graph:
    """Stores the links and terms of the fetched pages.

    A node is any key that has been seen. A page is a node that was fetched, and pages are numbered in the
    order of fetching.
    """

    def __init__(self, topic: list[str]) -> None:
        self.vocabulary = Numbering()
        self.topic = [self.vocabulary[term] for term in topic]
        self.keys: list[str] = []
        self.waiting = bytearray()
        self.page_nodes = array("i")
        self.start_pages: list[int] = []
        self.page_terms = Rows()
        self.term_counts = array("B")
        self.links = Rows()
        self.anchors = Rows()
        self.surroundings = Rows()
        self._is_first_link = bytearray()
        self._nodes: dict[str, int] = {}
        self._linked = bytearray()
        self._fetched: set[int] = set()

    def __len__(self) -> int:
        return len(self.page_nodes)

    def node(self, key: str) -> int:
        """Return the number of the key's node, which is added if it is new."""
        node = self._nodes.setdefault(key, len(self.keys))
        if node == len(self.keys):
            self.keys.append(key)
            self.waiting.append(True)
            self._linked.append(False)
        return node

    def add(self, key: str, evidence: Evidence, is_start: bool) -> None:
        """Add a fetched page with its terms and links, unless it was added before."""
        node = self.node(key)
        if node in self._fetched:
            return
        self._fetched.add(node)
        self.waiting[node] = False
        if is_start:
            self.start_pages.append(len(self))
        self.page_nodes.append(node)
        number = self.vocabulary.__getitem__
        self.page_terms.append(map(number, evidence["terms"]))
        self.term_counts.extend([min(count, 255) for count in evidence["terms"].values()])
        targets = []
        for target_key, anchor, around in evidence["links"]:
            target = self.node(target_key)
            if target == node:
                continue
            targets.append(target)
            is_first = not self._linked[target]
            self._is_first_link.append(is_first)
            self._linked[target] = True
            # Most links lead to pages already fetched, and their words would only take memory.
            is_needed = is_first or self.waiting[target]
            self.anchors.append(map(number, anchor.split()) if is_needed else ())
            self.surroundings.append(map(number, around.split()) if is_needed else ())
        self.links.append(targets)

    def blocks(self, first: int = 0) -> Iterator[range]:
        """Yield the page numbers from `first` on, in ranges of at most `BLOCK_PAGES`."""
        for start in range(first, len(self), BLOCK_PAGES):
            yield range(start, min(start + BLOCK_PAGES, len(self)))

    def texts(self, pages: range) -> tuple[Entries, Floats]:
        """Return the terms of the pages, and the logarithmic frequency of each."""
        span = self.page_terms.span(pages)
        counts = np.array(self.term_counts[span.start : span.stop], dtype=np.float64)
        return self.page_terms.entries(pages), 1 + np.log(counts)

    def first_anchors(self) -> Iterator[tuple[Ids, Ids]]:
        """Yield the terms of the first anchor that led to each node, and the node of each such term."""
        for pages in self.blocks():
            span = self.links.span(pages)
            anchors = self.anchors.entries(span)
            first = np.array(self._is_first_link[span.start : span.stop], dtype=bool)[anchors.rows]
            yield anchors.columns[first], self.links.entries(pages).columns[anchors.rows[first]]


class NodeValues:
    """Holds a number for each node, which starts at 0. The array grows with the graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._values = np.zeros(len(graph.keys))

    @property
    def values(self) -> Floats:
        missing = len(self._graph.keys) - len(self._values)
        if missing > 0:
            self._values = np.pad(self._values, (0, max(missing, len(self._values) // 4)))
        return self._values


def unit(vector: Floats) -> Floats:
    return vector / _length(vector)


def _length(vector: Floats) -> float:
    """Return the vector's length, or 1 for a vector of zeros, so that it is safe to divide by."""
    return float(np.sqrt(np.square(vector).sum())) or 1


class TermSpace:
    """Makes TF-IDF vectors from the pages fetched so far. The last element stands for all later terms."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.size = len(graph.vocabulary) + 1
        frequency = np.zeros(self.size)
        for pages in graph.blocks():
            frequency += np.bincount(graph.page_terms.entries(pages).columns, minlength=self.size)
        self._idf = np.log((len(graph) + UNSEEN_PAGES) / (frequency + 1))

    def start(self) -> Floats:
        """Return the vector of the user's topic words, or of the start pages if there are none."""
        vector = np.zeros(self.size)
        if self._graph.topic:
            vector[self._graph.topic] = self._idf[self._graph.topic]
            return WORDS_WEIGHT * unit(vector)
        weights = np.zeros(len(self._graph))
        weights[self._graph.start_pages] = 1
        return self.sum_pages(weights)

    def sum_pages(self, weights: Floats) -> Floats:
        """Return the weighted sum of the pages' unit vectors."""
        vector = np.zeros(self.size)
        for pages in self._graph.blocks():
            entries, values = self._unit_vectors(pages)
            vector += sum_by(entries.columns, values * weights[pages.start :][entries.rows], self.size)
        return vector

    def products(self, vector: Floats, pages: range) -> Floats:
        """Return the dot product of the vector with each page's unit vector."""
        entries, values = self._unit_vectors(pages)
        return entries.sum_rows(values * entries.look_up(vector))

    def all_products(self, vector: Floats) -> Floats:
        return np.concatenate([self.products(vector, pages) for pages in self._graph.blocks()])

    def _unit_vectors(self, pages: range) -> tuple[Entries, Floats]:
        entries, values = self._graph.texts(pages)
        values *= entries.look_up(self._idf)
        return entries, values / np.sqrt(entries.sum_rows(values**2))[entries.rows]


class Topic:
    """Measures how relevant pages are, including those fetched after it was made.

    Its vector starts from the user's topic, and is moved toward the relevant pages of the graph.
    """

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
        """Return the relevance of each page, from 0 to 1."""
        if pages.stop <= len(self.fitted_relevance):
            return self.fitted_relevance[pages.start : pages.stop]
        return self._scale(self._space.products(self.vector, pages) * self._focus(pages))

    def _fit_scale(self, similarities: Floats) -> Floats:
        """Find the similarity that counts as fully relevant, and return each page's relevance."""
        similarities = similarities * self._focus(range(len(similarities)))
        others = np.sort(np.delete(similarities, self._examples))
        best = others[-max(3, int(len(others) * BEST_SHARE)) :]
        self._best = max(MIN_BEST_SIMILARITY, float(best.sum()) / max(1, len(best)))
        relevance = self._scale(similarities)
        relevance[self._examples] = 1
        return relevance

    def _focus(self, pages: range) -> Floats:
        return (1 + self._graph.links.lengths(pages) / FOCUSED_LINKS) ** -GENERALITY_POWER

    def _scale(self, similarities: Floats) -> Floats:
        return np.square(np.clip(similarities / self._best, 0, 1))


def similarities(
    pages: Mapping[str, Evidence], start_keys: Collection[str], topic: str | None
) -> dict[str, float]:
    """Return each page's TF-IDF cosine to `topic`, or else its mean cosine to the start pages.

    The values are from 0 to 1. Pass the pages of all the crawls that are compared, so that they share one
    measure.
    """
    graph = Graph(topic_terms(topic))
    if not pages:
        return {}
    starts = set(start_keys)
    for key, evidence in pages.items():
        graph.add(key, {"terms": evidence["terms"], "links": []}, key in starts)
    space = TermSpace(graph)
    vector = unit(space.start()) if graph.topic else space.start() / max(1, len(graph.start_pages))
    return dict(zip(pages, space.all_products(vector).clip(0, 1).tolist(), strict=True))


def relevant_keys(pages: Mapping[str, Evidence], start_keys: Collection[str], topic: str | None) -> set[str]:
    """Return the keys of the pages that are similar enough to the topic.

    If the topic has several words, a page must have at least two of them.
    """
    words = topic_terms(topic)
    least = MIN_SIMILARITY_TO_WORDS if words else MIN_SIMILARITY_TO_PAGES
    return {
        key
        for key, similarity in similarities(pages, start_keys, topic).items()
        if similarity >= least and sum(word in pages[key]["terms"] for word in words) >= min(2, len(words))
    }
