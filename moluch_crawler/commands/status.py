"""Defines `scrapy status`, which shows what is stored, queued and failed."""

import argparse

from moluch_crawler.tools.command import ProjectCommand


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--all] [--json]"

    def short_desc(self) -> str:
        return "Show what is stored, queued and failed"

    def long_desc(self) -> str:
        return (
            "Show the number of articles by year, how often each field is filled, each crawl's queue, the "
            "incomplete issues, the pages that failed and why, and the latest runs. The command changes "
            "nothing, and works during a crawl."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from moluch_crawler.tools import status

        super().add_options(parser)
        status.add_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools import status

        status.run(args, opts, self.folder)
