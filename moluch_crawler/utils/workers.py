"""Worker processes that read pages."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

NO_POOL = (BrokenProcessPool, NotImplementedError, OSError)
"""A worker died, or this machine starts none. The caller then reads alone."""
_MOST_WORKERS = 61  # Windows allows no more.


def cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MOST_WORKERS)


def start_pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _serve_parent)


def _serve_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker would wait for ever for a parent that was killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(20_000)
