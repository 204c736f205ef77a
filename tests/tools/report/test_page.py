import json
import os
import re
import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import update

from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.journals import Journals
from moluch_crawler.store.status import read_status
from moluch_crawler.store.tables import crawls
from moluch_crawler.tools.report import write_report
from moluch_crawler.utils.files import DataFolder
from tests.support.chromium import shown_by
from tests.tools.report.samples import SITE, add_articles, add_crawl

HOSTILE = (
    "</title></style>\"'><script>top.hacked=1</script><img src=x onerror=top.hacked=1> $\\frac{$ {{7*7}} &lt;"
)
PROBE = """<meta charset="utf-8">
<iframe src="bare.html" width="360"></iframe><iframe src="report.html" width="1280"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    hacked: Boolean(top.hacked),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    active: page.querySelectorAll("script, link, iframe, [onerror], [onmouseover]").length,
    pictures: [...page.images].map(image => [image.currentSrc.slice(0, 5), image.naturalWidth]),
    schemes: [...new Set([...page.links].map(link => link.protocol))].sort(),
    parts: Object.fromEntries([...page.querySelectorAll("[id], h1")].map(
      part => [part.id || "heading", part.innerText])),
  })))</script>"""


@pytest.fixture
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on this machine")
    return program


def report_of(database_address, tmp_path):
    return LexborHTMLParser(write_report(DataFolder.at(tmp_path, database_address)).read_text("utf-8"))


def words(page, selector):
    return " ".join(page.css_first(selector).text(separator=" ").split())


def test_hostile_words_stay_words_in_a_browser_at_any_width(chromium, tmp_path):
    folder = DataFolder.at(tmp_path)
    hostile = dict.fromkeys(("title", "section", "journal"), HOSTILE) | {"authors": [HOSTILE, "Щ" * 5_000]}
    with Database(folder.database, create=True) as database:
        add_articles(
            database,
            *[{"year": 2004, "keywords": ["x" * 300]}] * 20,
            *[hostile | {"year": 2024, "keywords": [HOSTILE]}] * 24,
            hostile | {"year": 2025, "url": "javascript://127.0.0.1/%0atop.hacked=1"},
        )
        failed = {"state": "failed", "reason": HOSTILE, "url": f'{SITE}/"onmouseover="{"a" * 300}'}
        listed = {"first_ended_at": 5, "listed": True, "issue": 7}
        add_crawl(database, failed | listed, start=f"http://me:s3cret@127.0.0.1/{HOSTILE}")
    html = write_report(folder).read_text("utf-8")
    assert "s3cret" not in html
    # The page's policy would hide a fault in its escaping, so the narrow frame goes without.
    (tmp_path / "bare.html").write_text(re.sub("<meta http-equiv[^>]*>", "", html), "utf-8")
    (tmp_path / "probe.html").write_text(PROBE, "utf-8")
    probe = (tmp_path / "probe.html").as_uri()
    dom = shown_by(chromium, probe, tmp_path / "profile", "--allow-file-access-from-files")

    phone, desktop = json.loads(dom.css_first("pre").text())

    for seen in (phone, desktop):
        assert (seen["hacked"], seen["overflow"], seen["active"]) == (False, 0, 0)
        assert seen["schemes"] == ["file:", "http:"]
        for part in ("heading", "sections", "keywords", "authors", "rising", "latest", "failures"):
            assert HOSTILE in seen["parts"][part], part
    [(phone_source, phone_width)], [(source, width)] = phone["pictures"], desktop["pictures"]
    assert phone_source == source == "data:"
    assert 0 < phone_width <= 360 < width


def test_it_tells_what_is_lacking(database, database_address, tmp_path):
    add_articles(database, *[{"year": 2020, "abstract": "Есть"}] * 250, {"year": 2020, "doi": "10.1/a"})
    listed = {"listed": True, "issue": 1}
    failed = listed | {"state": "failed", "reason": "HTTP 500"}
    add_crawl(database, listed | {"key": "127.0.0.1/1"}, failed, failed, listed | {"state": "queued"})
    page = report_of(database_address, tmp_path)
    summary = words(page, "#summary.caution")
    assert all(part in summary for part in ("1 page waiting", "2 pages could not", "1 issue is incomplete"))
    assert words(page, "#issues tbody") == "1 – 4 1 1 2"
    assert "2 pages failed: HTTP 500" in words(page, "#failures")
    assert all(row in words(page, "#fields") for row in ("title 100 100", "abstract >99 >99", "doi <1 <1"))


def test_no_article_and_then_one_from_any_site(database, database_address, tmp_path):
    assert "No article is stored" in words(report_of(database_address, tmp_path), "#summary.caution")
    add_articles(database, {"source": "web", "authors": [], "doi": "10.1/a"})
    add_crawl(database, {"kind": "page", "first_ended_at": 2, "article_key": "doi:10.1/a"}, spider="web")
    page = report_of(database_address, tmp_path)
    assert words(page, ".totals") == "Articles 1 Years – Authors 0 Keywords 0"
    assert words(page, "figure .key") == "Links found 1 Article links 1 Links queued 0"
    assert words(page, "figcaption a") == f"{SITE}/archive/"
    assert words(page, "#years ol") == "No year 1"
    assert not page.css("#issues")


def test_a_spider_may_have_no_start_urls(database, database_address, tmp_path):
    add_crawl(database, {"kind": "request", "first_ended_at": 2}, spider="own")
    database.change(update(crawls).values(start_urls=[]))
    assert words(report_of(database_address, tmp_path), "figcaption").startswith("1 iteration, over all runs")


def test_a_short_journal_is_no_issue_and_makes_the_harvest_incomplete(database, database_address, tmp_path):
    add_articles(database, {})
    journals = Journals(database, add_crawl(database, spider="journal"))
    journal = journals.find_or_add("les", f"{SITE}/les", None)
    journal.shortfalls = ["robots.txt forbids 1 page"]
    journals.save(journal)
    forbidden = {"kind": "page", "journal_id": journal.id, "listed": True, "state": "disallowed"}
    add_crawl(database, forbidden, spider="journal")
    database.change(update(crawls).values(phase="finished"))
    assert words(report_of(database_address, tmp_path), "#summary.caution") == "The harvest is incomplete."
    assert read_status(database).incomplete_issues == []


def test_with_no_collection_it_names_the_crawl_and_makes_nothing(tmp_path):
    with pytest.raises(NoCollection, match="scrapy crawl moluch"):
        write_report(DataFolder.at(tmp_path / "data"))
    assert not (tmp_path / "data").exists()
