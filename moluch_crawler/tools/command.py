"""Defines the base classes of the commands. They are not in `commands/`, where Scrapy would list them."""

import argparse
import atexit
import gc
import math
import shutil
import sys
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrapy.commands import BaseRunSpiderCommand, ScrapyCommand
from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.console import as_typed, wrapped
from moluch_crawler.utils.exits import (
    exit_status,
    record_stop_signals,
    refuse_misspelt,
    report_error,
    unless_signalled,
)
from moluch_crawler.utils.files import DataFolder

if TYPE_CHECKING:
    from scrapy.crawler import CrawlerProcessBase


_WHOLE_NUMBERS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "DEPTH_LIMIT",
    "DOWNLOAD_MAXSIZE",
    "RETRY_TIMES",
)
_SECONDS = ("CLOSESPIDER_TIMEOUT", "DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT", "MOLUCH_OUTAGE_SECONDS")
_SWITCHES = ("AUTOTHROTTLE_ENABLED", "MOLUCH_WARC", "ROBOTSTXT_OBEY")

_HELP_WIDTH, _OPTION_COLUMN = 80, 24
_SCRAPYS_HEADING = "Settings and debugging"
_HEADINGS = {"options": "Options", "Global Options": _SCRAPYS_HEADING}
_HELP_OF_SCRAPYS_OPTIONS = {
    "help": "Show this help.",
    "spargs": "Give the spider an argument. Repeat -a for each one.",
    "set": "Change a setting. For example, -s MOLUCH_DATA_DIR=FOLDER uses the collection in FOLDER instead of "
    "./data. Repeat -s for each setting.",
    "logfile": "Write the log to this file instead of standard error.",
    "loglevel": "Log messages of this level and above. Choose DEBUG, INFO, WARNING (the default) or ERROR.",
    "nolog": "Turn the log off.",
    "profile": "Write Python's cProfile statistics to this file.",
    "pidfile": "Write the process id to this file.",
    "pdb": "Start Python's debugger if an error occurs.",
}
_HELP_OF_FEEDS = {
    "output": "Append the articles or items that are not yet in this file. Its extension chooses the format, or you "
    "can write FILE:FORMAT. Use - for standard output.",
    "overwrite_output": "Replace this file with all the crawl's articles or items, including those of earlier runs.",
}


class _HelpFormatter(argparse.RawTextHelpFormatter):
    """Wraps the help between words, rewords Scrapy's own options, and lists its debugging ones last."""

    def __init__(self, prog: str, texts: Mapping[str, str]) -> None:
        super().__init__(prog, max_help_position=_OPTION_COLUMN, width=_HELP_WIDTH)
        self._texts = texts
        self._columns = min(_HELP_WIDTH, shutil.get_terminal_size().columns)

    def add_usage(self, usage: str | None, actions: Any, groups: Any, prefix: str | None = None) -> None:
        text = usage and wrapped(f"Usage:  {as_typed(usage)}", self._columns, whole_commands=False)
        super().add_usage(text, actions, groups, "" if usage else prefix)

    def add_text(self, text: str | None) -> None:
        super().add_text(text and wrapped(as_typed(text), self._columns - 2))

    def start_section(self, heading: str | None) -> None:
        super().start_section(_HEADINGS.get(heading or "", heading))

    def add_arguments(self, actions: Iterable[argparse.Action]) -> None:
        for action in map(copy, sorted(actions, key=lambda each: each.dest != "set")):
            text = self._texts.get(action.dest, action.help)
            action.help = text and wrapped(as_typed(text), self._columns - _OPTION_COLUMN)
            self.add_argument(action)

    def format_help(self) -> str:
        blocks = super().format_help().rstrip().split("\n\n")
        return "\n\n".join(sorted(blocks, key=lambda block: block.startswith(_SCRAPYS_HEADING))) + "\n"


class CheckedCommand(ScrapyCommand):
    """Refuses misspelt and invalid settings before the command runs, and turns a signal into the exit status."""

    settings: Settings
    """Scrapy sets it before any method is called."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        texts = _HELP_OF_SCRAPYS_OPTIONS | (_HELP_OF_FEEDS if isinstance(self, CrawlCommand) else {})
        parser.formatter_class = partial(_HelpFormatter, texts=texts)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        try:
            refuse_misspelt(self.settings)
            _check_values(self.settings)
        except WrongUsage as error:
            sys.exit(report_error(error))
        # Our download handler needs Twisted's reactor.
        self.settings.set("TWISTED_REACTOR_ENABLED", True, "cmdline")
        # Imports create objects that live to the end, so collecting garbage often, or at exit, only costs time.
        gc.set_threshold(20_000, 20, 20)
        atexit.register(gc.freeze)
        if self.requires_crawler_process:
            import_downloader_early()

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if self.crawler_process:
            record_stop_signals(self.crawler_process)
        self.exitcode = self._execute(args, opts)

    def _execute(self, args: list[str], opts: argparse.Namespace) -> int:
        super().run(args, opts)  # type: ignore[safe-super]  # A subclass mixes in one of Scrapy's commands.
        return unless_signalled(self.exitcode)


class LookOnlyCommand(CheckedCommand):
    """Keeps a command of Scrapy's that runs a spider from storing anything in the collection."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self.settings.set("MOLUCH_LOOK_ONLY", True, "command")
        super().process_options(args, opts)

    def has_failed(self) -> bool:
        """Return True if the command must exit 1, although Scrapy has only logged the failure."""
        return False

    def _execute(self, args: list[str], opts: argparse.Namespace) -> int:
        return super()._execute(args, opts) or int(self.has_failed())


class ProjectCommand(CheckedCommand):
    """Runs one of this project's own commands, and prints an error from `work` as one line."""

    crawler_process: "CrawlerProcessBase"
    """Scrapy sets it, unless `requires_crawler_process` is False."""

    @property
    def folder(self) -> DataFolder:
        """Return the data folder that the settings name."""
        return DataFolder.from_settings(self.settings)

    def _execute(self, args: list[str], opts: argparse.Namespace) -> int:
        return exit_status(lambda: self.work(args, opts))

    @abstractmethod
    def work(self, args: list[str], opts: argparse.Namespace) -> bool | None:
        """Do the command's job. To fail, raise MoluchError, or report the failure and return False."""


class CrawlCommand(ProjectCommand, BaseRunSpiderCommand):
    """Runs a command that harvests. It takes Scrapy's -a, -o and -O."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        # Scrapy replaces this list with a dictionary, which loses repeated arguments.
        opts.arguments = opts.spargs
        super().process_options(args, opts)


def _check_values(settings: Settings) -> None:
    """Raise WrongUsage for a setting that Scrapy would fail on with a traceback, such as a delay of `0,5`."""
    for names, read, form in (
        (_WHOLE_NUMBERS, settings.getint, "a whole number, such as 10"),
        (_SECONDS, settings.getfloat, "a number of seconds, such as 0.5"),
        (_SWITCHES, settings.getbool, "1 or 0"),
    ):
        for name in names:
            with suppress(ValueError):
                if 0 <= read(name) < math.inf:
                    continue
            raise WrongUsage(f"{name}={settings[name]!r} is not valid. Give {form}.")


def import_downloader_early() -> None:
    """Import a module of Scrapy's that every spider needs, and that would take far longer to import later."""
    # It calls `inspect.stack()`, whose cost is the depth of the imports times the modules loaded.
    import_module("scrapy.core.downloader.contextfactory")
