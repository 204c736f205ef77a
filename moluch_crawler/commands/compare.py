"""Defines `scrapy compare`, which runs the crawl orders side by side."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_spider_arguments, chosen_spider, spider_arguments


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[web|moluch] -a start_url=URL [options]"

    def short_desc(self) -> str:
        return "Run the crawl orders side by side, and plot what each harvested"

    def long_desc(self) -> str:
        return (
            "Crawl from the same start pages in each order, one page at a time and with the same budget; "
            "print the share of relevant pages, and plot it. The site is asked for each page once at most, "
            "and your collection is left alone. The spider is web, unless moluch is named."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_spider_arguments(parser, "start_url, seeds, topic, follow, years, issues")
        add = parser.add_argument
        add(
            "--pages",
            metavar="N",
            help="each order's budget, start pages included "
            "(default: CLOSESPIDER_PAGECOUNT, or 100 beyond the start pages)",
        )
        add(
            "--labels",
            metavar="FILE",
            help="the relevant URLs, one a line, or rows of URL,1 and URL,0 "
            "(default: similarity to the topic, which favours tfidf)",
        )
        add("--orders", metavar="LIST", help="some of bfs,dfs,tfidf,hits,hits-plain (default: all)")
        add("--plot", metavar="FILE", help=".png, .svg or .pdf (default: compare.png in the data folder)")
        add("--json", action="store_true", help="print JSON, with each order's pages, in place of the table")

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools.compare import Options, compare

        spider = chosen_spider(args, "web", self.settings)
        options = Options(
            spider=spider,
            arguments=spider_arguments(opts, spider),
            pages=opts.pages,
            labels=opts.labels,
            orders=opts.orders,
            plot=opts.plot,
            as_json=opts.json,
        )
        compare(options, self.settings)
