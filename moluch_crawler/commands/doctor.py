"""Defines `scrapy doctor`, which checks on a sample whether a harvest would be complete."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_spider_arguments, chosen_spider, spider_arguments


class Command(ProjectCommand):
    def syntax(self) -> str:
        return "[SPIDER_OR_FILE] [-a NAME=VALUE] [-o FILE.zip]"

    def short_desc(self) -> str:
        return "Check on a sample whether a harvest would be complete"

    def long_desc(self) -> str:
        return (
            "Fetch a sample of the site for about a minute, and check whether a full harvest would be "
            "complete. The command shows how often each field is filled, three records to compare with "
            "the site, and any hints of hidden articles. It also estimates the requests, hours and disk "
            "space that a harvest needs.\n\n"
            "The spider is moluch unless you name another spider or its file. Your collection does not "
            "change. If there is a problem, the command says what to do and exits with status 1."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_spider_arguments(parser, "start_url, browser, selectors, years or issues")
        parser.add_argument(
            "-o",
            "--output",
            metavar="FILE.zip",
            help=(
                "Save the sampled pages and the findings in this file. The default is doctor-DATE-TIME.zip in "
                "the current folder."
            ),
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.tools.doctor.report import examine

        spider = chosen_spider(args, "moluch", self.settings)
        return examine(self.crawler_process, spider, spider_arguments(opts, spider), opts.output)
