import json
from types import SimpleNamespace

import pytest
from scrapy.settings import Settings

from moluch_crawler.store.database import Database
from moluch_crawler.tools.inspect import InspectOptions, inspect
from tests.support.collections import store
from tests.support.commands import comparable
from tests.support.shared import SHARED, needs_shared
from tests.testsite import Request


def test_an_article_shows_its_rules_and_an_issue_its_links(work, journal, server):
    record = journal.records(server.url)[0]
    shown = work.run("inspect", record["url"], "-s", "DOWNLOAD_DELAY=0", fresh=True).exits(0).out
    assert record["title"] in shown
    assert shown.count("<- ") >= 7
    issue = work.run("inspect", server.url + journal.issue_path(1), "-s", "DOWNLOAD_DELAY=0").exits(1)
    assert record["url"] in issue.out
    assert "pdf" not in issue.out
    assert not work.data.exists()


def test_a_saved_page_needs_no_address(work, journal, server):
    journal.switch_layout("new-bare")
    record = journal.records(server.url)[0]
    page = work.path / "saved page.html"
    page.write_bytes(journal(Request(record["url"].removeprefix(server.url))).body)
    given = json.loads(work.run("inspect", page, "--json").exits(0).out)
    assert [given[name] for name in ("title", "authors", "year")] == [
        record[name] for name in ("title", "authors", "year")
    ]
    given = json.loads(work.run("inspect", page, "--json", "--url", record["url"]).exits(0).out)
    assert comparable([given | {"citation": record["citation"]}]) == [record]
    assert not server.requests


def test_the_collection_is_opened_once(tmp_path, capsys, monkeypatch, journal):
    settings = Settings({"MOLUCH_DATABASE": store(tmp_path / "c.sqlite", [])}, "cmdline")
    settings.setmodule("moluch_crawler.settings", "project")
    opened, connect = [], Database.__init__
    monkeypatch.setattr(Database, "__init__", lambda *both: opened.append(both) or connect(*both))
    (page := tmp_path / "a.html").write_bytes(journal(Request(journal.path(1001))).body)
    inspect(str(page), SimpleNamespace(settings=settings), InspectOptions(), url=None, as_json=True)
    assert json.loads(capsys.readouterr().out)["title"]
    assert len(opened) == 1


def test_a_mistyped_file_is_not_taken_for_a_host(work):
    assert "cannot be read" in work.run("inspect", "page.htlm").exits(2).last_line


@needs_shared
@pytest.mark.parametrize(("folder", "code"), [("publishers/elife_article", 0), ("not-articles/bot-check", 1)])
def test_real_pages(work, folder, code):
    result = work.run("inspect", SHARED / "pages" / folder / "page.html", "--json").exits(code)
    assert bool(result.out) == (code == 0)


@pytest.mark.parametrize("name", ["inspect", "fetch"])
def test_a_wrong_setting_is_not_blamed_on_the_site(work, server, name):
    result = work.run(name, server.start_url, "-s", "DOWNLOAD_DELAY=0,5").exits(2)
    assert "DOWNLOAD_DELAY='0,5' is not valid" in result.last_line
    assert not server.requests
