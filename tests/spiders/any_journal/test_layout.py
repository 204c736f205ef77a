"""A journal with no metadata tags, through crawls, kills, updates and the tools that read it again."""

import json
import re
from random import Random
from zlib import crc32

import pytest

from tests.extraction.test_layout import WORKS, essay, html
from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.any_journal.test_mixed_faults import FAULTS
from tests.support.commands import read_jsonl, wait_until
from tests.support.sites import site_of_pages
from tests.testsite import Response, faults, serve

TREES = ["oak", "elm", "yew", "fir", "lime", "ash", "alder", "aspen", "hazel", "maple", "rowan", "beech"]


class PlainJournal:
    """Its first issue has only files, and the others have a page for each article. It answers with ETags."""

    def __init__(self, head=""):
        self.head = head
        self.issues = {number: [] for number in (1, 2, 3)}
        for at in range(9):
            self.publish(1 + at // 3)

    def publish(self, number):
        at = len(self.works)
        self.issues[number].append([f"Notes on the {TREES[at]} of the far south", WORKS[at % 5][1], at])

    @property
    def works(self):
        return sorted(
            (title, names, 2020 + number) for number, each in self.issues.items() for title, names, _ in each
        )

    def pages(self):
        links = "".join(f'<li><a href="/v/{each}">No. {each}, {2020 + each}</a></li>' for each in self.issues)
        pages = {"/": html("Archive", f"<ul>{links}</ul>")}
        pages["/about"] = pages["/board"] = html("About us", "<p>The journal has come out since 1990.</p>")
        for number, works in self.issues.items():
            entries = ""
            for title, names, at in works:
                link = f"/f/{at}.pdf" if number == 1 else f"/a/{at}"
                entries += (
                    f'<div class="paper"><h3><a href="{link}">{title}</a></h3><p>{", ".join(names)}</p></div>'
                )
                pages[f"/a/{at}"] = essay(title, names, head=self.head.format(title, names[0]))
            pages[f"/v/{number}"] = html(f"No. {number}, {2020 + number}", entries)
        return pages

    def __call__(self, request):
        if not (body := self.pages().get(request.path)):
            return Response(404, "not found")
        etag = f'"{crc32(body.encode())}"'
        return (
            Response(304)
            if request.headers.get("if-none-match") == etag
            else Response(200, body, {"ETag": etag})
        )


def works_in(records):
    return sorted((each["title"], each["authors"], each["year"]) for each in records)


@pytest.mark.parametrize("packing", ["length", "gzip", "chunked"])
def test_pages_that_omit_their_last_end_tags_are_harvested(tmp_path, packing):
    journal = PlainJournal()
    pages = {path: body.replace("</body></html>", "<div>1990") for path, body in journal.pages().items()}
    with serve(site_of_pages(pages)) as server:
        server.faults.add(faults.cut_before(packing, 1), on=list(pages))
        run = Harvest(tmp_path, server, "/")
    assert (run.problems, works_in(run.records), len(run.row.notes)) == ([], journal.works, 1)


def test_an_article_that_breaks_off_where_the_other_pages_do_not_is_named(tmp_path):
    pages = PlainJournal().pages()
    pages["/a/4"] = pages["/a/4"].replace("</body></html>", "<div>1990")
    with serve(site_of_pages(pages)) as server:
        server.faults.add(faults.cut_before("gzip", 1), on=list(pages))
        run = Harvest(tmp_path, server, "/")
    assert f"stops before its end for 1 article: {server.url}/a/4 " in run.row.notes[0]


def test_listings_that_blogger_keeps_under_search_are_read(tmp_path):
    journal = PlainJournal()
    pages = journal.pages().items()
    moved = {
        path.replace("/v/", "/search/label/"): body.replace("/v/", "/search/label/") for path, body in pages
    }
    with serve(site_of_pages(moved)) as server:
        assert works_in(Harvest(tmp_path, server, "/").records) == journal.works


def test_an_update_reads_the_listings_and_only_the_articles_that_changed(tmp_path, database_address):
    journal = PlainJournal()
    with serve(journal) as server:

        def crawl():
            run = Harvest(tmp_path, server, "/", MOLUCH_DATABASE=database_address)
            assert (run.problems, works_in(run.records)) == ([], journal.works)
            return run, [path for path in run.paths if path.startswith("/a/")]

        first, fetched = crawl()
        assert (first.counts, len(fetched)) == ([("links", 9, 9)], 6)
        same, fetched = crawl()
        assert (same.new, same.corrected, fetched) == (0, 0, [])
        assert {each.status for each in server.requests if each.path.startswith("/v/")} == {304}
        journal.publish(1)
        journal.publish(2)
        journal.issues[1][0][1] = journal.issues[3][0][1] = ["Lena Horvat"]
        changed, fetched = crawl()
    assert (changed.counts, sorted(fetched)) == ([("links", 11, 11)], ["/a/10", "/a/6"])


@pytest.mark.parametrize("fault", ["404", "soft-404"])
def test_the_entry_of_an_article_whose_page_breaks_gives_no_second_record(tmp_path, fault):
    journal = PlainJournal()
    with serve(journal) as server:
        Harvest(tmp_path, server, "/")
        server.faults.add(FAULTS[fault], on=lambda request: request.path == "/a/4")
        journal.issues[2][1][0] += ", again"
        broken = Harvest(tmp_path, server, "/")
    assert works_in(broken.records) == PlainJournal().works
    assert "/a/4 " in " ".join(broken.row.notes + broken.row.shortfalls)


def test_an_entry_with_a_dead_link_is_a_record_until_its_page_comes(tmp_path):
    journal = PlainJournal()
    with serve(journal) as server:
        server.faults.add(FAULTS["404"], on=lambda request: request.path in ("/a/4", "/a/5"))
        dead = Harvest(tmp_path, server, "/")
        server.faults.clear()
        later = Harvest(tmp_path, server, "/")
    assert (works_in(dead.records), dead.problems) == (works_in(later.records), []) == (journal.works, [])
    assert "2 records with a dead link" in dead.row.notes[0]
    assert sum("/a/" in each["url"] for each in later.records) == 6


def test_a_long_crawl_says_once_why_it_has_stored_nothing_yet(tmp_path, capsys):
    pages = PlainJournal().pages() | {f"/news/{at}": html(f"News {at}", "") for at in range(20)}
    pages["/"] = pages["/"].replace("</ul>", "</ul>" + "".join(f'<a href="{path}">go</a>' for path in pages))
    with serve(site_of_pages(pages)) as server:
        Harvest(tmp_path, server, "/")
    assert capsys.readouterr().err.count("No article is stored yet") == 1


def test_a_corrected_title_replaces_the_record_of_an_entry(tmp_path):
    journal = PlainJournal()
    with serve(journal) as server:
        Harvest(tmp_path, server, "/")
        journal.issues[1][0][0] += ": a case study"
        corrected = Harvest(tmp_path, server, "/")
    assert (works_in(corrected.records), corrected.counts) == (journal.works, [("links", 9, 9)])


def test_a_further_listing_that_is_broken_or_only_a_file_fails_the_run(tmp_path):
    links = {
        "archive": '<a href="old">Archive of past issues</a>',
        "pager": '<a href="v/2?page=2">Next page</a>',
        "issue": '<a href="spring">No. 4, 2019</a>',
    }
    error = html("Error", "<p>Could not connect to the database.</p>")
    sites = {f"dead-{name}": {"link": link} for name, link in links.items()}
    sites |= {
        "error": {"link": links["archive"], "/old": error},
        "file": {"link": '<a href="4.pdf">No. 4, 2019</a>'},
    }
    pages = {}
    for name, others in (sites | {"whole": {"link": ""}}).items():
        own = PlainJournal().pages() | others
        own["/"] = own["/"].replace("</ul>", f"<li>{own.pop('link')}</li></ul>")
        pages |= {f"/{name}{path}": body.replace('href="/', f'href="/{name}/') for path, body in own.items()}
    with serve(site_of_pages(pages)) as server:
        harvest = Harvest(tmp_path, server, *(f"/{name}/" for name in [*sites, "whole"]))
    assert {row.address.split("/")[-2]: len(row.shortfalls) for row in harvest.rows} == dict.fromkeys(
        sites, 1
    ) | {"whole": 0}


def test_tags_are_completed_in_the_feed_and_a_refresh_does_not_undo_that(work):
    journal = PlainJournal(
        '<meta name="citation_title" content="{}"><meta name="citation_author" content="{}">'
    )
    feed = work.path / "feed.jsonl"
    with serve(journal) as server:
        first = work.crawl(server.url, "-o", feed, spider="journal").exits(0)
        again = work.crawl(server.url, spider="journal", refresh="all").exits(0)
    assert works_in(read_jsonl(feed)) == works_in(work.records()) == journal.works
    assert "corrected" not in first.err + again.err


def test_a_kill_loses_nothing_and_the_tools_read_by_the_same_layout(work):
    journal = PlainJournal()
    with serve(journal, latency=0.1) as server:
        running = work.start_crawl(server.url, spider="journal", CONCURRENT_REQUESTS=1)
        wait_until(lambda: sum(path.startswith("/a/") for path in server.paths) >= 3)
        running.kill()
        server.latency = 0
        work.crawl(server.url, spider="journal").exits(0)
        assert server.paths.count("/v/1") == 1
        inspected = work.run("inspect", f"{server.url}/a/4", "--json", "-s", "DOWNLOAD_DELAY=0").exits(0)
        arguments = "-a", f"start_url={server.url}", "-s", "DOWNLOAD_DELAY=0", "-o", work.path / "d.zip"
        doctor = work.run("doctor", "journal", *arguments).exits(0)
    before = work.records()
    assert works_in(before) == journal.works
    assert json.loads(inspected.out)["year"] == 2022
    for shown in (inspected.err, doctor.out):
        assert "the title stands as a link in «div.paper > h3», with the authors after it" in " ".join(
            shown.split()
        )
    for file in [work.data / "articles.jsonl", *work.data.glob("moluch.sqlite*")]:
        file.unlink()
    work.run("reparse").exits(0)
    assert work.records() == before


def test_selectors_for_the_entries_replace_the_records_that_were_misread(tmp_path):
    journal, file = PlainJournal(), tmp_path / "entries.toml"
    # These entries have their title and their authors in the wrong elements.
    journal.issues = {
        1: [[f"Notes from the station, part {at}", [title], at] for at, (title, _) in enumerate(WORKS)]
    }
    file.write_text('[entries]\neach = "div.paper"\ntitle = "p"\npdf_url = "a"\n', encoding="utf-8")
    with serve(journal) as server:
        learnt = Harvest(tmp_path, server, "/")
        selected = Harvest(tmp_path, server, "/", selectors=str(file))
        file.write_text(file.read_text(encoding="utf-8") + 'pages = "span.pp"\n', encoding="utf-8")
        mistyped = Harvest(tmp_path, server, "/", selectors=str(file))
    assert "nothing on its pages matches `pages`" in mistyped.problems[0]
    assert not any(each in mistyped.problems[0] for each in ("passing fault", "accept_shortfall"))
    assert all(each["title"].startswith("Notes from") for each in learnt.records) and learnt.records
    assert (works_in(selected.records), selected.problems) == (
        sorted((title, [], 2021) for title, _ in WORKS),
        [],
    )


def test_a_second_selectors_file_keeps_the_first_ones_corrections_and_what_was_learnt(tmp_path, capsys):
    journal, file = PlainJournal(), tmp_path / "fix.toml"
    entries = '[entries]\neach = "div.paper"\ntitle = "h3"\n'
    with serve(journal) as server:
        learnt = Harvest(tmp_path, server, "/")
        file.write_text(f"udc = \"string('630')\"\n{entries}journal = \"string('Forest')\"", encoding="utf-8")
        Harvest(tmp_path, server, "/", selectors=str(file))
        assert (
            "`udc` does not apply to the articles that have no page of their own" in capsys.readouterr().err
        )
        file.write_text(f'{entries}publisher = "preceding::h1[1]"', encoding="utf-8")
        second = Harvest(tmp_path, server, "/", selectors=str(file))
    assert (works_in(second.records), second.problems, second.new) == (journal.works, [], 0)
    listed = [each for each in second.records if each["source"] == "issue-page"]
    assert {(each["journal"], each["publisher"]) for each in listed} == {("Forest", "No. 1, 2021")}
    assert {each["pdf_url"] for each in second.records} == {each["pdf_url"] for each in learnt.records}


def test_a_start_page_beside_a_folder_of_its_name_is_that_folders_home(tmp_path):
    pages = {
        f"/les{path}": body.replace('href="/', 'href="/les/') for path, body in PlainJournal().pages().items()
    }
    pages["/les.html"] = pages.pop("/les/")
    with serve(site_of_pages(pages)) as server:
        harvest = Harvest(tmp_path, server, "/les.html")
    assert (works_in(harvest.records), harvest.problems) == (PlainJournal().works, [])


@pytest.mark.parametrize("seed", [17, 27, 35, 49])
def test_under_any_mix_of_faults_a_run_is_complete_or_fails(tmp_path, seed):
    rng, journal, history = Random(seed), PlainJournal(), []
    with serve(journal) as server:
        for _ in range(2):
            targets = rng.sample(["^/$", "/v/1", "/v/[23]", "/a/[47]", "/a/", "/about"], rng.randint(1, 2))
            history.append([(rng.choice(sorted(FAULTS)), target) for target in targets])
            for name, target in history[-1]:
                server.faults.add(
                    FAULTS[name], on=lambda each, target=target: bool(re.search(target, each.path))
                )
            run = Harvest(tmp_path, server, "/")
            assert all(each in journal.works for each in works_in(run.records)), history
            assert run.problems or works_in(run.records) == journal.works, history
            server.faults.clear()
            journal.publish(rng.randint(1, 3))
        run = Harvest(tmp_path, server, "/")
    assert (run.problems, works_in(run.records)) == ([], journal.works), history
