import json
import re
import signal
import sys
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from scrapy.settings import Settings
from scrapy.utils.spider import DefaultSpider

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.extensions.run import RunControl
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from moluch_crawler.tools.compare import Options, compare, save_plot
from tests.spiders.web.crawling import asked, page
from tests.spiders.web.gardens import GARDENS, garden_site
from tests.support.commands import wait_until
from tests.support.sites import redirect, site_of_pages
from tests.testsite import Response, faults, serve


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The command's work in this process. Returns its JSON, by order."""
    monkeypatch.setattr("moluch_crawler.tools.compare.configure_logging", lambda settings: None)

    def run(start_url, arguments=None, settings=None, **changes):
        chosen = Settings({"MOLUCH_DATA_DIR": tmp_path, "DOWNLOAD_DELAY": 0} | (settings or {}), "cmdline")
        chosen.setmodule("moluch_crawler.settings", "project")
        options = Options(
            WebSpider, {"start_url": start_url} | (arguments or {}), None, None, None, None, True
        )
        compare(replace(options, **changes), chosen)
        results = json.loads(capsys.readouterr().out)
        return results | {row["order"]: row for row in results["orders"]}

    return run


def test_it_prints_a_table_and_plots_and_leaves_the_collection_alone(work):
    labels = work.path / "labels.csv"
    with serve(garden_site()) as server:
        labels.write_text("url,label\n" + "".join(f"{server.url}{path},1\n" for path in GARDENS), "utf-8")
        start = f"start_url={server.url}{GARDENS[0]}"
        work.settings = {"DOWNLOAD_DELAY": 0, "MOLUCH_DATABASE": work.path / "mine.sqlite"}
        result = work.run("compare", "-a", start, "--pages", 13, "--labels", labels).exits(0)
    rows = {cells[0]: cells[1:] for cells in map(str.split, result.out.splitlines()[1:6])}
    assert list(rows) == ["bfs", "dfs", "tfidf", "hits", "hits-plain"]
    assert {cells[0] for cells in rows.values()} == {"12"}
    assert int(rows["bfs"][1]) == sum(path in GARDENS for path in asked(server)[1:13])
    assert float(rows["tfidf"][3]) > 2
    assert "favours" not in result.out
    assert max(Counter(server.paths).values()) == 1
    assert [file.name for file in work.data.iterdir()] == ["compare.png"]
    assert (work.data / "compare.png").read_bytes().startswith(b"\x89PNG")
    assert not (work.path / "mine.sqlite").exists()


def test_without_labels_it_goes_by_similarity_and_says_whom_that_favours(run):
    with serve(garden_site()) as server:
        results = run(
            server.url + GARDENS[0], {"topic": "gardens"}, {"CLOSESPIDER_PAGECOUNT": 9}, orders="BFS, tfidf"
        )
    assert "favours tfidf" in results["notes"][0]
    assert len(asked(server)) <= 17
    for order in ("bfs", "tfidf"):
        fetched = results[order]["fetched"]
        assert [each["relevant"] for each in fetched] == ["/garden/" in each["url"] for each in fetched]
        assert len(fetched) == 8


def test_it_says_which_orders_fetched_nearly_the_same_pages(run, tmp_path):
    leaves = [f"/{letter}" for letter in "abcdefghij"]
    pages = dict.fromkeys([*leaves, "/deep"], page()) | {"/": page(*leaves), "/a": page("/deep")}
    with serve(site_of_pages(pages)) as server:
        (labels := tmp_path / "labels").write_text("/b", encoding="utf-8")
        near, apart = (
            run(f"{server.url}/", pages=budget, orders="bfs,dfs", labels=labels) for budget in ("11", "6")
        )
    assert "bfs and dfs fetched nearly the same pages (9 of 10)" in near["notes"][-1]
    assert "same pages" not in " ".join(apart["notes"])


def test_the_plot_is_scaled_to_the_rates_after_the_first_pages(tmp_path):
    save_plot({"": {"bfs": [0.02] * 100, "dfs": [1, 0.5, 0.33, 0.25, 0.2, *[0.1] * 95]}}, tmp_path / "a.svg")
    ticks = re.findall(r"<!-- (\d\.\d+) -->", (tmp_path / "a.svg").read_text(encoding="utf-8"))
    assert (ticks[0], ticks[-1]) == ("0.02", "0.10")


def test_nothing_is_asked_twice_and_only_the_site_is_waited_for(run, tmp_path, monkeypatch):
    pages = {
        "/": page("/a", "/b", "/gone", "/moved", "/error", "/file", "/dropped", "/closed"),
        "/a": page("/c"),
        "/b": page("/q?x=1&y=2"),
        "/c": page("/q?y=2&x=1"),
        "/q?x=1&y=2": page(),
        "/q?y=2&x=1": page(),
        "/moved": redirect("/new"),
        "/new": page(),
        "/error": Response(503),
        "/file": Response(200, b"x", {"Content-Type": "image/png"}),
    }
    waits, sleep = [], RunControl.sleep
    monkeypatch.setattr(
        RunControl, "sleep", lambda run, time: (waits.append(run.hooks.order), sleep(run, time))[1]
    )
    (tmp_path / "labels").write_text("/new", encoding="utf-8")
    with serve(site_of_pages(pages)) as server:
        server.faults.robots = "User-agent: *\nDisallow: /closed"
        server.faults.add(faults.cut_short(), on=lambda request: request.path == "/dropped")
        results = run(f"{server.url}/", None, {"DOWNLOAD_DELAY": 0.02}, labels=tmp_path / "labels")
    assert len(server.paths) == len(set(server.paths)) == 12
    assert set(waits) == {"bfs"}
    assert {(row["pages"], row["relevant"]) for row in results["orders"]} == {(8, 1)}


def test_a_pause_that_one_order_was_asked_for_holds_for_the_next(run):
    pages = {"/": page("/a", "/busy"), "/a": page("/c"), "/busy": Response(429, b"", {"Retry-After": "2"})}
    with serve(site_of_pages(pages)) as server:
        run(f"{server.url}/", pages="3", orders="bfs,dfs")
    gaps = {after.path: after.time - before.time for before, after in pairwise(server.requests)}
    assert gaps["/c"] >= 1.9


def test_it_compares_orders_on_the_journal_too(run, journal, server, tmp_path):
    wanted = journal.records(server.url)[5]
    (tmp_path / "labels").write_text(wanted["url"].rstrip("/"), encoding="utf-8")
    results = run(
        server.start_url,
        {"topic": wanted["title"]},
        spider=MoluchSpider,
        pages="6",
        orders="bfs,tfidf",
        labels=tmp_path / "labels",
    )
    assert (results["bfs"]["relevant"], results["tfidf"]["relevant"]) == (0, 1)


def test_a_site_that_is_down_is_exit_1_and_no_table(work):
    with serve(site_of_pages({})) as server:
        pass
    result = work.run("compare", "web", "-a", f"start_url={server.url}/").exits(1)
    assert "no connection" in result.last_line
    assert (result.out, work.data.exists()) == ("", False)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGINT to send")
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_it_with_no_table_and_no_scratch_files(work, stop, code):
    (scratch := work.path / "scratch").mkdir()
    with serve(garden_site()) as server:
        process = work.start(
            "compare",
            "-a",
            f"start_url={server.url}{GARDENS[0]}",
            env={"TMPDIR": str(scratch)},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_until(lambda: len(server.paths) >= 3)
        process.popen.send_signal(stop)
        result = process.wait().exits(code)
    assert (result.last_line, result.out, list(scratch.iterdir())) == ("Interrupted.", "", [])


def test_a_site_that_gives_only_its_start_page_is_a_failure(run):
    with (
        serve(site_of_pages({"/": page("/gone")})) as server,
        pytest.raises(MoluchError, match="no page beyond"),
    ):
        run(f"{server.url}/", orders="bfs")


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"pages": "1"}, "larger --pages"),
        ({"pages": "ten"}, "whole number"),
        ({"orders": "bfs,best"}, "'best' is not an order"),
        ({"orders": ""}, "is not an order"),
        ({"spider": DefaultSpider}, "no crawl orders"),
        ({"plot": "plot.doc"}, ".png"),
        ({"arguments": {"order": "dfs"}}, "--orders"),
        ({"arguments": {"topik": "x"}}, "Did you mean topic"),
    ],
)
def test_wrong_usage_costs_no_request(run, server, changes, complaint):
    with pytest.raises(WrongUsage, match=complaint):
        run(server.start_url, **changes)
    assert server.paths == []


def test_labels_of_another_site_are_refused(run, server, tmp_path):
    (tmp_path / "labels").write_text("https://other.test/a", encoding="utf-8")
    with pytest.raises(WrongUsage, match="labels of the site"):
        run(server.start_url, labels=tmp_path / "labels")
