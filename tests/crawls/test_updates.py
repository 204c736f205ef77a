"""Runs after the first."""

from tests.support.commands import comparable, wait_until
from tests.testsite import Journal, faults, serve


def test_a_weekly_update_is_cheap(work):
    journal = Journal(
        issues=40, articles_per_issue=3, missing_issues=(5, 9, 39), sitemap="plain", issue_redirects=True
    )
    with serve(journal) as server:
        server.faults.add(faults.status(500), on=[journal.path(min(journal.article_ids(2)))])
        work.crawl(server).exits(1)
        server.faults.clear()
        journal.add_article(40)
        journal.publish_issue(articles=3)
        before = len(server.requests)
        result = work.crawl(server).exits(0)
    asked = server.paths[before:]
    assert work.records() == comparable(journal.records(server.url))
    assert len(asked) <= 20
    assert not [path for path in asked if "sitemap" in path]
    assert sum(path.rstrip("/") in ("/archive/5", "/archive/9", "/archive/39") for path in asked) == 2
    assert "updates" in result.err.splitlines()[0]
    assert "5 new articles" in result.err


def test_a_refresh_resumes_corrects_and_never_erases(work):
    journal = Journal(issues=3, articles_per_issue=6, etag=True)
    with serve(journal) as server:
        work.crawl(server).exits(0)
        corrected, gone, junk, *_ = journal.article_ids(2)
        kept = [journal.record(gone, server.url)]
        journal.correct(corrected, title="Исправленное название")
        server.faults.add(faults.maintenance(), on=[journal.path(junk)])
        journal.remove(gone)
        before = len(server.article_requests)

        hang = server.faults.add(faults.hang(), on="articles", after=9)
        crawl = work.start_crawl(server, refresh="all", CONCURRENT_REQUESTS=1)
        wait_until(lambda: hang.hits)
        crawl.kill()
        server.faults.remove(hang)
        result = work.crawl(server, refresh="all").exits(1)
    again = server.article_requests[before:]
    assert work.records() == comparable([*journal.records(server.url), *kept])
    assert "maintenance" in result.last_line
    assert len(again) <= 18 + 3
    assert sum(request.status == 304 for request in again) >= 6


def test_one_bad_page_is_given_up_after_three_runs(work, journal, server):
    bad = journal.path(min(journal.article_ids(1)))
    server.faults.add(faults.status(500), on=[bad])
    for _ in range(3):
        assert bad in work.crawl(server, RETRY_TIMES=0).exits(1).last_line
    assert "1 page given up" in work.crawl(server).exits(0).err
    assert server.paths.count(bad) == 3
    server.faults.clear()
    work.crawl(server, refresh="failed").exits(0)
    assert work.records() == comparable(journal.records(server.url))


def test_runs_in_which_no_article_works_count_against_no_page(work, journal, server):
    work.crawl(server).exits(0)
    journal.publish_issue(articles=2)
    server.faults.add(faults.bot_check(), on="articles")
    assert "bot check" in work.crawl(server).exits(1).last_line
    assert work.query("SELECT max(strikes) FROM pages") == [(0,)]


def test_drift_fails_the_run_until_it_is_accepted(work):
    journal = Journal(issues=3, articles_per_issue=10, quirks=False)
    with serve(journal) as server:
        work.crawl(server).exits(0)
        journal.drop_field("keywords")
        issue = journal.publish_issue(articles=10)
        alarm = work.crawl(server).exits(1).last_line
        work.crawl(server, accept_drift="keywords").exits(0)
    assert "`keywords` has stopped coming" in alarm
    assert f"/archive/{issue}/" in alarm
    assert "accept_drift=keywords" in alarm
