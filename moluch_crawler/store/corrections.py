"""What `reparse` asks of the collection, and changes in it beside saving articles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import case, false, select, true, union_all, update

from moluch_crawler.addresses.base import Kind
from moluch_crawler.addresses.identity import BY_ADDRESS, BY_DOI
from moluch_crawler.record import FULL_TEXT_FIELDS, Record
from moluch_crawler.store.articles import (
    RECORD_COLUMNS,
    UPDATE_BY_KEY,
    complete,
    is_same_page,
    line_crc,
    record_of,
)
from moluch_crawler.store.backlog import CAN_BE_SENT
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import among, packed, upsert
from moluch_crawler.store.tables import State, articles, dropped_articles, items, pages
from moluch_crawler.store.text_index import put_text
from moluch_crawler.values.clock import tick_at

_READ_BY_SPIDERS = select(items.c.article_key).where(items.c.article_key.is_not(None))
_LACKS_TEXT = articles.c.references.is_(None) & articles.c.key.not_in(_READ_BY_SPIDERS)
_BY_KEYS = select(
    *RECORD_COLUMNS, *articles.c["id", "key", "disagreements", "edited_fields", "sequence"]
).where(among(articles.c.key, "keys"))
_GAVE_ANOTHER_KEY = (pages.c.article_key != pages.c.key) & (pages.c.kind != Kind.REQUEST)
_REFUSED = (State.FAILED, State.GIVEN_UP, State.MISSING)


@dataclass(frozen=True, slots=True)
class Version:
    record: Record
    disagreements: tuple[str, ...]
    added: Mapping[str, Any]
    """The fields that a user's own pipeline gave."""
    edited_fields: tuple[str, ...]
    sequence: int

    @classmethod
    def of(cls, row: Any) -> Self:
        record = record_of(row)
        return cls(
            record,
            tuple(row.disagreements or ()),
            row.extra or {},
            tuple(row.edited_fields or ()),
            row.sequence or tick_at(record["fetched_at"]),
        )

    def edits(self) -> dict[str, Any]:
        """Return the values that a user's pipeline put in place of the page's."""
        # The two lists must stay in step.
        partner = ["author_ids"] if "authors" in self.edited_fields else []
        return {name: self.record.get(name) for name in (*self.edited_fields, *partner)}

    def is_no_newer_than(self, fetched_at: str, sequence: int) -> bool:
        """Tell whether a response is the one that this version came from, or a later one."""
        return fetched_at == self.record["fetched_at"] or sequence >= self.sequence


class Corrections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stored(self, keys: Sequence[str]) -> dict[str, Version]:
        rows = self._database.rows(_BY_KEYS, keys=packed(keys))
        return {row.key: Version.of(row) for row in rows}

    def set_disagreements(self, key: str, disagreements: Sequence[str]) -> None:
        self._database.change(UPDATE_BY_KEY, of_key=key, disagreements=list(disagreements) or None)

    def count_without_full_text(self) -> int:
        return self._database.count(articles, _LACKS_TEXT)

    def add_full_text(self, records: Mapping[str, tuple[Record, int]]) -> int:
        """Add it to articles that lack it, unless a record's sequence shows an older page. Return to how many."""
        added = 0
        for row in self._database.rows(_BY_KEYS.where(_LACKS_TEXT), keys=packed(list(records))):
            version, (new, sequence) = Version.of(row), records[row.key]
            old = version.record
            if is_same_page(row.key, new, old) and version.is_no_newer_than(
                new["fetched_at"] or "", sequence
            ):
                text = {name: new.get(name) for name in FULL_TEXT_FIELDS}
                crc = line_crc(complete({**old, **text}))
                added += self._database.change(UPDATE_BY_KEY, of_key=row.key, line_crc=crc, **text)
                with self._database.transaction() as connection:
                    put_text(connection, row.id, new.get("text"))
        return added

    def requeue_without_full_text(self) -> int:
        """Returns how many articles lack it. A page that has gone or was given up stays as it is."""
        if lacking := self.count_without_full_text():
            state = case(
                ((pages.c.state == State.DONE) & CAN_BE_SENT, State.QUEUED.value), else_=pages.c.state
            )
            theirs = update(pages).where(pages.c.article_key.in_(select(articles.c.key).where(_LACKS_TEXT)))
            self._database.change(theirs.values(state=state, etag=None, last_modified=None))
        return lacking

    def addresses(self) -> Iterator[Any]:
        """(url, key, is_page): where each article was met that its address alone does not identify."""
        met = select(pages.c.url, pages.c.article_key, true()).where(_GAVE_ANOTHER_KEY)
        named = select(articles.c.url, articles.c.key, false()).where(
            articles.c.key.startswith(BY_DOI) | articles.c.key.startswith(BY_ADDRESS)
        )
        return self._database.stream(union_all(met, named))

    def note_dropped(self, key: str) -> None:
        row = upsert(self._database.dialect, dropped_articles).values(key=key)
        self._database.change(row.on_conflict_do_nothing())

    def dropped(self) -> Iterator[Any]:
        """Yield (key,) for each article that a user's pipeline dropped, and for each article page left without one."""
        emptied = select(pages.c.key).where(
            pages.c.kind == Kind.ARTICLE, pages.c.state == State.DONE, pages.c.article_key.is_(None)
        )
        return self._database.stream(union_all(select(dropped_articles.c.key), emptied))

    def pages_to_review(self, after_id: int, limit: int) -> list[Any]:
        """Those that other rules may judge otherwise. `was_refused`: a page came, and gave no record."""
        came = pages.c.status.between(200, 299) | pages.c.rejected.is_not(None)
        refused = pages.c.kind.in_([Kind.ARTICLE, Kind.PAGE]) & pages.c.state.in_(_REFUSED) & came
        read = ((pages.c.kind == Kind.PAGE) | _GAVE_ANOTHER_KEY) & (pages.c.state == State.DONE)
        query = select(*pages.c["id", "url", "article_key", "ended_at"], refused.label("was_refused"))
        return self._database.rows(
            query.where(refused | read, pages.c.id > after_id).order_by(pages.c.id).limit(limit)
        )

    def tie(self, page_id: int, article_key: str, *, requeue: bool) -> None:
        """A page that failed is fetched again, as its links were never followed."""
        values: dict[str, Any] = {"article_key": article_key}
        if requeue:
            values |= {"state": State.QUEUED, "strikes": 0}
            values |= dict.fromkeys(("reason", "rejected", "etag", "last_modified"))
        self._database.change(update(pages).where(pages.c.id == page_id).values(values))
