"""`scrapy report`: the collection and its quality, on one page."""

import argparse

from moluch_crawler.commands import refuse_unknown, reporting_errors, settings_of
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.terminal.command import CheckedCommand


class Command(CheckedCommand):
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "Write report.html: the crawl, the articles and the data's quality, on one page"

    def long_desc(self) -> str:
        return (
            "Write report.html in the data folder, and print its path. The one file works offline, and shows "
            "how the crawl went; articles by year and section; leading, rising and falling keywords; "
            "authors; fields filled, incomplete issues and failures. It works during a crawl. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder."
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.report import write_report

        with reporting_errors(self):
            refuse_unknown(args)
            print(write_report(DataFolder.from_settings(settings_of(self))))
