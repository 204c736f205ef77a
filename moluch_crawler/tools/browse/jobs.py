"""Runs the ordinary commands in subprocesses for the page, and stops them as Ctrl-C would.

Windows cannot send Ctrl-C to one process. So the page holds a file lock while a job may go on, and the subprocess
interrupts itself when it gets that lock. The system releases it if the page's process dies, so no job outlives it.
"""

import _thread
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import NamedTuple

from filelock import FileLock

from moluch_crawler.tools.processes import start_process

_SECONDS_TO_STOP = 30
_POLL_SECONDS = 0.2
_SHOWN_BYTES = 6_000
_URL_FILE = "{urls}"


class Step(NamedTuple):
    """Holds the arguments of one command, and the URLs that it reads from a file."""

    arguments: Sequence[str]
    urls: Sequence[str]

    @classmethod
    def crawl(cls, spider: str, urls: Sequence[str], arguments: Mapping[str, str]) -> "Step":
        pairs = {"seeds": _URL_FILE, **arguments}.items()
        return cls(
            ["crawl", spider, *(part for name, value in pairs for part in ("-a", f"{name}={value}"))], urls
        )

    @classmethod
    def download(cls, folder: Path, urls: Sequence[str]) -> "Step":
        return cls(["download", str(folder), "--all", f"--urls={_URL_FILE}"], urls)


class Job:
    """Runs commands one after another, from a thread of its own."""

    def __init__(self, steps: Sequence[Step], options: Sequence[str], environment: Mapping[str, str]) -> None:
        self.has_failed = False
        self.stopped_at: float | None = None
        self.output = ""
        """When the job has ended, this is the end of what each command printed."""
        self._options, self._environment = options, {**os.environ, **environment}
        self._scratch = TemporaryDirectory(prefix="moluch-browse-", ignore_cleanup_errors=True)
        self._permission = FileLock(Path(self._scratch.name, "lock"), thread_local=False)
        self._permission.acquire()
        self._thread = Thread(target=self._run, args=[steps], daemon=True)
        self._thread.start()

    @property
    def state(self) -> str:
        """Return running, stopping, stopped, failed or done."""
        if self.is_running:
            return "stopping" if self.stopped_at else "running"
        return "stopped" if self.stopped_at else "failed" if self.has_failed else "done"

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        """Ask the running command to stop, and start no further one."""
        if self.state == "running":
            self.stopped_at = time.monotonic()
            self._permission.release()

    def wait(self) -> None:
        while self.is_running:
            # On Windows, a wait with no timeout ignores Ctrl-C.
            self._thread.join(1)

    def _run(self, steps: Sequence[Step]) -> None:
        with self._scratch as folder:
            try:
                for step in steps:
                    if not self.stopped_at and self._run_step(step, Path(folder)):
                        self.has_failed = True
            except OSError as error:
                self.has_failed, self.output = True, f"{self.output}{error}"
            finally:
                self._permission.release()

    def _run_step(self, step: Step, folder: Path) -> int:
        urls, log = folder / "urls.txt", folder / "output.txt"
        urls.write_text("\n".join(step.urls), encoding="utf-8")
        arguments = [each.replace(f"={_URL_FILE}", f"={urls}") for each in step.arguments]
        arguments = [self._permission.lock_file, *arguments, *self._options]
        with log.open("w+b") as output:
            process = start_process(
                run_step,
                *arguments,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            while process.poll() is None:
                if self.stopped_at and time.monotonic() - self.stopped_at > _SECONDS_TO_STOP:
                    process.kill()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            output.seek(max(0, log.stat().st_size - _SHOWN_BYTES))
            self.output += output.read().decode("utf-8", "replace")
        return process.returncode


def run_step(lock_file: str, *arguments: str) -> None:
    """Run a command in the subprocess, until it ends or the page releases its lock."""
    from scrapy.cmdline import execute

    def interrupt_when_released() -> None:
        with suppress(OSError), FileLock(lock_file).acquire(poll_interval=_POLL_SECONDS):
            pass
        _thread.interrupt_main()

    # A process that was started in the background inherits an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Thread(target=interrupt_when_released, daemon=True).start()
    with suppress(KeyboardInterrupt):
        execute(["scrapy", *arguments])
