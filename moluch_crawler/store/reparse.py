"""Holds the queries of `scrapy reparse`, and the temporary state that it keeps while it runs."""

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
from moluch_crawler.utils.keys import BY_DOI, BY_URL
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import tick_at

_READ_BY_SPIDERS = select(items.c.article_key).where(items.c.article_key.is_not(None))
_LACKS_TEXT = articles.c.references.is_(None) & articles.c.key.not_in(_READ_BY_SPIDERS)
_BY_KEYS = select(
    *RECORD_COLUMNS, *articles.c["id", "key", "disagreements", "edited_fields", "sequence"]
).where(among(articles.c.key, "keys"))
_GAVE_ANOTHER_KEY = (pages.c.article_key != pages.c.key) & (pages.c.kind != Kind.REQUEST)
_REFUSED = (State.FAILED, State.GIVEN_UP, State.MISSING)

_MAX_REDIRECTS = 20
_TABLES = """
CREATE TABLE urls (url, key, is_page, PRIMARY KEY (url, key, is_page)) WITHOUT ROWID;
CREATE INDEX urls_by_key ON urls (key);
CREATE TABLE dropped (key PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE responses (url PRIMARY KEY, sequence, key, redirects_to) WITHOUT ROWID;
CREATE TABLE articles (key PRIMARY KEY, sequence, original, changed) WITHOUT ROWID;
CREATE TABLE refusals (page PRIMARY KEY, url, sequence, reason, is_own) WITHOUT ROWID;
CREATE TABLE superseded (key PRIMARY KEY) WITHOUT ROWID;
"""


@dataclass(frozen=True, slots=True)
class Version:
    """Holds the stored version of an article, with what is needed to compare it to a saved response."""

    record: Record
    disagreements: tuple[str, ...]
    added: Mapping[str, Any]
    """These are the fields that a user's own pipeline added."""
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
    """Reads and changes the collection for `reparse`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def stored(self, keys: Sequence[str]) -> dict[str, Version]:
        """Return the stored version of each article that has one, by key."""
        rows = self._database.rows(_BY_KEYS, keys=packed(keys))
        return {row.key: Version.of(row) for row in rows}

    def set_disagreements(self, key: str, disagreements: Sequence[str]) -> None:
        """Store which of an article's fields its citation line contradicts."""
        self._database.change(UPDATE_BY_KEY, of_key=key, disagreements=list(disagreements) or None)

    def count_without_full_text(self) -> int:
        """Count the articles that lack the full text, except those that a user's own callback yielded."""
        return self._database.count(articles, _LACKS_TEXT)

    def add_full_text(self, records: Mapping[str, tuple[Record, int]]) -> int:
        """Add the full text to the articles that lack it, and return how many got it.

        `records` has a record and its sequence for each key. A record from an older response than the stored one is
        ignored.
        """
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
        """Requeue the pages of the articles that lack the full text, and return the number of such articles.

        A page that is missing or was given up keeps its state.
        """
        if lacking := self.count_without_full_text():
            state = case(
                ((pages.c.state == State.DONE) & CAN_BE_SENT, State.QUEUED.value), else_=pages.c.state
            )
            theirs = update(pages).where(pages.c.article_key.in_(select(articles.c.key).where(_LACKS_TEXT)))
            self._database.change(theirs.values(state=state, etag=None, last_modified=None))
        return lacking

    def known_urls(self) -> Iterator[Any]:
        """Yield (url, key, is_page) for each known URL of an article whose key does not follow from its URL."""
        met = select(pages.c.url, pages.c.article_key, true()).where(_GAVE_ANOTHER_KEY)
        named = select(articles.c.url, articles.c.key, false()).where(
            articles.c.key.startswith(BY_DOI) | articles.c.key.startswith(BY_URL)
        )
        return self._database.stream(union_all(met, named))

    def note_dropped(self, key: str) -> None:
        """Record that a user's pipeline dropped the article, so that `reparse` does not add it."""
        row = upsert(self._database.dialect, dropped_articles).values(key=key)
        self._database.change(row.on_conflict_do_nothing())

    def dropped(self) -> Iterator[Any]:
        """Yield (key,) for each article that a user's pipeline dropped, and for each article page left without one."""
        emptied = select(pages.c.key).where(
            pages.c.kind == Kind.ARTICLE, pages.c.state == State.DONE, pages.c.article_key.is_(None)
        )
        return self._database.stream(union_all(select(dropped_articles.c.key), emptied))

    def pages_to_review(self, after_id: int, limit: int) -> list[Any]:
        """Return a batch of the pages for which today's extraction may give another result.

        A row's `was_refused` is true if the page was downloaded but gave no record.
        """
        came = pages.c.status.between(200, 299) | pages.c.rejected.is_not(None)
        refused = pages.c.kind.in_([Kind.ARTICLE, Kind.PAGE]) & pages.c.state.in_(_REFUSED) & came
        read = ((pages.c.kind == Kind.PAGE) | _GAVE_ANOTHER_KEY) & (pages.c.state == State.DONE)
        query = select(*pages.c["id", "url", "article_key", "ended_at"], refused.label("was_refused"))
        return self._database.rows(
            query.where(refused | read, pages.c.id > after_id).order_by(pages.c.id).limit(limit)
        )

    def tie(self, page_id: int, article_key: str, *, requeue: bool) -> None:
        """Link a page to its article. With `requeue` the page is fetched again, so that its links are followed."""
        values: dict[str, Any] = {"article_key": article_key}
        if requeue:
            values |= {"state": State.QUEUED, "strikes": 0}
            values |= dict.fromkeys(("reason", "cause", "rejected", "etag", "last_modified"))
        self._database.change(update(pages).where(pages.c.id == page_id).values(values))


class Seen(NamedTuple):
    """Describes an article that this `reparse` has already met."""

    sequence: int
    """This is the sequence of the newest response that gave the article."""
    original: dict[str, int] | None
    """This has a checksum of each field before the first change. It is None until then, and empty if the article is
    new.
    """


class Refusal(NamedTuple):
    """Names a saved page that gave no record, and says why."""

    url: str
    reason: str


@contextmanager
def open_reparse_state(
    urls: Iterable[Sequence[Any]], dropped: Iterable[Sequence[str]]
) -> Iterator["ReparseState"]:
    """Create the state of one `reparse` from the known URLs of articles and the keys of the dropped ones."""
    with scratch_database(_TABLES) as connection:
        connection.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?, ?)", map(tuple, urls))
        connection.executemany("INSERT OR IGNORE INTO dropped VALUES (?)", map(tuple, dropped))
        yield ReparseState(connection)


class ReparseState:
    """Remembers what one `reparse` has read and changed. It is kept in a temporary database to limit memory."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def _first(self, query: str, *values: Any) -> Any:
        return self._run(query, values).fetchone()

    def keys_met_at(self, url: str) -> list[str]:
        """Return the keys of the stored articles that were found at this URL."""
        return [key for (key,) in self._run("SELECT key FROM urls WHERE url = ?", (url,))]

    def is_only_page(self, url: str, key: str) -> bool:
        """Return whether the article was found at this URL and on no other page."""
        other = self._first("SELECT 1 FROM urls WHERE key = ? AND is_page AND url != ?", key, url)
        return not other and key in self.keys_met_at(url)

    def was_dropped(self, key: str | None) -> bool:
        """Return whether a user's pipeline dropped the article."""
        return bool(self._first("SELECT 1 FROM dropped WHERE key = ?", key))

    def note_response(self, url: str, sequence: int, key: str | None, redirects_to: str | None) -> None:
        """Record which article a URL gave, or where it redirected, unless a newer response is known."""
        self._run(
            "INSERT INTO responses VALUES (?, ?, ?, ?) ON CONFLICT (url) DO UPDATE SET key = excluded.key, "
            "redirects_to = excluded.redirects_to, sequence = excluded.sequence "
            "WHERE excluded.sequence >= sequence",
            (url, sequence, key, redirects_to),
        )

    def article_at(self, url: str, since: int) -> str | None:
        """Return the key of the article that the URL last led to, ignoring responses older than `since`."""
        for _ in range(_MAX_REDIRECTS):
            row = self._first(
                "SELECT key, redirects_to FROM responses WHERE url = ? AND sequence >= ?", url, since
            )
            if not row or not row[1]:
                return str(row[0]) if row and row[0] else None
            url = row[1]
        return None

    def seen(self, key: str) -> Seen | None:
        """Return what is known of the article, or None if no response has given it yet."""
        row = self._first("SELECT sequence, original FROM articles WHERE key = ?", key)
        return Seen(row[0], row[1] and json.loads(row[1])) if row else None

    def note_article(self, key: str, sequence: int) -> None:
        """Record the sequence of the newest response that gave the article."""
        self._run(
            "INSERT INTO articles (key, sequence) VALUES (?, ?) "
            "ON CONFLICT (key) DO UPDATE SET sequence = excluded.sequence",
            (key, sequence),
        )

    def note_change(self, key: str, original: Mapping[str, int], changed: Sequence[str]) -> None:
        """Record the checksums of an article's original fields, and which fields now differ from them."""
        values = (json.dumps(original), " ".join(changed), key)
        self._run("UPDATE articles SET original = ?, changed = ? WHERE key = ?", values)

    def note_refusal(self, page: str, url: str, sequence: int, reason: str, *, is_own: bool) -> None:
        """Record that a response gave no record. `page` is the article's key, if one is known.

        The reason from a stored article's own response (`is_own`) takes precedence over others.
        """
        self._run(
            "INSERT INTO refusals VALUES (?, ?, ?, ?, ?) ON CONFLICT (page) DO UPDATE SET "
            "sequence = excluded.sequence, reason = excluded.reason, is_own = excluded.is_own "
            "WHERE excluded.is_own >= is_own",
            (page, url, sequence, reason, is_own),
        )

    def note_superseded(self, key: str) -> None:
        """Record that an article's own response now gives an article with another key."""
        self._run("INSERT OR IGNORE INTO superseded VALUES (?)", (key,))

    def superseded(self) -> Iterator[str]:
        """Yield the keys of the superseded articles that no other response gives."""
        rows = self._run("SELECT key FROM superseded WHERE key NOT IN (SELECT key FROM articles)")
        return (key for (key,) in rows)

    def outcomes(self) -> Counter[tuple[str, ...] | None]:
        """Count the articles by the fields that changed in them. New articles are counted under None."""
        query = "SELECT original IS '{}', coalesce(changed, ''), count(*) FROM articles GROUP BY 1, 2"
        outcomes: Counter[tuple[str, ...] | None] = Counter()
        for is_new, changed, count in self._run(query):
            outcomes[None if is_new else tuple(changed.split())] += count
        return outcomes

    def refusals(self, *, own: bool) -> Iterator[Refusal]:
        """Yield the pages that gave no record, except those for which a later response gave one."""
        query = (
            "SELECT url, reason FROM refusals AS r WHERE is_own = ? AND NOT EXISTS "
            "(SELECT 1 FROM articles WHERE key = r.page AND sequence >= r.sequence) ORDER BY url"
        )
        return map(Refusal._make, self._run(query, (own,)))
