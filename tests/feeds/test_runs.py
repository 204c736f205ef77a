"""-O gets every stored article, and -o those that are new."""

import csv
import json
from decimal import Decimal

import openpyxl
from scrapy import Spider

from moluch_crawler.replica import faults
from tests.support.commands import comparable, read_jsonl, wait_until
from tests.support.runs import run_spider


def read_csv(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_overwrite_gets_everything_on_a_second_run_and_with_the_site_down(work, journal, server):
    expected = comparable(journal.records(server.url))
    work.crawl(server).exits(0)
    server.stop()
    files = [work.path / name for name in ("a.json", "a.jsonl", "a.csv", "a.xlsx", "a.csl.json", "a.xml")]
    options = [part for path in files for part in ("-O", path)]
    result = work.crawl(server, *options, env={"MOLUCH_CSV_DELIMITER": ";"}).exits(1)

    assert comparable(json.loads(files[0].read_bytes())) == comparable(read_jsonl(files[1])) == expected
    assert files[2].read_bytes().startswith(b"\xef\xbb\xbfurl;title;")
    assert sorted(row["authors"] for row in read_csv(files[2], ";")) == sorted(
        "; ".join(each["authors"]) for each in expected
    )
    assert json.loads(files[4].read_bytes())[0]["type"] == "article-journal"
    assert files[5].read_text(encoding="utf-8").count("<item>") == len(expected)
    assert all(f"{path}: 12 articles, all that are stored" in result.err for path in files)


def test_append_gets_what_is_new_and_what_a_killed_run_owed(work, journal, server):
    feed = work.path / "new.csv"
    options = ("-o", feed, "-s", "FEED_EXPORT_FIELDS=url,year")
    work.crawl(server, *options, CLOSESPIDER_ITEMCOUNT=3, CONCURRENT_REQUESTS=1).exits(0)
    before = feed.read_bytes()
    assert len(read_csv(feed)) == 3

    hang = server.faults.add(faults.hang(), on="articles", after=2)
    crawl = work.start_crawl(server, *options, CONCURRENT_REQUESTS=1)
    wait_until(lambda: hang.hits)
    crawl.kill()
    assert feed.read_bytes() == before

    server.faults.clear()
    assert "9 articles appended" in work.crawl(server, *options).exits(0).err
    assert sorted(row["url"] for row in read_csv(feed)) == [record["url"] for record in work.records()]
    assert feed.read_text(encoding="utf-8").count("url,year") == 1


def test_append_to_json_is_refused_before_any_request(work, server):
    feed = work.path / "old.json"
    feed.write_text("[]", encoding="utf-8")
    assert "Use -O" in work.crawl(server, "-o", feed).exits(2).last_line
    assert "cannot be written" in work.crawl(server, "-O", feed / "below.csv").exits(2).last_line
    assert not server.requests
    assert feed.read_text(encoding="utf-8") == "[]"


def test_an_empty_collection_does_not_replace_a_good_file(work, server, ftp):
    feed = work.path / "good.json"
    feed.write_text('[{"title": "kept"}]', encoding="utf-8")
    (ftp.folder / feed.name).write_bytes(feed.read_bytes())
    server.stop()
    result = work.crawl(server, "-O", feed, "-O", f"{ftp.url}/{feed.name}").exits(1)
    assert result.err.count("left as it was") == 2
    assert "kept" in feed.read_text(encoding="utf-8")
    assert (ftp.folder / feed.name).read_bytes() == feed.read_bytes()


def test_overwrite_keeps_an_edited_workbook_and_an_empty_feed_replaces_no_file(work, server):
    notes, old = work.path / "notes.xlsx", work.path / "old.csv"
    openpyxl.Workbook().save(notes)
    edited = notes.read_bytes()
    old.write_text("kept", encoding="utf-8")
    feeds = {
        str(notes): {"format": "xlsx", "overwrite": True},
        str(old): {"format": "csv", "overwrite": True, "item_classes": ["tests.feeds.components.Book"]},
    }
    result = work.crawl(server, FEEDS=json.dumps(feeds)).exits(0)
    assert f"kept as {work.path / 'notes-edited.xlsx'}" in result.err
    assert (work.path / "notes-edited.xlsx").read_bytes() == edited
    assert openpyxl.load_workbook(notes).active.max_row == 13
    assert f"{old}: left as it was" in result.err
    assert old.read_text(encoding="utf-8") == "kept"


def test_a_feed_that_fails_fails_the_run_spoils_nothing_and_is_owed(work, server, ftp):
    old, good = work.path / "old.txt", work.path / "good.jl"
    old.write_text("kept", encoding="utf-8")
    feeds = {
        str(old): {"format": "unfinished", "overwrite": True},
        "stdout:": {"format": "unfinished"},
        f"{ftp.url.replace('se%23', 'no-se')}/a.jl": {},
        str(work.path / "at-%(time)s.txt"): {"format": "unfinished"},
        str(good): {},
    }
    exporters = {"unfinished": "tests.feeds.components.UnfinishedExporter"}
    result = work.crawl(server, FEEDS=json.dumps(feeds), FEED_EXPORTERS=json.dumps(exporters)).exits(1)
    assert result.err.count("was not written: RuntimeError: out of ink") == 3
    assert "/a.jl was not written: error_perm: 530" in result.err
    assert "secret" not in result.err
    assert old.read_text(encoding="utf-8") == "kept"
    assert comparable(read_jsonl(good)) == work.records()

    # The settings stand in for the options, and the debt outlives the time in the name.
    work.crawl(
        server,
        *("-o", work.path / "at-%(time)s.txt:json", "-o", work.path / "nothing-new.json"),
        FEED_STORE_EMPTY=0,
        FEED_EXPORT_INDENT=3,
        FEED_EXPORT_ENCODING="utf-16",
    ).exits(0)
    [owed] = work.path.glob("at-*")
    assert comparable(json.loads(owed.read_text("utf-16"))) == work.records()
    assert '\n   "url"' in owed.read_text("utf-16")
    assert not (work.path / "nothing-new.json").exists()


def test_a_spiders_own_items_hold_no_formula_and_no_python(server, tmp_path):
    class Own(Spider):
        name, start_urls = "own", [server.start_url]

        def parse(self, response):
            yield {
                "=a": "=1+1",
                "list": ["@b", "c"],
                "set": {"+e", "+d"},
                "bytes": b"=f",
                "sum": Decimal("-1.5"),
            }

    run_spider(Own, str(tmp_path), FEEDS={str(feed := tmp_path / "own.csv"): {"format": "csv"}})
    assert feed.read_text("utf-8-sig").splitlines() == [
        "'=a,list,set,bytes,sum",
        "'=1+1,'@b; c,'+d; +e,'=f,-1.5",
    ]
