"""Defines `scrapy browse`, which starts the local page for adding journals, reading and choosing articles."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import refuse_unknown


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--port N] [--no-open] [--moluch-url URL]"

    def short_desc(self) -> str:
        return "Add journals, read and choose articles in your browser"

    def long_desc(self) -> str:
        return (
            "Open a page in your browser where you can add journals, read and choose articles, and get a "
            "bibliography. Only this computer can reach the page. The command prints its URL, and runs until "
            "you press Ctrl-C. The crawls that you start from the page use the settings that you give with -s."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port",
            type=int,
            metavar="N",
            help="Listen on this port of 127.0.0.1. The default is 6810, or any free port if that is taken.",
        )
        parser.add_argument("--no-open", action="store_true", help="Do not open the browser.")
        parser.add_argument(
            "--moluch-url",
            metavar="URL",
            help="Harvest «Молодой учёный» from this archive, such as a mirror's.",
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools.browse.server import serve

        refuse_unknown(args)
        serve(self.settings, opts.port, opts.moluch_url, opens_browser=not opts.no_open)
