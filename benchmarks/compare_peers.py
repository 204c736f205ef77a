"""This project against other ways to do the job, side by side: `make bench`."""

import argparse
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.processes import crawl, measure, print_table, running_site, scrapy, spread

PEERS = {
    "paper": "The paper's method",
    "crawlspider": "A plain CrawlSpider",
    "crawlee_parsel": "Crawlee, Parsel crawler",
}
ROWS = PEERS | {
    "ours": "This project, `MOLUCH_WARC=0`",
    "ours_warc": "This project, with WARC",
    "reparse": "`scrapy reparse` into an empty folder",
    "limit": "The limit",
}
SHAPES = {"benchmark": "Pages with much markup", "plain": "Pages with little markup"}


def run(name, start_url, folder):
    if name == "reparse":
        (folder.parent / "ours_warc" / "warc").rename(folder / "warc")
        return measure(scrapy("reparse", folder))
    if name.startswith("ours"):
        return measure(crawl(start_url, folder, "-s", f"MOLUCH_WARC={int(name == 'ours_warc')}"))
    return measure([sys.executable, "-m", f"benchmarks.peers.{name}", start_url, folder / "articles.jsonl"])


def compare(shape, options):
    """Run every program on pages of one shape, and return the measurements by program."""
    results = defaultdict(list)
    journal = ("--total", options.articles, "--issues", max(1, options.articles // 200), "--shape", shape)
    with running_site(*journal, "--ready") as [start_url]:
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as scratch:
                for name in options.only:
                    folder = Path(scratch, name)
                    folder.mkdir()
                    results[name].append(run(name, start_url, folder))
                    with (folder / "articles.jsonl").open(encoding="utf-8") as file:
                        urls = [json.loads(line)["url"] for line in file]
                    if not len(urls) == len(set(urls)) == options.articles:
                        sys.exit(f"{name} got {len(set(urls))} articles in {len(urls)} lines")
                    print(f"{name}: {results[name][-1].seconds:.1f} s", file=sys.stderr)
    return results


def print_results(title, results, articles):
    rates = {name: [articles / each.seconds for each in runs] for name, runs in results.items()}
    medians = {name: statistics.median(each) for name, each in rates.items()}
    fastest_peer = max((medians[name] for name in PEERS if name in medians), default=None)
    print_table(
        [
            title,
            "Articles a second",
            "Against the fastest peer",
            "Against the limit",
            "CPU time, s",
            "Peak memory, MB",
        ],
        [
            [
                ROWS[name],
                spread(rates[name]),
                *(
                    f"{medians[name] / each:.2f}" if each else ""
                    for each in (fastest_peer, medians.get("limit"))
                ),
                spread([each.cpu_seconds for each in runs], 1),
                spread([each.peak_megabytes for each in runs]),
            ]
            for name, runs in results.items()
        ],
    )
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="reparse needs ours_warc")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    for shape in options.shapes:
        print_results(SHAPES[shape], compare(shape, options), options.articles)


if __name__ == "__main__":
    main()
