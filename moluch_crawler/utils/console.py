"""Writes messages, results and progress bars to the console."""

import errno
import io
import logging
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, TypeVar

from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.values import json_text

INSTALLED = "moluch-crawler"

# Only where a command begins: a folder may be called "my scrapy projects".
_COMMAND = re.compile(r"(^ *|`|: +)scrapy(?= [a-z])", re.MULTILINE)


def as_typed(text: str) -> str:
    """Advice such as "run `scrapy status`" would fail outside the checkout."""
    return _COMMAND.sub(rf"\1{INSTALLED}", text) if os.environ.get("SCRAPY_PROGRAM") == INSTALLED else text


def call_it_installed() -> None:
    # In the environment, so that the jobs of `serve` know it too.
    os.environ["SCRAPY_PROGRAM"] = INSTALLED


# Control characters, line breaks, and the marks that turn text around.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line of the same length, which cannot steer the terminal."""
    return _STEERING.sub(" ", text)


def printable_json(value: object) -> str:
    """One line of JSON that reads back as `value`, and cannot steer the terminal."""
    return _STEERING.sub(lambda match: f"\\u{ord(match[0]):04x}", json_text(value))


def write_utf8() -> None:
    """Whatever the locale, and on standard error too."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


@contextmanager
def until_the_reader_leaves() -> Iterator[None]:
    _translate_closed_pipe_error()
    try:
        yield
    except BrokenPipeError:
        # `| head` has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _translate_closed_pipe_error() -> None:
    """Make standard output raise BrokenPipeError where Windows reports a closed pipe as EINVAL.

    Catching EINVAL around a whole command would also hide failures that have nothing to do with the pipe.
    """
    buffer = getattr(sys.stdout, "buffer", None)
    raw = getattr(buffer, "raw", buffer)
    if not isinstance(raw, io.FileIO) or "write" in vars(raw):
        return
    write_bytes = raw.write

    def write(data: Any) -> int:
        try:
            return write_bytes(data)
        except OSError as error:
            if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(raw.fileno()).st_mode):
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise

    vars(raw)["write"] = write


def print_lines(*lines: str) -> None:
    """For a verb that has more to do: a closed pipe must not cost it a file, or turn its failure into exit 0."""
    with until_the_reader_leaves():
        for line in lines:
            print(line)
        sys.stdout.flush()


def say(text: str, level: int = logging.INFO) -> None:
    """Also writes to the log file, if there is one: under Scrapyd that is all that a user reads."""
    # Reasons quote pages and headers, which must not steer the terminal.
    text = "\n".join(map(printable, text.split("\n")))
    text = masked(as_typed(text))
    # Where Scrapy is not loaded, it has no log.
    scrapys_log = sys.modules.get("scrapy.utils.log")
    handler = scrapys_log.get_scrapy_root_handler() if scrapys_log else None
    if isinstance(handler, logging.FileHandler):
        handler.handle(logging.LogRecord("moluch_crawler", level, "", 0, text, None, None))
    if level > logging.INFO or not isinstance(handler, logging.NullHandler):
        # A closed pipe or a full disk under standard error is no reason to lose a harvest.
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60:02} min"


_Item = TypeVar("_Item")

_SECONDS_TO_BAR = 1.0
_SECONDS_BETWEEN_LINES = 10.0


def track(iterable: Iterable[_Item], total: int | None, label: str) -> Iterator[_Item]:
    """Yields the items of `iterable`. A short job shows nothing, and a finished bar leaves no trace."""
    show = _with_bar if sys.stderr.isatty() else _with_lines
    return show(iter(iterable), total, label)


def _with_lines(items: Iterator[_Item], total: int | None, label: str) -> Iterator[_Item]:
    started = said = monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := monotonic()) - said < _SECONDS_BETWEEN_LINES:
            continue
        said = now
        if total and done <= total:
            left = duration((now - started) / done * (total - done))
            say(f"{label}: {done:,} of {total:,} ({100 * done // total}%), about {left} left")
        else:
            say(f"{label}: {done:,}")


def _with_bar(items: Iterator[_Item], total: int | None, label: str) -> Iterator[_Item]:
    started = monotonic()
    done = 0
    for item in items:
        yield item
        done += 1
        if monotonic() - started >= _SECONDS_TO_BAR:
            break
    else:
        return

    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(separator=" of "),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    with bar:
        task = bar.add_task(label, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
