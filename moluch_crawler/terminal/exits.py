"""How a verb ends: 0 if it did its job, 1 if it failed, 2 for wrong usage. Our errors leave no traceback."""

import logging
import sys
from collections.abc import Callable

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.terminal.console import say
from moluch_crawler.terminal.output import until_the_reader_leaves, write_utf8


def exit_status(work: Callable[[], bool | None]) -> int:
    """Does the work, which returns False for a failure that it has already told of."""
    write_utf8()
    outcome = None
    try:
        with until_the_reader_leaves():
            outcome = work()
            sys.stdout.flush()
    except MoluchError as error:
        return tell(error)
    except KeyboardInterrupt:
        say("Interrupted.", logging.ERROR)
        return 1
    return 1 if outcome is False else 0


def tell(error: MoluchError) -> int:
    """Says it in one line, and returns its exit status."""
    heading, status = ("Wrong usage", 2) if isinstance(error, WrongUsage) else ("Failed", 1)
    say(f"{heading}: {error}", logging.ERROR)
    return status
