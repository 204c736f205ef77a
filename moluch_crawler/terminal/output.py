"""Standard output, which holds a verb's result."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def write_utf8() -> None:
    """Whatever the locale, and on standard error too."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


@contextmanager
def until_the_reader_leaves() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # `| head` has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_lines(*lines: str) -> None:
    """For a verb that has more to do: a closed pipe must not cost it a file, or turn its failure into exit 0."""
    with until_the_reader_leaves():
        for line in lines:
            print(line)
        sys.stdout.flush()
