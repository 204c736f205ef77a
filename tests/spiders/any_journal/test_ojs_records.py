"""Every strategy gives the same full record of an OJS article: on the imitation, and on recordings of real OJS."""

import json
import re
import runpy
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from moluch_crawler import open_collection
from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.any_journal.test_ojs import LES, breaking
from tests.support.shared import SHARED, needs_shared
from tests.testsite import Response, ojs, serve
from tests.testsite.ojs import OjsHost, OjsJournal


def odd_host(**options):
    return OjsHost(OjsJournal("les", 8, 2, has_odd_articles=True, **options))


def by_number(records):
    return {int(each["url"].rpartition("/")[2]): each for each in records}


def true_record(article, home):
    number = {1: "1", 2: "4", 3: "S1", 4: "Спецвыпуск"}[(article + 1) // 2]
    english = {"title": f"The growth of pine on plot {article} of les", "keywords": ["pine", "1917"]}
    russian = {
        "title": f"Рост сосны на участке {article} опыта les",
        "keywords": ["сосна", "прирост", "пожар 1917 г."],
        "title_en": english["title"],
        "keywords_en": english["keywords"],
    }
    paragraphs = {
        "abstract": "Цель. Измерить прирост сосны при p = 0,05. Методы. Измерены деревья на трёх участках.",
        "abstract_en": "Aim. To measure the growth of the pine. Methods. We measured the trees of a plot.",
    }
    return {
        **(english | {"language": "en"} if article == ojs.IN_ENGLISH else russian | {"language": "ru"}),
        **(paragraphs if article == ojs.TWO_PARAGRAPHS else {}),
        "journal": "Вестник les",
        "section": ("Биология леса", "Экономика леса")[article % 2],
        "affiliations": ["Лесной институт"],
        "author_ids": [ojs.ORCID],
        "year": 2001 if article > 6 else 2000,
        "volume": None,
        "number": number,
        "issue": "55" if number == "4" else number,
        "pdf_url": f"{home}/article/download/{article}/{article + 5000}",
    }


def wrong_values(records, home, fields=None):
    return {
        (article, name): record[name]
        for article, record in by_number(records).items()
        for name, value in true_record(article, home).items()
        if record[name] != value and (not fields or name in fields)
    }


@pytest.mark.parametrize("arguments", [{}, {"enrich": "1"}, {"via": "sitemap"}, {"via": "links"}], ids=str)
def test_every_strategy_gives_the_true_records(tmp_path, arguments):
    with serve(odd_host()) as server:
        harvest = Harvest(tmp_path, server, LES, **arguments)
    assert (len(harvest.records), harvest.problems) == (8, [])
    assert wrong_values(harvest.records, server.url + LES) == {}
    if not arguments:
        pages = {int(path.rpartition("/")[2]) for path in harvest.paths if "/article/" in path}
        assert pages == {ojs.SUPPLEMENT_FIRST, ojs.IN_ENGLISH}


def test_a_page_with_no_meta_tags_gives_its_file_and_its_issue(tmp_path):
    with serve(odd_host(has_oai=False, has_meta_tags=False)) as server:
        harvest = Harvest(tmp_path, server, LES)
    # Nothing on its page says that the English article is not the Russian one that it shows.
    russian = [each for article, each in by_number(harvest.records).items() if article != ojs.IN_ENGLISH]
    assert len(russian) == 7
    assert wrong_values(russian, server.url + LES, ("pdf_url", "year", "volume", "number", "issue")) == {}


def test_jats_is_preferred_and_reparse_gives_the_same_records(work):
    with serve(odd_host(formats=("oai_dc", "marcxml", "jats"))) as server:
        harvest = Harvest(work.path, server, f"{LES}/oai", full_text="1", MOLUCH_WARC=True)
    assert not any("marcxml" in path for path in harvest.paths)
    assert wrong_values(harvest.records, server.url + LES) == {}
    assert by_number(harvest.records)[8]["references"] == ["Петров П. П. Сосна. М., 1990."]
    assert work.run("reparse").exits(0).out.startswith("0 new, 0 changed")
    for file in filter(Path.is_file, work.data.iterdir()):
        file.unlink()
    assert work.run("reparse").exits(0).out.startswith("8 new")
    assert wrong_values(work.records(), server.url + LES) == {}


def test_a_broken_format_is_reported_and_made_up_for(tmp_path, database_address):
    host = OjsHost(OjsJournal("les", 12, formats=("oai_dc", "marcxml", "jats")))
    broken = {"jats|marcxml": Response(500)}
    with serve(breaking(host, broken)) as server:
        first = Harvest(tmp_path, server, LES, MOLUCH_DATABASE=database_address)
        host.now += timedelta(days=7)
        broken.clear()
        broken["jats"] = Response(500)
        second = Harvest(tmp_path, server, LES, MOLUCH_DATABASE=database_address)
        broken.clear()
        # One new article has today's datestamp, and one an old one.
        host.publish("les", issue=2, count=2)
        host.journals["les"].added[14] = (2, host.now - timedelta(days=100))
        third = Harvest(tmp_path, server, LES, MOLUCH_DATABASE=database_address)
    assert (first.problems, [bool(each["section"]) for each in first.records]) == ([], [True] * 12)
    assert "may be missing, as the list in marcxml failed: HTTP 500" in first.row.notes[0]
    assert (second.corrected, third.corrected, third.new) == (12, 0, 2)
    assert [each["affiliations"] for each in third.records] == [["Лесной институт"]] * 14
    assert not any("may be missing" in note for note in second.row.notes + third.row.notes)
    assert not any(path.endswith("metadataPrefix=jats") for path in third.paths)


def test_a_richer_list_that_loops_is_given_up(tmp_path):
    host = OjsHost(OjsJournal("les", 101))

    def site(request):
        request.path = re.sub("resumptionToken=.*marcxml", "metadataPrefix=marcxml", request.path)
        return host(request)

    with serve(site) as server:
        harvest = Harvest(tmp_path, server, LES)
    assert (harvest.counts, sum("marcxml" in path for path in harvest.paths)) == ([("oai", 101, 101)], 2)
    assert "does not end" in harvest.row.notes[0]


def test_the_site_wide_endpoint_leads_to_each_journal_and_old_doubles_are_joined(tmp_path):
    host = OjsHost(OjsJournal("les", 3, has_dois=False), OjsJournal("pole", 2), has_oai=True)

    def without_sets(request):
        response = host(request)
        return Response(
            response.status, re.sub(rb"<setSpec>.*?</setSpec>", b"", response.body), response.headers
        )

    sites = [without_sets]
    with serve(lambda request: sites[-1](request)) as server:
        Harvest(tmp_path, server, "/", via="oai")
        doubled = Harvest(tmp_path, server, "/", via="links")
        sites.append(host)
        # An earlier release stored the same records, and knew of no additions.
        with closing(sqlite3.connect(tmp_path / "data" / "moluch.sqlite")) as database, database:
            database.execute(
                "UPDATE journals SET progress = json_remove(progress, '$.additions', '$.has_additions')"
            )
        updated, enriched = (
            Harvest(tmp_path, server, "/"),
            Harvest(tmp_path, server, "/", enrich="1", refresh="all"),
        )
    pages = [
        f"{name}/article/view/{n}" for name, size in (("les", 3), ("pole", 2)) for n in range(1, size + 1)
    ]
    assert (len(doubled.records), updated.new, updated.problems) == (8, 0, [])
    for harvest in (updated, enriched):
        assert sorted(each["url"] for each in harvest.records) == [
            f"{server.url}/index.php/{each}" for each in pages
        ]
        assert not any("/index/" in each["pdf_url"] for each in harvest.records)


def test_a_journal_behind_a_login_says_so(tmp_path):
    with serve(odd_host(needs_login=True)) as server:
        assert "the site asks for a login" in Harvest(tmp_path, server, LES).problems[-1]


@contextmanager
def replayed(name):
    folder = SHARED / "platforms"
    server = runpy.run_path(str(folder / "replay.py"))["serve"](folder / name / "before.jsonl.gz")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    truth = json.loads((folder / name / "truth.json").read_text("utf-8"))["before"]
    with server:
        yield SimpleNamespace(url=server.origin, requests=server.log, paths=server.log), truth
        server.shutdown()


@needs_shared
@pytest.mark.parametrize(("name", "via"), [("ojs-3.3", None), ("ojs-3.5", None), ("ojs-3.4", "sitemap")])
def test_real_ojs_gives_the_true_records(tmp_path, name, via):
    with replayed(name) as (server, truth):
        harvest = Harvest(tmp_path, server, "/index.php/vestnik", **({"via": via} if via else {}))
    assert (len(harvest.records), harvest.problems) == (135, [])
    assert via or len(harvest.paths) <= 20
    ours = {each["doi"]: each for each in harvest.records}
    for true in (each for each in truth if each["journal_path"] == "vestnik" and each["doi"]):
        record = ours[true["doi"]]
        same = ("title", "language", "keywords", "year")
        assert [record[name] for name in same] == [true[name] for name in same]
        assert (record["volume"], record["abstract"]) == (
            true["volume"] or None,
            " ".join(true["abstract"].split()),
        )
        assert true["number"] in (record["issue"], f"{record['number']} ({record['issue']})")
        assert (record["journal"], record["section"]) == (true["journal"]["ru"], true["section"]["ru"])
        assert (record["pdf_url"] or "").partition("/article/")[2] == (true["pdf_url"] or "").partition(
            "/article/"
        )[2]
        assert bool(record["affiliations"]) == any(author["affiliation"] for author in true["authors"])


def test_a_page_of_records_is_committed_and_indexed_at_once_and_keeps_its_order(tmp_path):
    seen = []

    class Watching:
        @classmethod
        def from_crawler(cls, crawler):
            watching = cls()
            watching.crawler = crawler
            return watching

        def process_item(self, item):
            seen.append((int(item["url"].rpartition("/")[2]), self.crawler.spider.run.articles.count()))
            return item

    with serve(OjsHost(OjsJournal("les", 103))) as server:
        Harvest(tmp_path, server, LES, ITEM_PIPELINES={Watching: 950})
    assert seen == [(number, 100 if number <= 100 else 103) for number in range(1, 104)]
    with open_collection(tmp_path / "data") as collection:
        assert len(list(collection.search("сосна"))) == 103
