"""The bases of the commands. Scrapy would take a class in `commands/` for a verb."""

import argparse
import gc
import sys
from abc import abstractmethod
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from scrapy.commands import ScrapyCommand, ScrapyHelpFormatter
from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.exits import (
    exit_status,
    record_stop_signals,
    refuse_misspelt,
    tell,
    unless_signalled,
)
from moluch_crawler.utils.files import DataFolder

if TYPE_CHECKING:
    from scrapy.crawler import CrawlerProcessBase


class _OnlyTrueHeadings(ScrapyHelpFormatter):
    def format_part_strings(self, part_strings: list[str]) -> list[str]:
        # Scrapy would capitalise and underline a line of an option's help that happens to end in a colon.
        parts = list(part_strings)
        for at, (before, part) in enumerate(pairwise(["\n", *part_strings])):
            if part.endswith(":\n") and (before.endswith(" ") or part.startswith(" ")):
                parts[at] = f"{part[:-1]} \n"
        return super().format_part_strings(parts)


class CheckedCommand(ScrapyCommand):
    """What every command checks first, Scrapy's own too."""

    settings: Settings
    """Scrapy sets it before any method is called."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        formatter = parser.formatter_class
        if isinstance(formatter, type) and issubclass(formatter, ScrapyHelpFormatter):
            mended: Any = type(formatter.__name__, (_OnlyTrueHeadings, formatter), {})
            parser.formatter_class = mended

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        try:
            refuse_misspelt(self.settings)
        except WrongUsage as error:
            sys.exit(tell(error))
        # Pages are fetched through Twisted, and the choice changes nothing else that a command does.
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


class Verb(CheckedCommand):
    """A command of our own."""

    crawler_process: "CrawlerProcessBase"
    """Scrapy sets it, unless `requires_crawler_process` is False."""

    @property
    def folder(self) -> DataFolder:
        return DataFolder.from_settings(self.settings)

    def _execute(self, args: list[str], opts: argparse.Namespace) -> int:
        return exit_status(lambda: self.work(args, opts))

    @abstractmethod
    def work(self, args: list[str], opts: argparse.Namespace) -> bool | None:
        """Raises MoluchError, or returns False for a failure that it has already told of."""


def _prepare_to_crawl() -> None:
    # Most of what the imports make stays, so the collector would walk it in vain.
    gc.set_threshold(20_000, 20, 20)
    # This import calls `inspect.stack()`, whose cost is the depth of the imports times the modules loaded.
    # Left until a component needs it, it takes a fifth of a short crawl.
    import_module("scrapy.core.downloader.contextfactory")
