"""The doctor's file: what it must not hold, `inspect`, and its life as a test."""

import json
import shutil
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.commands import Workspace, comparable
from tests.support.shared import ROOT
from tests.testsite import Journal, Response, serve
from tests.tools.doctor.running import doctor

SESSION, PASSWORD, PROXY_PASSWORD = "9f8e7d6c5b4a", "hunter-two", "proxy-word"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The folder with good.zip and bad.zip, whose one article has a layout that no rule knows, and the records."""
    journal, odd = Journal(issues=2, articles_per_issue=3), {}

    def site(request):
        # It is its own proxy.
        request.path = request.path.removeprefix(server.url)
        answer = odd.get(request.path) or journal(request)
        echo = f"<!-- {SESSION} {request.headers.get('authorization')} {PASSWORD} http://a:{PROXY_PASSWORD}@b -->"
        headers = {**answer.headers, "Set-Cookie": f"visitor={SESSION}; Path=/"}
        return Response(answer.status, answer.body + b"\n" + echo.encode(), headers)

    with Workspace(tmp_path_factory.mktemp("doctor")) as work, serve(site) as server:
        login = {"Authorization": "Basic " + b64encode(f"me:{PASSWORD}".encode()).decode()}
        proxy = {"http_proxy": server.url.replace("//", f"//me:{PROXY_PASSWORD}@")}
        doctor(work, server, file="good.zip", env=proxy, DEFAULT_REQUEST_HEADERS=json.dumps(login)).exits(0)
        assert SESSION in server.requests[-1].headers["cookie"]
        assert "proxy-authorization" in server.requests[-1].headers
        odd[journal.path(next(iter(journal.article_ids())))] = Response(
            200, "<b>Опыт</b> <i>Дубова А. А.</i>"
        )
        doctor(work, server, file="bad.zip").exits(1)
        return work.path, journal.records(server.url)


def test_it_holds_no_password_and_no_cookie(made):
    with ZipFile(made[0] / "good.zip") as archive:
        everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert everything.count("<!-- xxxx") >= 6
    for secret in (SESSION, PASSWORD, PROXY_PASSWORD, b64encode(f"me:{PASSWORD}".encode()).decode()):
        assert secret not in everything


def test_inspect_reads_it_with_the_site_gone(work, made):
    folder, records = made
    whole = work.run("inspect", folder / "good.zip").exits(0).out
    assert "a harvest would be complete" in whole
    assert "9 pages give 6 records, with no difference" in whole
    lines = work.run("inspect", folder / "good.zip", "--json").exits(0).out.splitlines()
    assert comparable(map(json.loads, lines)) == comparable(records)

    url = records[0]["url"]
    assert url in work.run("inspect", folder / "bad.zip").exits(1).last_line
    (fix := work.path / "fix.toml").write_text('title = "body > b"\nauthors = "body > i"')
    assert "Дубова" in work.run("inspect", folder / "bad.zip", "--url", url, "--selectors", fix).exits(0).out


def test_a_damaged_file_is_refused(work, made):
    (torn := work.path / "torn.zip").write_bytes((made[0] / "good.zip").read_bytes()[:-100])
    assert "not an intact file of `scrapy doctor`" in work.run("inspect", torn).exits(1).last_line


def test_dropped_into_the_folder_it_is_a_test_that_can_fail(tmp_path, made):
    shutil.copy(Path(__file__).with_name("test_cases.py"), tmp_path)
    (cases := tmp_path / "cases").mkdir()
    for name in ("good.zip", "bad.zip"):
        shutil.copy(made[0] / name, cases)
    shutil.unpack_archive(cases / "good.zip", cases / "corrected")
    findings = json.loads((cases / "corrected/findings.json").read_bytes())
    next(page for page in findings["pages"] if page["records"])["records"][0]["section"] = "Алхимия"
    (cases / "corrected/findings.json").write_text(json.dumps(findings))

    command = [sys.executable, "-m", "pytest", "-rA", "-p", "no:cacheprovider", tmp_path / "test_cases.py"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8").stdout
    assert "2 failed, 1 passed" in output, output
    assert "::test_a_doctors_file[good.zip]\n" in output.partition("\nPASSED ")[2]
    assert "gives nothing: no article" in output
    assert 'and the file has "Алхимия"' in output
