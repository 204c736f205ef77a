"""Compares "more like these" with plain TF-IDF on the Russian records in ../shared: python -m benchmarks.similar

Each task keeps some relevant articles, and counts how many of the other relevant ones are in the next 20.
The publishers' own keywords and subjects say what is relevant. The method was tuned on the keywords and subjects
whose checksum is even, so only the odd ones are measured.
"""

import gzip
import json
import math
import random
import statistics
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.search import CORPUS
from moluch_crawler.store.articles import Articles, complete
from moluch_crawler.store.claims import identify
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.catalog import Catalog
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.similar import most_similar
from moluch_crawler.store.search.tokens import keyword_key
from moluch_crawler.utils.text import stems

HITS = 20
Records = dict[int, dict[str, Any]]
Ranker = Callable[[set[int]], list[int]]
Task = tuple[str, set[int], set[int]]
"""A task is a topic, the kept articles and the relevant ones that remain."""


def plain_tfidf(records: Records) -> Ranker:
    """Rank by the cosine between an article's TF-IDF vector of stems and the mean of the kept ones."""
    texts = {
        at: " ".join([each["title"], each["abstract"], *each["keywords"]]) for at, each in records.items()
    }
    counts = {at: Counter(stems(text)) for at, text in texts.items()}
    having = Counter(term for each in counts.values() for term in each)
    vectors = {}
    for at, each in counts.items():
        weights = {term: count * math.log(len(records) / having[term]) for term, count in each.items()}
        length = math.hypot(*weights.values())
        vectors[at] = {term: weight / length for term, weight in weights.items()}

    def rank(kept: set[int]) -> list[int]:
        mean = sum((Counter(vectors[at]) for at in kept), Counter())
        scores = {
            at: sum(each[term] * mean[term] for term in each.keys() & mean) for at, each in vectors.items()
        }
        return sorted(scores.keys() - kept, key=lambda at: -scores[at])[:HITS]

    return rank


def ours(records: Records) -> Ranker:
    catalog = Catalog()
    with TemporaryDirectory() as folder, Database(str(Path(folder, "db")), create=True) as database:
        with database.transaction():
            # The articles get the ids 1, 2, 3 and so on, which are the keys of `records`.
            for at, each in records.items():
                fields = {name: each[name] for name in ("title", "abstract", "keywords")}
                record = complete(fields | {"url": f"http://127.0.0.1/{at}", "source": "web"})
                Articles(database).save(record, identify(record))
        catalog.read(database, catalog.unread(database))
    assert catalog.ids.tolist() == list(records)
    return lambda kept: most_similar(catalog, catalog.rows_of(kept), catalog.rows_of([]), HITS)


def groups(records: Records, names: Callable[[dict[str, Any]], list[str]], least: int) -> dict[str, set[int]]:
    found = defaultdict(set)
    for at, each in records.items():
        for name in names(each):
            found[name].add(at)
    return {
        name: ids
        for name, ids in sorted(found.items())
        if len(ids) >= least and zlib.crc32(name.encode()) % 2
    }


def sampled(topics: dict[str, set[int]], size: Callable[[int], int], repeats: int) -> Iterator[Task]:
    chance = random.Random(1)
    for name, ids in topics.items():
        for _ in range(repeats):
            yield name, (kept := set(chance.sample(sorted(ids), size(len(ids))))), ids - kept


def missed_by_query(topics: dict[str, set[int]], records: Records) -> Iterator[Task]:
    """Keep the articles with a keyword that a search for it finds by title or abstract, and look for the rest."""
    for name, ids in topics.items():
        kept = {at for at in ids if Query(name).is_in(records[at]["title"], records[at]["abstract"])}
        if len(kept) >= 2 and kept != ids:
            yield name, kept, ids - kept


def report(label: str, tasks: list[Task], baseline: Ranker, method: Ranker) -> None:
    found = [
        [len(wanted.intersection(rank(kept))) for rank in (baseline, method)] for _, kept, wanted in tasks
    ]
    gains: Counter[str] = Counter()
    for (name, _, _), (plain, our) in zip(tasks, found, strict=True):
        gains[name] += our - plain
    plain, our = map(sum, zip(*found, strict=True))
    error = statistics.stdev(gains.values()) * math.sqrt(len(gains))
    print(
        f"{label}: of {sum(min(HITS, len(each[2])) for each in tasks):,} that could be found, TF-IDF {plain:,}, "
        f"ours {our:,} (standard error of the difference {error:.0f}); of {len(gains)} topics, "
        f"{sum(each > 0 for each in gains.values())} better and {sum(each < 0 for each in gains.values())} worse"
    )


def main() -> None:
    if not CORPUS.exists():
        sys.exit(f"Skipped: {CORPUS} is absent.")
    with gzip.open(CORPUS, "rt", encoding="utf-8") as file:
        records = dict(enumerate(map(json.loads, file), 1))
    # Where a keyword says what is relevant, neither method may see it.
    bare = {at: each | {"keywords": []} for at, each in records.items()}

    def russian_keywords(record: dict[str, Any]) -> list[str]:
        return [keyword_key(each) for each in record["keywords"] if not each.isascii()]

    topics = groups(records, russian_keywords, 4)
    missed = list(missed_by_query(topics, records))
    others = {
        at: each | {"keywords": [word for word in each["keywords"] if keyword_key(word) not in topics]}
        for at, each in records.items()
    }
    report("Missed by a query, with the other keywords", missed, plain_tfidf(others), ours(others))
    rankers = plain_tfidf(bare), ours(bare)
    report("Missed by a query, with no keywords", missed, *rankers)
    halves = sampled(groups(records, russian_keywords, 6), lambda size: size // 2, 4)
    report("Half of a keyword's articles kept", list(halves), *rankers)
    fives = sampled(groups(records, lambda each: [each["topic"]], 15), lambda size: 5, 10)
    report("Five of a subject's articles kept", list(fives), plain_tfidf(records), ours(records))


if __name__ == "__main__":
    main()
