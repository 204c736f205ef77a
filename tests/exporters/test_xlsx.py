from datetime import datetime

import pytest
from openpyxl import load_workbook

from moluch_crawler.exporters import binary_formats
from moluch_crawler.record import FIELDS
from tests.exporters.samples import HOSTILE_TITLES, PAGES, article, export


@pytest.fixture
def workbook(tmp_path):
    return lambda records, **options: load_workbook(export(tmp_path / "a.xlsx", records, **options))


def column(sheet, name):
    return next(cells[1:] for cells in sheet.columns if cells[0].value == name)


def test_cells_are_typed_under_a_frozen_header_with_filters(workbook):
    sheet = workbook([article(), article(fetched_at="2024-03-05T13:20:30+03:00")]).active
    header, first, second = sheet.values
    row = dict(zip(header, first, strict=True))
    assert header == FIELDS
    assert first == second
    assert (row["year"], row["pages"], row["number"], row["doi"]) == (2016, "1-4", "16", None)
    assert (row["published"], row["fetched_at"]) == (datetime(2016, 8, 9), datetime(2024, 3, 5, 10, 20, 30))
    assert row["keywords"] == "берёза; роща"
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:AF3")
    assert sheet["A2"].hyperlink.target == article()["url"]


def test_titles_stay_text(workbook):
    cells = column(workbook([article(title=title) for title in HOSTILE_TITLES]).active, "title")
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (title, "s", None) for title in HOSTILE_TITLES
    ]


def test_what_excel_would_change_stays_text(workbook):
    values = ["2018-05", "2018-02-31", "1850-01-01", 10**17 + 1, float("inf")]
    cells = column(workbook([{"published": value} for value in values]).active, "published")
    assert [cell.value for cell in cells] == list(map(str, values))


def test_a_renamed_column_keeps_its_type(workbook):
    sheet = workbook([article()], fields_to_export={"url": "Адрес", "published": "Дата"}).active
    assert list(sheet.values) == [("Адрес", "Дата"), (article()["url"], datetime(2016, 8, 9))]
    assert sheet["A2"].hyperlink


def test_other_rows_and_no_rows(workbook):
    assert list(workbook(PAGES).active.values)[1:] == [tuple(page.values()) for page in PAGES]
    assert list(workbook([]).active.values) == [FIELDS]


def test_a_long_cell_is_cut_visibly(workbook, caplog):
    sheet = workbook([{"text": "я" * 32_767}, {"text": "я" * 32_768}, {"text": "я" + "😀" * 20_000}]).active
    assert [cell.value for cell in column(sheet, "text")] == [
        "я" * 32_767,
        "я" * 32_766 + "…",
        "я" + "😀" * 16_382 + "…",
    ]
    assert "«…»: 2" in caplog.text


def test_an_address_that_cannot_be_a_link_is_still_there(workbook, monkeypatch):
    monkeypatch.setattr(binary_formats, "MAX_LINKS", 1)
    urls = ["http://localhost/" + "a" * 2100, "file:///a.exe", "http://localhost/1", "http://localhost/2"]
    cells = column(workbook([{"url": url} for url in urls]).active, "url")
    assert [cell.value for cell in cells] == urls
    assert [bool(cell.hyperlink) for cell in cells] == [False, False, True, False]


def test_rows_beyond_the_limit_go_on_to_another_sheet(workbook, monkeypatch):
    monkeypatch.setattr(binary_formats, "MAX_ROWS", 3)
    sheets = workbook([{"n": n} for n in range(4)])
    assert [list(sheet.values) for sheet in sheets] == [[("n",), (0,), (1,)], [("n",), (2,), (3,)]]
