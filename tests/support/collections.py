"""Small collections made without a crawl, and the commands that read them, run in this process."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from scrapy.cmdline import execute
from scrapy.settings import Settings

from moluch_crawler.store.articles import Articles, complete
from moluch_crawler.store.claims import identify
from moluch_crawler.store.database import Database
from tests.support.commands import Result


def article(number, title="Заметка", **fields):
    return complete(
        {"url": f"http://127.0.0.1/archive/7/{number}/", "title": title, "source": "moluch"} | fields
    )


def save(articles, record, *run_and_clues, **options):
    return articles.save(record, identify(record), *run_and_clues, **options)


@cache
def _empty_database():
    """The migrations take longer than most tests."""
    with TemporaryDirectory() as folder:
        with Database(str(path := Path(folder, "empty.sqlite")), create=True):
            pass
        return path.read_bytes()


def store(address, records):
    if "://" not in str(address) and not (path := Path(address)).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_empty_database())
    with Database(str(address), create=True) as database, database.transaction():
        articles = Articles(database)
        for record in records:
            save(articles, record)
    return str(address)


def numbers(records):
    return [int(record["url"].split("/")[-2]) for record in records]


def command(capsys, verb, *arguments, **settings):
    """Keywords are settings."""
    project = Settings()
    project.setmodule("moluch_crawler.settings", "project")
    project.setdict(settings, "cmdline")
    with pytest.raises(SystemExit) as stop:
        execute(["scrapy", verb, *map(str, arguments)], project)
    return Result(stop.value.code, *capsys.readouterr())
