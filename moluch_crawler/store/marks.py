"""Small values that a `web` crawl keeps about a page, a site or a family of addresses, and its tallies."""

import hashlib
from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, delete, func, select

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import among, packed, upsert
from moluch_crawler.store.tables import State, facts, pages

_GET = select(facts.c.name, facts.c.value).where(among(facts.c.name, "names"))
_STATUS = select(pages.c.status).where(pages.c.id == bindparam("page"))


class Marks:
    def __init__(self, database: Database, crawl_id: int, subject: str) -> None:
        self._database = database
        self._prefix = f"crawl {crawl_id} {subject} "

    def get(self, *keys: str) -> list[Any]:
        """For each key its value, or None."""
        names = list(map(self._name, keys))
        found = {row.name: row.value for row in self._database.rows(_GET, names=packed(names))}
        return list(map(found.get, names))

    def set(self, values: Mapping[str, Any]) -> None:
        if not values:
            return
        insert = upsert(self._database.dialect, facts)
        statement = insert.on_conflict_do_update(
            index_elements=["name"], set_={"value": insert.excluded.value}
        )
        # In one order, so that two workers cannot wait for each other.
        named = sorted((self._name(key), value) for key, value in values.items())
        with self._database.transaction() as connection:
            connection.execute(statement, [{"name": name, "value": value} for name, value in named])

    def clear(self) -> None:
        self._database.change(delete(facts).where(facts.c.name.startswith(self._prefix)))

    def _name(self, key: str) -> str:
        return self._prefix + hashlib.sha256(key.encode()).hexdigest()[:32]


def was_answered_before(database: Database, page_id: int) -> bool:
    return database.scalar(_STATUS, page=page_id) is not None


def skipped_by_reason(database: Database, crawl_id: int) -> list[Any]:
    """Rows of a reason, how many pages were skipped for it, and the address of one."""
    skipped = select(pages.c.reason, func.count(), func.min(pages.c.url)).where(
        pages.c.crawl_id == crawl_id, pages.c.state == State.SKIPPED
    )
    return database.rows(skipped.group_by(pages.c.reason).order_by(pages.c.reason))
