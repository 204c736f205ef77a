"""Defines `scrapy report`, which writes report.html."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_filters, filters_of, refuse_unknown


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[filters]"

    def short_desc(self) -> str:
        return "Write a web page that describes the collection"

    def long_desc(self) -> str:
        return (
            "Write report.html in the data folder, and print its path. The page opens with no network. It "
            "shows the articles by year and section, rising and falling keywords, leading authors and "
            "organisations, and what is missing from the harvest. The command works during a crawl.\n\n"
            "It also plots how many links the crawl had found and queued after each page. That plot is "
            "figure5.png, and its numbers are in figure5.csv."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_filters(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools.report import write_report

        refuse_unknown(args)
        print(write_report(self.folder, filters_of(opts)))
