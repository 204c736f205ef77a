"""Words for the user, on standard error. They are no log records: Scrapy's log level does not hide them."""

import logging
import sys
from contextlib import suppress

from moluch_crawler.terminal.printable import printable
from moluch_crawler.terminal.program import as_typed
from moluch_crawler.text.credentials import masked


def say(text: str, level: int = logging.INFO) -> None:
    """Also writes to the log file, if there is one: under Scrapyd that is all that a user reads."""
    # Reasons quote pages and headers, which must not steer the terminal.
    text = "\n".join(map(printable, text.split("\n")))
    text = without_passwords(as_typed(text))
    # Where Scrapy is not loaded, it has no log.
    scrapys_log = sys.modules.get("scrapy.utils.log")
    handler = scrapys_log.get_scrapy_root_handler() if scrapys_log else None
    if isinstance(handler, logging.FileHandler):
        handler.handle(logging.LogRecord("moluch_crawler", level, "", 0, text, None, None))
    if level > logging.INFO or not isinstance(handler, logging.NullHandler):
        # A closed pipe or a full disk under standard error is no reason to lose a harvest.
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)


def without_passwords(text: str) -> str:
    return masked(text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60:02} min"
