"""`scrapy crawl journal` beside oaipmh-scythe: on a live server built on oai-repo, and on real recorded answers."""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.processes import UNTHROTTLED, measure, print_table, scrapy, spread
from tests.support.oai import Repository, ojs_article, recorded_names, recordings
from tests.testsite import serve

OURS, THEIRS = "This project", "oaipmh-scythe"
# The element of Dublin Core that a user of oaipmh-scythe would take for each field, where there is one.
ELEMENTS = {
    "title": "title",
    "authors": "creator",
    "abstract": "description",
    "keywords": "subject",
    "year": "date",
    "language": "language",
    "type": "type",
    "publisher": "publisher",
    "license": "rights",
    **dict.fromkeys(["journal", "volume", "number", "pages", "issn", "doi", "pdf_url"]),
    **dict.fromkeys(["title_en", "abstract_en", "keywords_en"]),
}


def harvest(tool, server, endpoints):
    """What was measured, how many requests it took, and the records."""
    server.requests.clear()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output, seeds = folder / "articles.jsonl", folder / "seeds.txt"
        seeds.write_text("\n".join(endpoints))
        if tool == OURS:
            measured = measure(scrapy("crawl", folder, "journal", "-a", f"seeds={seeds}", *UNTHROTTLED))
        else:
            measured = measure([sys.executable, "-m", "benchmarks.peers.scythe", output, *endpoints])
        with output.open(encoding="utf-8") as lines:
            return measured, len(server.requests), list(map(json.loads, lines))


def live_rows(size, rounds):
    repository, results = Repository(), defaultdict(list)
    for number in range(size):
        repository.add(*ojs_article(number))
    with serve(repository) as server:
        for tool in (OURS, THEIRS) * rounds:
            measured, requests, records = harvest(tool, server, [f"{server.url}/oai"])
            results[tool].append((len(records), requests, measured))
    for tool, runs in results.items():
        records, requests, measured = zip(*runs, strict=True)
        yield [
            *(f"{size:,}", tool, f"{min(records):,}", max(requests)),
            spread([each.seconds for each in measured], 1),
            spread([each.cpu_seconds for each in measured], 1),
            f"{max(each.peak_megabytes for each in measured):.0f}",
        ]


def recorded_rows():
    with serve(recordings) as server:
        endpoints = [f"{server.url}/{name}/oai" for name in recorded_names()]
        (_, our_requests, ours), (_, requests, theirs) = (
            harvest(tool, server, endpoints) for tool in (OURS, THEIRS)
        )
    yield ["Requests", our_requests, requests]
    yield ["Records", len(ours), len(theirs)]
    for field, element in ELEMENTS.items():
        raw = sum(any(text and text.strip() for text in each.get(element, ())) for each in theirs)
        yield [
            f"`{field}`",
            sum(bool(each[field]) for each in ours),
            f"{raw} `dc:{element}`" if element else "",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[250, 2000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    header = ["Held", "Harvester", "Records", "Requests", "Seconds", "CPU seconds", "Peak MB"]
    print_table(header, [row for size in options.records for row in live_rows(size, options.rounds)])
    if recorded_names():
        print()
        print_table(["Recorded answers", OURS, THEIRS], list(recorded_rows()))


if __name__ == "__main__":
    main()
