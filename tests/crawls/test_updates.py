"""Runs after the first."""

from warcio import ArchiveIterator

from tests.support.commands import comparable, wait_until
from tests.support.sites import article, listing, site_of_pages
from tests.testsite import Journal, faults, serve
from tests.testsite.fault_plan import is_article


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
    listings, new_articles = 1 + 38, 5
    assert len(asked) <= listings + new_articles + 12
    assert asked.count("/sitemap.xml") == 1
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


def test_an_update_reads_every_listing_conditionally_and_sees_what_has_changed(work):
    journal = Journal(issues=9, articles_per_issue=5, etag=True, similar_links=0)
    with serve(journal) as server:
        work.crawl(server).exits(0)
        late, corrected = journal.add_article(1), min(journal.article_ids(2))
        gone = max(journal.article_ids(3))
        kept = journal.record(gone, server.url)
        journal.correct(corrected, title="Исправленное название")
        journal.remove(gone)
        before = len(server.requests)
        result = work.crawl(server).exits(0)
    asked = server.requests[before:]
    assert work.records() == comparable([*journal.records(server.url), kept])
    assert sorted(each.path for each in asked if is_article(each)) == sorted(
        map(journal.path, (late, corrected))
    )
    assert sum(each.status == 304 for each in asked) == 1 + 6
    assert f"1 stored article no longer listed: {kept['url']}" in result.err


def test_each_revisit_record_names_the_response_that_is_still_current(work):
    journal = Journal(issues=2, articles_per_issue=1, etag=True)
    with serve(journal) as server:
        work.crawl(server).exits(0)
        journal.add_article(1)
        for _ in range(2):
            work.crawl(server).exits(0)
    current, revisits = {}, 0
    for path in sorted((work.data / "warc").iterdir()):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                field = record.rec_headers.get_header
                if record.rec_type == "response":
                    current[field("WARC-Target-URI")] = field("WARC-Date"), field("WARC-Payload-Digest")
                elif record.rec_type == "revisit":
                    revisits += 1
                    named = field("WARC-Refers-To-Date"), field("WARC-Payload-Digest")
                    assert named == current[field("WARC-Refers-To-Target-URI")]
    assert revisits >= 4


def test_an_update_fetches_an_article_whose_teaser_has_changed(work):
    def contents(last_teaser):
        teasers = ["Первый опыт", "Второй опыт", last_teaser]
        entries = (
            f'<div><a href="/archive/1/{n}/">Заголовок статьи</a><p>{text} описан. {len(last_teaser)}</p></div>'
            for n, text in enumerate(teasers, 1)
        )
        return f"<html><body><h1>Выпуск</h1>{''.join(entries)}</body></html>"

    pages = {f"/archive/1/{n}/": article() for n in (1, 2, 3)}
    pages |= {"/archive/": listing("/archive/1/"), "/archive/1/": contents("Третий опыт")}
    with serve(site_of_pages(pages)) as server:
        work.crawl(server).exits(0)
        pages["/archive/1/"] = contents("Исправленный опыт")
        for expected in (["/archive/1/3/"], []):
            before = len(server.article_requests)
            work.crawl(server).exits(0)
            assert [each.path for each in server.article_requests[before:]] == expected


def test_a_listed_page_that_was_given_up_is_asked_for_in_every_update(work, journal, server):
    bad = journal.path(min(journal.article_ids(1)))
    server.faults.add(faults.status(500), on=[bad])
    for _ in range(3):
        assert bad in work.crawl(server, RETRY_TIMES=0).exits(1).last_line
    assert "1 page given up" in work.crawl(server, RETRY_TIMES=0).exits(0).err
    assert server.paths.count(bad) == 4
    server.faults.clear()
    work.crawl(server).exits(0)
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
