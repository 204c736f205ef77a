"""An article's entry in its listing checks its title, and gives the authors or the section that its page lacks."""

import shutil

import pytest

from moluch_crawler import open_collection
from moluch_crawler.extraction.listed import contradiction, values_from
from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sites import MOLUCH
from moluch_crawler.spiders.journal import JournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.tools.reparse.command import reparse
from moluch_crawler.utils.files import DataFolder
from tests.support.commands import Workspace, wait_until
from tests.support.runs import run_spider
from tests.support.sites import article, listing, redirect, site_of_pages
from tests.testsite import faults, serve

TITLES = [
    "Правовое регулирование лесных участков",
    "Анализ рынка труда в регионе",
    "О методе Ньютона",
    "Современные способы очистки воды",
]
BYLINES = ["Зуев А. Б., Ким В. Г.", "Лосева Анна Павловна", "Орлов О. О.", "Белова М. М."]
AUTHORS = [each.split(", ") for each in BYLINES]
SECTIONS = ["Право", "Право", "Маркетинг", "Маркетинг"]
ENTRY = '<div><div><a href="{url}">{title}</a></div><div>{byline}</div><div>23.06.2025</div></div>'
FLAT_ENTRY = '<div class="j_article_h"><a href="{url}">{title}</a></div><div>{byline}</div>'


def contents(entry=ENTRY, sections=SECTIONS, bylines=BYLINES, titles=TITLES):
    parts = [
        (f"<h2>{sections[at]}</h2>" if at % 2 == 0 else "")
        + entry.format(url=f"/archive/1/{at + 1}/", title=title, byline=bylines[at])
        for at, title in enumerate(titles)
    ]
    return f"<html><body><h1>Молодой учёный №1 (1) январь 2018 г.</h1>{''.join(parts)}</body></html>"


def entries(**options):
    page = Download("https://moluch.ru/archive/1/", contents(**options).encode(), "text/html; charset=utf-8")
    return list(MOLUCH.page_object(page, ExtractionOptions()).listed_articles().values())


def given(field, **options):
    pairs = zip(entries(**options), TITLES, strict=True)
    return [values_from([entry], title, [field]).get(field) for entry, title in pairs]


@pytest.mark.parametrize(
    "entry",
    [
        ENTRY,
        FLAT_ENTRY,
        '<p>{byline} <a href="{url}">{title}</a></p>',
        '<a href="{url}"><div>{title}</div><div>{byline}</div></a>',
        '<div><h3>{title}</h3><p>Авторы: {byline}</p><a href="{url}">Читать</a></div>',
    ],
)
def test_entries_of_several_styles_give_their_values(entry):
    assert (given("authors", entry=entry), given("section", entry=entry)) == (AUTHORS, SECTIONS)
    found = entries(entry=entry)
    assert not any(contradiction([each], title) for each, title in zip(found, TITLES, strict=True))
    assert contradiction(found[:1], "Вход в личный кабинет")
    assert values_from(found[:1], "Вход в личный кабинет", ["authors", "section"]) == {}


def test_a_doubtful_value_is_not_given():
    bylines = ["Зуев А. Б. и др.", "Лосева А. П., научный руководитель Ким В. Г.", "Новый Взгляд", ""]
    assert given("authors", bylines=bylines) == [None] * 4
    # A byline between two links is not given to the first, unless the ends of the list show that it is its own.
    above = '<p>{byline}</p><p><a href="{url}">{title}</a></p>'
    assert given("authors", entry=above) == [None] * 4
    assert given("authors", entry=above, bylines=["", BYLINES[1], "", BYLINES[3]]) == [None] * 4
    assert given("authors", entry=above + "<p>Ким В. Г.</p>") == [None] * 4
    # A page's only heading may as well be its subtitle.
    assert [each.section for each in entries(titles=TITLES[:2])] == [None, None]
    for other in ("Часть 2", "Самые читаемые", "Декабрь", "Выпуск 2, 2018"):
        assert given("section", sections=["Право", "", other, ""])[2:] == [None, None]
    one, other = entries()[0], entries(sections=["Экономика", *SECTIONS[1:]])[0]
    assert values_from([one, other], TITLES[0], ["authors", "section"]) == {"authors": AUTHORS[0]}


@pytest.mark.parametrize(
    "listed",
    [
        "ПРАВОВОЕ РЕГУЛИРОВАНИЕ ЛЕСНЫХ УЧАСТКОВ.",
        "Правовое регулирование лесн…",
        "Forest plots and the law",
        "PDF",
    ],
)
def test_another_form_of_the_title_is_no_contradiction(listed):
    assert not contradiction(entries(titles=[listed]), TITLES[0])


class Declared(JournalSpider):
    name = "declared"
    listings = r"/archive/\d+/$"
    articles = r"/archive/\d+/\d+/?$"


def unsigned(title, link=""):
    return f"<html><head><title>{title}</title></head><body><h1>{title}</h1><p>Текст.</p>{link}</body></html>"


class Site:
    def __init__(self, spider, folder, server):
        self.spider, self.folder, self.server, self.settings = spider, folder, server, {}
        self.pages = {"/archive/": listing("/archive/1/"), "/archive/1/": contents()}
        self.pages |= {f"/archive/1/{at + 1}/": unsigned(title) for at, title in enumerate(TITLES)}
        server.site = site_of_pages(self.pages)

    def crawl(self, **values):
        self.server.requests.clear()
        values |= {"start_url": self.server.start_url, "MOLUCH_WARC": 1, "CONCURRENT_REQUESTS": 1}
        run = run_spider(self.spider, self.folder, **values, **self.settings)
        self.notes = " ".join(run.notes)
        return " ".join(run.problems)

    def stored(self):
        with open_collection(self.settings.get("MOLUCH_DATABASE") or self.folder) as collection:
            return [(each["authors"], each["section"]) for each in collection]

    def rebuilt(self):
        """Rebuild the collection from its WARC files alone, and return the summary."""
        shutil.copytree(self.folder / "warc", self.folder / "copy" / "warc")
        self.folder /= "copy"
        return reparse(DataFolder.at(self.folder))


@pytest.fixture(params=[MoluchSpider, Declared])
def site(request, tmp_path):
    with serve(site_of_pages({})) as server:
        yield Site(request.param, tmp_path, server)


def test_gaps_are_filled_follow_the_listing_and_survive_reparse(site):
    site.pages["/archive/1/1/"] = redirect("/archive/1/1")
    site.pages["/archive/1/1"] = unsigned(TITLES[0])
    site.pages["/archive/1/2/"] = article(TITLES[1])
    authors = [AUTHORS[0], ["Иванов Иван Иванович"], *AUTHORS[2:]]
    assert site.crawl() == ""
    assert site.stored() == list(zip(authors, SECTIONS, strict=True))
    assert site.server.paths.count("/archive/1/3/") == 1

    sections = ["Право", "Право", "Математика", "Математика"]
    site.pages["/archive/1/"] = contents(sections=sections)
    assert site.crawl() == ""
    assert site.stored() == list(zip(authors, sections, strict=True))
    assert "/archive/1/1/" not in site.server.paths

    summary = reparse(DataFolder.at(site.folder))
    assert (summary.changed, summary.unchanged, summary.problem()) == (0, 4, None)
    assert site.rebuilt().new == 4
    assert site.stored() == list(zip(authors, sections, strict=True))


def test_pages_with_no_author_or_citation_take_the_byline_that_follows_their_link(site):
    site.pages["/archive/1/"] = contents(FLAT_ENTRY)
    assert site.crawl() == ""
    assert site.stored() == list(zip(AUTHORS, SECTIONS, strict=True))


def test_an_article_that_is_read_before_its_listing_is_completed(site, database_address):
    site.settings["MOLUCH_DATABASE"] = database_address
    site.pages["/archive/"] = listing("/archive/1/1/", "/archive/1/2/", "/archive/1/")
    site.pages["/archive/1/2/"] = article(TITLES[1])
    assert site.crawl() == ""
    assert [site.server.paths.count(f"/archive/1/{number}/") for number in range(1, 5)] == [2, 2, 1, 1]
    assert [section for _, section in site.stored()] == SECTIONS


def test_a_title_that_its_entry_contradicts_is_reported(site):
    site.pages["/archive/1/1/"] = article("Вход в личный кабинет")
    assert site.crawl() == ""
    assert f"«Вход в личный кабинет», listed as «{TITLES[0]}»" in site.notes
    assert site.stored()[0][1] is None

    site.pages |= dict.fromkeys(["/archive/1/2/", "/archive/1/4/"], site.pages["/archive/1/1/"])
    assert "the title of 3 articles is not the one in its listing" in site.crawl(refresh="all")
    assert site.crawl(accept_drift="title") == ""
    assert "Articles whose title is not the one in their listing: 3" in site.rebuilt().lines()


@pytest.fixture
def early():
    """Serve an archive whose index leads to two articles before their issue does."""
    pages = {"/archive/": listing("/archive/1/1/", "/archive/1/2/", "/archive/1/"), "/archive/1/": contents()}
    pages |= {f"/archive/1/{at + 1}/": unsigned(title) for at, title in enumerate(TITLES)}
    pages["/archive/1/2/"] = article(TITLES[1])
    with serve(site_of_pages(pages)) as server:
        yield server, pages


def completed(sections=SECTIONS):
    return list(zip([AUTHORS[0], ["Иванов Иван Иванович"], *AUTHORS[2:]], sections, strict=True))


def filled(work):
    return [(each["authors"], each["section"]) for each in work.records()]


def test_kills_lose_no_value_from_a_listing(work, early):
    server, pages = early

    def kill_at(path):
        hang = server.faults.add(faults.hang(), on=path, limit=1)
        crawl = work.start_crawl(server, CONCURRENT_REQUESTS=1)
        wait_until(lambda: hang.hits)
        crawl.kill()

    # The first kill comes before the listing, the second after it, and the third as the first articles are read again.
    for path in ("/archive/1/", "/archive/1/4/", "/archive/1/2/"):
        kill_at(path)
    work.crawl(server).exits(0)
    assert filled(work) == completed()

    sections = ["Математика", "Математика", *SECTIONS[2:]]
    pages["/archive/1/"] = contents(sections=sections)
    kill_at("/archive/1/2/")
    work.crawl(server).exits(0)
    assert filled(work) == completed(sections)


def test_one_worker_completes_the_articles_from_a_listing_that_another_has_read(
    tmp_path, postgres_url, early
):
    server, pages = early
    pages["/archive/1/4/"] = article("Вход в личный кабинет")
    # The page hangs, so that the other worker must read the first two articles without their entries.
    pages["/archive/"] = listing("/archive/1/", "/archive/1/1/", "/archive/1/2/")
    server.faults.add(faults.hang(), on="/archive/1/", limit=1)
    with Workspace(tmp_path / "one") as one, Workspace(tmp_path / "other") as other:
        one.settings = other.settings = {"MOLUCH_DATABASE": postgres_url}
        crawls = [each.start_crawl(server, CONCURRENT_REQUESTS=1) for each in (one, other)]
        wait_until(lambda: "/archive/1/2/" in server.paths)
        wait_until(lambda: one.query("SELECT count(*) FROM articles") == [(1,)])
        # That ends the hanging request, which is then retried.
        server.stop()
        server.start()
        for each, crawl in zip((one, other), crawls, strict=True):
            assert f"«Вход в личный кабинет», listed as «{TITLES[3]}»" in crawl.wait().exits(0).err
            assert filled(each) == [*completed()[:3], (["Иванов Иван Иванович"], None)]
    assert [server.paths.count(f"/archive/1/{number}/") for number in range(1, 5)] == [2, 2, 1, 1]
