"""Whose page is this, and whose record? Every command asks here."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from moluch_crawler.addresses.handles import handle_in
from moluch_crawler.addresses.identity import Identity
from moluch_crawler.record import NO_CLUES, Clues
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.doors.source import Doors, IssuePage
from moluch_crawler.sources.journal.declared import DeclaredJournal
from moluch_crawler.sources.moluch.source import MOLUCH
from moluch_crawler.sources.spider.source import OwnSpider
from moluch_crawler.sources.web.source import Web

WEB = Web()
DOORS = Doors()
_OWN = OwnSpider()
_BY_NAME: dict[object, Source] = {
    each.name: each for each in (MOLUCH, DeclaredJournal(), WEB, DOORS, IssuePage(), _OWN)
}


def source_of(record: Mapping[str, Any]) -> Source:
    """A user's spider may give `source` any value."""
    return _BY_NAME.get(str(record.get("source")), _OWN)


def identify(record: Mapping[str, Any], clues: Clues = NO_CLUES) -> Identity:
    identity = source_of(record).identify(record)
    handle = handle_in(record["url"] if clues.entry_key else clues.claimed_url or "")
    return (
        replace(identity, entry_key=clues.entry_key, handle=handle) if clues.entry_key or handle else identity
    )


class Registry:
    def __init__(
        self, today: Mapping[str, Source], remembered: Iterable[tuple[str, Mapping[str, Any]]] = ()
    ) -> None:
        """`today`: the sources of the spiders at hand, by name. `remembered`: those of past crawls, oldest first.

        A spider's newest declaration holds for every site that it has crawled.
        """
        self._chosen: Source | None = None
        past = [(spider, _declared(declaration)) for spider, declaration in remembered]
        self._newest = {**dict(past), **today}
        crawled = [self._renewed(spider, source) for spider, source in reversed(past)]
        # What has crawled a site comes before what only could.
        known = dict.fromkeys([*crawled, *today.values(), MOLUCH])
        self.sources = tuple(
            sorted((each for each in known if each.sites), key=lambda each: each.name == WEB.name)
        )
        """The journals come first, as `web` asks them about each page that it meets."""

    def giving(self, site: str, source: Source) -> "Registry":
        """For a user who has said which source is to read a site's page."""
        chosen = copy(self)
        chosen._chosen = source = replace(source, sites=source.sites | {site})
        chosen.sources = (source, *self.sources)
        return chosen

    def sources_of_page(self, url: str) -> list[Source]:
        """Its owner. A page of an unknown site is `web`'s, and if that finds no article, may look like moluch's."""
        if owner := self._chosen or next((source for source in self.sources if source.owns(url)), None):
            return [owner]
        return [WEB, MOLUCH] if MOLUCH.locate(url) else [WEB]

    def source_of_run(self, spider: str, declaration: Mapping[str, Any] | None) -> Source:
        """For the pages that a past run saved. The first release recorded only its spider's name."""
        if declaration:
            return self._renewed(spider, _declared(declaration))
        return self._newest.get(spider) or _BY_NAME.get(spider, WEB)

    def _renewed(self, spider: str, source: Source) -> Source:
        newest = self._newest.get(spider, source)
        return newest.moved_to(source) if newest.name == source.name else source


def _declared(declaration: Mapping[str, Any]) -> Source:
    return _BY_NAME.get(declaration["name"], WEB).declared_as(declaration)
