"""The journals of `scrapy crawl journal`, with each one's state, OAI-PMH records and pages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, insert, select, update

from moluch_crawler.errors import Cause
from moluch_crawler.store.connection import among, one_of, packed, take_turns, upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import (
    HAS_ENDED,
    LISTED_IN_VAIN,
    State,
    articles,
    crawls,
    journal_articles,
    journals,
    pages,
)
from moluch_crawler.store.tables import journal_entries as entries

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


class RecordState(StrEnum):
    STORED = "stored"
    WANTED = "wanted"
    """Only its header has come."""
    FAILED = "failed"
    UNTITLED = "untitled"
    DELETED = "deleted"


class OaiRecord(NamedTuple):
    identifier: str
    state: str
    reading: int
    """The last reading of a list that held it. A journal's are numbered."""
    datestamp: str | None = None
    url: str | None = None
    page_key: str | None = None
    reason: str | None = None


_ROWS = select(*entries.c[OaiRecord._fields])
_KNOWN = _ROWS.where(entries.c.journal_id == bindparam("journal"), among(entries.c.identifier, "names"))
_AT_PAGES = select(entries.c.page_key, entries.c.state).where(among(entries.c.page_key, "keys"))
_OWED = (RecordState.WANTED, RecordState.FAILED)


@cache
def _upsert_in(dialect: str) -> Any:
    insert = upsert(dialect, entries)
    changed = {name: insert.excluded[name] for name in OaiRecord._fields[1:]}
    return insert.on_conflict_do_update(index_elements=["journal_id", "identifier"], set_=changed)


class OaiRecords:
    def __init__(self, database: Database, journal_id: int) -> None:
        self._database = database
        self._id = journal_id
        self._ours = entries.c.journal_id == journal_id

    def known(self, identifiers: Sequence[str]) -> dict[str, OaiRecord]:
        with self._database.transaction():
            rows = self._database.quickly(_KNOWN, {"journal": self._id, "names": packed(identifiers)})
            return {row[0]: OaiRecord._make(row) for row in rows}

    def keep(self, listed: Sequence[OaiRecord]) -> None:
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

    def wanted(self, limit: int, stamped_after: str | None = None) -> list[OaiRecord]:
        """The oldest first."""
        query = _ROWS.where(self._ours, entries.c.state == RecordState.WANTED)
        if stamped_after is not None:
            query = query.where(entries.c.datestamp > stamped_after)
        return list(
            map(OaiRecord._make, self._database.rows(query.order_by(entries.c.datestamp).limit(limit)))
        )

    def stored_after(self, identifier: str, limit: int) -> list[OaiRecord]:
        query = _ROWS.where(
            self._ours, entries.c.state == RecordState.STORED, entries.c.identifier > identifier
        )
        return list(
            map(OaiRecord._make, self._database.rows(query.order_by(entries.c.identifier).limit(limit)))
        )

    def accounted_for(self, page_keys: Sequence[str]) -> set[str]:
        """Those of the pages whose records have come, or are deleted."""
        rows = self._database.rows(_AT_PAGES, keys=packed(page_keys))
        return {key for key, state in rows if state not in _OWED}

    def want_failed_again(self) -> None:
        self._set(entries.c.state == RecordState.FAILED, state=RecordState.WANTED)

    def drop_unlisted(self, reading: int) -> list[str]:
        """For a repository that keeps no note of what it deletes. Returns the addresses of those that we hold."""
        gone = (entries.c.reading < reading) & (entries.c.state != RecordState.DELETED)
        held = select(entries.c.url).where(self._ours, gone, entries.c.url.is_not(None))
        urls = self._database.scalars(held)
        self._set(gone, state=RecordState.DELETED)
        return urls

    def count_by_state(self) -> Counter[str]:
        query = select(entries.c.state, func.count()).where(self._ours).group_by(entries.c.state)
        return Counter(dict(self._database.rows(query)))

    def pending(self, crawl_id: int) -> tuple[int, str, str | None]:
        """How many have come by no door; the identifier and the reason of one."""
        has_page = exists().where(pages.c.crawl_id == crawl_id, pages.c.key == entries.c.page_key)
        query = select(func.count().over(), entries.c.identifier, entries.c.reason).where(
            self._ours, entries.c.state.in_(_OWED), ~has_page
        )
        rows = self._database.rows(query.order_by(entries.c.state, entries.c.identifier).limit(1))
        return tuple(rows[0]) if rows else (0, "", None)

    def _set(self, condition: ColumnElement[bool], **values: Any) -> None:
        self._database.change(update(entries).where(self._ours, condition).values(**values))


class JournalPages:
    def __init__(self, database: Database, crawl_id: int, journal_id: int) -> None:
        self._in_crawl = pages.c.crawl_id == crawl_id
        self._database = database
        self._ours = pages.c.journal_id == journal_id

    def has(self, *states: State) -> bool:
        return self._database.has(pages, self._ours, pages.c.state.in_(states))

    def forget(self, prefix: str = "") -> None:
        """Those whose keys begin so."""
        self._database.change(
            delete(pages).where(self._ours, pages.c.key.startswith(prefix, autoescape=True))
        )

    def forget_lost(self) -> None:
        """Pages that were promised and not found. What promised them is asked again, and may do so no more."""
        lost = self._ours & LISTED_IN_VAIN
        promising = self._database.scalars(select(pages.c.listing).where(lost).distinct())
        self._database.change(delete(pages).where(lost))
        self.requeue([key for key in promising if key])

    def try_again(self) -> None:
        unread = pages.c.state.in_([State.FAILED, State.GIVEN_UP, State.DISALLOWED])
        passed_over = pages.c.listed & (pages.c.state == State.SKIPPED)
        again = update(pages).where(self._ours, unread | passed_over)
        self._database.change(again.values(state=State.QUEUED, strikes=0))

    def requeue(self, keys: Sequence[str]) -> None:
        self._set_ended(keys, state=State.QUEUED)

    def mark_expected(self, keys: Sequence[str]) -> None:
        self._set_ended(keys, listed=True)

    def fail(self, keys: Sequence[str], reason: str | None = None) -> None:
        """With no reason, each keeps its own."""
        why = {"reason": reason, "cause": Cause.NO_CONTENT} if reason else {}
        self._set_ended(keys, state=State.FAILED, listed=True, **why)

    def of_one_article(self, keys: Sequence[str]) -> set[str]:
        """Those of the pages that are articles. One that holds several has a `cause` that says so."""
        is_article = pages.c.article_key.is_not(None) & pages.c.cause.is_(None)
        query = select(pages.c.key).where(self._in_crawl, one_of(pages.c.key, keys), is_article)
        return set(self._database.scalars(query)) if keys else set()

    def rows(self, but_not: str) -> Iterator[Any]:
        """Less those whose keys begin so."""
        shown = pages.c["key", "url", "state", "listed", "article_key", "listing", "reason", "cause"]
        query = select(*shown).where(self._ours, ~pages.c.key.startswith(but_not, autoescape=True))
        last = 0
        # In batches, and not as a stream: the caller's transaction must see its own changes.
        batch = query.add_columns(pages.c.id).order_by(pages.c.id).limit(10_000)
        while found := self._database.rows(batch.where(pages.c.id > last)):
            yield from found
            last = found[-1].id

    def _set_ended(self, keys: Sequence[str], **values: Any) -> None:
        if keys:
            ended = update(pages).where(self._in_crawl, HAS_ENDED, one_of(pages.c.key, keys))
            self._database.change(ended.values(**values))


def journals_table(journals: Sequence[JournalStatus]) -> list[str]:
    cells = [("strategy", "stored", "expected", "years", "journal"), *map(_cells, journals)]
    door, stored, expected, years = (max(len(row[at]) for row in cells) for at in range(4))
    header, *rows = (
        f"  {row[0]:<{door}}  {row[1]:>{stored}}  {row[2]:>{expected}}  {row[3]:<{years}}  {row[4]}"
        for row in cells
    )
    lines = [header]
    for row, journal in zip(rows, journals, strict=True):
        lines += [row + ("" if journal.is_finished else "  (unfinished)")]
        lines += [f"    short: {each}" for each in journal.shortfalls]
        lines += [f"    {each}" for each in journal.notes]
    return lines


def _cells(journal: JournalStatus) -> tuple[str, ...]:
    years = "–".join(map(str, dict.fromkeys(filter(None, (journal.first_year, journal.last_year)))))
    expected = "?" if journal.expected is None else f"{journal.expected:,}"
    name = journal.address + (f" , set {journal.set_spec}" if journal.set_spec else "")
    return journal.door or "none", f"{journal.stored:,}", expected, years or "-", name
