"""Stores the journals of `scrapy crawl journal`, with each one's progress, OAI-PMH records and pages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, insert, select, update

from moluch_crawler.errors import Cause
from moluch_crawler.extraction.oai.additions import Addition
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.store.connection import among, one_of, packed, take_turns, upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import (
    HAS_ENDED,
    LISTED_BUT_MISSING,
    State,
    articles,
    crawls,
    journal_articles,
    journals,
    oai_additions,
    pages,
)
from moluch_crawler.store.tables import journal_entries as entries

_BATCH = 1_000
_BY_ID = select(journals).where(journals.c.id == bindparam("journal"))
_SAVE = update(journals).where(journals.c.id == bindparam("journal"))
_COUNT_AND_YEARS = (
    select(func.count(), func.min(articles.c.year), func.max(articles.c.year))
    .join_from(journal_articles, articles, articles.c.key == journal_articles.c.article_key)
    .where(journal_articles.c.journal_id == bindparam("journal"))
)

_ADDITIONS = select(oai_additions).where(among(oai_additions.c.key, "keys"))
_AT_PAGES = select(entries.c.page_key, entries.c.state).where(among(entries.c.page_key, "keys"))


@dataclass(slots=True)
class JournalRow:
    """Holds a row of `journals`. `address` is the journal's URL, and `door` names the strategies that gave
    articles.
    """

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
    """This is the spider's `JournalProgress` as JSON."""


@dataclass(frozen=True, slots=True)
class JournalStatus:
    """Describes one journal for `status` and the summary of a run."""

    address: str
    set_spec: str | None
    door: str | None
    """This is the strategy that gave articles: oai, sitemap or links, or several of them joined by +."""
    stored: int
    expected: int | None
    """This is None while nothing says how many articles the journal has."""
    first_year: int | None
    last_year: int | None
    is_finished: bool
    shortfalls: list[str]
    notes: list[str]


class Journals:
    """Reads and writes the rows of `journals`, and records which articles belong to each."""

    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._crawl_id = crawl_id
        self._add_article = upsert(database.dialect, journal_articles).on_conflict_do_nothing()

    def find_or_add(self, key: str, address: str, set_spec: str | None) -> JournalRow:
        """Return the journal with this key, adding it if it is new."""
        if found := self._database.rows(select(journals).where(journals.c.key == key)):
            return JournalRow(**found[0]._mapping)
        values = asdict(JournalRow(0, key, address, set_spec))
        del values["id"]
        return JournalRow(
            self._database.scalar(insert(journals).returning(journals.c.id), **values), **values
        )

    def save_start_urls(self) -> None:
        """Set the crawl's start URLs to the URLs of all known journals."""
        known = self._database.scalars(select(journals.c.address).order_by(journals.c.id))
        self._database.change(update(crawls).where(crawls.c.id == self._crawl_id).values(start_urls=known))

    def get(self, journal_id: int) -> JournalRow:
        """Return a journal's row for reading."""
        return JournalRow(**self._database.rows(_BY_ID, journal=journal_id)[0]._mapping)

    def take(self, journal_id: int) -> JournalRow:
        """Return a journal's row for changing. Other workers wait until the caller's transaction ends."""
        with self._database.transaction() as connection:
            take_turns(connection, self._crawl_id)
            return self.get(journal_id)

    def save(self, row: JournalRow) -> None:
        """Store the changes to a journal's row."""
        values = {column.name: getattr(row, column.name) for column in journals.c if column.name != "id"}
        self._database.change(_SAVE, journal=row.id, **values)

    def add_articles(self, journal_id: int, article_keys: Sequence[str]) -> None:
        """Record that these articles belong to the journal."""
        if rows := [{"journal_id": journal_id, "article_key": key} for key in article_keys]:
            with self._database.transaction():
                self._database.execute_prepared(self._add_article, *rows)


def journal_status(database: Database, row: Any) -> JournalStatus:
    """Return the status of the journal in this row, with the number and the years of its stored articles."""
    stored, first_year, last_year = database.rows(_COUNT_AND_YEARS, journal=row.id)[0]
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
    """Return the status of every journal, in the order in which they were added."""
    shown = (column for column in journals.c if column.name != "progress")
    return [journal_status(database, row) for row in database.rows(select(*shown).order_by(journals.c.id))]


def progresses(database: Database) -> list[Any]:
    """Return the id and the `progress` of every journal."""
    return database.rows(select(journals.c.id, journals.c.progress))


def of_journals(ids: Sequence[int]) -> ColumnElement[bool]:
    """Select the articles of these journals."""
    # The ids are literals, because there may be more of them than a statement can have parameters.
    chosen = journal_articles.c.journal_id.in_(bindparam("journals", list(ids), literal_execute=True))
    return articles.c.key.in_(select(journal_articles.c.article_key).where(chosen))


class RecordState(StrEnum):
    """Says what became of a record that an OAI-PMH repository lists."""

    STORED = "stored"
    WANTED = "wanted"
    """Only its header has come."""
    FAILED = "failed"
    UNTITLED = "untitled"
    DELETED = "deleted"
    UNLISTED = "unlisted"
    """A complete list no longer has it, not even as deleted."""


class OaiRecord(NamedTuple):
    """Holds what is known of one record in a repository's list."""

    identifier: str
    state: str
    reading: int
    """Each pass over a journal's list has a number. This is the last one that included the record."""
    datestamp: str | None = None
    url: str | None = None
    page_key: str | None = None
    reason: str | None = None


_ROWS = select(*entries.c[OaiRecord._fields])
_KNOWN = _ROWS.where(entries.c.journal_id == bindparam("journal"), among(entries.c.identifier, "names"))
_PENDING = (RecordState.WANTED, RecordState.FAILED)


@cache
def _upsert_in(dialect: str) -> Any:
    insert = upsert(dialect, entries)
    changed = {name: insert.excluded[name] for name in OaiRecord._fields[1:]}
    return insert.on_conflict_do_update(index_elements=["journal_id", "identifier"], set_=changed)


class OaiRecords:
    """Reads and writes the OAI-PMH records that one journal's repository has listed."""

    def __init__(self, database: Database, journal_id: int) -> None:
        self._database = database
        self._id = journal_id
        self._ours = entries.c.journal_id == journal_id

    def known(self, identifiers: Sequence[str]) -> dict[str, OaiRecord]:
        """Return those of the records that are already stored, by identifier."""
        with self._database.transaction():
            rows = self._database.execute_prepared(
                _KNOWN, {"journal": self._id, "names": packed(identifiers)}
            )
            return {row[0]: OaiRecord._make(row) for row in rows}

    def keep(self, listed: Sequence[OaiRecord]) -> None:
        """Add the records, or replace those with the same identifiers."""
        if rows := [each._asdict() | {"journal_id": self._id} for each in listed]:
            with self._database.transaction():
                self._database.execute_prepared(_upsert_in(self._database.dialect), *rows)

    def count_since(self, reading: int) -> int:
        """Count the records that were listed in this reading or a later one."""
        return self._database.count(entries, self._ours, entries.c.reading >= reading)

    def middle_datestamp(self, reading: int) -> str | None:
        """Return the median datestamp of the records that were listed in this reading or a later one."""
        stamps = select(entries.c.datestamp).where(self._ours, entries.c.reading >= reading)
        half = max(0, self.count_since(reading) - 1) // 2
        middle: str | None = self._database.scalar(stamps.order_by(entries.c.datestamp).offset(half).limit(1))
        return middle

    def wanted(self, limit: int, stamped_after: str | None = None) -> list[OaiRecord]:
        """Return the records of which only the header has come, oldest first."""
        query = _ROWS.where(self._ours, entries.c.state == RecordState.WANTED)
        if stamped_after is not None:
            query = query.where(entries.c.datestamp > stamped_after)
        return list(
            map(OaiRecord._make, self._database.rows(query.order_by(entries.c.datestamp).limit(limit)))
        )

    def stored_after(self, identifier: str, limit: int) -> list[OaiRecord]:
        """Return the stored records that follow this identifier, in order."""
        query = _ROWS.where(
            self._ours, entries.c.state == RecordState.STORED, entries.c.identifier > identifier
        )
        return list(
            map(OaiRecord._make, self._database.rows(query.order_by(entries.c.identifier).limit(limit)))
        )

    def accounted_for(self, page_keys: Sequence[str]) -> set[str]:
        """Return the keys of those pages whose records have been received or deleted."""
        rows = self._database.rows(_AT_PAGES, keys=packed(page_keys))
        return {key for key, state in rows if state not in _PENDING}

    def received(self, page_keys: Sequence[str]) -> set[str]:
        """Return the keys of those pages whose records have been received, and are still live."""
        rows = self._database.rows(_AT_PAGES, keys=packed(page_keys))
        return {key for key, state in rows if state in (RecordState.STORED, RecordState.UNTITLED)}

    def want_failed_again(self) -> None:
        """Mark the records that failed as wanted, so that they are requested again."""
        self._set(entries.c.state == RecordState.FAILED, state=RecordState.WANTED)

    def mark_unlisted(self, reading: int) -> None:
        """Mark the records that were last listed before this reading, with which a complete list began."""
        self._set(entries.c.reading < reading, state=RecordState.UNLISTED)

    def gone(self, *states: RecordState) -> tuple[int, str | None]:
        """Count the stored records that are now in these states and live under no identifier. Add the URL of one."""
        live = select(entries.c.url).where(self._ours, entries.c.state == RecordState.STORED)
        gone = select(entries.c.url).where(self._ours, entries.c.state.in_(states))
        urls = gone.except_(live).subquery()
        count, url = self._database.rows(select(func.count(urls.c.url), func.min(urls.c.url)))[0]
        return count, url

    def count_by_state(self) -> Counter[str]:
        query = select(entries.c.state, func.count()).where(self._ours).group_by(entries.c.state)
        return Counter(dict(self._database.rows(query)))

    def pending(self, crawl_id: int) -> tuple[int, str, str | None]:
        """Count the records that came neither by OAI-PMH nor as a page, and add the identifier and the reason of
        one.
        """
        has_page = exists().where(pages.c.crawl_id == crawl_id, pages.c.key == entries.c.page_key)
        query = select(func.count().over(), entries.c.identifier, entries.c.reason).where(
            self._ours, entries.c.state.in_(_PENDING), ~has_page
        )
        rows = self._database.rows(query.order_by(entries.c.state, entries.c.identifier).limit(1))
        return tuple(rows[0]) if rows else (0, "", None)

    def _set(self, condition: ColumnElement[bool], **values: Any) -> None:
        self._database.change(update(entries).where(self._ours, condition).values(**values))


class Additions:
    """Keeps what an OAI-PMH endpoint says of its records in other responses than those with their Dublin Core."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(self, additions: Mapping[str, Addition]) -> None:
        """Add them, or replace those with the same keys."""
        if rows := [{"key": key, "value": value} for key, value in additions.items()]:
            add = upsert(self._database.dialect, oai_additions)
            replacing = add.on_conflict_do_update(
                index_elements=["key"], set_={"value": add.excluded["value"]}
            )
            self._database.change_each(replacing, rows)

    def of(self, extractions: Iterable[Extraction]) -> dict[str, Addition]:
        """Return the additions to these records, by key."""
        keys = list({key for each in extractions for key in each.addition_keys})
        return dict(self._database.rows(_ADDITIONS, keys=packed(keys))) if keys else {}


class PageRow(NamedTuple):
    """Holds what the checks need to know of one of a journal's pages."""

    id: int
    key: str
    url: str
    state: str
    listed: bool
    article_key: str | None
    listing: str | None
    alias_of: str | None
    reason: str | None
    cause: Cause | None


class JournalPages:
    """Reads and changes the rows of `pages` that belong to one journal."""

    def __init__(self, database: Database, crawl_id: int, journal_id: int) -> None:
        self._in_crawl = pages.c.crawl_id == crawl_id
        self._database = database
        self._ours = pages.c.journal_id == journal_id

    def has(self, *states: State) -> bool:
        """Return whether any of the journal's pages is in one of these states."""
        return self._database.has(pages, self._ours, pages.c.state.in_(states))

    def forget(self, prefix: str = "") -> None:
        """Delete the pages whose keys start with the prefix."""
        self._database.change(
            delete(pages).where(self._ours, pages.c.key.startswith(prefix, autoescape=True))
        )

    def forget_lost(self) -> None:
        """Delete the expected pages that were not found, and requeue their listings, which may no longer link to
        them.
        """
        lost = self._ours & LISTED_BUT_MISSING
        their_listings = self._database.scalars(select(pages.c.listing).where(lost).distinct())
        self._database.change(delete(pages).where(lost))
        self._set_ended(
            [key for key in their_listings if key], state=State.QUEUED, etag=None, last_modified=None
        )

    def forget_missing(self, keys: Sequence[str]) -> None:
        """Delete those of the pages that the site does not have."""
        self._database.change(
            delete(pages).where(self._ours, pages.c.state == State.MISSING, one_of(pages.c.key, keys))
        )

    def try_again(self) -> None:
        """Requeue the pages that failed or were disallowed, and the expected pages that were skipped."""
        unread = pages.c.state.in_([State.FAILED, State.GIVEN_UP, State.DISALLOWED])
        passed_over = pages.c.listed & (pages.c.state == State.SKIPPED)
        again = update(pages).where(self._ours, unread | passed_over)
        self._database.change(again.values(state=State.QUEUED, strikes=0))

    def requeue(self, keys: Sequence[str]) -> None:
        """Requeue those of the pages that have ended."""
        self._set_ended(keys, state=State.QUEUED)

    def requeue_stale(self, keys: Sequence[str], ended_before: int) -> None:
        """Requeue those of the pages that were read, and not since that tick."""
        is_stale = (pages.c.state == State.DONE) & (pages.c.ended_at < ended_before)
        if keys:
            again = update(pages).where(self._in_crawl, is_stale, one_of(pages.c.key, keys))
            self._database.change(again.values(state=State.QUEUED))

    def requeue_read(self, key: str) -> bool:
        """Requeue the page unless it has failed, and return whether it is queued."""
        read = update(pages).where(
            self._in_crawl, pages.c.key == key, pages.c.state.in_([State.DONE, State.QUEUED])
        )
        return bool(self._database.change(read.values(state=State.QUEUED)))

    def mark_expected(self, keys: Sequence[str]) -> None:
        """Mark those of the pages that have ended as expected, so that a failure counts as a missing article."""
        self._set_ended(keys, listed=True)

    def fail(self, keys: Sequence[str], reason: str | None = None) -> None:
        """Mark those of the pages that have ended as expected and failed. With no reason, each keeps its own."""
        why = {"reason": reason, "cause": Cause.NO_CONTENT} if reason else {}
        self._set_ended(keys, state=State.FAILED, listed=True, etag=None, last_modified=None, **why)

    def replace_article(self, old: str, new: str | None) -> None:
        """Make the pages and the journals of one article refer to another, which has taken its place."""
        self._database.change(
            update(pages).where(self._ours, pages.c.article_key == old).values(article_key=new)
        )
        self._database.change(delete(journal_articles).where(journal_articles.c.article_key == old))

    def rows(self, but_not: str) -> Iterator[PageRow]:
        """Yield the journal's pages, except those whose keys start with `but_not`."""
        is_wanted = self._ours & ~pages.c.key.startswith(but_not, autoescape=True)
        batches = self._database.batches(select(*pages.c[PageRow._fields]).where(is_wanted), _BATCH)
        return map(PageRow._make, chain.from_iterable(batches))

    def _set_ended(self, keys: Sequence[str], **values: Any) -> None:
        if keys:
            ended = update(pages).where(self._in_crawl, HAS_ENDED, one_of(pages.c.key, keys))
            self._database.change(ended.values(**values))


def journals_table(journals: Sequence[JournalStatus]) -> list[str]:
    """Return the lines of a table of journals, with each one's missing articles and notes under its row."""
    cells = [("strategy", "stored", "expected", "years", "journal"), *map(_cells, journals)]
    strategy, stored, expected, years = (max(len(row[at]) for row in cells) for at in range(4))
    header, *rows = (
        f"  {row[0]:<{strategy}}  {row[1]:>{stored}}  {row[2]:>{expected}}  {row[3]:<{years}}  {row[4]}"
        for row in cells
    )
    lines = [header]
    for row, journal in zip(rows, journals, strict=True):
        lines += [row + ("" if journal.is_finished else "  (unfinished)")]
        lines += [f"    Problem: {each}" for each in journal.shortfalls]
        lines += [f"    {each}" for each in journal.notes]
    return lines


def _cells(journal: JournalStatus) -> tuple[str, ...]:
    years = "–".join(map(str, dict.fromkeys(filter(None, (journal.first_year, journal.last_year)))))
    expected = "?" if journal.expected is None else f"{journal.expected:,}"
    name = journal.address + (f" , set {journal.set_spec}" if journal.set_spec else "")
    return journal.door or "none", f"{journal.stored:,}", expected, years or "-", name
