"""What a journal's repository has listed, record by record, and what became of each."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, exists, func, select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import among, packed, upsert
from moluch_crawler.store.tables import journal_entries as entries
from moluch_crawler.store.tables import pages


class Fate(StrEnum):
    STORED = "stored"
    WANTED = "wanted"
    """Only its header has come."""
    FAILED = "failed"
    UNTITLED = "untitled"
    DELETED = "deleted"


class Listed(NamedTuple):
    identifier: str
    state: str
    reading: int
    """The last reading of a list that held it. A journal's are numbered."""
    datestamp: str | None = None
    url: str | None = None
    page_key: str | None = None
    reason: str | None = None


_ROWS = select(*entries.c[Listed._fields])
_KNOWN = _ROWS.where(entries.c.journal_id == bindparam("journal"), among(entries.c.identifier, "names"))
_AT_PAGES = select(entries.c.page_key, entries.c.state).where(among(entries.c.page_key, "keys"))
_OWED = (Fate.WANTED, Fate.FAILED)


@cache
def _upsert_in(dialect: str) -> Any:
    insert = upsert(dialect, entries)
    changed = {name: insert.excluded[name] for name in Listed._fields[1:]}
    return insert.on_conflict_do_update(index_elements=["journal_id", "identifier"], set_=changed)


class Entries:
    def __init__(self, database: Database, journal_id: int) -> None:
        self._database = database
        self._id = journal_id
        self._ours = entries.c.journal_id == journal_id

    def known(self, identifiers: Sequence[str]) -> dict[str, Listed]:
        with self._database.transaction():
            rows = self._database.quickly(_KNOWN, {"journal": self._id, "names": packed(identifiers)})
            return {row[0]: Listed._make(row) for row in rows}

    def keep(self, listed: Sequence[Listed]) -> None:
        if rows := [each._asdict() | {"journal_id": self._id} for each in listed]:
            with self._database.transaction():
                self._database.quickly(_upsert_in(self._database.dialect), *rows)

    def count_since(self, reading: int) -> int:
        return self._database.count(entries, self._ours, entries.c.reading >= reading)

    def middle_datestamp(self, reading: int) -> str | None:
        """Of those listed since that reading."""
        stamps = select(entries.c.datestamp).where(self._ours, entries.c.reading >= reading)
        half = max(0, self.count_since(reading) - 1) // 2
        middle: str | None = self._database.scalar(stamps.order_by(entries.c.datestamp).offset(half).limit(1))
        return middle

    def wanted(self, limit: int, stamped_after: str | None = None) -> list[Listed]:
        """The oldest first."""
        query = _ROWS.where(self._ours, entries.c.state == Fate.WANTED)
        if stamped_after is not None:
            query = query.where(entries.c.datestamp > stamped_after)
        return list(map(Listed._make, self._database.rows(query.order_by(entries.c.datestamp).limit(limit))))

    def stored_after(self, identifier: str, limit: int) -> list[Listed]:
        query = _ROWS.where(self._ours, entries.c.state == Fate.STORED, entries.c.identifier > identifier)
        return list(map(Listed._make, self._database.rows(query.order_by(entries.c.identifier).limit(limit))))

    def accounted_for(self, page_keys: Sequence[str]) -> set[str]:
        """Those of the pages whose records have come, or are deleted."""
        rows = self._database.rows(_AT_PAGES, keys=packed(page_keys))
        return {key for key, state in rows if state not in _OWED}

    def want_failed_again(self) -> None:
        self._set(entries.c.state == Fate.FAILED, state=Fate.WANTED)

    def drop_unlisted(self, reading: int) -> list[str]:
        """For a repository that keeps no note of what it deletes. Returns the addresses of those that we hold."""
        gone = (entries.c.reading < reading) & (entries.c.state != Fate.DELETED)
        held = select(entries.c.url).where(self._ours, gone, entries.c.url.is_not(None))
        urls = self._database.scalars(held)
        self._set(gone, state=Fate.DELETED)
        return urls

    def tally(self) -> Counter[str]:
        query = select(entries.c.state, func.count()).where(self._ours).group_by(entries.c.state)
        return Counter(dict(self._database.rows(query)))

    def owed(self, crawl_id: int) -> tuple[int, str, str | None]:
        """How many have come by no door; the identifier and the reason of one."""
        has_page = exists().where(pages.c.crawl_id == crawl_id, pages.c.key == entries.c.page_key)
        query = select(func.count().over(), entries.c.identifier, entries.c.reason).where(
            self._ours, entries.c.state.in_(_OWED), ~has_page
        )
        rows = self._database.rows(query.order_by(entries.c.state, entries.c.identifier).limit(1))
        return tuple(rows[0]) if rows else (0, "", None)

    def _set(self, condition: ColumnElement[bool], **values: Any) -> None:
        self._database.change(update(entries).where(self._ours, condition).values(**values))
