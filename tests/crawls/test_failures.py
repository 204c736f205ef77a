"""Nothing is wrong in silence, and no junk is stored."""

import signal
import sys
import time

import pytest
from scrapy.http import Response as ScrapyResponse

from moluch_crawler.errors import PageFailed
from moluch_crawler.scheduler.failures import next_step, status_for, status_for_response
from tests.support.commands import comparable, wait_until
from tests.support.shared import SHARED, needs_shared
from tests.support.sites import article, listing, redirect, site_of_pages
from tests.testsite import BYTE_VARIANTS, Journal, Response, faults, serve


@pytest.mark.parametrize(
    ("fault", "on", "cause"),
    [
        (faults.status(403), "everything", "403"),
        (faults.bot_check(), "articles", "bot check"),
        (faults.maintenance(), "issues", "maintenance"),
        (
            faults.answer(Response(200, b"<html><body><div id='app'></div></body></html>")),
            "pages",
            "no issue or article",
        ),
        (faults.status(404), "articles", "were not found"),
    ],
    ids=["forbidden", "bot-check", "maintenance", "empty-archive", "all-gone"],
)
def test_a_sick_site_fails_the_run_and_the_next_completes(work, fault, on, cause):
    journal = Journal(issues=3, articles_per_issue=20)
    with serve(journal) as server:
        server.faults.add(fault, on=on)
        result = work.crawl(server).exits(1)
        assert cause in result.last_line
        assert work.records() == []
        if cause == "bot check":
            assert len(server.article_requests) <= 25
        server.faults.clear()
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))


@needs_shared
def test_real_pages_that_are_no_articles_give_no_record(work):
    folders = sorted((SHARED / "pages" / "not-articles").iterdir())
    pages = {
        f"/archive/1/{number}/": (folder / "page.html").read_bytes() for number, folder in enumerate(folders)
    }
    with serve(site_of_pages(pages | {"/archive/": listing(*pages)})) as server:
        assert "2 pages failed" in work.crawl(server).exits(1).last_line
    assert work.records() == []


def test_bytes_of_every_kind_give_the_clean_record(work):
    cuts = [
        faults.cut_short("length"),
        faults.cut_short("chunked"),
        faults.cut_short("close", keep=0.9),
        faults.gzip_cut_short(),
    ]
    journal = Journal(issues=2, articles_per_issue=8)
    with serve(journal) as server:
        paths = map(journal.path, journal.article_ids())
        for variant in BYTE_VARIANTS.values():
            server.faults.add(variant, on=[next(paths)])
        cut_paths = [next(paths) for _ in range(5)]
        for cut, path in zip([*cuts, faults.drop_connection()], cut_paths, strict=True):
            server.faults.add(cut, on=[path], times=1)
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert [server.paths.count(path) for path in cut_paths] == [2] * 5


def test_a_page_past_a_limit_fails_with_its_reason_and_the_crawl_goes_on(work, journal, server):
    limits = [
        (faults.gzip_bomb(50), "size limit"),
        (faults.huge_body(11), "size limit"),
        (faults.huge_body(11, declared=False), "size limit"),
        (faults.deep_nesting(200_000), "nest"),
        (faults.redirect_loop(), "redirect"),
        (faults.hang(mid_body=True), "time limit"),
        (faults.cut_short("close"), "cut short"),
    ]
    causes = {}
    for (fault, cause), article_id in zip(limits, journal.article_ids(), strict=False):
        server.faults.add(fault, on=lambda request, article_id=article_id: f"/{article_id}" in request.path)
        causes[server.url + journal.path(article_id)] = cause
    work.crawl(server, DOWNLOAD_TIMEOUT=3, CONCURRENT_REQUESTS_PER_DOMAIN=4).exits(1)
    reasons = dict(work.query("SELECT url, reason FROM pages WHERE state = 'failed'"))
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[url] for url, cause in causes.items()), reasons
    assert len(work.records()) == len(journal) - len(limits)


def test_pages_that_redirect_to_each_other_are_no_aliases(work):
    ring = ["/archive/1/1/", "/archive/1/2/", "/archive/1/3/"]
    pages = {path: redirect(ring[index - 1]) for index, path in enumerate(ring)}
    pages |= {"/archive/": listing(*ring, "/archive/1/4/"), "/archive/1/4/": article()}
    with serve(site_of_pages(pages)) as server:
        assert "redirect loop" in work.crawl(server).exits(1).last_line


def test_a_number_in_a_url_is_not_taken_for_a_block():
    forbidden = status_for_response(ScrapyResponse("http://journal.test/", status=403))
    another = status_for(PageFailed("it answers with the page of another article, /archive/429/94031/"))
    assert "blocking" in next_step(forbidden.cause)
    assert "blocking" not in next_step(another.cause)


def test_a_lost_connection_is_waited_out_and_counts_against_no_page(work, journal, server):
    hang = server.faults.add(faults.hang(), on="articles", after=3)
    crawl = work.start_crawl(server, RETRY_TIMES=0)
    wait_until(lambda: hang.hits)
    server.stop()
    wait_until(lambda: "Paused: the connection" in crawl.err)
    server.faults.clear()
    server.start()
    assert "answers again" in crawl.wait().exits(0).err
    assert len(work.records()) == len(journal)


def test_patience_with_a_lost_connection_ends(work, journal, server):
    hang = server.faults.add(faults.hang(), on="articles", after=3)
    crawl = work.start_crawl(server, MOLUCH_OUTAGE_SECONDS=1)
    wait_until(lambda: hang.hits)
    server.stop()
    assert "has been lost" in crawl.wait().exits(1).last_line
    assert work.query("SELECT count(*) FROM pages WHERE state = 'failed'") == [(0,)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_time_asleep_counts_against_no_page(work, journal, server):
    hang = server.faults.add(faults.hang(), on="articles", after=3, limit=1)
    crawl = work.start_crawl(server, RETRY_TIMES=0, DOWNLOAD_TIMEOUT=2)
    wait_until(lambda: hang.hits)
    crawl.popen.send_signal(signal.SIGSTOP)
    time.sleep(3.5)
    crawl.popen.send_signal(signal.SIGCONT)
    crawl.wait().exits(0)
    assert len(work.records()) == len(journal)
