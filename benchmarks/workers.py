"""1, 2 and 4 workers on one PostgreSQL, over many loopback hosts that answer slowly."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.processes import measure, print_table, running_site, scrapy
from tests.support.postgres import Postgres, find_programs

HOSTS = 32
LATENCY_SECONDS = 0.4
# Each worker is held back by waiting, as in a real crawl, and not by this machine's cores.
SETTINGS = ["-s", "CONCURRENT_REQUESTS=8", "-s", "DOWNLOAD_DELAY=0.05", "-s", "MOLUCH_WARC=0"]


def cpu_seconds(process):
    """With its children, alive and ended."""
    # A session that has just closed takes a moment to end, and to be counted to its parent.
    time.sleep(1)
    return sum(process.cpu_times()[:4]) + sum(sum(child.cpu_times()[:2]) for child in process.children())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles-per-host", type=int, default=30)
    articles = parser.parse_args().articles_per_host
    hosts = [f"127.0.0.{number + 2}" for number in range(HOSTS)]
    journals = ("--issues", 1, "--total", articles, "--latency", LATENCY_SECONDS, "--host", *hosts)

    rows = []
    with running_site(*journals, hosts=HOSTS) as urls, Postgres(find_programs(), fsync=True) as postgres:
        server = psutil.Process(postgres.pid)
        for count in (1, 2, 4):
            with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(count) as threads:
                seeds = Path(scratch, "seeds.txt")
                seeds.write_text("\n".join(urls), encoding="utf-8")
                shared = [
                    "moluch",
                    "-a",
                    f"seeds={seeds}",
                    "-s",
                    f"MOLUCH_DATABASE={postgres.new_database()}",
                    *SETTINGS,
                ]
                cpu_before, started = cpu_seconds(server), time.perf_counter()
                results = list(
                    threads.map(
                        measure, [scrapy("crawl", Path(scratch, str(n)), *shared) for n in range(count)]
                    )
                )
                seconds = time.perf_counter() - started
                total = HOSTS * articles
                assert len(Path(scratch, "0", "articles.jsonl").read_bytes().splitlines()) == total
                database_ms = 1000 * (cpu_seconds(server) - cpu_before) / total
                worker_ms = 1000 * sum(each.cpu_seconds for each in results) / total
                rows.append([count, f"{total / seconds:.1f}", f"{worker_ms:.1f}", f"{database_ms:.1f}"])
    print_table(
        ["Workers", "Articles a second", "Workers' CPU, ms an article", "PostgreSQL's CPU, ms an article"],
        rows,
    )


if __name__ == "__main__":
    main()
