"""Carries the hosts' turns and pauses from one scratch database to the next."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import insert, select

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import hosts


def read_pace(database: Database) -> list[dict[str, Any]]:
    return [row._asdict() for row in database.rows(select(hosts))]


def write_pace(database: Database, rows: Sequence[dict[str, Any]]) -> None:
    database.change_each(insert(hosts), rows)
