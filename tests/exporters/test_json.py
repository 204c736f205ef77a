import json

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.utils.values import json_line
from tests.exporters.samples import HOSTILE_TITLES, article, export


@pytest.mark.parametrize(("name", "indent"), [("a.jsonl", 2), ("a.json", 0), ("a.json", 2)])
def test_another_library_reads_it_back(tmp_path, name, indent):
    path = export(tmp_path / name, [article(title=title) for title in HOSTILE_TITLES], indent=indent)
    rows = duckdb.execute("select title, author_ids, year from read_json(?)", [str(path)]).fetchall()
    assert rows == [(title, [None, "77"], 2016) for title in HOSTILE_TITLES]
    assert "Ёлкина" in path.read_text("utf-8")


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.text('я\n\r\x0b\x1c\x85\u2028\u2029\ud800\\"u'))
def test_a_record_is_one_line_for_any_reader(text):
    [line] = json_line({"title": text}).decode().splitlines()
    assert json.loads(line) == {"title": text}


def test_the_live_line_is_the_exported_line(tmp_path):
    assert export(tmp_path / "a.jsonl", [article()]).read_bytes() == json_line(article())


def test_no_records_make_an_empty_array(tmp_path):
    assert json.loads(export(tmp_path / "a.json", []).read_bytes()) == []


def test_fields_are_chosen_renamed_and_filled(tmp_path):
    options = {"fields_to_export": {"year": "Год", "mark": "Оценка"}, "export_empty_fields": True}
    path = export(tmp_path / "a.json", [article()], **options)
    assert json.loads(path.read_bytes()) == [{"Год": 2016, "Оценка": None}]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_another_encoding_loses_nothing(tmp_path, encoding):
    for _ in range(2):
        path = export(tmp_path / "a.jsonl", [{"title": "ә😀"}], encoding=encoding, append=True)
    assert [json.loads(line) for line in path.read_text(encoding).splitlines()] == [{"title": "ә😀"}] * 2


def test_appending_ends_an_unfinished_line(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(b'{"a": 1}')
    assert export(path, [{"a": 2}], append=True).read_bytes() == b'{"a": 1}\n{"a": 2}\n'
