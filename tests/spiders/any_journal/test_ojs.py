"""The three doors of Open Journal Systems, and many journals in one list."""

import re
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from itertools import chain, repeat

import pytest

from moluch_crawler.extraction.oai.answers import read_answer
from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.web.crawling import crawl, page
from tests.testsite import Response, serve
from tests.testsite.ojs import OjsHost, OjsJournal

LES, POLE = "/index.php/les", "/index.php/pole"
OWN_PAGES = re.compile(
    rf"/robots.txt|{LES}(/oai\?.*|/sitemap|/issue/archive(/\d+)?|/(issue|article)/view/\d+)?"
)


def small_host(**options):
    return OjsHost(OjsJournal("les", 12, 4, **options), OjsJournal("pole", 5))


def breaking(site, broken):
    """`broken` maps a pattern of paths to their answer."""
    return lambda request: (
        next((broken[each] for each in broken if re.search(each, request.path)), None) or site(request)
    )


@pytest.mark.parametrize(
    ("door", "options", "first", "later"),
    [
        ("oai", {}, 12, 11),
        ("sitemap", {"has_oai": False}, 300, 50),
        ("links", {"has_oai": False, "has_sitemap": False}, 312, 50),
    ],
)
def test_each_door_keeps_its_budget_and_finds_a_late_addition(tmp_path, door, options, first, later):
    host = OjsHost(OjsJournal("les", **options), OjsJournal("pole"))
    with serve(host) as server:
        whole = Harvest(tmp_path, server, LES)
        host.now += timedelta(days=7)
        host.publish("les", issue=26, count=8)
        host.publish("les", issue=2)
        update = Harvest(tmp_path, server, LES)
    assert (whole.counts, whole.problems, whole.row.first_year) == ([(door, 250, 250)], [], 2000)
    assert (update.counts, update.problems, update.new) == ([(door, 259, 259)], [], 9)
    assert len(whole.paths) <= first
    assert len(update.paths) <= later
    assert [path for path in whole.paths + update.paths if not OWN_PAGES.fullmatch(path)] == []


def test_any_page_or_the_endpoint_names_the_journal(tmp_path):
    starts = [
        "/article/view/3",
        "/issue/archive",
        "/about/contact",
        "/oai",
        "/oai?verb=ListRecords",
        "/article/view/3/9",
        "/article/view/999",
    ]
    with serve(small_host()) as server:
        harvest = Harvest(tmp_path, server, *(LES + each for each in starts))
    assert (harvest.counts, harvest.problems, len(harvest.records)) == ([("oai", 12, 12)] * 7, [], 12)


def rewritten(host, inward, outward):
    """The host under other addresses. `inward` gives the path that it knows, or an answer."""

    def site(request):
        if isinstance(path := inward(request.path), Response):
            return path
        response = host(replace(request, path=path))
        return Response(response.status, outward(response.body.decode()), response.headers)

    return site


def with_queries(host):
    def inward(path):
        if path.startswith("/index.php/"):
            return Response(404)
        own, protocol = re.fullmatch("(.*?)(?:&(verb=.*))?", path).groups()
        return re.sub(r"[?&](journal|page|op|path%5B%5D)=", "/", own) + (f"?{protocol}" if protocol else "")

    def query(found):
        names = chain(["?journal", "&amp;page", "&amp;op"], repeat("&amp;path%5B%5D"))
        return "/index.php" + "".join(map("{}={}".format, names, found[1].split("/")))

    return rewritten(host, inward, lambda body: re.sub(r"(?<!=)/index\.php/([\w/]+)", query, body))


def test_addresses_that_are_queries_by_every_door(tmp_path):
    home, hosts = "/index.php?journal=les", [small_host(has_dois=False), small_host(has_oai=False)]
    hosts.append(small_host(has_oai=False, has_sitemap=False, has_dois=False))
    with ExitStack() as stack:
        first, *others = [stack.enter_context(serve(with_queries(host))) for host in hosts]
        article = f"{home}&page=article&op=view&path%5B%5D=3"
        starts = (home, f"{home}&page=oai", article, *(each.url + home for each in others))
        harvest = Harvest(tmp_path, first, *starts, enrich="1")
    assert harvest.counts == [(door, 12, 12) for door in ("oai", "oai", "oai", "sitemap", "links")]
    assert {each["source"] for each in harvest.records if first.url + "/" in each["url"]} == {"oai+web"}
    assert not any("pole" in path for server in (first, *others) for path in server.paths)


def test_a_galleys_file_at_an_address_that_is_a_query():
    view = "http://127.0.0.1/index.php?journal=les&page=article&op=view&path%5B%5D=3"
    values = f"<title>Pine</title><format>application/pdf</format><relation>{view}&path%5B%5D=9</relation>"
    body = (
        "<OAI-PMH><ListRecords><record><header><identifier>oai:les:article/3</identifier></header>"
        f"<metadata><dc>{values}</dc></metadata></record></ListRecords></OAI-PMH>"
    )
    record = read_answer(body.encode(), None).entries[0].extraction.record
    assert (record["url"], record["pdf_url"]) == (view, f"{view.replace('=view', '=download')}&path%5B%5D=9")


def test_a_locale_in_the_addresses_costs_no_redirects(tmp_path):
    def inward(path):
        if path.startswith(LES) and not path.startswith(f"{LES}/ru"):
            return Response(302, "", {"Location": path.replace(LES, f"{LES}/ru")})
        return path.replace(f"{LES}/ru", LES)

    with serve(rewritten(small_host(), inward, lambda body: body.replace(LES, f"{LES}/ru"))) as server:
        harvest = Harvest(tmp_path, server, LES, via="sitemap")
    assert (harvest.counts, sum("/article/" in path for path in harvest.paths)) == ([("sitemap", 12, 12)], 12)


def test_a_late_addition_behind_an_issues_cover(tmp_path):
    def inward(path):
        is_cover = re.search(r"issue/view/\d+$", path)
        return Response(200, page(f"{path}/showToc")) if is_cover else path.removesuffix("/showToc")

    with serve(rewritten(host := small_host(), inward, str)) as server:
        Harvest(tmp_path, server, LES, via="links")
        host.publish("les", issue=2)
        assert Harvest(tmp_path, server, LES, via="links").counts == [("links", 13, 13)]


def test_the_front_page_of_a_host_means_all_its_journals(tmp_path):
    with serve(small_host()) as server:
        assert Harvest(tmp_path, server, "/").counts == [("links", 17, 17)]


def test_an_article_is_one_record_by_any_door_and_loses_no_field(tmp_path):
    with serve(small_host(has_dois=False)) as server:
        crawl(tmp_path, f"{server.url}{LES}/article/view/1", CLOSESPIDER_PAGECOUNT=1)
        by_oai = Harvest(tmp_path, server, LES)
        enriched = Harvest(tmp_path, server, LES, enrich="1")
        others = [
            Harvest(tmp_path, server, LES, via=via, refresh="all") for via in ("sitemap", "links", "oai")
        ]
    assert [record["source"] for record in by_oai.records].count("oai+web") == 1
    assert [each.counts for each in others] == [[(via, 12, 12)] for via in ("sitemap", "links", "oai")]
    assert [each.corrected for each in others] == [0, 0, 0]
    for harvest in (enriched, *others):
        assert len(harvest.records) == 12
        assert all(
            each["citation"] and each["affiliations"] == ["Лесной институт"] and each["keywords"]
            for each in harvest.records
        )


def test_a_door_that_breaks_gives_way_and_what_came_is_not_fetched_again(tmp_path):
    host = OjsHost(OjsJournal("les", 110))
    broken = {"resumptionToken|ListIdentifiers|until|from": Response(500), "/sitemap": Response(500)}
    with serve(breaking(host, broken)) as server:
        harvest = Harvest(tmp_path, server, f"{LES}/oai")
    assert (harvest.counts, harvest.problems) == ([("oai+links", 110, 110)], [])
    assert sum("/article/" in path for path in harvest.paths) == 10
    assert "HTTP 500" in harvest.row.notes[0]


def test_a_stale_repository_or_sitemap_hides_nothing(tmp_path):
    host, old = small_host(), OjsHost(OjsJournal("les", 5, 4))
    with serve(lambda request: (old if re.search("oai|sitemap", request.path) else host)(request)) as server:
        assert Harvest(tmp_path, server, LES).counts == [("oai+links", 12, 12)]
        forced = Harvest(tmp_path, server, LES, via="sitemap")
    assert forced.row.stored == 12


def test_a_journal_that_falls_short_fails_the_run_until_it_is_mended(tmp_path):
    broken = {"view/7$": Response(404), "view/8$": Response(500), f"{POLE}": Response(500)}
    with serve(breaking(small_host(has_oai=False), broken)) as server, serve(small_host()) as dead:
        dead.stop()
        starts = (LES, POLE, "/index.php/typo", dead.url + POLE)
        runs = [Harvest(tmp_path, server, *starts) for _ in range(4)]
        broken.clear()
        dead.start()
        mended = Harvest(tmp_path, server, LES, POLE, dead.url + POLE)
    for run in runs:
        assert run.counts == [("sitemap", 10, 12), *[(None, 0, None)] * 3]
        assert "incomplete in 4 of 4 journals, such as" in run.problems[-1]
    reasons = ["2 pages gave nothing", "HTTP 500", "HTTP 404", "robots.txt cannot be read"]
    assert all(reason in row.shortfalls[0] for reason, row in zip(reasons, runs[0].rows, strict=True))
    # The mistyped journal never stored anything, so it has left the status.
    assert (mended.problems, [row.stored for row in mended.rows]) == ([], [12, 5, 5])


def test_a_change_to_the_list_touches_no_other_journal(tmp_path):
    with serve(small_host(has_oai=False)) as server:
        stopped = Harvest(tmp_path, server, LES, CLOSESPIDER_ITEMCOUNT=4)
        other = Harvest(tmp_path, server, POLE)
        both = Harvest(tmp_path, server, POLE, LES)
    assert not stopped.row.is_finished
    assert other.row == stopped.row
    assert not any(LES in path for path in other.paths)
    articles = [path for path in stopped.paths + both.paths if "/article/" in path]
    assert (len(set(articles)), both.counts) == (12, [("sitemap", 12, 12), ("oai", 5, 5)])
    assert len(articles) <= 14
