"""-O gets every stored article, and -o those that the file lacks."""

import csv
import gzip
import json
import re
from decimal import Decimal

import openpyxl
from scrapy import Spider

from moluch_crawler.utils.formats import FEED_EXPORTERS
from tests.support.commands import comparable, read_jsonl, wait_until
from tests.support.runs import run_spider
from tests.testsite import faults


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


def test_a_new_file_gets_every_article_and_an_old_one_those_that_it_lacks(work, journal, server):
    out = work.path
    work.crawl(server, "-o", out / "first.csv", "-o", out / "gone.jl", CLOSESPIDER_ITEMCOUNT=3).exits(0)
    (out / "gone.jl").unlink()
    for name in ("a.ris", "a.bib", "a.jl"):
        work.run("export", out / name).exits(0)
    (out / "a.gz").write_bytes(gzip.compress((out / "a.jl").read_bytes()))
    # As from Excel: another separator, fewer columns, a note, and one row deleted.
    _, *kept = read_csv(out / "first.csv")
    edited = "".join(f"{row['url']};read\n" for row in kept)
    (out / "edited.csv").write_text(f"URL;note\n{edited}", encoding="utf-8")
    for article in journal.article_ids():
        journal.correct(article, title=f"Исправленное заглавие {article}")
    work.crawl(server, refresh="all").exits(0)

    plain = ("first.csv", "edited.csv", "gone.jl", "a.ris", "a.bib", "a.jl", "new-%(time)s.jl")
    feeds = {name: {} for name in plain} | {
        "a.gz": {"format": "jl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
        "years.csv": {"fields": ["year"], "item_export_kwargs": {"include_headers_line": False}},
        "renamed.jl": {"fields": {"url": "Адрес"}},
        "part-%(batch_id)d.jl": {"batch_item_count": 5},
        "own.txt": {"format": "titles"},
    }
    settings = {
        "FEEDS": json.dumps({str(out / name): options for name, options in feeds.items()}),
        "FEED_EXPORTERS": json.dumps(
            FEED_EXPORTERS | {"titles": "tests.extensions.feeds.components.TitlesExporter"}
        ),
    }
    result = work.crawl(server, "-o", out / "b.json", "-o", "-:jl", **settings).exits(0)
    assert comparable(json.loads((out / "b.json").read_bytes())) == work.records()
    assert len(result.out.splitlines()) == len(journal)
    (out / "part-2.jl").unlink()
    journal.publish_issue()
    work.crawl(server).exits(0)
    work.crawl(server, **settings).exits(0)
    urls = sorted(each["url"] for each in journal.records(server.url))

    def urls_in(*texts):
        return sorted(json.loads(line)["url"] for text in texts for line in text.splitlines())

    assert sorted(row["url"] for row in read_csv(out / "first.csv")) == urls
    assert sorted(row["URL"] for row in read_csv(out / "edited.csv", ";")) == urls
    assert urls_in((out / "gone.jl").read_bytes()) == urls_in((out / "a.jl").read_bytes()) == urls
    assert urls_in(gzip.decompress((out / "a.gz").read_bytes())) == urls
    assert urls_in(*(path.read_bytes() for path in out.glob("part-*"))) == urls
    assert urls_in(*(path.read_bytes() for path in out.glob("new-*"))) == []
    assert sorted(row["Адрес"] for row in read_jsonl(out / "renamed.jl")) == urls
    assert sorted(re.findall(r"UR  - (\S+)", (out / "a.ris").read_text("utf-8"))) == urls
    assert sorted(re.findall(r" url = {(.+)}", (out / "a.bib").read_text("utf-8"))) == urls
    assert len((out / "years.csv").read_bytes().splitlines()) == len(urls)
    titles = [line for line in (out / "own.txt").read_text("utf-8").splitlines() if line != "moluch"]
    assert sorted(titles) == sorted(each["title"] for each in work.records())


def test_nothing_is_appended_twice_while_the_database_cannot_record_it(work, journal, server):
    work.crawl(server, CLOSESPIDER_ITEMCOUNT=3, CONCURRENT_REQUESTS=1).exits(0)
    work.change(
        "CREATE TRIGGER full_disk BEFORE UPDATE OF owed_feeds ON runs WHEN old.owed_feeds IS NOT NULL "
        "BEGIN SELECT raise(FAIL, 'database or disk is full'); END"
    )
    options = ("-o", work.path / "new-%(time)s.jl", "-o", work.path / "all.jl")
    for _ in range(2):
        assert "disk is full" in work.crawl(server, *options).exits(1).err
    work.change("DROP TRIGGER full_disk")
    work.crawl(server, *options).exits(0)
    assert comparable(read_jsonl(work.path / "all.jl")) == work.records()
    new = [each["url"] for path in work.path.glob("new-*") for each in read_jsonl(path)]
    assert len(new) == len(set(new)) == len(journal) - 3


def test_own_items_are_appended_once_each_even_if_they_are_alike(server, tmp_path):
    class Own(Spider):
        name, start_urls = "own", [server.start_url]

        def parse(self, response):
            yield from ({"url": response.url, "value": value} for value in values)

    table, lines = tmp_path / "own.csv", tmp_path / "own.jl"
    for values in (["=a", "=a", "b\nc"], ["=a", "=a", "=a", "b\nc", "d"]):  # noqa: B007
        run_spider(Own, str(tmp_path), FEEDS={str(table): {"format": "csv"}, str(lines): {"format": "jl"}})
    assert [each["value"] for each in read_jsonl(lines)] == ["=a", "=a", "b\nc", "=a", "d"]
    assert [each["value"] for each in read_csv(table)] == ["'=a", "'=a", "b\nc", "'=a", "d"]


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
        str(old): {
            "format": "csv",
            "overwrite": True,
            "item_classes": ["tests.extensions.feeds.components.Book"],
        },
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
    exporters = {"unfinished": "tests.extensions.feeds.components.UnfinishedExporter"}
    result = work.crawl(server, FEEDS=json.dumps(feeds), FEED_EXPORTERS=json.dumps(exporters)).exits(1)
    assert result.err.count("was not written: RuntimeError: out of ink") == 3
    assert "/a.jl was not written: error_perm: 530" in result.err
    assert "secret" not in result.err
    assert old.read_text(encoding="utf-8") == "kept"
    assert comparable(read_jsonl(good)) == work.records()

    # The settings stand in for the options, and the debt outlives the time in the name.
    work.crawl(
        server,
        *("-o", work.path / "at-%(time)s.txt:json", "-o", work.path / "nothing-new-%(time)s.json"),
        FEED_STORE_EMPTY=0,
        FEED_EXPORT_INDENT=3,
        FEED_EXPORT_ENCODING="utf-16",
    ).exits(0)
    [owed] = work.path.glob("at-*")
    assert comparable(json.loads(owed.read_text("utf-16"))) == work.records()
    assert '\n   "url"' in owed.read_text("utf-16")
    assert not list(work.path.glob("nothing-new*"))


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
