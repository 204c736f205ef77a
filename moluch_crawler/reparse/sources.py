"""A folder's WARC files, read on all cores, in the order in which they were written."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from moluch_crawler.console import say
from moluch_crawler.errors import MoluchError
from moluch_crawler.progress_bar import track
from moluch_crawler.ranges import Ranges
from moluch_crawler.reparse.readings import Batch, Rules, read_span
from moluch_crawler.warc.reader import Span, warcinfo_of

SPAN_BYTES = 2**20
SPANS_FOR_A_WORKER = 3
"""Less than this is read before a new process has started."""
_MOST_WORKERS = 61  # Windows allows no more.

_Job = tuple[Span, Rules]


@dataclass(frozen=True, slots=True)
class WarcFile:
    path: Path
    size: int
    is_journal: bool
    years: Ranges | None
    full_text: bool


def warc_files(folder: Path) -> list[WarcFile]:
    """Oldest first: a name begins with the time of its run."""
    with _explaining_errors():
        # macOS leaves a `._` file beside each one that it copies to another kind of disk.
        return [_describe(path) for path in sorted(folder.glob("[!.]*.warc.gz"))]


def _describe(path: Path) -> WarcFile:
    info = warcinfo_of(path)
    is_journal = info["spider"] == "moluch" if "spider" in info else "-moluch-" in path.name
    years = Ranges.of_years(info["years"]) if info.get("years") else None
    return WarcFile(path, path.stat().st_size, is_journal, years, info.get("full-text") == "1")


def read_all(files: Sequence[WarcFile], *, full_text: bool, max_body_bytes: int) -> Generator[Batch]:
    """Close it, if you leave early: that ends the workers."""
    jobs = [
        (
            Span(file.path, start, min(start + SPAN_BYTES, file.size)),
            Rules(file.is_journal, file.years, full_text, max_body_bytes),
        )
        for file in files
        for start in range(0, file.size, SPAN_BYTES)
    ]
    workers = min(_cores(), sum(file.size for file in files) // (SPANS_FOR_A_WORKER * SPAN_BYTES))
    position = 0
    with _explaining_errors(), closing(_read_ahead(jobs, workers)) as guesses:
        for span, rules in track(jobs, len(jobs), "Reading WARC files"):
            batch = next(guesses, None)
            position = position if span.start else 0
            if batch is None or batch.first != position:
                batch = read_span(Span(span.path, position, span.end), rules, is_aligned=True)
            position = batch.next
            yield batch


def _read_ahead(jobs: Sequence[_Job], workers: int) -> Generator[Batch]:
    """Each job's batch, with only a few waiting in memory. It ends early where no pool is to be had."""
    if workers < 2:
        return
    waiting = iter(jobs)
    running: deque[Future[Batch]] = deque()
    pool = None
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _serve_parent)
        while True:
            for span, rules in islice(waiting, 3 * workers - len(running)):
                running.append(pool.submit(read_span, span, rules, span.start == 0))
            if not running:
                return
            yield running.popleft().result()
    except (BrokenProcessPool, NotImplementedError, OSError):
        say("A worker process failed, so this one reads the rest alone.")
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker would wait for ever for a parent that was killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MOST_WORKERS)


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MoluchError(
            f"Cannot read {error.filename or 'a WARC file'}: {error.strerror or error}. "
            "Check its permissions and the disk, or move it out of the folder."
        ) from error
