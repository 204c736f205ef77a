"""The browser keeps to the guard and to its limits. Every name here means a server of the test's own."""

import signal

from moluch_crawler.middlewares.browser import renderer
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.tools.launch import run_with_reactor
from tests.middlewares.browser.test_crawls import issue, site_with
from tests.spiders.web.test_private import PRIVATE, FakeResolver, servers  # noqa: F401 (a fixture)
from tests.support.browser import needs_browser
from tests.support.commands import comparable, wait_until
from tests.support.runs import run_spider
from tests.testsite import Journal, Response, serve

pytestmark = needs_browser


async def install(resolver):
    from twisted.internet import reactor

    return reactor.installNameResolver(resolver)


def test_a_public_pages_script_reaches_no_private_address_and_cannot_hold_the_crawl(
    tmp_path,
    servers,  # noqa: F811
    monkeypatch,
):
    public, private = servers
    monkeypatch.setattr(renderer, "SCRIPT_SECONDS", 12)
    inward = f"""<script src="http://{PRIVATE}:{private.port}/_next/static/a.js"></script>
        <script src="/_next/static/moved.js"></script>
        <script>fetch("http://www.journal.test:{private.port}/secret"); fetch("/fine")</script>"""
    moved = Response(302, b"", {"Location": f"http://inner.test:{private.port}/_next/static/b.js"})
    issues = {1: issue(1, inward), 2: issue(2, "<script>setTimeout(() => { for (;;); })</script>")}
    public.site = site_with(issues, **{"/_next/static/moved.js": moved})
    real = run_with_reactor(install(FakeResolver()))
    try:
        start_url = f"http://journal.test:{public.port}/archive/"
        parts = run_spider(MoluchSpider, tmp_path, start_url=start_url, browser=1, CONCURRENT_REQUESTS=1)
    finally:
        run_with_reactor(install(real))
    assert private.requests == []
    assert {"/fine", "/archive/1/101/"} <= set(public.paths)
    assert "/archive/2/ : its script has held the browser" in " ".join(parts.problems)


def test_ctrl_c_while_it_presses_loses_nothing(work):
    journal = Journal(issues=1, articles_per_issue=8, shown_at_first=1, hiding="button")
    with serve(journal) as server:
        crawl = work.start_crawl(server, browser=1, DOWNLOAD_DELAY=0.5)
        wait_until(lambda: any(path.startswith("/api/") for path in server.paths))
        crawl.popen.send_signal(signal.SIGINT)
        assert "Stopped on request" in crawl.wait().exits(130).err
        work.crawl(server, browser=1).exits(0)
        assert work.records() == comparable(journal.records(server.url))
