"""A client of a real Scrapyd on loopback."""

import json
import shutil
import socket
import time
from urllib.parse import urlencode
from urllib.request import urlopen

from tests.support.commands import wait_until
from tests.support.shared import ROOT

PROJECT = "moluch_crawler"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def copy_checkout(folder):
    shutil.copytree(ROOT / PROJECT, folder / PROJECT, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".gitignore", "README.md", "pyproject.toml", "scrapy.cfg", "setup.py"):
        shutil.copy(ROOT / name, folder)
    return folder


class Scrapyd:
    def __init__(self, process, port):
        self.process = process
        self.port = port
        wait_until(self._listens)

    def get(self, path):
        with urlopen(f"http://127.0.0.1:{self.port}/{path}", timeout=90) as response:
            return response.read().decode()

    def ask(self, name, **values):
        return json.loads(self.get(f"{name}.json?{urlencode({'project': PROJECT} | values)}"))

    def post(self, name, **values):
        form = urlencode({"project": PROJECT} | values, doseq=True).encode()
        with urlopen(f"http://127.0.0.1:{self.port}/{name}.json", form, timeout=90) as response:
            answer = json.load(response)
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, server, **values):
        """A keyword in capitals is a setting, and any other an argument."""
        values = {"DOWNLOAD_DELAY": 0, "start_url": server.start_url} | values
        settings = [f"{name}={values.pop(name)}" for name in list(values) if name.isupper()]
        return self.post("schedule", spider="moluch", setting=settings, **values)["jobid"]

    def log_of(self, job):
        """Waits for the job to end."""
        wait_until(lambda: time.sleep(0.2) or self.ask("status", job=job)["currstate"] == "finished")
        log = self.get(f"logs/{PROJECT}/moluch/{job}.log")
        assert "Traceback" not in log, log
        return log

    def _listens(self):
        assert self.process.popen.poll() is None, self.process.err
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
