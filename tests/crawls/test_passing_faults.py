"""A fault that looks like a plain answer must not cost articles for good."""

from tests.support.commands import comparable
from tests.support.sites import article, listing, redirect, site_of_pages
from tests.testsite import Journal, Response, faults, serve


def test_a_site_that_turns_to_404_is_not_believed(work):
    journal = Journal(issues=5, articles_per_issue=12)
    with serve(journal) as server:
        server.faults.add(faults.status(404), on="articles", after=8)
        assert "were not found" in work.crawl(server).exits(1).last_line
        assert len(server.article_requests) < 35
        server.faults.clear()
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_links_that_really_are_dead_can_be_accepted(work):
    dead = [f"/archive/1/{number}/" for number in range(2, 15)]
    pages = {
        "/": listing("/archive/"),
        "/archive/": listing("/archive/?year=2018"),
        "/archive/?year=2018": listing("/archive/1/"),
        "/archive/1/": listing("/archive/1/1/", *dead),
        "/archive/1/1/": article(),
    }
    with serve(site_of_pages(pages)) as server:
        assert "1 (1 of 14 stored)" in work.crawl(f"{server.url}/", CONCURRENT_REQUESTS=1).exits(1).last_line
        assert "1 accepted shortfall" in work.crawl(f"{server.url}/", accept_shortfall=1).exits(0).err


def test_issues_that_had_a_bad_moment_are_named_and_read_by_the_next_run(work):
    journal = Journal(issues=8, articles_per_issue=2, similar_links=0, sitemap="plain")
    with serve(journal) as server:
        bad_moments = {
            journal.issue_path(1): faults.status(404),
            journal.issue_path(2): faults.answer(redirect("/archive/", 302)),
            journal.issue_path(3): faults.answer(
                Response(200, "<h1>Выпуск №3</h1><div id=app></div>".encode())
            ),
            journal.issue_path(9): faults.answer(redirect(journal.issue_path(8), 302)),
            journal.issue_path(10): faults.status(403),
            "/sitemap.xml": faults.status(403),
        }
        for path, fault in bad_moments.items():
            server.faults.add(fault, on=[path])
        summary = work.crawl(server).exits(1).err
        for path in (journal.issue_path(1), journal.issue_path(2), journal.issue_path(10)):
            assert f"{path} was not read" in summary
        assert "/sitemap.xml: it was not read" in summary
        assert "issue 3: its page lists no article" in summary
        server.faults.clear()
        for _ in range(2):
            journal.publish_issue(articles=2)
        work.crawl(server).exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_a_narrow_crawl_updates_and_refreshes_its_own_issues_only(work):
    journal = Journal(issues=6, articles_per_issue=2)
    with serve(journal) as server:
        work.crawl(server).exits(0)
        work.crawl(server, issues=1, refresh="all").exits(0)
        assert work.query("SELECT count(*) FROM pages WHERE state IN ('held', 'queued')") == [(0,)]
        journal.add_article(1)
        work.crawl(server, issues=1).exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_a_years_page_is_not_taken_for_issue_2018(work):
    years = '<a href="/archive/2017/">2017</a><a href="/archive/2018/">2018</a>'
    pages = {
        "/archive/": years,
        "/archive/2017/": listing("/archive/1/"),
        "/archive/2018/": listing("/archive/2/"),
    }
    for issue, year in ((1, 2017), (2, 2018)):
        pages |= {
            f"/archive/{issue}/": listing(f"/archive/{issue}/{year}/"),
            f"/archive/{issue}/{year}/": article(year=year),
        }
    with serve(site_of_pages(pages)) as server:
        work.crawl(server, years=2017).exits(0)
    assert [record["year"] for record in work.records()] == [2017]
    assert len(server.requests) < 15
