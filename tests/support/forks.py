"""Starts `python -m scrapy …` as a fork of a process that has done the imports, which are most of a short run.

The fork is a process like any other, with its own reactor, signals, output and exit status.
"""

import gc
import json
import os
import pkgutil
import re
import runpy
import signal
import subprocess
import sys
import threading
import time
from importlib import import_module

from tests.support.shared import ROOT

# Any other variable may have been read by an import, such as PYTHONPATH or SSL_CERT_FILE.
_READ_AFTER_THE_FORK = re.compile(r"MOLUCH_\w+|(?i:\w+_proxy)|NETWORK_GUARD_LOG|PYTEST_CURRENT_TEST")
# Few runs need these, and their libraries start threads, which a fork would lack.
_NOT_LOADED = re.compile(r"\.(__main__|arrow|compare|parquet|report|service|topical)")
_LIBRARIES = ("alembic.migration", "alembic.operations", "scrapy.cmdline", "sqlalchemy.dialects.postgresql")


class ForkServer:
    def __init__(self):
        self._environment = _fixed_part(os.environ)
        self._server = None
        self._turn = threading.Lock()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self._server:
            self._server.communicate()

    def can_run_with(self, environment):
        # Windows has no fork, and the libraries of macOS do not survive one.
        return sys.platform == "linux" and _fixed_part(environment) == self._environment

    def ask(self, **request):
        with self._turn:
            self._server = self._server or subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=ROOT,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
            print(json.dumps(request), file=self._server.stdin, flush=True)
            return json.loads(self._server.stdout.readline())


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, server, arguments, out, err, environment, cwd):
        self._server, self.args, self.returncode = server, arguments, None
        self.pid = server.ask(
            arguments=arguments, out=str(out), err=str(err), environment=environment, cwd=str(cwd)
        )

    def poll(self):
        if self.returncode is None:
            self.returncode = self._server.ask(poll=self.pid)
        return self.returncode

    def wait(self, timeout):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.02)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _fixed_part(environment):
    return {name: value for name, value in environment.items() if not _READ_AFTER_THE_FORK.fullmatch(name)}


def _load():
    from scrapy.settings import default_settings

    import moluch_crawler

    ours = [each.name for each in pkgutil.walk_packages(moluch_crawler.__path__, "moluch_crawler.")]
    kinds = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
    scrapys = [path.rpartition(".")[0] for kind in kinds for path in vars(default_settings)[f"{kind}_BASE"]]
    for name in (*_LIBRARIES, *scrapys, *ours):
        if not _NOT_LOADED.search(name):
            import_module(name)
    # They read the environment, so each fork imports them anew.
    del sys.modules["moluch_crawler.settings"], moluch_crawler.settings
    assert "twisted.internet.reactor" not in sys.modules
    assert threading.active_count() == 1
    gc.freeze()


def _serve():
    """Returns in each fork, with what it is to run."""
    while line := sys.stdin.readline():
        request = json.loads(line)
        if "poll" in request:
            ended, status = os.waitpid(request["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif not (answer := os.fork()):
            return request
        print(json.dumps(answer), flush=True)
    sys.exit()


def _become(arguments, out, err, environment, cwd):
    for number, (path, flags) in enumerate(
        [(os.devnull, os.O_RDONLY), (out, os.O_WRONLY), (err, os.O_WRONLY)]
    ):
        os.dup2(opened := os.open(path, flags), number)
        os.close(opened)
    os.environ.update(environment)
    os.chdir(cwd)
    sys.argv[1:] = arguments
    runpy.run_module("scrapy", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _load()
    _become(**_serve())
