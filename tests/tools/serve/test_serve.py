"""`scrapy serve`."""

import os
import signal
import socket
import sys
from collections import Counter
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from zipfile import ZipFile

import pytest
from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools import serve as service
from moluch_crawler.tools.serve import build_egg
from tests.support.commands import Process, comparable, wait_until
from tests.support.postgres import PASSWORD
from tests.support.shared import ROOT
from tests.testsite import Journal, serve
from tests.tools.serve.scrapyd import PROJECT, Scrapyd, copy_checkout, free_port

posix_only = pytest.mark.skipif(os.name != "posix", reason="it sends signals to a process group")


def is_taken(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def status_of_a_post(port, path, **headers):
    form = f"project={PROJECT}&spider=web&job=none".encode()
    try:
        with urlopen(Request(f"http://127.0.0.1:{port}/{path}", form, headers), timeout=90) as response:
            return response.status
    except HTTPError as error:
        with error:
            return error.code


def test_a_page_of_another_site_cannot_schedule_a_job(work):
    port = free_port()
    scrapyd = Scrapyd(work.start("serve", "--port", port), port)
    for headers in (
        {"Origin": "https://example.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Host": f"localhost.example.test:{port}"},
        {"Host": f"example.test:{port}", "Origin": f"http://example.test:{port}"},
    ):
        assert status_of_a_post(port, "schedule.json", **headers) == 403, headers
    assert [scrapyd.ask("listjobs")[state] for state in ("pending", "running", "finished")] == [[], [], []]
    for headers in ({}, {"Origin": f"http://127.0.0.1:{port}"}, {"Host": "localhost:16800"}):
        assert status_of_a_post(port, "cancel.json", **headers) == 200, headers


@posix_only
def test_jobs_carry_on_the_harvest_in_the_data_folder_and_ctrl_c_stops_them_cleanly(work):
    journal, port = Journal(issues=2, articles_per_issue=50), free_port()
    with serve(journal) as server:
        work.crawl(server, CLOSESPIDER_ITEMCOUNT=3, CONCURRENT_REQUESTS=1).exits(0)
        by_hand = len(server.article_requests)

        scrapyd = Scrapyd(work.start("serve", "--port", port, start_new_session=True), port)
        job = scrapyd.schedule(server, DOWNLOAD_DELAY=0.3)
        wait_until(lambda: len(server.article_requests) > by_hand)
        os.killpg(scrapyd.process.popen.pid, signal.SIGINT)
        assert scrapyd.process.wait().exits(0).last_line == "Scrapyd has stopped."
        assert not is_taken(port)
        log = (work.data / "scrapyd" / "logs" / PROJECT / "moluch" / f"{job}.log").read_text("utf-8")
        assert "resumes" in log.splitlines()[0]
        assert "Stopped on request" in log

        scrapyd = Scrapyd(work.start("serve", "--port", port), port)
        assert "Finished: " in scrapyd.log_of(scrapyd.schedule(server))
        scrapyd.process.popen.terminate()
        scrapyd.process.wait().exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert set(Counter(request.path for request in server.article_requests).values()) == {1}


def test_a_database_in_its_environment_reaches_the_jobs_and_no_log(work, journal, server, postgres_url):
    port = free_port()
    scrapyd = Scrapyd(work.start("serve", "--port", port, env={"MOLUCH_DATABASE": postgres_url}), port)
    log = scrapyd.log_of(scrapyd.schedule(server))
    assert "postgresql://moluch@127.0.0.1" in log
    assert work.records() == comparable(journal.records(server.url))
    assert "Process started" in scrapyd.process.err
    assert PASSWORD not in log + scrapyd.process.err


def test_one_scrapyd_serves_a_folder_and_does_not_outlive_the_command(work):
    port = free_port()
    scrapyd = Scrapyd(work.start("serve", "--port", port), port)
    assert "moluch" in scrapyd.ask("listspiders")["spiders"]
    assert "Another Scrapyd" in work.run("serve", "--port", free_port()).exits(1).last_line
    scrapyd.process.kill()
    wait_until(lambda: not is_taken(port))


def test_a_taken_port_fails_it(work, server):
    assert "choose another with --port" in work.run("serve", "--port", server.port).exits(1).last_line
    assert not server.requests


def test_a_failed_deploy_fails_it(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    (checkout / PROJECT / "broken.py").write_text("import a_missing_library\n", "utf-8")
    with (checkout / PROJECT / "settings.py").open("a", encoding="utf-8") as settings:
        settings.write(f"SPIDER_MODULES = ['{PROJECT}.broken']\n")
    command = [sys.executable, "-m", "scrapy", "serve", "--port", str(free_port())]
    result = Process(command, tmp_path, cwd=checkout).wait().exits(1)
    assert "The deploy failed" in result.last_line
    assert "a_missing_library" in result.last_line
    assert not list((checkout / "data").rglob("*.egg"))


@pytest.mark.parametrize(
    ("given", "port", "advice"),
    [({"DOWNLOAD_DELAY": 2}, 1, "-d setting=DOWNLOAD_DELAY="), ({}, 68000, "from 1 to 65535")],
)
def test_what_it_cannot_honour_is_refused(tmp_path, given, port, advice):
    with pytest.raises(WrongUsage, match=advice):
        service.serve(Settings({"MOLUCH_DATA_DIR": tmp_path / "data"} | given, "cmdline"), port)
    assert not (tmp_path / "data").exists()


def test_its_egg_has_the_data_files():
    with ZipFile(build_egg()) as archive:
        styles = f"{PROJECT}/tools/report/report.css"
        assert archive.read(styles) == (ROOT / styles).read_bytes()
        assert f"{PROJECT}/store/migrations/r0001_first_tables.py" in archive.namelist()
