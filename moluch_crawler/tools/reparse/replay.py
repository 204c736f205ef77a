"""Stores the records of archived responses, oldest first, as the crawls would have with the current rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from moluch_crawler.extraction.oai.additions import with_additions
from moluch_crawler.record import ALL_FIELDS, Record
from moluch_crawler.store.articles import Articles, Saved, complete, is_correction, is_same_page
from moluch_crawler.store.crawls import FULL_TEXT, load_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.identity import are_to_be_joined, joined
from moluch_crawler.store.journals import Additions
from moluch_crawler.store.reparse import Corrections, ReparseState, Version
from moluch_crawler.tools.reparse.archives import Result
from moluch_crawler.utils.values import resume_after

_COMPARED = tuple(name for name in ALL_FIELDS if name != "fetched_at")
_PAGES_AT_ONCE = 2_000
_MAX_TICKS_TO_FINISH_A_PAGE = 600 * 10**6
"""A response that came this long before its page was marked done belongs to an earlier attempt."""


@dataclass(frozen=True, slots=True)
class FieldChange:
    """Holds one example of a field that `reparse` has changed."""

    url: str
    old: object
    new: object


class Replay:
    """Applies the results of archived responses to the collection, and notes what changes."""

    def __init__(self, database: Database, state: ReparseState) -> None:
        self._database = database
        self._state = state
        self._articles = Articles(database)
        self._corrections = Corrections(database)
        self._additions, self._has_full_text = Additions(database), bool(load_state(database, FULL_TEXT))
        self._stored: dict[str, Version] = {}
        self.samples: dict[str, FieldChange] = {}

    def apply(self, results: Sequence[Result]) -> None:
        """Store a batch of results in one transaction."""
        known = list(map(self._known_keys, results))
        # A collection that is being rebuilt takes its counter from the files.
        resume_after(max((result.sequence for result in results), default=0))
        with self._articles.batch():
            self._stored = self._corrections.stored([key for keys in known for key in keys])
            for result, keys in zip(results, known, strict=True):
                self._complete(result)
                own = next((key for key in keys if self._came_from(key, result)), None)
                key = self._store(
                    result, own, self._stored.get(own or next(filter(self._stored.get, keys), ""))
                )
                if not result.is_one_of_several:
                    self._state.note_response(result.url, result.sequence, key, result.redirects_to)

    def finish(self) -> int:
        """Link each page to the article that it now gives, and return how many failed pages were fixed."""
        fixed = last_id = 0
        with self._database.transaction():
            for key in self._state.superseded():
                self._articles.remove(key)
            while pages := self._corrections.pages_to_review(last_id, _PAGES_AT_ONCE):
                for page in pages:
                    since = page.ended_at - _MAX_TICKS_TO_FINISH_A_PAGE if page.was_refused else 0
                    found = self._state.article_at(page.url, since)
                    if found and (page.was_refused or found != page.article_key):
                        self._corrections.tie(page.id, found, requeue=page.was_refused)
                        fixed += bool(page.was_refused)
                last_id = pages[-1].id
        return fixed

    def _complete(self, result: Result) -> None:
        """Store the additions that an OAI-PMH response gives, or give its record those of earlier responses."""
        self._additions.keep(result.additions or {})
        if found := result.incomplete:
            whole = with_additions(found, self._additions.of([found]), full_text=self._has_full_text)
            result.record = whole.record | {"fetched_at": result.fetched_at}

    def _known_keys(self, result: Result) -> list[str]:
        """Return the keys under which the result's article may be stored.

        The URL is no help for a page with several records.
        """
        seen = [] if result.is_one_of_several else self._state.keys_met_at(result.url)
        return [*filter(None, [result.key]), *seen]

    def _came_from(self, key: str, result: Result) -> bool:
        return key in self._stored and self._stored[key].record["fetched_at"] == result.fetched_at

    def _store(self, result: Result, own: str | None, of_page: Version | None) -> str | None:
        """Store what the response gives now, and return that article's key.

        `own` is the key of the stored article that came from this response. `of_page` came from its URL.
        """
        key, record, state = result.key, result.record, self._state
        if not key or not record:
            if result.reason and (own or result.is_expected):
                page = own or key or result.url
                state.note_refusal(page, result.url, result.sequence, result.reason, is_own=bool(own))
            return None
        # Before the article is identified, as a pipeline may have changed its URL or its DOI.
        record = cast(Record, {**record, **of_page.edits()}) if of_page else record
        identity = self._articles.identify(record, result.provenance)
        if (key := identity.key) not in self._stored and key != result.key:
            self._stored |= self._corrections.stored([key])
        old, seen = self._stored.get(key), state.seen(key)
        if not old and (result.is_out_of_scope or any(map(state.was_dropped, (result.key, result.page_key)))):
            return None
        first_stored = None
        if own and own != key:
            first_stored = self._articles.first_stored(own)
            self._articles.hand_over(own, key)
            state.note_superseded(own)
        elif own and old and not seen and self._has_moved(key, old.record, record, result.url):
            # To `save`, another URL under the same DOI is another page, which corrects nothing.
            first_stored = self._articles.first_stored(key)
            self._articles.remove(key)
            old = None
        if seen:
            is_newest = result.sequence >= seen.sequence
        else:
            is_newest = not old or old.is_no_newer_than(result.fetched_at, result.sequence)
        if is_newest:
            before = old or self._stored.get(own or "")
            added = _added_fields(before)
            edits, edited = (before.edits(), before.edited_fields) if before else ({}, ())
            provenance = result.provenance._replace(
                own_fields=tuple(added), edited_fields=edited, sequence=result.sequence
            )
            record = joined(complete({**record, **edits, **added}), old.record if old else None)
            new = Version(record, provenance.disagreements, added, edited, result.sequence)
            is_change = not old or is_correction(key, new.record, old.record)
            if is_change and self._articles.save(new.record, identity, provenance=provenance) is Saved.SAME:
                # A copy of an article that is stored under its canonical URL.
                return None
            state.note_article(key, result.sequence)
            if is_change:
                self._stored[key] = new
                self._note_change(key, new.record, before, seen and seen.original)
            elif old and own == key and new.disagreements != old.disagreements:
                self._corrections.set_disagreements(key, new.disagreements)
        self._articles.backdate(key, first_stored)
        return key

    def _has_moved(self, key: str, old: Record, new: Record, fetched_from: str) -> bool:
        """Return whether the only page that gave the article now has another canonical URL."""
        if is_same_page(key, new, old) or are_to_be_joined(new, old):
            return False
        return self._state.is_only_page(fetched_from, key)

    def _note_change(
        self, key: str, record: Record, before: Version | None, original: Mapping[str, int] | None
    ) -> None:
        """Record which fields differ from before the reparse. Several responses may each change one article."""
        if original is None:
            original = _checksums(before.record) if before else {}
        now = _checksums(record) if original else {}
        changed = [name for name in original if original[name] != now[name]]
        self._state.note_change(key, original, changed)
        for name in changed:
            if before and name not in self.samples:
                self.samples[name] = FieldChange(record["url"], before.record.get(name), record.get(name))


def _added_fields(version: Version | None) -> dict[str, Any]:
    """Return the fields that a user's pipeline added, except record fields that it left null."""
    fields = version.added.items() if version else ()
    return {name: value for name, value in fields if value is not None or name not in ALL_FIELDS}


def _checksums(record: Record) -> dict[str, int]:
    """Return a checksum of each field, which holds only within this process."""
    return {name: hash(repr(record.get(name) or None)) for name in _COMPARED}
