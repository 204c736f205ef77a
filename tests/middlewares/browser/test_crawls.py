"""`-a browser=1` in a real Chromium."""

import json

from tests.support.browser import needs_browser, warc_records
from tests.support.commands import comparable
from tests.support.sites import article, listing, site_of_pages
from tests.testsite import Journal, Response, serve

pytestmark = needs_browser


class EachWay(Journal):
    """Its issues hide their articles behind a button, a scroll and a spinner."""

    def __call__(self, request):
        for issue, hiding in enumerate(("button", "scroll", "spinner"), 1):
            if request.path.split("?")[0].rstrip("/").endswith(f"/{issue}"):
                self.hiding = hiding
        return super().__call__(request)


def script(code):
    return Response(200, code, {"Content-Type": "text/javascript"})


def data(value):
    return Response(200, json.dumps(value), {"Content-Type": "application/json"})


def issue(number, extra):
    return f'<html><body><h1>Выпуск {number}</h1><div id="list">{link(number, 1)}</div>{extra}</body></html>'


def link(number, place):
    return f"<a href='/archive/{number}/{number}0{place}/'>Статья {place}</a>"


def site_with(issues, places=(1, 2), **pages):
    return site_of_pages(
        {"/archive/": listing(*(f"/archive/{n}/" for n in issues), heading="Архив")}
        | {f"/archive/{n}/{n}0{k}/": article(f"Статья {n}0{k}") for n in issues for k in places}
        | {f"/archive/{n}/": page for n, page in issues.items()}
        | pages
    )


def titles(work):
    return sorted(record["title"].removeprefix("Статья ") for record in work.records())


def test_it_finds_what_a_button_a_scroll_and_a_spinner_hide_at_the_crawls_pace(work):
    journal = EachWay(issues=3, articles_per_issue=7, shown_at_first=3, hiding="button")
    with serve(journal) as server:
        # As on Windows, Playwright gets an event loop of its own, in a thread.
        work.crawl(server, "-s", "_PLAYWRIGHT_THREADED_LOOP=1", browser=1, DOWNLOAD_DELAY=0.1).exits(0)
        assert work.records() == comparable(journal.records(server.url))
    assert len(server.paths) == len(set(server.paths)), "a page was fetched twice"
    assert sum(path.startswith("/api/") for path in server.paths) == 5
    assert {each.headers["user-agent"].split("/")[0] for each in server.requests} == {"moluch-crawler"}
    times = [each.time for each in server.requests]
    assert times[-1] - times[0] > 0.09 * (len(times) - 1)
    rendered = {url: html for kind, url, html in warc_records(work) if kind == "conversion"}
    assert sorted(rendered) == [server.start_url, *(f"{server.url}/archive/{n}/" for n in (1, 2, 3))]
    for n in journal.article_ids(1):
        assert journal.path(n).encode() in rendered[f"{server.url}/archive/1/"]


def test_the_audit_names_the_browser_and_a_run_with_it_completes(work):
    journal = Journal(issues=4, articles_per_issue=5, shown_at_first=3, hiding="button", hiding_in=[1])
    with serve(journal) as server:
        assert "-a browser=1" in work.crawl(server).exits(1).last_line
        work.crawl(server, browser=1).exits(0)
        assert work.records() == comparable(journal.records(server.url))


def test_odd_listings_give_all_and_nothing_needless_is_fetched(work):
    with serve(site_of_pages({})) as stranger:
        needless = f"""<img src="/a.png"><iframe src="/frame"></iframe><link rel="prefetch" href="/next">
            <script src="{stranger.url}/metrika.js"></script><script src="/moved.js"></script>
            <script src="/closed/tool.js"></script><script src="/list.js"></script><script>
            fetch("/archive/1/101/?_rsc=x1"); fetch("{stranger.url}/analytics"); navigator.sendBeacon("/beacon");
            new WebSocket("ws{stranger.url[4:]}/socket"); open("{stranger.url}/popup"); alert("!");
            setInterval(() => fetch("/poll?" + Math.random()), 30); document.cookie = "solved=1";</script>"""
        issues = {
            1: issue(
                1, f'{needless}<span onclick="add(1); this.style.display = `none`">Загрузить еще</span>'
            ),
            # The button stays when the list has ended.
            2: issue(2, '<script src="/list.js"></script><button onclick="add(2)">Show 10 more</button>'),
            # A tab replaces the list.
            3: issue(3, f'<b role="tab" onclick="list.innerHTML = `{link(3, 2)}`">Физика</b>'),
            4: issue(4, """<button onclick="location = '?page=2'">Показать ещё</button>"""),
            # The data of the first batch says for ever that there is more, and the list scrolls in a box.
            5: issue(
                5,
                """<script src="/list.js"></script><script>state = {hasMore: true};
                list.style = "height: 50px; overflow: auto"; list.firstChild.style = "display: block; height: 300px";
                list.onscroll = () => { list.onscroll = null; add(5) }</script><div class="sentinel"></div>""",
            ),
        }
        pages = {
            "/robots.txt": Response(200, "User-agent: *\nDisallow: /closed/"),
            "/list.js": script(
                """async function add(n) {
                    const html = await (await fetch(`/api/${n}/${list.children.length}`)).json();
                    list.insertAdjacentHTML("beforeend", html) }"""
            ),
            "/moved.js": Response(302, b"", {"Location": f"{stranger.url}/tool.js"}),
            "/archive/4/?page=2": listing("/archive/4/402/"),
            "/api/2/2": data(""),
        } | {f"/api/{n}/1": data(link(n, 2)) for n in (1, 2, 5)}
        with serve(site_with(issues, **pages)) as server:
            work.crawl(server, browser=1).exits(0)
    assert titles(work) == [f"{n}0{k}" for n in issues for k in (1, 2)]
    assert stranger.requests == []
    others = {path.split("?")[0] for path in server.paths if not path.startswith(("/archive/", "/api/"))}
    assert others - {"/journal-issues/"} == {"/robots.txt", "/list.js", "/moved.js", "/poll"}
    assert server.paths.count("/list.js") == 1
    assert not any("_rsc" in each.path or "cookie" in each.headers for each in server.requests)
    assert sum(path.startswith("/poll") for path in server.paths) <= 30


def test_only_an_article_with_no_record_is_rendered_and_reparse_gives_the_same(work):
    drawn = """<html><head><meta charset="windows-1251"><title>Журнал</title></head><body>Загрузка…<script>
        fetch("/archive/1/102/?format=json").then((r) => r.json()).then((html) => document.body.innerHTML = html)
        </script></body></html>"""
    pages = {
        "/archive/1/102/": Response(200, drawn.encode("cp1251"), {"Content-Type": "text/html"}),
        "/archive/1/102/?format=json": data(article("Статья 102 про α-распад")),
    }
    with serve(site_with({1: issue(1, link(1, 2))}, **pages)) as server:
        work.crawl(server, browser=1).exits(0)
    assert titles(work) == ["101", "102 про α-распад"]
    rendered = [url.removeprefix(server.url) for kind, url, _ in warc_records(work) if kind == "conversion"]
    assert rendered == ["/archive/", "/archive/1/", "/archive/1/102/"]

    harvested = sorted((work.data / "articles.jsonl").read_text("utf-8").splitlines())
    for is_database_lost in (False, True):
        for path in (
            [*work.data.glob("moluch.sqlite*"), work.data / "articles.jsonl"] if is_database_lost else ()
        ):
            path.unlink()
        result = work.run("reparse").exits(0)
        assert "/archive/1/102/" not in result.out + result.err
        assert sorted((work.data / "articles.jsonl").read_text("utf-8").splitlines()) == harvested


def test_what_the_browser_cannot_get_fails_the_run_and_a_bot_check_is_left_alone(work):
    check = """<html><head><title>Just a moment...</title></head><body>Checking your browser
        <script>fetch("/solved").then(() => location.reload())</script></body></html>"""
    on_scroll = "<script>onscroll = () => {{ onscroll = null; fetch('{}') }}</script>"
    issues = {
        1: issue(1, link(1, 2) + on_scroll.format("/api/broken")),
        2: issue(2, on_scroll.format("/closed/more")),
        3: check,
        # A poll's answers are not the dead button's.
        4: issue(
            4, "<button>Показать ещё</button><script>setInterval(() => fetch('/robots.txt'), 50)</script>"
        ),
    }
    pages = {
        "/robots.txt": Response(200, "User-agent: *\nDisallow: /closed/"),
        "/api/broken": Response(500),
        "/archive/1/102/": check,
    }
    with serve(site_with(issues, **pages)) as server:
        result = work.crawl(server, browser=1, RETRY_TIMES=0).exits(1)
    assert titles(work) == ["101", "201", "401"]
    assert not {"/solved", "/closed/more"} & set(server.paths)
    told = result.err + work.run("status", "--all").out
    for reason in (
        "/api/broken (HTTP 500",
        "/closed/more (robots.txt disallows",
        "a bot check",
        '"show more" button',
    ):
        assert reason in told


def test_a_pager_of_buttons_fails_a_plain_run_and_is_pressed_in_the_browser(work):
    pager = (
        "<nav class='pagination'><button onclick='show(1)'>1</button><button onclick='show(2)'>2</button></nav>"
        "<script>function show(n) { list.innerHTML = `<a href='/archive/1/${100 + n}/'>Статья ${n}</a>` }</script>"
    )
    with serve(site_with({1: issue(1, pager)})) as server:
        work.crawl(server).exits(1)
        work.crawl(server, browser=1).exits(0)
    assert titles(work) == ["101", "102"]
