"""A declared journal, and `moluch` as one, in real crawls."""

import re

import pytest
from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from moluch_crawler import open_collection
from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.spiders.journal import JournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from moluch_crawler.tools.reparse.command import reparse
from moluch_crawler.utils.files import DataFolder
from tests.support.commands import comparable, read_jsonl
from tests.support.runs import run_spider
from tests.support.sites import links, redirect
from tests.support.vestnik import Vestnik, shown
from tests.testsite import Journal, faults, serve
from tests.testsite import Request as SiteRequest

SELECTORS = {"title": "div.heading", "authors": "//i[@class='name']", "section": "u"}


def declared(**changes):
    usual = {"name": "vestnik", "listings": r"/issue-\d+\.html$", "articles": r"/paper\.php\?n=\d+$"}
    return type("Declared", (JournalSpider,), usual | {"selectors": SELECTORS} | changes)


@pytest.fixture
def journal():
    return Vestnik()


@pytest.fixture
def crawl(tmp_path, server):
    def run(spider=None, path="/issues", **values):
        return run_spider(spider or declared(), tmp_path, start_url=server.url + path, **values)

    return run


def records(folder):
    return comparable(read_jsonl(folder / "articles.jsonl"))


def incomplete(folder):
    with open_collection(folder) as collection:
        return [each.listing.rpartition("/")[2] for each in collection.status().incomplete_issues]


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"articles": ()}, "has no `articles`"),
        ({"start_url": "http://127.0.0.1/"}, "Did you mean `start_urls`"),
        ({"listings": "("}, "listings is no regular expression"),
        ({"selectors": {"titel": "h1"}}, "Did you mean `title`"),
        ({"selectors": {"title": "h1["}}, r"Declared\.selectors: .*title"),
        ({"start_urls": ["no address"]}, "not a URL"),
        ({"rules": [Rule(callback="own")]}, "not a method of the spider"),
    ],
)
def test_a_wrong_declaration_is_wrong_usage(changes, advice):
    with pytest.raises(WrongUsage, match=advice):
        declared(**changes)()


def test_years_lead_to_issues_and_only_an_empty_issue_is_incomplete(crawl, journal, tmp_path):
    journal.issues[3] = []
    journal.pages["/issues"] = links("/год/2020")
    journal.pages["/%D0%B3%D0%BE%D0%B4/2020"] = links(*(f"/issue-{n}.html" for n in journal.issues))
    journal.pages["/issue-3.html"] = links("/год/2020", "/issue-2.html")
    assert crawl(declared(listings=[r"/год/\d+$", re.compile(r"/ISSUE-\d", re.I)])).problems == []
    assert shown(records(tmp_path)) == list(map(journal.record, journal.papers))
    assert incomplete(tmp_path) == ["issue-3.html"]


def test_with_no_listings_the_start_page_lists_the_articles(crawl, journal, tmp_path):
    assert crawl(declared(listings=()), "/issue-2.html").problems == []
    assert shown(records(tmp_path)) == list(map(journal.record, journal.issues[2]))


def test_patterns_that_match_nothing_fail_the_run(crawl):
    assert "no link on it matches" in crawl(declared(listings="/выпуск")).problems[0]


def test_a_page_that_is_no_article_fails_and_so_does_a_stray_redirect(crawl, journal, server, tmp_path):
    journal.pages["/paper.php?n=10"] = redirect("/about")
    server.faults.add(faults.bot_check(), on=lambda request: request.path.endswith("=20"))
    assert crawl().problems[0].startswith("2 pages failed")
    assert incomplete(tmp_path) == ["issue-1.html", "issue-2.html"]
    journal.pages.clear(), server.faults.clear()
    assert (crawl().problems, incomplete(tmp_path)) == ([], [])


def test_its_audit_follows_a_pager_and_sees_a_button_and_a_blind_listing(crawl, journal, tmp_path):
    journal.pages["/issue-1.html"] = links("paper.php?n=10", "?page=2") + "<p>3 articles</p>"
    journal.pages["/issue-1.html?page=2"] = links("paper.php?n=11", "paper.php?n=12")
    journal.pages["/issue-2.html"] = links("paper.php?n=20") + "<button>Show more</button>"
    assert "-a browser=1" in crawl().problems[0]
    assert incomplete(tmp_path) == ["issue-2.html"]
    del journal.pages["/issue-2.html"]
    assert crawl().problems == []
    assert shown(records(tmp_path)) == list(map(journal.record, journal.papers))
    journal.pages["/issue-2.html"] = links("/papers/a-slug")
    assert "shows 0 of the 3" in crawl().problems[0]


def test_the_drift_alarm_rings(crawl, journal):
    journal.issues = {1: list(range(100, 120))}
    crawl()
    journal.issues[2] = list(range(200, 210))
    for paper in journal.issues[2]:
        journal.pages[f"/paper.php?n={paper}"] = f"<div class=heading>Т {paper}</div><i class=name>Ли Б.</i>"
    assert "`section` has stopped coming" in crawl().problems[0]
    assert crawl(accept_drift="section").problems == []


def test_web_reads_a_declared_journals_article_as_the_journal_does(crawl, journal, tmp_path):
    crawl()
    journal.issues[3] = [30]
    outcome = crawl(WebSpider)
    assert (outcome.stored, outcome.corrected) == (1, 0)
    assert shown(records(tmp_path)) == list(map(journal.record, journal.papers))


def moluch_crawl(folder, journal, attributes, **values):
    with serve(journal) as server:
        spider = type("Mine", (MoluchSpider,), {"name": "mine", **attributes})
        assert run_spider(spider, folder, start_url=server.start_url, **values).problems == []
    return server


def test_moluchs_rules_decide_what_is_followed_guessed_and_taken_from_the_sitemap(tmp_path):
    journal = Journal(issues=3, articles_per_issue=3, sitemap="plain")
    rules = [Rule(LinkExtractor(allow="/archive", deny="/archive/2/"), process_request="marked")]

    def marked(self, request, response):
        return request.replace(headers={"X-Own": "1"})

    server = moluch_crawl(tmp_path, journal, {"rules": rules, "marked": marked})
    assert not [path for path in server.paths if path.startswith("/archive/2")]
    assert {record["issue"] for record in records(tmp_path)} == {"1", "3"}
    assert {request.headers.get("x-own") for request in server.article_requests} == {"1"}


def test_a_renamed_subclass_keeps_its_source_and_may_ask_for_more(tmp_path):
    journal = Journal(issues=1, articles_per_issue=3, layout="new-citation")

    def parse(self, response):
        for output in MoluchSpider.parse(self, response):
            if isinstance(output, Request):
                yield output
            else:
                yield response.follow(f"/info/{output['pages']}", self.more, cb_kwargs={"item": output})

    def more(self, response, item):
        item["status"] = response.status
        yield item

    server = moluch_crawl(tmp_path, journal, {"parse": parse, "more": more}, MOLUCH_WARC=1)
    expected = comparable(record | {"status": 200} for record in journal.records(server.url))
    assert (records(tmp_path), incomplete(tmp_path)) == (expected, [])
    summary = reparse(DataFolder.at(tmp_path))
    assert (summary.unchanged, summary.changed, summary.new) == (3, 0, 0)


def test_a_selectors_file_that_matches_nothing_leaves_the_declared_selector(crawl, journal, tmp_path):
    (tmp_path / "fix.toml").write_text('section = "span.typo"', encoding="utf-8")
    crawl(selectors=tmp_path / "fix.toml")
    assert shown(records(tmp_path)) == list(map(journal.record, journal.papers))


def test_a_saved_page_with_no_address_is_tried_as_an_article(journal):
    page = Download("file:///saved.html", journal(SiteRequest("/paper.php?n=10")).body)
    assert shown([declared().declared_site().page_object(page, ExtractionOptions()).record]) == [
        journal.record(10)
    ]


@pytest.mark.parametrize(("listings", "issue"), [(r"/issue-\d+", 12), (r"/issue-\d", 12), ("/issue-", None)])
def test_an_issues_number_is_whole_wherever_the_pattern_ends(listings, issue):
    source = declared(listings=listings).declared_site()
    assert source.locate("http://127.0.0.1/issue-12.html").issue == issue
