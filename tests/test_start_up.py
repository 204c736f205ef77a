"""What each verb loads, as imports are most of a short run. `benchmarks/start_up.py` has the times."""

import json
import re
import sys

import pytest
from scrapy.settings import default_settings

from moluch_crawler import settings
from tests.support.collections import article, command, store
from tests.support.commands import Process
from tests.support.shared import ROOT

HEAVY = {"aiohttp", "matplotlib", "numpy", "psycopg", "pyarrow", "openpyxl"}
NOT_FOR_READING = HEAVY | {"alembic", "jsonschema", "lxml", "scrapy", "selectolax", "twisted"}


def python(tmp_path, *arguments):
    """The result, and the names of the modules that the process loaded, in order."""
    result = Process([sys.executable, "-X", "importtime", *map(str, arguments)], tmp_path, cwd=ROOT).wait()
    return result, re.findall(r"^import time:[ \d|]+\| +(\S+)$", result.err, re.MULTILINE)


def packages(modules):
    return {name.partition(".")[0] for name in modules}


@pytest.fixture
def data(tmp_path):
    store(tmp_path / "moluch.sqlite", [article(1, "Берёзовая роща"), article(2)])
    return f"MOLUCH_DATA_DIR={tmp_path}"


def test_the_settings_load_no_exporter_and_no_database_code(tmp_path):
    result, modules = python(tmp_path, "-c", "import moluch_crawler.settings")
    result.exits(0)
    assert "moluch_crawler.settings" in modules
    assert not packages(modules) & (NOT_FOR_READING | {"sqlalchemy", "sqlite3"})
    assert not [
        name for name in modules if name.startswith(("moluch_crawler.exporters", "moluch_crawler.store"))
    ]


def test_a_worker_of_reparse_does_not_load_scrapy(tmp_path):
    result, modules = python(tmp_path, "-c", "import moluch_crawler.tools.reparse.archives")
    result.exits(0)
    assert not packages(modules) & {"scrapy", "twisted"}


def test_the_settings_keep_every_feed_format_of_scrapys():
    assert default_settings.FEED_EXPORTERS_BASE | settings.FEED_EXPORTERS == settings.FEED_EXPORTERS_BASE


@pytest.mark.parametrize(
    "typed", [["status"], ["search", "рощи", "--limit", "1"], ["search", "роща", "--json"]]
)
def test_a_reader_says_the_same_without_scrapy(tmp_path, capsys, data, typed):
    result, modules = python(tmp_path, "-m", "moluch_crawler", *typed, "-s", data)
    assert "sqlalchemy" in modules
    assert not packages(modules) & NOT_FOR_READING
    with_scrapy = command(capsys, *typed, "-s", data).exits(0).out
    assert with_scrapy
    assert result.exits(0).out == with_scrapy.replace("`scrapy ", "`moluch-crawler ")


def test_scrapys_own_options_still_reach_a_reader(tmp_path, data):
    typed = ["search", "роща", "--json", "-L", "INFO", "--pidfile", tmp_path / "pid", "-s", data]
    result, _ = python(tmp_path, "-m", "moluch_crawler", *typed)
    assert json.loads(result.exits(0).out)["title"] == "Берёзовая роща"
    assert (tmp_path / "pid").exists()


def test_a_reader_refuses_a_misspelt_setting(tmp_path):
    result, _ = python(tmp_path, "-m", "moluch_crawler", "status", "-s", "MOLUCH_DATADIR=x")
    assert "Did you mean MOLUCH_DATA_DIR?" in result.exits(2).err


def test_a_crawl_loads_only_what_it_uses(tmp_path, data, server):
    typed = ["crawl", "moluch", "-a", f"start_url={server.start_url}", "-sDOWNLOAD_DELAY=0", "-s", data]
    result, modules = python(tmp_path, "-m", "scrapy", *typed)
    result.exits(0)
    assert not packages(modules) & (HEAVY | {"alembic", "pymorphy3"})
    assert modules.index("scrapy.core.downloader.tls") < modules.index("sqlalchemy")
