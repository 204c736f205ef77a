"""Defines `scrapy doctor`, which checks on a sample whether a harvest would be complete."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_spider_arguments, chosen_spider, spider_arguments


class Command(ProjectCommand):
    def syntax(self) -> str:
        return "[SPIDER_OR_FILE] [-a NAME=VALUE] [-o FILE.zip]"

    def short_desc(self) -> str:
        return "Sample the site for a minute, and check whether a harvest would be complete"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}: how often each field is filled, three records to compare by eye, hints of "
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
        from moluch_crawler.tools.doctor.report import examine

        spider = chosen_spider(args, "moluch", self.settings)
        return examine(self.crawler_process, spider, spider_arguments(opts, spider), opts.output)
