"""Starts the worker processes that parse pages."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module

NO_POOL = (BrokenProcessPool, NotImplementedError, OSError)
"""These errors mean that a worker died or cannot be started. The caller then does the work itself."""
_MAX_WORKERS = 61  # Windows allows no more.


def cores() -> int:
    """Return the number of processor cores that this process may use."""
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MAX_WORKERS)


def start_pool(workers: int, module: str) -> ProcessPoolExecutor:
    """Start worker processes, which import `module` at once, and exit when this process does."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _set_up_worker, (module,))
    # The pool starts a process only when it has a job for it.
    for _ in range(workers):
        pool.submit(int)
    return pool


def _set_up_worker(module: str) -> None:
    """Leave Ctrl-C to the parent, exit if the parent is killed, and import the module."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.set_threshold(20_000)
    import_module(module)
    gc.freeze()
