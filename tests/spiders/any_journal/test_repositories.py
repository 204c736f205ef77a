"""The habits of DSpace, EPrints, InvenioRDM and CyberLeninka."""

import json
import re
from datetime import timedelta

import pytest

from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.web.crawling import page, paper
from tests.support.oai import Repository
from tests.support.sites import redirect, site_of_pages
from tests.testsite import Response, serve

DSPACE = '<meta name="Generator" content="DSpace 9.3">'
COLLECTION = "/collections/7c1d-42"


def titles(harvest):
    return sorted(record["title"] for record in harvest.records)


def with_tags(html, **tags):
    head = "".join(f'<meta name="{name}" content="{value}">' for name, value in tags.items())
    return html.replace("</head>", f"{head}</head>")


def dspace(pages):
    """It holds the undated works 1 and 2, and answers in HTML if that is asked for before XML."""
    pages[COLLECTION] = page("http://hdl.handle.net/123/9", head=DSPACE)
    held = Repository(path="/server/oai/request", rest=site_of_pages(pages))
    for number in (1, 2):
        values = ("title", f"Pine {number}"), ("creator", "Doe, Jane"), ("date", "2024-03-05T10:11:12Z")
        handle = ("identifier", f"http://hdl.handle.net/123/{number}")
        held.add(*values, handle, identifier=f"oai:repo.example:123/{number}", sets=["col_123_9"])

    def site(request):
        first = re.search(r"text/html|(?:text|application)/xml", request.headers.get("accept", ""))
        if request.route == held.path and first and first[0] == "text/html":
            return Response(200, page(title="DSpace OAI-PMH Data Provider"))
        return held(request)

    return site


@pytest.mark.parametrize("start", [COLLECTION, "/server/oai/request", "/server/oai/request?verb=Identify"])
def test_dspace_is_asked_for_xml(tmp_path, start):
    with serve(dspace({})) as server:
        harvest = Harvest(tmp_path, server, start)
    assert (harvest.counts, harvest.problems) == ([("oai", 2, 2)], [])


def test_dspace_entities_are_enriched_and_a_record_that_is_not_is_named(tmp_path):
    entity = with_tags(
        paper("Pine 1"),
        Generator="DSpace 9.3",
        citation_abstract_html_url="http://hdl.handle.net/123/1",
        citation_publication_date="2024-03-05T10:11:12Z",
    )
    pages = {
        "/handle/123/1": redirect("/entities/publication/5e1f-01"),
        "/entities/publication/5e1f-01": entity,
        "/handle/123/2": redirect("/restricted"),
    }
    with serve(dspace(pages)) as server:
        harvest = Harvest(tmp_path, server, COLLECTION, enrich=1)
    assert sorted((each["title"], each["journal"], each["year"]) for each in harvest.records) == [
        ("Pine 1", "Annals of Tests", None),
        ("Pine 2", None, None),
    ]
    [note] = [note for note in harvest.row.notes if note.startswith("Not enriched")]
    assert f"1 record: {server.url}/handle/123/2 : it redirects out" in note


@pytest.mark.parametrize("prefix", ["community", "user"])
def test_an_invenio_community_gives_its_records_with_their_pages(tmp_path, prefix):
    home = page(head='<meta name="generator" content="InvenioRDM 12">')
    held = Repository(path="/oai2d", rest=site_of_pages({"/communities/les/records": home}))
    for name, community in (("ab12c-3de45", "les"), ("zz99z-9zz99", "other")):
        values = ("title", name), ("identifier", f"https://doi.org/10.5555/{name}")
        held.add(*values, identifier=f"oai:repo.example:{name}", sets=[f"{prefix}-{community}"])
    with serve(held) as server:
        harvest = Harvest(tmp_path, server, "/communities/les/records")
    assert [record["url"] for record in harvest.records] == [f"{server.url}/records/ab12c-3de45"]
    assert harvest.problems == []


def test_eprints_is_read_by_its_pages_if_robots_txt_forbids_the_endpoint(tmp_path):
    head = '<meta name="Generator" content="EPrints 3.4">'
    pages = {
        "/robots.txt": "User-agent: *\nDisallow: /cgi/",
        "/": page("/view/year/", "/cgi/latest", head=head),
        "/view/year/": page("2020.html", head=head),
        "/view/year/2020.html": page(("/1/", "On elm"), ("/2/", "On oak"), head=head),
        "/1/": paper("On elm"),
        "/2/": paper("On oak"),
    }
    with serve(Repository(path="/cgi/oai2", rest=site_of_pages(pages))) as server:
        harvest = Harvest(tmp_path, server, "/")
    assert (titles(harvest), harvest.problems) == (["On elm", "On oak"], [])
    assert not [path for path in harvest.paths if path.startswith("/cgi/")]
    assert re.search(r"/cgi/oai2 : robots\.txt disallows it, so .* slower", " ".join(harvest.row.notes))


def cyberleninka():
    own = "/journal/n/les"
    pages = {
        "/robots.txt": "Sitemap: /sitemap.xml",
        own: page(f"{own}?i=1", f"{own}?i=2", "/journal/n/other", "/article/n/elm"),
        f"{own}?i=1": page("/article/n/elm", "/article/n/elm/pdf"),
        f"{own}?i=2": page("/article/n/oak"),
        "/journal/n/other": page("/article/n/tea"),
        **{f"/article/n/{name}": paper(name, "/article/n/tea") for name in ("elm", "oak", "tea")},
    }
    held = Repository(rest=site_of_pages(pages))
    for name in ("elm", "oak", "tea"):
        held.add(("title", name), sets=["journal_2" if name == "tea" else "journal_1"])
    return held


@pytest.mark.parametrize(("arguments", "strategy"), [({}, "links"), ({"set": "journal_1"}, "oai")])
def test_a_journal_on_cyberleninka_gives_its_own_articles(tmp_path, arguments, strategy):
    with serve(cyberleninka()) as server:
        harvest = Harvest(tmp_path, server, "/journal/n/les", **arguments)
    assert (titles(harvest), harvest.row.door, harvest.problems) == (["elm", "oak"], strategy, [])
    assert "/sitemap.xml" not in harvest.paths


class Forgetful(Repository):
    """It lists every set's records: always, or on the pages that a token leads to."""

    forgets_from = 0

    def list_identifiers(
        self, metadataprefix, filter_from=None, filter_until=None, filter_set=None, cursor=0
    ):
        kept = None if cursor >= self.forgets_from else filter_set
        return super().list_identifiers(metadataprefix, filter_from, filter_until, kept, cursor)


@pytest.mark.parametrize("forgets_from", [0, 1])
def test_only_records_of_the_requested_set_are_kept(work, forgets_from):
    held = Forgetful(page_size=5)
    held.forgets_from = forgets_from
    for number in range(400 if forgets_from else 40):
        spec = "les:pine" if number < 36 and number % 3 == 0 else "lesser"
        held.add(("title", f"{spec} {number:02}"), sets=[spec], age=timedelta(days=500 - number))
    own = [f"les:pine {number:02}" for number in range(0, 36, 3)]
    with serve(held) as server:
        first = Harvest(work.path, server, "/oai", set="les", MOLUCH_WARC=1)
        assert len(first.paths) < 45
        update = Harvest(work.path, server, "/oai", set="les", MOLUCH_WARC=1)
    for harvest in (first, update):
        assert (titles(harvest), harvest.counts, harvest.problems) == (own, [("oai", 12, 12)], [])
    work.run("reparse").exits(0)
    assert sorted(record["title"] for record in work.records()) == own


def test_inspect_and_fetch_ask_dspace_for_xml_too(work):
    with serve(dspace({})) as server:
        url = f"{server.url}/server/oai/request?verb=ListRecords&metadataPrefix=oai_dc"
        assert "<OAI-PMH" in work.run("fetch", url, "-sDOWNLOAD_DELAY=0").exits(0).out
        shown = work.run("inspect", url, "--json", "-sDOWNLOAD_DELAY=0").exits(0).out
    assert [json.loads(line)["title"] for line in shown.splitlines()] == ["Pine 1", "Pine 2"]
