"""The requests, hours and disk that a whole harvest would take."""

import zlib
from statistics import mean, median

from moluch_crawler.doctor.run import Sample
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import duration
from moluch_crawler.values.json_text import json_line

_WARC_HEADER_BYTES = 500
_STORED_PER_JSON_BYTE = 3.1
"""articles.jsonl, the database and its search index together. docs/doctor.md has the method."""
_SHORTEST_SECONDS = 0.005


def cost_of(sample: Sample) -> str:
    survey, settings = sample.survey, sample.settings
    pace = max([settings.getfloat("DOWNLOAD_DELAY"), *sample.robots.crawl_delays.values()])
    at_once = max(1, settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
    read = [each for each in sample.visits.made.values() if each.seen.state is State.DONE]
    records = [extraction.record for each in read for extraction in each.seen.reading.extractions]
    if not survey or not survey.pages or not records:
        return "The size of a whole harvest cannot be told from this sample."
    requests = seconds = saved = 0.0
    for kind, count in survey.pages.items():
        if like := [each for each in read if each.seen.address.kind is kind]:
            # The first page that a browser shows pays for the scripts of all.
            each_asks = median(each.requests for each in like)
            work = median(each.seconds for each in like) / at_once
            requests += count * each_asks
            seconds += count * max(each_asks * pace, work, _SHORTEST_SECONDS)
            sizes = [len(zlib.compress(each.response.body, 1)) for each in like if each.response]
            saved += count * (mean(sizes) + _WARC_HEADER_BYTES)
    articles = survey.articles or 0
    stored = articles * mean(len(json_line(each)) for each in records) * _STORED_PER_JSON_BYTE
    disk = f"{_size(stored)} of disk"
    if sample.keeps_warc:
        disk = f"{_size(stored + saved)} of disk, {_size(saved)} of it for the saved pages"
    return (
        f"A whole harvest: about {_rounded(articles):,.0f} articles, {_rounded(requests):,.0f} requests, "
        f"{duration(seconds)}, and {disk}."
    )


def _rounded(number: float) -> float:
    """Two figures are all that a sample can give."""
    return float(f"{number:.2g}")


def _size(count: float) -> str:
    unit, name = (10**9, "GB") if count >= 10**9 else (10**6, "MB")
    return f"{_rounded(count / unit):g} {name}"
