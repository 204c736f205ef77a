"""Tags that are rare, broken, or at odds with the page."""

import pytest

from tests.extraction.publishers.pages import (
    ABSTRACT,
    CITED,
    HEADING,
    PARAGRAPH,
    TITLE,
    TITLED,
    assert_has,
    meta,
    read,
)

BOTH = ["Ada Quill", "Bo Marsh"]
RUSSIAN = meta("citation_title", "Приливы в чашке чая") + meta("citation_author", "Антон Зуев")
IMPRINT = "Tea Letters. 2019. Vol. 7, No. 2"


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (meta("DC.relation.ispartof", IMPRINT), ""),
        (meta("dcterms:bibliographicCitation", f"Quill A. {TITLE} // {IMPRINT}"), ""),
        (meta("DCTERMS.bibliographicCitation", "Tea Letters 7(2), 1-9 (2019)"), ""),
        ("", f'<p property="dcterms:bibliographicCitation">Quill, A. (2019). {TITLE}. Tea Letters, 7(2).'),
        (
            meta("bibo:volume", "7") + meta("dc.date", "2019") + meta("DC.relation.ispartof", "Tea Letters"),
            '<b property="bibo:issue">2</b>',
        ),
        (
            meta("dc.date", "2018-12-01"),
            f"<div><a href=/>Tea Letters</a><p>Volume 7, Issue 2, May 2019</div>{HEADING}",
        ),
        (
            meta("citation_date", "2021/03/04")
            + meta("citation_volume", "7")
            + "<title>Tides | Tea Letters</title>",
            f"{HEADING}<div><h2>Issue</h2><a href=/3>Vol. 7 No. 2 (2019)</a></div>",
        ),
    ],
)
def test_imprint(head, body):
    assert_has(read(CITED + head, body), journal="Tea Letters", year=2019, volume="7", number="2")


def test_the_newest_issues_year_beats_no_tag():
    head = meta("citation_date", "2019") + meta("citation_volume", "7")
    assert read(CITED + head, f"<p>Volume 12, Issue 1, 2024</p>{HEADING}")["year"] == 2019


def test_a_date_under_a_heading_past_the_references():
    body = (
        f"{HEADING}<div><h2>References</h2><p>Other C. 1999.</div><div><h2>Published</h2><p>2019-05-14</div>"
    )
    assert_has(read(CITED, body), year=2019, published="2019-05-14")


@pytest.mark.parametrize(
    ("tags", "body", "authors"),
    [
        (meta("citation_author", "Ada Quill", *BOTH), "", BOTH),
        (meta("citation_author", BOTH[0], "Tea University", BOTH[1]), "", BOTH),
        (meta("citation_author", "Зуев А.Б., Ким В.Г."), "", ["Зуев А.Б.", "Ким В.Г."]),
        (meta("citation_author", "Ada Quill, Bo Marsh"), "<p>Ada Quill and Bo Marsh", BOTH),
        (
            meta("citation_author", "Ruiz Peña, Ana María"),
            "<p>Ruiz Peña, Ana María",
            ["Ruiz Peña, Ana María"],
        ),
        (
            meta("dc.creator", "Ада Квилл", lang="ru") + meta("dc.creator", *BOTH, lang="en"),
            "",
            ["Ада Квилл", BOTH[1]],
        ),
        (
            meta("citation_author", "Ельцов, Е. Б.", "El'cov, E. B.", "Marsh, Bo"),
            "",
            ["El'cov, E. B.", "Marsh, Bo"],
        ),
    ],
)
def test_each_author_once(tags, body, authors):
    assert read(TITLED + tags, HEADING + body)["authors"] == authors


@pytest.mark.parametrize(("first", "last"), [("12-19", "19"), ("12–19", "12–19"), ("12", "12-19")])
def test_a_range_in_one_tag(first, last):
    assert (
        read(CITED + meta("citation_firstpage", first) + meta("citation_lastpage", last))["pages"] == "12-19"
    )


@pytest.mark.parametrize(
    "title", ['Tides in "Blue Cup" tea', '"Blue Cup" &amp; its tides', 'Tides in "Blue Cup"']
)
def test_an_unescaped_quotation_mark_cuts_nothing(title):
    head = f'<meta name="citation_title" content="{title}" lang="en">' + meta("citation_author", BOTH[0])
    assert read(head)["title"] == title.replace("&amp;", "&")


@pytest.mark.parametrize("terms", [["tea (green", "black)", "tides"], ["tea (green, black), tides"]])
def test_a_comma_inside_brackets_parts_no_keywords(terms):
    assert read(CITED + meta("citation_keywords", *terms))["keywords"] == ["tea (green, black)", "tides"]


def test_a_page_in_the_readers_language():
    head = meta("citation_keywords", "tea", "tides") + meta("DC.Subject", "чай", "приливы", lang="ru")
    record = read(RUSSIAN + head, HEADING)
    assert_has(record, keywords=["чай", "приливы"], keywords_en=["tea", "tides"], title_en=TITLE)


def test_an_unlabelled_abstract_of_two_paragraphs():
    body = f"{HEADING}<div><p>{ABSTRACT}<p>{PARAGRAPH}</div><h2>Media</h2>"
    assert read(CITED, body)["abstract"] == f"{ABSTRACT} {PARAGRAPH}"


def test_volume_zero_is_none():
    assert read(CITED + meta("citation_volume", "0"))["volume"] is None
