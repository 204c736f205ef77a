"""A bare `scrapyd-deploy` in a checkout, and jobs on a stock Scrapyd."""

import subprocess
import sys
from collections import Counter
from zipfile import ZipFile

import pytest

from tests.support.commands import Process, comparable, wait_until
from tests.testsite import Journal, faults, serve
from tests.tools.serve.scrapyd import PROJECT, Scrapyd, copy_checkout, free_port

ONLY_IN_THE_EGG = "the deployed copy"


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def untracked(checkout):
    status = ["git", "status", "--porcelain", "--untracked-files=all"]
    return subprocess.run(status, cwd=checkout, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("scrapyd")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("checkout"))
    with (folder / PROJECT / "settings.py").open("a", encoding="utf-8") as settings:
        settings.write(f"USER_AGENT += ' {ONLY_IN_THE_EGG}'\n")
    return folder


@pytest.fixture(scope="module")
def scrapyd(home, checkout):
    port = free_port()
    (home / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\n", "utf-8")
    config = (checkout / "scrapy.cfg").read_text("utf-8")
    assert "//localhost:6800/" in config
    (checkout / "scrapy.cfg").write_text(config.replace("6800", str(port)), "utf-8")
    subprocess.run(["git", "init", "--quiet"], cwd=checkout, check=True)
    before = untracked(checkout)

    process = Process([sys.executable, "-m", "scrapyd"], home, cwd=home)
    try:
        daemon = Scrapyd(process, port)
        deploy = subprocess.run(
            [sys.executable, "-m", "scrapyd_client.deploy"], cwd=checkout, capture_output=True, text=True
        )
        assert '"status": "ok"' in deploy.stdout, deploy
        assert untracked(checkout) == before
        yield daemon
    finally:
        process.kill()


def test_the_egg_has_every_file_and_the_spiders(scrapyd, home, checkout):
    (egg,) = (home / "eggs" / PROJECT).iterdir()
    sources = {f"{PROJECT}/{name}" for name in files_in(checkout / PROJECT) if "__pycache__" not in name}
    with ZipFile(egg) as archive:
        assert {f"{PROJECT}/tools/report/report.css", *sources} <= set(archive.namelist())
    assert sorted(scrapyd.ask("listspiders")["spiders"]) == ["journal", "moluch", "web"]
    assert not (checkout / "build").exists()


def test_a_job_runs_the_egg_with_its_arguments_and_settings(scrapyd, work, journal, server):
    log = scrapyd.log_of(scrapyd.schedule(server, issues="2-3", MOLUCH_DATA_DIR=work.data))
    expected = [record for record in journal.records(server.url) if record["issue"] != "1"]
    assert work.records() == comparable(expected)
    assert all(ONLY_IN_THE_EGG in request.headers["user-agent"] for request in server.requests)
    assert str(work.data) in log.splitlines()[0]
    assert "Finished: " in log
    assert "ERROR" not in log


def test_an_overlapping_job_is_refused_and_a_cancelled_one_resumes(scrapyd, work):
    journal = Journal(issues=2, articles_per_issue=100)
    with serve(journal) as server:
        slow = scrapyd.schedule(server, MOLUCH_DATA_DIR=work.data, DOWNLOAD_DELAY=0.3)
        wait_until(lambda: len(server.article_requests) >= 2)
        overlapping = scrapyd.log_of(scrapyd.schedule(server, MOLUCH_DATA_DIR=work.data))
        assert "ERROR: Failed: Another crawl is already running" in overlapping

        assert scrapyd.post("cancel", job=slow)["prevstate"] == "running"
        assert "Stopped on request" in scrapyd.log_of(slow)
        wait_until(lambda: "exitstatus=130" in scrapyd.process.out)
        assert 0 < len(work.records()) < 200

        resumed = scrapyd.log_of(scrapyd.schedule(server, MOLUCH_DATA_DIR=work.data))
    assert "resumes" in resumed.splitlines()[0]
    assert work.records() == comparable(journal.records(server.url))
    assert set(Counter(request.path for request in server.article_requests).values()) == {1}


def test_a_failed_job_says_so_in_its_log_and_in_status(scrapyd, work, server):
    server.faults.add(faults.status(403))
    last_line = scrapyd.log_of(scrapyd.schedule(server, MOLUCH_DATA_DIR=work.data)).splitlines()[-1]
    assert "ERROR: Failed: " in last_line
    assert "403" in last_line
    status = work.run("status").out
    assert "failed" in status.lower()
    assert "403" in status


def test_wrong_usage_is_in_the_log_of_the_job(scrapyd, work, server):
    log = scrapyd.log_of(scrapyd.schedule(server, yeras="2018", MOLUCH_DATA_DIR=work.data))
    assert "ERROR: Wrong usage: " in log
    assert "Did you mean years?" in log
    assert not server.requests
