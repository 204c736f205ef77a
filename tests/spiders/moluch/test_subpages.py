"""Links below an issue's URL that no pattern explains."""

import pytest

from moluch_crawler.spiders.moluch import MoluchSpider
from tests.support.commands import read_jsonl
from tests.support.runs import run_spider
from tests.support.sites import article, listing, redirect, site_of_pages
from tests.testsite import serve


def crawl(folder, pages):
    articles = {f"/archive/1/{n}/": article(f"Статья {n}") for n in range(1, 5)}
    with serve(site_of_pages({"/archive/": listing("/archive/1/")} | articles | pages)) as server:
        run = run_spider(MoluchSpider, folder, start_url=server.start_url)
    return " ".join(run.problems), len(read_jsonl(folder / "articles.jsonl")), server.paths


@pytest.mark.parametrize("tab", ["/archive/1/rubrika/law", "/archive/1/law", "/archive/1/2-pravo.html"])
def test_they_are_read_as_parts_of_its_contents(tmp_path, tab):
    pages = {
        "/archive/1/": listing(
            "/archive/1/1/", tab, "/archive/1/cover", "/archive/1/pdf/", "/archive/1/1/print"
        ),
        tab: redirect(f"{tab}/", 308),
        f"{tab}/": listing("/archive/1/2/", "/archive/1/3/", f"{tab}/?page=2"),
        f"{tab}/?page=2": listing("/archive/1/4/"),
        "/archive/1/cover": "<html><body><p>Обложка</p></body></html>",
    }
    problems, stored, paths = crawl(tmp_path, pages)
    assert (problems, stored) == ("", 4)
    assert not {"/archive/1/pdf/", "/archive/1/1/print"} & set(paths)


def test_one_that_turns_out_to_be_an_article_fails_the_run(tmp_path):
    pages = {"/archive/1/": listing("/archive/1/1/", "/archive/1/opyt"), "/archive/1/opyt": article("Опыт")}
    problems, stored, _ = crawl(tmp_path, pages)
    assert "URLs of an unknown shape" in problems and "/archive/1/opyt" in problems
    assert stored == 1


def test_endless_relative_links_are_not_followed(tmp_path):
    page = listing("/archive/1/1/", "more/")
    pages = {f"/archive/1/{'more/' * depth}": page for depth in range(20)}
    problems, stored, paths = crawl(tmp_path, pages)
    assert (problems, stored) == ("", 1)
    assert sum("more" in path for path in paths) == 2
