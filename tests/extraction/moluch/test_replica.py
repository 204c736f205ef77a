import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch import extract
from moluch_crawler.extraction.result import NotAnArticle
from tests.testsite import BYTE_VARIANTS, LAYOUTS, Journal, Request

BASE = "http://127.0.0.1:8000"


def document(journal, path, variant=None):
    request = Request(path=path, headers={"host": "127.0.0.1:8000"})
    response = variant(request, journal(request)) if variant else journal(request)
    return Document.of(response.body, response.headers["Content-Type"], BASE + path)


def assert_every_record_is_right(journal, variant=None):
    for article in journal.article_ids():
        extraction = extract(document(journal, journal.path(article), variant), full_text=True)
        assert extraction.record == journal.record(article, BASE, full_text=True) | {"fetched_at": None}
        assert extraction.disagreements == ()


@pytest.mark.parametrize("shape", ["small", "normal"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_expected_records(layout, shape):
    assert_every_record_is_right(Journal(issues=10, articles_per_issue=8, layout=layout, shape=shape))


@pytest.mark.parametrize("variant", sorted(BYTE_VARIANTS.keys() - {"gzip"}))
@pytest.mark.parametrize("layout", ["old", "new-bare"])
def test_other_bytes_change_no_record(layout, variant):
    assert_every_record_is_right(
        Journal(issues=2, articles_per_issue=5, layout=layout), BYTE_VARIANTS[variant]
    )


@pytest.mark.parametrize("path", ["/archive/", "/archive/1/", "/authors/7000/", "/archive/1/1"])
@pytest.mark.parametrize("layout", ["old", "new-bare"])
def test_other_pages_give_no_record_even_at_an_articles_address(layout, path):
    html = document(Journal(issues=2, articles_per_issue=3, layout=layout), path).html
    with pytest.raises(NotAnArticle):
        extract(Document(html, f"{BASE}/archive/1/1001"))


@pytest.mark.parametrize("field", ["title", "authors", "year"])
@pytest.mark.parametrize("layout", ["old", "new-microdata"])
def test_a_wrong_citation_line_is_reported_and_not_believed(layout, field):
    journal = Journal(issues=2, articles_per_issue=5, layout=layout)
    journal.miscite(field)
    for article in journal.article_ids():
        extraction = extract(document(journal, journal.path(article)))
        assert extraction.disagreements == (field,)
        assert extraction.record[field] == journal.record(article, BASE)[field]
