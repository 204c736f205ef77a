"""`scrapy status`."""

import argparse
from dataclasses import asdict

from moluch_crawler.commands import refuse_unknown, reporting_errors, settings_of
from moluch_crawler.commands.reading import collection_of
from moluch_crawler.terminal.command import CheckedCommand
from moluch_crawler.terminal.printable import printable_json


class Command(CheckedCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--all] [--json]"

    def short_desc(self) -> str:
        return "Show what is stored, queued and failed, and why"

    def long_desc(self) -> str:
        return (
            "Show the articles by year, how often each field is filled, each crawl's queue, "
            "incomplete issues, failed and rejected pages with their reasons, and the last runs. "
            "It changes nothing, and works during a crawl. -s MOLUCH_DATA_DIR=FOLDER names the data folder."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--all", action="store_true", help="print long lists whole")
        parser.add_argument("--json", action="store_true", help="print everything as one JSON object")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.inspection.status_text import status_text

        with reporting_errors(self):
            refuse_unknown(args)
            with collection_of(settings_of(self)) as collection:
                status = collection.status()
            print(printable_json(asdict(status)) if opts.json else status_text(status, in_full=opts.all))
