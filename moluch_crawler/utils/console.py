"""Writes messages, results and progress bars to the console."""

import errno
import io
import logging
import os
import re
import shutil
import stat
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, TextIO, TypeVar

from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.values import json_text

INSTALLED = "moluch-crawler"

# This matches only where a command begins, since a folder may be called "my scrapy projects".
_COMMAND = re.compile(r"(^ *|`|: +)scrapy(?= [a-z])", re.MULTILINE)

# These are control characters, line breaks, and the marks that change the direction of text.
_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

# These stay on one line, so that they can be copied: code in backticks, and an option with its value.
_UNBROKEN = r"`[^`]*`|(?<!\S)(?:-[asd] \S+|\[-[^]]*\])"
_COMMAND_TO_END = rf"(?:^ *|(?<=: ))(?:scrapy|{INSTALLED}|curl) [a-z].*"
# A row of a table, or a term with its meaning, continues under its last column.
_BEFORE_LAST_COLUMN = re.compile(r".{,38}  (?=\S)")
_FIRST_SENTENCE = re.compile(r"(?:«[^«»]*»|(?!\. [A-Z`]).)*", re.DOTALL)

_Item = TypeVar("_Item")

_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 10.0


def as_typed(text: str) -> str:
    """Replace `scrapy` in advice with the installed program's name, if that is how the user started it.

    Advice such as "run `scrapy status`" would fail outside the checkout.
    """
    return _COMMAND.sub(rf"\1{INSTALLED}", text) if os.environ.get("SCRAPY_PROGRAM") == INSTALLED else text


def use_installed_name() -> None:
    """Record that the user started the installed program, and not `scrapy`."""
    # It goes in the environment so that the jobs of `serve` know it too.
    os.environ["SCRAPY_PROGRAM"] = INSTALLED


def printable(text: str) -> str:
    """Replace line breaks and characters that control the terminal with spaces, which keeps the text's length."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def printable_json(value: object) -> str:
    """Return the value as one line of JSON, with the characters that control the terminal escaped."""
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", json_text(value))


def wrapped(text: str, width: int, *, whole_commands: bool = True) -> str:
    """Break each long line between words. A URL, a path or a command that is too long stays whole."""
    unbroken = re.compile(f"{_COMMAND_TO_END}|{_UNBROKEN}" if whole_commands else _UNBROKEN)

    def fill(line: str) -> str:
        indent = " " * (columns.end() if (columns := _BEFORE_LAST_COLUMN.match(line)) else 0)
        glued = unbroken.sub(lambda match: match[0].replace(" ", "\0"), line)
        lines = textwrap.wrap(
            glued, max(width, 20), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(lines).replace("\0", " ")

    return "\n".join(line if len(line) <= width else fill(line) for line in text.split("\n"))


def fitted(text: str, stream: TextIO | None = None) -> str:
    """Wrap text for the terminal, if that is where the stream leads. The default is standard output.

    In a file or a pipe each message stays on one line, for programs such as grep.
    """
    return wrapped(text, shutil.get_terminal_size().columns) if (stream or sys.stdout).isatty() else text


def write_utf8() -> None:
    """Make standard output and standard error use UTF-8, whatever the locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


@contextmanager
def ignoring_closed_pipe() -> Iterator[None]:
    """End the block quietly if the program that reads standard output closes the pipe."""
    _translate_closed_pipe_error()
    try:
        yield
    except BrokenPipeError:
        # A program such as `head` has stopped reading. Python would complain again when it flushes at exit.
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
    """Print lines for a command that has more to do, so that a closed pipe neither ends it nor hides its failure."""
    with ignoring_closed_pipe():
        for line in lines:
            print(line)
        sys.stdout.flush()


def print_text(*lines: str) -> None:
    """Print lines for a person to read, as `print_lines` does, but wrapped to fit a terminal."""
    print_lines(*map(fitted, lines))


def say(text: str, level: int = logging.INFO) -> None:
    """Print a message on standard error, and write it to the log file, which is all that a Scrapyd user reads."""
    # Reasons quote pages and headers, which must not control the terminal.
    text = "\n".join(map(printable, text.split("\n")))
    text = masked(as_typed(text))
    # Commands that do not import Scrapy have no log.
    scrapy_log = sys.modules.get("scrapy.utils.log")
    handler = scrapy_log.get_scrapy_root_handler() if scrapy_log else None
    if isinstance(handler, logging.FileHandler):
        handler.handle(logging.LogRecord("moluch_crawler", level, "", 0, text, None, None))
    if level > logging.INFO or not isinstance(handler, logging.NullHandler):
        # A closed pipe or a full disk under standard error is no reason to lose a harvest.
        with suppress(OSError):
            print(fitted(text, sys.stderr), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    """Print a warning, as `say` prints a message."""
    say(as_warning(text), logging.WARNING)


def as_warning(text: str) -> str:
    """Return the text with the word that begins every warning."""
    return f"Warning: {text.removeprefix('Warning: ')}"


def clipped(text: str, length: int) -> str:
    """Cut a text that is too long between words, and end it with «…». A very long word is cut in the middle."""
    if len(text) <= length:
        return text
    whole_words = text[:length].rpartition(" ")[0].rstrip(" ,;:.")
    return f"{whole_words if len(whole_words) > length / 2 else text[: length - 1]}…"


def first_lines(lines: Sequence[str], most: int, hint: str = "", total: int | None = None) -> list[str]:
    """Return at most `most` lines of a list, and then a line that counts the rest and ends with `hint`."""
    shown = list(lines[:most])
    more = (total or len(lines)) - len(shown)
    return [*shown, f"  and {more:,} more{hint}"] if more > 0 else shown


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 article" or "2,035 articles"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_sentence(message: str) -> str:
    """Return what a message reports, without the advice that follows. A title in «» may have full stops."""
    return next(_FIRST_SENTENCE.finditer(message))[0].rstrip(" .")


def such_as(number: int) -> str:
    """Return what stands between a count and its example, which is a colon if there is only one."""
    return ":" if number == 1 else ", such as"


def duration(seconds: float) -> str:
    """Return a length of time for a message, such as "40 s", "12 min" or "2 h 05 min"."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60:02} min"


def track(iterable: Iterable[_Item], total: int | None, label: str) -> Iterator[_Item]:
    """Yield the items while showing progress. A short job shows nothing, and a finished bar is erased."""
    show = _with_bar if sys.stderr.isatty() else _with_lines
    return show(iter(iterable), total, label)


def _with_lines(items: Iterator[_Item], total: int | None, label: str) -> Iterator[_Item]:
    started = last_line_at = monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := monotonic()) - last_line_at < _SECONDS_BETWEEN_LINES:
            continue
        last_line_at = now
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
        if monotonic() - started >= _SECONDS_BEFORE_BAR:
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
