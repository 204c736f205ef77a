"""Tests that need Chromium skip without it, but not in CI."""

import os

import pytest
from warcio import ArchiveIterator

from moluch_crawler.middlewares.browser import installed_browser

CHROMIUM = installed_browser()
needs_browser = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chrome, Edge or Chromium is not installed"
)


def warc_records(work):
    found = []
    for path in (work.data / "warc").iterdir():
        with path.open("rb") as file:
            for each in ArchiveIterator(file, check_digests="raise"):
                fields = each.rec_headers
                found.append(
                    (each.rec_type, fields.get_header("WARC-Target-URI"), each.content_stream().read())
                )
    return found
