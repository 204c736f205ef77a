"""The topical experiment on Wikispeedia, simulated with no network.

    python -m benchmarks.wikispeedia [--topics tuning|held-out|others] [--draws N]

Five pages of a topic are the seeds. The harvest rate is the share of the next min(100, topic size - 5) pages
that belong to the topic. No scorer sees the labels.
"""

import argparse
import gzip
import heapq
import json
import random
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.topical import Evidence, gather

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "wikispeedia.jsonl.gz"
TUNING = ("IT", "Music", "Business_Studies")
HELD_OUT = ("Mathematics", "Religion", "Language_and_literature")
ORDERS = ("bfs", "dfs", "hits-plain", "hits", "tfidf")
SEEDS = 5


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    topics: list[str]
    links: list[str]


@cache
def corpus() -> dict[str, Page]:
    """The pages by id. Links are shuffled, the same way each time, since the file has them sorted."""
    with gzip.open(CORPUS, "rt", encoding="utf-8") as lines:
        rows = {row["id"]: row for row in map(json.loads, lines)}
    pages = {}
    for key, row in rows.items():
        links = [link for link in dict.fromkeys(row["links"]) if link in rows]
        random.Random(key).shuffle(links)
        pages[key] = Page(row["title"], row["text"], row["topics"], links)
    return pages


@cache
def members(topic: str) -> frozenset[str]:
    return frozenset(key for key, page in corpus().items() if topic in page.topics)


def draw_seeds(topic: str, draw: int) -> list[str]:
    return random.Random(f"{topic} {draw}").sample(sorted(members(topic)), SEEDS)


def budget(topic: str) -> int:
    """How many pages are counted after the seeds."""
    return min(100, len(members(topic)) - SEEDS)


@cache
def evidence(key: str) -> Evidence:
    page = corpus()[key]
    return gather(page.title, page.text, ((link, corpus()[link].title, "") for link in page.links))


def best_first(scorer, seeds: list[str], evidence_of=evidence) -> Iterator[str]:
    """The keys in the order of the crawler's queue: the seeds, then the best score, and ties first come."""
    arrival = {key: place for place, key in enumerate(seeds)}
    scores: dict[str, float] = {}
    heap: list[tuple[float, int, str]] = []

    def fetch(key: str, is_start: bool) -> None:
        found = evidence_of(key)
        scorer.learn(key, found, is_start)
        new = {link: 0.0 for link, _, _ in found["links"] if link not in arrival}
        for link in new:
            arrival[link] = len(arrival)
        for link, score in (new | scorer.changes()).items():
            if link not in seeds:
                scores[link] = score
                heapq.heappush(heap, (-score, arrival[link], link))

    for key in seeds:
        yield key
        fetch(key, is_start=True)
    while heap:
        negated, _, key = heapq.heappop(heap)
        if scores.get(key) == -negated:
            del scores[key]
            yield key
            fetch(key, is_start=False)


def breadth_first(seeds: list[str], evidence_of=evidence) -> Iterator[str]:
    queue, seen = list(seeds), set(seeds)
    for key in queue:
        yield key
        new = [link for link, _, _ in evidence_of(key)["links"] if link not in seen]
        seen.update(new)
        queue.extend(new)


def depth_first(seeds: list[str]) -> Iterator[str]:
    """The seeds come first here too, so that every order is counted from the same point."""
    yield from seeds
    seen = set(seeds)
    stack = [link for seed in reversed(seeds) for link in reversed(corpus()[seed].links)]
    while stack:
        key = stack.pop()
        if key not in seen:
            seen.add(key)
            yield key
            stack.extend(reversed(corpus()[key].links))


def crawl(order: str, seeds: list[str]) -> Iterator[str]:
    if order == "bfs":
        return breadth_first(seeds)
    if order == "dfs":
        return depth_first(seeds)
    return best_first(topical.make_scorer(order, None), seeds)


def harvest_rate(order: str, topic: str, draw: int) -> float:
    counted = islice(crawl(order, draw_seeds(topic, draw)), SEEDS, SEEDS + budget(topic))
    return sum(key in members(topic) for key in counted) / budget(topic)


def print_table(topics: tuple[str, ...], draws: int) -> None:
    """Mean ± standard deviation over the draws."""

    def print_row(name: str, cells: list[str]) -> None:
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    def spread(rates: list[float]) -> str:
        return f"{statistics.mean(rates):.2f} ± {statistics.stdev(rates):.2f}"

    print_row("Topic", list(ORDERS))
    print_row("---", ["---"] * len(ORDERS))
    table = []
    for topic in topics:
        table.append([[harvest_rate(order, topic, draw) for draw in range(draws)] for order in ORDERS])
        print_row(topic, list(map(spread, table[-1])))
    means = [list(map(statistics.mean, zip(*column, strict=True))) for column in zip(*table, strict=True)]
    print_row("Mean", list(map(spread, means)))
    print_row("Times BFS", [f"{sum(rates) / sum(means[0]):.2f}" for rates in means])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--topics", choices=["tuning", "held-out", "others"], default="held-out")
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    if options.draws < 2:
        parser.error("a spread takes at least 2 draws")
    if not CORPUS.is_file():
        parser.exit(message=f"Skipped: the corpus {CORPUS} is absent.\n")
    every = {topic for page in corpus().values() for topic in page.topics}
    others = tuple(sorted(every - {*TUNING, *HELD_OUT}))
    print_table({"tuning": TUNING, "held-out": HELD_OUT, "others": others}[options.topics], options.draws)


if __name__ == "__main__":
    main()
