"""Defines the base classes of the commands. They are not in `commands/`, where Scrapy would list them."""

import argparse
import gc
import sys
from abc import abstractmethod
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from scrapy.commands import BaseRunSpiderCommand, ScrapyCommand, ScrapyHelpFormatter
from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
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


class _HelpFormatter(ScrapyHelpFormatter):
    """Keeps Scrapy from underlining, as a heading, a line of an option's help that ends in a colon."""

    def format_part_strings(self, part_strings: list[str]) -> list[str]:
        parts = list(part_strings)
        for at, (before, part) in enumerate(pairwise(["\n", *part_strings])):
            if part.endswith(":\n") and (before.endswith(" ") or part.startswith(" ")):
                parts[at] = f"{part[:-1]} \n"
        return super().format_part_strings(parts)


class CheckedCommand(ScrapyCommand):
    """Refuses misspelt settings before the command runs, and turns a signal into the exit status."""

    settings: Settings
    """Scrapy sets it before any method is called."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        formatter = parser.formatter_class
        if isinstance(formatter, type) and issubclass(formatter, ScrapyHelpFormatter):
            combined: Any = type(formatter.__name__, (_HelpFormatter, formatter), {})
            parser.formatter_class = combined

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        try:
            refuse_misspelt(self.settings)
        except WrongUsage as error:
            sys.exit(report_error(error))
        # Our download handler needs Twisted's reactor.
        self.settings.set("TWISTED_REACTOR_ENABLED", True, "cmdline")
        if self.requires_crawler_process:
            _prepare_to_crawl()

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if self.crawler_process:
            record_stop_signals(self.crawler_process)
        self.exitcode = self._execute(args, opts)

    def _execute(self, args: list[str], opts: argparse.Namespace) -> int:
        super().run(args, opts)  # type: ignore[safe-super]  # A subclass mixes in one of Scrapy's commands.
        return unless_signalled(self.exitcode)


class LookOnlyCommand(CheckedCommand):
    """Is mixed into a command of Scrapy's that runs a spider, so that it stores nothing in the collection."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self.settings.set("MOLUCH_LOOK_ONLY", True, "command")
        super().process_options(args, opts)

    def has_failed(self) -> bool:
        """Return True if the command must exit 1, although Scrapy has only logged the failure."""
        return False

    def _execute(self, args: list[str], opts: argparse.Namespace) -> int:
        return super()._execute(args, opts) or int(self.has_failed())


class ProjectCommand(CheckedCommand):
    """Is the base of this project's own commands. It prints an error from `work` as one line."""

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
    """Is the base of the commands that harvest. It takes Scrapy's -a, -o and -O."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        # Scrapy replaces this list with a dictionary, which loses repeated arguments.
        opts.arguments = opts.spargs
        super().process_options(args, opts)


def _prepare_to_crawl() -> None:
    # Imports create objects that live to the end, so frequent garbage collection only costs time.
    gc.set_threshold(20_000, 20, 20)
    # This import calls `inspect.stack()`, whose cost is the depth of the imports times the modules loaded.
    # Left until a component needs it, it takes a fifth of a short crawl.
    import_module("scrapy.core.downloader.contextfactory")
