"""Sitemaps, and the name by which robots.txt is read."""

import gzip

import pytest

from moluch_crawler.spiders.moluch import MoluchSpider
from tests.spiders.web.crawling import crawl
from tests.support.sites import redirect, site_of_pages
from tests.testsite import Journal, Response, faults, serve
from tests.testsite.listings import sitemap


@pytest.fixture
def journal():
    return Journal(issues=1, articles_per_issue=5, sitemap_only=4)


@pytest.mark.parametrize("obeys_robots", [True, False])
def test_sitemaps_of_every_form_on_the_site_and_on_a_host_that_robots_txt_names(
    tmp_path, journal, server, obeys_robots
):
    hidden = [server.url + journal.path(number) for number in sorted(journal.article_ids())[1:]]
    with serve(site_of_pages({})) as files, serve(site_of_pages({})) as stranger:
        pages = {
            "/index.xml": sitemap([f"{files.url}/moved.xml", f"{stranger.url}/map.xml"], of_sitemaps=True),
            "/moved.xml": redirect("/one.xml"),
            "/one.xml": sitemap(hidden[:1]),
            "/two.txt.gz": gzip.compress(hidden[1].encode()),
            "/robots.txt": f"Sitemap: {stranger.url}/map.xml",
        }
        files.site = site_of_pages(pages)
        text = f"\ufeff{hidden[2]}\r\n\r\n  {hidden[3]}  \r\n{stranger.url}/archive/1/9/\r\n"
        server.faults.add(
            faults.answer(Response(200, text, {"Content-Type": "text/plain"})), on=["/three.txt"]
        )
        server.faults.robots = (
            f"Sitemap: http://[broken\nSitemap: {files.url}/index.xml # ours\rsitemap: /three.txt\n"
            f"Sitemap: http://anna:hunter2@127.0.0.1:{files.port}/two.txt.gz\nSitemap: https://original.test/map.xml"
        )
        crawled = crawl(tmp_path, server.start_url, MoluchSpider, ROBOTSTXT_OBEY=obeys_robots)
    assert (len(crawled.records), crawled.problems) == (5, [])
    assert stranger.paths == []
    assert server.paths.count("/robots.txt") == 1
    assert "hunter2" not in repr(crawled.pages)


def test_a_robots_txt_that_is_neither_obeyed_nor_readable_is_only_warned_of(tmp_path, server, capsys):
    server.faults.robots = 503
    assert crawl(tmp_path, server.start_url, MoluchSpider, ROBOTSTXT_OBEY=False).problems == []
    assert "/robots.txt: it was not read" in capsys.readouterr().err


@pytest.mark.parametrize(("setting", "closed"), [(None, 0), ("library-bot", 1)])
def test_robots_txt_is_read_under_our_name_whatever_the_user_agent(
    tmp_path, journal, server, setting, closed
):
    paths = [journal.path(number) for number in sorted(journal.article_ids())]
    server.faults.robots = f"Sitemap: {server.url}/sitemap.xml\n" + "".join(
        f"User-agent: {name}\nDisallow: {path}\n\n"
        for name, path in zip(("moluch-crawler", "library-bot", "Mozilla"), paths, strict=False)
    )
    agent = "Mozilla/5.0 (compatible; library-bot/1.0)"
    crawl(tmp_path, server.start_url, MoluchSpider, USER_AGENT=agent, ROBOTSTXT_USER_AGENT=setting)
    assert set(paths) - set(server.paths) == {paths[closed]}
