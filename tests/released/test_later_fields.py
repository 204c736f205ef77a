"""The fields that came after the first release move no column, and take nothing from a user's pipeline."""

import csv
import json
import os
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from moluch_crawler import open_collection
from tests.exporters.samples import article, export
from tests.support.commands import read_jsonl
from tests.support.vestnik import Vestnik
from tests.test_extending import EXAMPLES

RELEASED = [
    *("url", "title", "authors", "section", "abstract", "keywords", "year", "supervisors", "author_ids"),
    *(
        "auto_terms",
        "abstract_en",
        "keywords_en",
        "journal",
        "issue",
        "number",
        "volume",
        "pages",
        "published",
    ),
    *("doi", "language", "citation", "source", "fetched_at"),
]
LATER = ["type", "affiliations", "issn", "udc", "edn", "publisher", "license", "title_en", "pdf_url"]
OWN = {"type": "рецензия", "publisher": "Своё", "affiliations": "одна", "issn": 0, "license": {"open": True}}


@pytest.fixture
def released(work):
    with tarfile.open(Path(__file__).parent / "c9afdac" / "sqlite.tar.xz") as archive:
        archive.extractall(work.path, filter="data")
    return work


def own_part(record):
    return {name: record[name] for name in OWN}


def test_the_full_text_keeps_its_columns_though_the_first_article_lacks_it(released):
    released.change("""UPDATE articles SET "references" = NULL, text = NULL""")
    released.change("""UPDATE articles SET "references" = '["а"]', text = 'б' WHERE id = 3""")
    released.change("INSERT OR REPLACE INTO facts VALUES ('full_text', 'true')")
    with open_collection(released.data) as collection:
        records = list(collection)
    expected = [*RELEASED, "text", "references", *LATER]
    assert {tuple(record) for record in records} == {tuple(expected)}
    readers = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet, "json": pd.read_json}
    for ending, read in readers.items():
        assert list(read(export(released.path / f"a.{ending}", records)).columns) == expected


def test_a_released_csv_file_is_appended_to(tmp_path, capsys):
    path = export(tmp_path / "a.csv", [{name: article(1)[name] for name in RELEASED}])
    export(path, [article(2)], append=True)
    assert not capsys.readouterr().err
    export(path, [article(3, udc="631.4")], append=True)
    assert "no column for udc, so" in capsys.readouterr().err
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert header == RELEASED
    assert [row[1:] for row in rows] == [rows[0][1:]] * 3


def test_what_a_released_pipeline_stored_outlives_a_reparse(released):
    released.change(f"UPDATE articles SET title = '?', extra = '{json.dumps(OWN)}'")
    released.run("reparse").exits(0)
    records = read_jsonl(released.data / "articles.jsonl")
    assert {json.dumps(own_part(record)) for record in records} == {json.dumps(OWN)}
    assert "?" not in {record["title"] for record in records}
    assert [path.name for path in released.data.glob("*.jsonl")] == ["articles.jsonl"]


@pytest.fixture
def journal():
    return Vestnik()


@pytest.mark.parametrize("body", ["item.update(OWN); return item", "return dict(item) | OWN"])
def test_a_pipeline_may_go_on_using_the_names(work, journal, server, body):
    spider = work.path / "vestnik.py"
    spider.write_text(EXAMPLES["vestnik.py"].replace("https://vestnik.example", server.url), "utf-8")
    (work.path / "own.py").write_text(
        f"OWN = {OWN!r}\nclass Own:\n    def process_item(self, item):\n        {body}\n", "utf-8"
    )
    options = (
        "-s",
        "DOWNLOAD_DELAY=0",
        "-s",
        'ITEM_PIPELINES={"own.Own": 300}',
        "-O",
        work.path / "a.parquet",
    )
    env = {"PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], str(work.path)])}
    work.run("runspider", spider, *options, env=env).exits(0)
    assert list(map(own_part, work.records())) == [OWN] * len(journal.papers)
    assert set(pd.read_parquet(work.path / "a.parquet")["affiliations"]) == {"одна"}
    assert work.run("reparse").exits(0).out.startswith("0 new, 0 changed")
