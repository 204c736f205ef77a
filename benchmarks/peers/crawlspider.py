"""A plain CrawlSpider with the paper's selectors."""

import re
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from benchmarks.peers import ARTICLE, CONCURRENCY, record_by_parsel


def main(start_url, output):
    class Plain(CrawlSpider):
        name = "plain"
        start_urls = (start_url,)
        # One rule, so that a page's links are extracted once.
        rules = (
            Rule(LinkExtractor(allow=rf"^{re.escape(start_url)}\d+/(\d+/)?$"), "parse_page", follow=True),
        )

        def parse_page(self, response):
            if ARTICLE.search(response.url):
                yield record_by_parsel(response.url, response)

    process = AsyncCrawlerProcess(
        {
            "CONCURRENT_REQUESTS": CONCURRENCY,
            "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY,
            "COOKIES_ENABLED": False,
            "FEEDS": {output: {"format": "jsonl", "encoding": "utf-8"}},
            "LOG_LEVEL": "WARNING",
            "REMOTE_CONTROL_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(Plain)
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
