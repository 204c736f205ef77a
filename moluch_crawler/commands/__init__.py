"""One thin file a verb. Scrapy imports them all for any command, so each imports its work only when it runs."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.terminal.console import say

if TYPE_CHECKING:
    from scrapy.commands import ScrapyCommand
    from scrapy.settings import Settings

LOOK_ONLY = {"MOLUCH_LOOK_ONLY": True}
"""Default settings for a command that runs a spider, and must leave the collection alone."""


class _Exiting(Protocol):
    exitcode: int


@contextmanager
def reporting_errors(command: _Exiting) -> Iterator[None]:
    """Our errors become one line and an exit status, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        yield
        sys.stdout.flush()
    except MoluchError as error:
        say(f"{'Wrong usage' if isinstance(error, WrongUsage) else 'Failed'}: {error}", logging.ERROR)
        command.exitcode = 2 if isinstance(error, WrongUsage) else 1
    except KeyboardInterrupt:
        say("Interrupted.", logging.ERROR)
        command.exitcode = 1
    except BrokenPipeError:
        # `| head` has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def settings_of(command: "ScrapyCommand") -> "Settings":
    assert command.settings is not None
    return command.settings


def refuse_unknown(arguments: list[str]) -> None:
    """Scrapy passes a misspelt option on as if it were an argument."""
    if arguments:
        raise WrongUsage(f"{arguments[0]!r} is not understood here. --help lists the options.")


def refuse_all_but_a_spider(arguments: list[str]) -> None:
    if arguments[1:] and "=" in arguments[1]:
        raise WrongUsage(f"Write -a before each argument: -a {arguments[1]}")
    refuse_unknown(arguments[1:])
