"""Reads the journal's article pages in a process of its own, and so on a second core.

Jobs come on standard input and results leave on standard output, each a pickle after its length. When the crawl
ends or is killed, the pipe closes, and this process ends too.
"""

import gc
import pickle
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.archive_links import ArchiveLink, links_on
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import Extraction

LENGTH_BYTES = 4


class ReadArticle(NamedTuple):
    extraction: Extraction
    links: list[ArchiveLink]


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data


def read_article(url: str, content_type: str, body: bytes, full_text: bool) -> ReadArticle | None:
    """None for any page that gives trouble: the spider reads that one itself, and tells what is wrong."""
    with suppress(Exception):
        document = Document.of(body, content_type, url)
        if not document.interruption:
            return ReadArticle(moluch.extract(document, full_text=full_text), links_on(document))
    return None


def serve() -> None:
    # Ctrl-C reaches the whole process group, and the crawl wants its last pages read.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    gc.set_threshold(20_000)
    jobs, results = sys.stdin.buffer, sys.stdout.buffer
    while length := int.from_bytes(jobs.read(LENGTH_BYTES)):
        results.write(framed(read_article(*pickle.loads(jobs.read(length)))))
        results.flush()
