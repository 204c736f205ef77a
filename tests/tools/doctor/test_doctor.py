"""What `scrapy doctor` finds, and its exit status."""

import re

import pytest

from tests.support.browser import needs_browser
from tests.support.sites import article, links, site_of_pages
from tests.support.vestnik import Vestnik, html
from tests.testsite import Journal, Response, faults, serve
from tests.tools.doctor.running import doctor

VESTNIK = """
from moluch_crawler.spiders.journal import JournalSpider

class Publishing:
    def open_spider(self):
        raise SystemExit("a pipeline was opened")

class Vestnik(JournalSpider):
    name = "vestnik"
    listings = r"/(issue|year)-\\d+\\.html$"
    articles = r"/paper\\.php\\?n=\\d+$"
    selectors = {"title": "div.heading", "authors": "i.name", "section": "u"}
    custom_settings = {"ITEM_PIPELINES": {Publishing: 300}}
"""


def test_a_healthy_journal_passes_and_its_harvest_is_foretold(work):
    journal = Journal(
        issues=30, articles_per_issue=20, years=(2010, 2024), index_page_size=12, issue_page_size=12
    )
    with serve(journal) as server:
        server.faults.robots = "User-agent: *\nCrawl-delay: 0.01"
        result = doctor(work, server, DOWNLOAD_DELAY=0.002).exits(0)
    assert "a harvest would be complete" in result.last_line
    assert not work.data.exists()
    assert len(server.paths) == len(set(server.paths)) <= 120
    assert server.requests[-1].time - server.requests[1].time >= 0.01 * (len(server.paths) - 3)
    assert "asks for 0.01 s between requests" in result.out
    assert "No sign of hidden articles." in result.out
    assert "about 600 articles, 660 requests" in result.out

    right = {record["url"]: record for record in journal.records(server.url)}
    read = [right[server.url + each.path] for each in server.article_requests]
    for name in ("title", "abstract", "supervisors"):
        filled = sum(bool(record[name]) for record in read)
        assert re.search(rf"\n  {name} +{filled} of {len(read)}  \S.* \(\d+\)\n", result.out)
    shown = re.findall(r"\n  (\S+)\n    title +(.*)\n", result.out)
    assert [right[url]["title"] for url, _ in shown] == [title for _, title in shown]
    old, middle, new = (right[url]["year"] for url, _ in shown)
    assert old == 2010 < middle < new == 2024


def test_it_reads_by_the_collections_selectors_and_changes_nothing_there(work, server):
    (work.path / "fix.toml").write_text('section = "h1"')
    work.crawl(server, selectors=work.path / "fix.toml", issues=1).exits(0)

    def files():
        return {
            path: work.contents() if path.suffix == ".sqlite" else path.read_bytes()
            for path in work.data.rglob("*")
            if path.is_file()
        }

    before = files()
    result = doctor(work, server, issues=2).exits(0)
    assert files() == before
    assert re.search(r"section +4 of 4  .*h1", result.out)
    assert "about 4 articles" in result.out


@pytest.mark.parametrize(
    ("options", "sign"),
    [
        ({"hiding": "button"}, '"show more" button'),
        ({"hiding": "spinner", "hiding_in": [3]}, "spinner"),
        ({"hiding": "scroll", "states_count": True}, "it states 10 articles"),
    ],
)
def test_hidden_articles_fail_it_and_the_browser_is_named(work, options, sign):
    with serve(Journal(issues=3, articles_per_issue=10, similar_links=0, **options)) as server:
        result = doctor(work, server).exits(1)
    assert sign in result.out
    assert "-a browser=1" in result.last_line


@pytest.mark.parametrize("size", [12, 80])
def test_page_numbers_betray_articles_that_leave_no_other_sign(work, size):
    journal = Journal(issues=1, articles_per_issue=size, similar_links=0)
    with serve(journal) as server:
        for article_id in list(journal.article_ids())[size // 4 : -size // 4]:
            journal.remove(article_id)
        assert re.search(r"(pages|as on) \d+–\d+", doctor(work, server).exits(1).last_line)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"rest_behind": "tabs", "shown_at_first": 2}, 0),
        ({"rest_behind": "limit", "shown_at_first": 2}, 0),
        ({"second_index": True, "unlisted_issues": [4]}, 0),
        ({"slugs_in": [2]}, 1),
        ({"missing_issues": [2, 3]}, 1),
    ],
)
def test_it_exits_as_the_harvest_does(work, options, status):
    with serve(Journal(issues=4, articles_per_issue=4, **options)) as server:
        doctor(work, server).exits(status)
        work.crawl(server).exits(status)


@needs_browser
def test_with_the_browser_it_passes(work):
    with serve(Journal(issues=1, articles_per_issue=10, hiding="button")) as server:
        assert "about 10 articles, 13 requests" in doctor(work, server, browser=1).exits(0).out


def test_what_a_harvest_finds_by_the_sitemap_or_by_guessing_is_no_alarm(work):
    journal = Journal(
        issues=5, articles_per_issue=6, sitemap_only=2, linked_only=1, unlisted_issues=[1], missing_issues=[3]
    )
    with serve(journal) as server:
        result = doctor(work, server).exits(0)
    assert f"about {len(list(journal.article_ids()))} articles" in result.out


@pytest.mark.parametrize(
    ("fault", "on", "step"),
    [
        (faults.bot_check(), "articles", "blocking crawlers"),
        (faults.status(404), "articles", "not found (404)"),
        (faults.offsite_redirect("http://127.0.0.1:1/"), "articles", "it redirects to"),
        ("User-agent: *\nDisallow: /archive/*/1", None, "Ask the site's owners"),
        (503, None, "robots.txt cannot be read"),
    ],
)
def test_a_site_that_gives_no_article_fails_it_with_the_next_step(work, server, fault, on, step):
    if on:
        server.faults.add(fault, on=on)
    else:
        server.faults.robots = fault
    result = doctor(work, server).exits(1)
    assert step in result.last_line
    assert "No sign of hidden" not in result.out
    assert (work.path / "sample.zip").exists()


def test_one_dead_link_is_told_and_passes(work, server):
    server.faults.add(faults.status(404), on="articles", limit=1)
    assert "1 page gave nothing" in doctor(work, server).exits(0).out


def test_a_declared_journal_with_years_above_its_issues(work):
    site = Vestnik(issues=4)
    site.pages["/issues"] = html(links("/year-2020.html", "/year-2021.html"))
    site.pages["/year-2020.html"] = html(links("/issue-1.html", "/issue-2.html"))
    site.pages["/year-2021.html"] = html(links("/issue-3.html", "/issue-4.html"))
    (file := work.path / "vestnik.py").write_text(VESTNIK)
    with serve(site) as server:
        result = doctor(work, f"{server.url}/issues", file).exits(0)
    assert "about 12 articles" in result.out
    assert "Warning: no article gave abstract, keywords, year" in result.out
    assert "with no difference" in work.run("inspect", work.path / "sample.zip").exits(0).out


def test_of_any_site_it_says_what_it_can(work):
    paper = '<meta name="citation_title" content="Опыт"><meta name="citation_author" content="Дубова А.">'
    pages = {"/": links("/news", "/gone"), "/news": links("/paper"), "/paper": paper + article("Опыт")}
    with serve(site_of_pages(pages)) as server:
        result = doctor(work, f"{server.url}/", "web").exits(0)
    assert "4 pages gave 1 article" in result.last_line
    assert "Only a whole crawl can show" in result.last_line
    assert "hidden" not in result.out


def test_a_long_pause_is_not_waited_out(work, server):
    server.faults.add(faults.answer(Response(429, b"", {"Retry-After": "3000"})), on="articles")
    assert "asks for a pause of 50 min" in doctor(work, server, RETRY_TIMES=1).exits(1).last_line


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["moluh"], "no spider 'moluh'"),
        (["years=2018"], "-a years=2018"),
        (["-a", "yaers=1"], "Did you mean years"),
    ],
)
def test_wrong_usage(work, server, options, advice):
    assert advice in doctor(work, server, *options).exits(2).last_line
    assert server.requests == []


OWN_SPIDER = """
from moluch_crawler.extensions.checks import Finding
from moluch_crawler.spiders import moluch


class Mine(moluch.MoluchSpider):
    name = "mine"
    checks = (*moluch.MoluchSpider.checks, lambda harvest: [Finding("Mind the gap.", is_warning=True)])

    def parse_article(self, response):
        for item in super().parse_article(response):
            item["section"] = "Changed"
            yield item
"""


def test_it_shows_what_a_subclass_changes_and_warns_of(work, server):
    (spider := work.path / "mine.py").write_text(OWN_SPIDER, "utf-8")
    options = ("-a", f"start_url={server.start_url}", "-s", "DOWNLOAD_DELAY=0", "-o", work.path / "a.zip")
    printed = work.run("doctor", spider, *options).exits(0).out
    assert "your callback (12)" in printed
    assert printed.count("section   Changed") == 3
    assert "Mind the gap." in printed
