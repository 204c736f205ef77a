"""With one request at a time, the server sees the textbook order."""

import random

import pytest

from tests.support.sites import article, breadth_first, depth_first, listing, site_of_pages
from tests.testsite import serve

REFERENCE = {"bfs": breadth_first, "dfs": depth_first}


def random_archive(seed):
    """Issues 1, 2, 4, 5 and 40 articles, with links every which way, so that many articles are unlisted."""
    rng = random.Random(seed)
    issues = [f"/archive/{number}/" for number in (1, 2, 4, 5)]
    articles = [f"{rng.choice(issues)}{number}/" for number in range(100, 140)]
    everything = ["/archive/", *issues, *articles]
    graph = {path: rng.choices(everything, k=rng.randrange(5)) for path in everything}
    graph["/archive/"] += rng.sample(issues, k=4)
    for issue in issues:
        graph[issue].insert(0, next(path for path in articles if path.startswith(issue)))
    pages = {path: article("Статья", *to) if path in articles else listing(*to) for path, to in graph.items()}
    return graph, site_of_pages(pages)


@pytest.mark.parametrize(("order", "seed"), [("bfs", 1), ("dfs", 2), ("dfs", 3)])
def test_linked_pages_come_in_textbook_order_and_guesses_after(work, order, seed):
    graph, site = random_archive(seed)
    with serve(site) as server:
        work.crawl(server, order=order, accept_shortfall="all", CONCURRENT_REQUESTS=1).exits(0)
    guesses = [f"/archive/{number}/" for number in (3, 6, 7, 8)] + ["/journal-issues/"]
    assert server.paths == ["/robots.txt", *REFERENCE[order](graph, "/archive/"), *guesses]


def test_a_limit_stops_cleanly_and_the_same_command_keeps_the_order(work):
    graph, site = random_archive(4)
    expected = depth_first(graph, "/archive/")
    # Scrapy's own way to ask for LIFO.
    lifo = {"SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.LifoMemoryQueue", "CONCURRENT_REQUESTS": 1}
    with serve(site) as server:
        first = work.crawl(server, CLOSESPIDER_PAGECOUNT=10, JOBDIR=work.path / "job", **lifo).exits(0)
        assert len(server.paths) == 10
        second = work.crawl(server, accept_shortfall="all", **lifo).exits(0)
    # After them, the audit has the issues that were read before the stop read again.
    assert [path for path in server.paths if path in graph][: len(expected)] == expected
    assert "CLOSESPIDER_PAGECOUNT" in first.err
    assert "JOBDIR is not needed" in first.err
    assert "resumes" in second.err.splitlines()[0]


def test_another_order_reorders_the_queue(work, journal, server):
    journal.correct(max(journal.article_ids(3)), title="Разведение верблюдов в тундре")
    stopped = work.crawl(server, CONCURRENT_REQUESTS=1, CLOSESPIDER_PAGECOUNT=5).exits(0)
    assert "breadth-first order reads every issue's page" in stopped.err
    work.crawl(server, order="tfidf", topic="верблюды", CONCURRENT_REQUESTS=1, CLOSESPIDER_ITEMCOUNT=1).exits(
        0
    )
    assert [record["title"] for record in work.records()] == ["Разведение верблюдов в тундре"]
