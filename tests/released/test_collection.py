"""What a release stored opens whole, is searched, resumes, updates and reparses. `freeze.py` made it."""

import gzip
import json
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from moluch_crawler import open_collection
from moluch_crawler.sources.registry import identify
from tests.released.sites import CRAWLS, JOURNAL, PUBLISHER, proxy_for
from tests.support.commands import comparable

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/story.json.gz"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def story(release):
    return json.loads(gzip.decompress((release / "story.json.gz").read_bytes()))


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, release, work):
    with tarfile.open(release / f"{request.param}.tar.xz") as archive:
        archive.extractall(work.path, filter="data")
    if request.param == "sqlite":
        return work.data
    address = work.settings["MOLUCH_DATABASE"] = request.getfixturevalue("postgres_url")
    dump = (work.data / "dump.sql").read_text(encoding="utf-8")
    with psycopg.connect(address) as connection:
        # Lines that begin with a backslash are for psql.
        connection.execute(re.sub(r"(?m)^\\(un)?restrict .*", "", dump))
    return address


def as_released(records, expected):
    """Later releases may add fields."""
    return [{name: record[name] for name in expected[0]} for record in comparable(records)]


def articles_asked_for(proxy):
    return sorted(path for path in proxy.paths if re.search(r"/archive/\d+/\d+|/a/", path))


def addresses(records):
    return {record["url"] for record in records}


def test_it_opens_whole_and_is_searched(location, story):
    killed = story["killed"]
    with open_collection(location) as collection:
        assert as_released(collection, killed) == killed
        assert [record["url"] for record in collection.search("березовая роща")] == [f"{PUBLISHER}/a/0"]
        assert killed[0]["url"] in addresses(collection.search(killed[0]["title"]))
        assert addresses(collection.filter(author="Иванов Иван", years=2021)) == {f"{PUBLISHER}/a/1"}
        assert addresses(killed) < addresses(collection.pages())
        status = collection.status()
    assert [(crawl.spider, crawl.phase) for crawl in status.crawls] == [
        (name, "unfinished") for name in CRAWLS
    ]
    assert [run.outcome for run in status.runs] == ["killed", "killed"]


def test_it_resumes_updates_and_reparses(work, location, story):
    stored = story["killed"]
    for stage, mode in (("then", "resumes"), ("later", "updates")):
        expected = story[stage]["records"]
        with proxy_for(story[stage]["pages"]) as proxy:
            crawls = [
                work.crawl(start, spider=spider, env=proxy.env).exits(0) for spider, start in CRAWLS.items()
            ]
        assert all(f"this run {mode}" in crawl.err for crawl in crawls)
        assert as_released(work.records(), expected) == expected
        assert articles_asked_for(proxy) == sorted(addresses(expected) - addresses(stored))
        stored = expected
    assert [path.name for path in work.data.glob("*.jsonl")] == ["articles.jsonl"]

    # An article of each spider that the release stored, as a worse rule might have read it.
    work.change(
        f"UPDATE articles SET title = '?' WHERE url IN ('{JOURNAL}/archive/3/1009/', '{PUBLISHER}/a/1')"
    )
    # Others change too: they gain the fields that the release did not have.
    said = work.run("reparse").exits(0).out
    assert said.startswith("0 new, ")
    assert " 0 unreadable.\ntitle changed in 2 articles" in said
    with open_collection(location) as collection:
        assert as_released(collection, stored) == as_released(work.records(), stored) == stored


def test_its_warc_files_alone_rebuild_it(work, release, story):
    with tarfile.open(release / "sqlite.tar.xz") as archive:
        archive.extractall(work.path, [each for each in archive if "/warc/" in each.name], filter="data")
    work.run("reparse").exits(0)
    assert as_released(work.records(), story["killed"]) == story["killed"]


def test_a_host_that_the_release_took_for_an_alias_becomes_a_site(work, release):
    with tarfile.open(release / "sqlite.tar.xz") as archive:
        archive.extractall(work.path, filter="data")
    with closing(sqlite3.connect(work.data / "moluch.sqlite")) as old, old:
        for table, columns in (("pages", "site article_key"), ("articles", "site key position")):
            for column in columns.split():
                old.execute(
                    f"UPDATE {table} SET {column} = replace({column}, '127.0.0.1:28402', 'example.test')"
                )
            old.execute(f"UPDATE {table} SET url = replace(url, '127.0.0.1:28402', 'articles.example.test')")
    with open_collection(work.data) as collection:
        expected = [(each.key, each.site, each.position) for each in map(identify, collection)]
    assert work.query("SELECT key, site, position FROM articles ORDER BY position") == expected
    assert work.query("SELECT DISTINCT site FROM pages WHERE kind = 'page'") == [("articles.example.test",)]
    assert work.query("SELECT url FROM pages WHERE article_key NOT IN (SELECT key FROM articles)") == []
