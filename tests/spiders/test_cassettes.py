"""betamax records the replica; with the server gone, the cassette is replayed through the spider's callback."""

import pytest
import requests
from betamax import Betamax
from scrapy import Request
from scrapy.http import HtmlResponse

from moluch_crawler.items import ArticleItem
from moluch_crawler.replica import BYTE_VARIANTS, LAYOUTS, Journal, serve
from moluch_crawler.spiders.moluch import MoluchSpider
from tests.support.commands import comparable


def walk(start_url, folder, record):
    spider, session = MoluchSpider(start_url=start_url), requests.Session()
    queue, seen, items = [start_url], {spider.locate(start_url).key}, []
    with Betamax(session, cassette_library_dir=str(folder)).use_cassette(
        "journal", record=record, preserve_exact_body_bytes=True
    ):
        for url in queue:
            answer = session.get(url)
            for output in spider.parse(
                HtmlResponse(answer.url, headers=dict(answer.headers), body=answer.content)
            ):
                if not isinstance(output, Request):
                    items.append(output)
                elif (key := spider.locate(output.url).key) not in seen:
                    seen.add(key)
                    queue.append(output.url)
    return items


@pytest.mark.filterwarnings("ignore::DeprecationWarning:betamax")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_replayed_journal_gives_its_records(tmp_path, layout):
    journal = Journal(issues=2, articles_per_issue=4, layout=layout, issue_page_size=3)
    with serve(journal) as server:
        server.faults.add(BYTE_VARIANTS["cp1251-undeclared"], on="issues")
        walk(server.start_url, tmp_path, "once")
    items = walk(server.start_url, tmp_path, "none")
    assert all(isinstance(item, ArticleItem) and item.validator.is_valid(dict(item)) for item in items)
    assert comparable(items) == comparable(journal.records(server.url))
