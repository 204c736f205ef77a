"""OAI-PMH lists and all that breaks them. oai-repo serves them, and oaipmh-scythe says what they hold."""

import re
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from urllib.parse import unquote

import pytest

from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.web.crawling import page
from tests.support.commands import comparable, wait_until
from tests.support.oai import DAYS, SECONDS, XML, Repository, judged, ojs_article, recorded
from tests.support.shared import SHARED
from tests.support.sites import site_of_pages
from tests.testsite import Response, serve
from tests.testsite.ojs import OjsHost, OjsJournal

TOKEN = re.compile(rb"(<resumptionToken[^>]*>)[^<]*")

COMPLETE = "Complete according to the OAI-PMH list."


def repository(size=23, page_size=5, first=1, **options):
    held = Repository(page_size, **options)
    for number in range(first, first + size):
        held.add(*ojs_article(number), age=timedelta(days=10 + number * 7 % 31), sets=[f"s{number % 2}"])
    return held


def edited(held, edit):
    """`edit` gets the request and the repository's own body, and gives a body or a response."""

    def site(request):
        response = held(request)
        if request.route != held.path or response.status != 200 or "verb=List" not in request.path:
            return response
        result = edit(request, response.body)
        return result if isinstance(result, Response) else Response(200, result, XML)

    return site


def at_the_second_page(held, fault, times=1):
    left = [fault] * times
    return edited(held, lambda request, body: left.pop()(body) if left and "Token" in request.path else body)


def expires(held, times):
    def edit(request, body):
        if b'cursor="5"' in body and times:
            times.pop()
            held.expire_tokens()
        return body

    return edited(held, edit)


def repeats(held):
    first = {}

    def edit(request, body):
        return first["body"] if "Token" in request.path else first.update(body=body) or body

    return edited(held, edit)


def ends_early(held, verb):
    return edited(held, lambda request, body: TOKEN.sub(rb"\1", body) if verb in request.path else body)


def ends_in_mid_page(held):
    def edit(request, body):
        if "ListRecords" in request.path and b'cursor="5"' in body:
            return TOKEN.sub(rb"\1", re.sub(rb"(?s)<record>.*?</record>", b"", body, count=2))
        return body

    return edited(held, edit)


def skips(held, *numbers, twice=False, always=False):
    """The whole lists lack these records, though a list by dates has them. `twice` puts the first in their place."""
    lacking = b"|".join(b"%d" % each for each in numbers)
    is_whole = [True]

    def edit(request, body):
        if "Token" not in request.path:
            is_whole[0] = always or not re.search("from=|until=", request.path)
        tag = b"record" if "ListRecords" in request.path else b"header"
        entries = re.findall(rb"(?s)<%s>.*?</%s>" % (tag, tag), body)
        for entry in entries:
            if is_whole[0] and re.search(rb":article/(%s)<" % lacking, entry):
                body = body.replace(entry, entries[0] if twice else b"")
        return body

    return edited(held, edit)


def unsized(site):
    def answer(request):
        response = site(request)
        return Response(200, re.sub(rb'completeListSize="\d+"', b"", response.body), XML)

    return lambda request: answer(request) if "verb=List" in request.path else site(request)


FAULTS = {
    "none": lambda held: held,
    "a token expires": lambda held: expires(held, [1]),
    "tokens always expire": lambda held: expires(held, [1] * 1000),
    "it repeats a page": repeats,
    "its records end early": lambda held: ends_early(held, "ListRecords"),
    "both lists end early": lambda held: ends_early(held, "List"),
    "its records end early, with no size": lambda held: unsized(ends_early(held, "ListRecords")),
    "both lists end early, with no size": lambda held: unsized(ends_early(held, "List")),
    "a page is cut": lambda held: at_the_second_page(held, lambda body: body[:700]),
    "a page answers 500": lambda held: at_the_second_page(held, lambda _: Response(500), times=2),
    "it asks to wait": lambda held: at_the_second_page(
        held, lambda _: Response(503, "", {"Retry-After": "1"})
    ),
    "a notice and control characters": lambda held: edited(
        held, lambda _, body: b"<b>Notice</b>: x<br/>" + body.replace(b"ten years", b"ten\x0b years")
    ),
    "its records end in mid-page, with no size": lambda held: unsized(ends_in_mid_page(held)),
    "both lists skip a record": lambda held: skips(held, 7),
    "it repeats a record in place of another, with no size": lambda held: unsized(skips(held, 7, twice=True)),
}


def test_a_broken_list_loses_nothing_and_ends(tmp_path):
    with ExitStack() as stack:
        servers, truth = [], []
        for at, fault in enumerate(FAULTS.values()):
            servers.append(server := stack.enter_context(serve(held := repository(first=100 * at))))
            truth += [each["identifier"][1] for each in judged(f"{server.url}/oai").values()]
            server.site = fault(held)
        harvest = Harvest(
            tmp_path, server, *(f"{each.url}/oai" for each in servers), via="oai", RETRY_TIMES=1
        )
    assert dict(zip(FAULTS, harvest.counts, strict=True)) == dict.fromkeys(FAULTS, ("oai", 23, 23))
    assert (sorted(record["doi"] for record in harvest.records), harvest.problems) == (sorted(truth), [])
    assert max(len(each.paths) for each in servers) <= 70
    assert [row.notes for row in harvest.rows] == [[COMPLETE]] * len(FAULTS)


def test_a_whole_list_of_no_size_is_checked_cheaply_and_a_check_that_breaks_fails_nothing(tmp_path):
    def lists_no_identifiers(request):
        return Response(500) if "ListIdentifiers" in request.path else held(request)

    held = unsized(repository(20))
    with serve(held) as server, serve(lists_no_identifiers) as other, serve(unsized(repository())) as sure:
        harvest = Harvest(tmp_path, server, "/oai", f"{other.url}/oai", f"{sure.url}/oai")
    assert (harvest.counts, harvest.problems) == ([("oai", 20, 20), ("oai", 20, 20), ("oai", 23, 23)], [])
    assert sum("verb=List" in path for path in server.paths) <= 3 * 4 + 1
    assert sum("verb=List" in path for path in sure.paths) == 2 * 5


def test_a_list_that_stays_short_fails_the_run_and_the_next_reads_it_whole(tmp_path):
    held = repository()

    def deaf_to_dates(request):
        request.path = re.sub("&(from|until)=[^&]*", "", request.path)
        return ends_early(held, "List")(request)

    with serve(deaf_to_dates) as server:
        short = Harvest(tmp_path, server, "/oai")
        server.site = held
        mended = Harvest(tmp_path, server, "/oai")
    assert short.counts == [("oai", 5, 23)]
    assert "says that it has 23 records, and gave 5" in short.problems[0]
    assert len(short.paths) < 60
    assert (mended.counts, mended.problems) == ([("oai", 23, 23)], [])


def test_a_record_that_breaks_its_page_loses_only_itself_until_it_is_mended(tmp_path):
    held = repository()
    held.failing.add(bad := "oai:les.example:article/7")
    held.add(("creator", "Nobody, Named"))
    with serve(held) as server:
        short = Harvest(tmp_path, server, "/oai")
        held.failing.clear()
        mended = Harvest(tmp_path, server, "/oai")
    assert short.counts == [("oai", 22, 23)]
    assert f"1 record did not come: {bad} : HTTP 500" in short.problems[0]
    assert (mended.counts, mended.problems) == ([("oai", 23, 23)], [])
    assert mended.row.notes == ["Not stored: 1 record with no title.", COMPLETE]
    assert len(mended.paths) <= 6


class RefusesCorrections:
    def process_item(self, item):
        if "Исправленное" in item["title"]:
            raise ValueError("out of order")
        return item


def test_a_correction_that_a_pipeline_breaks_on_fails_the_run_until_it_is_stored(tmp_path):
    held = repository(7)
    with serve(held) as server:
        Harvest(tmp_path, server, "/oai")
        held.wait(days=7)
        held.add(*ojs_article(8), age=timedelta(days=1))
        held.change("oai:les.example:article/2", *ojs_article(2, title="Исправленное название"))
        refused = Harvest(tmp_path, server, "/oai", ITEM_PIPELINES={RefusesCorrections: 100})
        held.wait(days=7)
        mended = Harvest(tmp_path, server, "/oai")
    assert (refused.new, refused.corrected) == (1, 0)
    assert re.search("1 record .*article/2 : a pipeline raised ValueError", refused.problems[0])
    assert (mended.corrected, mended.problems) == (1, [])


@pytest.mark.parametrize(("granularity", "since"), [(DAYS, "2024-02-28"), (SECONDS, "2024-02-28T12:00:00Z")])
def test_an_update_asks_from_the_last_list_and_erases_nothing(tmp_path, granularity, since):
    held = repository(7, granularity=granularity)
    with serve(held) as server:
        Harvest(tmp_path, server, "/oai")
        held.wait(days=7)
        held.add(*ojs_article(8), age=timedelta(days=8))
        held.change("oai:les.example:article/2", *ojs_article(2, title="Исправленное название"))
        held.delete("oai:les.example:article/3")
        update = Harvest(tmp_path, server, "/oai")
    assert unquote(update.paths[-2]).endswith(f"&from={since}")
    assert (update.new, update.corrected, update.counts, update.problems) == (1, 1, [("oai", 8, 7)], [])
    assert re.search("deleted 1 record: .*/article/view/3 ", update.row.notes[0])


def test_a_gap_over_one_percent_fails_until_accepted_and_a_smaller_one_is_checked_again(tmp_path):
    held = repository(100, 50)
    with serve(skips(held, 7, always=True)) as small, serve(skips(held, 7, 8, always=True)) as large:
        starts = ("/oai", f"{large.url}/oai")
        first = Harvest(tmp_path, small, *starts)
        accepted = Harvest(tmp_path, small, *starts, accept_shortfall="all")
        small.site = large.site = held
        mended = Harvest(tmp_path, small, *starts)
    assert ([row.stored for row in first.rows], first.row.shortfalls) == ([99, 98], [])
    assert (first.row.expected, first.row.notes[-1]) == (
        100,
        "The expected number comes from the OAI-PMH list.",
    )
    assert "has 100 records, and gave 98" in first.problems[0]
    assert all("has 100 records, and gave 99" in each.row.notes[0] for each in (first, accepted))
    assert (accepted.problems, sum("verb=List" in path for path in accepted.paths)) == ([], 3)
    assert (mended.counts, mended.problems, mended.row.notes) == ([("oai", 100, 100)] * 2, [], [COMPLETE])


def test_a_gap_that_an_update_meets_fails_again_when_it_grows_past_what_was_accepted(tmp_path):
    with serve(written(1, 2, (7, 10), (7, 10))) as server:
        Harvest(tmp_path, server, "/oai")
        server.site = written(1, 2, (7, 10), (7, 10), size=5)
        accepted = Harvest(tmp_path, server, "/oai", accept_shortfall="all")
        server.site = written(1, 2, (7, 10), (7, 10), size=6)
        grown = Harvest(tmp_path, server, "/oai")
    assert (accepted.counts, accepted.problems) == ([("oai", 2, 3)], [])
    assert "has 6 records, and gave 4" in grown.problems[0]


def written(*entries, size=None, token=""):
    """A repository whose list is this one page. An entry is a number, or a number and the day of its deletion."""

    def answer(verb):
        for entry in entries:
            number, day = entry if isinstance(entry, tuple) else (entry, None)
            status = ' status="deleted"' if day else ""
            header = f"<header{status}><identifier>oai:x:{number}</identifier>"
            header += f"<datestamp>2020-01-{day or 15}</datestamp></header>"
            metadata = (
                "" if day or not number else f"<metadata><dc><title>Pine {number}</title></dc></metadata>"
            )
            yield header if verb == "ListIdentifiers" else f"<record>{header}{metadata}</record>"
            if verb == "GetRecord":
                return
        yield f'<resumptionToken completeListSize="{size or len(entries)}">{token}</resumptionToken>'

    def site(request):
        if not (verb := re.search(r"verb=(List\w+|GetRecord)", request.path)):
            return Repository()(request)
        return Response(200, f"<OAI-PMH><{verb[1]}>{''.join(answer(verb[1]))}</{verb[1]}></OAI-PMH>", XML)

    return site


def test_repeated_deletions_count_toward_the_size_and_repeated_live_records_do_not(tmp_path):
    lists = [
        written(1, (7, 10), (7, 10), 2, (7, 11)),
        written(1, (1, 10), (2, 10), 2),
        written(0, 1, 2),
        written(1, 2, 2),
    ]
    with ExitStack() as stack:
        servers = [stack.enter_context(serve(each)) for each in lists]
        runs = [Harvest(tmp_path, servers[0], *(f"{each.url}/oai" for each in servers)) for _ in range(2)]
    for run in runs:
        assert run.counts == [("oai", 2, 2)] * 3 + [("oai", 2, 3)]
        assert [bool(row.shortfalls) for row in run.rows] == [False, False, False, True]
        assert "repeats 1 record, so it has skipped others" in run.problems[0]
        assert [row.notes for row in run.rows[:3]] == [
            ["The repository lists 1 record as deleted.", COMPLETE],
            [COMPLETE],
            ["Not stored: 1 record with no title.", COMPLETE],
        ]


def test_an_article_that_the_site_shows_is_read_though_its_record_is_marked_as_deleted(tmp_path):
    host = OjsHost(OjsJournal("les", 4))

    def site(request):
        response = Response(404) if request.route.endswith("/article/view/3") else host(request)
        if "verb=List" not in request.path:
            return response
        deleted = rb'<header status="deleted">\1'
        return Response(200, re.sub(rb"<header>(<identifier>[^<]*/[23]<)", deleted, response.body), XML)

    with serve(site) as server:
        harvest = Harvest(tmp_path, server, "/index.php/les")
    assert (harvest.counts, harvest.problems) == ([("oai+sitemap", 3, 3)], [])


def test_a_list_that_runs_far_past_its_size_is_stopped(tmp_path):
    def endless(request):
        at = int(request.path.partition("Token=")[2] or 1)
        return written(at, *((at + each, 10) for each in range(1, 400)), size=50, token=at + 400)(request)

    with serve(endless) as server:
        harvest = Harvest(tmp_path, server, "/oai", via="oai")
    assert "has 50 records, and was stopped when it had given 1,200 with no end" in harvest.problems[0]


def answers_to_dates(held, answer):
    if isinstance(answer, str):
        answer = Response(200, f'<OAI-PMH><error code="{answer}"/></OAI-PMH>', XML)
    return lambda request: answer if "from=" in request.path else held(request)


def forgets_dates(held):
    """The next page of a list by dates is that of the whole list."""

    def edit(request, body):
        if "from=" not in request.path or "Token" in request.path:
            return body
        whole = held(replace(request, path=re.sub("&(from|until)=[^&]*", "", request.path))).body
        ours, theirs = TOKEN.search(body), TOKEN.search(whole)
        return body.replace(ours[0], ours[1] + theirs[0][len(theirs[1]) :]) if ours and theirs else body

    return edited(held, edit)


def test_a_token_that_forgets_its_dates_hides_no_change(tmp_path):
    held = repository(12)
    with serve(forgets_dates(held)) as server:
        Harvest(tmp_path, server, "/oai")
        held.wait(days=7)
        changed = [4, 5, 6, 7, 8, 9, 12]
        for number in changed:
            held.change(f"oai:les.example:article/{number}", *ojs_article(number, title=f"Правка {number}"))
        held.add(*ojs_article(13), age=timedelta())
        update = Harvest(tmp_path, server, "/oai")
    assert (update.new, update.corrected, update.counts, update.problems) == (1, 7, [("oai", 13, 13)], [])
    assert sum("ListRecords" in path for path in update.paths) >= 3


def test_equal_totals_hide_a_removal_and_a_backdated_addition_for_a_month_at_most(tmp_path):
    held = repository(12)
    with serve(held) as server:
        Harvest(tmp_path, server, "/oai")
        held.add(*ojs_article(13), age=timedelta(days=400))
        del held.held["oai:les.example:article/9"]
        runs = []
        for days in (20, 20, 1):
            held.wait(days=days)
            runs.append(Harvest(tmp_path, server, "/oai"))
    assert [(run.new, sum("ListIdentifiers" in path for path in run.paths)) for run in runs] == [
        (0, 1),
        (1, 3),
        (0, 1),
    ]
    assert "no longer lists 1 record" in runs[1].row.notes[0]


UPDATE_FAULTS = {
    "none": lambda held: held,
    "no size": unsized,
    "dates are refused": lambda held: answers_to_dates(held, "badArgument"),
    "dates answer 400": lambda held: answers_to_dates(held, Response(400)),
    "dates find nothing": lambda held: answers_to_dates(held, "noRecordsMatch"),
    "no identifiers": lambda held: edited(
        held, lambda request, body: Response(404) if "ListIdentifiers" in request.path else body
    ),
    "its identifiers end early, with no size": lambda held: unsized(ends_early(held, "ListIdentifiers")),
}


def test_an_update_finds_old_datestamps_and_reports_what_is_no_longer_listed(tmp_path):
    with ExitStack() as stack:
        repositories = [repository(8, first=100 * at) for at in range(len(UPDATE_FAULTS))]
        servers = [
            stack.enter_context(serve(fault(held)))
            for fault, held in zip(UPDATE_FAULTS.values(), repositories, strict=True)
        ]
        starts = [f"{each.url}/oai" for each in servers]
        Harvest(tmp_path, servers[0], *starts)
        for at, held in enumerate(repositories):
            held.wait(days=7)
            for number, age in enumerate([1, 400, 500], 100 * at + 50):
                held.add(*ojs_article(number), age=timedelta(days=age))
            held.change(
                "oai:les.example:article/7", *ojs_article(100 * at + 6, title="Исправленное название")
            )
            del held.held["oai:les.example:article/3"]
            held.wait(days=3)
        update, idle = (Harvest(tmp_path, servers[0], *starts) for _ in range(2))
    for run in (update, idle):
        assert ([row.stored for row in run.rows], run.problems) == ([11] * len(servers), [])
        for at, row in enumerate(run.rows):
            assert re.search(f"no longer lists 1 record: .*/view/{100 * at + 2} ", row.notes[0])
    assert (update.corrected, idle.new, idle.corrected) == (len(servers), 0, 0)
    assert sum("verb=List" in path for path in idle.paths) == 2


def test_each_set_is_a_journal_of_its_own(tmp_path):
    with serve(repository(7)) as server:
        Harvest(tmp_path, server, "/oai", set="s1")
        harvest = Harvest(tmp_path, server, "/oai?verb=ListRecords&set=s0", "/oai?set=typo")
    assert harvest.counts == [("oai", 4, 4), ("oai", 3, 3), (None, 0, None)]
    assert "no record in the set typo" in harvest.problems[0]


SOFTWARE = [
    ('<meta name="Generator" content="DSpace 6.3">', "/", "/oai/request", None),
    ('<meta name="Generator" content="DSpace 7.6">', "/handle/123/4", "/server/oai/request", "com_123_4"),
    ('<meta name="Generator" content="EPrints 3.4">', "/view/year/", "/cgi/oai2", None),
    (
        '<meta name="bepress_is_article_cover_page" content="1">',
        "/les/vol1/",
        "/do/oai/",
        "publication:les",
    ),
    ('<meta name="generator" content="InvenioRDM 12">', "/communities/les/records", "/oai2d", "user-les"),
    ("", "/", "/oai2d", None),
]


def test_the_endpoint_and_the_set_are_found_from_a_page(tmp_path):
    with ExitStack() as stack:
        servers, starts = [], []
        for head, start, endpoint, spec in SOFTWARE:
            held = Repository(path=endpoint, rest=site_of_pages({start: page(head=head)}))
            held.add(*ojs_article(1), sets=[spec] if spec else [])
            held.add(*ojs_article(2), sets=["other"])
            servers.append(server := stack.enter_context(serve(held)))
            starts.append(server.url + start)
        harvest = Harvest(tmp_path, server, *starts)
    assert harvest.counts == [("oai", 1, 1) if spec else ("oai", 2, 2) for *_, spec in SOFTWARE]
    assert (harvest.problems, max(len(each.paths) for each in servers) <= 10) == ([], True)


@pytest.mark.skipif(not (SHARED / "oai").is_dir(), reason="the recorded answers are not here")
def test_every_titled_record_of_real_repositories_is_stored(tmp_path):
    names = sorted({path.name.partition(".")[0] for path in (SHARED / "oai").glob("*.xml.gz")})
    pages, about = {name: recorded(name) for name in names}, Repository()
    titled = {
        name: sum(
            bool(re.search(rb"<(\w+:)?title[^>]*>\s*([^\s<]|<!\[)", each))
            for each in b"".join(bodies).split(b"</record>")
        )
        for name, bodies in pages.items()
    }

    def site(request):
        name = request.route.split("/")[1]
        if "ListRecords" in request.path:
            return Response(200, pages[name].pop(0), XML) if pages[name] else Response(500)
        request.path = request.path.removeprefix(f"/{name}")
        return about(request)

    with serve(site) as server:
        harvest = Harvest(tmp_path, server, *(f"/{name}/oai" for name in names), via="oai")
    assert {name: row.stored for name, row in zip(names, harvest.rows, strict=True)} == titled


def test_a_kill_resumes_in_the_middle_and_reparse_reads_the_answers(work):
    with serve(repository(40), latency=0.2) as server:
        endpoint = f"{server.url}/oai"
        running = work.start_crawl(endpoint, spider="journal", MOLUCH_WARC=1)
        wait_until(lambda: sum("Token" in path for path in server.paths) >= 3)
        running.kill()
        server.latency = 0
        work.crawl(endpoint, spider="journal", MOLUCH_WARC=1).exits(0)
        assert sum("metadataPrefix" in path for path in server.paths) == 1
        doctor = work.run(
            "doctor",
            "journal",
            "-a",
            f"start_url={endpoint}",
            "-s",
            "DOWNLOAD_DELAY=0",
            "-o",
            work.path / "d.zip",
        )
    assert f"by OAI-PMH, at {endpoint} , 40 records" in doctor.exits(0).out
    assert re.search(rf"oai +40 +40 +2015–2016 +{endpoint}", work.run("status").exits(0).out)
    before = work.records()
    for file in [work.data / "articles.jsonl", *work.data.glob("moluch.sqlite*")]:
        file.unlink()
    work.run("reparse").exits(0)
    assert (len(before), comparable(work.records())) == (40, before)
