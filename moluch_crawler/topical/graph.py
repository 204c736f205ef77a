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


class Entries(NamedTuple):
    """Some rows of a sparse matrix: for each entry its row, counted from the first, and its column."""

    rows: Ids
    columns: Ids
    height: int

    def sum_rows(self, values: Floats) -> Floats:
        return sum_by(self.rows, values, self.height)


def sum_by(groups: Ids, values: Floats, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


class Rows:
    """Lists of ids, appended one after another."""

    def __init__(self) -> None:
        self.ids = array("i")
        self.bounds = array("q", [0])

    def append(self, ids: Iterable[int]) -> None:
        self.ids.extend(ids)
        self.bounds.append(len(self.ids))

    def span(self, rows: range) -> range:
        return range(self.bounds[rows.start], self.bounds[rows.stop])

    def entries(self, rows: range) -> Entries:
        span = self.span(rows)
        lengths = np.diff(self.bounds[rows.start : rows.stop + 1])
        columns = np.array(self.ids[span.start : span.stop], dtype=np.intp)
        return Entries(np.repeat(np.arange(len(rows)), lengths), columns, len(rows))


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
        self._nodes: dict[str, int] = {}
        self._fetched: set[int] = set()

    def __len__(self) -> int:
        return len(self.page_nodes)

    def node(self, key: str) -> int:
        node = self._nodes.setdefault(key, len(self.keys))
        if node == len(self.keys):
            self.keys.append(key)
            self.waiting.append(True)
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
            if target != node:
                targets.append(target)
                self.anchors.append(map(number, anchor.split()))
                self.surroundings.append(map(number, around.split()) if self.waiting[target] else ())
        self.links.append(targets)

    def blocks(self, first: int = 0) -> Iterator[range]:
        for start in range(first, len(self), BLOCK_PAGES):
            yield range(start, min(start + BLOCK_PAGES, len(self)))

    def texts(self, pages: range) -> tuple[Entries, Floats]:
        """The pages' terms, and the logarithmic frequency of each."""
        span = self.page_terms.span(pages)
        counts = np.array(self.term_counts[span.start : span.stop], dtype=np.float64)
        return self.page_terms.entries(pages), 1 + np.log(counts)
