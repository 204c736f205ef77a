"""The second and third strategies, which read the journal's HTML pages: from its sitemap, and by following links."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import urlsplit

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.platforms import (
    ARCHIVE,
    ARTICLE,
    ISSUE,
    Home,
    Route,
    front_of,
    item_route,
    names_issues,
    ojs_route,
    route_of,
    shape_of,
)
from moluch_crawler.extraction.sitemaps import MOST_SITEMAPS, TOO_MANY_SITEMAPS, SitemapEntries, SitemapPage
from moluch_crawler.spiders.strategies.listings import keep_listing, shown_by
from moluch_crawler.spiders.strategies.state import LINKS, SITEMAP, Journal, Step, StepFailure
from moluch_crawler.store.pages import Page
from moluch_crawler.store.sitemaps import Sitemaps
from moluch_crawler.store.tables import State
from moluch_crawler.utils.pagers import is_pager
from moluch_crawler.utils.urls import origin_of, page_link, site_of

NEWEST_ISSUES = 10
"""An update of an OJS journal reads this many of the newest issues again."""
MOST_REREADS = 18
"""An update reads at most this many known listings again, apart from pagers that keep showing new pages."""
_NEWEST_OF_A_SHAPE = 3
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LEADS_ON = re.compile(r"\d|current|latest|content|article|paper|browse|next|older|стать|далее", re.I)
_CONTENTS = "/showToc"
"""An issue of OJS 2 that has a cover shows only the cover, and has its contents at this URL."""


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
        _queue_front_pages(journal)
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
    """Queue the journal's front pages, whose links `follow_links` then follows."""
    if journal.home.is_ojs:
        # They were read to check the sitemap, but their links were not followed to the end.
        journal.pages.requeue([journal.key_of(route) for route in _front_pages(journal)])
    _queue_front_pages(journal)
    return False


def _queue_front_pages(journal: Journal) -> None:
    for route in _front_pages(journal):
        if not journal.queue([route], 0):
            journal.requeue(route, 0)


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
    """Queue the new pages that this one links to, and requeue the known listings that may have changed."""
    now, name = journal.current, page.key.partition(" ")[2]
    if journal.progress.readings and journal.records.accounted_for([page.key]):
        # The page was read only to enrich an OAI-PMH record.
        return
    texts = _linked_routes(journal.home, content, name)
    has_shifted = keep_listing(journal, page, content, list(texts))
    if now.strategy == LINKS and (content.extractions or any(route.role == ARTICLE for route in texts)):
        journal.note_success(LINKS)
    found, depth = journal.without_oai_record(list(texts)), page.depth + 1
    known = journal.run.queue.known([journal.key_of(route) for route in found])
    new = [route for route in found if journal.key_of(route) not in known]
    if not content.is_article and has_partial_sitemap(journal):
        sitemaps_of(journal).note_listing(known, page.key)
    if journal.home.is_ojs:
        new, again = _choose_in_ojs(journal, name, found, new)
    else:
        articles = journal.pages.of_one_article([key for key in known if known[key].state == State.DONE])
        again = _newest([route for route in found if journal.key_of(route) not in articles], texts)
    journal.queue(new, depth, page.key)
    for route in () if content.is_article else again:
        # As long as a pager's pages have changed, its next page may have too.
        is_free = (bool(new) or has_shifted) and (
            route.role == ARCHIVE or is_pager(route.name, texts.get(route, ""))
        )
        if is_free or now.rereads < MOST_REREADS:
            now.rereads += journal.requeue(route, depth)


def _linked_routes(home: Home, content: AnyJournalPage, name: str) -> dict[Route, str]:
    """Return the journal's pages that the page called `name` links to, each with its link's text."""
    is_front = name.partition("?")[0] == front_of(home).name
    # An item's page, or another part's, may link to items that are not of this part.
    lists_items = (
        home.is_part and not content.is_article and (is_front or name.startswith(f"{front_of(home).name}/"))
    )
    found: dict[str, tuple[Route, str]] = {}
    for link in content.links:
        route = route_of(home, link, link.text) or (item_route(home, link) if lists_items else None)
        if route and route.name != name:
            found.setdefault(route.name, (route, link.text))
    # An article's links to pages of other shapes lead to its authors, its files and its other views.
    shape = shape_of(name) if content.is_article and not is_front else None
    return {route: text for route, text in found.values() if shape in (None, shape_of(route.name))}


def _choose_in_ojs(
    journal: Journal, name: str, found: list[Route], new: list[Route]
) -> tuple[list[Route], list[Route]]:
    """Return which of the `new` routes to queue, and which of all those `found` on the page to read again."""
    now = journal.current
    is_later_in_archive = ARCHIVE in name and not name.endswith(ARCHIVE)
    issues = [] if is_later_in_archive else [route for route in found if route.role == ISSUE][:NEWEST_ISSUES]
    # The strategy alone does not tell, because pages that failed in an earlier pass are read before any sitemap.
    is_checking_sitemap = now.strategy == SITEMAP and SITEMAP in now.used and not now.is_list_whole
    if is_checking_sitemap and not journal.home.is_portal:
        now.is_in_doubt |= any(route.role == ARTICLE for route in new)
        again = issues if ARCHIVE in name else []
        new = [each for each in new if each.role == ARTICLE or each in again or each.name == name + _CONTENTS]
    elif ISSUE in name:
        again = []
    else:
        again = [*issues, *(route for route in found if route.role == ARCHIVE)]
    return new, _contents_instead_of_covers(journal, again)


def _contents_instead_of_covers(journal: Journal, listings: Sequence[Route]) -> list[Route]:
    contents = [
        ojs_route(journal.home, journal.home.url + each.name + _CONTENTS) or each for each in listings
    ]
    known = journal.run.queue.known([journal.key_of(route) for route in contents])
    return [
        own if journal.key_of(own) in known else cover for cover, own in zip(listings, contents, strict=True)
    ]


def _newest(listings: Sequence[Route], texts: dict[Route, str]) -> list[Route]:
    """Return the latest listings of each URL shape, and both ends of each list, since it may run either way."""
    by_shape: defaultdict[str, list[Route]] = defaultdict(list)
    for route in listings:
        words = f"{route.name.partition('/')[2]} {texts[route]}"
        if names_issues(words) or _LEADS_ON.search(words):
            by_shape[shape_of(route.name)].append(route)

    def age(route: Route) -> tuple[str, list[int]]:
        path = route.name.partition("/")[2]
        years = _YEAR.findall(texts[route]) or _YEAR.findall(path)
        return max(years, default=""), [int(number) for number in re.findall(r"\d{1,9}", path)]

    chosen = (
        route
        for alike in by_shape.values()
        for route in (*sorted(alike, key=age, reverse=True)[:_NEWEST_OF_A_SHAPE], alike[0], alike[-1])
    )
    return list(dict.fromkeys(chosen))
