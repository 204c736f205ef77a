"""An ordinary Scrapy spider, in real crawls. A stop at a limit stands for a kill: only the database carries on."""

import gzip
import json
import threading
from dataclasses import dataclass
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import scrapy
from scrapy import FormRequest, Request
from scrapy.exceptions import CloseSpider, DownloadFailedError, IgnoreRequest
from scrapy.http import JsonRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from moluch_crawler.errors import WrongUsage
from moluch_crawler.items import ArticleItem
from tests.support.commands import read_jsonl
from tests.support.runs import run_spider
from tests.support.sites import links, redirect, site_of_pages
from tests.testsite import Response, faults, serve


class Book(scrapy.Item):
    title = scrapy.Field()
    day = scrapy.Field(serializer=lambda day: day.strftime("%d.%m.%Y"))


@dataclass
class Shelf:
    name: str
    size: int = 0


@pytest.fixture
def pages():
    return {"/": "home", "/a": "A", "/b": "B", "/c": "C"}


@pytest.fixture
def site(pages):
    with serve(site_of_pages(pages)) as server:
        yield server


@pytest.fixture
def crawl(tmp_path, site):
    def run(base=scrapy.Spider, feed=(), settings=(), arguments=(), **attributes):
        spider = type("Own", (base,), {"name": "own", "start_urls": [f"{site.url}/"], **attributes})
        file = tmp_path / "feed.jsonl"
        feeds = {str(file): {"format": "jsonl", "overwrite": True, **dict(feed)}}
        parts = run_spider(spider, tmp_path / "data", FEEDS=feeds, **dict(settings), **dict(arguments))
        parts.exported = read_jsonl(file)
        return parts

    return run


@pytest.fixture
def echo():
    """The test site reads no request's body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode("latin-1")
            answer = json.dumps([self.command, body, self.headers["X-Own"], self.headers["Cookie"]]).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_POST = do_PUT = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def asked(site):
    return [path for path in site.paths if path != "/robots.txt"]


def leaf(self, response, **values):
    yield {"page": response.text, **values}


def test_a_request_keeps_all_of_itself_for_the_next_run(crawl, echo, database_address):
    carried = {"pair": (1, b"\xff"), 7: {date(2020, 1, 2)}, "item": Book(title="Б"), "$": Shelf("x")}
    seen = []

    def parse(self, response):
        own = {"callback": self.answer, "meta": {"carried": carried}}
        yield Request(f"{echo}/low", priority=-1, cb_kwargs={"n": 1}, cookies={"k": "v"}, **own)
        yield Request(f"{echo}/put", method="PUT", body=b"\x00\xff", headers={"X-Own": "1"}, **own)
        yield FormRequest(f"{echo}/form", formdata={"q": "a b"}, **own)
        yield FormRequest(f"{echo}/form", formdata={"q": "a b"}, **own)
        yield FormRequest(f"{echo}/form", formdata={"q": "a b"}, dont_filter=True, **own)
        yield JsonRequest(f"{echo}/json", data={"a": 1}, priority=5, **own)
        yield response.follow("/gone", self.answer, errback=self.failed, priority=-2, cb_kwargs={"n": 2})

    def answer(self, response, n=0):
        seen.append((type(response.request), response.meta["carried"]))
        return {"answer": json.loads(response.text), "n": n}

    def failed(self, failure):
        yield {"status": failure.value.response.status, **failure.request.cb_kwargs}

    spider = {"parse": parse, "answer": answer, "failed": failed}
    settings = {"MOLUCH_DATABASE": database_address, "CONCURRENT_REQUESTS": 1}
    assert crawl(**spider, settings=settings | {"CLOSESPIDER_PAGECOUNT": 1}).exported == []
    outcome = crawl(**spider, settings=settings)
    assert outcome.problems == []
    assert outcome.exported == [
        {"answer": ["GET", "", None, "k=v"], "n": 1},
        {"answer": ["PUT", "\x00\xff", "1", None], "n": 0},
        *[{"answer": ["POST", "q=a+b", None, None], "n": 0}] * 2,
        {"answer": ["POST", '{"a": 1}', None, None], "n": 0},
        {"status": 404, "n": 2},
    ]
    assert seen == [(kind, carried) for kind in (JsonRequest, Request, FormRequest, FormRequest, Request)]


@pytest.mark.parametrize(
    ("output", "name"),
    [
        (lambda url: Request(url, meta={"parser": object()}), "meta['parser'] is of the type object"),
        (lambda url: Request(url, cb_kwargs={"all": [1, len]}), "cb_kwargs['all'][1] is of the type"),
        (lambda url: Request(url, lambda response: None), "callback <lambda> is no method"),
        (lambda url: {"handle": threading.Event()}, "item['handle'] is of the type Event"),
        (lambda url: ArticleItem(url=url, authors=["А"]), "rejected by the schema: title"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_name_and_the_rest_is_kept(crawl, output, name):
    def parse(self, response):
        yield from (output(response.urljoin("/a")), response.follow("/b", self.leaf), {"home": 1})

    outcome = crawl(parse=parse, leaf=leaf)
    assert name in outcome.problems[0]
    assert "Correct" in outcome.problems[0]
    assert outcome.exported == [{"home": 1}, {"page": "B"}]


def test_a_later_run_finds_what_is_new_and_doubles_nothing(crawl, pages, site):
    def parse(self, response):
        for path in response.css("a::attr(href)").getall():
            yield {"listed": path}
            yield response.follow(path, self.leaf)
        if more := response.css("b::text").get():
            yield response.follow(more)

    pages |= {"/": links("/a") + "<b>/2?token=1</b>", "/2?token=1": links("/b")}
    crawl(parse=parse, leaf=leaf)
    pages |= {"/": links("/c") + "<b>/2?token=2</b>", "/2?token=2": links("/a", "/b"), "/a": "corrected"}
    site.requests.clear()
    items = crawl(parse=parse, leaf=leaf).exported
    assert sorted(asked(site)) == ["/", "/2?token=2", "/c"]
    assert sorted(value for item in items for value in item.values()) == ["/a", "/b", "/c", "A", "B", "C"]

    appended = crawl(parse=parse, leaf=leaf, arguments={"refresh": "all"}, feed={"overwrite": False}).exported
    assert appended == [*items, {"page": "corrected"}]


def test_other_arguments_make_another_crawl_and_are_not_stored(crawl, tmp_path):
    def parse(self, response):
        return {"length": len(self.word)}

    assert crawl(parse=parse, arguments={"word": "s3cret"}).exported == [{"length": 6}]
    assert crawl(parse=parse, arguments={"word": "no"}).exported == [{"length": 2}]
    assert not any(b"s3cret" in file.read_bytes() for file in (tmp_path / "data").iterdir())


def test_own_item_classes_reach_filters_and_serializers_on_a_second_run(crawl):
    async def start(self):
        yield Shelf("of start")
        yield Request(self.start_urls[0])

    def parse(self, response):
        yield response.follow("/a", self.leaf)

    def books(self, response):
        return [Book(title="Б", day=date(2020, 1, 2)), Shelf("same"), Shelf("same"), {"source": "web"}]

    spider = {"start": start, "parse": parse, "leaf": books}
    shelves = [{"name": name, "size": 0} for name in ("of start", "same", "same")]
    assert crawl(**spider, feed={"item_classes": [Shelf]}).exported == shelves
    assert crawl(**spider, feed={"item_classes": [Book, dict]}).exported == [
        {"title": "Б", "day": "02.01.2020"},
        {"source": "web"},
    ]


def test_articles_of_one_page_stay_apart_and_a_new_title_is_a_correction(crawl, pages, tmp_path):
    def parse(self, response):
        for line in response.text.split(";"):
            author, title = line.split(":")
            item = ArticleItem(
                url=response.url, title=title, authors=[author], keywords={"б", "а"}, abstract=""
            )
            item["tags"] = {"y", "x"}
            yield item

    pages["/"] = "Ann:One;Bob:Two"
    first, _ = crawl(parse=parse).exported
    assert (first["keywords"], first["tags"], first["abstract"]) == (["а", "б"], ["x", "y"], None)
    assert (first["author_ids"], first["source"], first["fetched_at"][-1]) == ([None], "spider", "Z")
    assert crawl(parse=parse).corrected == 0
    pages["/"] = "Cyd:Zero;Ann:One, revised;Bob:Two"
    items = crawl(parse=parse).exported
    assert sorted(item["title"] for item in items) == ["One, revised", "Two", "Zero"]
    assert len(read_jsonl(tmp_path / "data" / "articles.jsonl")) == 3
    pages["/"] = "Cyd:Zero;Dan:Zero;Eve:Zero;Ann:One, revised;Robert:Two"
    authors = sorted(item["authors"][0] for item in crawl(parse=parse).exported)
    assert authors == ["Ann", "Cyd", "Dan", "Eve", "Robert"]


def test_failures_fail_the_run_unless_an_errback_answers_them(crawl, pages, site):
    def parse(self, response):
        yield response.follow("/a", self.leaf, errback=self.passes_on)
        yield response.follow("/b", self.leaf, errback=self.falls_back)
        yield response.follow("/broken", self.broken)
        yield response.follow("/gone", self.leaf)

    def falls_back(self, failure):
        yield {"fell back": True}
        yield failure.request.replace(url=f"{site.url}/c")

    def broken(self, response):
        return {"number": int(response.text)}

    spider = {"parse": parse, "leaf": leaf, "falls_back": falls_back, "broken": broken}
    spider["passes_on"] = lambda self, failure: failure
    pages |= {"/a": Response(500), "/broken": "x"}
    site.faults.add(faults.drop_connection(), on=["/b"])
    outcome = crawl(**spider)
    assert outcome.problems[0].startswith("2 pages failed")
    assert outcome.exported == [{"fell back": True}, {"page": "C"}]

    pages |= {"/a": "A", "/broken": "1"}
    outcome = crawl(**spider)
    assert (outcome.problems, len(outcome.exported)) == ([], 4)


def test_a_start_that_was_mistyped_or_raised_fails_only_until_it_is_mended(crawl, site):
    async def start(self):
        yield Request(f"{site.url}/typo")
        raise ValueError("no more")

    assert any("start() raised ValueError: no more" in each for each in crawl(start=start).problems)
    outcome = crawl(parse=leaf)
    assert (outcome.problems, outcome.exported) == ([], [{"page": "home"}])


def test_scrapys_filters_keep_their_meaning(crawl, pages, site):
    class Drops:
        def process_request(self, request):
            if request.url.endswith("/c"):
                raise IgnoreRequest

    class CrawlState:
        def process_item(self, item):
            return item | {"marked": True}

    pages |= {"/": links("/one", "/two", "/c", "/deep", "http://localhost:1/"), "/deep": links("/deeper")}
    pages |= {"/one": redirect("/a"), "/two": redirect("/a"), "/deeper": links("/b")}
    outcome = crawl(
        CrawlSpider,
        rules=[Rule(LinkExtractor(allow="deep")), Rule(callback="leaf")],
        leaf=leaf,
        allowed_domains=["127.0.0.1"],
        custom_settings={
            "DOWNLOADER_MIDDLEWARES": {Drops: 1},
            "ITEM_PIPELINES": {CrawlState: 1},
            "DEPTH_LIMIT": 2,
        },
    )
    assert (outcome.problems, outcome.exported) == ([], [{"page": "A", "marked": True}])
    assert sorted(asked(site)) == ["/", "/a", "/deep", "/deeper", "/one", "/two"]


def test_a_compressed_response_keeps_what_scrapy_knows_of_its_connection(crawl, pages):
    def parse(self, response):
        return {"page": response.text, "from": str(response.ip_address), "by": response.protocol}

    pages["/"] = Response(200, gzip.compress(b"packed"), {"Content-Encoding": "gzip"})
    assert crawl(parse=parse).exported == [{"page": "packed", "from": "127.0.0.1", "by": "HTTP/1.1"}]


def test_a_middlewares_connection_error_is_retried_and_is_no_outage(crawl):
    class FailsOnce:
        def process_request(self, request):
            if request.url.endswith("/") and "retry_times" not in request.meta:
                raise DownloadFailedError

    settings = {"DOWNLOADER_MIDDLEWARES": {FailsOnce: 300}, "RETRY_TIMES": 1}
    outcome = crawl(parse=leaf, settings=settings)
    assert (outcome.problems, outcome.exported) == ([], [{"page": "home"}])


def test_a_spider_may_close_itself(crawl):
    def parse(self, response):
        yield {"last": True}
        raise CloseSpider("enough")

    outcome = crawl(parse=parse)
    assert (outcome.problems, outcome.exported) == ([], [{"last": True}])


def test_a_proxys_password_is_used_and_not_stored(crawl, site, tmp_path):
    async def start(self):
        proxy = site.url.replace("//", "//ann:s3cret@")
        yield Request("http://127.0.0.1:1/a", meta={"proxy": proxy, "handle_httpstatus_all": True})

    assert crawl(start=start, parse=leaf, settings={"ROBOTSTXT_OBEY": False}).problems == []
    assert site.requests[0].headers["proxy-authorization"] == "Basic YW5uOnMzY3JldA=="
    assert not any(b"s3cret" in file.read_bytes() for file in (tmp_path / "data").iterdir())


def test_another_scheduler_gives_plain_scrapy(site, tmp_path):
    def depth(self, response):
        yield {"depth": response.meta["depth"]}

    spider = type("Own", (scrapy.Spider,), {"name": "own", "start_urls": [f"{site.url}/"], "parse": depth})
    feeds = {str(tmp_path / "a.jsonl"): {"format": "jsonl"}}
    assert not run_spider(spider, tmp_path / "data", FEEDS=feeds, SCHEDULER="scrapy.core.scheduler.Scheduler")
    assert read_jsonl(tmp_path / "a.jsonl") == [{"depth": 0}]
    assert not (tmp_path / "data").exists()


def test_requests_that_differ_only_in_their_values_or_a_token_neither_double_nor_lose(crawl, pages):
    tokens = iter(range(9))

    def parse(self, response):
        for entry in response.text.split():
            yield response.follow("/a", self.leaf, dont_filter=True, cb_kwargs={"entry": entry})
        yield response.follow(f"/search?token={next(tokens)}", self.leaf, cb_kwargs={"entry": "found"})

    def entries(listed, **arguments):
        pages["/"] = listed
        return sorted(item["entry"] for item in crawl(parse=parse, leaf=leaf, arguments=arguments).exported)

    pages |= {f"/search?token={token}": "same" for token in range(9)}
    assert entries("1 2 3") == ["1", "2", "3", "found"]
    assert entries("4 2") == ["1", "2", "3", "4", "found"]
    assert entries("4 2", refresh="all") == ["2", "4", "found"]


def test_a_login_outlasts_a_stop(crawl, pages, site):
    def parse(self, response):
        yield response.follow("/a", self.leaf)

    pages["/"] = Response(200, "welcome", {"Set-Cookie": "session=1; Path=/"})
    crawl(parse=parse, leaf=leaf, settings={"CLOSESPIDER_PAGECOUNT": 1, "CONCURRENT_REQUESTS": 1})
    assert asked(site) == ["/"]
    crawl(parse=parse, leaf=leaf)
    assert (asked(site), site.requests[-1].headers.get("cookie")) == (["/", "/a"], "session=1")


def test_own_items_are_appended_to_csv_and_left_out_of_a_bibliography(site, pages, tmp_path):
    def parse(self, response):
        return [{"word": word} for word in response.text.split()]

    spider = type("Own", (scrapy.Spider,), {"name": "own", "start_urls": [f"{site.url}/"], "parse": parse})
    feeds = {str(tmp_path / f"a.{ending}"): {"format": ending} for ending in ("csv", "ris")}
    for pages["/"] in ("", "a", "a", "a b"):
        assert run_spider(spider, tmp_path / "data", FEEDS=feeds).problems == []
    assert (tmp_path / "a.csv").read_text("utf-8-sig").split() == ["word", "a", "b"]
    assert (tmp_path / "a.ris").read_bytes() == b""


def test_a_misspelt_component_is_wrong_usage(crawl):
    with pytest.raises(WrongUsage, match=r"ITEM_PIPELINES names json\.Nope"):
        crawl(settings={"ITEM_PIPELINES": {"json.Nope": 1}})
