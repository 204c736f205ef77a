import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.errors import PageFailed
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.pages import ArticlePage, Download, ExtractionOptions, WebPage
from moluch_crawler.extraction.selectors import NO_SELECTORS
from moluch_crawler.extraction.sites import JournalSite

RUSSIAN = "Весенний паводок на малых реках и его влияние на сток наносов"


def page(text, declared=None):
    return f"<html><head>{f'<meta charset={declared}>' if declared else ''}</head><p>{text}</p>"


def decode_html(body, content_type):
    return Document.of(body, content_type, "http://journal.test/").html


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "koi8-r"])
def test_russian_is_read_by_the_header_or_else_the_meta_tag_or_else_its_bytes(encoding):
    cases = [
        (encoding, None),
        (encoding, "utf-8"),
        (encoding, "windows-1251"),
        (None, encoding),
        (None, None),
    ]
    for header, declared in [*cases, ("nonsense", encoding), ("nonsense", None)]:
        for text in (RUSSIAN, RUSSIAN.upper()):
            html = page(text, declared)
            assert decode_html(html.encode(encoding), header and f"text/html; charset={header}") == html


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_every_declaration_and_is_not_text(encoding):
    html = page(RUSSIAN, "windows-1251")
    document = Document.of(html.encode(encoding), "text/html; charset=koi8-r", "http://journal.test/")
    assert (document.html, document.tree.body.text()) == (html, RUSSIAN)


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
    html = page(RUSSIAN)
    assert decode_html(html.encode() + b"\xff", "text/html; charset=utf-8") == html + "\ufffd"
    assert decode_html(html.encode("cp1251") + b"\x98", "text/html; charset=windows-1251")[:-1] == html


def test_cp866_needs_no_declaration():
    assert decode_html(page(RUSSIAN * 20).encode("cp866"), None) == page(RUSSIAN * 20)


@settings(derandomize=True, max_examples=150)
@given(
    st.binary(max_size=60), st.sampled_from(["", "hex", "rot13", "idna", "utf-16", "undefined", "punycode"])
)
def test_any_bytes_under_any_charset_become_text(body, charset):
    assert len(decode_html(body, f"text/html; charset={charset}")) <= len(body)


@pytest.mark.parametrize("page_class", [WebPage, ArticlePage])
def test_a_title_that_the_declared_encoding_cannot_give_fails_the_page(page_class):
    tags = {"title": RUSSIAN, "author": "Ivanov, I.", "journal_title": "Vestnik", "date": "2020"}
    html = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items())

    def title(body, charset):
        download = Download("http://journal.test/paper/1", body, f"text/html; charset={charset}")
        site = JournalSite(frozenset({"journal.test"}), (), ("/paper/",), NO_SELECTORS)
        return page_class(download, site, ExtractionOptions()).to_items()[0]["title"]

    assert title(html.encode("cp1251"), "cp1251") == RUSSIAN
    assert title(html.encode() + "<p>Счётчик</p>".encode("cp1251"), "utf-8") == RUSSIAN
    with pytest.raises(PageFailed, match="its title is not in utf-8"):
        title(html.encode("cp1251"), "utf-8")
