"""Chromium, running React's and Next.js's own scripts, ends up with the page that Document gives."""

import shutil
import subprocess

import pytest
import requests
from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.extraction.document import Document
from tests.nextjs.contents import Contents
from tests.nextjs.server import needs_build, next_server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [needs_build, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def shown(tree):
    """The title, the publisher's tags, and the content's markup, less what no reader sees."""
    main = tree.css_first("main")
    for node in [node for node in main.traverse(include_text=True) if node.tag in ("-comment", "template")]:
        node.decompose()
    tags = [node.attributes["content"] for node in tree.css("meta[name^=citation_]")]
    return tree.css_first("title:not(svg *)").text(), tags, main.html


def in_chromium(url, profile):
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--dump-dom", "--virtual-time-budget=5000"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    command = [CHROMIUM, *options, *offline, "--no-proxy-server", f"--user-data-dir={profile}", url]
    return LexborHTMLParser(subprocess.run(command, capture_output=True, timeout=120).stdout.decode())


def test_each_arrangement_ends_as_in_a_browser(tmp_path):
    contents = Contents(1, streams=True)
    paths = ["/archive", "/archive/1", f"/papers/{contents.papers[0]}"]
    with next_server(contents) as site:
        for path in [*paths, *map(contents.replica.path, contents.arrangements)]:
            html = requests.get(site + path, timeout=60).text
            assert "<!--$?-->" in html
            assert shown(Document(html, site + path).tree) == shown(in_chromium(site + path, tmp_path)), path
