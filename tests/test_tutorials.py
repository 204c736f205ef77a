"""Follows each tutorial as it is written, and compares the output with what the tutorial shows."""

import csv
import json
import re
import shlex
import shutil
import sys
from contextlib import ExitStack
from urllib.request import urlopen

import docx
import pytest

from tests.support.commands import Process, wait_until
from tests.support.shared import ROOT
from tests.testsite import serve
from tests.testsite.practice import FIRST_PORT, practice_sites
from tests.tools.serve.scrapyd import Scrapyd, free_port


class Reader:
    """Types a tutorial's commands. It uses free ports, adds DOWNLOAD_DELAY=0, and installs nothing."""

    def __init__(self, work, servers, sites):
        self.work, self.sites, self.scrapyd = work, sites, None
        self.ports = {port: server.port for port, server in enumerate(servers, FIRST_PORT)} | {
            6800: free_port()
        }
        self.statuses, self.output = [], ""

    def follow(self, name):
        page = (ROOT / "docs" / name).read_text("utf-8")
        page = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(self.ports[int(port[0])]), page)
        for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", page):
            if language == "sh":
                self.output = "".join(self.type(*shlex.split(line)) for line in block.splitlines())
            elif file := re.match(r"# (\S+)\n", block):
                (self.work.cwd / file[1]).write_text(block, "utf-8")
            else:
                for line in block.splitlines():
                    shown = ".*".join(map(re.escape, line.split("…")))
                    assert re.search(f"(?m)^{shown}$", self.output), f"{line}\nis not in\n{self.output}"

    def type(self, *words):
        match words:
            case ("python", "-m", "tests.testsite.practice", *options):
                self.sites[:] = practice_sites(week=int(options[1]) if options else 1)
            case ("pip", "install", "-e", ".[scrapyd]"):
                pass
            case ("mkdir", folder):
                (self.work.cwd / folder).mkdir()
            case ("cd", folder):
                self.work.cwd /= folder
                self.work.data = self.work.cwd / "data"
            case ("scrapy", "serve"):
                self.scrapyd = Scrapyd(self.work.start("serve", "--port", self.ports[6800]), self.ports[6800])
            case ("curl", url, *options) if set(options[::2]) == {"-d"}:
                with urlopen(url, "&".join([*options[1::2], "setting=DOWNLOAD_DELAY=0"]).encode()) as answer:
                    self.scrapyd.log_of(json.load(answer)["jobid"])
                return self.scrapyd.process.err
            case ("scrapy", command, *arguments):
                result = self.work.run(command, *arguments, "-s", "DOWNLOAD_DELAY=0")
                assert "Traceback" not in result.err
                self.statuses.append(result.code)
                return result.err + result.out
            case _:
                pytest.fail(f"The test cannot type {words}")
        return ""

    def rows(self, pattern):
        [path] = self.work.cwd.glob(pattern)
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def reader(work):
    shutil.copy(ROOT / "scrapy.cfg", work.path)
    work.cwd, sites = work.path, []
    with ExitStack() as stack:
        servers = [stack.enter_context(serve(lambda request, at=at: sites[at](request))) for at in range(3)]
        yield Reader(work, servers, sites)


def test_harvest_a_journal(reader):
    reader.follow("tutorial-harvest.md")
    assert set(reader.statuses) == {0}
    assert (len(reader.rows("articles.csv")), len(reader.rows("new-*.csv"))) == (43, 3)


def test_harvest_a_list_of_journals(reader):
    reader.follow("tutorial-journals.md")
    assert reader.statuses == [1, 0, 0, 0, 0]
    [new] = reader.work.cwd.glob("new-*.ris")
    assert new.read_text("utf-8").count("TY  - JOUR") == 12
    assert len(docx.Document(reader.work.cwd / "pole.docx").paragraphs[1:]) == 25


def test_repeat_the_paper(reader):
    reader.follow("tutorial-paper.md")
    assert set(reader.statuses) == {0}
    page = (ROOT / "docs" / "tutorial-paper.md").read_text("utf-8")
    queues = [
        [int(row["links_queued"]) for row in reader.rows(f"{each}/figure5.csv")] for each in ("bfs", "dfs")
    ]
    assert [str(max(queue)) for queue in queues] == re.findall(r"peaks\sat\s(\d+)", page)
    for name in ("bfs/figure5.png", "dfs/figure5.png", "orders.png"):
        assert (reader.work.cwd / name).read_bytes().startswith(b"\x89PNG")


def test_the_practice_sites_start_from_the_command_line(tmp_path):
    command = [sys.executable, "-m", "tests.testsite.practice", "--week", "2", "--port", "0"]
    sites = Process(command, tmp_path, cwd=ROOT)
    try:
        wait_until(lambda: "week 2" in sites.out or sites.popen.poll() is not None)
        with urlopen(re.findall(r"http\S+", sites.out)[0] + "5/") as fifth_issue:
            assert fifth_issue.status == 200
    finally:
        sites.kill()
