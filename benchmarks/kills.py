"""Kills a crawl again and again, at seeded random moments, and checks what is left."""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.processes import ROOT, crawl, measure
from tests.crawls.test_crashes import archived_urls
from tests.support.commands import comparable, read_jsonl, wait_until
from tests.testsite import Journal, serve

CONCURRENCY = 16


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    journal = Journal(issues=options.kills // 2, articles_per_issue=120, shape="small")

    with serve(journal) as server, tempfile.TemporaryDirectory() as scratch:
        command = crawl(server.start_url, scratch)
        most_again, seen = 0, set()
        for kill in range(options.kills + 1):
            before = len(server.requests)
            if kill == options.kills:
                measure(command)
            else:
                with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
                    # The first ten, and one in four of the rest, come during start-up.
                    if kill < 10 or rng.random() < 0.25:
                        time.sleep(rng.uniform(0.3, 1.5))
                    else:
                        goal = before + rng.randrange(1, 120)
                        wait_until(lambda goal=goal: len(server.requests) >= goal)
                        time.sleep(rng.random() / 100)
                    assert process.poll() is None, "the crawl ended before its kill"
                    process.kill()
            asked = {request.path for request in server.requests[before:]} - {"/robots.txt"}
            most_again = max(most_again, len(asked & seen))
            seen |= asked
        stored = comparable(read_jsonl(Path(scratch, "articles.jsonl")))
        assert stored == comparable(journal.records(server.url)), "an article is lost, doubled or wrong"
        assert archived_urls(Path(scratch)) >= {record["url"] for record in stored}, "a WARC record is lost"
    print(f"{options.kills} kills: all {len(stored):,} articles stored once, right, and in the WARC files.")
    print(
        f"At most {most_again} pages were fetched again after a kill, with CONCURRENT_REQUESTS={CONCURRENCY}."
    )


if __name__ == "__main__":
    main()
