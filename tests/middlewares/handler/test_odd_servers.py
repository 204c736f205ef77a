"""What real servers send, byte for byte over a socket. One crawl meets it all."""

import gzip
import socket

import pytest

from tests.spiders.web.crawling import asked, crawl, page
from tests.testsite import Response, serve
from tests.testsite.messages import Wire

BODY = page(title="Read").encode()
OK, LENGTH = b"HTTP/1.1 200 OK\r\n", b"Content-Length: %d\r\n" % len(BODY)
CP1251_HEADER = 'Content-Disposition: inline; filename="статья.html"\r\n'.encode("cp1251")
UNCLOSED = b"<html><title>Read</title><p>No closing tag"


def chunked(header, body=BODY):
    return OK + b"Transfer-Encoding: %s\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (header, len(body), body)


def with_headers(headers, status=OK):
    return status + headers + b"\r\n" + BODY


def moved(location):
    return (
        b"HTTP/1.1 302 Found\r\nLocation: %s\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nGo"
        % location
    )


READ = {
    "/cp1251-value": with_headers(LENGTH + CP1251_HEADER),
    "/cp1251-name": with_headers(LENGTH + "Сервер: наш\r\n".encode("cp1251")),
    "/cp1251-status": with_headers(LENGTH, "HTTP/1.1 200 Хорошо\r\n".encode("cp1251")),
    "/doubled-length": with_headers(LENGTH * 2),
    "/listed-length": with_headers(b"Content-Length: %d, %d\r\n" % (len(BODY), len(BODY))),
    "/wordy-length": with_headers(b"Content-Length: unknown\r\n"),
    "/long-header": with_headers(LENGTH + b"Content-Security-Policy: " + b"a" * 300_000 + b"\r\n"),
    "/many-headers": with_headers(LENGTH + b"".join(b"X-%d: 1\r\n" % number for number in range(3000))),
    "/spaced-name": with_headers(LENGTH + b"X Powered By: PHP\r\nExpires : 0\r\n: empty\r\nno colon\r\n"),
    "/folded": with_headers(LENGTH + b"X-Long: one\r\n two\r\n"),
    "/bare-line-feeds": b"HTTP/1.0 200\nContent-Type: text/html\n\n" + BODY,
    "/blank-first-line": with_headers(LENGTH, b"\r\nHTTP/1.1  200  OK\r\n"),
    "/early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + with_headers(LENGTH),
    "/identity": with_headers(LENGTH + b"Transfer-Encoding: identity\r\n"),
    "/chunked-twice": chunked(b"chunked, Chunked"),
    "/chunked-unclosed": chunked(b"chunked", UNCLOSED),
    "/doi/10.1%2F2%3A3": with_headers(LENGTH),
}
REDIRECTS = {
    "/cp1251-location": (
        moved("/статья?тема=да".encode("cp1251")),
        "/%F1%F2%E0%F2%FC%FF?%F2%E5%EC%E0=%E4%E0",
    ),
    "/utf8-location": (moved("/я".encode()), "/%D1%8F"),
    "/escaped-location": (moved(b"/a%3Ab%2Fc"), "/a%3Ab%2Fc"),
}
REFUSED = {
    "/two-lengths": (with_headers(LENGTH + b"Content-Length: 5\r\n"), "conflicting Content-Length"),
    "/endless-header": (with_headers(b"X: " + b"a" * 2**21 + b"\r\n"), "headers are over the limit"),
    "/endless-headers": (with_headers((b"X: " + b"a" * 999 + b"\r\n") * 1100), "headers are over the limit"),
    "/not-http": (b"220 mail ready\r\n", "not HTTP"),
    "/nothing": (b"", "before an answer came"),
    "/half-a-chunk": (chunked(b"chunked")[:-20], "cut short"),
}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    answers = READ | {path: answer for path, (answer, _) in (REDIRECTS | REFUSED).items()}
    answers |= {target: with_headers(LENGTH) for _, target in REDIRECTS.values()}
    home = page(*READ, *REDIRECTS, *REFUSED, "/with-password")

    def site(request):
        if request.path in answers:
            return Wire(200, [answers[request.path]], "close")
        return Response(body=home) if request.path == "/" else Response(404)

    folder = tmp_path_factory.mktemp("odd")
    with serve(site) as server:
        answers["/with-password"] = moved(f"http://anna:hunter2@127.0.0.1:{server.port}/inner".encode())
        crawled = crawl(folder, f"{server.url}/", MOLUCH_WARC=1)
    (warc,) = folder.glob("data/warc/*")
    return server, crawled, gzip.decompress(warc.read_bytes())


@pytest.mark.parametrize("path", READ)
def test_an_odd_answer_is_read(odd, path):
    assert {"state": "done", "title": "Read"}.items() <= odd[1].at(path).items()


@pytest.mark.parametrize("target", [target for _, target in REDIRECTS.values()])
def test_a_redirect_is_followed_to_the_very_bytes_that_it_names(odd, target):
    assert target in asked(odd[0])
    assert "Read" in [each["title"] for each in odd[1].pages if each["url"].endswith(target)]


@pytest.mark.parametrize("path", REFUSED)
def test_an_answer_that_cannot_be_trusted_fails_with_its_reason(odd, path):
    assert odd[1].at(path)["state"] == "failed"
    assert REFUSED[path][1] in odd[1].at(path)["reason"]


def test_the_archive_has_the_headers_own_bytes_and_no_password(odd):
    server, crawled, warc = odd
    assert CP1251_HEADER in warc
    assert "/inner" in asked(server)
    assert b"hunter2" not in warc + repr(crawled.pages).encode()


def test_a_site_with_only_an_ipv6_address_is_reached(work):
    try:
        listener = socket.create_server(("::1", 0), family=socket.AF_INET6)
    except OSError:
        pytest.skip("this system has no IPv6")
    with listener:
        listener.settimeout(60)
        running = work.start_crawl(
            f"http://[::1]:{listener.getsockname()[1]}/", spider="web", ROBOTSTXT_OBEY=0
        )
        with listener.accept()[0] as connection:
            connection.recv(9999)
            connection.sendall(with_headers(LENGTH))
        running.wait().exits(0)
