import pytest

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.url_lists import read_labels

A, B, C = (f"https://example.test/{name}" for name in ("a", "Paris,_Texas", "c"))


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels").write_bytes(text.encode(encoding))
    return read_labels(tmp_path / "labels", "https://example.test/start")


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n",
        f"# mine\r\nAddress\r\n\r\n {A} # good\r\n<{B}>\r\n{A}",
        "example.test/a\n/Paris,_Texas",
        f'{A},1\n"{B}",1\n{C},0',
        f"{A},1\n{B},1\n{C},0",
        f"{C} 0\n{A} 1\n{B} 1",
        f"Мои метки\nадрес;метка\n{A};да\n{B};Да\n{C};нет\n;",
        f"sep=;\nlabel;url\nTRUE;{A}\nTRUE;{B}\nFALSE;{C}",
        f"n\turl\trelevant\tdepth\n1\t{A}\tx\t0\n2\t{B}\tx\t1\n3\t{C}\t\t1",
        f"{A};2,0\n{B};1,0\n{C};0,0",
        f"{A}\tFirst, a title\n{B}\tAnother title",
        f'1,{A}\n2,"{B}"',
        f'url,title,volume\n{A},First,1\n"{B}",Second,',
        f"{A}\tx\n{B}\tx\n{C}\t\n{C}2\t\n{C}3\t",
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == [A, B]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path, f"{A};да\n{C};нет", encoding) == [A]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no relevant URL"),
        (f"{A},0\n{C},0", "no relevant URL"),
        (f"{A},1\n{C},0\n{C}2,maybe", "Line 3 .* 'maybe'"),
        (f"url,label\n{A},Music\n{C},Law", "Line 2 .* 'music'"),
        (f"{A},Music\n{C},Law\n{A}2,Music\n{C}2,Law", "Line 1 .* 'music'"),
        (f"{A},1\n{A},0", "Line 2 .* opposite"),
        (f"{A}\nnot an address\n{C}", "Line 2"),
        (f"htp://example.test/a\n{C}", "Line 1"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, text, complaint):
    with pytest.raises(WrongUsage, match=complaint):
        read(tmp_path, text)


def test_a_missing_file_is_called_by_its_role(tmp_path):
    with pytest.raises(WrongUsage, match="labels file"):
        read_labels(tmp_path / "none", A)
