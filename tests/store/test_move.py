"""`scrapy move`, to a real PostgreSQL."""

import json
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from sqlalchemy import select, text, update

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.store.database import UNFINISHED_MOVE, Database, NoCollection
from moluch_crawler.store.lock import locked, open_for_writing
from moluch_crawler.store.tables import metadata, pages, runs
from moluch_crawler.tools import move as moving
from moluch_crawler.tools.move import move
from moluch_crawler.utils.files import DataFolder
from tests.support.commands import Workspace, comparable
from tests.support.postgres import PASSWORD
from tests.testsite import Journal, serve

EMPTY = {name: [] for name in metadata.tables} | {"facts": [(UNFINISHED_MOVE, True)]}


@pytest.fixture(scope="module")
def half_done(tmp_path_factory):
    journal = Journal(issues=4, articles_per_issue=60)
    with Workspace(tmp_path_factory.mktemp("half-done")) as work, serve(journal) as server:
        work.crawl(server, full_text=1, CLOSESPIDER_ITEMCOUNT=20).exits(0)
        assert 20 <= len(work.records()) < 100
        yield SimpleNamespace(data=work.data, journal=journal, server=server)


@pytest.fixture
def folder(half_done, work):
    return DataFolder.at(shutil.copytree(half_done.data, work.data))


def contents(address):
    with Database(address, for_move=True) as database:
        return {
            name: database.rows(select(table).order_by(*table.primary_key))
            for name, table in metadata.tables.items()
        }


def test_a_moved_crawl_is_searched_and_resumes_with_no_page_fetched_twice(
    half_done, folder, work, postgres_url
):
    server, environment = half_done.server, {"MOLUCH_DATABASE": postgres_url}
    source = work.data / "moluch.sqlite"
    before, stored = source.read_bytes(), work.records()

    result = work.run("move", env=environment).exits(0)
    assert f"Copied {len(stored)} articles" in result.err
    assert PASSWORD not in result.err
    assert source.read_bytes() == before

    found = work.run("search", stored[0]["title"], "--json", env=environment).exits(0).out.splitlines()
    assert stored[0]["url"] in [json.loads(line)["url"] for line in found]

    assert "resumes" in work.crawl(server, env=environment).exits(0).err.splitlines()[0]
    assert work.records() == comparable(half_done.journal.records(server.url, full_text=True))
    assert {path for path, times in Counter(server.paths).items() if times > 1} <= {"/robots.txt"}


def test_every_value_of_every_table_arrives(folder, postgres_url, monkeypatch):
    monkeypatch.setattr(moving, "_BATCH_ROWS", 7)
    counts = move(folder, postgres_url)
    moved = contents(postgres_url)
    assert moved == contents(folder.database)
    assert counts == {name: len(rows) for name, rows in moved.items()}
    assert all(counts[name] for name in ("articles", "crawls", "facts", "issues", "pages", "runs"))


def test_a_killed_run_holds_no_lease_and_a_nul_does_not_stop_the_move(folder, postgres_url):
    with open_for_writing(folder) as database:
        database.change(update(runs).values(alive_until=2e10))
        database.change(update(pages).values(etag="a\0b"))
    move(folder, postgres_url)
    moved = contents(postgres_url)
    assert {run.alive_until for run in moved["runs"]} == {0}
    assert {page.etag for page in moved["pages"]} == {"ab"}


def test_a_target_that_holds_a_collection_is_left_alone(folder, postgres_url):
    move(folder, postgres_url)
    before = contents(postgres_url)
    with pytest.raises(MoluchError, match="already holds a collection"):
        move(folder, postgres_url)
    assert contents(postgres_url) == before


def test_lost_rows_undo_the_whole_move_and_it_can_be_tried_again(half_done, folder, work, postgres_url):
    with Database(postgres_url, create=True) as target:
        target.change(text("CREATE RULE lose AS ON INSERT TO issues DO INSTEAD NOTHING"))
        with pytest.raises(MoluchError, match="issues got 0 rows of 4"):
            move(folder, postgres_url)
        assert contents(postgres_url) == EMPTY
        work.settings["MOLUCH_DATABASE"] = postgres_url
        for result in (work.run("export", "-"), work.crawl(half_done.server)):
            assert "did not finish" in result.exits(1).last_line
        target.change(text("DROP RULE lose ON issues"))
    move(folder, postgres_url)
    assert contents(postgres_url) == contents(folder.database)
    assert len(work.run("export", "-").exits(0).out.splitlines()) == len(work.records())


def test_a_running_crawl_is_waited_for(folder, postgres_url):
    with locked(folder.path), pytest.raises(MoluchError, match="already running"):
        move(folder, postgres_url)
    with pytest.raises(NoCollection):
        Database(postgres_url)


def test_no_collection_is_made_where_there_is_none(tmp_path, postgres_url):
    with pytest.raises(NoCollection):
        move(DataFolder.at(tmp_path / "misspelt"), postgres_url)
    assert not (tmp_path / "misspelt").exists()


def test_the_target_must_be_postgresql(folder, tmp_path):
    with pytest.raises(WrongUsage, match="postgresql://user@host/database"):
        move(folder, str(tmp_path / "another.sqlite"))


def test_a_wrong_address_fails_without_the_password(folder, work, postgres):
    result = work.run("move", postgres.url("misspelt")).exits(1)
    assert 'database "misspelt" does not exist' in result.last_line
    assert PASSWORD not in result.err
