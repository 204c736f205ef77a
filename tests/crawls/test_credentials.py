"""No file of the data folder keeps a credential that no run needs."""

import gzip
import json
import os
import sqlite3
import stat
from base64 import b64encode
from contextlib import closing

import pytest
import scrapy
from scrapy import FormRequest, Request
from sqlalchemy import text

from moluch_crawler.store.database import Database
from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.files import DataFolder, make_private
from tests.released.sites import unpack
from tests.support.runs import run_spider
from tests.support.sites import listing, site_of_pages
from tests.testsite import Response, serve

PASSWORD, TOKEN, SESSION, KEY = "hunter2-pw", "t0ken-of-bearer", "s3ssion-of-cookie", "k3y-of-query"
NEXT = "N3xt-of-page"
ALL = (PASSWORD, TOKEN, SESSION, KEY, NEXT)
ARTICLE = "".join(
    f'<meta name="citation_{name}" content="{value}">'
    for name, value in {
        "title": "On keys",
        "author": "Anna Smith",
        "journal_title": "Locks",
        "date": "2018",
    }.items()
)


def forms_of(secret):
    """Bodies and cookies are stored in Base64, where a value may begin at any of three offsets."""
    return [secret.encode(), *(b64encode(secret[at:].encode())[:-4] for at in range(3))]


def secrets_in(folder):
    contents = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    contents += [gzip.decompress(path.read_bytes()) for path in folder.rglob("*.gz")]
    return {secret for secret in ALL if any(form in each for form in forms_of(secret) for each in contents)}


class Member(scrapy.Spider):
    name = "member"

    async def start(self):
        yield FormRequest(f"{self.home}/login", formdata={"password": self.password}, callback=self.enter)

    def enter(self, response):
        yield self.ask("/list", self.read_list, response.text)

    def read_list(self, response, t):
        for name in response.text.split():
            yield self.ask(f"/{name}", self.read, t)

    def read(self, response, t):
        yield {"text": response.text.split()[0]}

    def ask(self, path, callback, t):
        headers = {"Authorization": f"Bearer {t}"}
        return Request(f"{self.home}{path}?api_key={KEY}", callback, headers=headers, cb_kwargs={"t": t})


@pytest.fixture
def club():
    """Each login gives a new token, and only the latest one works."""

    def site(request):
        path = request.path.partition("?")[0]
        if path == "/robots.txt":
            return Response(404, b"")
        if path == "/login":
            site.logins += 1
            return Response(200, f"{TOKEN}{site.logins}", {"Set-Cookie": f"sessionid={SESSION}"})
        sent = request.headers.get("authorization"), request.headers.get("cookie")
        if sent != (f"Bearer {TOKEN}{site.logins}", f"sessionid={SESSION}") or path in site.closed:
            return Response(403, b"")
        body = " ".join(site.names) if path == "/list" else f'page{path} {sent} {KEY} "newToken": "{NEXT}"'
        return Response(200, gzip.compress(body.encode()), {"Content-Encoding": "gzip"})

    site.logins, site.names, site.closed = 0, ["a", "b"], set()
    with serve(site) as server:
        site.url = server.url
        yield site


def run(club, data, **values):
    settings = {"MOLUCH_WARC": 1, "CONCURRENT_REQUESTS": 1}
    parts = run_spider(Member, data, home=club.url, password=PASSWORD, **settings, **values)
    with Database(parts.folder.database) as database:
        count = database.scalar(text("SELECT count(*) FROM items WHERE is_current"))
    return parts, count


def test_a_login_is_kept_only_until_the_crawl_ends_and_an_update_logs_in_again(club, tmp_path):
    data = tmp_path / "data"
    run(club, data, CLOSESPIDER_PAGECOUNT=2)
    assert secrets_in(data) == {TOKEN, SESSION, KEY}
    assert secrets_in(data / "warc") == set()
    # A program that has the file open keeps SQLite from deleting the WAL.
    with closing(sqlite3.connect(DataFolder.at(data).database)) as viewer:
        viewer.execute("SELECT count(*) FROM pages").fetchall()
        outcome, items = run(club, data)
        assert (outcome.problems, items, club.logins) == ([], 2, 1)
        assert secrets_in(data) == set()
    club.names.append("c")
    outcome, items = run(club, data)
    assert (outcome.problems, items, club.logins) == ([], 3, 2)
    assert secrets_in(data) == set()
    assert any(b"page/c" in gzip.decompress(path.read_bytes()) for path in data.rglob("*.gz"))


def test_what_the_last_release_kept_is_erased_when_its_collection_is_opened(work):
    unpack("26a3190", work)
    work.data.chmod(0o755)
    request = json.dumps({"url": "http://127.0.0.1/", "headers": {"Authorization": [TOKEN]}})
    with closing(sqlite3.connect(work.data / "moluch.sqlite")) as old, old:
        old.execute("PRAGMA secure_delete = OFF")
        for value in (PASSWORD * 2000, request):
            old.execute("UPDATE pages SET request = ? WHERE kind = 'request' AND state = 'done'", [value])
    assert secrets_in(work.data) == {PASSWORD, TOKEN}
    work.run("status").exits(0)
    assert secrets_in(work.data) == set()
    assert os.name != "posix" or mode_of(work.data) == 0o700


def test_a_page_that_was_given_up_keeps_no_token_and_can_be_tried_again(club, tmp_path, database_address):
    data, club.closed = tmp_path / "data", {"/b"}
    for _ in range(3):
        assert run(club, data, MOLUCH_DATABASE=database_address)[1] == 1
    with Database(database_address) as database:
        assert database.scalars(text("SELECT state FROM pages WHERE url LIKE '%/b?%'")) == ["given_up"]
        stored = str([database.rows(text(f"SELECT * FROM {name}")) for name in ("pages", "facts", "runs")])
    assert not [secret for secret in ALL if secret in stored]
    club.closed = set()
    outcome, items = run(club, data, MOLUCH_DATABASE=database_address, refresh="failed")
    assert (outcome.problems, items) == ([], 2)


def test_a_start_urls_key_is_not_shown_or_archived_and_reparse_changes_nothing(work):
    query = f"?api_key={KEY}"
    pages = {"/": listing(f"/a{query}", f"/b{query}"), "/a": ARTICLE, "/b": Response(500, b"")}
    pages |= {path + query: page for path, page in pages.items()}
    with serve(site_of_pages(pages)) as server:
        work.crawl(f"{server.url}/{query}", spider="web", RETRY_TIMES=0)
    before = work.records()
    assert [record["url"] for record in before] == [f"{server.url}/a{query}"]
    assert secrets_in(work.data / "warc") == set()
    work.run("report").exits(0)
    shown = [work.run("status").out, work.run("status", "--json").out]
    for each in (*shown, (work.data / "report.html").read_text("utf-8")):
        assert "/b?api_key=***" in each
        assert KEY not in each
    work.run("reparse").exits(0)
    assert work.records() == before
    assert os.name != "posix" or mode_of(work.data) == 0o700


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("at /a?x=1&access_token=abc&y=2.", "at /a?x=1&access_token=***&y=2."),
        ("'/a?apiKey=abc' and /b?key=AIzaSyD4x9.", "'/a?apiKey=***' and /b?key=***."),
        ("/a?resumptionToken=abc&author=Ivanov&keyword=x&key=1234567890&sid=7", None),
    ],
)
def test_only_secret_parameters_are_masked(message, shown):
    assert masked(message) == (shown or message)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.parametrize(
    ("mode", "other", "expected"),
    [
        (0o755, "articles.jsonl", (0o700, 0o644)),
        (0o755, "figure5.png", (0o700, 0o644)),
        (0o755, ".gitkeep", (0o700, 0o644)),
        (0o755, "thesis.docx", (0o755, 0o600)),
        (0o770, ".lock", (0o770, 0o644)),
    ],
)
def test_an_open_folder_is_closed_unless_it_is_shared_or_holds_other_files(tmp_path, mode, other, expected):
    file = tmp_path / "moluch.sqlite"
    for each in (file, tmp_path / other):
        each.touch()
        each.chmod(0o644)
    tmp_path.chmod(mode)
    make_private(tmp_path)
    assert (mode_of(tmp_path), mode_of(file)) == expected
