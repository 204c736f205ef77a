import os
import re
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from importlib.resources import files
from types import SimpleNamespace

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.store import migrations
from moluch_crawler.store.articles import Articles, Saved, complete
from moluch_crawler.store.articles_file import ArticlesFile
from moluch_crawler.store.connection import Location
from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.statistics import cache_counts
from moluch_crawler.store.status import read_status
from moluch_crawler.store.tables import metadata
from moluch_crawler.utils.files import DataFolder
from tests.support.collections import save
from tests.support.commands import read_jsonl
from tests.testsite import Journal

RECORDS = [
    complete(record) for record in Journal(issues=2, articles_per_issue=3).records("https://moluch.ru")
]


def test_the_migrations_make_todays_tables(database_address):
    def is_declared(name, kind, parents):
        return kind != "table" or not name.startswith("article_search")

    with Database(database_address, create=True) as database, database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, metadata) == []


def test_no_migration_depends_on_code_that_may_change():
    for name in migrations.REVISIONS:
        source = files(migrations).joinpath(f"{name}.py").read_text("utf-8")
        assert not re.search(r"(?m)^\s*(from|import) (moluch_crawler|\.)", source), name


def test_an_article_is_one_whatever_its_address_and_a_correction_replaces_it(database_address):
    first = RECORDS[0]
    alias = first["url"].replace("https://moluch.ru", "http://www.moluch.ru.").rstrip("/")
    with Database(database_address, create=True) as database:
        articles = Articles(database)
        assert [save(articles, record) for record in reversed(RECORDS)] == [Saved.NEW] * len(RECORDS)
        assert list(articles.records()) == RECORDS
        assert save(articles, first | {"fetched_at": "2030-01-01T00:00:00Z"}) is Saved.SAME
        corrected = first | {"url": alias, "title": "'); DROP TABLE articles; --"}
        assert save(articles, corrected) is Saved.REPLACED
        assert list(articles.records()) == [corrected, *RECORDS[1:]]


@pytest.mark.parametrize(
    ("change", "count", "with_abstract"),
    [("DELETE FROM articles WHERE id = 1", 5, 5), ("UPDATE articles SET abstract = NULL", 6, 0)],
)
def test_kept_counts_are_used_until_any_program_changes_a_row(tmp_path, change, count, with_abstract):
    file = tmp_path / "moluch.sqlite"
    with Database(f"sqlite:///{file}", create=True) as database, closing(sqlite3.connect(file)) as other:
        for record in RECORDS:
            save(Articles(database), record | {"abstract": "Рост сосны."})
        counted = read_status(database)
        cache_counts(database)
        assert read_status(database) == counted
        other.executescript("UPDATE tallies SET value = json_set(value, '$[0]', json('[]'))")
        assert read_status(database).articles == 0
        other.executescript(change)
        status = read_status(database)
        assert (status.articles, status.filled["abstract"]) == (count, with_abstract)


def test_two_pages_with_one_doi_are_one_article(database_address):
    first = RECORDS[0] | {"source": "web", "doi": "10.1/ABC", "url": "https://a.example/1"}
    with Database(database_address, create=True) as database:
        articles = Articles(database)
        save(articles, first)
        assert save(articles, first | {"doi": "10.1/abc", "url": "https://b.example/"}) is Saved.SAME


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-20],
        lambda data: data + data,
        lambda data: data.replace(b"moluch", b"MOLUCH", 1),
        lambda data: b"",
    ],
    ids=["torn", "doubled", "edited", "emptied"],
)
def test_the_live_file_is_rebuilt_when_it_disagrees(tmp_path, damage):
    folder = DataFolder.at(tmp_path)
    with open_for_writing(folder) as database:
        articles = Articles(database)
        for record in RECORDS:
            save(articles, record)
        file = ArticlesFile(folder.articles_file, articles)
        file.make_current()
        folder.articles_file.write_bytes(damage(folder.articles_file.read_bytes()))
        file.open()
        file.close()
        assert read_jsonl(folder.articles_file) == RECORDS
        untouched = folder.articles_file.stat().st_ino
        file.make_current()
        assert folder.articles_file.stat().st_ino == untouched


def test_what_is_not_our_database_is_refused_and_left_untouched(tmp_path):
    text_file, foreign = tmp_path / "notes.sqlite", tmp_path / "foreign.sqlite"
    text_file.write_text("my thesis, chapter one\n" * 50, encoding="utf-8")
    with closing(sqlite3.connect(foreign)) as connection:
        connection.execute("CREATE TABLE books (title)")
    for file, cause in ((text_file, "is not a database"), (foreign, "some other program")):
        before = file.read_bytes()
        with pytest.raises(MoluchError, match=cause):
            Database(str(file), create=True)
        assert file.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [foreign, text_file]


def test_reading_makes_no_collection(database_address):
    with pytest.raises(NoCollection, match="scrapy crawl moluch"):
        Database(database_address)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    unwritable = [tmp_path / "file" / "data"]
    (tmp_path / "read-only").mkdir(mode=0o555)
    if not os.access(tmp_path / "read-only", os.W_OK):
        unwritable.append(tmp_path / "read-only")
    for path in unwritable:
        with pytest.raises(MoluchError, match="cannot be written"), open_for_writing(DataFolder.at(path)):
            pass


@pytest.mark.parametrize(
    "address",
    [
        "mysql://u:secret@h/d",
        "postgresql://u:secret@h:port/d",
        "postgresql:/u:secret@h/d",
        "postgresql://u:a@secret@h/d",
        "host=h password=secret",
    ],
)
def test_a_wrong_address_is_refused_without_its_password(address):
    with pytest.raises(WrongUsage) as refusal:
        Location.parse(address)
    assert "secret" not in str(refusal.value)


def test_a_database_is_named_without_its_password():
    assert str(Location.parse("postgres://u:secret@h:5/d?password=secret")) == "postgresql://u@h:5/d"


def test_the_file_alone_catches_up_while_the_writer_is_idle(tmp_path):
    file, copy = tmp_path / "moluch.sqlite", tmp_path / "copy.sqlite"

    def articles_in_a_copy():
        shutil.copy(file, copy)
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as connection:
            return connection.execute("SELECT count(*) FROM articles").fetchone()[0]

    with Database(str(file), create=True) as database:
        for count, record in enumerate(RECORDS[:2], 1):
            save(Articles(database), record)
            deadline = time.monotonic() + 30
            while articles_in_a_copy() != count:
                assert time.monotonic() < deadline
                time.sleep(0.1)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no table of mounts")
@pytest.mark.parametrize(("kind", "mode"), [("nfs4", "delete"), ("smbfs", "delete"), ("fuseblk", "wal")])
def test_a_network_folder_gets_a_rollback_journal_and_a_reader_blocks_no_writer(
    tmp_path, monkeypatch, kind, mode
):
    share = tmp_path.resolve() / "share"
    share.mkdir()
    (tmp_path / "link").symlink_to(share)
    address = str(tmp_path / "link" / "moluch.sqlite")
    records = [
        complete(each) for each in Journal(issues=1, articles_per_issue=203).records("https://moluch.ru")
    ]
    Database(address, create=True).close()
    mounts = [SimpleNamespace(mountpoint="/", fstype="ext4"), SimpleNamespace(mountpoint=share, fstype=kind)]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with Database(address, create=True) as writer, Database(address) as reader:
        assert writer.scalar(text("PRAGMA journal_mode")) == mode
        with writer.transaction():
            for record in records[:-1]:
                save(Articles(writer), record)
        reading = iter(Articles(reader).records())
        first = next(reading)
        save(Articles(writer), records[-1])
        assert [first, *reading] == records[:-1]
