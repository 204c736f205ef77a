"""Defines `scrapy demo`, which harvests a generated journal on loopback."""

import argparse

from moluch_crawler.tools.command import CrawlCommand
from moluch_crawler.tools.options import refuse_unknown, spider_arguments


class Command(CrawlCommand):
    def syntax(self) -> str:
        return "[options]"

    def short_desc(self) -> str:
        return "Harvest a generated journal in seconds, with no network"

    def long_desc(self) -> str:
        return (
            "Generate a small journal on this computer, harvest it, and write its report. This takes "
            "seconds and needs no network. The results replace the folder `demo` in the data folder, so "
            "your own collection does not change. The command takes the arguments of `scrapy crawl "
            "moluch`, such as -a order=dfs."
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.tools.demo.run import run_demo

        refuse_unknown(args)
        spider = self.crawler_process.spider_loader.load("moluch")
        return run_demo(self.crawler_process, spider_arguments(opts, spider))
