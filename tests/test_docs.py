"""The docs name the whole public surface, and their links lead somewhere."""

import argparse
import pkgutil
import re
from importlib import import_module

import pytest
from scrapy.commands import crawl
from scrapy.settings import Settings

from moluch_crawler import commands, settings
from moluch_crawler.items import ArticleItem
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.spiders.any_journal import AnyJournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from moluch_crawler.tools.options import add_filters
from moluch_crawler.utils.formats import FORMATS
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    import_module(f"{commands.__name__}.{each.name}") for each in pkgutil.iter_modules(commands.__path__)
]
VERBS = {module.__name__.rpartition(".")[2]: module for module in MODULES if hasattr(module, "Command")}


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_command_argument_and_setting_is_in_the_reference():
    names = [f"`scrapy {verb}" for verb in VERBS]
    names += [f"`{name}`" for name in (*MoluchSpider.argument_names, *WebSpider.argument_names)]
    names += [f"`{name}`" for name in vars(settings) if name.startswith("MOLUCH_")]
    assert [name for name in names if name not in read("reference.md")] == []


def test_the_reference_says_which_spider_takes_each_argument():
    table = read("reference.md").partition("| Argument | Spiders |")[2].partition("\n\n")[0]
    rows = re.findall(r"(?m)^\| (`.*?) \| (.*?) \|", table)
    for called, spider in {
        "declared": MoluchSpider,
        "`journal`": AnyJournalSpider,
        "`web`": WebSpider,
    }.items():
        cells = " ".join(names for names, spiders in rows if called in spiders or spiders == "all")
        assert set(re.findall(r"\w+", cells)) == set(spider.argument_names)


def stored_options(command):
    parser, command.settings = argparse.ArgumentParser(), Settings()
    command.add_options(parser)
    return {action.option_strings[0] for action in parser._actions}


@pytest.mark.parametrize("verb", [verb for verb in VERBS if "short_desc" in vars(VERBS[verb].Command)])
def test_a_verbs_row_in_the_reference_has_its_options_and_no_others(verb):
    """Scrapy's own options go without saying."""
    ours = stored_options(VERBS[verb].Command()) - stored_options(crawl.Command())
    rows = re.findall(rf"(?m)^\| `scrapy {verb}\b([^`]*)`", read("reference.md"))
    assert rows
    add_filters(parser := argparse.ArgumentParser(add_help=False))
    filters = " ".join(action.option_strings[0] for action in parser._actions)
    named = [set(re.findall(r"--[\w-]+", row.replace("[filters]", filters))) for row in rows]
    assert named == [ours] * len(rows)


def test_every_field_and_format_is_described():
    assert set(ArticleItem.fields) == set(ALL_FIELDS)
    assert [name for name in ALL_FIELDS if f"`{name}`" not in read("reference.md")] == []
    assert [each.name for each in FORMATS if f"| `{each.name}` |" not in read("reference.md")] == []


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "README.ru.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http|\{)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_readme_shows_the_spiders_real_lines():
    [shown] = re.findall(r"(?s)```python\n(.*?)```", PAGES[0].read_text(encoding="utf-8"))
    source = (ROOT / "moluch_crawler" / "spiders" / "moluch.py").read_text(encoding="utf-8")
    assert [part for part in shown.split("\n\n") if part not in source] == []


def test_the_code_names_only_pages_that_exist():
    files = [*(ROOT / "moluch_crawler").rglob("*.py"), *(ROOT / "benchmarks").glob("*.py")]
    named = {page for file in files for page in re.findall(r"docs/[\w-]+\.md", file.read_text("utf-8"))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
