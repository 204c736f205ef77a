"""The topical orders on the real frontier."""

import pytest

from tests.spiders.web.crawling import asked, crawl, seeds_file
from tests.spiders.web.gardens import GARDENS, SIZE, garden_site
from tests.support.commands import wait_until
from tests.testsite import faults, serve

ONE_BY_ONE = {"CONCURRENT_REQUESTS": 1, "ROBOTSTXT_OBEY": False}


@pytest.fixture
def server():
    with serve(garden_site()) as running:
        yield running


def share_of_gardens(paths):
    return sum(path in GARDENS for path in paths) / len(paths)


@pytest.mark.parametrize("order", ["tfidf", "hits"])
def test_start_pages_come_first_then_the_topic(tmp_path, server, order, database_address):
    starts = [GARDENS[0], "/engine/0", GARDENS[9]]
    seeds = seeds_file(tmp_path, *(server.url + path for path in starts))
    crawled = crawl(
        tmp_path, seeds=seeds, order=order, topic="gardens", MOLUCH_DATABASE=database_address, **ONE_BY_ONE
    )
    paths = asked(server)
    assert paths[:3] == starts
    assert share_of_gardens(paths[3:23]) >= 0.9
    assert len(paths) == len(set(paths)) == 2 * SIZE
    scores = [each["score"] for each in crawled.pages if each["depth"]]
    assert scores == sorted(scores, reverse=True) and scores[0] > 0


def test_it_resumes_after_a_kill_with_what_it_had_learnt(work, server):
    start = server.url + GARDENS[0]
    server.faults.add(faults.hang(), on=lambda request: True, after=6, limit=1)
    process = work.start_crawl(start, spider="web", order="tfidf", **ONE_BY_ONE)
    wait_until(lambda: len(server.paths) == 7)
    process.kill()
    crawl(work.path, start, order="tfidf", **ONE_BY_ONE)
    paths = asked(server)
    assert share_of_gardens(paths[7:22]) >= 0.9
    assert (len(paths), len(set(paths))) == (2 * SIZE + 1, 2 * SIZE)


def test_another_order_reorders_what_is_queued(tmp_path, server):
    start = server.url + GARDENS[0]
    for order in ("bfs", "hits"):
        crawl(tmp_path, start, order=order, CLOSESPIDER_PAGECOUNT=10, **ONE_BY_ONE)
    crawl(tmp_path, start, order="bfs", **ONE_BY_ONE)
    paths = asked(server)
    assert share_of_gardens(paths[:10]) <= 0.4
    assert share_of_gardens(paths[11:20]) >= 0.8
    assert len(paths) == len(set(paths)) == 2 * SIZE
