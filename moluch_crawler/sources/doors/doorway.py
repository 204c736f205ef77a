"""Finds a journal's doors, and goes through them, cheapest first. A door that breaks gives way to the next."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import parse_qs, urlsplit

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import origin_of, site_of
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.homes import Home, Software, home_of, site_behind
from moluch_crawler.sources.doors.journal import IDENTIFY, LIST, MAP, START, Journal
from moluch_crawler.sources.doors.lists import ListReader, Walk, is_near, seconds_of
from moluch_crawler.sources.doors.progress import DOORS, LINKS, OAI, SITEMAP, Round
from moluch_crawler.sources.doors.source import DoorReading
from moluch_crawler.sources.oai import requests
from moluch_crawler.sources.oai.answers import Entry
from moluch_crawler.store.journal_entries import Fate
from moluch_crawler.terminal.console import counted

MOST_SITEMAPS = 1_000
NO_ENDPOINT, NO_SITEMAP = "no endpoint was found", "no sitemap names a page of it"
_MOST_SHOWN = 100
_BATCH = 2_000
_OJS_IDENTIFIER = re.compile(r":article/(\d+)$")


@dataclass(frozen=True)
class Failure:
    reason: str
    status: int | None = None

    @property
    def is_absence(self) -> bool:
        """The server has answered, and has no such thing."""
        return self.status in (200, 404, 410)


def set_in(url: str) -> str | None:
    """An endpoint's address may name one."""
    query = parse_qs(urlsplit(url).query)
    return query["set"][0] if "set" in query and ("verb" in query or site_behind(url)) else None


def first_request(url: str) -> str:
    return requests.identify(url) if "verb" in parse_qs(urlsplit(url).query) else url


def on_site_of(url: str, sitemaps: Collection[str]) -> list[str]:
    located = ((each, web.locate(each.removesuffix(".gz"))) for each in dict.fromkeys(sitemaps))
    return [each for each, address in located if address and address.site == site_of(url)]


def sitemaps_of(home: Home, robots: Robots) -> list[str]:
    if home.software == Software.OJS:
        return [f"{home.url}{'/index' if home.is_portal else ''}/sitemap"]
    named = on_site_of(home.url, [url for url, _ in robots.sitemaps])
    own = [url for url in named if urlsplit(url).path.startswith(f"{urlsplit(home.url).path}/")]
    return list(
        dict.fromkeys(own or [f"{home.url}/sitemap.xml", *(named or [f"{origin_of(home.url)}/sitemap.xml"])])
    )


def routes_in_sitemap(home: Home, urls: Collection[str]) -> list[routes.Route]:
    """Of OJS only the articles, which are all that is needed."""
    if home.software == Software.OJS:
        found = (routes.ojs_route(home, url) for url in urls if web.locate(url))
        return [route for route in found if route and route.role == routes.ARTICLE]
    return [
        route for url in urls if (address := web.locate(url)) and (route := routes.route_of(home, address))
    ]


@dataclass(eq=False)
class Doorway:
    journal: Journal
    robots: Robots

    @property
    def _round(self) -> Round:
        return self.journal.progress.round

    def begin(self, new: Round) -> None:
        journal, progress = self.journal, self.journal.progress
        # Only OAI-PMH knows what a set holds.
        new.doors = [OAI] if new.set_spec else [new.via] if new.via else list(DOORS)
        progress.round, progress.walk = new, None
        if new.is_refresh:
            progress.listed_at, progress.absent = None, []
        journal.pages.forget("" if new.is_refresh else journal.step_prefix)
        journal.pages.forget_lost()
        journal.pages.try_again()
        journal.entries.want_failed_again()
        journal.row.is_finished, journal.row.shortfalls, journal.row.notes = False, [], []
        journal.ask(START, first_request(journal.row.address), is_typed=True)

    def answered(self, result: DoorReading | Failure, unstored: Collection[str] = (), why: str = "") -> None:
        """The awaited request has ended. `unstored`: the records that the pipelines refused, and `why`."""
        purpose, self._round.awaited = self._round.awaited, None
        if purpose == START:
            self._started(result)
        elif purpose == IDENTIFY:
            self._identified(result)
        elif purpose == MAP:
            self._mapped(result)
        else:
            self._listed(result, unstored, why)

    def go_on(self) -> bool:
        """When all of its pages are read. False if the round is over."""
        now = self._round
        is_enough = now.is_list_whole or SITEMAP in now.taken
        if not now.doors or (is_enough and not now.is_in_doubt):
            return False
        self._next_door()
        return True

    def _started(self, result: DoorReading | Failure) -> None:
        journal, now = self.journal, self._round
        progress, address = journal.progress, journal.row.address
        if isinstance(result, DoorReading) and not result.answer:
            now.page_url = result.url
            home = progress.home = result.home()
            found = (routes.route_of(home, link.address) for link in result.leads)
            now.shown = [each.url for each in found if each and each.role == routes.ARTICLE][:_MOST_SHOWN]
            # An endpoint that is given no verb may show a page of help.
            itself = [result.url] if "oai" in urlsplit(result.url).path.lower() else []
            likeliest, *others = [*itself, *home.endpoints] or [""]
            now.candidates = [likeliest, *(url for url in others if url not in progress.absent)]
            if progress.endpoint in now.candidates:
                now.candidates.insert(0, progress.endpoint)
        elif now.door:
            # It was the site behind a broken endpoint.
            now.doors = []
        elif isinstance(result, DoorReading):
            now.candidates = [requests.endpoint_of(result.url)]
            progress.home = home_of(site_behind(result.url) or result.url)
            if result.answer and result.answer.identify and OAI in now.doors:
                now.door = now.doors.pop(0)
                return self._identified(result)
        else:
            now.unread = result.reason
            progress.home = progress.home or home_of(site_behind(address) or address)
            # Not the endpoint of the whole host: the address may be mistyped.
            own = f"{address.partition('?')[0].rstrip('/')}/oai"
            now.candidates = [progress.endpoint or "", address if "oai" in address.lower() else own]
        now.candidates = list(dict.fromkeys(filter(None, now.candidates)))
        return self._next_door()

    def _next_door(self) -> None:
        journal, now = self.journal, self._round
        if not now.doors:
            return
        if now.doors[0] != OAI and not now.page_url:
            # The other doors need a page, which an endpoint's address may tell.
            if behind := site_behind(journal.row.address):
                now.door = now.door or now.doors[0]
                journal.ask(START, behind)
            else:
                now.doors = []
            return
        now.door = now.doors.pop(0)
        if now.door == OAI:
            self._probe()
        elif now.door == SITEMAP:
            now.candidates = sitemaps_of(journal.home, self.robots)
            now.sitemaps = list(now.candidates)
            journal.ask(MAP, now.candidates[0])
        else:
            self._open_links()

    def _probe(self) -> None:
        now = self._round
        if now.candidates:
            return self.journal.ask(IDENTIFY, requests.identify(now.candidates[0]))
        now.closed.setdefault(OAI, NO_ENDPOINT)
        return self._next_door()

    def _identified(self, result: DoorReading | Failure) -> None:
        progress, now = self.journal.progress, self._round
        asked = now.candidates.pop(0)
        if isinstance(result, DoorReading) and result.answer and result.answer.identify:
            now.response_date, now.granularity = (
                result.answer.response_date,
                result.answer.identify.granularity,
            )
            now.sets = [now.set_spec] if now.set_spec else list(self.journal.home.sets)
            now.closed.pop(OAI, None)
            return self._list(requests.endpoint_of(result.url))
        failure = result if isinstance(result, Failure) else Failure("it does not identify itself", 200)
        if not failure.is_absence or asked == progress.endpoint:
            now.closed.setdefault(OAI, f"{asked} : {failure.reason}")
        elif asked not in progress.absent:
            progress.absent.append(asked)
        return self._probe()

    def _list(self, endpoint: str) -> None:
        progress, now = self.journal.progress, self._round
        if progress.listed_set in now.sets:
            now.sets = [progress.listed_set]
        spec = now.sets.pop(0) if now.sets else None
        if (endpoint, spec) != (progress.endpoint, progress.listed_set):
            progress.endpoint, progress.listed_at = endpoint, None
        since = seconds_of(requests.with_margin(progress.listed_at, now.granularity))
        has_seconds = "hh:mm:ss" in (now.granularity or "").lower()
        last = progress.readings
        progress.walk = Walk(endpoint, spec, has_seconds, since is not None, last + 1, last, [[since, None]])
        self._ask_list(self._reader().begin())

    def _reader(self) -> ListReader:
        assert self.journal.progress.walk
        return ListReader(self.journal.progress.walk, self.journal.entries, self._page_key_of)

    def _page_key_of(self, entry: Entry) -> str | None:
        home, route = self.journal.home, None
        if entry.extraction:
            route = routes.record_route(home, entry.extraction.record["url"])
        elif home.software == Software.OJS and (number := _OJS_IDENTIFIER.search(entry.identifier)):
            route = routes.ojs_route(home, f"{home.url}/{routes.ARTICLE}/{number[1]}")
        return self.journal.key_of(route) if route else None

    def _listed(self, result: DoorReading | Failure, unstored: Collection[str], why: str) -> None:
        reader = self._reader()
        if isinstance(result, Failure):
            url = reader.failed(result.reason, may_pass=result.status == 200)
        elif result.answer:
            self._recognise_ojs(result)
            url = reader.took(result.answer, unstored, why)
            if result.several:
                self.journal.took(OAI)
        else:
            url = reader.failed(
                f"it redirects to {result.url} , which is no answer of OAI-PMH", may_pass=False
            )
        if self._round.enriches:
            self.journal.pages.requeue(reader.changed_pages)
        if reader.walk.size and not reader.walk.is_update:
            self.journal.row.expected = reader.walk.size
        self._ask_list(url)

    def _recognise_ojs(self, reading: DoorReading) -> None:
        """Where only the endpoint was given, the records' addresses tell."""
        home = self.journal.home
        if not home.software and any(
            routes.ojs_route(home, each.record["url"]) for each in reading.several[:1]
        ):
            self.journal.progress.home = replace(home, software=Software.OJS)

    def _ask_list(self, url: str | None) -> None:
        progress = self.journal.progress
        assert progress.walk
        progress.readings = progress.walk.reading
        if url:
            self.journal.ask(LIST, url)
        else:
            self._list_ended(progress.walk)

    def _list_ended(self, walk: Walk) -> None:
        journal, now, progress = self.journal, self._round, self.journal.progress
        count = journal.entries.count_since(walk.first_reading)
        if not (count or walk.is_update) and now.sets:
            return self._list(walk.endpoint)
        sizes = f"says that it has {counted(walk.size, 'record')}, and gave {count:,}"
        trouble = walk.trouble or (None if is_near(count, walk.size) else f"the list {sizes}")
        if not trouble and not walk.is_update and count:
            gone = journal.entries.drop_unlisted(walk.first_reading)
            walk.deleted, walk.a_deleted_url = walk.deleted + len(gone), next(iter(gone), walk.a_deleted_url)
        tally = journal.entries.tally()
        if tally[Fate.STORED]:
            journal.took(OAI)
        elif not trouble:
            of_set = f" in the set {walk.set_spec} ({requests.list_sets(walk.endpoint)} lists the sets)"
            trouble = f"the repository gives no record{of_set if walk.set_spec else ''}"
        if now.enriches:
            self._enrich()
        if trouble:
            now.closed[OAI] = trouble
            return self._next_door()
        if count < walk.size:
            now.notes.append(f"The list {sizes}, as did its identifiers: that is taken for an estimate.")
        progress.listed_set, progress.listed_at, now.is_list_whole = walk.set_spec, now.response_date, True
        now.is_in_doubt = tally[Fate.WANTED] > 0
        # One request shows whether the site has articles that its repository lacks.
        return self._next_door() if journal.home.software == Software.OJS else None

    def _enrich(self) -> None:
        journal, last, elsewhere = self.journal, "", 0
        while batch := journal.entries.stored_after(last, _BATCH):
            found = [routes.record_route(journal.home, each.url or "") for each in batch]
            journal.queue([route._replace(role=None) for route in found if route], 1)
            last, elsewhere = batch[-1].identifier, elsewhere + found.count(None)
        if elsewhere:
            self._round.notes.append(
                f"Not enriched: {counted(elsewhere, 'record')} with no page on this site."
            )

    def _mapped(self, result: DoorReading | Failure) -> None:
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
        if now.candidates:
            journal.ask(MAP, now.candidates[0])
        else:
            self._sitemaps_ended()

    def _sitemaps_ended(self) -> None:
        journal, now = self.journal, self._round
        if not (now.is_list_whole or SITEMAP in now.taken):
            now.closed.setdefault(SITEMAP, NO_SITEMAP)
            return self._next_door()
        shown = filter(None, (routes.ojs_route(journal.home, url) for url in now.shown))
        now.is_in_doubt |= journal.queue(journal.unaccounted(list(shown)), 1) > 0
        # A sitemap may be stale.
        return None if now.is_list_whole else self._read_fronts()

    def _open_links(self) -> None:
        # What was read to check the sitemap was not followed to its end.
        if self.journal.home.software == Software.OJS:
            self.journal.pages.requeue([self.journal.key_of(route) for route in self._fronts()])
        self._read_fronts()

    def _read_fronts(self) -> None:
        for route in self._fronts():
            if not self.journal.queue([route], 0):
                self.journal.read_again(route, 0)

    def _fronts(self) -> list[routes.Route]:
        home, now = self.journal.home, self._round
        if home.is_portal:
            return [routes.front_of(home, now.page_url)]
        if home.software == Software.OJS:
            archive = routes.ojs_route(home, f"{home.url}/{routes.ARCHIVE}")
            assert archive
            return [*([routes.front_of(home)] if now.door == LINKS else []), archive._replace(role=None)]
        address = web.locate(now.page_url or "")
        given = routes.route_of(home, address) if address else None
        front = routes.front_of(home, f"{home.url}/")
        return [given] if given and given.name == front.name else [front, *filter(None, [given])]
