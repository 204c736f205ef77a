"""The page's views, refusals and jobs, through its HTTP interface and with no script."""

import socket
from contextlib import closing, contextmanager
from string import Formatter

import pytest
from scrapy.settings import Settings
from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.store.articles import Articles
from moluch_crawler.store.claims import identify
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.catalog import Catalog
from moluch_crawler.tools.browse import library as library_module
from moluch_crawler.tools.browse.app import create_app
from moluch_crawler.tools.browse.library import Library
from moluch_crawler.tools.browse.messages import MESSAGES, Translator
from tests.support.collections import article, command, store
from tests.support.commands import wait_until
from tests.testsite import Response, serve
from tests.testsite.ojs import OjsHost, OjsJournal

HOME = "http://127.0.0.1:6810"
MARKUP = '<img src=x onerror="alert(1)">'
RECORDS = [
    article(
        1,
        "Нейросеть узнаёт лица",
        year=2019,
        keywords=["Нейронные сети", "зрение"],
        authors=["Ли Анна"],
        author_ids=["7"],
    ),
    article(
        2, "Свёрточные слои", year=2021, keywords=["нейронная сеть"], authors=["Ли Анна"], author_ids=["8"]
    ),
    article(
        3,
        "Зрение птиц",
        year=2021,
        keywords=["зрение"],
        authors=["Ли Анна"],
        author_ids=["7"],
        section="Биология",
    ),
    article(
        4,
        f"Роща {MARKUP}",
        abstract=MARKUP,
        keywords=[MARKUP],
        authors=[MARKUP],
        section=MARKUP,
        journal=MARKUP,
    ),
    *(article(number, f"Почва {number}", year=2010, section="Биология") for number in range(10, 55)),
]


class Visitor:
    def __init__(self, library):
        self.library, self.client = library, create_app(library).test_client()

    def get(self, path, status=200, **headers):
        return self._read(
            self.client.get(path, base_url=HOME, headers=headers, follow_redirects=True), status
        )

    def post(self, path, status=200, headers=(("Origin", HOME),), **form):
        answer = self.client.post(
            path, base_url=HOME, headers=list(headers), data=form, follow_redirects=True
        )
        return self._read(answer, status)

    def _read(self, answer, status):
        assert answer.status_code == status, answer.text
        self.page = LexborHTMLParser(answer.text)
        return self

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.page.css(selector)]

    def follow(self, selector, at=0):
        return self.get(self.page.css(selector)[at].attributes["href"])

    def judge(self, number, name="Обзор", **fields):
        key = identify(article(number)).key
        return self.post("/decide", list=name, key=key, **(fields or {"verdict": "kept"}))

    def wait_for_more_articles(self):
        with self.library.open() as database:
            wait_until(lambda: Articles(database).count() > self.library.harvest.articles_before)

    def crawl(self, **form):
        """Return what the page says of each journal when the crawl has ended."""
        self.post("/journals", **form).library.harvest.job.wait()
        return self.get("/journals").texts(".outcome")

    @property
    def numbers(self):
        return [int(link.attributes["href"].split("/")[-2]) for link in self.page.css("article h2 a")]


@contextmanager
def visiting(folder, database=None, moluch_url="http://127.0.0.1:9/archive/", delay=0):
    settings = Settings()
    settings.setmodule("moluch_crawler.settings", "project")
    settings.setdict(
        {"MOLUCH_DATA_DIR": folder, "MOLUCH_DATABASE": database, "DOWNLOAD_DELAY": delay}, "cmdline"
    )
    with closing(Library(settings, moluch_url)) as library:
        yield Visitor(library)


@pytest.fixture
def visitor(tmp_path):
    with visiting(tmp_path, store(tmp_path / "moluch.sqlite", RECORDS)) as visitor:
        yield visitor


def test_facets_count_what_they_narrow_to_and_follow_the_database(tmp_path, database_address):
    with visiting(tmp_path, store(database_address, RECORDS)) as visitor:
        visitor.get("/?q=нейро*&or=зрение")
        assert visitor.texts("#keyword li") == ["Нейронные сети 2", "зрение 2"]
        assert visitor.texts("#author li") == ["Ли Анна id 7 2", "Ли Анна id 8 1"]
        assert visitor.texts(".chart b") == ["1", "0", "2"]
        assert sorted(visitor.follow("#author li a").numbers) == [1, 3]
        assert visitor.follow(".chart a", 2).numbers == [3]
        assert visitor.get("/?q=почва&or=зрение&year=2021").numbers == [3]
        assert visitor.get("/?keyword=нейронных сетей&year=2020-2022").numbers == [2]
        assert len(visitor.get("/?q=почва&section=биология&start=40").numbers) == 5

        store(database_address, [article(2, "Слои", keywords=["зрение"]), article(5, keywords=["Зрение"])])
        assert sorted(visitor.get("/?keyword=зрение").numbers) == [1, 2, 3, 5]
        with Database(database_address) as database:
            Articles(database).remove(identify(article(3)).key)
        assert visitor.get("/?keyword=зрение").texts("#author li") == ["Ли Анна 1"]
        assert sorted(visitor.get("/new").numbers) == [5]

    with Database(database_address) as database:
        assert Catalog.load(tmp_path / "catalog.npz").unread(database) == []
    store(database_address, [article(6)])
    with visiting(tmp_path, database_address) as visitor:
        assert visitor.get("/new").numbers == [6]
        assert sorted(visitor.get("/?keyword=зрение").numbers) == [1, 2, 5]


def test_a_damaged_cache_is_made_again_while_the_page_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(library_module, "_MAX_READ_IN_A_REQUEST", 10)
    (tmp_path / "catalog.npz").write_bytes(b"PK\x03\x04 cut short")
    with visiting(tmp_path, store(tmp_path / "moluch.sqlite", RECORDS)) as visitor:
        assert visitor.get("/", 503).texts("h1") == ["Preparing the collection…"]
        wait_until(lambda: visitor.client.get("/", base_url=HOME).status_code == 200)
        assert visitor.get("/").texts("h1") == ["49 articles newest first"]


def test_next_skips_nothing_when_judged_articles_are_hidden(visitor):
    seen = visitor.get("/?q=почва&hide=1").numbers
    for _ in range(2):
        shown, link = visitor.numbers, visitor.page.css_first("[rel=next]").attributes["href"]
        for number in shown[::3]:
            visitor.judge(number, verdict="rejected")
        seen += visitor.get(link).numbers
    assert sorted(seen) == list(range(10, 55))


def test_lists_do_not_mix_and_can_be_renamed_and_deleted(visitor):
    visitor.judge(1).judge(2, "Диплом").judge(3, "Диплом", note="глава 2")
    assert visitor.get("/kept?list=обзор").numbers == [1]
    assert visitor.get("/kept?show=all").numbers == [3, 2]
    assert "already a list" in visitor.post("/lists", 400, old="Диплом", name="ОБЗОР").texts(".bad")[0]
    visitor.post("/lists", old="Диплом", name="Статья")
    assert visitor.get("/kept?list=Статья&show=noted").texts("textarea") == ["глава 2"]
    assert visitor.post("/lists", old="Статья", delete="").texts("main h2 a") == ["Обзор"]


def test_more_like_these_finds_what_the_query_missed_and_suggests_how(visitor):
    visitor.judge(1).get("/similar?q=нейросеть")
    assert sorted(visitor.numbers) == [2, 3]
    assert sorted(visitor.texts(".suggestions a")) == ["«Нейронные сети» +1", "зрение +1"]
    assert visitor.follow(".suggestions a[href*='%C2%AB']").numbers == [2]
    assert visitor.judge(3, verdict="rejected").get("/similar").numbers == [2]


def test_text_from_journals_and_from_the_user_stays_text(visitor):
    visitor.judge(4, MARKUP).judge(4, MARKUP, note=f"</textarea>{MARKUP}")
    store(visitor.library.folder.database, [article(0, "Роща", url="javascript:alert(1)", source="oai")])
    for path in (
        f"/?q=роща {MARKUP}",
        "/?q=роща",
        f"/?keyword={MARKUP}&author=\0",
        "/kept",
        "/lists",
        "/similar",
    ):
        assert MARKUP in visitor.get(path).page.body.text()
        assert not visitor.page.css("img, [href^=javascript]")


def test_other_sites_can_neither_read_nor_change_nor_start_anything(visitor):
    for host in ("other.example:6810", "127.0.0.1:6811"):
        assert visitor.client.get("/", base_url=HOME, headers={"Host": host}).status_code == 403
    for origin in ([], [("Origin", "null")], [("Origin", "http://127.0.0.1:6811")]):
        for path in ("/journals", "/decide", "/lists", "/export/search", "/stop/harvest", "/language"):
            visitor.post(path, 403, origin, url="http://127.0.0.1:9/", name="Чужой", format="papers")
    visitor.get("/", 403, **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"})
    visitor.get("/", **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert (visitor.library.harvest, visitor.library.papers) == (None, None)


def test_bad_input_gets_a_clear_message(visitor, capsys):
    for path, status, form, message in (
        ("/journals", 400, {"url": "вестник мгу"}, "“вестник мгу” is not a URL"),
        ("/journals", 400, {"url": visitor.library.moluch_url}, "its own form"),
        ("/journals", 400, {"first": "2020", "last": "2018"}, "the earlier year first"),
        ("/journals", 400, {"update": "all"}, "nothing to update"),
        ("/lists", 400, {"name": " "}, "needs a name"),
        ("/decide", 409, {"list": "Обзор", "key": "gone", "verdict": "kept"}, "Reload the page"),
        ("/export/search", 400, {"format": "docx", "what": "kept"}, "Keep some first"),
        ("/?year=20", 400, None, "cannot be read as years"),
        ("/new?since=вчера", 400, None, "is not a date"),
        ("/?list=Нет", 404, None, "no list “Нет”"),
        ("/nowhere", 404, None, "no such page"),
    ):
        page = visitor.post(path, status, **form) if form else visitor.get(path, status)
        assert message in page.texts("[role=alert]")[0]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Name another with --port"
            in command(capsys, "browse", "--port", taken.getsockname()[1]).exits(1).err
        )


def test_both_languages_have_every_message_with_the_same_values(visitor):
    for texts in MESSAGES.values():
        english, russian = ({name for _, name, _, _ in Formatter().parse(text) if name} for text in texts)
        assert english == russian
        assert texts[1].count("|") == 2 * texts[0].count("|")
    words = [Translator("ru")("articles", number).split()[-1] for number in (1, 3, 5, 11, 21, 112)]
    assert words == ["статья", "статьи", "статей", "статей", "статья", "статей"]
    assert visitor.get("/", **{"Accept-Language": "kk, ru-RU;q=0.9, en;q=0.8"}).texts(".brand") == [
        "Обзор литературы"
    ]


def test_a_crawl_can_be_read_judged_stopped_and_started_again(tmp_path, database_address):
    """The journal would take minutes, so it cannot end by itself."""
    host = OjsHost(OjsJournal("les", size=2_000, per_issue=200, has_oai=False))
    with serve(host) as server, visiting(tmp_path, database_address, delay=0.1) as visitor:
        visitor.post("/journals", url=f"{server.url}/index.php/les")
        visitor.wait_for_more_articles()
        assert "still being collected" in visitor.get("/").texts(".notice")[0]
        key = visitor.page.css_first("[name=key]").attributes["value"]
        assert visitor.post("/decide", list="Обзор", key=key, verdict="kept").texts("nav [data-count]") == [
            "1"
        ]
        assert "already" in visitor.post("/journals", 409, update="all").texts(".bad")[0]
        visitor.post("/stop/harvest").library.harvest.job.wait()
        assert "Stopped on request" in visitor.library.harvest.job.output
        assert "Not every journal is complete" in visitor.get("/").texts(".notice")[0]
        assert visitor.get("/journals").texts(".job h2") == ["Stopped. What was collected is kept."]
        visitor.post("/journals", update=visitor.page.css_first(".unfinished button").attributes["value"])
        assert visitor.texts(".job h2") == ["Collecting articles…"]
    assert visitor.library.harvest.job.state == "stopped"


def test_names_with_commas_are_kept_apart_on_the_page_in_search_and_in_the_report(work):
    work.data.mkdir()
    store(
        work.data / "moluch.sqlite",
        [article(1, "Роща", authors=["Ёлкина, Н. А.", "Ли, Анна"], author_ids=[None, None])],
    )
    byline = "Ёлкина, Н. А.; Ли, Анна"
    with visiting(work.data) as visitor:
        assert visitor.get("/").texts(".authors") == [byline]
    assert byline in work.run("search", "роща").exits(0).out
    work.run("report", "--query", "роща").exits(0)
    assert byline in (work.data / "report.html").read_text("utf-8")


def test_a_journal_behind_a_login_says_so(tmp_path):
    with serve(OjsHost(OjsJournal("les", needs_login=True))) as server, visiting(tmp_path) as visitor:
        [outcome] = visitor.crawl(url=f"{server.url}/index.php/les")
    assert "only after a login" in outcome


def test_a_refusal_and_missing_articles_are_told_apart_and_the_missing_can_be_accepted(tmp_path):
    host = OjsHost(OjsJournal("les", size=6, has_oai=False))

    def site(request):
        if "closed" in request.path:
            return Response(403, "Forbidden")
        return Response(404, "Gone") if request.path.endswith(("/view/2", "/view/3")) else host(request)

    with serve(site) as server, visiting(tmp_path) as visitor:
        assert "refuses access" in visitor.crawl(url=f"{server.url}/index.php/closed")[0]
        assert "articles are missing" in visitor.crawl(url=f"{server.url}/index.php/les")[0]
        assert visitor.texts(".sources .source span")[0] == "4 articles of 6"
        [outcome] = visitor.crawl(accept=visitor.page.css_first("[name=accept]").attributes["value"])
        assert "chose to do without" in outcome
