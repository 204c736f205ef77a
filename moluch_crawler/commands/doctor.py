"""`scrapy doctor`: whether a harvest would be complete, from a minute's sample."""

import argparse

from moluch_crawler.commands import refuse_all_but_a_spider, reporting_errors
from moluch_crawler.errors import WrongUsage
from moluch_crawler.terminal.command import CheckedCommand


class Command(CheckedCommand):
    def syntax(self) -> str:
        return "[SPIDER_OR_FILE] [-a NAME=VALUE] [-o FILE.zip]"

    def short_desc(self) -> str:
        return "Sample the site for a minute, and tell whether a harvest would be complete"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}: how often each field is filled, three records to compare by eye, signs of "
            "hidden articles, and the requests, hours and disk to expect. The spider is moluch, unless another, "
            "or a journal's file, is named. Your collection is left alone. Exit 1 names the next step."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-a",
            dest="arguments",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="an argument of the spider, as for crawl: start_url, browser, selectors, years, issues",
        )
        parser.add_argument(
            "-o",
            "--output",
            metavar="FILE.zip",
            help="where the pages and the findings are saved (default: doctor-DATE-TIME.zip, in this folder)",
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.doctor.command import examine
        from moluch_crawler.harvest.spiders import spider_in_file

        with reporting_errors(self):
            assert self.crawler_process
            if args and ("=" in args[0] or args[0].startswith("-")):
                args = ["moluch", *args]
            refuse_all_but_a_spider(args)
            if bare := [pair for pair in opts.arguments if "=" not in pair]:
                raise WrongUsage(f"-a {bare[0]} has no value. Write it as -a NAME=VALUE")
            loader, name = self.crawler_process.spider_loader, args[0] if args else "moluch"
            if name not in loader.list() and not name.endswith((".py", ".pyw")):
                names = ", ".join(sorted(loader.list()))
                raise WrongUsage(f"There is no spider {name!r}. Choose one of {names}, or a journal's file.")
            spider = loader.load(name) if name in loader.list() else spider_in_file(name)
            arguments = dict(pair.split("=", 1) for pair in opts.arguments)
            self.exitcode = 0 if examine(self.crawler_process, spider, arguments, opts.output) else 1
