"""A plain CrawlSpider with the paper's selectors."""

import re
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from benchmarks.peers import CONCURRENCY, record_by_parsel


def main(start_url, output):
    class Plain(CrawlSpider):
        name = "plain"
        start_urls = (start_url,)
        # The listings name every article, so an article's links are not extracted.
        rules = (
            Rule(LinkExtractor(allow=rf"^{re.escape(start_url)}\d+/\d+/$"), "parse_page"),
            Rule(LinkExtractor(allow=rf"^{re.escape(start_url)}\d+/$")),
        )

        def parse_page(self, response):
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
