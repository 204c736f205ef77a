"""Defines `scrapy serve`, which starts Scrapyd with this project deployed."""

import argparse
from importlib.util import find_spec

from moluch_crawler.errors import ExtraMissing
from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import refuse_unknown


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--port PORT]"

    def short_desc(self) -> str:
        return "Start Scrapyd, to run crawls through its HTTP API"

    def long_desc(self) -> str:
        return (
            "Start Scrapyd on this computer with the project deployed, so that other programs can start "
            "crawls through its HTTP API. The crawls use the same data folder as the other commands, and "
            "Scrapyd keeps its own files in the folder `scrapyd` there. Ctrl-C stops the running crawls "
            "cleanly, and then the server."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port", type=int, default=6800, help="Listen on this port of 127.0.0.1. The default is 6800."
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:

        if not find_spec("scrapyd"):
            raise ExtraMissing("Scrapyd is not installed.", "scrapyd")
        from moluch_crawler.tools.serve import serve

        refuse_unknown(args)
        return serve(self.settings, opts.port)
