"""The type, affiliations, identifiers, publisher, licence, English title and PDF."""

import pytest

from tests.extraction.publishers.pages import CITED, HEADING, PARAGRAPH, TITLE, assert_has, meta, read

BY = "https://creativecommons.org/licenses/by/4.0/"
JOURNAL = meta("citation_journal_title", "Tea Letters")


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        ("", None),
        (meta("dc.type", "Text"), None),
        (JOURNAL + meta("citation_article_type", "Case Report"), "article"),
        (JOURNAL + meta("dc.type", "Book"), "article"),
        (meta("dc.type", "Article") + meta("citation_dissertation_institution", "Tea University"), "article"),
        (meta("dc.type", "Article") + meta("citation_conference_title", "Tea 2019"), "conference-paper"),
        (meta("dc.type", "info:eu-repo/semantics/conferenceObject"), "conference-paper"),
        (meta("eprints.type", "book_section"), "chapter"),
        (meta("citation_inbook_title", "On tea"), "chapter"),
        (meta("dc.type", "Учебное пособие"), "book"),
        (meta("dc.type", "info:eu-repo/semantics/doctoralThesis"), "thesis"),
        (meta("dc.type", "Synthesis"), None),
        (meta("eprints.type", "monograph") + meta("eprints.monograph_type", "technical_report"), "report"),
        (meta("citation_arxiv_id", "1901.00001"), "preprint"),
        (meta("citation_journal_title", "teaRxiv"), "preprint"),
        (meta("dc.type", "Dataset"), "dataset"),
    ],
)
def test_type(head, kind):
    assert read(CITED + head)["type"] == kind


def test_tags():
    head = meta("citation_author_institution", "Tea University", "Cup Works", "Tea University")
    head += (
        meta("citation_issn", "0000006x") + meta("dc.subject.udc", "551.46") + meta("dc.publisher", "Kettle")
    )
    head += meta("dc.rights", "Copyright 2019 Ada Quill", BY) + meta("citation_pdf_url", "../files/чай 1.pdf")
    assert_has(
        read(CITED + head), affiliations=["Tea University", "Cup Works"], issn="0000-006X", udc="551.46", license=BY,
        publisher="Kettle", pdf_url="http://127.0.0.1/files/%D1%87%D0%B0%D0%B9%201.pdf", title_en=None,
    )  # fmt: skip


def test_the_institution_publishes_a_thesis():
    head = meta("citation_dissertation_institution", "Tea University") + meta("dc.publisher", "Kettle")
    assert_has(read(CITED + head), type="thesis", publisher="Tea University")


def test_a_journals_abbreviation_is_no_publisher():
    assert read(CITED + JOURNAL + meta("citation_publisher", "Tea Lett"))["publisher"] is None


def test_english_title():
    head = meta("citation_title", "Приливы в чашке") + meta("citation_author", "Антон Зуев")
    assert read(head + meta("DC.Title.Alternative", TITLE, lang="en"))["title_en"] == TITLE
    assert read(head, f"<h1>Приливы в чашке</h1><p>{TITLE}")["title_en"] == TITLE
    assert read(head, "<h1>Приливы в чашке</h1><p>Anton B. Zuev")["title_en"] is None


@pytest.mark.parametrize(
    ("body", "field", "value"),
    [
        ("<a href=/1.pdf>PDF</a>", "pdf_url", "http://127.0.0.1/1.pdf"),
        (
            "<p><a href=/1>Скачать статью (pdf)</a><p><a href=/2>Скачать выпуск (pdf)</a>",
            "pdf_url",
            "http://127.0.0.1/1",
        ),
        ("<a href=/7.pdf>Download the issue</a>", "pdf_url", None),
        ("<a href=/issue/download/7/9>PDF</a>", "pdf_url", None),
        ("<a href=/7.pdf#page=33>PDF</a>", "pdf_url", None),
        ("<a href=/1.pdf>PDF</a> <a href=/2.pdf>PDF</a>", "pdf_url", None),
        ("<a href='javascript:get(1)'>Full text (PDF)</a>", "pdf_url", None),
        ("<a href='http://[1.pdf'>PDF</a>", "pdf_url", None),
        (f"<a href={BY}><img></a> <a href={BY}deed.ru>CC BY</a>", "license", BY),
        ("<p>License: CC BY-NC 4.0", "license", "CC BY-NC 4.0"),
        (f"<footer><a href={BY}>CC BY</a></footer>", "license", None),
        (f"<p>{PARAGRAPH}<p class=doi>https://doi.org/10.1234/a", "doi", "10.1234/a"),
        (f"<p>{PARAGRAPH}<p>https://doi.org/10.1234/data", "doi", None),
        ("<p class=kwd-group><a href=/1>tea</a>, <a href=/2>tides</a>", "keywords", ["tea", "tides"]),
        ("<table><tr><th>Year of first Publication:<td>2015</table>", "year", 2015),
        ("<p>Volume 7, Issues 1–3, May 2019", "number", "1-3"),
        ("<p>Выпуск: №3 (12), 2019", "year", 2019),
        ("<p>ISSN (Print): 0000-0019", "issn", "0000-0019"),
        ("<p>Funded in 2018-2019", "issn", None),
        ("<dl><dt>UDC<dd>551.46; 663.95</dl>", "udc", "551.46; 663.95"),
        ("<p>УДК 94(47).084 DOI 10.1234/a", "udc", "94(47).084"),
        ("<p>УДК 94(47).084 DOI 10.1234/a", "doi", "10.1234/a"),
        ("<p>EDN: <a href=x>https://catalogue.example/abcdef</a>", "edn", "ABCDEF"),
        (
            "<p class=affiliation><sup>a</sup>Tea University, Oslo. E-mail: a@b.c",
            "affiliations",
            ["Tea University, Oslo"],
        ),
        ("<p class=author-bio>Ada Quill is a professor at Tea University.", "affiliations", []),
    ],
)
def test_what_the_page_shows(body, field, value):
    assert read(CITED, f"{HEADING}<div>{body}</div>")[field] == value


@pytest.mark.parametrize("heading", ["Сведения об авторах", "Сведения об авторе", "Информация об авторе"])
def test_a_workplace_under_the_heading_about_one_author_or_several(heading):
    body = HEADING + f"<p>{PARAGRAPH}" * 8 + f"<h2>{heading}</h2><p>Зуев А. Б., доцент, Тверской университет"
    assert read(CITED, body)["affiliations"] == ["Тверской университет"]
