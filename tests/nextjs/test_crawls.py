"""Real crawls of what a real Next.js server answered; and of the server itself, where `make record` has built it."""

import gzip
import json
import re
from collections import Counter

import pytest

from tests.nextjs.cassettes import CASSETTES, answers, html_of, replay
from tests.nextjs.contents import Contents
from tests.nextjs.server import needs_build, next_server
from tests.support.commands import Workspace, comparable, read_jsonl
from tests.support.sites import listing, site_of_pages
from tests.testsite import Response, serve

STREAMED = CASSETTES["streamed"]
NOT_WHOLE = "the page is not whole: a part of it failed on the server"


def ending_of(work, url):
    return work.query(f"SELECT state, status, reason FROM pages WHERE url = '{url}'")[0]


def test_the_cassettes_hold_what_they_are_for():
    streamed = "".join(html_of(each) for queue in answers("streamed").values() for each in queue)
    signs = [f'{call}("' for call in ("$RC", "$RS", "$RR", "$RX")]
    signs += ['<table hidden id="S:', '<table hidden><tbody id="S:', '<table hidden><tr id="S:']
    signs += ['<colgroup id="S:', '<svg aria-hidden="true"', '<math aria-hidden="true"', "</script><title>"]
    signs += ['data-dgst=""', '"NEXT_HTTP_ERROR_FALLBACK;404")', ';307;")', ';308;")']
    assert [sign for sign in signs if sign not in streamed] == []
    assert not re.search(r"node_modules|tests/nextjs", streamed)


@pytest.fixture(scope="module")
def harvest(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("next")) as work, serve(replay("streamed")) as server:
        result = work.crawl(f"{server.url}/archive/", full_text=1)
        yield work, server, result


def test_a_streamed_journal_gives_every_field(harvest):
    work, server, _ = harvest
    assert work.records() == comparable(STREAMED.records(server.url))


def test_a_page_that_is_not_whole_is_fetched_again_and_fails_if_it_stays_so(harvest):
    work, server, result = harvest
    asked = Counter(request.path for request in server.requests)
    assert asked[STREAMED.path("fails once")] == 2
    assert asked[STREAMED.path("fails")] >= 2
    assert ending_of(work, server.url + STREAMED.path("fails")) == ("failed", None, NOT_WHOLE)
    assert NOT_WHOLE in result.exits(1).err


def test_a_late_404_and_a_late_redirect_count_as_such(harvest):
    work, server, _ = harvest
    assert ending_of(work, server.url + STREAMED.path("withdrawn"))[:2] == ("missing", 404)
    for trouble in ("moved", "moved for good"):
        assert ending_of(work, server.url + STREAMED.path(trouble))[0] == "alias"


def test_the_warc_file_keeps_the_answer_as_it_came(harvest):
    work, _, _ = harvest
    archived = b"".join(gzip.decompress(path.read_bytes()) for path in work.data.glob("warc/*.warc.gz"))
    head, found, _ = archived.partition(answers("streamed")[STREAMED.path("withdrawn")][0].body)
    assert found
    assert re.findall(rb"HTTP/1\.1 (\d+)", head)[-1] == b"200"


def test_reparse_reads_what_the_crawl_read(harvest, work):
    crawled, server, _ = harvest
    (work.data / "warc").mkdir(parents=True)
    for path in crawled.data.glob("warc/*"):
        (work.data / "warc" / path.name).write_bytes(path.read_bytes())
    result = work.run("reparse")
    assert work.records() == comparable(STREAMED.records(server.url))
    told = result.out + result.err
    assert [trouble for trouble in STREAMED.troubled if STREAMED.path(trouble) in told] == ["fails"]


def test_a_journal_rendered_whole_gives_every_field(work):
    with serve(replay("whole")) as server:
        work.crawl(f"{server.url}/archive/", full_text=1).exits(0)
    assert work.records() == comparable(CASSETTES["whole"].records(server.url))


def test_web_reads_streamed_links_and_metadata(work):
    with serve(replay("streamed")) as server:
        work.crawl(f"{server.url}/papers", spider="web", full_text=1)
    papers = [record for record in work.records() if "/papers/" in record["url"]]
    fields = ("title", "authors", "abstract", "keywords", "year")
    assert [[paper[name] for name in fields] for paper in papers] == [
        [STREAMED.record(n, "")[name] for name in fields] for n in STREAMED.papers
    ]
    assert [each for each in work.records() if each not in papers] == comparable(STREAMED.records(server.url))


def test_inspect_follows_a_late_redirect_and_refuses_a_saved_page_that_is_not_whole(work):
    saved = work.path / "saved.html"
    saved.write_text(html_of(answers("streamed")[STREAMED.path("fails")][0]), encoding="utf-8")
    assert NOT_WHOLE in work.run("inspect", saved).exits(1).err
    with serve(replay("streamed")) as server:
        result = work.run("inspect", server.url + STREAMED.path("moved"), "--json", "--full-text").exits(0)
    assert comparable([json.loads(result.out)]) == STREAMED.records(server.url)[:1]


def test_a_cut_stream_is_fetched_past_the_cache_and_late_redirects_have_the_usual_limits(work):
    path, loop, script = STREAMED.journal.path(STREAMED.papers[0]), "/archive/1/1", "/archive/1/2"
    html = html_of(answers("streamed")[path][0])
    queue = [html[: html.rindex("<script>$RC(")], html]
    late = '<body><!--$!--><template data-dgst="NEXT_REDIRECT;replace;{};307;"></template><!--/$-->'.format
    rest = site_of_pages(
        {"/archive/1": listing(path, loop, script), loop: late(loop), script: late("javascript:a()")}
    )
    with serve(
        lambda request: Response(200, queue.pop(0)) if request.path == path else rest(request)
    ) as server:
        cache = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": work.path / "cache"}
        work.crawl(f"{server.url}/archive/1", full_text=1, **cache)
    assert work.records() == [STREAMED.record(STREAMED.papers[0], server.url)]
    assert "a redirect loop" in ending_of(work, server.url + loop)[2]
    assert ending_of(work, server.url + script)[0] == "failed"


@needs_build
@pytest.mark.parametrize("streams", [False, True])
def test_the_server_itself_gives_every_field(work, streams):
    contents, feed = Contents(6, streams=streams), work.path / "articles.jsonl"
    with next_server(contents) as url:
        work.crawl(f"{url}/archive/", "-O", feed, full_text=1).exits(0)
    assert comparable(read_jsonl(feed)) == comparable(contents.records(url))
