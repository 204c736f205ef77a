"""Journals on no known software, and articles that stand only on their issue's page."""

import pytest

from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.platforms import home_of, route_of
from moluch_crawler.extraction.sites import AnyJournalSite
from moluch_crawler.extraction.software import Software
from moluch_crawler.tools.layouts import give_roles
from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.web.crawling import page, paper
from tests.spiders.web.test_private import servers  # noqa: F401
from tests.support.shared import SHARED
from tests.support.sites import redirect, site_of_pages
from tests.testsite import Response, serve

REAL_OJS = SHARED / "pages/publishers/first_monday_ojs3_landingpage/page.html"
ABSTRACT = (
    "В статье измерен прирост сосны за десять лет на трёх участках, и показано, "
    "как он зависит от осадков и почвы в каждом из них."
)
ENTRIES = [("Рост сосны на песках", "Иванов И. И.", "5-10"), ("Ель после пожара", "Петрова А. Б.", "11-19")]
LAYOUTS = {
    "blocks": '<div><h3>{0}</h3><p class="authors">{1}</p><p>Аннотация: {abstract}</p><p>С. {2}</p></div>',
    "authors first": '<p><i>{1}</i><br><b>{0}</b><br>С. {2} <a href="{2}.pdf">PDF</a></p>',
    "table": '<table><tr><td>{1}</td><td><a href="/files/{2}.pdf">{0}</a></td><td>{2}</td></tr></table>',
    "bare text": "{1}<br><b>{0}</b><br>С. {2}<hr>",
    "one line": "<p>1. {1} {0} ..... {2}</p>",
    "labels": "<h2>{0}</h2><p><b>Авторы:</b> {1}</p><p><b>Страницы:</b> {2}</p><p>{abstract}</p>",
}


def issue(layout, entries=ENTRIES, heading="Том 3, № 2 (2021)"):
    body = "".join(layout.format(*entry, abstract=ABSTRACT) for entry in entries)
    return f"<html><title>Вестник</title><body><h1>{heading}</h1>{body}<footer>© 2001-2024</footer></body></html>"


def records_on(html):
    reading = AnyJournalSite().page_object(
        Download("http://127.0.0.1/v/2", html.encode()), ExtractionOptions()
    )
    give_roles([reading], [], None)
    return [each.record for each in reading.extractions]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_articles_on_an_issues_page(layout):
    records = records_on(issue(LAYOUTS[layout]))
    assert [(each["title"], *each["authors"], each["pages"]) for each in records] == ENTRIES
    assert {(each["year"], each["volume"], each["number"]) for each in records} == {(2021, "3", "2")}
    assert {each["abstract"] for each in records} == {ABSTRACT if "abstract" in LAYOUTS[layout] else None}


def test_an_english_issue_whose_titles_look_like_names():
    layout = '<article><h2>{0}</h2><p>{1}</p><h3>Abstract</h3><p>Pines grow.</p><a href="{2}.pdf">PDF</a></article>'
    entries = [("Pine Growth Rates", "Jane Doe, John Smith", "a"), ("Spruce After Fire", "Mary Major", "b")]
    records = records_on(issue(layout, entries, "Volume 3, Issue 2, 2021"))
    assert [(each["title"], each["authors"], each["abstract"], each["pdf_url"]) for each in records] == [
        ("Pine Growth Rates", ["Jane Doe", "John Smith"], "Pines grow.", "http://127.0.0.1/v/a.pdf"),
        ("Spruce After Fire", ["Mary Major"], "Pines grow.", "http://127.0.0.1/v/b.pdf"),
    ]


@pytest.mark.parametrize(
    "html",
    [
        issue('<h3><a href="/v/{2}">{0}</a></h3><p>{1}</p><p>С. {2}</p>'),
        issue('<h3>{0}</h3><p>{1}</p><p>С. {2}</p><a href="/v/{2}">Подробнее</a>'),
        issue("<h3>Главный редактор</h3><p>{1}</p>"),
        issue(LAYOUTS["blocks"], heading="Труды наших сотрудников"),
    ],
)
def test_other_lists_give_no_articles(html):
    assert records_on(html) == []


@pytest.mark.parametrize(
    ("path", "software", "home"),
    [
        ("/journals/les", None, "/journals/les"),
        ("/journal/12/archive/2020/3", None, "/journal/12"),
        ("/les/index.html", None, "/les"),
        ("/les/2020/3/pine.html", None, "/les"),
        ("/ojs/index.php/fm/article/view/1/2", Software.OJS, "/ojs/index.php/fm"),
        ("/les/issue/view/4", Software.OJS, "/les"),
        ("/les/en/about", Software.OJS, "/les"),
    ],
)
def test_a_journals_own_path(path, software, home):
    assert home_of(f"http://127.0.0.1{path}", software, language="en").url == f"http://127.0.0.1{home}"


@pytest.mark.parametrize(
    ("path", "is_article", "links", "home"),
    [
        ("/les/st/3.html", True, ["/", "/les/arhiv.html", "/les/st/4.html"], "/les"),
        ("/st/3.html", True, [("/all", "Архив")], ""),
        ("/les/for-reviewers/", False, ["/les/archive/", "/archive/"], "/les"),
        ("/les/3.html", True, ["/les/", "/archive/"], "/les"),
        ("/journals/les", False, ["/journals/les/2020", "/journals/archive"], "/journals/les"),
        ("/journals/les/3.html", True, ["/journals/", "/news/archive"], "/journals/les"),
    ],
)
def test_a_page_off_the_beaten_path_finds_its_journal_by_its_links(path, is_article, links, home):
    html = paper("Pine", *links) if is_article else page(*links)
    reading = AnyJournalSite().page_object(
        Download(f"http://127.0.0.1{path}", html.encode()), ExtractionOptions()
    )
    assert reading.home().url == f"http://127.0.0.1{home}"


def test_an_article_that_leads_to_no_other_does_not_pass_for_its_journal(tmp_path):
    pages = plain_journal({1: [1, 2]})
    pages |= {"/les/st/3.html": paper("Pine", "/"), "/les/st/4.html": paper("Elm", "/les/archive")}
    with serve(site_of_pages(pages)) as server:
        alone, linked = Harvest(tmp_path, server, "/les/st/3.html", "/les/st/4.html").rows
    assert "give the journal's home page" in alone.shortfalls[0]
    assert (linked.stored, linked.shortfalls) == (3, [])
    assert linked.notes[0].endswith(f"under {server.url}/les/")


@pytest.mark.skipif(not REAL_OJS.exists(), reason="the real pages are not here")
def test_of_a_real_ojs_page_only_the_archive_and_its_issue_are_followed():
    home = "https://firstmonday.org/ojs/index.php/fm"
    reading = AnyJournalSite().page_object(
        Download(f"{home}/article/view/10274", REAL_OJS.read_bytes()), ExtractionOptions()
    )
    assert reading.home().endpoints == [f"{home}/oai"]
    followed = {route.name for link in reading.links if (route := route_of(reading.home(), link))}
    assert followed == {"/article/view/10274", "/issue/archive", "/issue/view/678"}


def plain_journal(issues):
    """`issues` holds each one's articles. The archive has the oldest first."""
    menu = [
        "/les/",
        "/les/about",
        "/les/archive",
        "/les/login",
        "/les/search?q=x",
        ("/les/en/", "English"),
        "/pole/",
    ]
    pages = {"/les/": page(*menu), "/les/about": page(*menu), "/pole/": paper("Of another journal")}
    pages["/les/archive"] = page(*menu, *(f"/les/issue/{number}" for number in issues))
    for number, articles in issues.items():
        pages[f"/les/issue/{number}"] = page(*menu, *(f"/les/article/{each}" for each in articles))
        for each in articles:
            pages[f"/les/article/{each}"] = paper(
                f"Pine {each}", *menu, f"/les/article/{each}/cite", "/les/author/1"
            )
    return pages


def test_a_plain_site_by_links_and_its_update(tmp_path):
    issues = {number: [2 * number, 2 * number + 1] for number in range(1, 9)}
    pages = plain_journal(issues) | {"/les/article/2": Response(404), "/les/article/4": page(title="Blank")}
    with serve(site_of_pages(pages)) as server:
        short = Harvest(tmp_path, server, "/les/article/7")
        server.site = site_of_pages(plain_journal(issues | {4: [8, 9, 99], 9: [18, 19]}))
        update = Harvest(tmp_path, server, "/les/article/7")
        Harvest(tmp_path, server, "/les/")
        quiet = Harvest(tmp_path, server, "/les/")
    listings = 11
    assert (quiet.counts[1], quiet.problems, len(quiet.paths) <= listings + 12) == (
        ("links", 19, 19),
        [],
        True,
    )
    assert (short.counts, len(short.problems)) == ([("links", 14, 16)], 1)
    assert (update.counts, update.problems) == ([("links", 19, 19)], [])
    assert not any(
        word in path for path in short.paths for word in ("pole", "login", "search", "cite", "/en/", "author")
    )
    assert {int(path.rpartition("/")[2]) for path in update.paths if "/article/" in path} == {
        7,
        2,
        4,
        99,
        18,
        19,
    }


def test_a_page_that_is_tried_again_does_not_pass_for_a_sitemaps(tmp_path):
    late = {"/les/article/2": paper("Pine 2", "/les/article/5"), "/les/article/5": paper("Pine 5")}
    healed = site_of_pages(plain_journal({1: [1, 2, 3], 2: [4]}) | late)
    # So the page is read while the sitemap's answer is awaited.
    comes_after = {"/les/article/2": "/les/sitemap.xml", "/les/sitemap.xml": "/les/article/5"}

    def site(request):
        is_early = request.path in comes_after and comes_after[request.path] not in server.paths
        return Response(500) if is_early else healed(request)

    with serve(site_of_pages(plain_journal({1: [1, 2, 3]}) | {"/les/article/2": Response(500)})) as server:
        Harvest(tmp_path, server, "/les/")
        server.site = site
        update = Harvest(tmp_path, server, "/les/", RETRY_TIMES=9)
    assert (update.counts, update.problems) == ([("links", 5, 5)], [])


def test_a_sitemap_gives_what_nothing_links_to(tmp_path):
    pages = plain_journal({1: [1]}) | {"/les/article/2": paper("Unlinked")}
    with serve(site_of_pages(pages)) as server:
        urls = "".join(f"<url><loc>{server.url}{path}</loc></url>" for path in pages)
        pages["/robots.txt"] = f"Sitemap: {server.url}/maps.xml"
        pages["/maps.xml"] = f"<sitemapindex><sitemap><loc>{server.url}/1.xml</loc></sitemap></sitemapindex>"
        pages["/1.xml"] = Response(200, f"<urlset>{urls}</urlset>", {"Content-Type": "application/xml"})
        harvest = Harvest(tmp_path, server, "/les/")
    assert (harvest.counts, harvest.problems) == ([("sitemap", 2, 2)], [])


def test_a_journal_printed_on_its_issues_pages_and_one_with_no_article(tmp_path):
    pages = {"/les/": page("/les/2021-2"), "/les/2021-2": issue(LAYOUTS["blocks"]), "/empty/": page()}
    with serve(site_of_pages(pages)) as server:
        first = Harvest(tmp_path, server, "/les/", "/empty/")
        pages["/les/2021-2"] = issue(
            LAYOUTS["blocks"], [("Поздняя статья о кедре", "Иванов И. И.", "1-4"), *ENTRIES]
        )
        update = Harvest(tmp_path, server, "/les/")
    assert first.counts == [("links", 2, 2), (None, 0, None)]
    [problem] = first.problems
    assert "/empty/ : no article was found" in problem
    assert all(each in problem for each in ("may not be a journal", "crawl web", "[entries]"))
    assert not any(each in problem for each in ("incomplete", "passing fault"))
    assert (update.counts[0], update.new, update.corrected, update.problems) == (("links", 3, 3), 1, 0, [])


def test_a_public_journal_does_not_lead_to_a_private_address(tmp_path, servers):  # noqa: F811
    public, private = servers
    away = redirect(f"{private.url}/inner")
    pages = {"/moved": away, "/les/oai?verb=Identify": away, "/les/sitemap.xml": away, "/les/1": away}
    pages |= {
        "/les/": page("/les/1", "/les/2", private.url),
        "/les/2": paper("Pine"),
        "/robots.txt": f"Sitemap: {private.url}/s",
    }
    public.site = site_of_pages(pages)
    harvest = Harvest(tmp_path, public, "/les/", "/moved")
    assert (private.paths, [row.stored for row in harvest.rows]) == ([], [1, 0])
    assert "its address is private" in harvest.rows[1].shortfalls[0]
