import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import MAX_DEPTH, PageTooComplex
from moluch_crawler.extraction.text import text_of


@pytest.mark.parametrize(
    "unit",
    ["<div>", "<DIV class=a>", "<div/>", "<ul><li>", "<span></x>", "<span><div></span>", "<table><td>"],
)
def test_deep_nesting_is_refused(unit):
    with pytest.raises(PageTooComplex, match="nested more than 5,000 deep"):
        Document(unit * 200_000, "")


def test_formatting_that_would_multiply_is_refused():
    with pytest.raises(PageTooComplex, match="unclosed formatting"):
        Document("".join(f"<p><font size={size}>x" for size in range(2_000)), "")


def test_the_fewest_tags_that_can_pass_the_limit_do():
    tags = [f"<font size={size}>" for size in range(1_414)]
    assert text_of(Document("".join(tags[1:]) + "x", "").tree.body) == "x"
    with pytest.raises(PageTooComplex, match="unclosed formatting"):
        Document("".join(tags), "")


@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        ("", "<p>x"),
        ("", "<p><span>x</p>"),
        ("", "<a href=/>x<br>"),
        ("<ul>", "<li><p>x"),
        ("<table>", "<tr><td>x<td>y"),
        ("<dl>", "<dt>x<dd>y"),
        ("<svg>", "<path/>"),
        ("<script>", "'<div>'"),
        ("<!--", "<div>"),
    ],
)
def test_thousands_of_unclosed_tags_are_no_nesting(opening, unit):
    assert Document(f"<h1>Title</h1>{opening}{unit * 6_000}", "").tree.css_first("h1").text() == "Title"


def test_a_page_at_the_limit_is_read():
    assert text_of(Document("<div>" * MAX_DEPTH + "deep<br>", "").tree.body) == "deep"
