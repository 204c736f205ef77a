import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.url_lists import read_seeds
from moluch_crawler.utils.urls import parse_url

URLS = ["https://example.org/archive/1/", "https://example.org/a,b?c=d;e"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1251"]),
    line_break=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n# пояснение\n", "\n;;\n"]),
    header=st.sampled_from(["", "url", "Адрес статьи", "Список на 2018 г."]),
    form=st.sampled_from(
        ["{}", " {}\t", '"{}"', "«{}»", "<{}>", "{};", '"{}","note"', "1\t{}", "{}  # why", "\xa0{}"]
    ),
    scheme=st.sampled_from(["https://", "HTTPS://", ""]),
)
def test_a_file_as_people_save_it_gives_the_clean_addresses(
    tmp_path_factory, encoding, line_break, header, form, scheme
):
    lines = [header, *(form.format(url.replace("https://", scheme)) for url in [*URLS, URLS[0]])]
    path = tmp_path_factory.getbasetemp() / "seeds.txt"
    path.write_bytes(line_break.join(lines).encode(encoding))
    assert read_seeds(path) == URLS


@pytest.mark.parametrize(
    "table",
    [
        'title,url,note\nFirst one,{},x\n"Second, last","{}",y',
        'Выгрузка от 01.02.2024\n\n№;адрес\n1;{}\n2;"{}"\n;',
        'sep=;\n{};x\n"{}";y',
        'url,note\n{},"two\nlines"\n"{}","# one\n\nsee example.org/x, ""then"" stop"',
        '"Название\nстатьи";адрес\n"Сток\r\nрек";{}\nЛёд;"{}"',
        '{}\t"two\nlines"\n{}\tone',
        'url,note\n{},"never closed\n"{}",x',
        "{},Главная\n{},второй адрес",
    ],
)
def test_a_table_gives_its_column_of_addresses(tmp_path, table):
    (tmp_path / "seeds.csv").write_text(table.format(*URLS), encoding="utf-8")
    assert read_seeds(tmp_path / "seeds.csv") == URLS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"https://example.org/\n\nnot an address\n", "Line 3"),
        (b"htp:/example.org\nhttps://example.org/", "Line 1"),
        (b"url\nftp://example.org/", "Line 2"),
        (b"# nothing\n", "holds no URL"),
        ("https://example.org/".encode("utf-16-le"), "not plain text.*UTF-8"),
        (b"PK\x03\x04\0\0", "not plain text"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "seeds").write_bytes(content)
    with pytest.raises(WrongUsage, match=cause):
        read_seeds(tmp_path / "seeds")


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("moluch.ru/archive/", "https://moluch.ru/archive/"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("localhost:8000/a#b", "http://localhost:8000/a"),
        ("пример.рф/статья", "https://xn--e1afmkfd.xn--p1ai/%D1%81%D1%82%D0%B0%D1%82%D1%8C%D1%8F"),
        ("moluch.ru/ar\u00adchive/", "https://moluch.ru/archive/"),
        ("file:///etc/passwd", None),
        ("http://host:port/", None),
        ("a@example.org", None),
    ],
)
def test_an_address_as_people_type_it(typed, address):
    assert parse_url(typed) == address
