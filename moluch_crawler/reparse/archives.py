"""A folder's WARC files, read on all cores, in the order in which they were written."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from moluch_crawler.errors import MoluchError
from moluch_crawler.reparse.readings import Batch, Rules, read_span
from moluch_crawler.sources.contract import Options
from moluch_crawler.sources.pool import NO_POOL, cores, start_pool
from moluch_crawler.sources.registry import Registry
from moluch_crawler.terminal.console import say
from moluch_crawler.terminal.progress_bar import track
from moluch_crawler.text.credentials import masks_of_urls
from moluch_crawler.values.ranges import Ranges
from moluch_crawler.warc.reader import RunInfo, Span, warcinfo_of

SPAN_BYTES = 2**20
SPANS_FOR_A_WORKER = 3
"""Fewer are read in less time than a process takes to start."""

_Job = tuple[Span, Rules]


@dataclass(frozen=True, slots=True)
class WarcFile:
    path: Path
    size: int
    info: RunInfo


def warc_files(folder: Path) -> list[WarcFile]:
    """Oldest first: a name begins with the time of its run."""
    with _explaining_errors():
        # macOS leaves a `._` file beside each one that it copies to another kind of disk.
        return [_describe(path) for path in sorted(folder.glob("[!.]*.warc.gz"))]


def _describe(path: Path) -> WarcFile:
    return WarcFile(path, path.stat().st_size, RunInfo.of_fields(warcinfo_of(path), path.name))


def read_all(
    files: Sequence[WarcFile],
    registry: Registry,
    options: Options,
    max_body_bytes: int,
    start_urls: Sequence[str] = (),
) -> Generator[Batch]:
    """Close it, if you leave early: that ends the workers. The files of a spider's own callbacks are left out."""
    jobs: list[_Job] = []
    unmasked = {mask: value for value, mask in masks_of_urls(start_urls).items()}
    for file in files:
        info = file.info
        if (source := registry.source_of_run(info.spider, info.source)).reads_pages:
            years = Ranges.of_years(info.years) if info.years else None
            rules = Rules(source, replace(options, wants_links=False), years, max_body_bytes, unmasked)
            starts = range(0, file.size, SPAN_BYTES)
            jobs += [(Span(file.path, start, min(start + SPAN_BYTES, file.size)), rules) for start in starts]
    workers = min(cores(), sum(file.size for file in files) // (SPANS_FOR_A_WORKER * SPAN_BYTES))
    position = 0
    with _explaining_errors(), closing(_read_ahead(jobs, workers)) as guesses:
        for span, rules in track(jobs, len(jobs), "Reading WARC files"):
            batch = next(guesses, None)
            position = position if span.start else 0
            # A worker has to guess where its span's first record begins. The span before tells the truth.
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
        pool = start_pool(workers)
        while True:
            for span, rules in islice(waiting, 3 * workers - len(running)):
                running.append(pool.submit(read_span, span, rules, span.start == 0))
            if not running:
                return
            yield running.popleft().result()
    except NO_POOL:
        say("A worker process failed, so this one reads the rest alone.")
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MoluchError(
            f"Cannot read {error.filename or 'a WARC file'}: {error.strerror or error}. "
            "Check its permissions and the disk, or move it out of the folder."
        ) from error
