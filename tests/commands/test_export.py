import csv
import io
import json
import shutil
import subprocess
import sys

import docx
import openpyxl
import pytest

from moluch_crawler.store.crawls import FULL_TEXT, save_state
from moluch_crawler.store.database import Database
from moluch_crawler.utils.formats import FORMATS
from tests.support.collections import article, command, numbers, store
from tests.support.commands import read_jsonl
from tests.support.shared import ROOT

ARTICLES = [
    article(1, "Берёзовые рощи", authors=["Ёлкина Анна Петровна"], year=2016, section="Биология"),
    article(2, "Мосты", authors=["Дубов Олег"], year=2018, section="Техника"),
    article(10, "Дубовые рощи", authors=["Дубов Олег"], year=2018, section="Биология"),
]


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    store(folder / "moluch.sqlite", reversed(ARTICLES))
    return folder


@pytest.fixture
def export(capsys, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **settings: command(
        capsys, "export", *arguments, MOLUCH_DATA_DIR=data, **settings
    )


def test_every_record_is_written_in_a_stable_order(capsys, database_address, tmp_path):
    store(database_address, reversed(ARTICLES))
    result = command(capsys, "export", tmp_path / "a.jsonl", MOLUCH_DATABASE=database_address).exits(0)
    assert read_jsonl(tmp_path / "a.jsonl") == ARTICLES
    assert (result.out, result.err) == ("", f"3 articles written to {tmp_path / 'a.jsonl'}\n")


@pytest.mark.parametrize(
    "each", [each for each in FORMATS if each.name not in ("xlsx", "docx")], ids=lambda each: each.name
)
def test_the_ending_and_the_name_choose_the_same_format(export, tmp_path, each):
    export("named.txt", "--format", each.name.upper()).exits(0)
    if each.name != "parquet":
        assert "Мосты" in (tmp_path / "named.txt").read_text(encoding="utf-8")
    if each.ending:
        export(f"a{each.ending}").exits(0)
        assert (tmp_path / f"a{each.ending}").read_bytes() == (tmp_path / "named.txt").read_bytes()


def test_a_workbook(export, tmp_path):
    export("a.xlsx", FEED_EXPORT_FIELDS="title,year").exits(0)
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)
    assert rows == [("title", "year"), ("Берёзовые рощи", 2016), ("Мосты", 2018), ("Дубовые рощи", 2018)]


@pytest.mark.parametrize("ending", ["xlsx", "docx"])
def test_an_edited_document_is_kept_and_an_untouched_one_is_replaced(export, tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    export(path).exits(0)
    assert "kept" not in export(path, "--years=2018").exits(0).err
    for kept in (f"a-edited.{ending}", f"a-edited-2.{ending}"):
        if ending == "xlsx":
            document = openpyxl.load_workbook(path)
            document.active["A9"] = kept
        else:
            document = docx.Document(path)
            document.add_paragraph(kept)
        document.save(path)
        edited = path.read_bytes()
        assert f"kept as {tmp_path / kept}" in export(path).exits(0).err
        assert (tmp_path / kept).read_bytes() == edited != path.read_bytes()
    assert len(list(tmp_path.glob("a*"))) == 3


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_an_empty_result_replaces_no_file(export, tmp_path, name):
    export(name).exits(0)
    before = (tmp_path / name).read_bytes()
    said = export(name, "--author", "Никто").exits(0).err
    assert "left as it was" in said and "written" not in said
    assert (tmp_path / name).read_bytes() == before


def test_the_papers_folder(export, tmp_path):
    export("paper", "--format", "paper", "--years", "2016").exits(0)
    assert [path.name for path in (tmp_path / "paper").iterdir()] == ["2016_archive_7_1_.txt"]
    assert "whole records" in export("paper", "--format", "paper", FEED_EXPORT_FIELDS="title").exits(0).err
    assert read_jsonl(tmp_path / "paper" / "2018_archive_7_2_.txt") == [ARTICLES[1]]


def test_standard_output_gets_json_lines_and_filters_combine(export, tmp_path):
    filters = ["--years=2017-2019", "--section=биология", "--author=олег дубов", "--query=роща"]
    assert numbers(map(json.loads, export("-", *filters).exits(0).out.splitlines())) == [10]
    assert not (tmp_path / "-").exists()


def test_csv_obeys_the_delimiter_and_the_fields(export):
    result = export(
        "-", "--format=csv", MOLUCH_CSV_DELIMITER=";", FEED_EXPORT_FIELDS='{"year": "Год", "title": "Имя"}'
    )
    rows = list(csv.reader(io.StringIO(result.exits(0).out.lstrip("\ufeff")), delimiter=";"))
    assert rows[:2] == [["Год", "Имя"], ["2016", "Берёзовые рощи"]]


def test_a_misspelt_field_is_pointed_out(export):
    assert "No row has the field titel" in export("a.csv", FEED_EXPORT_FIELDS="titel,year").exits(0).err


def test_all_records_of_a_full_text_collection_have_the_same_fields(export, capsys, data):
    store(data / "moluch.sqlite", [article(11, "Рощи", text="Текст", references=[])])
    with Database(str(data / "moluch.sqlite")) as database:
        save_state(database, FULL_TEXT, True)
    for result in (
        export("-", "--query=рощи"),
        command(capsys, "search", "рощи", "--json", MOLUCH_DATA_DIR=data),
    ):
        texts = [json.loads(line)["text"] for line in result.exits(0).out.splitlines()]
        assert sorted(texts, key=str) == [None, None, "Текст"]


def test_a_filter_that_matches_nothing_says_so(export, tmp_path):
    assert "No article matches --author 'Никто'" in export("a.json", "--author", "Никто").exits(0).err
    assert json.loads((tmp_path / "a.json").read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    "target", ["moluch.sqlite", "moluch.sqlite-wal", "articles.jsonl", "warc/a.warc.gz", "../link", "../hard"]
)
def test_the_collections_own_files_are_never_written(export, data, tmp_path, target):
    (data / "articles.jsonl").write_text("live\n", encoding="utf-8")
    (tmp_path / "link").symlink_to(data / "moluch.sqlite")
    (tmp_path / "hard").hardlink_to(data / "articles.jsonl")
    before = {path: path.read_bytes() for path in data.iterdir()}
    assert "belongs to the collection" in export(data / target, "--format=jsonl").exits(2).err
    assert {path: path.read_bytes() for path in data.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ((), "Name the file"),
        (("a.odt",), ".csl.json"),
        (("a.csv", "--format=word"), "scopus, paper, pages"),
        (("a.bib", "--format=pages"), ".xlsx"),
        (("a.csv", "--format=pages", "--years=2016"), "Leave out --years"),
        (("-", "--format=paper"), "Name the folder"),
        (("a.csv", "--yaers", "2016"), "--yaers"),
        (("a.csv", "--author", "Дубов", "Олег"), "quotes"),
        (("a.csv", "--years=2019-2016"), "lower end first"),
        (("a.csv", "-s", "MOLUCH_CSV_DELIMITER=ab"), "delimiter"),
        (("a.json", "-s", "FEED_EXPORT_INDENT=wide"), "FEED_EXPORT_INDENT"),
    ],
)
def test_wrong_usage_names_the_next_step_and_writes_nothing(export, tmp_path, arguments, advice):
    assert advice in export(*arguments).exits(2).err
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_an_empty_table_of_pages_has_the_columns_of_pages(export, tmp_path):
    export("pages.csv", "--format=pages").exits(0)
    header = (tmp_path / "pages.csv").read_text(encoding="utf-8-sig").strip()
    assert header == "url,title,depth,score,status,state,reason,links"


def test_a_collection_on_a_full_disk_is_exported(data, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    in_namespace = ["unshare", "-rm", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=2m tmpfs "$0"'
    if not shutil.which("unshare") or subprocess.run([*in_namespace, mount, disk]).returncode:
        pytest.skip("cannot mount a small disk")
    script = f'{mount} && cp "$1" "$0" && ! cat /dev/zero > "$0/filler" && shift && exec "$@"'
    export = [sys.executable, "-m", "scrapy", "export", tmp_path / "a.jsonl", "--query=рощи"]
    arguments = [disk, data / "moluch.sqlite", *export, "-s", f"MOLUCH_DATA_DIR={disk}"]
    subprocess.run([*in_namespace, script, *arguments], cwd=ROOT, check=True)
    assert numbers(read_jsonl(tmp_path / "a.jsonl")) == [1, 10]
