"""What a collection remembers about itself."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import upsert
from moluch_crawler.store.tables import facts

FULL_TEXT = "full_text"
SELECTORS = "selectors"
ACCEPTED_DRIFT = "accepted_drift"


def recall(database: Database, name: str) -> Any:
    return database.scalar(select(facts.c.value).where(facts.c.name == name))


def remember(database: Database, name: str, value: Any) -> None:
    remember_all(database, {name: value})


def remember_all(database: Database, values: Mapping[str, Any]) -> None:
    insert = upsert(database.dialect, facts)
    statement = insert.on_conflict_do_update(index_elements=["name"], set_={"value": insert.excluded.value})
    # In one order, so that two workers cannot wait for each other.
    database.change_each(statement, [{"name": name, "value": values[name]} for name in sorted(values)])
