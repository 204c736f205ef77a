import base64
import gzip
import select
import socket
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from moluch_crawler.utils.credentials import masked
from tests.middlewares.handler.test_tls import ANSWERS
from tests.spiders.web.crawling import crawl, page
from tests.support.tls import serve_self_signed
from tests.testsite import Response, serve

TYPED = "anna:hunter%2F2%40%D1%8F"
TOKEN = base64.b64encode("anna:hunter/2@я".encode())


@contextmanager
def tunnel(status=200):
    """A proxy for CONNECT. Where it refuses, it quotes the password."""

    class Handler(StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n"))
            answer = status if TOKEN in head else 407
            self.wfile.write(b"HTTP/1.1 %d hunter %s\r\n\r\n" % (answer, TOKEN))
            if answer == 200:
                port = int(head.split()[1].rpartition(b":")[2])
                with socket.create_connection(("127.0.0.1", port)) as site:
                    other = {site: self.connection, self.connection: site}
                    while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                        other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def assert_no_password_in(folder, told=""):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pem"]
    kept = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files
    ]
    assert kept
    for data in (told.encode(), *kept):
        assert b"hunter" not in data
        assert TOKEN.rstrip(b"=") not in data


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_password_with_escapes_opens_a_tunnel(tmp_path, monkeypatch, scheme):
    with serve_self_signed(tmp_path, ANSWERS) as (url, _), tunnel() as proxy:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
        monkeypatch.setenv("https_proxy", f"{scheme}{TYPED}@{proxy}")
        crawled = crawl(tmp_path, f"{url}/", MOLUCH_WARC=1, RETRY_TIMES=1)
    assert crawled.at("/large")["title"] == "Large"
    assert crawled.at("/cut")["reason"] == "the body was cut short"
    assert_no_password_in(tmp_path)


@pytest.mark.parametrize(
    ("scheme", "status", "cause"),
    [
        ("http", 407, "wants a valid name and password"),
        ("http", 502, "opens no connection to the site (HTTP 502)"),
        ("socks5h", 200, "is a SOCKS proxy"),
        ("https", 200, "is given as https://"),
    ],
)
def test_a_proxy_that_fails_is_named_with_the_next_step(tmp_path, monkeypatch, server, scheme, status, cause):
    with tunnel(status) as proxy:
        monkeypatch.setenv("https_proxy", f"{scheme}://{TYPED}@{proxy}")
        problem = crawl(tmp_path, f"https://127.0.0.1:{server.port}/", MOLUCH_WARC=1).problems[0]
    assert f"the proxy {proxy} {cause}" in problem
    assert "https_proxy" in problem
    assert_no_password_in(tmp_path, problem)


def test_a_proxy_that_is_down_is_not_taken_for_the_site(tmp_path, monkeypatch, server):
    with tunnel() as proxy:
        monkeypatch.setenv("http_proxy", f"http://{TYPED}@{proxy}")
    assert f"no connection can be made to the proxy {proxy}" in crawl(tmp_path, server.start_url).problems[0]


def test_no_log_or_file_has_the_password_though_the_proxy_quotes_it(work, server):
    def answer(request):
        quoted = request.headers["proxy-authorization"]
        assert quoted == f"Basic {TOKEN.decode()}"
        status = request.path.rpartition("/")[2]
        return Response(int(status), quoted) if status.isdigit() else Response(body=page("/407", "/503"))

    with serve(answer) as proxy:
        env = {"http_proxy": f"http://{TYPED}@127.0.0.1:{proxy.port}"}
        cache = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": work.path / "cache"}
        result = work.crawl(f"{server.url}/", "-L", "DEBUG", spider="web", env=env, **cache).exits(1)
    assert "wants a valid name and password" in result.err
    assert "HTTP 503" in result.err
    assert_no_password_in(work.path)


def test_all_proxy_is_not_passed_over_in_silence_and_a_start_address_shows_no_password(work, server):
    env = {"ALL_PROXY": f"socks5://{TYPED}@127.0.0.1:{server.port}"}
    result = work.crawl(f"http://{TYPED}@127.0.0.1:{server.port}/", env=env).exits(2)
    assert "all_proxy, a SOCKS proxy, is not used" in result.err
    assert "hunter" not in result.err


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at http://anna:p/w@d@host/a .", "at http://anna:***@host/a ."),
        ("at http://o'hara:it's\"@host/a .", "at http://o'hara:***@host/a ."),
        ("start_url='anna:pw@host/a' is", "start_url='anna:***@host/a' is"),
        ("'https://anna@example.org:pw@host'", "'https://anna@example.org:***@host'"),
        ("'http://host:8080/@anna' or a@example.org", "'http://host:8080/@anna' or a@example.org"),
        ("http://[::1]:8000/@anna/x", "http://[::1]:8000/@anna/x"),
        ("['http://host:8080','a@example.org']", "['http://host:8080','a@example.org']"),
    ],
)
def test_a_password_in_an_address_is_hidden(text, shown):
    assert masked(text) == shown
