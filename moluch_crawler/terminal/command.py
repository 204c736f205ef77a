"""What every verb checks first. Scrapy would take a class in `commands/` for a verb."""

import argparse
import gc
import logging
import sys
from importlib import import_module

from scrapy.commands import ScrapyCommand

from moluch_crawler.errors import WrongUsage
from moluch_crawler.terminal.console import say
from moluch_crawler.terminal.spelling import refuse_misspelt


class CheckedCommand(ScrapyCommand):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        try:
            refuse_misspelt(self.settings)
        except WrongUsage as error:
            say(f"Wrong usage: {error}", logging.ERROR)
            sys.exit(2)
        # Pages are fetched through Twisted, and the choice changes nothing else that a command does.
        self.settings.set("TWISTED_REACTOR_ENABLED", True, "cmdline")
        if self.requires_crawler_process:
            _prepare_to_crawl()


def _prepare_to_crawl() -> None:
    # Most of what the imports make stays, so the collector would walk it in vain.
    gc.set_threshold(20_000, 20, 20)
    # This import calls `inspect.stack()`, whose cost is the depth of the imports times the modules loaded.
    # Left until a component needs it, it takes a fifth of a short crawl.
    import_module("scrapy.core.downloader.contextfactory")
