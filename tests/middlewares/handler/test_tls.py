import ssl
import sys

import pytest
import truststore

from tests.spiders.web.crawling import crawl, page
from tests.support.tls import serve_self_signed

OK = b"HTTP/1.1 200 OK\r\n"
LARGE = page(title="Large", text="word " * 100_000).encode()
ANSWERS = {
    "/": OK + b"\r\n" + page("/large", "/cut", "/file").encode(),
    "/large": OK + b"Content-Length: %d\r\n\r\n" % len(LARGE) + LARGE,
    "/cut": OK + b"Content-Length: %d\r\n\r\n" % len(LARGE) + LARGE[:50_000],
    "/file": OK + b"Content-Type: application/pdf\r\n\r\n" + LARGE,
}


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
def test_pages_come_whole_from_a_server_that_ssl_cert_file_vouches_for(tmp_path, trusted, version):
    with serve_self_signed(tmp_path, ANSWERS) as (url, _):
        crawled = crawl(
            tmp_path,
            f"{url}/",
            DOWNLOAD_TLS_MAX_VERSION=version,
            DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING=True,
            HTTPCACHE_ENABLED=True,
            HTTPCACHE_DIR=str(tmp_path / "cache"),
        )
    assert crawled.at("/large")["title"] == "Large"
    assert crawled.at("/cut")["reason"] == "the body was cut short"
    assert crawled.at("/file")["state"] == "skipped"


@pytest.mark.parametrize(
    ("days_left", "host", "cause"), [(-1, "127.0.0.1", "expired"), (1, "localhost", "mismatch")]
)
def test_a_bad_certificate_is_named_with_the_next_step(tmp_path, trusted, days_left, host, cause):
    with serve_self_signed(tmp_path, ANSWERS, days_left) as (url, paths):
        problem = crawl(tmp_path, f"{url.replace('127.0.0.1', host)}/").problems[0]
    assert "TLS certificate cannot be verified" in problem
    assert cause in problem
    assert "SSL_CERT_FILE" in problem
    assert paths == []


def test_nothing_is_sent_if_the_system_refuses_after_the_handshake(tmp_path, trusted, monkeypatch):
    """On Windows and macOS, that is when truststore asks."""

    def refuse(*arguments, **options):
        raise ssl.SSLCertVerificationError("the keychain says no")

    monkeypatch.setattr(sys.modules[truststore.SSLContext.__module__], "_verify_peercerts_impl", refuse)
    with serve_self_signed(tmp_path, ANSWERS) as (url, paths):
        assert "the keychain says no" in crawl(tmp_path, f"{url}/").problems[0]
    assert paths == []


def test_an_ssl_cert_file_that_is_of_no_use_is_told_of(tmp_path, monkeypatch, capsys):
    (tmp_path / "root.cer").write_bytes(b"\x30\x82")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.cer"))
    with serve_self_signed(tmp_path, ANSWERS) as (url, _):
        assert "self-signed" in crawl(tmp_path, f"{url}/").problems[0]
    assert "root.cer is not used: it holds no certificate in PEM form" in capsys.readouterr().err


def test_the_check_can_be_turned_off(tmp_path):
    with serve_self_signed(tmp_path, ANSWERS) as (url, _):
        assert crawl(tmp_path, f"{url}/", DOWNLOAD_VERIFY_CERTIFICATES=False).at("/large")["title"] == "Large"


def test_a_server_that_speaks_no_tls_is_named(tmp_path, server):
    problem = crawl(tmp_path, f"https://127.0.0.1:{server.port}/").problems[0]
    assert "dropped (before an answer came)" in problem
