"""The first door: finds the repository's endpoint, and has its list read."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from moluch_crawler.extraction.oai import requests
from moluch_crawler.extraction.oai.answers import Entry
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.homes import Software
from moluch_crawler.sources.doors.journal import IDENTIFY, LIST, Journal
from moluch_crawler.sources.doors.lists import ListReader, Walk, is_near, seconds_of
from moluch_crawler.sources.doors.progress import OAI
from moluch_crawler.sources.doors.source import DoorReading, Failure
from moluch_crawler.store.journal_entries import Fate
from moluch_crawler.terminal.console import counted

NO_ENDPOINT = "no endpoint was found"
_BATCH = 2_000
_OJS_IDENTIFIER = re.compile(r":article/(\d+)$")


@dataclass(eq=False)
class OaiDoor:
    """Each step returns whether the next door is to open."""

    journal: Journal

    def __post_init__(self) -> None:
        self._progress, self._round = self.journal.progress, self.journal.progress.round

    def open(self) -> bool:
        now = self._round
        if now.candidates:
            self.journal.ask(IDENTIFY, requests.identify(now.candidates[0]))
        else:
            now.closed.setdefault(OAI, NO_ENDPOINT)
        return not now.candidates

    def identified(self, result: DoorReading | Failure) -> bool:
        progress, now = self._progress, self._round
        asked = now.candidates.pop(0)
        if isinstance(result, DoorReading) and (answer := result.answer) and answer.identify:
            now.response_date, now.granularity = answer.response_date, answer.identify.granularity
            now.sets = [now.set_spec] if now.set_spec else list(self.journal.home.sets)
            now.closed.pop(OAI, None)
            return self._list(requests.endpoint_of(result.url))
        failure = result if isinstance(result, Failure) else Failure("it does not identify itself", 200)
        if not failure.is_absence or asked == progress.endpoint:
            now.closed.setdefault(OAI, f"{asked} : {failure.reason}")
        elif asked not in progress.absent:
            progress.absent.append(asked)
        return self.open()

    def listed(self, result: DoorReading | Failure, unstored: Collection[str], why: str) -> bool:
        """`unstored`: the records that the pipelines refused, and `why`."""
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
        return self._ask(reader.walk, url)

    def _list(self, endpoint: str) -> bool:
        progress, now = self._progress, self._round
        if progress.listed_set in now.sets:
            now.sets = [progress.listed_set]
        spec = now.sets.pop(0) if now.sets else None
        if (endpoint, spec) != (progress.endpoint, progress.listed_set):
            progress.endpoint, progress.listed_at = endpoint, None
        since = seconds_of(requests.with_margin(progress.listed_at, now.granularity))
        progress.walk = Walk(
            endpoint,
            spec,
            has_seconds=requests.has_seconds(now.granularity),
            is_update=since is not None,
            first_reading=progress.readings + 1,
            reading=progress.readings,
            spans=[[since, None]],
        )
        return self._ask(progress.walk, self._reader().begin())

    def _reader(self) -> ListReader:
        assert self._progress.walk
        return ListReader(self._progress.walk, self.journal.entries, self._page_key_of)

    def _page_key_of(self, entry: Entry) -> str | None:
        home, route = self.journal.home, None
        if entry.extraction:
            route = routes.record_route(home, entry.extraction.record["url"])
        elif home.is_ojs and (number := _OJS_IDENTIFIER.search(entry.identifier)):
            route = routes.ojs_route(home, f"{home.url}/{routes.ARTICLE}/{number[1]}")
        return self.journal.key_of(route) if route else None

    def _recognise_ojs(self, reading: DoorReading) -> None:
        """Where only the endpoint was given, the records' addresses tell."""
        home = self.journal.home
        if not home.software and reading.several and routes.ojs_route(home, reading.several[0].record["url"]):
            self._progress.home = replace(home, software=Software.OJS)

    def _ask(self, walk: Walk, url: str | None) -> bool:
        self._progress.readings = walk.reading
        if not url:
            return self._list_ended(walk)
        self.journal.ask(LIST, url)
        return False

    def _list_ended(self, walk: Walk) -> bool:
        journal, now, progress = self.journal, self._round, self._progress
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
            return True
        if count < walk.size:
            now.notes.append(f"The list {sizes}, as did its identifiers: that is taken for an estimate.")
        progress.listed_set, progress.listed_at, now.is_list_whole = walk.set_spec, now.response_date, True
        now.is_in_doubt = tally[Fate.WANTED] > 0
        # One request shows whether the site has articles that its repository lacks.
        return journal.home.is_ojs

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
