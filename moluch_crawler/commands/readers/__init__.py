"""`status` and `search` themselves. They import nothing of Scrapy, whose import takes longer than their work."""

import argparse
from importlib import import_module
from typing import NoReturn

from moluch_crawler import settings as project_settings
from moluch_crawler.utils.exits import exit_status, refuse_misspelt
from moluch_crawler.utils.files import DataFolder

VERBS = ("search", "status")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message)


def run_without_scrapy(verb: str, arguments: list[str]) -> int | None:
    """The exit status, or None for a command line that is left to Scrapy: --help, its own options, a mistake."""
    reader = import_module(f"{__name__}.{verb}")
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-s", "--set", action="append", default=[])
    reader.add_options(parser)
    try:
        opts, args = parser.parse_known_args(arguments)
    except argparse.ArgumentError:
        return None
    if any(each.startswith("-") for each in args) or not all("=" in each for each in opts.set):
        return None
    settings = vars(project_settings) | dict(each.split("=", 1) for each in opts.set)

    def work() -> None:
        refuse_misspelt(settings)
        reader.run(args, opts, DataFolder.from_settings(settings))

    return exit_status(work)
