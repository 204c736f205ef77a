"""The second door: the journal's sitemaps."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import origin_of, site_of
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.by_links import read_fronts
from moluch_crawler.sources.doors.homes import Home
from moluch_crawler.sources.doors.journal import MAP, Journal
from moluch_crawler.sources.doors.progress import SITEMAP
from moluch_crawler.sources.doors.source import DoorReading, Failure

MOST_SITEMAPS = 1_000
NO_SITEMAP = "no sitemap names a page of it"


def on_site_of(url: str, sitemaps: Collection[str]) -> list[str]:
    """Those of the sitemaps that are on the site of `url`, once each."""
    located = ((each, web.locate(each.removesuffix(".gz"))) for each in dict.fromkeys(sitemaps))
    return [each for each, address in located if address and address.site == site_of(url)]


def sitemaps_of(home: Home, robots: Robots) -> list[str]:
    if home.is_ojs:
        return [home.at("/index/sitemap" if home.is_portal else "/sitemap")]
    named = on_site_of(home.url, [url for url, _ in robots.sitemaps])
    own = [url for url in named if urlsplit(url).path.startswith(f"{urlsplit(home.url).path}/")]
    of_host = named or [f"{origin_of(home.url)}/sitemap.xml"]
    return own or list(dict.fromkeys([f"{home.url}/sitemap.xml", *of_host]))


def routes_in_sitemap(home: Home, urls: Collection[str]) -> list[routes.Route]:
    """Once each. Of OJS only the articles, which are all that is needed."""
    addresses = filter(None, map(web.locate, urls))
    found = (
        routes.ojs_route(home, each.url) if home.is_ojs else routes.route_of(home, each) for each in addresses
    )
    return list(
        {route.name: route for route in found if route and route.role in (None, routes.ARTICLE)}.values()
    )


@dataclass(eq=False)
class SitemapDoor:
    """Each step returns whether the next door is to open."""

    journal: Journal

    def __post_init__(self) -> None:
        self._round = self.journal.progress.round

    def open(self, robots: Robots) -> bool:
        now = self._round
        now.candidates = sitemaps_of(self.journal.home, robots)
        now.sitemaps = list(now.candidates)
        return self._ask_next()

    def mapped(self, result: DoorReading | Failure) -> bool:
        journal, now = self.journal, self._round
        asked = now.candidates.pop(0)
        if isinstance(result, Failure):
            if not result.is_absence:
                now.closed[SITEMAP] = f"{asked} : {result.reason}"
                now.is_in_doubt |= not now.is_list_whole
        elif result.sitemap and result.is_index:
            new = [url for url in on_site_of(asked, result.sitemap) if url not in now.sitemaps]
            room = MOST_SITEMAPS - len(now.sitemaps)
            now.is_in_doubt |= len(new) > room
            now.sitemaps += new[:room]
            now.candidates += new[:room]
        elif result.sitemap and (named := routes_in_sitemap(journal.home, result.sitemap)):
            lacking = journal.unaccounted(named)
            journal.queue(lacking, 1)
            if lacking or not now.is_list_whole:
                journal.took(SITEMAP)
        return self._ask_next()

    def _ask_next(self) -> bool:
        journal, now = self.journal, self._round
        if now.candidates:
            journal.ask(MAP, now.candidates[0])
            return False
        if not (now.is_list_whole or SITEMAP in now.taken):
            now.closed.setdefault(SITEMAP, NO_SITEMAP)
            return True
        # A sitemap may be stale.
        shown = filter(None, (routes.ojs_route(journal.home, url) for url in now.shown))
        now.is_in_doubt |= journal.queue(journal.unaccounted(list(shown)), 1) > 0
        if not now.is_list_whole:
            read_fronts(journal)
        return False
