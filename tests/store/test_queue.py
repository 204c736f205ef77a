"""One contract for the queue, on both databases."""

import itertools
import random
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from moluch_crawler.scheduler.orders import BreadthFirst, DepthFirst
from moluch_crawler.store.crawls import RunRow, find_or_add_crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.hosts import Hosts
from moluch_crawler.store.pages import CrawlPages, Page, PageStatus
from moluch_crawler.store.queue import PageQueue
from moluch_crawler.store.tables import State, Via
from moluch_crawler.utils.urls import Kind, PageLink
from tests.support.sites import breadth_first, depth_first

_names = itertools.count()


@pytest.fixture
def database(database_address):
    with Database(database_address, create=True) as opened:
        yield opened


def new_crawl(database):
    return find_or_add_crawl(database, "web", [str(next(_names))], [], {"name": "web", "sites": []}).id


def worker(database, crawl_id, is_stack=False):
    return PageQueue(database, crawl_id, RunRow(database, crawl_id, "starts", {}).id, is_stack=is_stack)


def target(key, site="a", **facts):
    return Page(f"http://{site}/{key}", str(key), site, Kind.PAGE, **facts)


def keys(pages):
    return [page.key for page in pages]


def roomy(site):
    return 100


graphs = st.integers(1, 12).flatmap(
    lambda size: st.lists(st.lists(st.integers(0, size - 1), max_size=5), min_size=size, max_size=size)
)


@settings(derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(graph=graphs, is_stack=st.booleans(), crashes=st.sets(st.integers(0, 12), max_size=3))
def test_the_order_is_the_textbooks_whatever_crashes_come(database, graph, is_stack, crashes):
    order = (DepthFirst if is_stack else BreadthFirst)(None)
    crawl_id = new_crawl(database)
    queue = worker(database, crawl_id, is_stack)
    queue.add([target(0, via=Via.START)])
    visited = []
    for step in itertools.count():
        if not (pages := queue.lease(1, roomy)):
            break
        if step in crashes:
            database.change(text("UPDATE runs SET alive_until = 0"))
            queue = worker(database, crawl_id, is_stack)
            assert queue.release(own=False) == 1
            continue
        visited.append(node := int(pages[0].key))
        links = [
            target(to, rank=rank) for to, rank in zip(graph[node], order.ranks(len(graph[node])), strict=True)
        ]
        queue.add([link for link, is_news in zip(links, queue.would_change(links), strict=True) if is_news])
        assert queue.acknowledge(pages[0], PageStatus(State.DONE))
    assert visited == (depth_first if is_stack else breadth_first)(graph, 0)
    assert not queue.has_pending()


any_link = st.builds(
    lambda link, listed, **values: Page.of(replace(link, listed=listed), **values),
    st.sampled_from([PageLink(f"http://a/{key}", key, "a", Kind.ARTICLE, 1) for key in "xyz"]),
    depth=st.integers(0, 3),
    via=st.sampled_from([Via.LINK, Via.LINK, Via.GUESS, Via.START]),
    listed=st.booleans(),
    is_wanted=st.booleans(),
)


def is_news(queue, link):
    is_known = queue.is_surely_known(link, link.depth)
    return not is_known and queue.would_change([link])[0]


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(st.tuples(any_link, st.sampled_from([None, State.DONE, State.MISSING])), max_size=12))
def test_a_worker_that_remembers_pages_finds_the_same_links_new(database, steps):
    crawl_id = new_crawl(database)
    queue = worker(database, crawl_id)
    offered = [link for link, _ in steps]
    for link, state in steps:
        queue.add([link])
        for page in queue.lease(1, roomy) if state else ():
            queue.acknowledge(page, PageStatus(state))
        newcomer = PageQueue(database, crawl_id, 0, is_stack=False)
        assert newcomer.would_change(offered) == [is_news(queue, each) for each in offered]


def test_only_the_owner_of_a_lease_ends_it(database):
    crawl_id = new_crawl(database)
    slow = worker(database, crawl_id)
    slow.add([target("x")])
    [page] = slow.lease(5, roomy)
    database.change(text("UPDATE runs SET alive_until = 0"))
    other = worker(database, crawl_id)
    assert other.has_pending()
    assert not other.lease(5, roomy)
    other.release(own=False)
    assert keys(other.lease(5, roomy)) == ["x"]
    assert not slow.acknowledge(page, PageStatus(State.FAILED, "late"))
    assert other.acknowledge(page, PageStatus(State.DONE))
    assert CrawlPages(database, crawl_id).count_by_state() == {State.DONE: 1}


def test_a_busy_sites_long_queue_does_not_hide_another(database):
    queue = worker(database, new_crawl(database))
    queue.add([*(target(number, "slow") for number in range(100)), target("last", "quick")])
    assert keys(queue.lease(8, lambda site: 2)) == ["0", "1"]
    assert keys(queue.lease(6, lambda site: 0 if site == "slow" else 2)) == ["last"]


def test_scores_rank_the_queue_behind_the_start_pages(database):
    queue = worker(database, new_crawl(database))
    queue.add([target("low"), target("high"), target("none"), target("start", via=Via.START, rank=-1e30)])
    queue.rerank({"low": -1e-12, "high": -0.5, "start": 0.0, "unknown": -9.0})
    assert keys(queue.lease(9, roomy)) == ["start", "high", "low", "none"]


def test_a_key_is_text_whatever_it_holds(database):
    queue = worker(database, new_crawl(database))
    hostile = ["'; DROP TABLE pages; --", '"}]', "%s :x ?", random.Random(1).randbytes(4_000).hex()]
    assert queue.add([target(key) for key in hostile]) == len(hostile)
    assert queue.add([target(key) for key in hostile]) == 0


def test_a_turn_is_given_once_and_a_pause_only_grows(database):
    hosts = Hosts(database)
    hosts.register("a")
    assert hosts.claim_turn("a", 1000)
    assert not hosts.claim_turn("a", 1000)
    hosts.pause("a", 5000)
    hosts.pause("a", 1)
    assert not hosts.claim_turn("a", 0)
    assert hosts.waits("a", 1000) == pytest.approx((1000, 5000), abs=200)
