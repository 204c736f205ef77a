"""Memory and time of `scrapy crawl journal` on many journals, and its update.

python benchmarks/many_journals.py [--journals 500] [--records 1000000]
"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from processes import ROOT, measure, print_table, scrapy

sys.path.insert(0, str(ROOT))
from tests.testsite import serve
from tests.testsite.ojs import OjsHost, OjsJournal

JOURNALS_A_HOST = 5


def run(name, servers, command, output):
    for server in servers:
        server.requests.clear()
    measured = measure(command)
    with output.open("rb") as lines:
        records = sum(1 for _ in lines)
    requests = sum(len(server.requests) for server in servers)
    figures = (records, requests, measured.seconds, measured.cpu_seconds, measured.peak_megabytes)
    return [name, *(f"{each:,.0f}" for each in figures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--journals", type=int, default=500)
    parser.add_argument("--records", type=int, default=1_000_000)
    options = parser.parse_args()
    journals = [OjsJournal(f"j{at}", options.records // options.journals) for at in range(options.journals)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        groups = (journals[at : at + JOURNALS_A_HOST] for at in range(0, len(journals), JOURNALS_A_HOST))
        servers = [stack.enter_context(serve(OjsHost(*group))) for group in groups]
        homes = [f"{server.url}/index.php/{name}" for server in servers for name in server.site.journals]
        (folder / "seeds.txt").write_text("\n".join(homes), encoding="utf-8")
        crawl = scrapy(
            "crawl", folder, "journal", "-a", f"seeds={folder / 'seeds.txt'}", "-s", "DOWNLOAD_DELAY=0"
        )
        rows = [run(name, servers, crawl, folder / "articles.jsonl") for name in ("harvest", "update")]
    print_table(["Run", "Records", "Requests", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
