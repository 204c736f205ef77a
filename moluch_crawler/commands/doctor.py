"""`scrapy doctor`: whether a harvest would be complete, from a minute's sample."""

import argparse

from moluch_crawler.commands.options import add_spider_arguments, spider_arguments, spider_named
from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import Verb


class Command(Verb):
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
        add_spider_arguments(parser, "start_url, browser, selectors, years, issues")
        parser.add_argument(
            "-o",
            "--output",
            metavar="FILE.zip",
            help="where the pages and the findings are saved (default: doctor-DATE-TIME.zip, in this folder)",
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.spiders.loading import spider_in_file
        from moluch_crawler.tools.doctor.report import examine

        name, arguments = spider_named(args, "moluch"), spider_arguments(opts)
        loader = self.crawler_process.spider_loader
        if name in loader.list():
            spider = loader.load(name)
        elif name.endswith((".py", ".pyw")):
            spider = spider_in_file(name)
        else:
            names = ", ".join(sorted(loader.list()))
            raise WrongUsage(f"There is no spider {name!r}. Choose one of {names}, or a journal's file.")
        return examine(self.crawler_process, spider, arguments, opts.output)
