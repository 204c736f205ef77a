"""A link's query goes in its page's encoding, and its path in UTF-8."""

import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch.listings import archive_links
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.utils import urls as web
from moluch_crawler.utils.urls import resolve_link, spellings
from tests.spiders.web.crawling import asked, crawl, page, paper
from tests.support.sites import article, listing, site_of_pages
from tests.testsite import Response, serve

TEXT = "Научный журнал публикует статьи по истории и литературе"


def in_cp1251(html):
    return Response(200, html.encode("cp1251"), {"Content-Type": "text/html; charset=windows-1251"})


@pytest.mark.parametrize(
    ("encoding", "href", "sent"),
    [
        ("cp1251", "/я?я=да нет#я", "/%D1%8F?%FF=%E4%E0%20%ED%E5%F2"),
        ("cp1251", "?q=%D1%8F&r=я", "/?q=%D1%8F&r=%FF"),
        ("cp1251", "?q=ә", "/?q=%26%231241%3B"),
        ("koi8-r", "?q=да", "/?q=%C4%C1"),
        ("utf-16", "?q=я", "/?q=%D1%8F"),
    ],
)
def test_what_is_sent(encoding, href, sent):
    assert resolve_link("http://a.test/", href, encoding).url == f"http://a.test{sent}"


def test_a_page_of_ascii_and_entities_has_the_encoding_that_it_declares():
    document = Document.of(
        b'<a href="/archive/1/?page=&#1103;">2</a>', "text/html; charset=cp1251", "http://a.test/"
    )
    assert [link.url for _, link in archive_links(document)] == ["http://a.test/archive/1/?page=%FF"]


def test_the_journals_pages_that_differ_in_one_letter_are_both_read(tmp_path):
    pages = {
        "/archive/": listing("/archive/1/"),
        "/archive/1/": in_cp1251(listing("/archive/1/1/", "?page=а", "?page=б", heading=TEXT)),
        "/archive/1/?page=%E0": listing("/archive/1/2/"),
        "/archive/1/?page=%E1": listing("/archive/1/3/"),
    } | {f"/archive/1/{number}/": article(f"Статья {number}") for number in (1, 2, 3)}
    with serve(site_of_pages(pages)) as server:
        assert len(crawl(tmp_path, server.start_url, MoluchSpider).records) == 3


def test_web_asks_once_for_both_spellings_and_keeps_an_address_that_works(tmp_path):
    right = "/%D1%8F?id=%E4%E0"
    pages = {
        "/": in_cp1251(page("/я?id=да", right, text=TEXT)),
        right: in_cp1251(paper(TEXT, canonical="/я?id=да")),
    }
    with serve(site_of_pages(pages)) as server:
        crawled = crawl(tmp_path, f"{server.url}/")
    assert asked(server) == ["/", right]
    assert [record["url"] for record in crawled.records] == [server.url + right]


def test_a_collection_that_asked_in_utf8_gets_what_it_missed_and_no_doubles(tmp_path, monkeypatch):
    pages = {
        "/": in_cp1251(page("/p?id=да", "/p?id=нет", text=TEXT)),
        "/p?id=%E4%E0": paper("Either spelling works"),
        "/p?id=%D0%B4%D0%B0": paper("Either spelling works"),
        "/p?id=%ED%E5%F2": paper("Only one spelling works"),
    }
    with serve(site_of_pages(pages)) as server:
        with monkeypatch.context() as as_released:
            as_released.setattr(web, "with_query_in", lambda encoding, href: href)
            assert len(crawl(tmp_path, f"{server.url}/").records) == 1
        for refresh in (None, "all"):
            urls = [record["url"] for record in crawl(tmp_path, f"{server.url}/", refresh=refresh).records]
            assert sorted(urls) == [f"{server.url}/p?id=%E4%E0", f"{server.url}/p?id=%ED%E5%F2"]


def test_an_address_with_no_such_letters_in_its_query_has_one_spelling():
    assert spellings("a.test/%D1%8F?q=a%20b") == ["a.test/%D1%8F?q=a%20b"]
