"""Turns errors and signals into exit statuses, and refuses misspelt settings."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from types import FrameType
from typing import TYPE_CHECKING

from moluch_crawler import settings as project_settings
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.utils.console import ignoring_closed_pipe, say, write_utf8

if TYPE_CHECKING:
    from scrapy.crawler import CrawlerProcessBase

_INTERRUPTED, _TERMINATED = 130, 143
_stop_signals: list[int] = []
"""These are the signals that this process has received and handled by stopping cleanly."""

_OWN_SETTINGS = [name for name in vars(project_settings) if name.startswith("MOLUCH_")]
_NEAR_MISS = 0.85
"""The environment may hold a user's own MOLUCH_ variables, so only a near miss is refused there."""


def exit_status(work: Callable[[], bool | None]) -> int:
    """Run a command's work and return its exit status. The work returns False for a failure that it has reported."""
    write_utf8()
    outcome = None
    try:
        with ignoring_closed_pipe():
            outcome = work()
            sys.stdout.flush()
    except MoluchError as error:
        return unless_signalled(report_error(error))
    except KeyboardInterrupt:
        say("Interrupted.", logging.ERROR)
        return unless_signalled(_INTERRUPTED)
    return unless_signalled(1 if outcome is False else 0)


def unless_signalled(status: int) -> int:
    """Return the status, or the shell's status for the signal that stopped the command."""
    if not _stop_signals:
        return status
    return _TERMINATED if _stop_signals[0] == signal.SIGTERM else _INTERRUPTED


def record_stop_signals(process: "CrawlerProcessBase") -> None:
    """Record the signal that makes Scrapy stop, which Scrapy itself only logs."""
    shut_down = process._signal_shutdown

    def record(signum: int, frame: FrameType | None) -> None:
        _stop_signals.append(signum)
        shut_down(signum, frame)

    process._signal_shutdown = record  # type: ignore[assignment,method-assign]


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    """Make SIGTERM unwind the block as Ctrl-C does, so that its temporary files are removed."""

    def interrupt(signum: int, frame: FrameType | None) -> None:
        _stop_signals.append(signum)
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def report_error(error: MoluchError) -> int:
    """Print the error in one line, and return its exit status."""
    heading, status = ("Wrong usage", 2) if isinstance(error, WrongUsage) else ("Failed", 1)
    say(f"{heading}: {error}", logging.ERROR)
    return status


def refuse_misspelt(settings: Iterable[object]) -> None:
    """Raise WrongUsage for an unknown MOLUCH_ setting: a misspelt MOLUCH_DATA_DIR would select the wrong folder."""
    named = [name for name in map(str, settings) if name.upper().startswith("MOLUCH")]
    near = [name for name in os.environ if get_close_matches(name.upper(), _OWN_SETTINGS, cutoff=_NEAR_MISS)]
    for name in (*named, *near):
        if name not in (*_OWN_SETTINGS, "MOLUCH_LOOK_ONLY"):
            close = get_close_matches(name.upper(), _OWN_SETTINGS, n=1)
            where = "" if name in named else ", which the environment names"
            hint = f" Did you mean {close[0]}?" if close else ""
            raise WrongUsage(
                f"There is no setting {name}{where}.{hint} The settings are: {', '.join(_OWN_SETTINGS)}."
            )
