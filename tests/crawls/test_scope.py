"""Which pages a crawl asks for."""

import pytest

from tests.support.commands import comparable, read_jsonl
from tests.support.sites import article, listing, redirect, site_of_pages
from tests.testsite import Journal, Response, serve


def issues_asked(server):
    return {
        int(path.split("/")[2].partition("?")[0])
        for path in server.paths
        if path.count("/") > 1 and path.split("/")[2][:1].isdigit()
    }


@pytest.mark.parametrize("layout", ["old", "new-bare"])
def test_years_save_requests_and_other_years_lose_nothing(work, layout):
    journal = Journal(issues=6, articles_per_issue=4, years=(2017, 2019), layout=layout)
    feed = work.path / "scope.jsonl"
    with serve(journal) as server:
        everything = comparable(journal.records(server.url))
        of_2018 = [record for record in everything if record["year"] == 2018]
        work.crawl(server, years=2018).exits(0)
        assert work.records() == of_2018
        # The issue on either side is asked for its own year.
        assert issues_asked(server) == {2, 3, 4, 5}

        work.crawl(server, "-O", feed, years="2017, 2019").exits(0)
    assert work.records() == everything
    assert comparable(read_jsonl(feed)) == [record for record in everything if record["year"] != 2018]
    assert len(server.article_requests) == len(everything)


def test_where_no_listing_tells_the_year_an_article_does(work):
    pages = {"/archive/": listing("/archive/1/", "/archive/2/")}
    for issue, year in ((1, 2017), (2, 2018)):
        paths = [f"/archive/{issue}/{issue}{number}/" for number in range(5)]
        pages |= {f"/archive/{issue}/": listing(*paths)} | dict.fromkeys(paths, article(year=year))
    with serve(site_of_pages(pages)) as server:
        work.crawl(server, years=2018, CONCURRENT_REQUESTS=1).exits(0)
    assert [record["year"] for record in work.records()] == [2018] * 5
    assert len(server.article_requests) == 6


def test_one_issue_is_found_even_if_the_index_lacks_it(work):
    journal = Journal(issues=12, articles_per_issue=3, unlisted_issues=range(3, 13))
    with serve(journal) as server:
        work.crawl(server, issues=11).exits(0)
    assert [record["issue"] for record in work.records()] == ["11"] * 3
    assert issues_asked(server) == {11}


def test_a_depth_limit_holds_pages_for_a_later_run(work, journal, server):
    work.crawl(server, DEPTH_LIMIT=1).exits(0)
    assert not server.article_requests
    work.crawl(server).exits(0)
    assert len(work.records()) == len(journal)


def test_odd_addresses_cost_one_request_and_lose_nothing(work):
    pages = {
        "/archive/": listing(
            "1/", "/archive/2018/", "/archive/9999/", "/archive/1/?sort=title", "/archive/1/pdf/", "http://["
        ),
        "/archive/2018/": listing("/archive/2/", heading="2018"),
        # Pages count from 0 here, and the pager never ends.
        "/archive/1/": listing("/archive/1/10/", "/archive/1/11/", "/archive/1/12/", "/archive/1/404/")
        + '<a href="?page=1">2</a>',
        "/archive/1/?page=1": listing("/archive/1/13/") + '<a href="?page=0">1</a><a href="?page=2">3</a>',
        "/archive/1/?page=2": listing("/archive/1/13/") + '<a href="?page=3">4</a>',
        "/archive/1/10/": article("Первая", "/archive/7/20/", "/archive/1/10#top", "/th/2/archive/27/615/"),
        "/archive/1/11/": redirect("/archive/1/10/"),
        "/archive/1/12/": redirect("/archive/1/99/"),
        "/archive/1/99/": article("Перенесённая"),
        "/archive/1/13/": article("Со второй страницы", "/archive/1/99"),
        "/archive/2/": listing("/archive/2/21/") + '<a href="/archive/2/?n=2" rel="next">ещё</a>',
        "/archive/2/?n=2": listing("/archive/2/20/"),
        "/archive/2/20/": article("По устаревшей ссылке"),
        "/archive/2/21/": article("Вторая"),
        "/archive/3/": Response(500, b""),
    }
    with serve(site_of_pages(pages)) as server:
        result = work.crawl(server, order="dfs", CONCURRENT_REQUESTS=1, RETRY_TIMES=0).exits(0)
    titles = ["Первая", "Со второй страницы", "Перенесённая", "По устаревшей ссылке", "Вторая"]
    assert [record["title"] for record in work.records()] == titles
    dead_ends = [
        "/robots.txt",
        "/archive/9999/",
        "/archive/7/20/",
        "/archive/1/404/",
        "/archive/4/",
        "/archive/5/",
        "/archive/99999/",
        "/journal-issues/",
    ]
    assert sorted(server.paths) == sorted([*pages, *dead_ends])
    assert "warning: issue 1 (4 of 5 stored)" in result.err
    assert "issue 2018" not in result.err


def test_seeds_start_the_crawl(work, journal, server):
    seeds = work.path / "seeds.txt"
    seeds.write_text(
        f"адрес\r\n{server.url.removeprefix('http://')}{journal.issue_path(2)}\r\n", encoding="utf-16"
    )
    work.crawl(None, seeds=seeds).exits(0)
    assert server.paths[1] == journal.issue_path(2)
    assert len(work.records()) == len(journal)
