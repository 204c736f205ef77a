"""Small values that a crawl keeps about a page, a site or a family of addresses."""

import hashlib
from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, select

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import among, packed
from moluch_crawler.store.facts import remember_all
from moluch_crawler.store.tables import facts

_GET = select(facts.c.name, facts.c.value).where(among(facts.c.name, "names"))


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
        if values:
            remember_all(self._database, {self._name(key): value for key, value in values.items()})

    def clear(self) -> int:
        return self._database.change(delete(facts).where(facts.c.name.startswith(self._prefix)))

    def _name(self, key: str) -> str:
        return self._prefix + hashlib.sha256(key.encode()).hexdigest()[:32]
