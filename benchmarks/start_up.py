"""Times short commands against a bare `scrapy version`. Fails if `status` or `search` is the slower."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import search
from benchmarks.processes import ROOT, print_table, running_site, spread
from benchmarks.scale import PAPER_SIZE
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.utils.files import DataFolder

BARE = "`scrapy version`, outside any project"


def cpu_seconds(*command):
    """Of the whole process, in an empty folder."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", *map(str, command)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            encoding="utf-8",
        )
    if done.returncode:
        sys.exit(f"{command} exited {done.returncode}:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ours(folder, *arguments):
    return ["moluch_crawler", *arguments, "-s", f"MOLUCH_DATA_DIR={folder}"]


def readers(folder, size):
    return {
        f"`status`, {size:,} articles": ours(folder, "status"),
        f"`search рынок труда`, {size:,} articles": ours(folder, "search", "рынок", "труда"),
    }


def fill(folder, size):
    if not (folder / "moluch.sqlite").exists():
        with open_for_writing(DataFolder.at(folder)) as database:
            search.fill(database, size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the collections for the next time")
    options = parser.parse_args()
    if not search.CORPUS.exists():
        sys.exit(f"Skipped: {search.CORPUS} is absent.")

    with (
        tempfile.TemporaryDirectory() as scratch,
        running_site("--issues", 2, "--articles-per-issue", 4) as [start],
    ):
        gated = {}
        for size in (1_000, PAPER_SIZE):
            fill(folder := (options.keep or Path(scratch)).absolute() / str(size), size)
            gated |= readers(folder, size)
        crawl = ["crawl", "moluch", "-a", f"start_url={start}", "-s", "DOWNLOAD_DELAY=0"]
        cpu_seconds(*ours(small := Path(scratch, "crawled"), *crawl))
        commands = {
            BARE: ["scrapy", "version"],
            **gated,
            "`crawl` of 8 articles into a new folder": ours("data", *crawl),
            "`crawl` again, with nothing new": ours(small, *crawl),
            "`reparse` of those": ours(small, "reparse"),
            "`export` of those to CSV": ours(small, "export", "articles.csv"),
            "`inspect` of one": ours(small, "inspect", f"{start}1/1001/", "-s", "DOWNLOAD_DELAY=0"),
        }
        times = defaultdict(list)
        for _ in range(options.rounds):
            for name, command in commands.items():
                times[name].append(cpu_seconds(*command))

    ratios = {name: statistics.median(each) / statistics.median(times[BARE]) for name, each in times.items()}
    rows = [[name, spread(each, 2), f"{ratios[name]:.2f}"] for name, each in times.items()]
    print_table(["Command", "CPU time, s", "Against the first"], rows)
    if slower := [name for name in gated if ratios[name] > 1]:
        sys.exit(f"Slower than a bare Scrapy: {'; '.join(slower)}")


if __name__ == "__main__":
    main()
