"""What filters ask of each article, in a table narrow enough to be read whole."""

import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, insert, select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles, labels
from moluch_crawler.values.clock import tick_at

_ADD = insert(labels)
_ID_OF_KEY = select(articles.c.id).where(articles.c.key == bindparam("key")).scalar_subquery()


def _type_of(record: Mapping[str, Any]) -> str | None:
    """A user's own `type` may be any value. Those of a list stand one a line."""
    value = record.get("type")
    lines = (" ".join(str(each).split()) for each in (value if isinstance(value, list) else [value]) if each)
    return "\n".join(lines).replace("\0", "").encode(errors="replace").decode() or None


def add(database: Database, article_id: int, record: Mapping[str, Any], *, is_replayed: bool) -> None:
    """What `reparse` finds in a saved page is as old as the page."""
    # Users compare this with dates, so it is the clock's time and no tick.
    at = time.time_ns() // 1000
    if is_replayed:
        at = min(at, tick_at(record.get("fetched_at")) or at)
    database.quickly(_ADD, {"id": article_id, "first_stored_at": at, **_of(record)})


def correct(database: Database, article_id: int, record: Mapping[str, Any]) -> None:
    database.change(update(labels).where(labels.c.id == article_id).values(_of(record)))


def drop(database: Database, article_id: ColumnElement[int]) -> None:
    database.change(delete(labels).where(labels.c.id == article_id))


def first_stored(database: Database, key: str) -> int | None:
    at: int | None = database.scalar(
        select(labels.c.first_stored_at).where(labels.c.id == _ID_OF_KEY), key=key
    )
    return at


def backdate(database: Database, key: str, at: int | None) -> None:
    """An article that takes another's place is no newer than that was."""
    if at is not None:
        is_later = (labels.c.id == _ID_OF_KEY) & (labels.c.first_stored_at > at)
        database.change(update(labels).where(is_later).values(first_stored_at=at), key=key)


def _of(record: Mapping[str, Any]) -> dict[str, Any]:
    return {"journal": record.get("journal"), "type": _type_of(record)}
