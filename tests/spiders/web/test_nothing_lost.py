"""Ways in which a crawl of any site could end short or wrong, and say nothing."""

import pytest

from moluch_crawler.tools.reparse.command import reparse
from moluch_crawler.utils.files import DataFolder
from tests.spiders.web.crawling import asked, crawl, page, paper
from tests.support.commands import comparable, read_jsonl
from tests.support.sites import redirect, site_of_pages
from tests.testsite import Response, faults, serve

MENU = [f"/menu/{name}" for name in "abcde"]
PROSE = "Наш журнал выходит с давних пор, и мы рады каждому читателю. " * 40
CHECKS = {
    "recaptcha": '<p>Подтвердите, что вы не робот.</p><form><div class="g-recaptcha"></div></form>',
    "yandex": '<form action="/checkcaptcha?key=1"><input type="submit"></form>',
    "smartcaptcha": '<h2>Нужно убедиться, что вы не робот</h2><div class="smart-captcha"></div>',
    "wordless": '<p>Подтвердите, что запросы отправляли вы</p><div class="smart-captcha"></div>',
    "cloudflare": "<script>window._cf_chl_opt = {}</script>",
    "ddos-guard": '<script src="/.well-known/ddos-guard/js-challenge/index.js"></script>',
    "anubis": "<h1>Making sure you&#39;re not a bot!</h1>",
}


@pytest.fixture
def pages():
    return dict.fromkeys(MENU, page())


@pytest.fixture
def site(pages):
    with serve(site_of_pages(pages)) as server:
        yield server


@pytest.fixture
def run(tmp_path, site):
    return lambda **values: crawl(tmp_path, f"{site.url}/", **values)


def titles(crawled):
    return sorted(record["title"] for record in crawled.records)


def test_articles_that_share_a_doi_stay_apart_and_a_copy_does_not(run, pages, tmp_path, database_address):
    shared = {f"/a/{name}": paper(f"On {name}", doi="10.1234/issue") for name in ("ash", "elm", "oak")}
    pages |= shared | {"/copy": paper("ON  ELM", doi="10.1234/ISSUE"), "/": page(*shared, "/copy")}
    settings = {"CONCURRENT_REQUESTS": 1, "MOLUCH_WARC": 1, "MOLUCH_DATABASE": database_address}
    assert titles(run(**settings)) == ["On ash", "On elm", "On oak"]
    pages["/a/oak"] = paper("On oaks", doi="10.1234/issue")
    records = run(**settings, refresh="all").records
    assert sorted(record["title"] for record in records) == ["On ash", "On elm", "On oaks"]
    assert reparse(DataFolder.at(tmp_path / "data", database_address)).unchanged == 3
    assert comparable(read_jsonl(tmp_path / "data" / "articles.jsonl")) == comparable(records)


def test_a_translation_under_the_same_doi_is_the_same_article(run, pages):
    russian = paper("О дубе", doi="10.1234/oak").replace("Doe, Jane", "Дубова, Анна Ильинична")
    other = paper("On elms", doi="10.1234/oak").replace("Doe, Jane", "Vyazov, P.")
    english = paper("On the oak", doi="10.1234/oak").replace("Doe, Jane", "Dubova, A.")
    pages |= {"/": page("/ru", "/en", "/other"), "/ru": russian, "/en": english, "/other": other}
    assert titles(run(CONCURRENT_REQUESTS=1)) == ["On elms", "О дубе"]


def test_an_article_that_gains_changes_or_loses_its_doi_stays_one(run, pages):
    pages["/"] = page("/a", "/copy")
    for doi in (None, "10.1234/a", "10.1234/b", None):
        pages["/a"] = paper("On ash", doi=doi)
        pages["/copy"] = pages["/a"] if doi == "10.1234/a" else redirect("/a")
        assert [record["doi"] for record in run(refresh="all", CONCURRENT_REQUESTS=1).records] == [doi]


@pytest.mark.parametrize("status", [403, 500])
def test_an_error_on_the_start_site_fails_the_run_and_a_dead_link_does_not(run, pages, site, status):
    pages |= {"/": page("/ash", "/elm", "/gone"), "/ash": paper("On ash"), "/elm": paper("On elm")}
    site.faults.add(faults.status(status), on="/elm", times=1)
    [problem] = run(RETRY_TIMES=0).problems
    assert f"1 page may hold articles: {site.url}/elm : HTTP {status}" in problem
    again = run()
    assert (again.problems, titles(again), again.at("/gone")["state"]) == (
        [],
        ["On ash", "On elm"],
        "missing",
    )
    assert f"Warning: 1 dead link: {site.url}/gone" in again.notes[-1]


def test_bot_checks_fail_the_run_and_are_asked_again(run, pages):
    in_template = {f"/{name}": page(*MENU, text=f"{PROSE}</p>{check}<p>") for name, check in CHECKS.items()}
    redirected = {
        "/known": redirect("/showcaptcha?retpath=1", 302),
        "/abroad": redirect("http://127.0.0.2:1/sorry/index", 302),
        "/first": redirect("/gate", 302),
        "/second": redirect("/gate", 302),
    }
    checked = in_template | redirected
    pages |= checked | {"/": page(*checked, "/gate"), "/gate": in_template["/recaptcha"]}
    crawled = run(CONCURRENT_REQUESTS=1)
    assert [path for path in checked if "bot check" not in (crawled.at(path)["reason"] or "")] == []
    assert "bot check" in crawled.problems[0]
    pages |= {path: paper(path) for path in checked} | {"/gate": page()}
    crawled = run()
    assert (crawled.problems, titles(crawled)) == ([], sorted(checked))


def test_a_feedback_form_or_a_story_about_captchas_is_no_check(run, pages):
    form = '<form><textarea></textarea>Подтвердите, что вы не робот <div class="g-recaptcha"></div></form>'
    story = page(*MENU, "/b", title="Are you a robot? A history of the captcha", text=PROSE)
    pages |= {"/": page(*MENU, "/a", "/story", text=f"</p>{form}<p>"), "/story": story}
    pages |= {"/a": paper("On ash"), "/b": paper("On beech")}
    crawled = run()
    assert (crawled.problems, titles(crawled)) == ([], ["On ash", "On beech"])


def test_an_update_finds_a_new_issue_far_below_the_start_page(run, pages, site):
    pages |= {"/": page("/archive", "/about"), "/about": page("/about/staff"), "/about/staff": page()}
    pages |= {"/archive": page("/y/2025", "/y/2026"), "/y/2025": page("/i/1"), "/y/2026": page()}
    pages |= {"/i/1": page("/p/1"), "/p/1": paper("One")}
    run()
    pages |= {"/y/2026": page("/i/2"), "/i/2": page("/p/2"), "/p/2": paper("Two")}
    site.requests.clear()
    assert titles(run()) == ["One", "Two"]
    assert {"/p/1", "/about/staff"}.isdisjoint(asked(site))


def test_a_page_that_loses_its_metadata_fails_the_run_and_keeps_its_record(run, pages):
    pages |= {"/": page("/a", "/b"), "/a": paper("On ash"), "/b": paper("On beech")}
    stored = run().records
    pages["/a"] = page(*MENU, title="On ash")
    crawled = run(refresh="all")
    assert "/a : no article, though the page gave one before" in crawled.problems[0]
    assert crawled.records == stored
    pages["/a"] = paper("On ash, revised")
    crawled = run()
    assert (crawled.problems, titles(crawled)) == ([], ["On ash, revised", "On beech"])


def test_a_page_that_was_given_up_fails_each_run_until_it_is_read_or_accepted(run, pages, site):
    pages |= {"/": page("/elm", "/oak"), "/elm": paper("On elm"), "/oak": Response(403)}
    assert all(run().problems for _ in range(3))
    site.requests.clear()
    [problem] = run().problems
    assert "/oak (HTTP 403 Forbidden)" in problem
    assert "-a refresh=failed" in problem
    assert "/oak" not in asked(site)
    assert run(accept_shortfall="all").problems == run().problems == []
    pages["/oak"] = paper("On oak")
    assert titles(run(refresh="failed")) == ["On elm", "On oak"]
