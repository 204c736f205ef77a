"""Progress of a long job, on standard error: a bar on a terminal, and elsewhere a plain line now and then."""

import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

from moluch_crawler.terminal.console import duration, say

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
