"""Several processes share one crawl through PostgreSQL."""

import json
from collections import Counter
from contextlib import ExitStack

import pytest

from moluch_crawler.utils.formats import FEED_EXPORTERS
from tests.support.commands import Workspace, comparable, read_jsonl, wait_until
from tests.support.postgres import PASSWORD
from tests.testsite import Journal, faults, serve


@pytest.fixture
def workers(tmp_path, postgres_url):
    with ExitStack() as stack:
        spaces = [stack.enter_context(Workspace(tmp_path / str(number))) for number in range(3)]
        for space in spaces:
            space.settings["MOLUCH_DATABASE"] = postgres_url
        yield spaces


def test_three_workers_share_one_pace_and_outlive_a_killed_one(workers):
    delay, journal = 0.1, Journal(issues=4, articles_per_issue=25)
    with serve(journal) as server:
        # No one gets ahead, so that all three have joined before the work is done.
        server.faults.add(faults.status(503, retry_after=1), on="articles", limit=1)
        crawls = [worker.start_crawl(server, DOWNLOAD_DELAY=delay) for worker in workers]
        wait_until(lambda: server.paths.count("/robots.txt") == 3 and len(server.article_requests) > 30)
        crawls[0].kill()
        for crawl in crawls[1:]:
            crawl.wait().exits(0)
    for worker in workers[1:]:
        assert worker.records() == comparable(journal.records(server.url))
    assert sum(count - 1 for count in Counter(each.path for each in server.article_requests).values()) <= 3
    times = [request.time for request in server.requests]
    assert min(later - earlier for earlier, later in zip(times, times[20:], strict=False)) >= 20 * delay - 0.6


def test_workers_that_share_a_feed_append_no_article_twice(workers, journal, server, tmp_path):
    # The second is a file that `-o` cannot read back.
    lines, titles = tmp_path / "a.jl", tmp_path / "a.txt"
    options = ("-o", lines, "-o", f"{titles}:titles")
    exporters = json.dumps(FEED_EXPORTERS | {"titles": "tests.extensions.feeds.components.TitlesExporter"})
    crawls = [
        each.start_crawl(server, *options, FEED_EXPORTERS=exporters, DOWNLOAD_DELAY=0.1)
        for each in workers[:2]
    ]
    for crawl in crawls:
        crawl.wait().exits(0)
    expected = comparable(journal.records(server.url))
    assert comparable(read_jsonl(lines)) == expected
    written = [line for line in titles.read_text("utf-8").splitlines() if line != "moluch"]
    assert sorted(written) == sorted(each["title"] for each in expected)


def test_a_restart_of_the_database_loses_nothing_and_shows_no_password(workers, postgres, journal, server):
    work = workers[0]
    hang = server.faults.add(faults.hang(), on="articles", after=3, limit=1)
    crawl = work.start_crawl(server, "-L", "DEBUG", DOWNLOAD_TIMEOUT=600)
    wait_until(lambda: hang.hits)
    postgres.stop()
    postgres.start()
    # That ends the hanging request, and so the crawl cannot have finished before.
    server.stop()
    server.start()
    result = crawl.wait()
    assert result.code == 1
    assert "cannot be used" in result.err
    assert PASSWORD not in result.err
    # Its leases would be taken over after half a minute, which the test above waits for.
    work.change("UPDATE runs SET alive_until = 0")
    work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_a_wrong_password_is_a_clear_error(work, server, postgres_url):
    result = work.crawl(server, env={"MOLUCH_DATABASE": postgres_url.replace(PASSWORD, "wr0ng")}).exits(1)
    assert "password authentication failed" in result.last_line
    assert "wr0ng" not in result.err
    assert not server.requests
