"""Many hosts at once, and PostgreSQL."""

from threading import Event

from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.any_journal.test_ojs import LES, POLE, breaking, small_host
from tests.spiders.any_journal.test_plain_sites import plain_journal
from tests.support.sites import site_of_pages
from tests.testsite import Response, serve
from tests.testsite.ojs import OjsHost, OjsJournal


def test_each_host_has_its_own_pace_and_a_slow_one_holds_up_no_other(tmp_path):
    slow_host, quick_host, is_quick_read = small_host(), small_host(has_oai=False), Event()
    waits = []

    def slow_site(request):
        if request.path == "/robots.txt":
            return Response(200, "User-agent: *\nCrawl-delay: 0.5\n", {"Content-Type": "text/plain"})
        waits.append(is_quick_read.wait(60))
        return slow_host(request)

    def quick_site(request):
        if request.path.endswith("/article/view/12"):
            is_quick_read.set()
        return quick_host(request)

    with serve(slow_site) as slow, serve(quick_site) as quick:
        harvest = Harvest(tmp_path, slow, LES, quick.url + LES)
    assert (harvest.counts, harvest.problems) == ([("oai", 12, 12), ("sitemap", 12, 12)], [])
    assert waits == [True] * 8
    # Each step is asked for after the last one's answer, so load can only lengthen this.
    assert slow.requests[-1].time - slow.requests[1].time >= 2 * 0.5


def test_every_door_and_its_update_on_postgresql(tmp_path, postgres_url):
    host = OjsHost(OjsJournal("les", 105), OjsJournal("pole", 6, 3, has_oai=False))
    broken = {"ListRecords&resumptionToken": Response(500), "pole/article/view/2$": Response(500)}
    pages = plain_journal({1: [1, 2], 2: [3, 4]}) | {"/les/article/2": Response(404)}
    with serve(breaking(host, broken)) as server, serve(site_of_pages(pages)) as plain:
        starts = (LES, POLE, f"{plain.url}/les/")
        first = Harvest(tmp_path, server, *starts, MOLUCH_DATABASE=postgres_url)
        broken.clear()
        pages |= plain_journal({1: [1, 2], 2: [3, 4, 5]})
        host.publish("les", issue=11)
        update = Harvest(tmp_path, server, *starts, MOLUCH_DATABASE=postgres_url)
    assert first.counts == [("oai", 105, 105), ("sitemap", 5, 6), ("links", 3, 4)]
    assert [bool(row.shortfalls) for row in first.rows] == [False, True, False]
    assert (update.counts, update.problems) == ([("oai", 106, 106), ("sitemap", 6, 6), ("links", 5, 5)], [])
    assert len(update.records) == 117
    assert not (tmp_path / "data" / "moluch.sqlite").exists()
