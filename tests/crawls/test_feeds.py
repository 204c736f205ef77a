"""-O gets every stored article, and -o those that are new."""

import csv
import gzip
import json

from moluch_crawler.replica import faults
from tests.support.commands import comparable, read_jsonl, wait_until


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


def test_an_empty_collection_does_not_replace_a_good_file(work, server):
    feed = work.path / "good.json"
    feed.write_text('[{"title": "kept"}]', encoding="utf-8")
    server.stop()
    assert "left as it was" in work.crawl(server, "-O", feed).exits(1).err
    assert "kept" in feed.read_text(encoding="utf-8")


def test_scrapys_own_feed_options_keep_their_meaning(work, journal, server):
    feeds = {
        "stdout:": {"format": "jsonl", "fields": ["url"]},
        str(work.path / "%(name)s-%(batch_id)d.jsonl"): {"format": "jsonl", "batch_item_count": 5},
        str(work.path / "a.gz"): {
            "format": "jsonl",
            "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"],
        },
    }
    result = work.crawl(server, FEEDS=json.dumps(feeds)).exits(0)
    assert [json.loads(line) for line in result.out.splitlines()] == [
        {"url": each["url"]} for each in work.records()
    ]
    assert [len(read_jsonl(path)) for path in sorted(work.path.glob("moluch-*.jsonl"))] == [5, 5, 2]
    assert len(gzip.decompress((work.path / "a.gz").read_bytes()).splitlines()) == len(journal)
