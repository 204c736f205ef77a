"""Times whole processes, and serves the test site from one of its own."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
UNTHROTTLED = [
    "-s",
    "DOWNLOAD_DELAY=0",
    "-s",
    "CONCURRENT_REQUESTS=16",
    "-s",
    "CONCURRENT_REQUESTS_PER_DOMAIN=16",
]
_SAMPLE_SECONDS = 0.1


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """Resident memory of the process and its children together, sampled ten times a second."""
    err: str


def measure(command):
    with tempfile.TemporaryFile() as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command], cwd=ROOT, stdout=subprocess.DEVNULL, stderr=err
        )
        peak, cpu = 0, {}
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        err.seek(0)
        text = err.read().decode("utf-8", "replace")
    if process.returncode:
        sys.exit(f"{command} exited {process.returncode}:\n{text}")
    return Measured(seconds, sum(cpu.values()), peak / 1e6, text)


def scrapy(command, folder, *arguments):
    return [sys.executable, "-m", "scrapy", command, *arguments, "-s", f"MOLUCH_DATA_DIR={folder}"]


def crawl(start_url, folder, *arguments):
    return scrapy("crawl", folder, "moluch", "-a", f"start_url={start_url}", *UNTHROTTLED, *arguments)


@contextmanager
def running_site(*options, hosts=1):
    """Gives a start address for each host."""
    command = [sys.executable, "-m", "tests.testsite", *map(str, options)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield [server.stdout.readline().strip() for _ in range(hosts)]
        finally:
            server.kill()


def spread(values, digits=0):
    """The median, with the lowest and the highest."""
    return f"{statistics.median(values):,.{digits}f} ({min(values):,.{digits}f}–{max(values):,.{digits}f})"


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
