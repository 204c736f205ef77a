import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.extraction.encoding import _declared, decode_html
from moluch_crawler.text.decoding import decode

RUSSIAN = "Весенний паводок на малых реках и его влияние на сток наносов"


def page(text, declared=None):
    return f"<html><head>{f'<meta charset={declared}>' if declared else ''}</head><p>{text}</p>"


@pytest.mark.parametrize("header", [None, "utf-8", "windows-1251", "koi8-r", "ISO-8859-1", "nonsense"])
@pytest.mark.parametrize("declared", [None, "utf-8", "windows-1251"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251", "koi8-r"])
def test_russian_is_read_whatever_is_declared(encoding, declared, header):
    for text in (RUSSIAN, RUSSIAN.upper()):
        html = page(text, declared)
        assert decode_html(html.encode(encoding), header and f"text/html; charset={header}") == html


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Étude générale des rivières à l'été", "iso-8859-1"),
        ("Příliš žluťoučký kůň", "iso-8859-2"),
        ("Μελέτη των ποταμών", "iso-8859-7"),
        ("河川の研究について", "shift_jis"),
        ("河川の研究について", "iso-2022-jp"),
        ("关于河流洪水的研究", "gbk"),
        ("Їжак є в лісі", "windows-1251"),
    ],
)
def test_an_honest_declaration_is_believed(text, encoding):
    assert text in decode_html(page(text).encode(encoding), f'text/html; charset="{encoding}"')
    assert text in decode_html(page(text, encoding).encode(encoding), "text/html")


def test_a_stray_byte_spoils_only_itself():
    body = page(RUSSIAN).encode() + b"\xff"
    assert decode_html(body, "text/html; charset=windows-1251") == page(RUSSIAN) + "\ufffd"
    assert decode_html(page(RUSSIAN).encode("cp1251") + b"\x98", None) == page(RUSSIAN) + "\ufffd"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "cp866"])
def test_rarer_encodings_need_no_declaration(encoding):
    assert decode_html(page(RUSSIAN * 20).encode(encoding), None) == page(RUSSIAN * 20)


@settings(derandomize=True, max_examples=150)
@given(
    st.binary(max_size=60), st.sampled_from(["", "hex", "rot13", "idna", "utf-16", "undefined", "punycode"])
)
def test_any_bytes_are_read_by_the_codec_that_is_named(body, charset):
    header = f"text/html; charset={charset}"
    encoding = decode(body, _declared(body, header)).encoding
    assert decode_html(body, header) == codecs.decode(body, encoding, "replace")
