"""What a subclass of MoluchSpider or JournalSpider can change through rules, callbacks and checks."""

import re

import pytest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from moluch_crawler.extensions.checks import Finding
from moluch_crawler.spiders.issues import issues_of
from moluch_crawler.spiders.journal import JournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from tests.support.commands import comparable, read_jsonl
from tests.support.runs import run_spider
from tests.support.vestnik import Vestnik
from tests.testsite import Journal, Response, serve

MARKUP = """
<div id="news"><a href="/news/1">One</a></div> <a href="/news/2">Two</a> <span data-url="/news/3">Three</span>
<a href="javascript:show('/news/4')">Four</a> <a href="http://elsewhere.invalid/news/5">Five</a>
"""


class Declared(JournalSpider):
    name = "declared"
    listings = r"/issue-\d+\.html$"
    articles = r"/paper\.php\?n=\d+$"
    selectors = {"title": "div.heading", "authors": "i.name"}


class Site:
    """A journal of two issues whose start page also links to news, with the spider that harvests it."""

    def __init__(self, spider, folder):
        self.spider, self.folder = spider, folder
        self.is_moluch = spider is MoluchSpider
        self.journal = Journal(issues=2, articles_per_issue=3) if self.is_moluch else Vestnik()
        self.start = "/archive/" if self.is_moluch else "/issues"
        self.first_issue = r"/archive/1(/|$)" if self.is_moluch else r"issue-1|n=1"
        self.first_articles = r"/archive/1/\d+/?$" if self.is_moluch else r"n=1\d$"
        self.broken, self.answer = None, Response(500)

    def __call__(self, request):
        if self.broken and re.search(self.broken, request.path):
            return self.answer
        if request.path.startswith("/news/"):
            return Response(200, f'<h1>News {request.path[6:]}</h1><a href="/news/9">More</a>')
        response = self.journal(request)
        if request.path == self.start:
            body = response.body if isinstance(response.body, str) else response.body.decode()
            return Response(200, body.replace("</body>", f"{MARKUP}</body>"))
        return response

    def crawl(self, spider, **arguments):
        feed = self.folder / "feed.jsonl"
        feeds = {str(feed): {"format": "jsonlines", "overwrite": True}}
        result = run_spider(
            spider, self.folder, start_url=self.server.url + self.start, FEEDS=feeds, **arguments
        )
        items = read_jsonl(feed) if feed.exists() else []
        self.articles = [item for item in items if "authors" in item]
        self.others = [item for item in items if "authors" not in item]
        return result


@pytest.fixture(params=[MoluchSpider, Declared])
def site(request, tmp_path):
    site = Site(request.param, tmp_path)
    with serve(site) as site.server:
        yield site


def path_in_script(value):
    return (found := re.search(r"show\('(.*?)'\)", value)) and found[1]


@pytest.mark.parametrize(
    ("options", "follow", "news"),
    [
        ({}, False, [1, 2]),
        ({}, True, [1, 2, 9]),
        ({"restrict_css": "#news"}, False, [1]),
        ({"tags": "span", "attrs": "data-url"}, False, [3]),
        ({"process_value": path_in_script}, False, [4]),
    ],
)
def test_an_added_rule_is_followed_with_its_options_and_its_callback(site, options, follow, news):
    class Mine(site.spider):
        rules = (
            *site.spider.rules,
            Rule(LinkExtractor(allow="/news/", **options), "parse_news", {"mark": "x"}, follow),
        )

        def parse_news(self, response, mark):
            yield {"news": response.css("h1::text").get(), "mark": mark}

    assert site.crawl(Mine).problems == []
    assert site.others == [{"news": f"News {number}", "mark": "x"} for number in news]
    assert len(site.articles) == 6


def test_a_rule_with_no_callback_only_narrows_the_patterns(site):
    class Mine(site.spider):
        rules = (Rule(LinkExtractor(deny=site.first_issue)),)

    assert site.crawl(Mine).problems == []
    assert len(site.articles) == 3
    assert not [path for path in site.server.paths if re.search(f"{site.first_issue}|/news", path)]


def test_a_changed_articles_pattern_takes_effect(site):
    class Mine(site.spider):
        articles = site.first_articles

    site.crawl(Mine)
    assert len(site.articles) == 3
    assert all(re.search(site.first_articles, article["url"]) for article in site.articles)


def test_a_subclass_overrides_the_callbacks_and_calls_super(site):
    class Mine(site.spider):
        def parse_article(self, response):
            for item in super().parse_article(response):
                item["title"] = item["title"].upper()
                item["links"] = len(response.css("a"))
                yield item

        def parse_listing(self, response):
            yield from super().parse_listing(response)
            if response.css("#news"):
                yield {"first": response.css("#news a::text").get()}

    assert site.crawl(Mine).problems == []
    assert site.others == [{"first": "One"}]
    assert [(each["title"].isupper(), each["links"] > 0) for each in site.articles] == [(True, True)] * 6
    assert comparable(read_jsonl(site.folder / "articles.jsonl")) == comparable(site.articles)


@pytest.mark.parametrize("is_warning", [False, True])
def test_an_added_check_fails_the_run_unless_it_only_warns(site, is_warning):
    def too_few(harvest):
        yield Finding(f"Only {len(list(harvest.articles()))} articles.", is_warning=is_warning)

    class Mine(site.spider):
        checks = (*site.spider.checks, too_few)

    run = site.crawl(Mine)
    assert ("Warning: Only 6 articles." in run.notes) if is_warning else ("Only 6 articles." in run.problems)
    assert bool(run.problems) != is_warning


def test_moluch_follows_no_link_without_its_rules(tmp_path):
    class Mine(MoluchSpider):
        rules = ()

    with serve(Journal(issues=2, articles_per_issue=3)) as server:
        assert run_spider(Mine, tmp_path, start_url=server.start_url).problems
    assert not [path for path in server.paths if re.match(r"/archive/\d", path)]


def test_a_request_for_parse_listing_has_the_rules_applied(site):
    class Mine(site.spider):
        def parse_listing(self, response):
            yield from super().parse_listing(response)
            for link in self.read(response).links:
                if link.kind == "issue":
                    yield response.follow(link.url, self.parse_listing, meta={"own": True})

    assert site.crawl(Mine).problems == []
    assert len(site.articles) == 6


def test_an_own_request_for_an_article_is_still_one_that_its_issue_lists(site):
    class Mine(site.spider):
        def parse_listing(self, response):
            yield from super().parse_listing(response)
            yield from (response.follow(each.url) for each in self.read(response).links if each.listed)

    site.broken = site.first_articles
    assert "3 listed articles not stored" in " ".join(site.crawl(Mine).problems)


def test_an_errback_that_yields_no_article_leaves_the_page_to_the_next_run(site):
    class Mine(site.spider):
        rules = (
            Rule(LinkExtractor(allow=site.spider.articles), "parse_article", follow=True, errback="note"),
            *site.spider.rules,
        )

        def note(self, failure):
            yield {"failed": failure.request.url}

    site.broken = site.first_articles
    assert site.crawl(Mine).problems
    assert (len(site.articles), len(site.others)) == (3, 3)
    site.broken = None
    assert site.crawl(Mine).problems == []
    assert (len(site.articles), site.others) == (6, [])


def test_a_refresh_uses_the_rules_as_they_are_now(site):
    class Mine(site.spider):
        rules = (Rule(LinkExtractor(allow=site.spider.articles), "own", follow=True), *site.spider.rules)

        def own(self, response):
            yield from self.parse_article(response)
            yield {"seen": response.url}

    site.crawl(site.spider)
    assert site.crawl(Mine, refresh="all").problems == []
    assert len(site.others) == 6
    site.folder /= "second"
    site.folder.mkdir()
    site.crawl(Mine)
    assert site.crawl(site.spider, refresh="all").problems == []


def test_a_bot_check_fails_an_issue_whichever_callback_reads_it(site):
    class Mine(site.spider):
        rules = (Rule(LinkExtractor(allow=site.spider.listings), "own", follow=True), *site.spider.rules)

        def own(self, response):
            return ()

    site.broken, site.answer = site.first_issue, Response(200, "<title>Just a moment...</title>")
    assert "a bot check" in site.crawl(Mine).problems[0]


def test_an_issue_whose_rule_follows_no_link_fails_until_the_rule_is_corrected(site):
    def spider(follow):
        issue = LinkExtractor(allow=r"/archive/1/?$|issue-1\.html")
        rules = (Rule(issue, "own", follow=follow), *site.spider.rules)
        return type("Mine", (site.spider,), {"rules": rules, "own": lambda self, response: ()})

    assert "its rule lacks follow=True" in site.crawl(spider(follow=False)).problems[0]
    assert site.crawl(spider(follow=True)).problems == []
    assert len(site.articles) == 6


def assert_whole_harvest(folder, journal, **attributes):
    with serve(journal) as server:
        spider = type("Mine", (MoluchSpider,), attributes | {"own": lambda self, response: ()})
        assert run_spider(spider, folder, start_url=server.start_url).problems == []
    urls = {record["url"] for record in read_jsonl(folder / "articles.jsonl")}
    assert urls == {record["url"] for record in journal.records(server.url)}
    return server.paths


def test_moluchs_patterns_do_not_match_its_sister_journals(tmp_path):
    rules = [Rule(LinkExtractor(allow=MoluchSpider.articles), "parse_article"), *MoluchSpider.rules]
    paths = assert_whole_harvest(tmp_path, Journal(issues=3, articles_per_issue=4), rules=rules)
    assert not [path for path in paths if path.startswith(("/th/", "/conf/"))]


def test_a_rule_for_other_tags_takes_nothing_from_the_sitemap(tmp_path):
    images = Rule(LinkExtractor(tags="img", attrs="src", allow="/archive/"), "own")
    journal = Journal(issues=3, articles_per_issue=4, sitemap_only=1, unlisted_issues=[2])
    assert_whole_harvest(tmp_path, journal, rules=[images, *MoluchSpider.rules])


def test_a_changed_listings_pattern_keeps_the_later_pages_of_an_issue(tmp_path):
    journal = Journal(issues=3, articles_per_issue=4, issue_page_size=3, similar_links=0)
    assert_whole_harvest(tmp_path, journal, listings=r"//[^/]+/archive/(\d+/)?$")


def test_process_value_does_not_hide_the_links_in_a_script(tmp_path):
    journal = Journal(issues=2, articles_per_issue=10, rest_behind="script-paths", similar_links=0)
    assert_whole_harvest(tmp_path, journal, rules=[Rule(LinkExtractor(process_value=str.strip))])


def test_a_check_sees_the_spiders_items_and_one_that_raises_is_named(site):
    def broken(harvest):
        yield harvest.no_such_thing

    def headings(harvest):
        yield Finding(", ".join(item["news"] for item in harvest.items()), is_warning=True)

    class Mine(site.spider):
        rules = (*site.spider.rules, Rule(LinkExtractor(allow="/news/1"), "parse_news"))
        checks = (broken, headings)

        def parse_news(self, response):
            yield {"news": response.css("h1::text").get()}

    run = site.crawl(Mine)
    assert run.problems[0].startswith("The check broken raised AttributeError")
    assert "Warning: News 1" in run.notes


def test_a_finding_about_an_issue_can_be_accepted(site):
    def too_small(harvest):
        for issue in issues_of(harvest).in_scope:
            if issue.number == 1:
                yield Finding("it should have 4 articles", issue.subject, retry=issue.read)

    class Mine(site.spider):
        checks = (too_small,)

    assert "it should have 4 articles" in site.crawl(Mine).problems[0]
    assert site.crawl(Mine, accept_shortfall="1").problems == []
