"""The collection of 26a3190, in which six crawls were killed, tested through commands alone."""

import json
import re
from collections import Counter

import pytest

from tests.released.sites import (
    COMMANDS,
    DECLARED,
    JOURNAL,
    LINKS,
    OAI,
    OWN,
    SITEMAP,
    as_released,
    proxy_for,
    story_of,
    unpack,
    urls,
)
from tests.support.commands import read_jsonl

RELEASE = "26a3190"
STORY = story_of(RELEASE)
ARTICLE = re.compile(r"/archive/\d+/\d+|/article/view/|/paper\.php")


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, work):
    unpack(RELEASE, work, request.getfixturevalue("postgres_url") if request.param == "postgresql" else None)
    return work


def exported(work):
    work.run("export", work.path / "all.jsonl").exits(0)
    return as_released(read_jsonl(work.path / "all.jsonl"), STORY["killed"])


def found(work, *arguments):
    return urls(map(json.loads, work.run("search", "--json", *arguments).exits(0).out.splitlines()))


def of_site(site, records):
    return [record for record in records if record["url"].startswith(site)]


def test_it_opens_whole_and_is_searched(released):
    killed = STORY["killed"]
    assert exported(released) == killed
    status = json.loads(released.run("status", "--json", "--all").exits(0).out)
    assert status["articles"] == len(killed)
    assert {(crawl["spider"], crawl["phase"]) for crawl in status["crawls"]} == {
        (name, "unfinished") for name in ("moluch", "journal", "vestnik", "papers")
    }
    assert [run["outcome"] for run in status["runs"]] == ["killed"] * len(COMMANDS)
    assert found(released, "«рост сосен»", "--not", "les") == urls(of_site((SITEMAP, LINKS), killed))
    assert found(released, "--author", "Дубова") == urls(of_site((DECLARED, OWN), killed))
    first = of_site(JOURNAL, killed)[0]
    assert first["url"] in found(released, "--in-text", f"«{' '.join(first['text'].split()[-8:])}»")


def test_each_crawl_resumes_and_updates_and_the_pages_reparse(released):
    stored, feed = STORY["killed"], released.path / "feed.jsonl"
    for stage in ("then", "later"):
        expected = STORY[stage]["records"]
        for site, command in COMMANDS.items():
            with proxy_for(STORY[stage]["pages"], is_later=stage == "later") as proxy:
                released.run(*command, "-sDOWNLOAD_DELAY=0", "-O", feed, env=proxy.env).exits(0)
            items = read_jsonl(feed)
            articles = as_released([item for item in items if "url" in item], expected)
            assert articles == of_site(site, expected), (stage, site)
            issues = sorted(item["issue"] for item in items if "url" not in item)
            assert issues == (sorted({each["number"] for each in articles}) if site == OWN else [])

            lacking = urls(articles) - urls(stored)
            assert lacking
            asked = Counter(filter(ARTICLE.search, proxy.paths))
            assert asked == Counter(() if site == OAI else lacking), (stage, site)
            if site == OAI:
                # The list goes on from its token, and an update asks only for what has changed.
                lists = [path for path in proxy.paths if "verb=ListRecords" in path]
                assert len(lists) == 1
                assert ("resumptionToken=" if stage == "then" else "from=") in lists[0]
        assert as_released(released.records(), expected) == expected
        stored = expected
    assert [path.name for path in released.data.glob("*.jsonl")] == ["articles.jsonl"]

    # Only the release's WARC files can restore these. An ordinary spider's pages are not reparsed.
    spoilt = [of_site(site, STORY["killed"])[0]["url"] for site in COMMANDS if site != OWN]
    released.change(f"UPDATE articles SET title = '?' WHERE url IN {tuple(spoilt)}")
    assert f"title changed in {len(spoilt)} articles" in released.run("reparse").exits(0).out
    assert exported(released) == stored


def test_its_warc_files_alone_rebuild_it(work):
    unpack(RELEASE, work, only="/warc/")
    work.run("reparse").exits(0)
    assert exported(work) == [record for record in STORY["killed"] if not record["url"].startswith(OWN)]
