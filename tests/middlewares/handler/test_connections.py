"""A connection is used again only if the server keeps it. A form sent down a closing one would be lost."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import scrapy

from tests.support.runs import run_spider


@pytest.mark.parametrize(
    ("version", "connection", "is_kept"),
    [
        ("HTTP/1.0", None, False),
        ("HTTP/1.0", "Keep-Alive", True),
        ("HTTP/1.1", None, True),
        ("HTTP/1.1", "Upgrade", True),
        ("HTTP/1.1", "close", False),
        ("HTTP/1.1", "Close", False),
        ("HTTP/1.1", "Upgrade, close", False),
    ],
)
def test_a_form_goes_down_the_same_connection_only_if_it_is_kept(tmp_path, version, connection, is_kept):
    clients = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = version

        def do_GET(self):
            clients.append(self.client_address)
            self.send_response(200)
            self.send_header("Content-Length", "2")
            if connection:
                self.send_header("Connection", connection)
            self.end_headers()
            self.wfile.write(b"ok")
            # As if the closing were still on its way to the client.
            self.close_connection = False

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        class Forms(scrapy.Spider):
            name = "forms"
            start_urls = (f"http://127.0.0.1:{server.server_port}/",)

            def parse(self, response):
                yield response.follow("/search", self.found, method="POST")

            def found(self, response):
                yield {"answer": response.text}

        outcome = run_spider(Forms, tmp_path, ROBOTSTXT_OBEY=0)
        server.shutdown()

    assert outcome.problems == []
    page, form = clients
    assert (form == page) == is_kept
