from urllib.parse import parse_qs, quote, urlsplit

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response as ScrapyResponse

from moluch_crawler.middlewares.cookies import OfflineCookiesMiddleware
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from tests.spiders.web.crawling import crawl
from tests.support.sites import redirect
from tests.testsite import Journal, Response, serve


@pytest.fixture
def journal():
    return Journal(issues=1, articles_per_issue=4, similar_links=0)


def gated(journal, way):
    """A session ends when the second article is first asked for, as it does with time, or on a resume."""
    session, turning_point = 1, journal.path(sorted(journal.article_ids())[1])

    def giving(location):
        return Response(302, b"", {"Location": location, "Set-Cookie": f"visit={session}; Path=/"})

    def site(request):
        nonlocal session
        session = 2 if request.path == turning_point else session
        if request.route == "/gate":
            return giving(parse_qs(urlsplit(request.path).query).get("back", ["/archive/"])[0])
        if request.path == "/robots.txt" or request.headers.get("cookie") == f"visit={session}":
            return journal(request)
        return {
            "itself": giving(request.path),
            "index": giving("/archive/"),
            "gate": redirect(f"/gate?back={quote(request.path, safe='')}", 302),
            "gate to index": redirect("/gate", 302),
        }[way]

    return site


@pytest.mark.parametrize(
    ("spider", "way"),
    [(spider, way) for spider in (MoluchSpider, WebSpider) for way in ("itself", "index", "gate")]
    + [(MoluchSpider, "gate to index")],
)
def test_a_site_that_sets_a_cookie_and_redirects_gives_every_article(tmp_path, journal, spider, way):
    with serve(gated(journal, way)) as server:
        crawled = crawl(tmp_path, server.start_url, spider, CONCURRENT_REQUESTS=1)
    assert (len(crawled.records), crawled.problems) == (4, [])


def test_the_cache_does_not_make_that_redirect_endless(tmp_path, journal):
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path / "cache")}
    with serve(gated(journal, "itself")) as server:
        assert len(crawl(tmp_path, server.start_url, MoluchSpider, **cache).records) == 4


def test_a_site_whose_cookies_open_nothing_costs_few_requests(tmp_path):
    journal = Journal(issues=1, articles_per_issue=12)

    def site(request):
        if request.path in map(journal.path, journal.article_ids()):
            return Response(302, b"", {"Location": "/paywall", "Set-Cookie": f"n={request.time}; Path=/"})
        return journal(request)

    with serve(site) as server:
        crawled = crawl(tmp_path, server.start_url, MoluchSpider, CONCURRENT_REQUESTS=1)
    assert "/paywall" in crawled.problems[0]
    assert server.paths.count("/paywall") == 3


def test_the_users_own_cookie_header_is_sent(tmp_path, server):
    crawl(tmp_path, server.start_url, MoluchSpider, DEFAULT_REQUEST_HEADERS={"Cookie": "own=1"})
    assert {request.headers["cookie"] for request in server.requests} == {"own=1"}


def test_a_cookie_keeps_its_bytes_and_none_is_taken_for_a_public_suffix():
    """The network guard fails this test if the list of suffixes is downloaded."""
    middleware = OfflineCookiesMiddleware.from_crawler(Crawler(Spider, {}))
    value, url = "город=Казань".encode("cp1251"), "http://journal.msk.ru/"
    given = [value + b"; Domain=journal.msk.ru", b"wide=1; Domain=msk.ru"]
    middleware.process_response(Request(url), ScrapyResponse(url, headers={"Set-Cookie": given}))
    middleware.process_request(request := Request(url))
    assert request.headers["Cookie"] == value
