"""Sitemaps that are broken, too large or endless, and their `lastmod`, for both spiders that read them."""

import gzip
import re
from datetime import UTC, datetime, timedelta

import pytest

from moluch_crawler.spiders.any_journal import AnyJournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.web.crawling import crawl, page, paper
from tests.support.runs import run_spider
from tests.support.sites import article, listing
from tests.testsite import Response, faults, serve
from tests.testsite.listings import sitemap
from tests.testsite.ojs import OjsHost, OjsJournal

PHP_ERROR = "<br />\n<b>Fatal error</b>: Allowed memory size exhausted in <b>/www/map.php</b><br />\n"
SIZE = 6


class Site:
    """A journal whose one issue links to its first `linked` articles, and whose sitemap names them all."""

    def __init__(self, spider, folder, server):
        self.spider, self.folder, self.server = spider, folder, server
        self.linked, self.spoil, self.settings = 1, str, {}
        self.lastmods = dict.fromkeys(range(1, SIZE + 1), "2020-01-01")
        self.titles = {number: f"Рост сосны на участке {number}" for number in self.lastmods}
        self.is_moluch = spider is MoluchSpider
        self.front, self.issue = ("/archive/", "/archive/1/") if self.is_moluch else ("/", "/issue/1")
        server.site = self

    def path(self, number):
        return f"/archive/1/{number}/" if self.is_moluch else f"/article/{number}"

    def __call__(self, request):
        entries = "".join(
            f"<url><loc>{request.base_url}{self.path(number)}</loc><lastmod>{lastmod}</lastmod></url>\n"
            for number, lastmod in self.lastmods.items()
        )
        links = listing if self.is_moluch else page
        pages = {
            "/robots.txt": f"Sitemap: {request.base_url}/sitemap.xml",
            "/sitemap.xml": self.spoil(f'<?xml version="1.0"?>\n<urlset>\n{entries}</urlset>'),
            "/part.xml": f"<urlset>{entries}</urlset>",
            self.front: links(self.issue),
            self.issue: links(*map(self.path, range(1, self.linked + 1))),
        }
        for number, title in self.titles.items():
            pages[self.path(number)] = (article if self.is_moluch else paper)(title)
        return Response(200, pages[request.route]) if request.route in pages else Response(404)

    def crawl(self, **values):
        """Return the number of stored articles, and the run's problems."""
        self.server.requests.clear()
        crawled = crawl(self.folder, self.server.url + self.front, self.spider, **self.settings | values)
        self.stored_titles = {record["title"] for record in crawled.records}
        return len(crawled.records), " ".join(crawled.problems)

    def update(self):
        """Return the numbers of the articles that a run fetches."""
        assert self.crawl() == (len(self.titles), "")
        return [number for number in self.titles if self.path(number) in self.server.paths]


@pytest.fixture(params=[AnyJournalSpider, MoluchSpider])
def site(request, tmp_path):
    with serve(lambda request: Response(404)) as server:
        yield Site(request.param, tmp_path, server)


def cut(xml):
    """End the sitemap in the middle of its fifth URL."""
    return xml[: [found.start() for found in re.finditer("</loc>", xml)][4] - 2] + PHP_ERROR


@pytest.mark.parametrize("packing", ["length", "chunked", "file"])
def test_a_cut_sitemap_gives_what_it_can_and_fails_the_run_until_it_is_whole(site, packing):
    site.spoil = (lambda xml: gzip.compress(cut(xml).encode())[:-8]) if packing == "file" else cut
    if packing == "chunked":
        site.server.faults.add(faults.cut_before("chunked", 1), on=["/sitemap.xml"])
    for _ in range(4 if packing == "length" else 1):
        stored, problems = site.crawl()
        assert (stored, "cut short" in problems) == (4, True)
    site.spoil = str
    assert site.crawl() == (SIZE, "")


@pytest.mark.parametrize("site", [AnyJournalSpider], indirect=True)
def test_links_make_up_for_a_cut_sitemap_if_they_lead_to_all_that_it_names(site, capsys):
    site.spoil, site.linked = cut, SIZE
    assert site.crawl() == (SIZE, "")
    assert "cut short after 4 URLs" in capsys.readouterr().err


def test_a_bare_ampersand_costs_no_entry_and_is_reported(site, capsys):
    site.spoil = lambda xml: xml.replace(
        "<url>", "<url><loc>http://127.0.0.1/?a=1&copy=2</loc></url><url>", 1
    )
    assert site.crawl() == (SIZE, "")
    assert "a bare &" in capsys.readouterr().err


def test_a_large_index_after_warnings_and_with_no_loc_is_read(site):
    index = f"<sitemapindex><sitemap>\n{site.server.url}/part.xml\n</sitemap></sitemapindex>"
    site.spoil = lambda xml: PHP_ERROR * 100 + index + " " * 11 * 2**20
    assert site.crawl() == (SIZE, "")


def test_an_endless_index_stops(site, monkeypatch):
    def endless(request, response):
        return Response(200, sitemap([f"{request.base_url}{request.route}{side}" for side in "ab"], True))

    for module in ("moluch", "strategies.pages"):
        monkeypatch.setattr(f"moluch_crawler.spiders.{module}.MOST_SITEMAPS", 10)
    site.server.faults.add(endless, on=lambda request: "sitemap" in request.route)
    for _ in range(2):
        assert "limit of 1,000 sitemaps" in site.crawl()[1]
        assert 9 <= sum("sitemap" in path for path in site.server.paths) <= 12


@pytest.mark.parametrize("has_cache", [False, True])
def test_an_update_fetches_the_new_articles_and_those_whose_lastmod_has_changed(site, has_cache):
    site.settings = {"HTTPCACHE_ENABLED": has_cache, "HTTPCACHE_DIR": str(site.folder / "cache")}
    site.lastmods[2] = "2999-01-01"
    site.update()
    site.lastmods |= {3: "2020-01-02", 4: "2020-01-01T03:00:00+03:00", 7: "2020-01-01"}
    site.titles |= {3: "Исправленное название", 7: "Ель после пожара"}
    assert site.update() == [3, 7]
    assert site.stored_titles == set(site.titles.values())
    assert {"/robots.txt", site.front, site.issue} <= set(site.server.paths)
    assert site.update() == []


def test_an_update_by_lastmod_on_postgresql(site, postgres_url):
    def fetched():
        site.server.requests.clear()
        start_url = site.server.url + site.front
        run = run_spider(site.spider, site.folder, start_url=start_url, MOLUCH_DATABASE=postgres_url)
        assert run.problems == []
        return [number for number in site.titles if site.path(number) in site.server.paths]

    site.spoil, site.linked = (str if site.is_moluch else cut), SIZE
    assert len(fetched()) == SIZE
    site.spoil, site.lastmods[3] = str, "2020-01-02"
    assert fetched() == [3]


def test_a_first_lastmod_is_compared_with_the_time_of_our_fetch(site):
    site.lastmods = dict.fromkeys(site.lastmods, "")
    site.update()
    site.lastmods |= {1: "2020-01-01", 2: datetime.now(UTC).isoformat()}
    assert site.update() == [2]


def test_a_sitemap_that_is_stamped_with_the_current_time_causes_no_fetch(site):
    for week in range(3):
        now = datetime.now(UTC) + timedelta(weeks=week)
        site.lastmods = {number: (now + timedelta(seconds=number)).isoformat() for number in site.lastmods}
        assert len(site.update()) == (0 if week else SIZE)


def test_an_update_by_oai_pmh_is_not_answered_from_the_cache(tmp_path):
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path / "cache"), "via": "oai"}
    with serve(host := OjsHost(OjsJournal("les", 2))) as server:
        for size in (2, 3, 4):
            assert Harvest(tmp_path, server, "/index.php/les", **cache).row.stored == size
            host.publish("les", issue=1)
