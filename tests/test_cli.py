"""`moluch-crawler`, away from the checkout. `.ci/check-install` does the same with a real installation."""

import os
import re
import sys

import pytest

from moluch_crawler import __main__ as cli
from moluch_crawler import __version__
from moluch_crawler.spiders.any_journal import AnyJournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from moluch_crawler.utils.console import as_typed, say
from tests.support.commands import Process, comparable, read_jsonl
from tests.support.shared import ROOT


@pytest.fixture
def answer(monkeypatch, capsys):
    """Runs in this process what needs no crawl."""

    def run(*arguments):
        monkeypatch.setattr(os, "environ", dict(os.environ))
        monkeypatch.setattr(sys, "path", list(sys.path))
        monkeypatch.setattr(sys, "argv", ["moluch-crawler", *arguments])
        try:
            cli.main()
        except SystemExit as end:
            return end.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def run_in(folder, *arguments):
    env = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{ROOT}"}
    # With -P, as for the installed script, Python does not look for modules in the current folder.
    return Process(
        [sys.executable, "-P", "-m", "moluch_crawler", *arguments], folder, cwd=folder, env=env
    ).wait()


def test_version(answer):
    assert answer("--version") == (0, f"moluch-crawler {__version__}\n", "")


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"], ["help"]])
def test_help_lists_our_commands(answer, arguments):
    code, out, _ = answer(*arguments)
    listed = {line.split()[0] for line in out.splitlines() if line.startswith("  ")}
    assert code == 0
    assert "Usage: moluch-crawler COMMAND" in out
    assert {"crawl", "demo", "export", "inspect", "move", "runspider", "search", "serve", "status"} <= listed
    assert not listed & {"fetch", "genspider", "view"}


@pytest.mark.parametrize("arguments", [["crawl", "--help"], ["help", "crawl"]])
def test_the_help_of_a_command_is_in_our_name(answer, arguments):
    code, out, _ = answer(*arguments)
    assert code == 0
    assert "moluch-crawler crawl [options]" in out
    assert "scrapy crawl" not in " ".join(out.split())


def test_every_help_fits_80_columns_and_ends_with_scrapys_options(answer, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    overview = answer()[1]
    for command in re.findall(r"(?m)^  (\w+)", overview):
        out = answer(command, "--help")[1]
        assert max(map(len, (overview + out).splitlines())) <= 80
        assert not re.search(r"\w-\n", out)
        assert out.split("\n\n")[-1].startswith("Settings and debugging:\n  -s")


def test_the_help_of_crawl_names_every_argument_under_its_spiders(answer):
    groups = re.findall(r"(?s)Arguments of (.*?):(.*?)\n\n", answer("crawl", "--help")[1])
    for spider in (MoluchSpider, AnyJournalSpider, WebSpider):
        text = "".join(body for title, body in groups if {spider.name, "every"} & set(title.split()))
        assert set(re.findall(r"(?m)^  (\w+)=", text)) == set(spider.argument_names)


def test_a_terminal_gets_messages_wrapped_between_words_and_a_pipe_gets_them_whole(capsys, monkeypatch):
    lines = [
        "The well-known page http://127.0.0.1/a-long-path-that-has-no-space failed, so run `scrapy status --all`.",
        "  failed  a reason that is too long for one line",
        'Next, try: scrapy status -s "MOLUCH_DATA_DIR=my data"',
    ]
    monkeypatch.setenv("COLUMNS", "40")
    say("\n".join(lines))
    assert capsys.readouterr().err.splitlines() == lines
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    say("\n".join(lines))
    assert capsys.readouterr().err.splitlines() == [
        "The well-known page",
        "http://127.0.0.1/a-long-path-that-has-no-space",
        "failed, so run `scrapy status --all`.",
        "  failed  a reason that is too long for",
        "          one line",
        "Next, try:",
        'scrapy status -s "MOLUCH_DATA_DIR=my data"',
    ]


@pytest.mark.parametrize(
    ("arguments", "advice"), [(["cralw"], "Did you mean crawl?"), (["-s", "A=1", "status"], "command first")]
)
def test_a_wrong_command_is_wrong_usage(answer, arguments, advice):
    code, out, err = answer(*arguments)
    assert (code, out) == (2, "")
    assert advice in err


def test_it_harvests_into_data_even_inside_another_scrapy_project(tmp_path, journal, server):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = other_settings\n", "utf-8")
    (tmp_path / "other_settings.py").write_text("raise SystemExit('the other project')\n", "utf-8")
    run_in(tmp_path, "crawl", "moluch", "-a", f"start_url={server.start_url}", "-sDOWNLOAD_DELAY=0").exits(0)
    harvested = read_jsonl(tmp_path / "data" / "articles.jsonl")
    assert comparable(harvested) == comparable(journal.records(server.url))


def test_advice_names_the_command_that_works_there(tmp_path):
    assert "`moluch-crawler move postgresql://" in run_in(tmp_path, "move").exits(2).last_line


def test_only_a_command_is_renamed(monkeypatch):
    text = "Try: scrapy status in /my scrapy projects, or `scrapy demo`."
    assert as_typed(text) == text
    monkeypatch.setenv("SCRAPY_PROGRAM", "moluch-crawler")
    assert as_typed(text) == "Try: moluch-crawler status in /my scrapy projects, or `moluch-crawler demo`."


def test_a_pipeline_may_be_a_file_in_the_current_folder(tmp_path, server):
    source = "class Shelves:\n    def process_item(self, item):\n        return dict(item, shelf=1)\n"
    (tmp_path / "shelves.py").write_text(source)
    crawl = ["crawl", "moluch", "-a", f"start_url={server.url}/archive/", "-s", "DOWNLOAD_DELAY=0"]
    pipeline = ["-s", 'ITEM_PIPELINES={"shelves.Shelves": 300}']
    run_in(tmp_path, *crawl, *pipeline).exits(0)
    assert {record["shelf"] for record in read_jsonl(tmp_path / "data" / "articles.jsonl")} == {1}


def test_a_spiders_file_is_sent_to_runspider(tmp_path):
    assert "moluch-crawler runspider a.py" in run_in(tmp_path, "crawl", "a.py").exits(2).last_line
