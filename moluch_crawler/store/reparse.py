"""What `reparse` reads and changes in the collection, and its own state while it runs."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sqlalchemy import case, false, select, true, union_all, update

from moluch_crawler.record import FULL_TEXT_FIELDS, Record
from moluch_crawler.store.articles import (
    RECORD_COLUMNS,
    UPDATE_BY_KEY,
    complete,
    is_same_page,
    line_crc,
    record_of,
)
from moluch_crawler.store.connection import among, packed, scratch_database, upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.pages import CAN_BE_SENT
from moluch_crawler.store.search.index import put_text
from moluch_crawler.store.tables import State, articles, dropped_articles, items, pages
from moluch_crawler.utils.keys import BY_ADDRESS, BY_DOI
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import tick_at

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
            values |= dict.fromkeys(("reason", "cause", "rejected", "etag", "last_modified"))
        self._database.change(update(pages).where(pages.c.id == page_id).values(values))


_LONGEST_REDIRECT_CHAIN = 20
_TABLES = """
CREATE TABLE addresses (url, key, is_page, PRIMARY KEY (url, key, is_page)) WITHOUT ROWID;
CREATE INDEX addresses_by_key ON addresses (key);
CREATE TABLE dropped (key PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE responses (url PRIMARY KEY, sequence, key, redirects_to) WITHOUT ROWID;
CREATE TABLE articles (key PRIMARY KEY, sequence, original, changed) WITHOUT ROWID;
CREATE TABLE refusals (page PRIMARY KEY, url, sequence, reason, is_own) WITHOUT ROWID;
CREATE TABLE superseded (key PRIMARY KEY) WITHOUT ROWID;
"""


class Seen(NamedTuple):
    sequence: int
    """Of the newest response that gave the article."""
    original: dict[str, int] | None
    """A checksum of each field before the first change. Empty for a new article, and None until one."""


class Refusal(NamedTuple):
    url: str
    reason: str


@contextmanager
def open_ledger(addresses: Iterable[Sequence[Any]], dropped: Iterable[Sequence[str]]) -> Iterator["Ledger"]:
    with scratch_database(_TABLES) as connection:
        connection.executemany("INSERT OR IGNORE INTO addresses VALUES (?, ?, ?)", map(tuple, addresses))
        connection.executemany("INSERT OR IGNORE INTO dropped VALUES (?)", map(tuple, dropped))
        yield Ledger(connection)


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def _first(self, query: str, *values: Any) -> Any:
        return self._run(query, values).fetchone()

    def keys_met_at(self, url: str) -> list[str]:
        return [key for (key,) in self._run("SELECT key FROM addresses WHERE url = ?", (url,))]

    def is_only_page(self, url: str, key: str) -> bool:
        other = self._first("SELECT 1 FROM addresses WHERE key = ? AND is_page AND url != ?", key, url)
        return not other and key in self.keys_met_at(url)

    def was_dropped(self, key: str | None) -> bool:
        return bool(self._first("SELECT 1 FROM dropped WHERE key = ?", key))

    def note_response(self, url: str, sequence: int, key: str | None, redirects_to: str | None) -> None:
        """`key` is that of the article that it gave."""
        self._run(
            "INSERT INTO responses VALUES (?, ?, ?, ?) ON CONFLICT (url) DO UPDATE SET key = excluded.key, "
            "redirects_to = excluded.redirects_to, sequence = excluded.sequence "
            "WHERE excluded.sequence >= sequence",
            (url, sequence, key, redirects_to),
        )

    def article_at(self, url: str, since: int) -> str | None:
        """The key of the article that the address last led to, unless that was before `since`."""
        for _ in range(_LONGEST_REDIRECT_CHAIN):
            row = self._first(
                "SELECT key, redirects_to FROM responses WHERE url = ? AND sequence >= ?", url, since
            )
            if not row or not row[1]:
                return str(row[0]) if row and row[0] else None
            url = row[1]
        return None

    def seen(self, key: str) -> Seen | None:
        row = self._first("SELECT sequence, original FROM articles WHERE key = ?", key)
        return Seen(row[0], row[1] and json.loads(row[1])) if row else None

    def note_article(self, key: str, sequence: int) -> None:
        self._run(
            "INSERT INTO articles (key, sequence) VALUES (?, ?) "
            "ON CONFLICT (key) DO UPDATE SET sequence = excluded.sequence",
            (key, sequence),
        )

    def note_change(self, key: str, original: Mapping[str, int], changed: Sequence[str]) -> None:
        values = (json.dumps(original), " ".join(changed), key)
        self._run("UPDATE articles SET original = ?, changed = ? WHERE key = ?", values)

    def note_refusal(self, page: str, url: str, sequence: int, reason: str, *, is_own: bool) -> None:
        """`page` is the article's key, if one is known. A stored article's own response outranks others."""
        self._run(
            "INSERT INTO refusals VALUES (?, ?, ?, ?, ?) ON CONFLICT (page) DO UPDATE SET "
            "sequence = excluded.sequence, reason = excluded.reason, is_own = excluded.is_own "
            "WHERE excluded.is_own >= is_own",
            (page, url, sequence, reason, is_own),
        )

    def note_superseded(self, key: str) -> None:
        self._run("INSERT OR IGNORE INTO superseded VALUES (?)", (key,))

    def superseded(self) -> Iterator[str]:
        """The articles whose own response now gives another identity, and that no other response gives."""
        rows = self._run("SELECT key FROM superseded WHERE key NOT IN (SELECT key FROM articles)")
        return (key for (key,) in rows)

    def outcomes(self) -> Counter[tuple[str, ...] | None]:
        """Articles by the fields that changed in them. None counts the new ones."""
        query = "SELECT original IS '{}', coalesce(changed, ''), count(*) FROM articles GROUP BY 1, 2"
        outcomes: Counter[tuple[str, ...] | None] = Counter()
        for is_new, changed, count in self._run(query):
            outcomes[None if is_new else tuple(changed.split())] += count
        return outcomes

    def refusals(self, *, own: bool) -> Iterator[Refusal]:
        """Less those that a later response made good."""
        query = (
            "SELECT url, reason FROM refusals AS r WHERE is_own = ? AND NOT EXISTS "
            "(SELECT 1 FROM articles WHERE key = r.page AND sequence >= r.sequence) ORDER BY url"
        )
        return map(Refusal._make, self._run(query, (own,)))
