"""Defines `scrapy runspider`, which does what `scrapy crawl` does for a spider in a file."""

import argparse

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import CrawlCommand
from moluch_crawler.tools.options import refuse_all_but_a_spider, spider_arguments


class Command(CrawlCommand):
    def syntax(self) -> str:
        return "[options] FILE.py"

    def short_desc(self) -> str:
        return "Crawl with your own spider from its file"

    def long_desc(self) -> str:
        return (
            "Crawl with the spider in FILE.py, and store what it finds in the collection. Run the same "
            "command again to resume the crawl, or to fetch what is new."
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.spiders.loading import spider_in_file
        from moluch_crawler.tools.launch import run_crawl

        if not args:
            raise WrongUsage("Name the spider's file: scrapy runspider FILE.py")
        refuse_all_but_a_spider(args)
        spider = spider_in_file(args[0])
        return run_crawl(self.crawler_process, spider, spider_arguments(opts, spider))
