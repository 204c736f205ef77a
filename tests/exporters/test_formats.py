"""The registry, and what holds for every format."""

import gzip
import io
import json
import subprocess
import sys
import tempfile

import pytest
import scrapy
from scrapy.extensions.postprocessing import PostProcessingManager
from scrapy.utils.misc import load_object

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.exporters.files import export_all, write_file
from moluch_crawler.utils.files import try_out
from moluch_crawler.utils.formats import FEED_EXPORTERS, FORMATS, format_for
from tests.exporters.samples import article, bare, export

every_format = pytest.mark.parametrize("form", FORMATS, ids=lambda form: form.name)


@pytest.mark.parametrize(
    ("path", "name", "expected"),
    [
        ("a.json", None, "json"),
        ("A.CSL.Json", None, "csl"),
        ("a.csv/b.jl", None, "jsonl"),
        ("a.csv", "GOST", "gost"),
        ("-", "jsonlines", "jsonl"),
    ],
)
def test_the_name_or_else_the_ending_picks_the_format(path, name, expected):
    assert format_for(path, name).name == expected


def test_an_unknown_ending_or_name_lists_the_known_ones():
    with pytest.raises(WrongUsage, match=r"a\.xls'.*\.jsonl, \.json, .*\.xlsx.*\.csl\.json"):
        format_for("a.xls")
    with pytest.raises(WrongUsage, match=r"'word'.*bib, csl, gost"):
        format_for("a.csv", "word")


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(MoluchError, match=r'pip install -e "\.\[parquet\]"'):
        format_for("a.parquet").exporter_class()


def test_the_registry_imports_no_heavy_library():
    code = "import sys, moluch_crawler.utils.formats; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"scrapy", "pyarrow", "openpyxl", "docx"}.isdisjoint(modules.split())


@every_format
def test_works_as_scrapy_calls_it_even_through_a_compressor(form):
    item_class = type("Item", (scrapy.Item,), {name: scrapy.Field() for name in article()})
    packed = io.BytesIO()
    file = PostProcessingManager(["scrapy.extensions.postprocessing.GzipPlugin"], packed, {})
    exporter = load_object(FEED_EXPORTERS[form.name])(file, fields_to_export=None, encoding="utf-8", indent=0)
    exporter.start_exporting()
    exporter.export_item(item_class(article()))
    exporter.finish_exporting()
    file.close()
    data = gzip.decompress(packed.getvalue())
    marks = {"xlsx": b"xl/workbook.xml", "docx": b"word/document.xml", "parquet": b"PAR1"}
    assert marks.get(form.name, "Заволжья".encode()) in data


@every_format
def test_takes_empty_records_and_broken_text(tmp_path, form):
    records = [bare(), article(title="\ud83d \x00", url="http://[\ud83d", authors=["", ",", "(", "-", "."])]
    assert write_file(tmp_path / "out", iter(records), form.exporter_class()) == 2


@every_format
def test_an_interrupted_export_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch, form):
    def interrupted():
        yield article()
        raise KeyboardInterrupt

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    path = export(tmp_path / "out", [article()], form.name)
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        export(path, interrupted(), form.name, append=form.appendable)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@every_format
def test_appending_equals_one_export_or_is_refused(tmp_path, form):
    path = export(tmp_path / "parts", [article(1)], form.name)
    if form.appendable:
        export(path, [article(2)], form.name, append=True)
        assert (
            path.read_bytes() == export(tmp_path / "whole", [article(1), article(2)], form.name).read_bytes()
        )
    else:
        with pytest.raises(WrongUsage, match="cannot be appended"):
            export(path, [article(2)], form.name, append=True)


def test_a_check_finds_a_refusal_early_and_changes_nothing(tmp_path):
    csv = format_for("a.csv").exporter_class()
    path = tmp_path / "a.csv"
    path.write_bytes(b"price,amount")
    try_out(path, lambda file: export_all(csv(file), ()))
    try_out(tmp_path / "new" / "a.csv", lambda file: export_all(csv(file), ()), append=True)
    with pytest.raises(WrongUsage, match="none of the columns"):
        try_out(path, lambda file: export_all(csv(file), ()), append=True)
    assert path.read_bytes() == b"price,amount"
    assert list(tmp_path.iterdir()) == [path]


def test_an_unknown_encoding_is_wrong_usage(tmp_path):
    with pytest.raises(WrongUsage, match="no encoding 'utf9'"):
        export(tmp_path / "a.json", [], encoding="utf9")


def test_a_field_serializer_is_obeyed(tmp_path):
    class Item(scrapy.Item):
        title = scrapy.Field(serializer=str.upper)

    assert json.loads(export(tmp_path / "a.jsonl", [Item(title="ё")]).read_bytes()) == {"title": "Ё"}
