"""`reparse` and updates respect what real crawls did before: a user's pipelines, and the order of pages."""

import json
import os
import shutil

from scrapy.exceptions import DropItem

from tests.support.commands import comparable
from tests.testsite import Journal, faults, serve

_FAST_CLOCK = """
import time
real = time.time_ns
time.time_ns = lambda: real() + 86_400 * 10**9
time.time = lambda: time.time_ns() / 10**9
"""


class Editor:
    """Changes one field in place, and others in a new item."""

    def process_item(self, item):
        if item["title"] == "Хроника":
            raise DropItem("no research")
        item["keywords"].append("моё")
        return {**item, "url": f"{item['url']}?from=me", "title": item["title"].upper(), "citation": None}


def test_reparse_keeps_what_a_pipeline_changed_or_dropped_and_corrects_the_rest(work):
    journal = Journal(issues=1, articles_per_issue=3)
    journal.correct(next(iter(journal.article_ids())), title="Хроника")
    pipelines = json.dumps({f"{__name__}.Editor": 300})
    with serve(journal) as server:
        work.crawl(server, spider="web", ITEM_PIPELINES=pipelines).exits(0)
    edited = work.records()
    assert [(each["title"].isupper(), each["keywords"][-1]) for each in edited] == [(True, "моё")] * 2

    work.change("UPDATE articles SET year = 1999")
    result = work.run("reparse").exits(0)
    assert "0 new, 2 changed" in result.out + result.err
    assert work.records() == edited


def test_a_clock_that_steps_back_hides_no_article_and_restores_no_older_page(work, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(_FAST_CLOCK, encoding="utf-8")
    tomorrow = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"}
    journal = Journal(issues=2, articles_per_issue=2)
    article = next(iter(journal.article_ids()))
    with serve(journal) as server:
        server.faults.add(faults.status(500), journal.path(article))
        work.crawl(server, env=tomorrow, fresh=True, MOLUCH_WARC=0, RETRY_TIMES=0).exits(1)
        server.faults.clear()
        work.crawl(server).exits(0)
        assert work.records() == comparable(journal.records(server.url))

        journal.correct(article, title="Заглавие из завтрашнего дня")
        work.crawl(server, env=tomorrow, fresh=True, refresh="all").exits(0)
        journal.correct(article, title="Последнее заглавие статьи")
        work.crawl(server, refresh="all").exits(0)
        expected = comparable(journal.records(server.url))
    work.run("reparse").exits(0)
    assert work.records() == expected

    rebuilt = work.path / "rebuilt"
    shutil.copytree(work.data / "warc", rebuilt / "warc")
    work.data = rebuilt
    work.run("reparse").exits(0)
    assert work.records() == expected
