"""What c9afdac stored opens whole, is searched, resumes, updates and reparses."""

import re
import sqlite3
from contextlib import closing

import pytest

from moluch_crawler import open_collection
from moluch_crawler.store.claims import identify
from tests.released.sites import JOURNAL, PUBLISHER, as_released, proxy_for, story_of, unpack, urls

RELEASE = "c9afdac"
CRAWLS = {"moluch": f"{JOURNAL}/archive/", "web": f"{PUBLISHER}/"}


@pytest.fixture
def story():
    return story_of(RELEASE)


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, work):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    unpack(RELEASE, work, url)
    return url or work.data


def articles_asked_for(proxy):
    return sorted(path for path in proxy.paths if re.search(r"/archive/\d+/\d+|/a/", path))


def test_it_opens_whole_and_is_searched(location, story):
    killed = story["killed"]
    with open_collection(location) as collection:
        assert as_released(collection, killed) == killed
        assert [record["url"] for record in collection.search("березовая роща")] == [f"{PUBLISHER}/a/0"]
        assert killed[0]["url"] in urls(collection.search(killed[0]["title"]))
        assert urls(collection.filter(author="Иванов Иван", years=2021)) == {f"{PUBLISHER}/a/1"}
        assert urls(killed) < urls(collection.pages())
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
        assert all(f"{mode} the crawl" in crawl.err for crawl in crawls)
        assert as_released(work.records(), expected) == expected
        assert articles_asked_for(proxy) == sorted(urls(expected) - urls(stored))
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


def test_its_warc_files_alone_rebuild_it(work, story):
    unpack(RELEASE, work, only="/warc/")
    work.run("reparse").exits(0)
    assert as_released(work.records(), story["killed"]) == story["killed"]


def test_a_host_that_the_release_took_for_an_alias_becomes_a_site(work):
    unpack(RELEASE, work)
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
