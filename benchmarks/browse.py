"""Times the views of `scrapy browse` over HTTP on a large collection: python -m benchmarks.browse DATABASE

DATABASE is a SQLite file or a postgresql:// URL. If it is empty, it is filled as `benchmarks/search.py` does.
The benchmark adds a list of its own, and deletes it at the end.
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks.search import CORPUS, fill
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.database import Database
from moluch_crawler.store.lists import Lists, Verdict
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.selection import Selection

LIST = "benchmark"
VIEWS = [
    "",
    "?q=нейтрализация",
    "?q=рынок труда",
    "?q=нейро*",
    "?q=развитие",
    "?q=статья",
    "?q=про*",
    "?q=анализ развития системы образования в России",
    "?q=развитие&or=система&or=«рынок труда»",
    "?q=развитие&year=2016&journal=Вестник 7&hide=1",
    "?q=система&start=1000",
    "?keyword=образование",
    "kept",
    "new?since=2020-01-01",
    "journals",
    "similar?q=безопасность",
]


def get(url: str) -> str:
    """Return the page, waiting for as long as it says that the collection is being prepared."""
    while True:
        try:
            with build_opener(ProxyHandler({})).open(quote(url, safe=":/?&=")) as response:
                return response.read().decode()
        except HTTPError as error:
            if "Retry-After" not in error.headers:
                raise
            time.sleep(1)


@contextmanager
def browsing(database: str, folder: str, label: str) -> Iterator[str]:
    settings = ["-s", f"MOLUCH_DATABASE={database}", "-s", f"MOLUCH_DATA_DIR={folder}"]
    command, started = (
        [sys.executable, "-m", "scrapy", "browse", "--no-open", "--port=0"],
        time.perf_counter(),
    )
    with subprocess.Popen(command + settings, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            get(url := server.stdout.readline().decode().strip())
            print(f"{time.perf_counter() - started:.1f} s to the first page, {label}", flush=True)
            yield url
            print(f"{psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB of memory")
        finally:
            server.terminate()


def judge(database: Database) -> None:
    """Keep 50 articles on one topic, and reject 200 on another."""
    for query, count, verdict in (("безопасность", 50, Verdict.KEPT), ("система", 200, Verdict.REJECTED)):
        ids = list(Selection(database).of_queries([Query(query)]).ranked_ids(None))
        for row, _ in Articles(database).rows_with_ids(iter(ids[:: len(ids) // count or 1][:count])):
            Lists(database).decide(LIST, row.key, verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("--articles", type=int, default=130_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if not CORPUS.exists():
        sys.exit(f"Skipped: {CORPUS} is absent.")
    with Database(options.database, create=True) as database:
        if not Articles(database).count():
            fill(database, options.articles)
        print(f"{Articles(database).count():,} articles")
        judge(database)
    with TemporaryDirectory() as folder:
        with browsing(options.database, folder, "at the first start"):
            pass
        with browsing(options.database, folder, "at a later start") as url:
            for view in VIEWS:
                times = []
                for _ in range(options.repeats):
                    started = time.perf_counter()
                    page = get(url + view)
                    times.append((time.perf_counter() - started) * 1000)
                count = re.search(r">([\d,]+) article", page)[1]
                print(
                    f"{statistics.median(times):5.0f} ms, at most {max(times):5.0f}, {count:>7} found  /{view}"
                )
    with Database(options.database) as database:
        Lists(database).delete(LIST)


if __name__ == "__main__":
    main()
