import gzip
import subprocess
import sys
import time
from contextlib import closing
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.testsite import BYTE_VARIANTS, Journal, Response, faults, serve

ARTICLE = "/archive/1/1001/"


@pytest.fixture
def server():
    with serve(Journal()) as running:
        yield running


def connect(url, timeout=5):
    return closing(HTTPConnection(urlsplit(url).netloc, timeout=timeout))


def ask(connection, path):
    connection.request("GET", path, headers={"X-Test": "yes"})
    response = connection.getresponse()
    response.body = response.read()
    return response


def fetch(server, path=ARTICLE, timeout=5):
    with connect(server.url, timeout) as connection:
        return ask(connection, path)


def test_any_callable_is_served_over_one_connection_and_logged():
    def site(request):
        return Response(201, f"путь {request.path}", {"content-type": "text/plain"})

    with serve(site, latency=0.02) as server, connect(server.url) as connection:
        first = ask(connection, "/a?b")
        socket = connection.sock
        ask(connection, "/c")
        assert connection.sock is socket is not None
    assert (first.body.decode(), first.headers.get_all("Content-Type")) == ("путь /a?b", ["text/plain"])
    one, two = server.requests
    assert (server.paths, one.status, one.headers["x-test"]) == (["/a?b", "/c"], 201, "yes")
    assert two.time > one.time


def test_stop_drops_connections_and_start_takes_the_same_port(server):
    url = server.url
    with connect(url) as connection:
        ask(connection, ARTICLE)
        server.stop()
        with pytest.raises(ConnectionError):
            ask(connection, ARTICLE)
    server.start()
    assert (server.url, fetch(server).status) == (url, 200)


def test_a_name_is_not_taken_for_a_loopback_address():
    with pytest.raises(ValueError, match="stays on loopback"), serve(Journal(), "localhost"):
        pass


@pytest.mark.parametrize(
    ("when", "statuses"),
    [
        ({"on": "articles"}, [200, 200, 500, 500, 500]),
        ({"on": "everything", "after": 1, "limit": 2}, [200, 500, 500, 200, 200]),
        ({"times": 1}, [200, 500, 500, 200, 500]),
        ({"on": "issues"}, [200, 500, 200, 200, 200]),
        ({"on": ["http://127.0.0.1/archive/1/1002"]}, [200, 200, 200, 200, 500]),
    ],
)
def test_a_fault_strikes_where_and_when_it_is_told(server, when, statuses):
    server.faults.add(faults.status(500), **when)
    paths = ["/robots.txt", "/archive/1/", ARTICLE, ARTICLE, "/archive/1/1002/"]
    assert [fetch(server, path).status for path in paths] == statuses
    server.faults.clear()
    assert {fetch(server, path).status for path in paths} == {200}


def test_robots_txt_takes_a_text_or_a_status(server):
    server.faults.robots = "User-agent: *\nCrawl-delay: 2"
    assert fetch(server, "/robots.txt").body.endswith(b"Crawl-delay: 2")
    server.faults.robots = 503
    assert fetch(server, "/robots.txt").status == 503


def test_retry_after_comes_in_seconds_or_as_a_date(server):
    server.faults.add(faults.status(429, retry_after=30))
    assert fetch(server).headers["Retry-After"] == "30"
    server.faults.add(faults.status(503, retry_after=30, as_date=True))
    asked = time.time()
    assert parsedate_to_datetime(fetch(server).headers["Retry-After"]).timestamp() >= asked + 30


@pytest.mark.parametrize(
    ("fault", "status", "text"),
    [
        (faults.bot_check(), 200, "не робот"),
        (faults.maintenance(503), 503, "Технические работы"),
        (faults.soft_404(), 200, "не найдена"),
        (faults.deep_nesting(500), 200, "<div>" * 500),
    ],
    ids=["bot check", "maintenance", "soft 404", "nesting"],
)
def test_pages_that_are_not_what_was_asked_for(server, fault, status, text):
    server.faults.add(fault)
    response = fetch(server)
    assert response.status == status
    assert text in response.body.decode()


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (faults.cut_short("length"), IncompleteRead),
        (faults.cut_short("chunked"), IncompleteRead),
        (faults.drop_connection(), ConnectionError),
        (faults.hang(), TimeoutError),
        (faults.hang(mid_body=True), TimeoutError),
    ],
)
def test_broken_deliveries(server, fault, error):
    server.faults.add(fault)
    with pytest.raises(error):
        fetch(server, timeout=0.1 if error is TimeoutError else 5)


def test_cuts_that_http_cannot_see(server):
    whole = fetch(server).body
    server.faults.add(faults.cut_short("close", keep=0.5), times=1)
    assert fetch(server).body == whole[: len(whole) // 2]
    server.faults.add(faults.gzip_cut_short())
    with pytest.raises(EOFError):
        gzip.decompress(fetch(server).body)


@pytest.mark.parametrize("declared", [True, False])
def test_a_huge_body_is_streamed_whole(server, declared):
    whole = fetch(server).body
    server.faults.add(faults.huge_body(8, declared))
    response = fetch(server)
    assert len(response.body) == len(whole) + 8 * 2**20
    assert ("Content-Length" in response.headers) == declared


def test_a_gzip_bomb_is_small_and_valid(server):
    server.faults.add(faults.gzip_bomb(8))
    body = fetch(server).body
    assert len(gzip.decompress(body)) == 8 * 2**20 > 500 * len(body)


def test_redirects_that_loop_or_leave(server):
    server.faults.add(faults.redirect_loop(), ARTICLE)
    assert fetch(server, fetch(server).headers["Location"]).headers["Location"] == ARTICLE
    with serve(Journal()) as other:
        server.faults.add(faults.offsite_redirect(other.url))
        assert fetch(server).headers["Location"] == other.url + ARTICLE


@pytest.mark.parametrize("variant", BYTE_VARIANTS)
def test_a_byte_variant_is_other_bytes_for_the_same_text(server, variant):
    def words(html):
        return LexborHTMLParser(html).body.text().split()

    clean = fetch(server)
    server.faults.add(BYTE_VARIANTS[variant])
    varied = fetch(server)
    assert (varied.body, varied.headers["Content-Type"]) != (clean.body, clean.headers["Content-Type"])
    body = gzip.decompress(varied.body) if variant == "gzip" else varied.body
    assert words(body.decode("cp1251" if variant.startswith("cp") else "utf-8-sig")) == words(clean.body)


def test_the_module_serves_ready_bytes_from_a_process_of_its_own():
    command = [
        sys.executable,
        "-m",
        "tests.testsite",
        "--total",
        "7",
        "--layout",
        "new-meta",
        "--ready",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            start_url = process.stdout.readline().strip()
            with connect(start_url) as connection:
                html = ask(connection, "/archive/6/1007").body.decode()
        finally:
            process.terminate()
    record = Journal(total=7, layout="new-meta").record(1007, start_url.removesuffix("/archive/"))
    assert f"URL: {record['url']}." in html
    assert record["section"] in html
