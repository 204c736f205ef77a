import duckdb
import pytest

from moluch_crawler.exporters import parquet as module
from tests.exporters.samples import HOSTILE_TITLES, PAGES, article, bare, export


@pytest.fixture
def table(tmp_path):
    return lambda records, **options: duckdb.read_parquet(
        str(export(tmp_path / "a.parquet", records, **options))
    )


def rows(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]


def types(table):
    return dict(zip(table.columns, map(str, table.types), strict=True))


def test_another_library_reads_back_the_same_records(table):
    records = [article(title=title, text="а\n\nб", references=["в"]) for title in HOSTILE_TITLES]
    assert rows(table(records)) == records


def test_the_schema_does_not_depend_on_what_is_filled(table):
    filled = types(table([article()]))
    assert (filled["year"], filled["author_ids"], filled["doi"]) == ("BIGINT", "VARCHAR[]", "VARCHAR")
    assert types(table([bare()])) == filled
    assert types(table([])) == filled


def test_types_and_columns_come_from_all_batches(table, monkeypatch):
    monkeypatch.setattr(module, "BATCH_BYTES", 1)
    read = table([*PAGES, {"late": {"a": 1}, "title": 5, "huge": 2**70}])
    assert [types(read)[name] for name in ("depth", "score", "kept")] == ["BIGINT", "DOUBLE", "BOOLEAN"]
    *pages, last = rows(read)
    assert pages == [page | {"late": None, "huge": None} for page in PAGES]
    assert (last["late"], last["title"], last["huge"]) == ('{"a": 1}', "5", str(2**70))


def test_a_renamed_column_keeps_its_type(table):
    assert types(table([], fields_to_export={"authors": "Авторы"})) == {"Авторы": "VARCHAR[]"}
