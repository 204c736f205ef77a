"""Standard output, which holds a verb's result."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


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
