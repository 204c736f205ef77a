"""The contract with the scheduler."""

import json
import math
import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.topical import graph
from tests.scheduler.topical.crawling import Crawl, page
from tests.support.shared import ROOT

each_order = pytest.mark.parametrize("order", topical.ORDERS)


def random_web(size):
    choose = random.Random(size)

    def words(count):
        return " ".join(f"w{choose.randrange(60)}" for _ in range(count))

    return {
        f"p{number}": page(
            words(12), **{f"p{choose.randrange(5 * size)}": (words(2), words(3)) for _ in range(6)}
        )
        for number in range(size)
    }


def replay(order, web):
    scorer = topical.make_scorer(order, None)
    for key, evidence in web.items():
        scorer.learn(key, json.loads(json.dumps(evidence)), key == "p0")
    return scorer.changes()


@each_order
def test_only_waiting_targets_are_reported_and_only_once(order):
    scorer = topical.make_scorer(order, None)
    assert scorer.changes() == {}
    scorer.learn("a", page("sky", a="", b="", c=""), True)
    scorer.learn("b", page("sky", a=""), False)
    assert set(scorer.changes()) == {"c"}
    scorer.learn("b", page("sky", c=""), False)
    assert scorer.changes() == {}


@each_order
def test_a_replay_scores_the_same_queue_as_the_crawl(order):
    web, crawl = random_web(40), Crawl(order)
    for key, evidence in web.items():
        crawl.fetch(key, evidence, key == "p0")
    assert set(replay(order, web)) == set(crawl.scores)


@each_order
def test_scores_do_not_depend_on_the_size_of_blocks(order, monkeypatch):
    whole = replay(order, random_web(40))
    monkeypatch.setattr(graph, "BLOCK_PAGES", 7)
    assert replay(order, random_web(40)) == pytest.approx(whole)


def test_scores_do_not_depend_on_the_hash_seed():
    code = "from tests.scheduler.topical.test_scorer import *; print(replay('hits', random_web(20)))"
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": "7"}, encoding="utf-8"
    )
    assert output.strip() == str(replay("hits", random_web(20)))


def test_the_scores_to_write_for_each_page_do_not_grow_with_the_crawl():
    def changes_per_page(size):
        scorer, count = topical.make_scorer("hits-plain", None), 0
        for key, evidence in random_web(size).items():
            scorer.learn(key, evidence, key == "p0")
            count += len(scorer.changes())
        return count / size

    assert changes_per_page(600) < 1.5 * changes_per_page(60)


keys = st.sampled_from("abcdef")
phrases = st.sampled_from(["", "sky", "sky comet", "bread"])
links = st.dictionaries(keys, st.tuples(phrases, phrases))


@each_order
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.sampled_from([None, "sky", "moon comet"]),
    st.sampled_from([None, lambda key: key < "c"]),
    st.lists(st.tuples(keys, phrases, links, st.booleans()), max_size=6),
)
def test_scores_are_finite_on_any_web(order, topic, is_listing, pages):
    crawl = Crawl(order, topic, is_listing)
    for key, text, targets, is_start in pages:
        crawl.fetch(key, page(text, **targets), is_start)
        assert all(math.isfinite(score) and score >= 0 for score in crawl.scores.values())
