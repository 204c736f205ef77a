"""What a journal lacks: when that fails a run, when it is a warning, and how it is accepted."""

import pytest

from moluch_crawler.errors import WrongUsage
from moluch_crawler.spiders.any_journal import AnyJournalSpider
from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.any_journal.test_ojs import LES, POLE, breaking, small_host
from tests.spiders.web.crawling import page, paper, seeds_file
from tests.support.sites import site_of_pages
from tests.testsite import Response, serve

MORE = "<button>Show more</button>"


def test_a_stray_dead_link_is_a_warning_and_more_can_be_accepted_until_they_grow(tmp_path):
    broken = {
        "les/article/view/7$": Response(404),
        "pole/article/view/2$": Response(500),
        "oai": Response(404),
    }
    with serve(breaking(small_host(), broken)) as server:
        stray = Harvest(tmp_path, server, LES, POLE)
        broken["les/article/view/8$"] = Response(410)
        accepted = Harvest(tmp_path, server, LES, POLE, refresh="all", accept_shortfall=server.url + LES)
        later = Harvest(tmp_path, server, LES)
        broken["les/article/view/9$"] = Response(404)
        grown = Harvest(tmp_path, server, LES, refresh="all")
    assert stray.counts == [("sitemap", 11, 12), ("sitemap", 4, 5)]
    assert [bool(row.shortfalls) for row in stray.rows] == [False, True]
    assert stray.row.notes[0].startswith(f"Warning: 1 dead link: {server.url}{LES}/article/view/7 ")
    assert [bool(row.shortfalls) for row in accepted.rows] == [False, True]
    assert (later.problems, later.row.notes[0][:30]) == ([], "Accepted: 2 pages gave nothing")
    assert f"{LES}/article/view/7" in later.paths
    assert "3 pages gave nothing" in grown.problems[0]


def test_the_doctor_tries_each_door_and_tells_of_a_script(work):
    with serve(small_host(has_oai=False)) as ojs, serve(site_of_pages(journal_with("les", MORE))) as plain:
        seeds = seeds_file(work.path, f"{ojs.url}{LES}/article/view/999", f"{plain.url}/les/")
        run = work.run(
            "doctor", "journal", "-a", f"seeds={seeds}", "-s", "DOWNLOAD_DELAY=0", "-o", work.path / "d.zip"
        )
    said = run.exits(1).out + run.err
    assert "which names about 12 pages" in said
    assert f"following the links under {plain.url}/les/" in said
    assert f"only a script shows the rest of 1 page: {plain.url}/les/issue/2 " in said


def test_only_a_journal_of_the_list_can_be_accepted():
    with pytest.raises(WrongUsage, match="names no journal"):
        AnyJournalSpider(start_url="http://127.0.0.1/les", accept_shortfall="12")


def journal_with(name, second_issue, front="", shown=(3, 4)):
    def listing(*numbers, more=""):
        links = ((f"/{name}/article/{each}", f"The growth of pine {each}") for each in numbers)
        return page(*links).replace("</body>", f"{more}</body>")

    return {
        f"/{name}/": listing(1, 2, more=f'{front}<a href="/{name}/archive">Archive</a>'),
        f"/{name}/archive": page(f"/{name}/issue/1", f"/{name}/issue/2"),
        f"/{name}/issue/1": listing(1, 2, 5, 6),
        f"/{name}/issue/2": listing(*shown, more=second_issue),
    } | {f"/{name}/article/{each}": paper(f"The growth of pine {each}") for each in range(1, 8)}


def test_what_only_a_script_shows_is_a_shortfall_until_the_site_shows_it(tmp_path):
    pages = (
        journal_with("button", MORE)
        | journal_with("empty", '<div id="app"></div>', shown=())
        | journal_with("count", "<p>12 articles</p>")
        | journal_with("whole", '<p>2 articles</p><div id="app"></div>', front=MORE)
    )
    pages["/whole/archive"] += '<div class="spinner"></div>'
    with serve(site_of_pages(pages)) as server:
        short = Harvest(tmp_path, server, "/button/", "/empty/", "/count/", "/whole/")
        pages |= journal_with("button", "", shown=(3, 4, 7))
        mended = Harvest(tmp_path, server, "/button/")
    assert [
        [each.rpartition("/issue/2 : ")[2].partition(". ")[0] for each in row.shortfalls]
        for row in short.rows
    ] == [
        ['a "show more" button'],
        ["an empty place for a script to fill"],
        ["it states 12 articles and shows 2"],
        [],
    ]
    assert (mended.counts[0], mended.problems) == (("links", 7, 7), [])
