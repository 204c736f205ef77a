import csv
import io
import re

import pandas as pd
import pytest

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.exporters.text_formats import CsvExporter
from moluch_crawler.record import FIELDS
from tests.exporters.samples import PAGES, article, export


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.csv"


@pytest.mark.parametrize(("typed", "delimiter"), [(",", ","), (";", ";"), ("tab", "\t"), ("\\t", "\t")])
def test_pandas_reads_it_back(path, typed, delimiter):
    title = 'Рощи, "луга";\tи\nполя'
    table = pd.read_csv(export(path, [article(title=title)], delimiter=typed), sep=delimiter)
    assert tuple(table.columns) == FIELDS
    assert table.loc[0, ["title", "keywords", "author_ids", "year"]].tolist() == [
        title,
        "берёза; роща",
        "; 77",
        2016,
    ]


@pytest.mark.parametrize("text", ["=СУММ(A1)", "+7", "-1+1", "@a", "\t1", " =1", "＝1"])
def test_no_cell_is_a_formula(path, text):
    table = pd.read_csv(export(path, [{"title": text, "authors": [text, "б"], text: 1}]))
    assert list(table.columns) == ["title", "authors", f"'{text}"]
    assert table.loc[0].tolist() == [f"'{text}", f"'{text}; б", 1]


@pytest.mark.parametrize(
    "options", [{}, {"delimiter": ";"}, {"delimiter": "tab"}, {"name": "scopus"}], ids=str
)
def test_no_formula_appears_whichever_separator_excel_uses(path, options):
    titles = [f"Рост{mark}{gap}{sign}2+A1" for mark in ",;|\t\r\n" for gap in ("", '"') for sign in "=+-@"]
    records = [{"score": -1} | article(title=title, keywords=["а", "=1"]) for title in titles]
    text = export(path, records, **options).read_bytes().decode()
    for separator in ",;|\t":
        cells = [
            cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row
        ]
        assert not [cell for cell in cells if re.match("[+@-]| *=", cell)]


def test_ordinary_text_gets_no_apostrophe(path):
    title = "Рост, -5 °C; +7 °C; - итог, a=b"
    assert pd.read_csv(export(path, [{"score": -1, "title": title}])).loc[0].tolist() == [-1, title]


def test_numbers_stay_numbers(path):
    assert pd.read_csv(export(path, PAGES))["score"].tolist()[1:] == [-1, 0.25]


def test_no_rows_still_make_a_bom_and_a_header(path):
    assert export(path, []).read_bytes().decode() == "\ufeff" + ",".join(FIELDS) + "\r\n"
    assert export(path, [], fields_to_export={"year": "Год"}).read_bytes().decode() == "\ufeffГод\r\n"


@pytest.mark.parametrize(
    ("old", "added"),
    [
        ("\ufeffyear;note;title\r\n2001;моя;Старая\r\n", "2016;;Да, новая\r\n"),
        ('"Title","year"\nСтарая,2001', '\n"Да, новая",2016\r\n'),
        ("sep=|\r\ntitle|year\r\n", "Да, новая|2016\r\n"),
        ("\ufeff", 'title,year\r\n"Да, новая",2016\r\n'),
        ("", '\ufefftitle,year\r\n"Да, новая",2016\r\n'),
    ],
)
def test_appending_follows_the_file(path, old, added):
    path.write_bytes(old.encode())
    export(path, [{"title": "Да, новая", "year": 2016}], append=True)
    assert path.read_bytes().decode() == old + added


def test_appends_to_a_file_opened_as_scrapy_opens_it(path):
    path.write_bytes(b"year;url")
    with path.open("ab") as file:
        exporter = CsvExporter(file)
        exporter.start_exporting()
        exporter.export_item({"url": "u", "year": 1})
        exporter.finish_exporting()
    assert path.read_bytes() == b"year;url\n1;u\r\n"


@pytest.mark.parametrize(
    ("old", "advice"),
    [
        (b"title\r\n" + b"x\r\n" * 30_000 + "Старая\r\n".encode("cp1251"), "CSV UTF-8"),
        ("title\tyear\r\n".encode("utf-16"), "CSV UTF-8"),
        (b"price,amount\r\n1,2\r\n", "none of the columns"),
    ],
    ids=["cp1251", "utf-16", "another table"],
)
def test_refuses_to_append_to_what_it_would_spoil(path, old, advice):
    path.write_bytes(old)
    with pytest.raises(WrongUsage, match=advice):
        export(path, [article()], append=True)
    assert path.read_bytes() == old


def test_a_field_without_a_column_is_reported_once(path, capsys):
    export(path, [article(), article(mark=5), article(mark=4)])
    assert capsys.readouterr().err.count("no column for mark") == 1


@pytest.mark.parametrize("delimiter", ["", ";;", '"', "a"])
def test_a_wrong_delimiter_is_refused(path, delimiter):
    with pytest.raises(WrongUsage, match="delimiter"):
        export(path, [], delimiter=delimiter)


def test_a_narrow_encoding_is_obeyed_and_loses_nothing_in_silence(path):
    assert export(path, [{"title": "ё"}], encoding="cp1251").read_bytes() == b"title\r\n\xb8\r\n"
    with pytest.raises(MoluchError, match="no character 'ә'"):
        export(path, [{"title": "ә"}], encoding="cp1251")
