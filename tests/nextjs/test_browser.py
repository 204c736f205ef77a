"""Chromium runs React's and Next.js's own scripts."""

import requests

from moluch_crawler.extraction.document import Document
from tests.nextjs.contents import Contents
from tests.nextjs.server import needs_build, next_server
from tests.support.browser import CHROMIUM, needs_browser, warc_records
from tests.support.chromium import shown_by
from tests.support.commands import comparable

pytestmark = [needs_build, needs_browser]


def shown(tree):
    """The title, the publisher's tags, and the content's markup, less what no reader sees."""
    main = tree.css_first("main")
    for node in [node for node in main.traverse(include_text=True) if node.tag in ("-comment", "template")]:
        node.decompose()
    tags = [node.attributes["content"] for node in tree.css("meta[name^=citation_]")]
    return tree.css_first("title:not(svg *)").text(), tags, main.html


def in_chromium(url, profile):
    return shown_by(CHROMIUM, url, profile, "--virtual-time-budget=5000")


def test_each_arrangement_ends_as_in_a_browser(tmp_path):
    contents = Contents(1, streams=True)
    paths = ["/archive", "/archive/1", f"/papers/{contents.papers[0]}"]
    with next_server(contents) as site:
        for path in [*paths, *map(contents.journal.path, contents.arrangements)]:
            html = requests.get(site + path, timeout=60).text
            assert "<!--$?-->" in html
            assert shown(Document(html, site + path).tree) == shown(in_chromium(site + path, tmp_path)), path


def test_a_crawl_with_a_browser_gets_what_each_kind_of_show_more_hides(work):
    contents = Contents(3, streams=True, shows_more_by=("route handler", "server action", "router"))
    with next_server(contents) as site:
        work.crawl(f"{site}/archive", browser=1, full_text=1).exits(0)
    assert work.records() == comparable(contents.records(site))
    asked = [url for kind, url, _ in warc_records(work) if kind == "response"]
    assert not [url for url in asked if "_rsc" in url]
    bundles = [url for url in asked if "/_next/" in url]
    assert len(bundles) == len(set(bundles)) > 0
