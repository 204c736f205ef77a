"""A journal's articles in the order in which they were stored, for the drift alarm."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, false, func, select

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles, is_filled

_FARTHEST = 5_000


def latest(
    database: Database, ours: ColumnElement[bool], fields: tuple[str, ...], is_open: ColumnElement[bool]
) -> list[Any]:
    """Newest first. The column `has_FIELD` says whether that field is filled."""
    filled = [*(is_filled(field).label(f"has_{field}") for field in fields), is_open.label("is_open")]
    query = select(*articles.c["url", "year", "run_id", "disagreements"], *filled).where(ours)
    return database.rows(query.order_by(articles.c.stored_at.desc()).limit(_FARTHEST))


def losses(database: Database, ours: ColumnElement[bool]) -> Iterator[Any]:
    """Articles that were read again, and gave fewer fields than before."""
    query = select(articles.c.url, articles.c.lost_fields).where(ours, articles.c.lost_fields.is_not(None))
    return database.stream(query)


def ever_filled(database: Database, ours: ColumnElement[bool], field: str) -> bool:
    return database.has(articles, ours, is_filled(field))


def from_issue(first: int) -> ColumnElement[bool]:
    return articles.c.issue_number >= first


def of_last_years(database: Database, ours: ColumnElement[bool]) -> ColumnElement[bool]:
    """The newest article's year and the one before, if the journal numbers its pages at all."""
    newest = database.scalar(select(func.max(articles.c.year)).where(ours))
    return articles.c.year >= newest - 1 if newest and ever_filled(database, ours, "pages") else false()
