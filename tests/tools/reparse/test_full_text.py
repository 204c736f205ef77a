from moluch_crawler.store.articles import Articles
from moluch_crawler.store.articles_file import ArticlesFile
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.tables import pages
from moluch_crawler.tools.reparse import archives
from moluch_crawler.tools.reparse.command import reparse
from moluch_crawler.tools.reparse.full_text import Filled, fill_full_text
from tests.tools.reparse.archives import SITE, day


def fill(archive):
    with open_for_writing(archive.folder) as database:
        return fill_full_text(database, archive.folder)


def test_it_fills_the_text_alone_and_queues_the_pages_that_it_cannot(archive):
    archived, newer, gone, unstored = archive.ids
    old = [
        archive.store(archived, 1, title="Как было", grade="A"),
        archive.store(newer, 2),
        archive.store(gone, 1),
    ]
    archive.write(*(archive.page(each, 1) for each in (archived, newer, unstored)))
    for article, state in ((archived, "done"), (newer, "done"), (gone, "missing")):
        archive.add_page(archive.url(article), state, article_key=f"127.0.0.1/{article}", etag='"1"')

    assert fill(archive) == Filled(filled=1, lacking=2)

    whole = archive.journal.record(archived, SITE, full_text=True)
    assert archive.records() == [old[0] | {name: whole[name] for name in ("text", "references")}, *old[1:]]
    assert archive.rows(pages.c.state, pages.c.etag) == [("done", '"1"'), ("queued", None), ("missing", None)]
    with open_for_writing(archive.folder) as database:
        file = ArticlesFile(archive.folder.articles_file, Articles(database))
        file.make_current()
        written = archive.folder.articles_file.stat().st_ino
        file.make_current()
    assert archive.folder.articles_file.stat().st_ino == written, "the stored checksums are stale"


def test_a_file_is_searched_once(archive, monkeypatch):
    archived, later = archive.ids[:2]
    archive.store(archived, 1)
    archive.store(later, 1)
    archive.write(archive.page(archived, 1))
    assert fill(archive) == Filled(1, 1)
    second = archive.write(archive.page(later, 2))
    read, read_span = [], archives.read_span
    monkeypatch.setattr(
        archives,
        "read_span",
        lambda span, *rest, **more: read.append(span.path) or read_span(span, *rest, **more),
    )
    assert [fill(archive), fill(archive)] == [Filled(1, 0), Filled(0, 0)]
    assert read == [second]


def test_the_collection_remembers_the_switch(archive):
    first, second = archive.ids[:2]
    archive.store(first, 1)
    archive.write(archive.page(first, 1))
    assert "text" in reparse(archive.folder, full_text=True).by_field
    archive.write(archive.page(second, 1))
    reparse(archive.folder)
    expected = archive.journal.records(SITE, full_text=True)[:2]
    assert archive.lines() == [record | {"fetched_at": day(1)} for record in expected]
