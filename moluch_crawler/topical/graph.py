"""The pages fetched so far, their terms and their links, as numbers in flat arrays."""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moluch_crawler.topical.evidence import Evidence

Floats = NDArray[np.float64]
Ids = NDArray[np.intp]

# Work on the whole graph goes by blocks of this many pages, so that its scratch memory does not grow.
BLOCK_PAGES = 1_000


def sum_by(groups: Ids, values: Floats, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


class Entries(NamedTuple):
    """Some rows of a sparse matrix: for each entry its row, counted from the first, and its column."""

    rows: Ids
    columns: Ids
    height: int

    def sum_rows(self, values: Floats) -> Floats:
        return sum_by(self.rows, values, self.height)

    def lengths(self) -> Ids:
        return np.bincount(self.rows, minlength=self.height)

    def look_up(self, table: Floats) -> Floats:
        """The table's value for each entry's column. Its last place stands for columns newer than it."""
        return table.take(self.columns, mode="clip")


class Rows:
    """Lists of ids, appended one after another."""

    def __init__(self) -> None:
        self.ids = array("i")
        self.bounds = array("i", [0])

    def append(self, ids: Iterable[int]) -> None:
        self.ids.extend(ids)
        self.bounds.append(len(self.ids))

    def span(self, rows: range) -> range:
        return range(self.bounds[rows.start], self.bounds[rows.stop])

    def lengths(self, rows: range) -> Ids:
        bounds = np.array(self.bounds[rows.start : rows.stop + 1], dtype=np.intp)
        return bounds[1:] - bounds[:-1]

    def entries(self, rows: range) -> Entries:
        span = self.span(rows)
        columns = np.array(self.ids[span.start : span.stop], dtype=np.intp)
        return Entries(np.arange(len(rows)).repeat(self.lengths(rows)), columns, len(rows))


class Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        self[name] = number = len(self)
        return number


class Graph:
    """A node is any key met; a page is a fetched node, numbered in the order of fetching."""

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
        node = self._nodes.setdefault(key, len(self.keys))
        if node == len(self.keys):
            self.keys.append(key)
            self.waiting.append(True)
            self._linked.append(False)
        return node

    def add(self, key: str, evidence: Evidence, is_start: bool) -> None:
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
            has_use = is_first or self.waiting[target]
            self.anchors.append(map(number, anchor.split()) if has_use else ())
            self.surroundings.append(map(number, around.split()) if has_use else ())
        self.links.append(targets)

    def blocks(self, first: int = 0) -> Iterator[range]:
        for start in range(first, len(self), BLOCK_PAGES):
            yield range(start, min(start + BLOCK_PAGES, len(self)))

    def texts(self, pages: range) -> tuple[Entries, Floats]:
        """The pages' terms, and the logarithmic frequency of each."""
        span = self.page_terms.span(pages)
        counts = np.array(self.term_counts[span.start : span.stop], dtype=np.float64)
        return self.page_terms.entries(pages), 1 + np.log(counts)

    def names(self) -> Iterator[tuple[Ids, Ids]]:
        """The terms of the first anchor that led to each node, and for each of those terms its node."""
        for pages in self.blocks():
            span = self.links.span(pages)
            anchors = self.anchors.entries(span)
            first = np.array(self._is_first_link[span.start : span.stop], dtype=bool)[anchors.rows]
            yield anchors.columns[first], self.links.entries(pages).columns[anchors.rows[first]]


class Tally:
    """A number for each node, 0 at first. It grows with the graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._values = np.zeros(len(graph.keys))

    @property
    def values(self) -> Floats:
        missing = len(self._graph.keys) - len(self._values)
        if missing > 0:
            self._values = np.pad(self._values, (0, max(missing, len(self._values) // 4)))
        return self._values
