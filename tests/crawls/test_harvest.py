"""Whole crawls of the test site and of the real saved pages."""

import json
from collections import Counter

import pytest

from moluch_crawler.record import FIELDS
from tests.support.commands import comparable, read_jsonl
from tests.support.shared import SHARED, needs_shared
from tests.testsite import LAYOUTS, Journal, Response, serve


@pytest.mark.parametrize("order", ["bfs", "dfs"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_article_comes_once_with_every_field_right(work, layout, order):
    journal = Journal(issues=6, articles_per_issue=20, layout=layout, spellings=True, issue_redirects=True)
    with serve(journal) as server:
        result = work.crawl(server, order=order).exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert len(server.requests) <= 145
    assert all(path.startswith(("/robots.txt", "/archive", "/journal-issues")) for path in server.paths)
    assert not [path for path in server.paths if "pdf" in path]
    assert str(work.data) in result.err.splitlines()[0]
    assert "starts" in result.err.splitlines()[0]
    assert result.out == ""


def test_the_live_file_is_readable_and_has_the_fields_in_order(work, server):
    work.crawl(server).exits(0)
    path = work.data / "articles.jsonl"
    assert "\\u04" not in path.read_text(encoding="utf-8")
    for record in read_jsonl(path):
        assert tuple(record) == FIELDS
        assert record["fetched_at"].endswith("Z")


@pytest.mark.parametrize(
    "shape",
    [
        {"unlisted_issues": (1, 3, 7, 8), "missing_issues": (5,), "similar_links": 0},
        {"index_page_size": 2, "issue_page_size": 2, "similar_links": 0},
        {"sitemap": "index", "sitemap_only": 1, "linked_only": 1},
        {"sitemap": "gzip", "sitemap_only": 2, "layout": "new-bare"},
    ],
    ids=["gaps", "paging", "sitemap-index", "sitemap-gzip"],
)
def test_what_the_index_does_not_list_is_found(work, shape):
    journal = Journal(issues=8, articles_per_issue=5, **shape)
    with serve(journal) as server:
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert max(Counter(server.paths).values()) == 1


@needs_shared
def test_the_real_pages_give_every_expected_field(work):
    folders = sorted((SHARED / "pages" / "moluch").iterdir())
    expected = {}
    pages = {}
    for folder in folders:
        labels = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
        path = labels["url"].removeprefix("https://moluch.ru")
        expected[path], pages[path] = labels, (folder / "page.html").read_bytes()
    for path in expected:
        issue = path.rsplit("/", 2)[0] + "/"
        pages[issue] = pages.get(issue, b"") + f'<a href="{path}">x</a>'.encode()
        pages["/archive/"] = pages.get("/archive/", b"") + f'<a href="{issue}">x</a>'.encode()

    with serve(
        lambda request: Response(200, pages[request.path]) if request.path in pages else Response(404, b"")
    ) as server:
        summary = work.crawl(server, issues="132,237").exits(1).err
    assert "issue 237 (2 stored): no article is stored for pages 1–16, 20–108" in summary

    records = {record["url"].removeprefix(server.url): record for record in work.records()}
    assert records.keys() == expected.keys()
    for path, labels in expected.items():
        fields = labels.keys() & set(FIELDS) - {"url", "source"}
        assert {name: records[path][name] for name in fields} == {name: labels[name] for name in fields}
