"""A journal made of real Russian titles and abstracts, in issues of 200 on all subjects."""

import gzip
import json
import random
from functools import cache
from itertools import islice

import pytest

from benchmarks.wikispeedia import best_first
from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.topical import gather, terms
from tests.support.shared import SHARED, needs_shared

ISSUE_SIZE = 200


@cache
def articles():
    with gzip.open(SHARED / "corpus" / "ru_articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = list(map(json.loads, lines))
    random.Random(0).shuffle(records)
    return {f"{place // ISSUE_SIZE}/{place}": record for place, record in enumerate(records)}


@cache
def evidence(key):
    def links(keys):
        return [(link, articles()[link]["title"], "") for link in keys]

    if key == "index":
        issues = dict.fromkeys(link.partition("/")[0] for link in articles())
        return gather("Архив", "", [(issue, f"№ {issue}", "") for issue in issues])
    if key not in articles():
        return gather(f"Выпуск {key}", "", links(link for link in articles() if link.startswith(f"{key}/")))
    record = articles()[key]
    alike = [link for link, other in articles().items() if other["topic"] == record["topic"]]
    similar = random.Random(key).sample(alike, min(5, len(alike)))
    return gather(record["title"], record["abstract"] or "", links(similar))


def crawl(order, topic):
    return best_first(topical.make_scorer(order, topic, lambda key: "/" not in key), ["index"], evidence)


def matching(topic):
    return {key for key, record in articles().items() if set(terms(topic)) <= set(terms(record["title"]))}


@needs_shared
@pytest.mark.parametrize("order", ["tfidf", "hits"])
def test_no_other_article_is_fetched_before_those_whose_titles_match(order):
    wanted = matching("нейронные сети")
    assert len(wanted) >= 5
    fetched = (key for key in crawl(order, "нейронные сети") if key in articles())
    assert set(islice(fetched, len(wanted))) == wanted
