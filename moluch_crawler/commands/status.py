"""`scrapy status`."""

import argparse

from moluch_crawler.commands.readers import status
from moluch_crawler.tools.command import Verb


class Command(Verb):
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
        status.add_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        status.run(args, opts, self.folder)
