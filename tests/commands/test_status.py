"""`scrapy status` and the table of pages, after a real crawl and on states that are hard to crawl into."""

import json
from collections import Counter

import pytest
from sqlalchemy import insert

from moluch_crawler.spiders.any_journal import AnyJournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store.crawls import RunRow, find_or_add_crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import crawls, pages, runs
from moluch_crawler.store.visits import Visits
from tests.support.collections import article, command, store
from tests.support.commands import Workspace
from tests.support.postgres import PASSWORD
from tests.support.runs import run_spider
from tests.support.sites import site_of_pages
from tests.testsite import Journal, faults, serve

START = f"http://reader:{PASSWORD}@127.0.0.1/archive/"


def test_after_a_crawl_that_lost_a_page(tmp_path, capsys):
    journal = Journal(issues=3, articles_per_issue=4)
    with Workspace(tmp_path) as work, serve(journal) as server:
        server.faults.add(faults.status(404), on="articles", limit=1)
        work.crawl(server)
        stored = work.records()
        (lost,) = {each["url"] for each in journal.records(server.url)} - {each["url"] for each in stored}
        status = json.loads(work.run("status", "--json").exits(0).out)
    assert status["articles"] == 11
    assert {each["year"]: each["articles"] for each in status["years"]} == Counter(r["year"] for r in stored)
    for field in stored[0]:
        assert status["filled"][field] == sum(bool(record[field]) for record in stored), field
    assert [(each["listed"], each["stored"]) for each in status["incomplete_issues"]] == [(4, 3)]
    assert [(each["url"], each["trouble"], each["status"]) for each in status["problems"]] == [
        (lost, "missing", 404)
    ]
    assert [(run["outcome"], run["stored"]) for run in status["runs"]] == [("finished", 11)]

    text = command(capsys, "status", MOLUCH_DATA_DIR=work.data).exits(0).out
    assert f"{lost} : HTTP 404" in text
    assert "3 of 4 stored" in text

    table = command(capsys, "export", "-", "--format=pages", MOLUCH_DATA_DIR=work.data).exits(0).out
    rows = {row["url"]: row for row in map(json.loads, table.splitlines())}
    assert next(iter(rows)) == server.start_url
    assert (rows[lost]["state"], rows[lost]["status"]) == ("missing", 404)
    assert all(rows[each["url"]]["status"] == 200 for each in stored)


def test_reading_commands_say_why_the_collection_is_incomplete(work, journal, server, capsys):
    def crawl(**values):
        return run_spider(MoluchSpider, work.data, start_url=server.start_url, **values).problems

    def warnings(*arguments):
        err = command(capsys, *arguments, MOLUCH_DATA_DIR=work.data).exits(0).err
        return [line for line in err.splitlines() if "the collection is incomplete" in line]

    def is_told(reason):
        opening = command(capsys, "status", MOLUCH_DATA_DIR=work.data).out.partition("\n\n")[0]
        is_called_whole = "no sign of more" in opening or "complete according to" in opening
        return reason in opening and not is_called_whole and reason in warnings("export", "-")[0]

    assert not crawl(match=next(iter(journal.records(server.url)))["title"])
    assert is_told("fetched only the articles for match=")

    assert not crawl(CLOSESPIDER_ITEMCOUNT=1, CONCURRENT_REQUESTS=1)
    for arguments in (["export", "-"], ["search", "лес"], ["trends", "лес"]):
        [line] = warnings(*arguments)
        assert f"the moluch crawl of {server.start_url} was stopped" in line
    assert "was stopped" in work.run("download", work.path / "papers", "--limit=1").exits(0).err
    work.change("UPDATE runs SET outcome = NULL, ended_at = NULL")
    assert is_told("was killed")

    server.faults.add(faults.status(403), on="articles")
    assert crawl()
    assert is_told("HTTP 403 Forbidden, a refusal of access)")

    server.faults.clear()
    assert not crawl()
    assert warnings("export", "-") == []


def test_a_killed_crawl_of_a_journal_counts_as_one_harvest(work, server, capsys):
    limits = {"CLOSESPIDER_ITEMCOUNT": 1, "CONCURRENT_REQUESTS": 1}
    assert not run_spider(AnyJournalSpider, work.data, start_url=server.start_url, **limits).problems
    work.change("UPDATE runs SET outcome = NULL, ended_at = NULL")
    reason = json.loads(command(capsys, "status", "--json", MOLUCH_DATA_DIR=work.data).out)["incomplete"]
    assert reason.endswith("was killed before its end")


@pytest.mark.parametrize(
    ("spider", "database_address"),
    [(MoluchSpider, "sqlite"), (AnyJournalSpider, "sqlite"), (AnyJournalSpider, "postgresql")],
    indirect=["database_address"],
)
def test_a_mistyped_crawl_leaves_once_another_has_run(tmp_path, server, capsys, spider, database_address):
    settings = {"MOLUCH_DATABASE": database_address}
    with serve(site_of_pages({})) as wrong:
        assert run_spider(spider, tmp_path, start_url=f"{wrong.url}/archive/", **settings).problems
    assert wrong.url in command(capsys, "status", **settings).out
    assert not run_spider(spider, tmp_path, start_url=server.start_url, **settings).problems
    text = command(capsys, "status", "--json", **settings).out
    assert wrong.url not in text
    status = json.loads(text)
    assert (status["incomplete"], status["problems"], len(status["runs"])) == (None, [], 1)
    command(capsys, "report", MOLUCH_DATA_DIR=tmp_path, **settings).exits(0)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert wrong.url not in report
    assert "The crawl has finished" in report


@pytest.fixture
def troubled(database_address):
    store(database_address, [article(1, year=2016, keywords=["лес"]), article(2)])
    with Database(database_address) as database:
        crawl = find_or_add_crawl(database, "moluch", ["start"], [START], {"name": "moluch", "sites": []})
        RunRow(database, crawl.id, "starts", {"start_url": START}).end("failed", f"{START} is down", 1, 0)
        RunRow(database, crawl.id, "resumes", {})
        database.change(runs.update().values(alive_until=1))
        RunRow(database, crawl.id, "resumes", {})

        def page(name, state, **values):
            row = {
                "crawl_id": crawl.id,
                "key": name,
                "url": START + name,
                "site": "127.0.0.1",
                "kind": "article",
            }
            row |= {"via": "link", "listed": False, "rank": 0, "depth": 1, "strikes": 0, "found_at": 0}
            row |= {"state": state, "ended_at": None if state == "queued" else 1}
            database.change(insert(pages).values(row | values))

        for number in range(15):
            page(f"busy{number}", "failed", reason="HTTP 503")
        page("odd", "failed", reason="[red]\x1b[2J\nLast runs\x9b", score=0.1)
        page("bad", "failed", reason="rejected by the schema", rejected={"year": "давно"})
        page("old", "given_up", reason="HTTP 500")
        page("guess", "missing", reason="HTTP 404")
        page("empty", "done", kind="issue", issue=9, score=0.9)
        page("next", "queued")
        for links in (["http://127.0.0.1/old"], ["http://127.0.0.1/new"]):
            Visits(database, crawl.id).add("empty", False, links, {})
    return database_address


def test_each_kind_of_trouble_is_told_apart(capsys, troubled):
    result = command(capsys, "status", "--json", MOLUCH_DATABASE=troubled).exits(0)
    status = json.loads(result.out)
    assert Counter(each["trouble"] for each in status["problems"]) == {
        "failed": 16,
        "rejected": 1,
        "given_up": 1,
    }
    assert [each["rejected"] for each in status["problems"] if each["rejected"]] == [{"year": "давно"}]
    assert [run["outcome"] for run in status["runs"]] == ["running", "killed", "failed"]
    assert [(each["issue"], each["listed"]) for each in status["incomplete_issues"]] == [(9, 0)]
    assert [(each["year"], each["filled"]["keywords"]) for each in status["years"]] == [(2016, 1), (None, 0)]
    assert status["crawls"][0]["pages"]["queued"] == 1
    assert PASSWORD not in result.out + result.err


def test_the_text_is_short_and_safe(capsys, troubled):
    text = command(capsys, "status", MOLUCH_DATABASE=troubled).exits(0).out
    assert text.splitlines()[1].startswith("A crawl is running: 1 page queued, 18 pages failed")
    assert "and 6 more; --all" in text
    assert "odd : [red] [2J Last runs \n" in text
    assert "is down" in text
    assert [": at least " in line for line in text.splitlines() if " UTC " in line] == [True, True, False]
    assert PASSWORD not in text
    assert command(capsys, "status", "--all", MOLUCH_DATABASE=troubled).out.count("HTTP 503") == 15


def test_a_failed_crawl_is_not_called_finished_and_its_reason_is_cut_between_words(capsys, tmp_path):
    address = store(tmp_path / "moluch.sqlite", [article(1)])
    with Database(address) as database:
        crawl = find_or_add_crawl(database, "moluch", ["start"], [START], {"name": "moluch", "sites": []})
        RunRow(database, crawl.id, "starts", {}).end("failed", "unavailable " * 60, 1, 1)
        database.change(crawls.update().values(phase="finished"))
    text = command(capsys, "status", MOLUCH_DATABASE=address).exits(0).out
    assert "(incomplete)" in text and "(finished)" not in text
    assert " unavailable…)" in command(capsys, "search", "заметка", MOLUCH_DATABASE=address).err


def test_pages_come_best_first_with_their_latest_links(capsys, troubled):
    table = command(capsys, "export", "-", "--format=pages", MOLUCH_DATABASE=troubled).exits(0).out
    rows = [json.loads(line) for line in table.splitlines()]
    assert [row["score"] for row in rows] == [0.9, 0.1, *[None] * 18]
    assert [row["links"] for row in rows[:2]] == [["http://127.0.0.1/new"], []]


@pytest.mark.parametrize("arguments", [["status"], ["search", "лес"], ["export", "out/a.csv"]])
def test_with_no_collection_a_command_says_how_to_make_one(
    capsys, tmp_path, monkeypatch, database_address, arguments
):
    monkeypatch.chdir(tmp_path)
    result = command(capsys, *arguments, MOLUCH_DATABASE=database_address).exits(1)
    assert "no collection" in result.err
    assert "scrapy crawl moluch" in result.err
    assert PASSWORD not in result.err
    assert (result.out, list(tmp_path.iterdir())) == ("", [])
