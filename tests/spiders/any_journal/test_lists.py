"""OAI-PMH lists and all that breaks them. oai-repo serves them, and oaipmh-scythe says what they hold."""

import re
from contextlib import ExitStack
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

TOKEN = re.compile(rb"(<resumptionToken[^>]*>)[^<]*")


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


def sized(held, size):
    return edited(
        held, lambda _, body: body.replace(b'completeListSize="23"', b'completeListSize="%d"' % size)
    )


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
    "its size is an estimate": lambda held: sized(held, 24),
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
    assert ["estimate" in "".join(row.notes) for row in harvest.rows] == [
        "estimate" in each for each in FAULTS
    ]


def test_a_whole_list_of_no_size_is_checked_cheaply_and_a_check_that_breaks_fails_nothing(tmp_path):
    def lists_no_identifiers(request):
        return Response(500) if "ListIdentifiers" in request.path else held(request)

    held = unsized(repository(20))
    with serve(held) as server, serve(lists_no_identifiers) as other, serve(unsized(repository())) as sure:
        harvest = Harvest(tmp_path, server, "/oai", f"{other.url}/oai", f"{sure.url}/oai")
    assert (harvest.counts, harvest.problems) == ([("oai", 20, 20), ("oai", 20, 20), ("oai", 23, 23)], [])
    assert sum("verb=List" in path for path in server.paths) <= 3 * 4 + 1
    assert not any("ListIdentifiers" in path for path in sure.paths)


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
    assert f"1 record did not come, such as {bad} : HTTP 500" in short.problems[0]
    assert (mended.counts, mended.problems) == ([("oai", 23, 23)], [])
    assert mended.row.notes == ["Not stored: 1 record with no title."]
    assert len(mended.paths) <= 5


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
    assert unquote(update.paths[-1]).endswith(f"&from={since}")
    assert (update.new, update.corrected, update.counts, update.problems) == (1, 1, [("oai", 8, 8)], [])
    assert re.search("deleted 1 record, such as .*/article/view/3 ", update.row.notes[0])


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
