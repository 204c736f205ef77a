"""What a collection remembers about itself."""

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
    statement = upsert(database.dialect, facts).values(name=name, value=value)
    database.change(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))
