"""The journals of `scrapy crawl journal`. Each has its own state, whatever list it is crawled in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, insert, select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import take_turns, upsert
from moluch_crawler.store.tables import articles, crawls, journal_articles, journals

_BY_ID = select(journals).where(journals.c.id == bindparam("journal"))
_SAVE = update(journals).where(journals.c.id == bindparam("journal"))
_HELD = (
    select(func.count(), func.min(articles.c.year), func.max(articles.c.year))
    .join_from(journal_articles, articles, articles.c.key == journal_articles.c.article_key)
    .where(journal_articles.c.journal_id == bindparam("journal"))
)


@dataclass(slots=True)
class JournalRow:
    id: int
    key: str
    address: str
    set_spec: str | None
    is_finished: bool = True
    door: str | None = None
    expected: int | None = None
    shortfalls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    progress: dict[str, Any] = field(default_factory=dict)
    """Its source's own."""


@dataclass(frozen=True, slots=True)
class JournalStatus:
    address: str
    set_spec: str | None
    door: str | None
    """oai, sitemap or links; several, joined by +, if more than one gave articles."""
    stored: int
    expected: int | None
    """None while nothing says how many it has."""
    first_year: int | None
    last_year: int | None
    is_finished: bool
    shortfalls: list[str]
    notes: list[str]


class Journals:
    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._crawl_id = crawl_id
        self._tie = upsert(database.dialect, journal_articles).on_conflict_do_nothing()

    def find_or_add(self, key: str, address: str, set_spec: str | None) -> JournalRow:
        if found := self._database.rows(select(journals).where(journals.c.key == key)):
            return JournalRow(**found[0]._mapping)
        values = asdict(JournalRow(0, key, address, set_spec))
        del values["id"]
        return JournalRow(
            self._database.scalar(insert(journals).returning(journals.c.id), **values), **values
        )

    def name_in_crawl(self) -> None:
        """The crawl starts from every address that it was ever given."""
        known = self._database.scalars(select(journals.c.address).order_by(journals.c.id))
        self._database.change(update(crawls).where(crawls.c.id == self._crawl_id).values(start_urls=known))

    def take(self, journal_id: int) -> JournalRow:
        """Other workers wait from here to the end of the caller's transaction."""
        with self._database.transaction() as connection:
            take_turns(connection, self._crawl_id)
            return JournalRow(**self._database.rows(_BY_ID, journal=journal_id)[0]._mapping)

    def save(self, row: JournalRow) -> None:
        values = {column.name: getattr(row, column.name) for column in journals.c if column.name != "id"}
        self._database.change(_SAVE, journal=row.id, **values)

    def tie(self, journal_id: int, article_keys: Sequence[str]) -> None:
        if rows := [{"journal_id": journal_id, "article_key": key} for key in article_keys]:
            with self._database.transaction():
                self._database.quickly(self._tie, *rows)


def status_of(database: Database, row: Any) -> JournalStatus:
    stored, first_year, last_year = database.rows(_HELD, journal=row.id)[0]
    return JournalStatus(
        row.address,
        row.set_spec,
        row.door,
        stored,
        row.expected,
        first_year,
        last_year,
        row.is_finished,
        row.shortfalls,
        row.notes,
    )


def statuses(database: Database) -> list[JournalStatus]:
    shown = (column for column in journals.c if column.name != "progress")
    return [status_of(database, row) for row in database.rows(select(*shown).order_by(journals.c.id))]


def of_journals(ids: Sequence[int]) -> ColumnElement[bool]:
    # As literals: a list may be longer than a statement has parameters.
    chosen = journal_articles.c.journal_id.in_(bindparam("journals", list(ids), literal_execute=True))
    return articles.c.key.in_(select(journal_articles.c.article_key).where(chosen))
