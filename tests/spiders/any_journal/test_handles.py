"""A repository's item is one record, though its page and its entry give different addresses."""

import pytest

from tests.spiders.any_journal.crawling import Harvest
from tests.spiders.web.crawling import crawl, page, paper
from tests.support.oai import Repository
from tests.support.sites import site_of_pages
from tests.testsite import serve

DSPACE = '<meta name="Generator" content="DSpace 6.3">'


def item(title, handle):
    return paper(title).replace("</head>", f'<meta name="DC.identifier" content="{handle}"></head>')


@pytest.mark.parametrize("is_web_first", [True, False])
def test_an_item_is_one_record_whichever_came_first(tmp_path, is_web_first):
    handles = {
        name: f"http://hdl.handle.net/123456789/{at}" for at, name in enumerate(("Pine", "Elm", "Oak"))
    }
    pages = {
        "/xmlui/handle/123456789/0": paper("Pine"),
        "/items/5e1f": item("Elm", handles["Elm"]),
        "/another-repository/handle/123456789/2": paper("Not an oak"),
    }
    held = Repository(path="/oai/request", rest=site_of_pages(pages | {"/": page(*pages, head=DSPACE)}))
    for title, handle in handles.items():
        held.add(("title", title), ("creator", "Doe, J."), ("identifier", handle))
    with serve(held) as server:
        if not is_web_first:
            Harvest(tmp_path, server, "/")
        crawl(tmp_path, f"{server.url}/")
        harvest = Harvest(tmp_path, server, "/", refresh="all")
    assert (harvest.counts, harvest.problems) == ([("oai", 3, 3)], [])
    assert sorted((each["title"], each["source"]) for each in harvest.records) == [
        ("Elm", "oai+web"),
        ("Not an oak", "web"),
        ("Oak", "oai"),
        ("Pine", "oai+web"),
    ]


def test_reparse_of_the_pages_alone_keeps_what_the_repository_gave(work):
    pages = {"/": page("/handle/1866/7", head=DSPACE), "/handle/1866/7": paper("Pine")}
    held = Repository(path="/oai/request", rest=site_of_pages(pages))
    held.add(("title", "Pine"), ("subject", "forests"), ("identifier", "hdl:1866/7"))
    with serve(held) as server:
        Harvest(work.path, server, "/")
        crawl(work.path, f"{server.url}/", MOLUCH_WARC=1)
    assert "0 new, 0 changed, 1 unchanged" in (run := work.run("reparse").exits(0)).out + run.err
    assert [(each["source"], each["keywords"]) for each in work.records()] == [("oai+web", ["forests"])]
