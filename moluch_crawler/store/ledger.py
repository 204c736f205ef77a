"""What one `reparse` has seen so far. In a temporary SQLite file, so that memory stays bounded."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from moluch_crawler.store.scratch import scratch_database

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
