"""What every verb checks first. Scrapy would take a class in `commands/` for a verb."""

import argparse
import logging
import os
import sys
from difflib import get_close_matches

from scrapy.commands import ScrapyCommand
from scrapy.settings import BaseSettings

from moluch_crawler import settings as project_settings
from moluch_crawler.errors import WrongUsage
from moluch_crawler.terminal.console import say

_OURS = [name for name in vars(project_settings) if name.startswith("MOLUCH_")]
_LIKE_OURS = 0.85
"""The environment may hold a user's own MOLUCH_ variables, so only a near miss is refused there."""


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


def refuse_misspelt(settings: BaseSettings) -> None:
    """A misspelt MOLUCH_DATA_DIR would harvest into the wrong folder, or export from it."""
    given = [name for name in map(str, settings) if name.upper().startswith("MOLUCH")]
    near = [name for name in os.environ if get_close_matches(name.upper(), _OURS, cutoff=_LIKE_OURS)]
    for name in (*given, *near):
        if name not in (*_OURS, "MOLUCH_LOOK_ONLY"):
            close = get_close_matches(name.upper(), _OURS, n=1)
            where = "" if name in given else ", which the environment names"
            hint = f" Did you mean {close[0]}?" if close else ""
            raise WrongUsage(f"There is no setting {name}{where}.{hint} Ours are: {', '.join(_OURS)}.")
