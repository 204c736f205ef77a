"""What the topical orders cost for each page as a crawl grows, on a generated web.

    python -m benchmarks.topical_cost ORDER [--pages N]

A page has 200 terms and 40 links: 10 to a site menu, and 30 to any of ten times as many pages as the crawl
will fetch, the popular ones more often. A link has 3 terms in its anchor and 8 around it. Times are processor
time, and with the scores changed they are means over all pages so far. Making the pages is not timed.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import psutil

from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.topical import Evidence

VOCABULARY = 200_000
SEEDS = 5


def generated_pages(count: int) -> Iterator[tuple[str, Evidence]]:
    random = np.random.default_rng(0)

    def skewed(limit: int, size: int) -> list[int]:
        return (limit * random.random(size) ** 3).astype(int).tolist()

    for number in range(count):
        words = [f"t{term}" for term in skewed(VOCABULARY, 200 + 40 * 11)]
        targets = dict.fromkeys([*range(10), *skewed(10 * count, 30)])
        links = [
            [
                f"https://example.org/pages/{target}",
                " ".join(words[at : at + 3]),
                " ".join(words[at + 3 : at + 11]),
            ]
            for target, at in zip(targets, range(200, len(words), 11), strict=False)
        ]
        yield f"https://example.org/pages/{number}", {"terms": dict.fromkeys(words[:200], 2), "links": links}


def measure(order: str, count: int) -> None:
    scorer = topical.make_scorer(order, None)
    process = psutil.Process()
    memory_before = process.memory_info().rss
    learning = scoring = longest = 0.0
    changed = 0
    print("| Pages | learn, ms | changes, ms | Scores changed | Longest pause, s | Memory, MB |")
    print("| --- | --- | --- | --- | --- | --- |")
    for done, (key, evidence) in enumerate(generated_pages(count), 1):
        began = time.thread_time()
        scorer.learn(key, evidence, done <= SEEDS)
        learned = time.thread_time()
        changed += len(scorer.changes())
        pause = time.thread_time() - learned
        learning, scoring, longest = learning + learned - began, scoring + pause, max(longest, pause)
        if done in (1_000, 10_000, 100_000, count):
            memory = (process.memory_info().rss - memory_before) / 1e6
            print(
                f"| {done:,} | {1000 * learning / done:.2f} | {1000 * scoring / done:.2f} "
                f"| {changed / done:.0f} | {longest:.2f} | {memory:.0f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("order", choices=topical.ORDERS)
    parser.add_argument("--pages", type=int, default=100_000)
    options = parser.parse_args()
    measure(options.order, options.pages)


if __name__ == "__main__":
    main()
