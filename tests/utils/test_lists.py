import tracemalloc

import openpyxl
import pytest

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.url_lists import read_labels, read_list, read_seeds

URL = "https://example.org/%D1%8F?a=1&b_c=2"
DOI = "10.1234/a_b<7>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.json", '[{"url": "https://example.org/я?a=1&b_c=2", "doi": "10.1234/a_b<7>"}]'),
        (
            "list.jsonl",
            r'{"URL":"https:\/\/example.org\/\u044f?a=1\u0026b_c=2","DOI":"10.1234\/a_b\u003c7>"}',
        ),
        ("list.xml", "<url>https://example.org/&#1103;?a=1&amp;b_c=2</url><doi>10.1234/a_b&lt;7&gt;</doi>"),
        (
            "list.bib",
            '@article{k,\n url = "https://example.org/я?a=1\\&b\\_c=2",\n doi = {10.1234/a_b<7>}\n}',
        ),
        ("list.bib", r"@article{k,url={https://example.org/я?a=1{\&}b{\_}c=2},doi={10.1234/a{\_}b<7>}}"),
        ("list.ris", "TY  - JOUR\rUR  - https://example.org/я?a=1&b_c=2\rDO  - 10.1234/a_b<7>\rER  - "),
        ("list.ris", "TY  - JOUR\nUR  - https://example.org/я?a=1&amp;b_c=2\nDO  - 10.1234/a_b<7>\nER  - "),
    ],
)
def test_a_bibliographys_fields_are_read_as_their_format_spells_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert [(each.urls, each.dois) for each in read_list(tmp_path / name)] == [((URL,), ()), ((), (DOI,))]


@pytest.mark.parametrize(
    ("name", "text", "url"),
    [
        ("list.bib", r"@misc{k, url={https://example.org/a{\_}%20(b{\_}),c}}", "/a_%20(b_),c"),
        ("list.bib", "@misc{k, url = {{https://example.org/a}}}", "/a"),
        ("list.xml", "<url>https://example.org/a?x=1&section=2&reg=3</url>", "/a?x=1&section=2&reg=3"),
    ],
)
def test_what_only_looks_like_an_end_or_an_escape_stays(tmp_path, name, text, url):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert [each.urls[0] for each in read_list(tmp_path / name)] == [f"https://example.org{url}"]


def test_only_the_visible_rows_of_a_workbook_are_read(tmp_path):
    a, b, c = (f"https://example.org/{name}" for name in "abc")
    path, book = tmp_path / "list.xlsx", openpyxl.Workbook()
    for row in [("url", "label"), (a, 1), (), (b, 1), (c, 0)]:
        book.active.append(row)
    book.create_sheet().append([b])
    book.active.row_dimensions[4].hidden = True
    book.save(path)
    assert [each.urls[0] for each in read_list(path)] == read_seeds(path) == [a, c]
    assert read_labels(path, a) == [a]

    book.active.row_dimensions.group(2, 5, hidden=True)
    book.save(path)
    with pytest.raises(WrongUsage, match="holds no URL"):
        read_list(path)


def test_a_short_file_takes_little_memory(tmp_path):
    (tmp_path / "list.txt").write_text(URL, encoding="utf-8")
    tracemalloc.start()
    try:
        assert read_list(tmp_path / "list.txt")[0].urls == (URL,)
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()
