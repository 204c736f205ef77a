"""The site is treated well. Only lower bounds on time are asserted, which a slow machine cannot break."""

import psutil
import pytest

from tests.support.commands import wait_until
from tests.support.tls import serve_self_signed
from tests.testsite import Journal, faults, serve


@pytest.fixture
def journal():
    return Journal(issues=1, articles_per_issue=4)


def seconds_taken(requests):
    return requests[-1].time - requests[0].time


def test_the_defaults_are_slow_honest_and_closed(work, server):
    crawl = work.start_crawl(
        server, DOWNLOAD_DELAY=None, env={"MOLUCH_CONTACT": "Анна <a@example.org>\r\nX-Evil: 1"}
    )
    wait_until(lambda: len(server.requests) > 1)
    assert not [each for each in psutil.Process(crawl.popen.pid).net_connections() if each.status == "LISTEN"]
    crawl.wait().exits(0)
    assert seconds_taken(server.requests[1:]) >= 0.5 * (len(server.requests) - 2) - 0.25
    for request in server.requests:
        assert request.headers["user-agent"].startswith("moluch-crawler/")
        assert "a@example.org" in request.headers["user-agent"]
        assert not request.headers.keys() & {"x-evil", "content-length", "cookie"}


def test_commands_beside_a_crawl_share_its_rate_limit(work):
    with serve(Journal(issues=1, articles_per_issue=400)) as server:
        work.start_crawl(server, DOWNLOAD_DELAY=0.2, MOLUCH_WARC=0)
        wait_until(lambda: len(server.article_requests) > 6)
        before = len(server.requests)
        work.run("download", work.path / "papers", "--limit=4", "-sDOWNLOAD_DELAY=0.2").exits(0)
        assert "<html" in work.run("fetch", server.start_url, "-sDOWNLOAD_DELAY=0.2").exits(0).out
        together = server.requests[before:]
    assert seconds_taken(together) >= 0.2 * (len(together) - 1) - 0.4


def test_a_pause_that_one_command_meets_holds_for_all_the_others(work, server):
    work.crawl(server, MOLUCH_WARC=0).exits(0)
    server.faults.add(faults.status(429, retry_after=3 * 3600), limit=1)
    work.settings["DOWNLOAD_DELAY"] = 0
    assert "asks for a pause" in work.run("inspect", server.start_url).exits(1).last_line
    asked, start = len(server.requests), f"-astart_url={server.start_url}"
    for *command, code in (
        ("download", work.path / "papers", 1),
        ("doctor", start, 1),
        ("compare", start, 1),
        ("fetch", server.start_url, 1),
        ("parse", server.start_url, 1),
        ("crawl", "moluch", start, 1),
    ):
        result = work.run(*command).exits(code)
        assert "asks for a pause" in result.out + result.err, command
        assert len(server.requests) == asked, command


def test_crawl_delay_and_disallow_are_obeyed(work, journal, server):
    forbidden = journal.path(min(journal.article_ids()))
    server.faults.robots = (
        f"User-agent: *\nDisallow: /\n\nUser-agent: moluch-crawler\nCrawl-delay: 0.3\nDisallow: {forbidden}\n"
    )
    result = work.crawl(server).exits(0)
    assert forbidden not in server.paths
    assert "1 page not fetched, as robots.txt" in result.err
    assert seconds_taken(server.requests[1:]) >= 0.3 * (len(server.requests) - 2) - 0.25


@pytest.mark.parametrize(("robots", "cause"), [(503, "503"), ("User-agent: *\nDisallow: /", "disallows")])
def test_nothing_is_fetched_without_leave_and_the_next_run_completes(work, journal, server, robots, cause):
    server.faults.robots = robots
    assert cause in work.crawl(server).exits(1).last_line
    assert set(server.paths) == {"/robots.txt"}
    server.faults.robots = 404
    work.crawl(server).exits(0)
    assert len(work.records()) == len(journal)


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_pauses_the_whole_host(work, journal, server, status, as_date):
    server.faults.add(faults.status(status, retry_after=3, as_date=as_date), on="articles", limit=1)
    result = work.crawl(server, CONCURRENT_REQUESTS_PER_DOMAIN=1).exits(0)
    refused = next(index for index, request in enumerate(server.requests) if request.status == status)
    assert seconds_taken(server.requests[refused : refused + 2]) >= 2
    assert "Retry-After" in result.err
    assert len(work.records()) == len(journal)


def test_a_very_long_pause_ends_the_run_and_holds_for_the_next(work, server):
    server.faults.add(faults.status(429, retry_after=86_400), on="issues")
    assert "24 h" in work.crawl(server).exits(1).last_line
    asked = len(server.requests)
    work.crawl(server).exits(1)
    assert len(server.requests) == asked


def test_a_site_that_is_closed_from_the_start_is_not_waited_for(work, server):
    server.faults.add(faults.status(503, retry_after=3600), on="everything")
    assert "503" in work.crawl(server).exits(1).last_line
    assert server.paths == ["/robots.txt"]


def test_retries_back_off(work, journal, server):
    path = journal.path(min(journal.article_ids()))
    server.faults.add(faults.status(502), on=[path], times=2)
    work.crawl(server, RETRY_TIMES=None).exits(0)
    first, second, third = (request.time for request in server.requests if request.path == path)
    assert second - first >= 0.45
    assert third - second >= 0.95


def test_a_certificate_that_cannot_be_verified_is_refused(work, tmp_path):
    with serve_self_signed(tmp_path) as (url, paths):
        assert "certificate" in work.crawl(f"{url}/archive/", RETRY_TIMES=0).exits(1).last_line
        assert not paths
        trusting = {"SSL_CERT_FILE": str(tmp_path / "server.pem")}
        assert "404" in work.crawl(f"{url}/archive/", env=trusting).exits(1).last_line
    assert "/archive/" in paths


def test_an_offsite_redirect_is_not_followed(work, journal, server):
    with serve(journal, host="127.0.0.2") as other:
        server.faults.add(faults.offsite_redirect(other.url), on=[journal.path(min(journal.article_ids()))])
        assert other.url in work.crawl(server).exits(1).last_line
    assert not other.requests
