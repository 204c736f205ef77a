"""The examples of docs/extending.md and docs/problems.md, as they stand there."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from tests.support.commands import Result, comparable, read_jsonl, wait_until
from tests.support.shared import ROOT
from tests.support.vestnik import Vestnik, shown
from tests.testsite import Journal, Response, faults, serve

PAGE = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("extending.md", "problems.md"))
EXAMPLES = dict(re.findall(r"```(?:python|toml)\n# ([^\n]+)\n(.*?)```", PAGE, re.DOTALL))
FAST = ("-s", "DOWNLOAD_DELAY=0")


@pytest.fixture
def journal():
    return Vestnik()


@pytest.fixture
def example(work, server):
    def write(name):
        (work.path / name).write_text(EXAMPLES[name].replace("https://vestnik.example", server.url), "utf-8")
        return work.path / name

    return write


def papers_asked_for(server):
    return sorted(int(path.partition("=")[2]) for path in server.paths if "paper" in path)


def test_a_declared_journal_is_harvested_updated_inspected_and_reparsed(work, journal, server, example):
    spider = example("vestnik.py")
    work.run("runspider", spider, *FAST).exits(0)
    assert shown(work.records()) == list(map(journal.record, journal.papers))

    journal.issues[1].append(19)
    journal.issues[3] = [30, 31]
    journal.pages["/paper.php?n=31"] = Response(404)
    result = work.run("runspider", spider, *FAST).exits(0)
    assert papers_asked_for(server) == sorted(journal.papers)
    assert "/about" not in server.paths
    assert "(1 of 2 stored): 1 listed article not stored" in result.err
    [issue] = json.loads(work.run("status", "--json").exits(0).out)["incomplete_issues"]
    assert (issue["issue"], issue["stored"], issue["listed"]) == (3, 1, 2)
    assert issue["listing"].endswith("/issue-3.html")

    stored = work.records()
    inspected = json.loads(work.run("inspect", stored[0]["url"], "--json", *FAST).exits(0).out)
    assert inspected | {"fetched_at": None} == stored[0] | {"fetched_at": None}

    for file in (*work.data.glob("moluch.sqlite*"), work.data / "articles.jsonl"):
        file.unlink()
    work.run("reparse").exits(0)
    assert work.records() == stored
    spider.write_text(spider.read_text("utf-8").replace('"u"', '"span.rubric"'), "utf-8")
    assert (
        f"section changed in {len(stored)} articles" in work.run("reparse", "--spider", spider).exits(0).out
    )


def test_an_ordinary_spider_loses_nothing_to_a_kill(work, journal, server, example):
    feed = work.path / "all.jsonl"
    command = ("runspider", example("papers.py"), *FAST, "-O", feed, "-s", "CONCURRENT_REQUESTS=1")
    hang = server.faults.add(faults.hang(), on=lambda request: "paper" in request.path, after=2)
    crawl = work.start(*command)
    wait_until(lambda: hang.hits)
    crawl.kill()
    server.faults.clear()
    work.run(*command).exits(0)
    journal.issues[2].append(29)
    work.run(*command).exits(0)

    *articles, first, second = read_jsonl(feed)
    assert (first, second) == ({"issue": "1", "papers": 3}, {"issue": "2", "papers": 4})
    assert [(each["title"], each["number"], each["source"], each["keywords"]) for each in articles] == [
        (journal.record(paper)["title"], str(paper // 10), "spider", []) for paper in journal.papers
    ]
    assert len(work.records()) == len(articles)
    assert len(papers_asked_for(server)) == len(journal.papers) + 1
    assert work.run("reparse").exits(0).out.startswith("0 new, 0 changed, 0 unchanged, 0 unreadable")


def test_a_pipeline_and_a_format(work, journal, example):
    example("shelves.py"), example("markdown_list.py")
    settings = [
        part for setting in re.findall(r"`-s (\w+)='(.*?)'`", PAGE) for part in ("-s", "=".join(setting))
    ]
    feeds = ("-O", work.path / "list.md", "-O", work.path / "a.csv")
    env = {"PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], str(work.path)])}
    result = work.run("runspider", example("vestnik.py"), *FAST, *settings, *feeds, env=env).exits(0)
    records = work.records()
    assert [record["shelf"] for record in records] == ["О"] * (len(journal.papers) - 1)
    assert "incomplete" not in result.err
    assert (work.path / "a.csv").read_text("utf-8").splitlines()[0].endswith(",shelf")
    assert (work.path / "list.md").read_text("utf-8").splitlines() == [
        f"- [{record['title']}]({record['url']})" for record in records
    ]
    assert work.run("reparse").exits(0).out.startswith("0 new, 0 changed, 5 unchanged")


def test_a_selectors_file_is_remembered_shown_and_cleared(work, journal, server, example):
    spider, fix = example("vestnik.py"), example("fix.toml")
    work.run("runspider", spider, *FAST).exits(0)
    work.run("reparse", "--selectors", fix).exits(0)
    journal.issues[3] = [30]
    work.run("runspider", spider, *FAST).exits(0)
    assert [record["section"] for record in work.records()] == [f"Рубрика {each}" for each in journal.papers]
    assert "section = span.rubric" in work.run("status").exits(0).out

    fix.write_text("", encoding="utf-8")
    cleared = work.run("runspider", spider, *FAST, "-a", f"selectors={fix}", "-a", "refresh=all").exits(0)
    assert "`scrapy reparse` applies them" in cleared.err
    assert shown(work.records()) == list(map(journal.record, journal.papers))


def test_a_field_takes_three_changes(work, journal, example):
    spider = example("vestnik.py")
    work.run("runspider", spider, *FAST).exits(0)
    project = work.path / "project"
    shutil.copytree(ROOT / "moluch_crawler", project / "moluch_crawler")
    changes = {name: code for name, code in EXAMPLES.items() if name.startswith("moluch_crawler/")}
    assert len(changes) == 3
    for name, code in changes.items():
        path, after = re.fullmatch(r"([\w/.]+)(?:, \w+ `(\w+)`)?", name).groups()
        old = (project / path).read_text("utf-8") if after else ""
        line = re.search(rf"(?m)^ *{after}:.*\n", old).end() if after else 0
        (project / path).write_text(
            old[:line] + textwrap.indent(textwrap.dedent(code), "    " if after else "") + old[line:], "utf-8"
        )

    def run(*arguments):
        command = [sys.executable, "-m", "moluch_crawler", *arguments, "-s", f"MOLUCH_DATA_DIR={work.data}"]
        done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
        return Result(done.returncode, done.stdout, done.stderr).exits(0)

    run("runspider", spider, *FAST)
    assert [record["funder"] for record in work.records()] == [None] * len(journal.papers)
    rebuilt = (work.data / "articles.jsonl").stat()
    run("runspider", spider, *FAST)
    assert (work.data / "articles.jsonl").stat().st_mtime_ns == rebuilt.st_mtime_ns
    run("reparse")
    assert [record["funder"] for record in work.records()] == [f"Фонд {paper}" for paper in journal.papers]
    assert [path.name for path in work.data.glob("*.jsonl")] == ["articles.jsonl"]


def test_a_rule_a_callback_and_a_check(work):
    (work.path / "mine.py").write_text(EXAMPLES["mine.py"], "utf-8")
    feed = work.path / "all.jsonl"
    with serve(Journal(issues=2, articles_per_issue=3)) as server:
        start = ("-a", f"start_url={server.start_url}")
        result = work.run("runspider", work.path / "mine.py", *FAST, *start, "-O", feed).exits(0)
    *articles, info = read_jsonl(feed)
    assert info["url"] == f"{server.url}/rules/" and info["heading"]
    assert [each["title"] in each["page_title"] for each in articles] == [True] * 6
    assert f"Warning: {sum(not each['udc'] for each in articles)} articles have no UDC" in result.err
    work.run("reparse").exits(0)
    assert work.records() == comparable(articles)


def test_a_selectors_file_describes_the_entries_of_a_listing(work):
    (work.path / "entries.toml").write_text(EXAMPLES["entries.toml"], "utf-8")
    papers = [(f"Опыт {number}", ["Дубова А. А."]) for number in range(1, 4)]
    entries = "".join(
        f'<div class="paper"><h3>{title}</h3><p class="by">{name}</p><a class="pdf" href="/{at}.pdf">PDF</a></div>'
        for at, (title, [name]) in enumerate(papers)
    )
    page = f"<html><body><h1>Вестник леса. 2020. № 1</h1>{entries}</body></html>"
    with serve(lambda request: Response(200, page) if request.path == "/" else Response(404)) as server:
        work.crawl(f"{server.url}/", spider="journal", selectors=work.path / "entries.toml").exits(0)
    assert sorted((each["title"], each["authors"], each["pdf_url"]) for each in work.records()) == [
        (*paper, f"{server.url}/{at}.pdf") for at, paper in enumerate(papers)
    ]
