"""The expected count comes from what the site shows, and an entry with no record is missing."""

import re
import runpy
import threading

import pytest

from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.any_journal.test_ojs import LES
from tests.spiders.web.crawling import page, paper
from tests.support.shared import SHARED
from tests.support.sites import site_of_pages
from tests.testsite import Response, serve
from tests.testsite.ojs import OjsHost, OjsJournal

TITLES = [
    "The growth of pine on sandy soils",
    "Spruce forests after a crown fire",
    "How birch seeds travel in winter",
    "Root rot in old stands of larch",
    "Counting the rings of mountain cedar",
]
PROSE = "<p>The editors accept manuscripts by e-mail throughout the year, and answer within a month.</p>"
MENU = '<td><a href="rules.pdf">How to send us your work</a><br><a href="aims">Our aims and scope</a></td>'
LINKED = '<li><a href="{0}">{1}</a><br>Jane Doe</li>'
UNLINKED = f"<li><b>{TITLES[3]}</b><br>Mary Major</li>"
DOUBTFUL = f'<li>{TITLES[3]} <a href="rot.pdf">PDF</a></li>'


def html(heading, body):
    return f"<html><title>Annals</title><body><table><tr>{MENU}<td><h1>{heading}</h1>{body}</td></table></body></html>"


def journal(name, rest="", recorded=2, **others):
    """An issue lists `recorded` articles that give records, and then `rest`."""
    listed = "".join(LINKED.format(at, TITLES[at]) for at in range(recorded))
    pages = {
        "": html("Annals", '<a href="contents">Latest</a>'),
        "aims": html("Our aims and scope", PROSE),
        "contents": html("Volume 3, Issue 2", f"<ul>{listed}{rest}</ul>"),
    } | {str(at): paper(TITLES[at]) for at in range(recorded)}
    return {f"/{name}/{path}": body for path, body in (pages | others).items()}


def test_an_entry_that_leads_to_no_article_page_is_a_record(tmp_path):
    sites = {
        "refused": journal("refused", LINKED.format("rot", TITLES[3]), rot=html(TITLES[3], PROSE * 3)),
        "printed": journal("printed", UNLINKED),
        "file": journal("file", f'<li><a href="rot.pdf">{TITLES[3]}</a></li>'),
        "elsewhere": journal("elsewhere", LINKED.format("http://127.0.0.2/rot", TITLES[3])),
    }
    pages = {path: body for each in sites.values() for path, body in each.items()}
    with serve(site_of_pages(pages)) as server:
        harvest = Harvest(tmp_path, server, *(f"/{name}/" for name in sites))
    assert (harvest.counts, harvest.problems) == ([("links", 3, 3)] * len(sites), [])
    assert sorted(
        (each["url"].split("/", 3)[3], each["authors"])
        for each in harvest.records
        if each["title"] == TITLES[3]
    ) == [
        ("elsewhere/contents", ["Jane Doe"]),
        ("file/contents", []),
        ("printed/contents", ["Mary Major"]),
        ("refused/rot", ["Jane Doe"]),
    ]


def test_an_entry_with_no_record_is_missing_until_it_has_one(tmp_path):
    sites = {
        "beside": journal("beside", DOUBTFUL),
        "dropped": journal("dropped", DOUBTFUL),
    }
    pages = {path: body for each in sites.values() for path, body in each.items()}
    with serve(site_of_pages(pages)) as server:
        short = Harvest(tmp_path, server, *(f"/{name}/" for name in sites))
        again = Harvest(tmp_path, server, "/beside/")
        pages |= journal("dropped", LINKED.format("rot", TITLES[3]), rot=paper(TITLES[3]))
        mended = Harvest(tmp_path, server, "/dropped/")
    assert short.counts == [("links", 2, 3)] * len(sites)
    for row in short.rows:
        assert f"1 possible article: «{TITLES[3]}» on {row.address}contents" in row.shortfalls[0]
        assert row.notes == ["The expected number comes from the tables of contents."]
    assert TITLES[3] in again.problems[0]
    assert (mended.counts[1], mended.problems) == (("links", 3, 3), [])


def test_news_paperwork_and_people_are_not_missing_articles(tmp_path):
    paperwork = (
        '<li><a href="all.pdf">Download the full issue</a></li><li><a href="c.pdf">Copyright transfer form</a></li>'
        '<li><a href="./">Back to the home page</a></li>'
    )
    news = "We have joined a new index"
    people = ["Mary Ann Major", "John Paul Smith", "Anna Maria Berg"]
    pages = journal(
        "les",
        paperwork,
        recorded=4,
        board=html("Editorial board", "".join(LINKED.format(each[:4], each) for each in people)),
        **{each[:4]: html(each, PROSE) for each in people},
        **{
            "9": html(
                news, "<p>From this year on, all articles of the Annals are listed in the Forestry Index.</p>"
            )
        },
    )
    posts = "".join(
        f'<h2><a href="{at}">{title}</a></h2>' for at, title in [*enumerate(TITLES[:4]), (9, news)]
    )
    pages["/les/"] = html("Annals", f'{posts}<a href="contents">Latest</a> <a href="board">Board</a>')
    with serve(site_of_pages(pages)) as server:
        whole = Harvest(tmp_path, server, "/les/")
        pages["/les/9"] = html("Sorry", PROSE)
        broken = Harvest(tmp_path, server, "/les/", refresh="all")
    assert (whole.counts, whole.problems) == ([("links", 4, 4)], [])
    assert whole.row.notes == ["Complete according to the tables of contents."]
    assert (broken.counts, len(broken.problems)) == ([("links", 4, 5)], 1)


@pytest.mark.skipif(not (SHARED / "platforms").exists(), reason="the recordings are not here")
def test_the_news_posts_of_a_real_wordpress_are_not_missing(tmp_path):
    replay = runpy.run_path(str(SHARED / "platforms/replay.py"))
    with replay["serve"](SHARED / "platforms/wordpress-6.1/before.jsonl.gz") as server:
        server.url, server.requests, server.paths = server.origin, [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            harvest = Harvest(tmp_path, server, "/")
        finally:
            server.shutdown()
    assert (harvest.counts, harvest.problems) == ([("sitemap", 34, 34)], [])


def test_a_stated_count_is_expected(tmp_path):
    pages = journal("issue", "<li>5 articles</li>", recorded=4) | journal(
        "whole", "<li>4 articles</li>", recorded=4
    )
    pages |= journal("total", recorded=4, aims=html("Our aims and scope", "<p>Total: 6 articles</p>"))
    with serve(site_of_pages(pages)) as server:
        harvest = Harvest(tmp_path, server, "/issue/", "/total/", "/whole/")
    assert harvest.counts == [("links", 4, 5), ("links", 4, 6), ("links", 4, 4)]
    assert [row.shortfalls for row in harvest.rows] == [
        [f"{server.url}/issue/contents states 5 articles, and the site shows 4 of them"],
        [f"{server.url}/total/aims states 6 articles, and the site shows 4 of them"],
        [],
    ]


def test_a_journal_whose_name_ends_in_news_still_lists_articles(tmp_path):
    pages = journal("les", DOUBTFUL)
    pages["/les/contents"] = pages["/les/contents"].replace("<body>", "<body><h1>Forest News</h1>")
    with serve(site_of_pages(pages)) as server:
        assert Harvest(tmp_path, server, "/les/").counts == [("links", 2, 3)]


def test_with_nothing_to_count_the_count_is_not_verified(tmp_path):
    pages = {"/les/": page("pine"), "/les/pine": paper("Pine", "elm"), "/les/elm": paper("Elm")}
    with serve(site_of_pages(pages)) as server:
        harvest = Harvest(tmp_path, server, "/les/")
    assert (harvest.row.expected, harvest.problems) == (None, [])
    assert harvest.row.notes[0].startswith("The count is not verified")


def test_a_pager_that_states_more_than_its_pages_show(tmp_path):
    host, repeats = OjsHost(OjsJournal("les", 12, 1)), True

    def site(request):
        response = host(request)
        if "archive" not in request.path:
            return response
        body = response.body.decode()
        if is_second := request.path.endswith("/2"):
            body = re.sub(r"issue/view/1\b", "issue/view/3", body) if repeats else body
        return Response(
            200, body.replace("</body>", f"<p>{'11-12' if is_second else '1-10'} из 12</p></body>")
        )

    with serve(site) as server:
        short = Harvest(tmp_path, server, LES, via="links")
        repeats = False
        mended = Harvest(tmp_path, server, LES, via="links")
    assert short.counts == [("links", 11, None)]
    assert "states 12 entries, and its pages show 11" in short.problems[0]
    assert (mended.counts, mended.problems) == ([("links", 12, 12)], [])


def test_an_article_that_is_no_longer_listed_is_reported_and_kept(tmp_path):
    def publish(count):
        pages = journal("les", recorded=count) | journal("pole", recorded=count)
        pages["/pole/issue-2"] = pages["/les/issue-2"] = pages.pop("/les/contents")
        pages["/les/"] = page("issue-2")
        urls = "".join(f"<url><loc>{server.url}{path}</loc></url>" for path in pages if "pole" in path)
        server.site = site_of_pages(pages | {"/pole/sitemap.xml": f"<urlset>{urls}</urlset>"})

    with serve(site_of_pages({})) as server:
        publish(3)
        first = Harvest(tmp_path, server, "/les/", "/pole/")
        publish(2)
        updates = [Harvest(tmp_path, server, "/les/", "/pole/", **more) for more in ({}, {"refresh": "all"})]
    assert [row.notes for row in first.rows] == [
        ["Complete according to the tables of contents."],
        ["Complete according to the sitemap."],
    ]
    for update in updates:
        assert (update.counts, update.problems) == ([("links", 3, 2), ("sitemap", 3, 2)], [])
        for row in update.rows:
            assert f"no longer lists or serves 1 article: {row.address}2 " in row.notes[0]


def test_the_messages_lead_from_an_entry_with_no_record_to_its_correction(work):
    with serve(site_of_pages(journal("les", DOUBTFUL))) as server:
        contents = f"{server.url}/les/contents"
        crawl = work.crawl(f"{server.url}/les/", spider="journal").exits(1)
        shown = work.run("inspect", contents, "-s", "DOWNLOAD_DELAY=0").exits(1).out
    problem = f"no record was made of 1 possible article: «{TITLES[3]}» on {contents}"
    assert problem in crawl.last_line and "[entries]" in crawl.last_line
    assert f"may lack articles ({problem}). `scrapy status`" in work.run("export", "-").err
    assert f"reports as missing:\n  «{TITLES[3]}» : found with no authors" in shown
    assert f"«{TITLES[0]}» : {server.url}/les/0" in shown


def test_the_doctor_does_not_vouch_for_entries_with_no_record_or_listings_that_it_left_out(work):
    def doctor(name, pages):
        urls = "".join(f"<url><loc>{server.url}{path}</loc></url>" for path in pages)
        server.site = site_of_pages(pages | {"/les/sitemap.xml": f"<urlset>{urls}</urlset>"})
        start, file = f"start_url={server.url}/les/", work.path / f"{name}.zip"
        return work.run("doctor", "journal", "-a", start, "-s", "DOWNLOAD_DELAY=0", "-o", file)

    with serve(site_of_pages({})) as server:
        short = doctor("short", journal("les", DOUBTFUL))
        large = doctor("large", journal("les") | {f"/les/{at}": paper(f"Pine {at}") for at in range(2, 20)})
    assert f"no record was made of 1 possible article: «{TITLES[3]}»" in short.exits(1).out + short.err
    assert "Only a whole crawl can show" in large.exits(0).out + large.err
