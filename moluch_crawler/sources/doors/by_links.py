"""The last door: which of a page's links are followed, and which known pages an update reads again."""

import re
from collections import defaultdict
from collections.abc import Sequence

from moluch_crawler.addresses import web
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.homes import Home, names_issues
from moluch_crawler.sources.doors.journal import Journal, name_in
from moluch_crawler.sources.doors.progress import LINKS, SITEMAP
from moluch_crawler.sources.doors.routes import ARCHIVE, ARTICLE, ISSUE, Route
from moluch_crawler.sources.doors.source import DoorReading
from moluch_crawler.store.pages import Page
from moluch_crawler.store.tables import State

NEWEST_ISSUES = 10
MOST_REREADS = 18
"""Of known listings, in one update."""
_NEWEST_OF_A_KIND = 3
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LEADS_ON = re.compile(r"\d|current|latest|content|article|paper|browse|next|older|стать|далее", re.I)
_CONTENTS = "/showToc"
"""Where an issue of OJS 2 has a cover, its own page shows only that."""


def open_links(journal: Journal) -> None:
    # What was read to check the sitemap was not followed to its end.
    if journal.home.is_ojs:
        journal.pages.requeue([journal.key_of(route) for route in _fronts(journal)])
    read_fronts(journal)


def read_fronts(journal: Journal) -> None:
    for route in _fronts(journal):
        if not journal.queue([route], 0):
            journal.read_again(route, 0)


def _fronts(journal: Journal) -> list[Route]:
    home, now = journal.home, journal.progress.round
    if home.is_portal:
        return [routes.front_of(home, now.page_url)]
    if home.is_ojs:
        archive = routes.ojs_route(home, f"{home.url}/{ARCHIVE}")
        assert archive
        return [*([routes.front_of(home)] if now.door == LINKS else []), archive._replace(role=None)]
    address = web.locate(now.page_url or "")
    given = routes.route_of(home, address) if address else None
    front = routes.front_of(home, f"{home.url}/")
    return [given] if given and given.name == front.name else [front, *filter(None, [given])]


def onward(home: Home, reading: DoorReading, name: str) -> dict[Route, str]:
    """The journal's pages that the page of this name leads to, each with its link's text."""
    is_front = name.partition("?")[0] == routes.front_of(home).name
    found: dict[str, tuple[Route, str]] = {}
    for link in reading.leads:
        route = routes.route_of(home, link.address, link.text)
        route = route or (routes.item_route(home, link.address) if is_front and home.sets else None)
        if route and route.name != name:
            found.setdefault(route.name, (route, link.text))
    # An article's other links are to its authors, its files and its views.
    shape = routes.shape_of(name) if reading.extraction and not is_front else None
    return {route: text for route, text in found.values() if shape in (None, routes.shape_of(route.name))}


def follow(journal: Journal, page: Page, reading: DoorReading) -> None:
    """Queues the new pages that this one leads to, and again those known listings that may have news."""
    now, name = journal.progress.round, name_in(page.address)
    if journal.progress.readings and journal.entries.accounted_for([page.address.key]):
        # It was read to enrich a record.
        return
    texts = onward(journal.home, reading, name)
    if now.door == LINKS and (reading.extractions or any(route.role == ARTICLE for route in texts)):
        journal.took(LINKS)
    found, depth = journal.unaccounted(list(texts)), page.depth + 1
    known = journal.frontier.known([journal.key_of(route) for route in found])
    new = [route for route in found if journal.key_of(route) not in known]
    if journal.home.is_ojs:
        new, again = _of_ojs(journal, name, found, new)
    else:
        read = journal.pages.of_one_article([key for key in known if known[key].state == State.DONE])
        again = _newest([route for route in found if journal.key_of(route) not in read], texts)
    journal.queue(new, depth, page.address.key)
    if reading.extraction:
        return
    for route in again:
        # While a pager's pages have news, its next one may too.
        is_free = bool(new) and (route.role == ARCHIVE or routes.is_pager(route.name, texts.get(route, "")))
        if is_free or now.rereads < MOST_REREADS:
            now.rereads += journal.read_again(route, depth)


def _of_ojs(
    journal: Journal, name: str, found: list[Route], new: list[Route]
) -> tuple[list[Route], list[Route]]:
    """Of the routes `found` on the page of this name: which of the `new` to queue, and which to read again."""
    now = journal.progress.round
    is_later_in_archive = ARCHIVE in name and not name.endswith(ARCHIVE)
    issues = [] if is_later_in_archive else [route for route in found if route.role == ISSUE][:NEWEST_ISSUES]
    # The door alone does not tell: what failed in an earlier round is read again before any sitemap is.
    is_checking_sitemap = now.door == SITEMAP and SITEMAP in now.taken and not now.is_list_whole
    if is_checking_sitemap and not journal.home.is_portal:
        now.is_in_doubt |= any(route.role == ARTICLE for route in new)
        again = issues if ARCHIVE in name else []
        new = [each for each in new if each.role == ARTICLE or each in again or each.name == name + _CONTENTS]
    elif ISSUE in name:
        again = []
    else:
        again = [*issues, *(route for route in found if route.role == ARCHIVE)]
    return new, _past_covers(journal, again)


def _past_covers(journal: Journal, listings: Sequence[Route]) -> list[Route]:
    contents = [
        routes.ojs_route(journal.home, journal.home.url + each.name + _CONTENTS) or each for each in listings
    ]
    known = journal.frontier.known([journal.key_of(route) for route in contents])
    return [
        own if journal.key_of(own) in known else cover for cover, own in zip(listings, contents, strict=True)
    ]


def _newest(listings: Sequence[Route], texts: dict[Route, str]) -> list[Route]:
    """Of each kind the latest by their years and numbers, and both ends of the list, as it may run either way."""
    kinds: defaultdict[str, list[Route]] = defaultdict(list)
    for route in listings:
        words = f"{route.name.partition('/')[2]} {texts[route]}"
        if names_issues(words) or _LEADS_ON.search(words):
            kinds[routes.shape_of(route.name)].append(route)

    def age(route: Route) -> tuple[str, list[int]]:
        path = route.name.partition("/")[2]
        years = _YEAR.findall(texts[route]) or _YEAR.findall(path)
        return max(years, default=""), [int(number) for number in re.findall(r"\d{1,9}", path)]

    chosen = (
        route
        for kind in kinds.values()
        for route in (*sorted(kind, key=age, reverse=True)[:_NEWEST_OF_A_KIND], kind[0], kind[-1])
    )
    return list(dict.fromkeys(chosen))
