"""Wrong usage ends in exit 2 before any request, and Scrapy's own commands leave the collection alone."""

import json
import os

import pytest

from tests.support.commands import comparable, read_jsonl


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["-a", "oder=dfs"], "Did you mean order?"),
        (["-a", "order=depth"], "bfs, dfs, tfidf, hits"),
        (["-s", "DOWNLOAD_DELAY=0,5"], "such as 0.5"),
        (["-s", "MOLUCH_DATADIR=x"], "Did you mean MOLUCH_DATA_DIR?"),
        (["years=2018"], "-a years=2018"),
    ],
)
def test_wrong_usage_is_refused_before_anything_happens(work, server, options, advice):
    assert advice in work.crawl(server, *options).exits(2).last_line
    assert not server.requests
    assert not work.data.exists()


def test_scrapys_own_commands_work_and_store_nothing(work, journal, server):
    expected = journal.records(server.url)[0]
    fast = ("-s", "DOWNLOAD_DELAY=0")
    assert "moluch" in work.run("list").exits(0).out.split()
    assert "</html>" in work.run("fetch", expected["url"], *fast).exits(0).out
    assert work.run("shell", expected["url"], "-c", "response.status", *fast).exits(0).out.strip() == "200"
    feed = work.path / "parsed.jsonl"
    parsed = work.run("parse", expected["url"], "--pipelines", "-o", feed, *fast).exits(0)
    assert "/archive/" in parsed.out.partition("# Requests")[2]
    assert comparable(read_jsonl(feed)) == [expected]
    assert not work.data.exists()


def test_a_users_own_pipeline_may_change_and_drop_and_break_items(work, journal, server):
    first, second, *_ = journal.records(server.url)
    (work.path / "own.py").write_text(
        f"""
from scrapy.exceptions import DropItem

class Own:
    def process_item(self, item):
        if item["url"] == {first["url"]!r}:
            raise DropItem("not wanted")
        if item["url"] == {second["url"]!r}:
            item["year"] = "last year"
            return item
        return dict(item, shelf="A1")
""",
        encoding="utf-8",
    )
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(work.path)])
    pipelines = json.dumps({"own.Own": 300})
    result = work.crawl(server, ITEM_PIPELINES=pipelines, env={"PYTHONPATH": path}).exits(1)
    assert f"1 page failed: {second['url']} : rejected by the schema: year" in result.last_line
    assert [record["shelf"] for record in work.records()] == ["A1"] * (len(journal) - 2)
    [(rejected,)] = work.query("SELECT rejected FROM pages WHERE rejected IS NOT NULL")
    assert json.loads(rejected)["title"] == second["title"]


def test_a_mistyped_start_address_fails_before_any_guess(work, journal, server):
    result = work.crawl(f"{server.url}/arhive/").exits(1)
    assert f"The start page {server.url}/arhive/ cannot be used" in result.last_line
    assert server.paths == ["/robots.txt", "/arhive/"]
    work.crawl(f"{server.url}/").exits(0)
    assert len(work.records()) == len(journal)
