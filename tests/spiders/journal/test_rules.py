"""What a subclass of MoluchSpider or JournalSpider can change through rules, callbacks and checks."""

import re

import pytest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from moluch_crawler.extensions.checks import Finding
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

    def __call__(self, request):
        if request.path.startswith("/news/"):
            return Response(200, f'<h1>News {request.path[6:]}</h1><a href="/news/9">More</a>')
        response = self.journal(request)
        if request.path == self.start:
            body = response.body if isinstance(response.body, str) else response.body.decode()
            return Response(200, body.replace("</body>", f"{MARKUP}</body>"))
        return response

    def crawl(self, spider):
        feed = self.folder / "feed.jsonl"
        feeds = {str(feed): {"format": "jsonlines", "overwrite": True}}
        result = run_spider(spider, self.folder, start_url=self.server.url + self.start, FEEDS=feeds)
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
    assert (run.notes, run.problems) == (
        (["Only 6 articles."], []) if is_warning else ([], ["Only 6 articles."])
    )


def test_moluch_follows_no_link_without_its_rules(tmp_path):
    class Mine(MoluchSpider):
        rules = ()

    with serve(Journal(issues=2, articles_per_issue=3)) as server:
        assert run_spider(Mine, tmp_path, start_url=server.start_url).problems
    assert not [path for path in server.paths if re.match(r"/archive/\d", path)]
