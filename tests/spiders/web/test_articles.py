import json

import pytest

from moluch_crawler.extraction import publishers
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sites import ANY_SITE, KnownSites
from tests.spiders.web.crawling import page, paper
from tests.support.shared import SHARED, needs_shared
from tests.testsite import Journal, Request

SITE = "https://example.test"


def read(document):
    options = ExtractionOptions(journals=KnownSites({}).all)
    return ANY_SITE.page_object(Download(document.url, document.html.encode()), options).article


def url_of(path, canonical):
    html = paper("Prime gaps among large numbers", doi="10.1234/gaps", canonical=canonical)
    return read(Document(html, SITE + path)).record["url"].removeprefix(SITE)


@pytest.mark.parametrize(
    ("path", "canonical"),
    [
        ("/print/7", "/article/7"),
        ("/article/7?lang=en&ref=feed", "/article/7"),
        ("/view.php?id=7", "/papers/7-gaps"),
        ("/gaps/amp/", "/gaps"),
        ("/abs/1901.00007v2", "/abs/1901.00007"),
        ("/node/55", "/prime-gaps-among-large-numbers"),
        ("/pii/S0007", "/doi/10.1234/gaps"),
    ],
)
def test_a_canonical_address_that_names_the_page_is_the_records(path, canonical):
    assert url_of(path, canonical) == canonical


@pytest.mark.parametrize(
    ("path", "canonical"),
    [
        ("/article/7", "/"),
        ("/article/7", "/en/index.php"),
        ("/article/7", "/article/"),
        ("/article/7", "/article/1"),
        ("/vol/7/article/7", "/vol/7"),
        ("/view.php?id=7", "/view.php"),
        ("/view?name=gaps", "/view"),
        ("/2019/gaps", "/2019/about"),
        ("/article/7", "https://other.test/article/7"),
        ("/article/7", "/article/7.pdf"),
        ("/article/7", "http://["),
    ],
)
def test_one_that_all_pages_might_share_is_not(path, canonical):
    assert url_of(path, canonical) == path


def test_tracking_is_no_part_of_the_address():
    assert url_of("/a?id=1&utm_source=x#top", None) == "/a?id=1"


@pytest.mark.parametrize("layout", ["old", "new-microdata", "new-meta", "new-bare", "new-citation"])
def test_the_journals_own_article_is_read_by_its_rules(layout):
    journal = Journal(issues=1, articles_per_issue=1, layout=layout)
    (expected,) = journal.records("http://127.0.0.1")
    html = journal(Request(expected["url"].removeprefix("http://127.0.0.1"))).body.decode()
    record = read(Document(html, expected["url"] + "?utm_source=x")).record
    assert record == expected | {"fetched_at": None}


def test_another_journal_with_the_same_addresses_is_not():
    record = read(Document(paper("Prime gaps"), f"{SITE}/archive/12/345/")).record
    assert (record["source"], record["journal"]) == ("web", "Annals of Tests")
    assert read(Document(page(), f"{SITE}/archive/12/345/")) is None


@needs_shared
@pytest.mark.parametrize("kind", ["moluch", "publishers"])
def test_real_pages_get_the_right_rules(kind):
    for folder in (SHARED / "pages" / kind).iterdir():
        url = json.loads((folder / "expected.json").read_text(encoding="utf-8")).get("url", SITE)
        document = Document.of((folder / "page.html").read_bytes(), "", url)
        record = read(document).record
        if kind == "moluch":
            assert (record["source"], record["url"]) == ("moluch", url)
        else:
            assert record | {"url": url} == publishers.extract(document).record
