"""A public page never leads to a private address.

Every name and number here means a server of the test's own: the resolver is a fake, and 127.0.0.2 plays the
public internet.
"""

import socket

import pytest
from twisted.internet.address import IPv4Address

from moluch_crawler.middlewares import connections as guard
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.tools.launch import run_with_reactor
from moluch_crawler.utils.urls import PRIVATE_REASON, is_private
from tests.spiders.web.crawling import asked, crawl, page
from tests.support.sites import article, listing, redirect, site_of_pages
from tests.testsite import serve

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"
NAMES = {"journal.test": [PUBLIC], "www.journal.test": [PRIVATE], "both.test": [PRIVATE, PUBLIC]}


class FakeResolver:
    def resolveHostName(self, receiver, host, portNumber=0):
        for address in NAMES.get(host, [PUBLIC if host == PUBLIC else PRIVATE]):
            receiver.addressResolved(IPv4Address("TCP", address, portNumber))
        receiver.resolutionComplete()


def guarded_crawl(folder, url, follow="any", **values):
    async def install(resolver):
        from twisted.internet import reactor

        return reactor.installNameResolver(resolver)

    real = run_with_reactor(install(FakeResolver()))
    try:
        return crawl(folder, url, follow=follow, CONCURRENT_REQUESTS=1, **values)
    finally:
        run_with_reactor(install(real))


@pytest.fixture
def servers(monkeypatch):
    """A public and a private server on one port, so that a name's address alone decides which is asked."""
    monkeypatch.setattr(guard, "is_private", lambda host: host != PUBLIC and is_private(host))
    try:
        socket.create_server((PUBLIC, 0)).close()
    except OSError:
        pytest.skip("this system has no second loopback address")
    with (
        serve(site_of_pages({}), PRIVATE) as private,
        serve(site_of_pages({}), PUBLIC, private.port) as public,
    ):
        yield public, private


@pytest.mark.parametrize("obeys_robots", [True, False])
def test_no_link_or_redirect_from_a_public_host_reaches_a_private_one(tmp_path, servers, obeys_robots):
    public, private = servers
    hosts = ["inner.test", "www.journal.test", "localhost", PRIVATE, "127.1", "2130706433", "0x7f.0.0.1"]
    hosts += ["0177.0.0.1", "[::ffff:127.0.0.1]", "[::ffff:7f00:1]"]
    pages = {f"/to/{n}": redirect(f"http://{host}:{private.port}/r{n}") for n, host in enumerate(hosts)}
    links = [f"http://{host}:{private.port}/l{n}" for n, host in enumerate(hosts)]
    secret = tmp_path / "secret.html"
    secret.write_text(page(title="Secret"), encoding="utf-8")
    pages["/to/file"] = redirect(secret.as_uri())
    pages["/"] = page(*pages, *links, secret.as_uri(), f"http://both.test:{public.port}/fine")
    public.site = site_of_pages(pages)

    crawled = guarded_crawl(tmp_path, f"http://journal.test:{public.port}/", ROBOTSTXT_OBEY=obeys_robots)
    assert private.paths == []
    assert "/fine" in public.paths
    assert sum(each["reason"] == PRIVATE_REASON for each in crawled.pages) == 2 * len(hosts)
    assert "Secret" not in [each["title"] for each in crawled.pages]
    assert crawled.notes[0].startswith("20 links left alone")
    assert crawled.problems == []


def test_nor_does_a_public_robots_txt(tmp_path, servers):
    public, private = servers
    public.site = lambda request: redirect(f"{private.url}/robots.txt")
    assert PRIVATE_REASON in guarded_crawl(tmp_path, f"{public.url}/").problems[0]
    assert private.paths == []


def test_nor_a_name_that_turns_private_between_runs(tmp_path, servers, monkeypatch):
    public, private = servers
    public.site = site_of_pages({"/": page("/a")})
    guarded_crawl(
        tmp_path, f"http://journal.test:{public.port}/", CLOSESPIDER_PAGECOUNT=1, ROBOTSTXT_OBEY=False
    )
    monkeypatch.setitem(NAMES, "journal.test", [PRIVATE])
    assert guarded_crawl(tmp_path, f"http://journal.test:{public.port}/").at("/a")["reason"] == PRIVATE_REASON
    assert private.paths == []


def test_a_crawl_of_an_intranet_follows_its_own_links_but_not_those_back_from_outside(tmp_path, servers):
    public, private = servers
    wiki = f"http://wiki.test:{private.port}"
    private.site = site_of_pages({"/": page(f"{public.url}/", "/a", f"{wiki}/b"), "/b": page("/c")})
    public.site = site_of_pages(
        {"/": page(f"{private.url}/x", f"{wiki}/y", "/r"), "/r": redirect(f"{wiki}/z")}
    )
    guarded_crawl(tmp_path, f"{private.url}/", CLOSESPIDER_PAGECOUNT=4)
    guarded_crawl(tmp_path, f"{private.url}/")
    assert asked(private) == ["/", "/a", "/b", "/c"]


def test_a_proxy_on_this_machine_is_used_but_not_sent_to_private_hosts(tmp_path, servers, monkeypatch):
    public, proxy = servers
    start = f"http://journal.test:{public.port}/"
    proxy.site = site_of_pages({start: page("/a", f"http://inner.test:{proxy.port}/b")})
    monkeypatch.setenv("http_proxy", proxy.url)
    guarded_crawl(tmp_path, start)
    assert proxy.paths == [f"{start}robots.txt", start, f"{start}a"]


def test_a_connection_that_went_unchecked_is_not_reused(tmp_path, servers):
    public, private = servers
    wiki = f"http://wiki.test:{private.port}"
    private.site = site_of_pages({"/": page(f"{public.url}/")})
    public.site = site_of_pages({"/": page(f"{wiki}/secret")})
    assert guarded_crawl(tmp_path, f"{wiki}/").at("/secret")["reason"] == PRIVATE_REASON
    assert asked(private) == ["/"]


def test_a_private_address_is_not_even_connected_to(tmp_path, servers):
    public, _ = servers
    with socket.create_server((PRIVATE, 0)) as listener:
        public.site = site_of_pages({"/": page(f"https://inner.test:{listener.getsockname()[1]}/a")})
        assert guarded_crawl(tmp_path, f"{public.url}/").at("/a")["reason"] == PRIVATE_REASON
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("obeys_robots", [True, False])
def test_the_journals_robots_txt_may_name_a_public_host_for_a_sitemap_but_no_private_one(
    tmp_path, servers, obeys_robots
):
    public, private = servers
    journal = f"http://journal.test:{public.port}"
    pages = {
        "/robots.txt": "".join(
            f"Sitemap: http://{host}:{public.port}/map\n" for host in ("inner.test", "both.test")
        ),
        "/map": f"{journal}/archive/1/2/",
        "/archive/": listing("/archive/1/"),
        "/archive/1/": listing("/archive/1/1/"),
    }
    public.site = site_of_pages(
        pages | {f"/archive/1/{number}/": article(f"Статья {number}") for number in (1, 2)}
    )
    crawled = guarded_crawl(
        tmp_path, f"{journal}/archive/", None, spider=MoluchSpider, ROBOTSTXT_OBEY=obeys_robots
    )
    assert len(crawled.records) == 2
    assert crawled.at(f"inner.test:{public.port}/map")["reason"] == PRIVATE_REASON
    assert private.paths == []
