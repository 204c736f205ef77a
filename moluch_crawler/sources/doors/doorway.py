"""Goes through a journal's doors, cheapest first. A door that breaks gives way to the next."""

from collections.abc import Collection
from dataclasses import dataclass

from moluch_crawler.crawl.robots import Robots
from moluch_crawler.extraction.oai import requests
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.by_links import open_links
from moluch_crawler.sources.doors.by_oai import OaiDoor
from moluch_crawler.sources.doors.by_sitemap import SitemapDoor
from moluch_crawler.sources.doors.homes import (
    home_behind,
    home_of,
    journal_above,
    may_be_an_endpoint,
    site_behind,
)
from moluch_crawler.sources.doors.journal import IDENTIFY, MAP, START, Journal
from moluch_crawler.sources.doors.progress import OAI, SITEMAP, Round, doors_for
from moluch_crawler.sources.doors.source import DoorReading, Failure

_MOST_SHOWN = 100


@dataclass(eq=False)
class Doorway:
    journal: Journal
    robots: Robots

    @property
    def _round(self) -> Round:
        return self.journal.progress.round

    def begin(self, new: Round) -> None:
        journal, progress = self.journal, self.journal.progress
        new.doors = doors_for(new.via, new.set_spec)
        progress.round, progress.walk = new, None
        if new.is_refresh:
            progress.listed_at, progress.absent = None, []
        journal.pages.forget("" if new.is_refresh else journal.step_prefix)
        journal.pages.forget_lost()
        journal.pages.try_again()
        journal.entries.want_failed_again()
        journal.row.is_finished, journal.row.shortfalls, journal.row.notes = False, [], []
        journal.ask(START, requests.first_for(journal.row.address), is_typed=True)

    def answered(self, result: DoorReading | Failure, unstored: Collection[str] = (), why: str = "") -> None:
        """The awaited request has ended. `unstored`: the records that the pipelines refused, and `why`."""
        purpose, self._round.awaited = self._round.awaited, None
        if purpose == START:
            gives_way = self._started(result)
        elif purpose == IDENTIFY:
            gives_way = OaiDoor(self.journal).identified(result)
        elif purpose == MAP:
            gives_way = SitemapDoor(self.journal).mapped(result)
        else:
            gives_way = OaiDoor(self.journal).listed(result, unstored, why)
        if gives_way:
            self._next_door()

    def go_on(self) -> bool:
        """When all of its pages are read. False if the round is over."""
        now = self._round
        is_enough = now.is_list_whole or SITEMAP in now.taken
        if not now.doors or (is_enough and not now.is_in_doubt):
            return False
        self._next_door()
        return True

    def _started(self, result: DoorReading | Failure) -> bool:
        """The journal's own address has been read, or has failed. Returns whether the next door is to open."""
        progress, now, address = self.journal.progress, self._round, self.journal.row.address
        if isinstance(result, DoorReading) and not result.answer:
            self._learn_from_page(result)
        elif now.door:
            # It was the site behind a broken endpoint.
            now.doors = []
        elif isinstance(result, DoorReading):
            now.candidates = [requests.endpoint_of(result.url)]
            progress.home = home_behind(result.url)
            if result.answer and result.answer.identify and OAI in now.doors:
                now.door = now.doors.pop(0)
                return OaiDoor(self.journal).identified(result)
        elif not now.unread and (above := journal_above(address)):
            # A file's address, or that of a page that has gone, still tells the journal.
            now.unread = result.reason
            self.journal.ask(START, above)
            return False
        else:
            now.unread = result.reason
            progress.home = progress.home or home_behind(address)
            # Not the endpoint of the whole host: the address may be mistyped.
            own = f"{address.partition('?')[0].rstrip('/')}/oai"
            now.candidates = [progress.endpoint or "", address if may_be_an_endpoint(address) else own]
        now.candidates = list(dict.fromkeys(filter(None, now.candidates)))
        return True

    def _learn_from_page(self, page: DoorReading) -> None:
        progress, now = self.journal.progress, self._round
        now.page_url, now.unread, now.is_from_an_article = page.url, None, bool(page.extraction)
        home = progress.home = page.home()
        if not home.software and home.url != home_of(page.url, is_article=now.is_from_an_article).url:
            now.notes.append(f"By its page's links, the journal is all that lies under {home.at('/')}")
        found = (routes.route_of(home, link.address) for link in page.leads)
        now.shown = [each.url for each in found if each and each.role == routes.ARTICLE][:_MOST_SHOWN]
        # An endpoint that is given no verb may show a page of help.
        itself = [page.url] if may_be_an_endpoint(page.url) else []
        likeliest, *others = [*itself, *home.endpoints] or [""]
        # Known software has few places for it, and it may have been switched on since.
        now.candidates = [likeliest, *(url for url in others if home.software or url not in progress.absent)]
        if progress.endpoint in now.candidates:
            now.candidates.insert(0, progress.endpoint)

    def _next_door(self) -> None:
        while self._round.doors and self._open(self._round.doors[0]):
            pass

    def _open(self, door: str) -> bool:
        """Returns whether it gives way at once."""
        journal, now = self.journal, self._round
        if door != OAI and not now.page_url:
            # The other doors need a page, which an endpoint's address may tell.
            if behind := site_behind(journal.row.address):
                now.door = now.door or door
                journal.ask(START, behind)
            else:
                now.doors = []
            return False
        now.door = now.doors.pop(0)
        if door == OAI:
            return OaiDoor(journal).open()
        if door == SITEMAP:
            return SitemapDoor(journal).open(self.robots)
        open_links(journal)
        return False
