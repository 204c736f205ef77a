"""The second and third strategies, which read the journal's HTML pages: from its sitemap, and by following links."""

from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.platforms import (
    ARCHIVE,
    ARTICLE,
    Home,
    Route,
    front_of,
    item_route,
    ojs_route,
    route_of,
    shape_of,
)
from moluch_crawler.extraction.sitemaps import MOST_SITEMAPS, TOO_MANY_SITEMAPS, SitemapEntries, SitemapPage
from moluch_crawler.spiders.strategies.listings import keep_listing, requeue_listings, shown_by
from moluch_crawler.spiders.strategies.state import LINKS, SITEMAP, Journal, Step, StepFailure
from moluch_crawler.store.pages import Page
from moluch_crawler.store.sitemaps import Sitemaps
from moluch_crawler.utils.urls import origin_of, page_link, site_of


def start_sitemap(journal: Journal) -> bool:
    """Request the first of the sitemaps that may name the journal's pages."""
    home, now = journal.home, journal.current
    if home.is_part and home.platform.item:
        # The repository's sitemap is large, and does not tell whose its items are.
        now.candidates = []
        return _request_next_sitemap(journal)
    usual = now.candidates = _usual_sitemaps(home)
    if not home.is_ojs and (named := _on_site_of(home.url, [url for url, _ in journal.run.sitemaps])):
        own = [url for url in named if urlsplit(url).path.startswith(f"{urlsplit(home.url).path}/")]
        now.candidates = own or list(dict.fromkeys([usual[0], *named]))
    now.sitemaps = list(now.candidates)
    return _request_next_sitemap(journal)


def _usual_sitemaps(home: Home) -> list[str]:
    """Return the URLs at which a sitemap is looked for, though nothing names it."""
    if home.is_ojs:
        return [home.at("/index/sitemap" if home.is_portal else "/sitemap")]
    return list(dict.fromkeys([f"{home.url}/sitemap.xml", f"{origin_of(home.url)}/sitemap.xml"]))


def has_partial_sitemap(journal: Journal) -> bool:
    """Return whether a sitemap that the site has could not be read to its end in this pass."""
    now = journal.current
    return SITEMAP in now.failures and sitemaps_of(journal).is_partial(journal.row.id, now.began_at)


def sitemaps_of(journal: Journal) -> Sitemaps:
    return Sitemaps(journal.run.database, journal.run.crawl.id)


def sitemap_received(journal: Journal, result: PageObject | StepFailure) -> bool:
    """Queue the journal's pages that a sitemap names, and request the next sitemap."""
    now = journal.current
    asked = now.candidates.pop(0)
    is_named = asked not in _usual_sitemaps(journal.home) or asked in dict(journal.run.sitemaps)
    if isinstance(result, SitemapPage):
        entries = result.entries
        if entries.fault:
            _note_broken_sitemap(journal, asked, entries.fault, is_partial=not entries.is_whole)
        if entries.is_index:
            _add_sitemaps(journal, asked, entries)
        else:
            _queue_from_sitemap(journal, entries)
    elif isinstance(result, StepFailure) and (is_named or not result.is_absence):
        # An index often goes on naming a part that has become empty, and the site answers 404 for that.
        is_partial = is_named and result.status not in (404, 410)
        _note_broken_sitemap(journal, asked, result.reason, is_partial=is_partial)
    return _request_next_sitemap(journal)


def _note_broken_sitemap(journal: Journal, url: str, reason: str, *, is_partial: bool) -> None:
    now = journal.current
    if not has_partial_sitemap(journal):
        now.failures[SITEMAP] = f"{url} : {reason}"
    if is_partial:
        sitemaps_of(journal).mark_partial(journal.row.id, now.began_at)
    now.is_in_doubt |= not now.is_list_whole and (is_partial or now.via != SITEMAP)


def _add_sitemaps(journal: Journal, url: str, index: SitemapEntries) -> None:
    now, seen = journal.current, set(journal.current.sitemaps)
    new = [each for each in _on_site_of(url, index.urls) if each not in seen]
    room = max(0, MOST_SITEMAPS - len(now.sitemaps))
    if len(new) > room:
        _note_broken_sitemap(journal, url, TOO_MANY_SITEMAPS, is_partial=True)
    now.sitemaps += new[:room]
    now.candidates += new[:room]


def _queue_from_sitemap(journal: Journal, sitemap: SitemapEntries) -> None:
    """Queue the journal's pages that are new, and the articles that have changed."""
    now, run = journal.current, journal.run
    if named := _routes_in_sitemap(journal.home, sitemap.urls):
        lacking = journal.without_oai_record(list(named))
        journal.queue(lacking, 1)
        lastmods = {journal.key_of(route): named[route] for route in lacking}
        sitemaps_of(journal).requeue_changed(lastmods, run.hooks.should_fetch, read_before=now.began_at)
        shown_by(journal).mapped_at.set(dict.fromkeys(lastmods, now.began_at))
        if lacking or not now.is_list_whole:
            journal.note_success(SITEMAP)


def _request_next_sitemap(journal: Journal) -> bool:
    now = journal.current
    if now.candidates:
        journal.request_step(Step.SITEMAP, now.candidates[0])
        return False
    if not (now.is_list_whole or SITEMAP in now.used):
        if SITEMAP not in now.failures:
            now.unavailable.append(SITEMAP)
        return True
    # A sitemap may be stale, so the journal's front pages are compared with it.
    shown = filter(None, (ojs_route(journal.home, url) for url in now.shown))
    now.is_in_doubt |= journal.queue(journal.without_oai_record(list(shown)), 1) > 0
    if not now.is_list_whole:
        start_links(journal)
    return False


def _on_site_of(url: str, sitemaps: Collection[str]) -> list[str]:
    """Return, once each, the sitemaps that are on the site of `url`."""
    located = ((each, page_link(each.removesuffix(".gz"))) for each in dict.fromkeys(sitemaps))
    return [each for each, link in located if link and link.site == site_of(url)]


def _routes_in_sitemap(home: Home, urls: Mapping[str, str]) -> dict[Route, str]:
    """Return, once each, the journal's pages with their latest `lastmod`. For OJS only the articles are needed."""
    routes: dict[str, Route] = {}
    lastmods: dict[str, str] = {}
    for url, lastmod in urls.items():
        link = page_link(url)
        route = link and (ojs_route(home, link.url) if home.is_ojs else route_of(home, link))
        if route and route.role in (None, ARTICLE):
            routes[route.name], lastmods[route.name] = route, max(lastmod, lastmods.get(route.name, ""))
    return {route: lastmods[name] for name, route in routes.items()}


def start_links(journal: Journal) -> bool:
    """Queue the journal's front pages, whose links `follow_links` then follows, and every known listing."""
    for route in _front_pages(journal):
        if not journal.queue([route], 0):
            journal.requeue(route, 0)
    requeue_listings(journal)
    return False


def _front_pages(journal: Journal) -> list[Route]:
    home, now = journal.home, journal.current
    if home.is_portal:
        return [front_of(home, now.page_url)]
    if home.is_ojs:
        archive = ojs_route(home, f"{home.url}/{ARCHIVE}")
        assert archive
        return [*([front_of(home)] if now.strategy == LINKS else []), archive._replace(role=None)]
    link = page_link(now.page_url or "")
    given = route_of(home, link) if link else None
    front = front_of(home, f"{home.url}/")
    return [given] if given and given.name == front.name else [front, *filter(None, [given])]


def follow_links(journal: Journal, page: Page, content: AnyJournalPage) -> None:
    """Queue the new pages that this one links to, and store what it shows."""
    now, name = journal.current, page.key.partition(" ")[2]
    routes = _linked_routes(journal.home, content, name)
    if not content.is_article or not (content.role or journal.home.is_ojs or content.is_sure):
        teasers = content.teasers(
            lambda link: (route := route_of(journal.home, link)) and journal.key_of(route)
        )
        keep_listing(
            journal, page, content, {key: teasers.get(key, 0) for key in map(journal.key_of, routes)}
        )
    found = journal.without_oai_record(routes)
    known = journal.run.queue.known([journal.key_of(route) for route in found])
    new = [route for route in found if journal.key_of(route) not in known]
    has_articles = content.extractions or any(route.role == ARTICLE for route in routes)
    if (now.strategy == LINKS and has_articles) or (
        SITEMAP in now.used and any(each.role == ARTICLE for each in new)
    ):
        journal.note_success(LINKS)
    if not content.is_article and has_partial_sitemap(journal):
        sitemaps_of(journal).note_listing(known, page.key)
    journal.queue(new, page.depth + 1, page.key)


def _linked_routes(home: Home, content: AnyJournalPage, name: str) -> list[Route]:
    """Return the journal's pages that the page called `name` links to."""
    is_front = name.partition("?")[0] == front_of(home).name
    # An item's page, or another part's, may link to items that are not of this part.
    lists_items = (
        home.is_part and not content.is_article and (is_front or name.startswith(f"{front_of(home).name}/"))
    )
    found: dict[str, Route] = {}
    for link in content.links:
        route = route_of(home, link, link.text) or (item_route(home, link) if lists_items else None)
        if route and route.name != name:
            found.setdefault(route.name, route)
    # An article's links to pages of other shapes lead to its authors, its files and its other views.
    shape = shape_of(name) if content.is_article and not is_front else None
    return [route for route in found.values() if shape in (None, shape_of(route.name))]
