"""Runs the real commands, as real processes, on a data folder of the test's own."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select, text

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import hosts, metadata
from moluch_crawler.utils.files import DataFolder
from tests.support.forks import Fork
from tests.support.shared import ROOT

FAST = {"DOWNLOAD_DELAY": 0, "RETRY_TIMES": 1}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def last_line(self):
        return self.err.strip().splitlines()[-1]

    def exits(self, code):
        assert self.code == code, self.err
        assert "Traceback" not in self.err, self.err
        return self


class Process:
    def __init__(self, command, folder, **options):
        self._out, self._err = folder / "out.txt", folder / "err.txt"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                command, stdout=out, stderr=err, stdin=subprocess.DEVNULL, **options
            )

    @property
    def out(self):
        return self._out.read_text(encoding="utf-8", errors="replace")

    @property
    def err(self):
        return self._err.read_text(encoding="utf-8", errors="replace")

    def wait(self, timeout=180):
        return Result(self.popen.wait(timeout), self._out.read_text(encoding="utf-8"), self.err)

    def kill(self):
        self.popen.kill()
        return self.wait()


class ForkedProcess(Process):
    def __init__(self, server, arguments, folder, environment, cwd):
        self._out, self._err = folder / "out.txt", folder / "err.txt"
        self._out.touch()
        self._err.touch()
        self.popen = Fork(server, arguments, self._out, self._err, environment, cwd)


class Workspace:
    """In `crawl` and `start_crawl`, a keyword in capitals is a setting (-s), and any other an argument (-a).

    `run`, `crawl` and `start_crawl` fork where they can. `start` and `fresh=True` start Python anew.
    """

    fork_server = None
    """Set for the length of a test session."""

    def __init__(self, path):
        self.path = Path(path)
        self.data = self.path / "data"
        self.cwd = ROOT
        self.settings = {}
        """For every command, such as MOLUCH_DATABASE."""
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.kill()

    def start(self, verb, *arguments, env=None, fresh=True, **popen_options):
        folder = self.path / "output" / str(len(self._processes))
        folder.mkdir(parents=True)
        settings = [
            f"--set={name}={value}" for name, value in {"MOLUCH_DATA_DIR": self.data, **self.settings}.items()
        ]
        typed, environment = [verb, *settings, *map(str, arguments)], os.environ | (env or {})
        forks = None if fresh or any(popen_options.values()) else self.fork_server
        if forks and forks.can_run_with(environment):
            process = ForkedProcess(forks, typed, folder, environment, self.cwd)
        else:
            command = [sys.executable, "-m", "scrapy", *typed]
            process = Process(command, folder, cwd=self.cwd, env=environment, **popen_options)
        self._processes.append(process)
        return process

    def run(self, verb, *arguments, fresh=False, **options):
        return self.start(verb, *arguments, fresh=fresh, **options).wait()

    def start_crawl(self, start, *options, spider="moluch", env=None, fresh=False, preexec_fn=None, **values):
        """`start` is a test site's server, an address, or None if `seeds` is given."""
        if start is not None:
            values = {"start_url": getattr(start, "start_url", start)} | values
        assert values.keys() & {"start_url", "seeds"}, "the default start address is the live site"
        pairs = [
            part
            for name, value in (FAST | values).items()
            if value is not None
            for part in ("-s" if name.isupper() else "-a", f"{name}={value}")
        ]
        return self.start("crawl", spider, *pairs, *options, env=env, fresh=fresh, preexec_fn=preexec_fn)

    def crawl(self, start, *options, **values):
        return self.start_crawl(start, *options, **values).wait()

    def query(self, sql):
        with self._database() as database:
            return [tuple(row) for row in database.rows(text(sql))]

    def change(self, sql):
        with self._database() as database:
            database.change(text(sql))

    def contents(self):
        """Return the rows of every table but the rate limit's, which each request changes."""
        with self._database() as database:
            return {
                each.name: database.rows(select(each)) for each in metadata.sorted_tables if each is not hosts
            }

    def _database(self):
        return Database(DataFolder.at(self.data, self.settings.get("MOLUCH_DATABASE")).database)

    def records(self):
        """articles.jsonl, in the form that `comparable` gives."""
        return comparable(read_jsonl(self.data / "articles.jsonl"))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def comparable(records):
    """By address, and without the time of the fetch."""
    timeless = ({name: value for name, value in record.items() if name != "fetched_at"} for record in records)
    return sorted(timeless, key=lambda record: record["url"])


def wait_until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
