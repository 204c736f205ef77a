"""The recorded Next.js journal, replayed through the spiders' callbacks with no engine and no middleware."""

import pytest
from scrapy import Request
from scrapy.http import HtmlResponse

from moluch_crawler.errors import PageFailed, PageMissing
from moluch_crawler.items import ArticleItem
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from tests.nextjs.cassettes import CASSETTES, answers, html_of
from tests.support.commands import comparable

SITE = "http://127.0.0.1"
STREAMED = CASSETTES["streamed"]


@pytest.fixture(params=[MoluchSpider, WebSpider])
def parse(request):
    spider, recorded = request.param(start_url=f"{SITE}/archive", full_text=1), answers("streamed")
    return lambda path: list(
        spider.parse(HtmlResponse(SITE + path, body=html_of(recorded[path][0]).encode()))
    )


def test_an_issue_leads_to_its_records(parse):
    paths = [request.url.removeprefix(SITE) for request in parse("/archive/1")]
    outputs = [output for path in paths if path.startswith("/archive/1/") for output in parse(path)]
    items = [output for output in outputs if not isinstance(output, Request)]
    assert all(isinstance(item, ArticleItem) and item.validator.is_valid(dict(item)) for item in items)
    assert comparable(items) == [record for record in STREAMED.records(SITE) if record["issue"] == "1"]


@pytest.mark.parametrize(
    ("trouble", "error", "reason"),
    [
        ("fails", PageFailed, "not whole"),
        ("withdrawn", PageMissing, "not found"),
        ("moved", PageFailed, "redirects"),
    ],
)
def test_an_interrupted_page_gives_nothing(parse, trouble, error, reason):
    with pytest.raises(error, match=reason):
        parse(STREAMED.path(trouble))
