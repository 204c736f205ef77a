"""What the store needs of a user's SQLite or PostgreSQL."""

import hashlib
import random
import sqlite3
import uuid

import psycopg
import pytest
from sqlalchemy import update

from moluch_crawler.store import tables
from moluch_crawler.store.articles import Articles, Saved
from moluch_crawler.store.database import Database, StoreError
from moluch_crawler.tools.move import move
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.urls import bounded
from tests.support.collections import article, save, store

CYRILLIC = range(0x430, 0x450)


def noise(letters, length):
    """PostgreSQL compresses a long entry, if it can."""
    return "".join(map(chr, random.Random(length).choices(letters, k=length)))


def with_doi(suffix):
    return article(1, source="web", doi=f"10.1234/{suffix}")


def test_an_old_sqlite_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreError, match=r"too old.*3\.35.*python\.org"):
        Database(str(tmp_path / "a.sqlite"), create=True)
    assert list(tmp_path.iterdir()) == []


def test_a_sqlite_without_fts5_is_refused(tmp_path, monkeypatch):
    class WithoutFts5(sqlite3.Connection):
        def executescript(self, script):
            return super().executescript(script.replace("fts5", "fts5_absent"))

    monkeypatch.setattr(sqlite3, "connect", WithoutFts5)
    with pytest.raises(StoreError, match=r"no such module: fts5.*python\.org"):
        Database(str(tmp_path / "a.sqlite"), create=True)


@pytest.mark.parametrize("encoding", ["WIN1251", "SQL_ASCII"])
def test_postgresql_in_another_encoding_is_refused_and_left_untouched(postgres, encoding):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    with pytest.raises(StoreError, match=f"encoding {encoding}.*createdb -E UTF8"):
        Database(postgres.url(name), create=True)
    with psycopg.connect(postgres.url(name)) as connection:
        assert connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchall() == []


def test_postgresql_indexes_a_key_of_any_letters_and_length(postgres_url):
    suffixes = [noise(CYRILLIC, length) for length in (*range(1330, 1345), 1900, 5000)]
    suffixes += [noise(range(0x20000, 0x2A000), 1900) + last for last in "ab"]
    with Database(store(postgres_url, map(with_doi, suffixes))) as database:
        assert Articles(database).count() == len(suffixes)


def test_a_key_that_fits_the_index_is_as_released():
    assert bounded("я" * 1346) == "я" * 1346
    long = "я" * 600 + "a" * 2000
    assert bounded(long) == f"{long[:1959]} {hashlib.sha1(long.encode()).hexdigest()}"


def test_a_key_that_only_sqlite_could_index_is_moved(tmp_path, postgres_url):
    record, folder = with_doi(noise(CYRILLIC, 1900)), DataFolder.at(tmp_path)
    with Database(store(folder.database, [record])) as database:
        database.change(update(tables.articles).values(key=f"doi:{record['doi']}", position=record["doi"]))
    move(folder, postgres_url)
    with Database(postgres_url) as database:
        assert save(Articles(database), record) is Saved.SAME
