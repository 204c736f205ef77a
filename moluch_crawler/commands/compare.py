"""`scrapy compare`."""

import argparse

from moluch_crawler.commands import refuse_unknown, reporting_errors, settings_of
from moluch_crawler.errors import WrongUsage
from moluch_crawler.terminal.command import CheckedCommand


class Command(CheckedCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[web|moluch] -a start_url=ADDRESS [options]"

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
        add = parser.add_argument
        add(
            "-a",
            dest="arguments",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="an argument of the spider, as for crawl: start_url, seeds, topic, follow, years, issues",
        )
        add(
            "--pages",
            metavar="N",
            help="each order's budget, start pages included "
            "(default: CLOSESPIDER_PAGECOUNT, or 100 beyond the start pages)",
        )
        add(
            "--labels",
            metavar="FILE",
            help="the relevant addresses, one a line, or rows of address,1 and address,0 "
            "(default: similarity to the topic, which favours tfidf)",
        )
        add("--orders", metavar="LIST", help="some of bfs,dfs,tfidf,hits,hits-plain (default: all)")
        add("--plot", metavar="FILE", help=".png, .svg or .pdf (default: compare.png in the data folder)")
        add("--json", action="store_true", help="print JSON, with each order's pages, in place of the table")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.compare.command import Options, compare

        with reporting_errors(self):
            if stray := [word for word in args if "=" in word and not word.startswith("-")]:
                raise WrongUsage(f"Write -a before each argument: -a {stray[0]}")
            refuse_unknown([word for word in args if word.startswith("-")] or args[1:])
            if bare := [pair for pair in opts.arguments if "=" not in pair]:
                raise WrongUsage(f"-a {bare[0]} has no value. Write it as -a NAME=VALUE")
            options = Options(
                spider=args[0] if args else "web",
                arguments=dict(pair.split("=", 1) for pair in opts.arguments),
                pages=opts.pages,
                labels=opts.labels,
                orders=opts.orders,
                plot=opts.plot,
                as_json=opts.json,
            )
            compare(options, settings_of(self))
