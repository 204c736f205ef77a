"""Kills, full disks, and folders that are not what they should be."""

import random
import signal
import sqlite3
import sys
import time
from contextlib import closing

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support.commands import comparable, wait_until
from tests.testsite import Journal, faults, serve

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def archived_urls(folder):
    urls = set()
    for path in folder.glob("warc/*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.content_stream().read()
                assert record.digest_checker.passed
                urls.add(record.rec_headers["WARC-Target-URI"])
    return urls


def test_kills_at_random_moments_lose_and_double_nothing(work):
    rng, kills, concurrency = random.Random(7), 6, 4
    journal = Journal(issues=6, articles_per_issue=40, layout="new-meta")
    settings = {"CONCURRENT_REQUESTS": concurrency, "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency}
    with serve(journal) as server:
        for kill in range(kills):
            crawl = work.start_crawl(server, **settings)
            if kill == 0:
                wait_until((work.data / "moluch.sqlite").exists)
            else:
                goal = len(server.requests) + rng.randrange(1, 45)
                wait_until(lambda goal=goal: len(server.requests) >= goal)
            time.sleep(rng.random() / 100)
            crawl.kill()
        with (work.data / "articles.jsonl").open("ab") as file:
            file.write(b'{"url": "http://torn')
        warc = max(work.data.glob("warc/*.warc.gz"), key=lambda path: path.stat().st_size)
        warc.write_bytes(warc.read_bytes() + warc.read_bytes()[:100])
        work.crawl(server, **settings).exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert len(server.article_requests) <= len(journal) + kills * concurrency
    assert archived_urls(work.data) >= {record["url"] for record in work.records()}


@posix_only
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_cleanly_even_in_a_pause(work, journal, server, stop, code):
    server.faults.add(faults.status(429, retry_after=600), on="articles", after=3)
    crawl = work.start_crawl(server, "-O", work.path / "so-far.jsonl")
    wait_until(lambda: "Paused" in crawl.err)
    crawl.popen.send_signal(stop)
    assert "Stopped on request" in crawl.wait().exits(code).err
    assert len((work.path / "so-far.jsonl").read_bytes().splitlines()) == 3
    assert work.query("SELECT count(*) FROM pages WHERE state IN ('leased', 'failed')") == [(0,)]


@posix_only
def test_sigterm_shows_in_the_exit_status_of_scrapys_own_commands(work, server):
    fetch = work.start("fetch", server.start_url, "-sDOWNLOAD_DELAY=3", fresh=False)
    wait_until(lambda: server.paths)
    fetch.popen.terminate()
    fetch.wait().exits(143)


@posix_only
@pytest.mark.parametrize("kilobytes", [40, 600])
def test_a_full_disk_stops_the_crawl_and_the_next_run_completes(work, kilobytes):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1024,) * 2)

    journal = Journal(issues=2, articles_per_issue=30)
    with serve(journal) as server:
        result = work.crawl(server, preexec_fn=limit_file_size, env={"PYTHONDONTWRITEBYTECODE": "1"}).exits(1)
        assert "disk" in result.last_line
        assert len(server.article_requests) < len(journal)
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_an_article_that_the_database_refuses_loses_none_of_its_neighbours(work):
    """Those that arrive together share a commit."""
    journal = Journal(issues=1, articles_per_issue=150)
    refused = list(journal.article_ids())[120]
    with serve(journal) as server:
        work.crawl(server, CLOSESPIDER_ITEMCOUNT=1).exits(0)
        work.change(
            f"CREATE TRIGGER refuse BEFORE INSERT ON articles WHEN new.url LIKE '%/{refused}/' "
            "BEGIN SELECT RAISE(ABORT, 'refused'); END"
        )
        work.crawl(server, CONCURRENT_REQUESTS_PER_DOMAIN=16).exits(1)
        unstored = (
            "SELECT key FROM pages WHERE kind = 'article' AND state = 'done' EXCEPT SELECT key FROM articles"
        )
        assert not work.query(unstored)
        work.change("DROP TRIGGER refuse")
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_a_second_crawl_is_refused_and_readers_are_not(work, journal, server):
    hang = server.faults.add(faults.hang(), on="articles", after=3)
    work.start_crawl(server, CONCURRENT_REQUESTS=1)
    wait_until(lambda: hang.hits)
    assert "Another crawl is already running" in work.crawl(server).exits(1).last_line
    assert len(work.records()) == 3
    work.run("export", work.path / "meanwhile.jsonl").exits(0)
    assert len((work.path / "meanwhile.jsonl").read_bytes().splitlines()) == 3


def test_a_database_of_a_newer_release_is_left_untouched(work, server):
    work.data.mkdir()
    file = work.data / "moluch.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('r9')"
        )
    before = file.read_bytes()
    assert "newer release" in work.crawl(server).exits(1).last_line
    assert file.read_bytes() == before
    assert not server.requests
