"""Defines `scrapy report`, which writes report.html."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_filters, collection_in, filters_of, in_words, refuse_unknown


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[filters]"

    def short_desc(self) -> str:
        return "Write report.html: the articles, their trends and the data's quality, on one page"

    def long_desc(self) -> str:
        return (
            "Write report.html in the data folder, and print its path. The one file works offline, and shows "
            "articles by year, sections over time, rising and falling keywords, authors and organisations; then "
            "fields filled, incomplete issues, failures and how the crawl went. It works during a crawl. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_filters(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools.report import write_report

        refuse_unknown(args)
        filters = filters_of(opts)
        with collection_in(self.folder):
            print(write_report(self.folder, filters, in_words(filters)))
