"""What the user docs of a release show: commands, arguments, settings, fields and a few import paths."""

import argparse
import csv
import inspect
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import get_args, get_type_hints

import pytest
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.misc import load_object

import moluch_crawler
from moluch_crawler import Collection, open_collection
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.items import ArticleItem
from moluch_crawler.record import Record
from tests.support.collections import article, command, store

COLUMNS = """url title authors section abstract keywords year supervisors author_ids auto_terms abstract_en
    keywords_en journal issue number volume pages published doi language citation source fetched_at""".split()  # noqa: SIM905
FILTERS = """--query --or --not --in-text --years --year --section --author --journal --type --keyword
    --since --urls --limit"""
OPTIONS = {
    "crawl": "-a -o -O",
    "runspider": "-a -o -O",
    "doctor": "-a -o",
    "demo": "-a",
    "inspect": "--url --json --full-text --selectors --spider",
    "status": "--json --all",
    "export": f"--format --style {FILTERS}",
    "search": f"--json {FILTERS}",
    "trends": f"--csv --plot {FILTERS}",
    "download": f"--all {FILTERS}",
    "report": FILTERS,
    "reparse": "--full-text --selectors --spider",
    "compare": "-a --pages --labels --orders --plot --json",
    "serve": "--port",
    "move": "",
}
ARGUMENTS = {
    "moluch": "start_url order=dfs topic=лес years=2016-2019 issues=237 refresh=all full_text=1 accept_drift=all"
    " match=лес accept_shortfall=all browser=1",
    "journal": "start_url via=oai enrich=1 refresh=all full_text=1 accept_shortfall=all",
    "web": "start_url order=hits topic=лес refresh=failed full_text=1 follow=any",
}
DEFAULTS = {
    "MOLUCH_DATA_DIR": "data",
    "MOLUCH_DATABASE": None,
    "MOLUCH_WARC": "1",
    "MOLUCH_CONTACT": None,
    "MOLUCH_CSV_DELIMITER": ",",
    "MOLUCH_BROWSER": None,
    "MOLUCH_OUTAGE_SECONDS": "3600",
    "DOWNLOAD_DELAY": 0.5,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 2,
}
CLASSES = """items.ArticleItem spiders.journal.JournalSpider
    exporters.base.FileExporter exporters.base.TextExporter exporters.reference.ReferenceExporter"""
FORMATS = "jsonl jsonlines jl json csv xlsx parquet ris bib csl gost"
STATUS = """database articles filled years years.year years.articles years.filled
    incomplete_issues incomplete_issues.site incomplete_issues.issue incomplete_issues.year
    incomplete_issues.listed incomplete_issues.stored incomplete_issues.waiting
    crawls crawls.id crawls.spider crawls.start_urls crawls.phase crawls.pages
    problems problems.crawl_id problems.url problems.trouble problems.reason problems.status problems.rejected
    runs runs.id runs.crawl_id runs.spider runs.mode runs.arguments runs.started_at runs.ended_at runs.outcome
    runs.message runs.fetched runs.stored"""


@pytest.fixture
def settings():
    project = Settings()
    project.setmodule("moluch_crawler.settings", "project")
    return project


@pytest.mark.parametrize("verb", OPTIONS)
def test_commands_and_their_options(verb, settings):
    instance, parser = import_module(f"moluch_crawler.commands.{verb}").Command(), argparse.ArgumentParser()
    instance.settings = settings
    instance.add_options(parser)
    assert {"-s", *OPTIONS[verb].split()} <= set(parser._option_string_actions)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_spiders_and_their_arguments(name, settings, tmp_path):
    spider_class = SpiderLoader(settings).load(name)
    seeds = tmp_path / "seeds.txt"
    seeds.write_text("http://127.0.0.2/archive/", encoding="utf-8")
    given = dict(each.partition("=")[::2] for each in ARGUMENTS[name].split())
    spider = spider_class(**given | {"start_url": "http://127.0.0.1/archive/", "seeds": str(seeds)})
    assert spider.start_urls == ["http://127.0.0.1/archive/", "http://127.0.0.2/archive/"]


def test_settings(settings):
    assert {name: settings[name] for name in DEFAULTS} == DEFAULTS


def test_import_paths():
    assert all(inspect.isclass(load_object(f"moluch_crawler.{path}")) for path in CLASSES.split())


def test_formats(settings):
    assert set(FORMATS.split()) <= settings.getdict("FEED_EXPORTERS").keys()


def test_fields_and_the_order_of_the_columns(tmp_path, capsys):
    assert {*COLUMNS, "text", "references"} <= set(ArticleItem.fields) & set(Record.__annotations__)
    database, file = store(tmp_path / "a.sqlite", [article(1)]), tmp_path / "a.csv"
    command(capsys, "export", file, MOLUCH_DATABASE=database).exits(0)
    assert next(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))[: len(COLUMNS)] == COLUMNS


def test_the_python_api(tmp_path):
    assert moluch_crawler.__version__
    assert issubclass(WrongUsage, MoluchError)
    records = [article(1, "Роща", year=2018, section="Биология", authors=["Иванов Иван"]), article(2)]
    with open_collection(location=store(tmp_path / "a.sqlite", records)) as collection:
        chosen = collection.filter(years=[2018], section="Биология", author="Иванов", query="роща")
        assert isinstance(chosen, Collection)
        assert (len(collection), len(chosen)) == (2, 1)
        assert list(chosen) == list(collection.search(query="роща", limit=5)) == records[:1]
        assert list(collection.pages()) == []
        assert set(STATUS.split()) <= set(names_in(type(collection.status())))
    collection.close()


def names_in(dataclass):
    hints = get_type_hints(dataclass)
    for field in fields(dataclass):
        yield field.name
        for inner in filter(is_dataclass, get_args(hints[field.name])):
            yield from (f"{field.name}.{name}" for name in names_in(inner))
