"""Defines `scrapy browse`, which starts the local page for adding journals, reading and choosing articles."""

import argparse

from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import refuse_unknown


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--port N] [--no-open] [--moluch-url URL]"

    def short_desc(self) -> str:
        return "Open a page on this machine to add journals, read and choose articles, and get a bibliography"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. It prints the page's URL, and runs until Ctrl-C. The crawls that the page starts "
            "get this command's -s settings. -s MOLUCH_DATA_DIR=FOLDER names the data folder."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port",
            type=int,
            metavar="N",
            help="the port on 127.0.0.1 (default: 6810, or any if that is taken)",
        )
        parser.add_argument("--no-open", action="store_true", help="do not open the browser")
        parser.add_argument(
            "--moluch-url", metavar="URL", help="the archive that «Молодой учёный» means, such as a mirror's"
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools.browse.server import serve
        from moluch_crawler.tools.launch import check_settings

        refuse_unknown(args)
        check_settings(self.settings)
        serve(self.settings, opts.port, opts.moluch_url, opens_browser=not opts.no_open)
