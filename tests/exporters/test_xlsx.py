from datetime import datetime

import pytest
from openpyxl import load_workbook

from moluch_crawler.exporters import workbook as module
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


def test_a_long_cell_is_cut_visibly(workbook, capsys):
    sheet = workbook([{"text": "я" * 32_767}, {"text": "я" * 32_768}, {"text": "я" + "😀" * 20_000}]).active
    assert [cell.value for cell in column(sheet, "text")] == [
        "я" * 32_767,
        "я" * 32_766 + "…",
        "я" + "😀" * 16_382 + "…",
    ]
    assert "«…»: 2" in capsys.readouterr().err


def test_an_address_that_cannot_be_a_link_is_still_there(workbook, monkeypatch):
    monkeypatch.setattr(module, "MAX_LINKS", 1)
    urls = ["http://localhost/" + "a" * 2100, "file:///a.exe", "http://localhost/1", "http://localhost/2"]
    cells = column(workbook([{"url": url} for url in urls]).active, "url")
    assert [cell.value for cell in cells] == urls
    assert [bool(cell.hyperlink) for cell in cells] == [False, False, True, False]


def test_rows_beyond_the_limit_go_on_to_another_sheet(workbook, monkeypatch):
    monkeypatch.setattr(module, "MAX_ROWS", 3)
    sheets = workbook([{"n": n} for n in range(4)])
    assert [list(sheet.values) for sheet in sheets] == [[("n",), (0,), (1,)], [("n",), (2,), (3,)]]


def test_it_is_readable_as_it_opens(workbook):
    sheet = workbook(
        [{"decision": "keep", "note": None, **each} for each in (article(), article(doi="10.1/a"))]
    ).active
    columns = {cell.value: sheet.column_dimensions[cell.column_letter] for cell in sheet[1]}
    shown = [name for name, each in columns.items() if not each.hidden]
    assert shown == ["decision", "note", *(name for name, value in article(doi="10.1/a").items() if value)]
    assert sum(columns[name].width for name in FIELDS[: FIELDS.index("abstract") + 1]) < 180
    for name in ("title", "abstract"):
        alignment = column(sheet, name)[0].alignment
        assert (alignment.wrap_text, alignment.vertical) == (True, "top")
    heights = workbook([{"abstract": "слово " * words} for words in (5, 50, 5_000)]).active.row_dimensions
    assert [heights[row].height for row in (2, 3, 4)] == [15, 75, 409]
    assert not any(each.hidden for each in workbook([]).active.column_dimensions.values())


def test_text_and_links_are_escaped_as_excel_reads_them(workbook):
    url = 'http://localhost/я?a=1&b="<50%>%20'
    sheet = workbook([{"url": url, "title": " a_b\x01\r\n_x0041_ ]]> &amp; "}]).active
    assert (sheet["A2"].value, sheet["A2"].hyperlink.target) == (
        url,
        "http://localhost/%D1%8F?a=1&b=%22%3C50%25%3E%20",
    )
    assert [row[0] for row in workbook([{"a": each} for each in "\x1f\uffff"]).active.values][1:] == [
        "_x001F_",
        "_xFFFF_",
    ]
    assert sheet["B2"].value == " a_b_x0001__x000D_\n_x005F_x0041_ ]]> &amp; "
