from datetime import datetime

import pytest
from sqlalchemy import text

from moluch_crawler.extraction import moluch
from moluch_crawler.store.database import Database
from moluch_crawler.store.lists import Lists, Verdict
from moluch_crawler.store.tables import articles, labels, pages
from moluch_crawler.tools.reparse.command import reparse
from tests.tools.reparse.archives import BOT_CHECK, SITE, answer, day


def tally(summary):
    return summary.new, summary.changed, summary.unchanged


def ended(on):
    return int(datetime.fromisoformat(day(on)).timestamp() + 1) * 10**6


def test_it_corrects_adds_and_says_what_changed(archive):
    wrong, right, absent, unarchived = archive.ids
    archive.store(wrong, 1, title="Старое \x1b[2J правило", keywords=["x"], grade="A")
    archive.store(right, 1, disagreements=["title"])
    archive.store(unarchived, 1)
    archive.write(*(archive.page(each, 1) for each in (wrong, right, absent)))

    with Database(archive.folder.database) as database:
        database.change(labels.update().values(first_stored_at=7))

    summary = reparse(archive.folder)

    assert archive.rows(labels.c.first_stored_at) == [(7,), (7,), (7,), (ended(1) - 10**6,)]
    expected = [record | {"fetched_at": day(1)} for record in archive.journal.records(SITE)]
    expected[0]["grade"] = "A"
    assert archive.records() == archive.lines() == expected
    assert archive.rows(articles.c.disagreements) == [(None,)] * 4
    assert (tally(summary), summary.not_archived, summary.problem()) == ((1, 1, 1), 1, None)
    assert list(summary.by_field) == ["title", "keywords"]
    assert list(summary.lines())[:3] == [
        "1 new, 1 changed, 1 unchanged, 0 unreadable.",
        f"title changed in 1 article: {archive.url(wrong)}",
        '  was: "Старое \\u001b[2J правило"',
    ]
    assert tally(reparse(archive.folder)) == (0, 0, 3)


def test_the_newest_response_with_a_record_wins_whatever_the_order_of_the_files(archive):
    article = archive.ids[0]
    first, again = archive.page(article, 1), archive.page(article, 3)
    title = archive.journal.article(article).title
    archive.journal.correct(article, title="Заглавие, прожившее один день")
    archive.write(first, again)
    archive.write(archive.page(article, 2), answer(first.url, 4, BOT_CHECK), answer(first.url, 5, status=404))

    summary = reparse(archive.folder)

    assert [record["title"] for record in archive.records()] == [title]
    assert (tally(summary), summary.problem()) == ((1, 0, 0), None)
    assert summary.unreadable.first == [(first.url, "a bot check")]


def test_versions_within_one_second_count_as_the_last(archive):
    article = archive.ids[0]
    early = archive.page(article, 1)
    archive.journal.correct(article, title="Исправленное заглавие статьи")
    stored = archive.store(article, 1)
    archive.write(answer(early.url, 1, BOT_CHECK), early, archive.page(article, 1))
    summary = reparse(archive.folder)
    assert archive.records() == [stored]
    assert list(summary.lines()) == ["0 new, 0 changed, 1 unchanged, 0 unreadable."]


def test_a_version_fetched_with_warc_off_is_kept(archive):
    archive.write(archive.page(archive.ids[0], 1))
    newer = archive.store(archive.ids[0], 2, title="Новее, чем архив")
    summary = reparse(archive.folder)
    assert archive.records() == [newer]
    assert (tally(summary), summary.not_archived) == ((0, 0, 0), 1)


@pytest.mark.parametrize("fault", ["schema", "exception"])
def test_rules_that_no_longer_read_a_stored_article_fail_and_erase_nothing(archive, monkeypatch, fault):
    def broken(document, extract=moluch.extract, **options):
        extraction = extract(document, **options)
        extraction.record["year"] = 19 if fault == "schema" else 1 // 0
        return extraction

    article = archive.ids[0]
    stored = archive.store(article, 1)
    archive.write(archive.page(article, 1), archive.page(article, 2))
    monkeypatch.setattr(moluch, "extract", broken)
    summary = reparse(archive.folder)
    assert archive.records() == [stored]
    assert archive.url(article) in summary.problem()
    assert ("schema: year" if fault == "schema" else "ZeroDivisionError") in summary.regressed.first[0].reason


def test_a_page_that_failed_on_what_now_gives_a_record_is_queued_for_its_links(archive):
    refused, moved, unanswered, later = map(archive.url, archive.ids)
    redirect = answer(moved.rstrip("/"), 1, status=301, Location=archive.journal.path(archive.ids[1]))
    archive.write(redirect, *(archive.page(each, 1) for each in archive.ids))
    archive.add_page(refused, "given_up", status=200, reason="no article", strikes=3, ended_at=ended(1))
    archive.add_page(redirect.url, "failed", rejected={"year": 19}, reason="rejected", ended_at=ended(1))
    archive.add_page(unanswered, "failed", status=503, reason="HTTP 503", ended_at=ended(1))
    archive.add_page(later, "failed", status=200, reason="a bot check", ended_at=ended(2))
    assert reparse(archive.folder).fixed == 2
    assert archive.rows(pages.c.state, pages.c.reason, pages.c.strikes) == [
        ("queued", None, 0),
        ("queued", None, 0),
        ("failed", "HTTP 503", 0),
        ("failed", "a bot check", 0),
    ]


def test_what_the_crawl_left_out_on_purpose_stays_out(archive):
    dropped, kept, *of_another_year = archive.ids
    archive.add_page(archive.url(dropped), "done", key=f"127.0.0.1/{dropped}")
    years = [archive.journal.article(each).year for each in (kept, *of_another_year)]
    assert years[0] not in years[1:]
    archive.write(*(archive.page(each, 1) for each in archive.ids), years=str(years[0]))
    reparse(archive.folder)
    assert [record["url"] for record in archive.records()] == [archive.url(kept)]


def publishers_page(url, doi="10.1234/abc"):
    tags = {"title": "On the growth of birches", "author": "Ada Birch", "doi": doi, "journal_title": "Trees"}
    head = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items())
    return answer(url, 1, f"<html><head>{head}</head><body><h1>{tags['title']}</h1></body></html>".encode())


@pytest.mark.parametrize(
    ("misread", "old_key"),
    [({"doi": None}, "url:127.0.0.1/paper"), ({"url": f"{SITE}/wrong"}, "doi:10.1234/abc")],
)
def test_an_article_whose_identity_was_misread_does_not_come_twice(archive, misread, old_key):
    page = publishers_page(f"{SITE}/paper")
    record = {"url": page.url, "title": "On the growth of birches", "authors": ["Ada Birch"], "source": "web"}
    archive.store_record(record | {"doi": "10.1234/abc", "fetched_at": day(1), "grade": "A"} | misread)
    archive.add_page(page.url, "done", kind="page", article_key=old_key)
    archive.write(answer(f"{SITE}/", 1, b"<html><body>Welcome</body></html>"), page, spider="web")
    with Database(archive.folder.database) as database:
        database.change(labels.update().values(first_stored_at=7))
        Lists(database).decide("Review", old_key, Verdict.KEPT)

    summary = reparse(archive.folder)

    assert [(each["url"], each["doi"], each["grade"]) for each in archive.lines()] == [
        (page.url, "10.1234/abc", "A")
    ]
    assert (tally(summary), summary.unreadable.count) == ((0, 1, 0), 0)
    assert archive.rows(pages.c.article_key) == archive.rows(articles.c.key)
    assert archive.rows(labels.c.first_stored_at) == [(7,)]
    with Database(archive.folder.database) as database:
        assert database.scalar(text("SELECT count(*) FROM article_search")) == 1
        assert Lists(database).summaries() == [("Review", 1, 0, 0)]


def test_another_page_with_the_same_doi_corrects_nothing(archive):
    own, twin = publishers_page(f"{SITE}/paper"), publishers_page(f"{SITE}/twin")
    archive.write(own, spider="web").rename(archive.folder.warc_folder / "99-web-0.warc.gz")
    reparse(archive.folder)
    for page in (own, twin):
        archive.add_page(page.url, "done", kind="page", article_key="doi:10.1234/abc")
    archive.write(twin, spider="web")
    assert tally(reparse(archive.folder)) == (0, 0, 1)
    assert [record["url"] for record in archive.records()] == [own.url]
