"""Defines `scrapy compare`, which runs the crawl orders side by side."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_spider_arguments, chosen_spider, spider_arguments


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[web|moluch] -a start_url=URL [options]"

    def short_desc(self) -> str:
        return "Compare how many relevant pages each crawl order finds"

    def long_desc(self) -> str:
        return (
            "Crawl the same number of pages in each order, from the same start pages. Then print and plot "
            "the share of relevant pages that each order found. No page is requested twice, and your "
            "collection does not change. The spider is web unless you name moluch."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_spider_arguments(parser, "start_url, seeds, topic, follow, years or issues")
        add = parser.add_argument
        add(
            "--pages",
            metavar="N",
            help=(
                "Fetch this many pages in each order, counting the start pages. The default is the setting "
                "CLOSESPIDER_PAGECOUNT, or else 100 more than the start pages."
            ),
        )
        add(
            "--labels",
            metavar="FILE",
            help=(
                "Take the relevant pages from this file. It lists one relevant URL on each line, or has rows "
                "such as URL,1 and URL,0. Without it, a page is relevant if it is similar to the topic, which "
                "favours tfidf."
            ),
        )
        add(
            "--orders",
            metavar="LIST",
            help="Compare only these orders. The default is bfs,dfs,tfidf,hits,hits-plain.",
        )
        add(
            "--plot",
            metavar="FILE",
            help=(
                "Save the plot in this .png, .svg or .pdf file. The default is compare.png in the data "
                "folder."
            ),
        )
        add(
            "--json",
            action="store_true",
            help="Print the results as JSON, with the pages that each order fetched.",
        )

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
