"""The web spider on small sites."""

import random

import pytest

from tests.spiders.web.crawling import asked, canonical_tag, crawl, page, paper, seeds_file
from tests.support.commands import read_jsonl
from tests.support.sites import breadth_first, depth_first, redirect, site_of_pages
from tests.testsite import Response, faults, serve
from tests.testsite.messages import Wire

BOT_CHECK = "<title>Just a moment...</title><meta http-equiv=refresh content='5;url=/solved'><p>Please wait."


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("order", "reference"), [("bfs", breadth_first), ("dfs", depth_first)])
def test_the_order_is_the_textbooks_on_a_graph_with_cycles(tmp_path, order, reference, seed):
    chance, paths = random.Random(seed), [f"/p/{number}" for number in range(40)]
    graph = {path: chance.choices(paths, k=chance.randint(2, 5)) for path in paths}
    with serve(site_of_pages({path: page(*links) for path, links in graph.items()})) as server:
        crawled = crawl(tmp_path, f"{server.url}/p/0", order=order, CONCURRENT_REQUESTS=1)
    assert asked(server) == reference(graph, "/p/0")
    assert (crawled.problems, crawled.records) == ([], [])
    assert crawled.at("/p/0")["links"] == [server.url + path for path in dict.fromkeys(graph["/p/0"])]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    def huge(kind):
        return Wire(200, [Response(headers={"Content-Type": kind}).head("Content-Length: 99999999")], "hang")

    files = {"/file": huge("application/pdf"), "/untyped": huge(""), "/huge": huge("text/html")}
    pages = {
        "/a": paper("First study", doi="10.1234/ONE"),
        "/mirror": paper("First study", doi="10.1234/one"),
        "/print/2": paper("Second study", canonical="/paper/2"),
        "/paper/2": paper("Second study"),
        "/alias": paper("Sixth study", canonical="/paper/6"),
        "/other": paper("Seventh study", canonical="/paper/6"),
        "/paper/6": paper("Sixth study"),
        "/late": paper("Sixth study", canonical="/paper/6"),
        "/same/3": paper("Third study", canonical="/same/"),
        "/same/4": paper("Fourth study", canonical="/same/"),
        "/print/5": page(head=canonical_tag("/paper/5")),
        "/paper/5": paper("Fifth study"),
        "/list": page(title="A list"),
        "/list?sort=up": page("/sorted", head=canonical_tag("/list")),
        "/dir": redirect("/dir/"),
        "/dir/": page("../dir", "inner"),
        "/disguised": Response(200, b"%PDF-1.4 <a href=/inside>x</a>"),
        "/to-file": redirect("/x.pdf"),
        "/check": BOT_CHECK,
        "/contact": page("/", "/a", "/list", "/dir", text="<span class=g-recaptcha></span>"),
        "/soft": page(title="Page not found"),
        "/issue": page(title="404"),
        "/error": Response(500),
    }
    linked = [path for path in pages if path not in ("/paper/5", "/dir/")]
    pages["/"] = page(*linked, *files, "/a?utm_source=x#top", "/x.pdf", "/gone", title="Home")
    with serve(lambda request: files.get(request.path) or site_of_pages(pages)(request)) as server:
        crawled = crawl(tmp_path_factory.mktemp("mixed"), f"{server.url}/", CONCURRENT_REQUESTS=1)
    return server, crawled


def test_each_article_is_stored_once_under_its_canonical_address(mixed):
    server, crawled = mixed
    urls = sorted(record["url"].removeprefix(server.url) for record in crawled.records)
    assert urls == ["/a", "/other", "/paper/2", "/paper/5", "/paper/6", "/same/3", "/same/4"]


def test_no_page_is_asked_for_twice_and_no_file_at_all(mixed):
    paths = asked(mixed[0])
    assert len(paths) == len(set(paths))
    assert {"/dir/inner", "/sorted"} <= set(paths)
    assert not {"/x.pdf", "/inside", "/solved", "/paper/2"} & set(paths)


@pytest.mark.parametrize(
    ("state", "paths"),
    [
        ("done", ["/list", "/contact", "/issue", "/mirror"]),
        ("alias", ["/list?sort=up"]),
        ("skipped", ["/file", "/untyped", "/disguised", "/to-file"]),
        ("failed", ["/check", "/huge", "/error"]),
        ("missing", ["/gone", "/soft"]),
    ],
)
def test_how_pages_end(mixed, state, paths):
    assert {path: mixed[1].at(path)["state"] for path in paths} == dict.fromkeys(paths, state)


def test_an_ordinary_page_is_recorded_and_of_the_failed_ones_only_a_bot_check_fails_the_run(mixed):
    assert {"title": "A list", "depth": 1, "status": 200}.items() <= mixed[1].at("/list").items()
    assert mixed[1].at("/check")["reason"] == "a bot check"
    [problem] = mixed[1].problems
    assert problem.startswith("1 page may hold articles")
    assert "/check : a bot check" in problem


def test_it_stays_on_the_start_hosts_until_told_otherwise_and_obeys_each_robots_txt(tmp_path):
    with serve(site_of_pages({"/a": page("/b"), "/b": page()})) as other:
        pages = {"/": page("/a", "/b", f"{other.url}/a", "/away"), "/away": redirect(f"{other.url}/c")}
        with serve(site_of_pages(pages)) as server:
            server.faults.robots = "User-agent: *\nDisallow: /a$"
            other.faults.robots = "User-agent: *\nDisallow: /b"
            crawl(tmp_path, f"{server.url}/")
            assert (sorted(asked(server)), other.paths) == (["/", "/away", "/b"], [])
            crawl(tmp_path, f"{server.url}/", follow="any")
    assert other.paths == ["/robots.txt", "/a"]


def test_a_slow_host_holds_up_no_other(tmp_path):
    """The slow host answers for no page, until it is stopped by the other's last request."""
    pages = {"/": page(*(f"/{number}" for number in range(60)))}

    def quick_site(request):
        number = int(request.path.strip("/") or 0) if request.path != "/robots.txt" else 0
        if number == 40:
            asked_of_slow.extend(asked(slow))
            slow.faults = type(slow.faults)()
            slow.stop()
            slow.start()
        return Response(body=page(*([f"/{number + 1}"] if number < 40 else [])))

    asked_of_slow = []
    with serve(site_of_pages(pages)) as slow, serve(quick_site) as quick:
        slow.faults.add(faults.hang(), on=lambda request: request.path[1:].isdigit())
        crawl(tmp_path, seeds=seeds_file(tmp_path, f"{slow.url}/", f"{quick.url}/"), CONCURRENT_REQUESTS=4)
    assert len(asked(quick)) == 41
    assert sorted(asked_of_slow) == ["/", "/0", "/1"]


def test_a_dead_host_is_listed_and_the_feed_gets_every_article_on_any_run(work):
    with serve(site_of_pages({})) as dead:
        pass
    pages = {"/": page(f"{dead.url}/x", "/1", "/2"), "/1": paper("One study"), "/2": paper("Another study")}
    with serve(site_of_pages(pages)) as server:
        crawl(work.path, f"{server.url}/")
        result = work.crawl(
            f"{server.url}/", "-O", work.path / "all.jsonl", spider="web", follow="any"
        ).exits(0)
    assert f"failed: {dead.url}/x" in result.err
    assert [record["title"] for record in read_jsonl(work.path / "all.jsonl")] == [
        "One study",
        "Another study",
    ]


def test_a_dead_start_address_fails_the_run_and_the_others_are_crawled(work):
    with serve(site_of_pages({})) as dead:
        pass
    with serve(site_of_pages({"/": page("/1"), "/1": paper("One study")})) as server:
        seeds = seeds_file(work.path, f"{dead.url}/", f"{server.url}/")
        result = work.crawl(None, spider="web", seeds=seeds, RETRY_TIMES=0, fresh=True).exits(1)
    assert dead.url in result.last_line
    assert len(work.records()) == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (BOT_CHECK, "a bot check"),
        (Response(404), "404"),
        (Response(200, b"{}", {"Content-Type": "application/json"}), "not an HTML page (application/json)"),
        (redirect("http://localhost:1/"), "follow=any"),
    ],
)
def test_a_start_page_that_is_of_no_use_fails_the_run(tmp_path, answer, cause):
    with serve(site_of_pages({"/": answer})) as server:
        assert cause in crawl(tmp_path, f"{server.url}/").problems[0]
