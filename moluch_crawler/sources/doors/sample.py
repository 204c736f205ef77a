"""For `scrapy doctor journal`: which door each journal has, and whether it gives what the site shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import Address, Kind, site_of
from moluch_crawler.extraction.oai import requests
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.by_links import onward
from moluch_crawler.sources.doors.by_sitemap import on_site_of, routes_in_sitemap, sitemaps_of
from moluch_crawler.sources.doors.hidden import NEXT_STEP, OF_NO_ENTRY
from moluch_crawler.sources.doors.homes import (
    Home,
    home_behind,
    journal_above,
    may_be_an_endpoint,
    names_issues,
    set_in,
)
from moluch_crawler.sources.doors.lists import RECORDS
from moluch_crawler.sources.doors.progress import LINKS, OAI, SITEMAP, doors_for
from moluch_crawler.sources.doors.source import DoorReading
from moluch_crawler.sources.sample import Sampler, Survey, spread
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted

MOST_JOURNALS = 5
_ARTICLES = 8
_FIRST_STEPS = 2
"""Before a list: the journal's own address, and Identify."""
_PAGES_PER_STEP = (8, 6, 8, 8)


@dataclass(frozen=True)
class _Door:
    words: str
    articles: int | None = None
    requests: int | None = None


class DoorsSampler(Sampler):
    async def survey(self) -> Survey:
        self._survey = survey = Survey(hidden=[], needs_every_page=True)
        doors: list[_Door | None] = []
        for start in spread(self.job.starts, MOST_JOURNALS):
            if doors and self.visitor.is_late:
                break
            doors.append(door := await self._door_of(start))
            survey.lines.append(f"{start.url} : {door.words if door else 'no door gave an article'}.")
            if not door:
                survey.problems.append(
                    f"{start.url} gave no article by any door. Check that it is the journal's own address."
                )
        share = len(self.job.starts) / len(doors)
        if share > 1:
            survey.lines.append(f"These stand for all {counted(len(self.job.starts), 'journal')}.")
        if all(door and door.articles and door.requests for door in doors):
            survey.articles = round(share * sum(door.articles or 0 for door in doors if door))
            survey.pages = {Kind.PAGE: round(share * sum(door.requests or 0 for door in doors if door))}
        else:
            survey.hidden = None
        return survey

    async def _read(self, url: str, *, is_guess: bool = False) -> DoorReading | None:
        known = next((start for start in self.job.starts if start.url == url), None)
        seen = await self.visitor.visit(
            known or Address(url, url, site_of(url), Kind.PAGE), is_guess=is_guess
        )
        if is_guess and seen.state is State.FAILED:
            # Another door may make up for it.
            seen.state = State.SKIPPED
            self._survey.lines.append(f"{url} : {seen.reason}.")
        return seen.reading if isinstance(seen.reading, DoorReading) else None

    async def _door_of(self, start: Address) -> _Door | None:
        arguments, is_endpoint = self.job.arguments, may_be_an_endpoint(start.url)
        above = journal_above(start.url)
        page = await self._read(requests.first_for(start.url), is_guess=is_endpoint or bool(above))
        if above and not page:
            page = await self._read(above)
        endpoints = [start.url] if is_endpoint else []
        if page and not page.answer:
            home = page.home()
            endpoints += home.endpoints
        else:
            home, page = home_behind(start.url), None
        spec = arguments.set_spec or set_in(start.url)
        doors = doors_for(arguments.via, spec)
        door = await self._by_oai(endpoints, [spec] if spec else home.sets) if OAI in doors else None
        if page and SITEMAP in doors:
            door = door or await self._by_sitemap(home)
        if page and LINKS in doors:
            door = door or await self._by_links(home, page)
        return door

    async def _by_oai(self, endpoints: Sequence[str], sets: Sequence[str]) -> _Door | None:
        for url in endpoints:
            about = await self._read(requests.identify(url), is_guess=True)
            if not (about and about.answer and about.answer.identify):
                continue
            endpoint = requests.endpoint_of(about.url)
            for spec in sets or [""]:
                if door := await self._by_list(endpoint, spec):
                    return door
        return None

    async def _by_list(self, endpoint: str, spec: str) -> _Door | None:
        first = await self._read(requests.list_records(endpoint, spec), is_guess=True)
        if not (first and first.answer and first.several):
            return None
        answer = first.answer
        if answer.token:
            await self._read(requests.resume(endpoint, RECORDS, answer.token))
        if faults := [each.fault for each in answer.entries if each.fault]:
            self._survey.lines.append(f"{len(faults)} of its first records gave nothing: {faults[0]}.")
        size = answer.complete_list_size or (None if answer.token else len(answer.entries))
        if not size:
            return _Door(f"by OAI-PMH, at {endpoint} , of no stated size")
        pages = _FIRST_STEPS + ceil(size / len(answer.entries)) + (size if self.job.arguments.enrich else 0)
        return _Door(f"by OAI-PMH, at {endpoint} , {counted(size, 'record')}", size, pages)

    async def _by_sitemap(self, home: Home) -> _Door | None:
        for url in sitemaps_of(home, self.robots)[:3]:
            sitemap, parts = await self._read(url, is_guess=True), 1
            if sitemap and sitemap.sitemap and sitemap.is_index:
                own = on_site_of(url, sitemap.sitemap)
                sitemap, parts = await self._read(own[0], is_guess=True) if own else None, len(own)
            if named := routes_in_sitemap(home, sitemap.sitemap or ()) if sitemap else []:
                read = [await self._read(route.url) for route in spread(named, _ARTICLES)]
                if found := sum(len(each.extractions) for each in read if each):
                    words = f"by its sitemap, {url} , which names about {counted(parts * len(named), 'page')}"
                    return _Door(words, parts * len(named) * found // len(read), parts * len(named))
        return None

    async def _by_links(self, home: Home, page: DoorReading) -> _Door | None:
        address = web.locate(page.url)
        route = routes.route_of(home, address) if address else None
        step, met, found = [((route or routes.front_of(home)).name, page)], set[str](), len(page.extractions)
        for most in _PAGES_PER_STEP:
            new = {each.name: each for name, reading in step for each in onward(home, reading, name)}
            chosen = spread([each for name, each in new.items() if name not in met], most)
            met |= new.keys()
            read = [(each.name, await self._read(each.url)) for each in chosen if not self.visitor.is_late]
            step = [(name, reading) for name, reading in read if reading]
            found += sum(len(reading.extractions) for _, reading in step)
            self._survey.problems += [
                f"Only a script shows the rest of {reading.url} : {'; '.join(reading.signs_of_more)}. {NEXT_STEP}"
                for name, reading in step
                if reading.signs_of_more and _is_a_doubtful_listing(home, reading, name, met)
            ]
        return _Door(f"by its links, under {home.url}/") if found else None


def _is_a_doubtful_listing(home: Home, reading: DoorReading, name: str, met: set[str]) -> bool:
    leads_on = any(route.name not in met for route in onward(home, reading, name))
    is_belied = leads_on and reading.signs_of_more[0] in OF_NO_ENTRY
    return names_issues(f"{name.partition('/')[2]} {reading.title}") and not is_belied
