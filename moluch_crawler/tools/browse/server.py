"""Serves the page on 127.0.0.1 until Ctrl-C."""

import logging
import socket
import webbrowser
from contextlib import closing, suppress
from threading import Thread

import waitress
from scrapy.settings import Settings

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.tools.browse.app import create_app
from moluch_crawler.tools.browse.library import Library
from moluch_crawler.utils.console import print_lines, say
from moluch_crawler.utils.exits import sigterm_as_ctrl_c

_HOST, _USUAL_PORT = "127.0.0.1", 6810
_MAX_REQUEST_BYTES = 2**20


def serve(settings: Settings, port: int | None, moluch_url: str | None, *, opens_browser: bool) -> None:
    """Print the page's URL and serve it. When it ends, the crawl or download that it has started is stopped."""
    port = _free_port(port)
    with sigterm_as_ctrl_c(), closing(Library(settings, moluch_url)) as library:
        # Waitress warns whenever a request has to wait for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            create_app(library), host=_HOST, port=port, threads=6, max_request_body_size=_MAX_REQUEST_BYTES
        )
        url = f"http://{_HOST}:{port}/"
        print_lines(url)
        say("The page works while this window stays open. Ctrl-C stops it.")
        if opens_browser:
            # A browser in the terminal would not return until it is closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run()
        # Waitress returns only when it has caught this.
        raise KeyboardInterrupt


def _free_port(port: int | None) -> int:
    """Return a port that nothing listens on. On Windows, Waitress would share one that is in use."""
    if port is None:
        with suppress(MoluchError):
            return _free_port(_USUAL_PORT)
    elif not 0 <= port <= 65535:
        raise WrongUsage(f"--port {port} is not valid. Give a number up to 65535, or 0 for any free port.")
    try:
        with socket.create_server((_HOST, port or 0)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise MoluchError(
            f"Port {port} cannot be used: {error.strerror}. Name another with --port."
        ) from None
