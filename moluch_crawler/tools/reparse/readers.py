"""Shares the reading of WARC files among the cores. This imports little, so that the workers can start early."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeVar

from moluch_crawler.store.warc.reader import WarcFile
from moluch_crawler.utils.console import say
from moluch_crawler.utils.workers import NO_POOL, cores, start_pool

BYTES_FOR_A_WORKER = 3 * 2**20
"""Fewer bytes than this are read faster than a worker process starts."""
_JOBS_AHEAD = 3

_T = TypeVar("_T")


class Readers:
    """Starts as many worker processes as the files are worth, which may be none. `close` ends them."""

    def __init__(self, files: Sequence[WarcFile]) -> None:
        self._workers = min(cores() - 1, sum(file.size for file in files) // BYTES_FOR_A_WORKER)
        self._pool: ProcessPoolExecutor | None = None
        if self._workers:
            try:
                self._pool = start_pool(self._workers, f"{__package__}.archives")
            except NO_POOL:
                say("No worker process can start, so this one reads the files alone.")

    def results(self, jobs: Iterable[Callable[[], _T]]) -> Iterator[_T]:
        """Yield each job's result in order, with the workers a few jobs ahead. Stop early if there are no workers.

        Rather than wait for a worker, this process does a later job itself, and so needs no worker for its own core.
        """
        waiting = deque(jobs)
        started: deque[Future[_T]] = deque()
        try:
            while self._pool and (waiting or started):
                unfinished = sum(not each.done() for each in started)
                has_room = waiting and len(started) < _JOBS_AHEAD * (self._workers + 1)
                if has_room and unfinished < min(_JOBS_AHEAD * self._workers, len(waiting)):
                    started.append(self._pool.submit(waiting.popleft()))
                elif has_room and not (started and started[0].done()):
                    started.append(Future())
                    started[-1].set_result(waiting.popleft()())
                else:
                    yield started.popleft().result()
        except NO_POOL:
            say("A worker process failed, so this one reads the rest alone.")

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
