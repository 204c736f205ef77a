"""Scrapy's page on feed exports, option by option. One crawl writes every feed."""

import bz2
import csv
import gzip
import io
import json
import lzma
import marshal
import os
import pickle
import re
import resource
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from moluch_crawler.record import FIELDS
from moluch_crawler.utils.formats import FEED_EXPORTERS
from tests.support.commands import Workspace, comparable, read_jsonl
from tests.testsite import Journal, serve

OURS = "tests.extensions.feeds.components"
GZIP, BZ2, LZMA = (f"scrapy.extensions.postprocessing.{name}Plugin" for name in ("Gzip", "Bz2", "LZMA"))
ARTICLE = "moluch_crawler.items.ArticleItem"
COUNT, DESCRIPTORS = 100, 64
OLD = b'{"url": "old"}\n'
FILES = {
    **{
        f"all.{ending}": {}
        for ending in ("json", "jsonl", "jl", "jsonlines", "csv", "xml", "pickle", "marshal")
    },
    "named.txt": {"format": "jsonl"},
    "titles.txt": {"format": "titles"},
    "scrapys.csv": {"format": "scrapys_csv"},
    "%(name)s-%(order)s-%(years)s 100%.jl": {},
    "at-%(time)s.jl": {},
    "%(loud_name)s.jl": {"uri_params": f"{OURS}.uri_params"},
    "batches/%(batch_id)03d.json": {"batch_item_count": 1},
    "timed/%(batch_time)s.csv": {"batch_item_count": 40},
    "cp1251.csv": {"encoding": "cp1251", "fields": ["section"]},
    "latin.xml": {"encoding": "latin1", "fields": {"title": "the title"}, "indent": 8},
    "escaped.json": {"encoding": None},
    "chosen.csv": {"fields": ["year", "url"]},
    "renamed.jl": {"fields": {"year": "Год"}},
    "indented.json": {"indent": 4, "fields": ["year"]},
    "compact.json": {"indent": None, "fields": ["year"]},
    "sorted.jl": {"item_export_kwargs": {"sort_keys": True, "ensure_ascii": True}},
    "filled.jl": {"fields": ["year", "price"], "item_export_kwargs": {"export_empty_fields": True}},
    "tabs.csv": {
        "fields": ["url", "authors"],
        "item_export_kwargs": {
            "dialect": "excel-tab",
            "include_headers_line": False,
            "join_multivalued": "|",
        },
    },
    "books.xml": {"item_export_kwargs": {"root_element": "books", "item_element": "book"}},
    "articles.jl.gz": {"format": "jl", "item_classes": [ARTICLE], "postprocessing": [GZIP]},
    "books.json": {"item_classes": [f"{OURS}.Book"]},
    "shelf.jl": {"item_filter": f"{OURS}.OnShelf", "shelf": "A"},
    "absent.jl": {"item_classes": [f"{OURS}.Book"], "store_empty": False},
    "old-kept.jl": {"item_classes": [f"{OURS}.Book"], "store_empty": False, "overwrite": True},
    "old-appended.jl": {},
    "old-replaced.jl": {"overwrite": True},
    "stamped.gz": {"format": "jl", "postprocessing": [GZIP], "gzip_mtime": 7, "gzip_filename": "inner"},
    "all.xml.xz": {"format": "xml", "postprocessing": [LZMA]},
    "chain": {"format": "jl", "fields": ["source"], "postprocessing": [f"{OURS}.Shouting", GZIP, BZ2]},
}


@pytest.fixture(scope="module")
def crawl(tmp_path_factory, ftp):
    out, shadow = tmp_path_factory.mktemp("feeds"), tmp_path_factory.mktemp("no-extra")
    (shadow / "pyarrow.py").write_text("raise ModuleNotFoundError('pyarrow')", encoding="utf-8")
    for folder in (out, ftp.folder):
        for name in ("old-kept.jl", "old-appended.jl", "old-replaced.jl"):
            (folder / name).write_bytes(OLD)
    feeds = {str(out / name): options for name, options in FILES.items()} | {
        (out / "by uri.jl").as_uri(): {},
        f"vault://{out}/vault.jl": {},
        f"{ftp.url}/old-replaced.jl": {},
        f"{ftp.url}/old-appended.jl": {"overwrite": False},
        f"{ftp.url}/%(name)s/%(batch_id)d.jl": {"batch_item_count": 60},
    }
    exporters = {"titles": f"{OURS}.TitlesExporter", "scrapys_csv": "scrapy.exporters.CsvItemExporter"}

    def prepare():
        resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
        os.write(1, b"an earlier line\n")

    journal = Journal(issues=2, articles_per_issue=COUNT // 2)
    with serve(journal) as server, Workspace(tmp_path_factory.mktemp("work")) as work:
        result = work.crawl(
            server,
            *("-o", "-:csv"),
            order="dfs",
            years="1990-2100",
            FEEDS=json.dumps(feeds),
            FEED_EXPORTERS=json.dumps(FEED_EXPORTERS | exporters),
            FEED_STORAGES=json.dumps({"vault": f"{OURS}.Vault"}),
            ITEM_PIPELINES=json.dumps({f"{OURS}.Shelver": 300}),
            EXTENSIONS=json.dumps({f"{OURS}.Witness": 0}),
            WITNESS_FILE=out / "witness",
            env={"PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{shadow}"},
            preexec_fn=prepare,
        ).exits(0)
        records = read_jsonl(out / "all.jsonl")
        assert comparable(records) == work.records()
        assert len(records) == COUNT
    return SimpleNamespace(out=out, result=result, records=records)


def rows(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


def column(crawl, name):
    return [record[name] for record in crawl.records]


@pytest.mark.parametrize(
    "name",
    [
        *("all.jl", "all.jsonlines", "named.txt"),
        *("by uri.jl", "vault.jl", "old-replaced.jl"),
        *("moluch-dfs-1990-2100 100%.jl", "MOLUCH.jl"),
    ],
)
def test_format_storage_overwrite_and_uri_parameters(crawl, name):
    assert read_jsonl(crawl.out / name) == crawl.records


def test_time_is_a_uri_parameter(crawl):
    [path] = crawl.out.glob("at-*")
    assert re.fullmatch(r"at-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\+00-00\.jl", path.name)


def test_json(crawl):
    assert json.loads((crawl.out / "all.json").read_bytes()) == crawl.records


@pytest.mark.parametrize("library", [pickle, marshal])
def test_pickle_and_marshal(crawl, library):
    with (crawl.out / f"all.{library.__name__}").open("rb") as file:
        assert [library.load(file) for _ in range(COUNT)] == crawl.records


def test_csv_has_the_records_columns_and_then_a_pipelines(crawl):
    header, *body = rows((crawl.out / "all.csv").read_text("utf-8-sig"))
    assert header == [*FIELDS, "shelf"]
    assert [row[-1] for row in body] == column(crawl, "shelf")


def test_null_is_an_empty_element_in_xml(crawl):
    items = ElementTree.parse(crawl.out / "all.xml").getroot()
    assert None in column(crawl, "doi")
    assert [item.find("doi").text for item in items] == column(crawl, "doi")
    assert [[each.text for each in item.find("author_ids")] for item in items] == column(crawl, "author_ids")


def test_other_exporters_get_whole_items(crawl):
    assert (crawl.out / "titles.txt").read_text("utf-8").splitlines() == ["moluch", *column(crawl, "title")]
    assert [row[-1] for row in rows((crawl.out / "scrapys.csv").read_text("utf-8"))[1:]] == column(
        crawl, "shelf"
    )


def test_standard_output_may_be_a_file_that_has_a_line(crawl):
    earlier, header, *body = rows(crawl.result.out)
    assert (earlier, header[0]) == (["an earlier line"], "url")
    assert [row[0] for row in body] == column(crawl, "url")


def test_a_file_is_appended_to_by_default(crawl):
    assert read_jsonl(crawl.out / "old-appended.jl") == [{"url": "old"}, *crawl.records]


def test_ftp_overwrites_by_default_and_so_gets_everything(crawl, ftp):
    assert read_jsonl(ftp.folder / "old-replaced.jl") == crawl.records
    assert f"/old-replaced.jl: {COUNT} articles, all that are stored" in crawl.result.err.split("ftp://")[1]
    assert read_jsonl(ftp.folder / "old-appended.jl") == [{"url": "old"}, *crawl.records]
    assert [len(read_jsonl(ftp.folder / "moluch" / name)) for name in ("1.jl", "2.jl")] == [60, 40]
    assert "cret" not in crawl.result.err


def test_there_may_be_more_batches_than_open_files(crawl):
    paths = sorted((crawl.out / "batches").iterdir())
    assert [path.name for path in paths] == [f"{number + 1:03}.json" for number in range(COUNT)]
    assert [json.loads(path.read_bytes()) for path in paths] == [[record] for record in crawl.records]


def test_batches_named_by_time_each_have_a_header(crawl):
    tables = [rows(path.read_text("utf-8-sig")) for path in sorted((crawl.out / "timed").iterdir())]
    assert [(table[0][0], len(table) - 1) for table in tables] == [("url", 40), ("url", 40), ("url", 20)]


def test_encoding(crawl):
    assert rows((crawl.out / "cp1251.csv").read_text("cp1251"))[1:] == [
        [each] for each in column(crawl, "section")
    ]
    assert json.loads((crawl.out / "escaped.json").read_text("ascii")) == crawl.records
    latin = ElementTree.parse(crawl.out / "latin.xml")
    assert [each.text for each in latin.iter("the_title")] == column(crawl, "title")


def test_fields(crawl):
    first = crawl.records[0]
    chosen = rows((crawl.out / "chosen.csv").read_text("utf-8-sig"))
    assert chosen[:2] == [["year", "url"], [str(first["year"]), first["url"]]]
    assert read_jsonl(crawl.out / "renamed.jl")[0] == {"Год": first["year"]}


def test_indent(crawl):
    assert len((crawl.out / "all.json").read_bytes().splitlines()) == COUNT + 2
    assert (crawl.out / "indented.json").read_bytes().count(b'\n    "year": ') == COUNT
    assert b"\n" not in (crawl.out / "compact.json").read_bytes()
    assert (crawl.out / "latin.xml").read_bytes().count(b"\n        <item>") == COUNT


def test_item_export_kwargs(crawl):
    first = crawl.records[0]
    assert (crawl.out / "sorted.jl").read_text("ascii").splitlines()[0] == json.dumps(first, sort_keys=True)
    assert read_jsonl(crawl.out / "filled.jl")[0] == {"year": first["year"], "price": None}
    assert rows((crawl.out / "tabs.csv").read_text("utf-8-sig"), delimiter="\t") == [
        [record["url"], "|".join(record["authors"])] for record in crawl.records
    ]
    books = ElementTree.parse(crawl.out / "books.xml").getroot()
    assert (books.tag, len(books.findall("book"))) == ("books", COUNT)


def test_item_classes_also_with_postprocessing(crawl):
    assert gzip.decompress((crawl.out / "articles.jl.gz").read_bytes()) == (crawl.out / "all.jl").read_bytes()
    assert json.loads((crawl.out / "books.json").read_bytes()) == []
    assert re.search(
        rf"books\.json: 0 articles.* {COUNT} that its filter or its format left out", crawl.result.err
    )


def test_an_item_filter_sees_a_field_that_a_pipeline_added(crawl):
    expected = [record for record in crawl.records if record["shelf"] == "A"]
    assert 0 < len(expected) < COUNT
    assert read_jsonl(crawl.out / "shelf.jl") == expected


def test_store_empty_off_makes_no_file_and_changes_none(crawl):
    assert not (crawl.out / "absent.jl").exists()
    assert (crawl.out / "old-kept.jl").read_bytes() == OLD


def test_postprocessing_plugins_get_their_options_and_run_in_order(crawl):
    stamped = (crawl.out / "stamped.gz").read_bytes()
    assert (stamped[4], stamped[10:16]) == (7, b"inner\0")
    assert lzma.decompress((crawl.out / "all.xml.xz").read_bytes()) == (crawl.out / "all.xml").read_bytes()
    assert (
        gzip.decompress(bz2.decompress((crawl.out / "chain").read_bytes()))
        == b'{"SOURCE": "MOLUCH"}\n' * COUNT
    )


def test_signals_and_statistics(crawl):
    [seen] = read_jsonl(crawl.out / "witness")
    assert [slot[1:] for slot in seen["slots"] if "/timed/" in slot[0]] == [[1, 40], [2, 40], [3, 20]]
    assert seen["stats"]["feedexport/success_count/FTPFeedStorage"] == 4
