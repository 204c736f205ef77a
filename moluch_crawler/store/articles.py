"""Stores articles, reads them back as records, and builds the conditions that select among them."""

import re
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from itertools import filterfalse, islice, tee
from typing import Any, cast

from sqlalchemy import (
    ColumnElement,
    Connection,
    Insert,
    Select,
    bindparam,
    delete,
    false,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from moluch_crawler.record import (
    ALL_FIELDS,
    FIELDS,
    LATER_FIELDS,
    LIST_FIELDS,
    NO_PROVENANCE,
    WORK_TYPES,
    Provenance,
    Record,
    blank,
)
from moluch_crawler.store.claims import Identity, identify
from moluch_crawler.store.connection import one_of, upsert
from moluch_crawler.store.crawls import FULL_TEXT, load_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.identity import resolve_identity
from moluch_crawler.store.lists import Lists
from moluch_crawler.store.search.index import drop_text, index_articles, put_text, unindex_article
from moluch_crawler.store.tables import articles, is_filled, items, labels, pages, runs
from moluch_crawler.utils.keys import BY_URL, is_entry_key, is_site_id, url_key
from moluch_crawler.utils.urls import is_superseded_by, spellings
from moluch_crawler.utils.values import Ranges, as_read_back, json_line, tick, tick_at

RECORD_COLUMNS = (*(articles.c[name] for name in ALL_FIELDS), articles.c.extra)
UPDATE_BY_KEY = update(articles).where(articles.c.key == bindparam("of_key"))

_BATCH = 200
_KNOWN_FIELDS = frozenset(ALL_FIELDS)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_DAY_OF_ACCESS = re.compile(r"\W*дата обращения\W*[\w. ]*\W*$", re.I)
_EXISTS = select(articles.c.id).where(articles.c.key == bindparam("key"))
_BY_KEY = select(*RECORD_COLUMNS, *articles.c["lost_fields", "claimed_key", "edited_fields"]).where(
    articles.c.key == bindparam("key")
)
_COPIES = select(articles.c.key, articles.c.authors).where(
    (articles.c.key == bindparam("canonical")) | (articles.c.claimed_key == bindparam("canonical")),
    articles.c.key != bindparam("key"),
    articles.c.title == bindparam("title"),
)
_REPLACE = UPDATE_BY_KEY.returning(articles.c.id)

_ADD_LABELS = insert(labels)
_SET_LABELS = update(labels).where(labels.c.id == bindparam("of_id"))
_ID_OF_KEY = _EXISTS.scalar_subquery()
_MAX_LATEST = 5_000


class Saved(Enum):
    """Says what `Articles.save` did with a record."""

    NEW = auto()
    REPLACED = auto()
    SAME = auto()


@dataclass(frozen=True, slots=True)
class Stored:
    """Holds a stored record, with the columns that decide how a new version is treated."""

    record: Record
    lost_fields: Sequence[str]
    claimed_key: str | None = None
    edited_fields: Sequence[str] = ()

    def is_corrected_by(self, new: Record, identity: Identity) -> bool:
        """Return whether `new` should replace this record. An OAI-PMH record may do so even from a new URL."""
        if identity.entry_key and identity.entry_key == self.claimed_key:
            return _comparable(new) != _comparable(self.record)
        return is_correction(identity.key, new, self.record)

    def fields_lost_in(self, new: Record, *, is_replayed: bool) -> list[str]:
        """Return the fields that the article once had and that `new` lacks.

        A field that `reparse` empties is not counted, because then the extraction has changed and not the site.
        """
        had = {*self.lost_fields, *(() if is_replayed else filter(self.record.get, FIELDS))}
        return [name for name in FIELDS if name in had and not new.get(name)]


def complete(item: Mapping[str, Any]) -> Record:
    """Return the item as it will be read back: the record's fields in order, and then those that a user added."""
    names = FIELDS if item.get("references") is None else ALL_FIELDS
    record = {name: item[name] if name in item else blank(name) for name in names}
    for name in (*_unfit_fields(record), *_added_fields(item)):
        record[name] = as_read_back(item[name])
    return cast(Record, record)


def is_correction(key: str, new: Record, old: Record) -> bool:
    """Return whether `new` corrects `old`. A copy on another page, such as one with the same DOI, does not."""
    return new != old and is_same_page(key, new, old) and _comparable(new) != _comparable(old)


def _comparable(record: Record) -> bytes:
    """Serialise a record for comparison, without the parts that change each time that the page is served."""
    citation = _DAY_OF_ACCESS.sub("", record.get("citation") or "")
    return json_line({**record, "fetched_at": None, "citation": citation})


def is_same_page(key: str, new: Record, old: Record) -> bool:
    """Return whether two records with this key were read from the same page."""
    return is_site_id(key) or url_key(new["url"]) == url_key(old["url"])


def line_crc(record: Record) -> int:
    """Return the CRC-32 of the record's line in articles.jsonl."""
    return zlib.crc32(json_line(record))


def record_of(row: Any) -> Record:
    """Return the record in a row that starts with `RECORD_COLUMNS`."""
    record = dict(zip(ALL_FIELDS, row, strict=False))
    if record["references"] is None:
        del record["text"], record["references"]
    record.update(row[len(ALL_FIELDS)] or ())
    return cast(Record, record)


class Articles:
    """Reads and writes the `articles` table, and keeps `labels` and the search indexes in step with it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._insert: Insert = upsert(database.dialect, articles).on_conflict_do_nothing()
        if database.dialect != "sqlite":
            # SQLite tells the id with no RETURNING, for which it would build a temporary table each time.
            self._insert = self._insert.returning(articles.c.id)
        self._unindexed: dict[int, Record] = {}
        self._is_in_batch = False

    def batch(self) -> AbstractContextManager[Connection]:
        """Open a transaction, or join the open batch. The articles that it saves are indexed together at its end.

        SQLite writes its search index out whenever another table is changed, which costs more than the rest of saving.
        """
        return self._database.transaction() if self._is_in_batch else self._begin_batch()

    @contextmanager
    def _begin_batch(self) -> Iterator[Connection]:
        self._is_in_batch = True
        try:
            with self._database.transaction() as connection:
                yield connection
                index_articles(self._database, self._unindexed)
        finally:
            self._unindexed, self._is_in_batch = {}, False

    def get(self, key: str) -> Stored | None:
        """Return the article with this key, or None."""
        with self._database.transaction():
            if not self._database.execute_prepared(_EXISTS, {"key": key}).fetchall():
                return None
            [row] = self._database.rows(_BY_KEY, key=key)
        return Stored(record_of(row), row.lost_fields or (), row.claimed_key, row.edited_fields or ())

    def identify(self, record: Mapping[str, Any], provenance: Provenance = NO_PROVENANCE) -> Identity:
        """Return the identity of the stored article that the record is, or else the best one that is free."""
        return resolve_identity(self._database, identify(record, provenance), record)

    def save(
        self,
        record: Record,
        identity: Identity,
        run_id: int | None = None,
        provenance: Provenance = NO_PROVENANCE,
        line: bytes | None = None,
    ) -> Saved:
        """Add or correct the article, and index it for search. `record` must come from `complete`.

        `line` is the record's `json_line`, if the caller needs that too.
        """
        values = _values(identity, record, provenance)
        values["line_crc"] = zlib.crc32(line or json_line(record))
        with self.batch() as connection:
            copy = self._find_copy(identity.key, record, values["claimed_key"])
            if copy and (provenance.claimed_url or is_superseded_by(identity.key, copy)):
                return Saved.SAME
            copy_stored_at = self.first_stored(copy) if copy else None
            if copy:
                self.hand_over(copy, identity.key)
                self.remove(copy)
            new = values | {"key": identity.key, "run_id": run_id}
            if (cursor := self._database.execute_prepared(self._insert, new)).rowcount:
                article_id = cursor.fetchone()[0] if cursor.description else cursor.lastrowid
                self._unindexed[article_id] = record
                put_text(connection, article_id, record.get("text"))
                self._add_labels(article_id, record, is_replayed=run_id is None)
                self.backdate(identity.key, copy_stored_at)
                return Saved.REPLACED if copy else Saved.NEW
            old = self.get(identity.key)
            if not old or not old.is_corrected_by(record, identity):
                return Saved.SAME
            values["lost_fields"] = old.fields_lost_in(record, is_replayed=run_id is None) or None
            if is_entry_key(old.claimed_key) and not identity.entry_key:
                values["claimed_key"] = old.claimed_key
            [[article_id]] = self._database.execute_prepared(
                _REPLACE, values | {"of_key": identity.key}
            ).fetchall()
            self._unindexed[article_id] = record
            self._database.execute_prepared(_SET_LABELS, {"of_id": article_id, **_labels_of(record)})
            if record.get("text") != old.record.get("text"):
                drop_text(connection, article_id)
                put_text(connection, article_id, record.get("text"))
            return Saved.REPLACED

    def first_stored(self, key: str) -> int | None:
        """Return when the article was first stored, in microseconds since 1970."""
        query = select(labels.c.first_stored_at).where(labels.c.id == _ID_OF_KEY)
        first_stored: int | None = self._database.scalar(query, key=key)
        return first_stored

    def backdate(self, key: str, first_stored: int | None) -> None:
        """Move an article's time of first storing back to that of the article that it replaces."""
        if first_stored is not None:
            is_later = (labels.c.id == _ID_OF_KEY) & (labels.c.first_stored_at > first_stored)
            self._database.change(
                update(labels).where(is_later).values(first_stored_at=first_stored), key=key
            )

    def hand_over(self, old_key: str, new_key: str) -> None:
        """Give the user's decisions and notes on an article to the one that replaces it under another key."""
        Lists(self._database).hand_over(old_key, new_key)

    def supersede(self, key: str, successors: Iterable[str]) -> None:
        """Delete an article, and give its time of first storing and the user's notes to those that replace it."""
        for successor in successors:
            self.backdate(successor, self.first_stored(key))
            self.hand_over(key, successor)
        self.remove(key)

    def remove(self, key: str) -> None:
        """Delete an article that is now stored under another key. Call `hand_over` with that key."""
        article_id = select(articles.c.id).where(articles.c.key == key).scalar_subquery()
        with self._database.transaction() as connection:
            drop_text(connection, article_id)
            connection.execute(delete(labels).where(labels.c.id == article_id))
            unindex_article(self._database, article_id)
            for removed in connection.scalars(
                delete(articles).where(articles.c.key == key).returning(articles.c.id)
            ):
                self._unindexed.pop(removed, None)

    def _add_labels(self, article_id: int, record: Record, *, is_replayed: bool) -> None:
        """Add a new article's row to `labels`. One that `reparse` finds counts as stored when it was fetched."""
        # Users compare this with dates, so it is the clock's time and not a tick.
        at = time.time_ns() // 1000
        if is_replayed:
            at = min(at, tick_at(record.get("fetched_at")) or at)
        self._database.execute_prepared(
            _ADD_LABELS, {"id": article_id, "first_stored_at": at, **_labels_of(record)}
        )

    def _find_copy(self, key: str, record: Record, claimed_key: str | None) -> str | None:
        """Return the key of a stored copy of this article at another URL, if there is one.

        A copy has the same title and authors. One of the two names the other as its rel=canonical, or their URLs
        differ only in the encoding of the query.
        """
        if not key.startswith(BY_URL):
            return None
        rows = (
            row
            for canonical in spellings(claimed_key or key)
            for row in self._database.rows(_COPIES, key=key, canonical=canonical, title=record["title"])
        )
        return next((row.key for row in rows if row.authors == record["authors"]), None)

    def count(self, *conditions: ColumnElement[bool]) -> int:
        """Count the articles that meet the conditions."""
        return self._database.count(articles, *conditions)

    def checksum(self) -> tuple[int, int]:
        """Return how many lines articles.jsonl should have, and the sum of their CRCs."""
        count, total = self._database.rows(select(func.count(), func.sum(articles.c.line_crc)))[0]
        return count, int(total or 0)

    def has_stale_checksums(self) -> bool:
        """Return whether the stored CRCs are out of date, judging by the article that was stored longest ago."""
        oldest = select(*RECORD_COLUMNS, articles.c.line_crc).order_by(articles.c.stored_at).limit(1)
        return any(line_crc(record_of(row)) != row.line_crc for row in self._database.rows(oldest))

    def update_checksums(self) -> None:
        """Recompute the CRCs. A new field, or a change made in SQL, alters an article's line but not its CRC."""
        query = select(*RECORD_COLUMNS, articles.c.key, articles.c.line_crc)
        stale = [
            {"of_key": row.key, "line_crc": crc}
            for row in self._database.stream(query)
            if (crc := line_crc(record_of(row))) != row.line_crc
        ]
        self._database.change_each(UPDATE_BY_KEY, stale)

    def sites(self) -> set[str]:
        """Return the sites that have articles in the collection."""
        return set(self._database.scalars(select(articles.c.site).distinct()))

    def has_any_from(self, site: str, source: str) -> bool:
        """Return whether a record of the site has this `source`."""
        return self._database.has(articles, articles.c.site == site, articles.c.source == source)

    def as_stored(self, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        """Yield the records in a stable order. Only those that were read with the full text have its fields."""
        query: Select[Any] = select(*RECORD_COLUMNS).where(*conditions).order_by(articles.c.position)
        return map(record_of, self._database.stream(query))

    def records(self, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        """Yield the records in a stable order, all with the same fields."""
        return self._with_same_fields(self.as_stored(*conditions))

    def numbered(self, *conditions: ColumnElement[bool]) -> Iterator[tuple[int, Record]]:
        """Yield what `records` does, each with its id."""
        query = select(*RECORD_COLUMNS, articles.c.id).where(*conditions).order_by(articles.c.position)
        rows, again = tee(self._database.stream(query))
        return zip((row.id for row in rows), self._with_same_fields(map(record_of, again)), strict=True)

    def with_ids(self, ids: Iterator[int]) -> Iterator[Record]:
        """Yield the records with these ids in the same order, all with the same fields."""
        return (record for _, record in self.rows_with_ids(ids))

    def rows_with_ids(self, ids: Iterator[int]) -> Iterator[tuple[Any, Record]]:
        """Yield what `with_ids` does, each record with its row, which also has `id`, `key` and `site`."""
        query = select(*RECORD_COLUMNS, *articles.c["id", "key", "site"])
        while batch := list(islice(ids, _BATCH)):
            by_id = {row.id: row for row in self._database.rows(query.where(articles.c.id.in_(batch)))}
            rows = [by_id[each] for each in batch if each in by_id]
            yield from zip(rows, self._with_same_fields(map(record_of, rows)), strict=True)

    def _with_same_fields(self, records: Iterator[Record]) -> Iterator[Record]:
        """Give every record the full text's fields, if the collection keeps the full text."""
        return map(_with_full_text, records) if load_state(self._database, FULL_TEXT) else records


def _with_full_text(record: Record) -> Record:
    if "references" in record:
        return record
    return cast(Record, {name: blank(name) for name in ALL_FIELDS} | record)


def _added_fields(record: Mapping[str, Any]) -> Iterator[str]:
    """Yield the names of the fields that only a user's code knows."""
    return filterfalse(_KNOWN_FIELDS.__contains__, record)


def _unfit_fields(record: Mapping[str, Any]) -> list[str]:
    """Return the `LATER_FIELDS` in which a user's code has put a value that the column cannot hold."""
    unfit = []
    for name in LATER_FIELDS:
        value = record.get(name)
        if name in LIST_FIELDS:
            fits = isinstance(value, list) and all(isinstance(each, str) for each in value)
        else:
            fits = value is None or (isinstance(value, str) and not _UNSTORABLE.search(value))
        if not fits:
            unfit.append(name)
    return unfit


def _values(identity: Identity, record: Record, provenance: Provenance) -> dict[str, Any]:
    """Return the row of an article. A user's own fields, and values that fit no column, go into `extra`."""
    unfit = {name: blank(name) for name in _unfit_fields(record)}
    own = {*unfit, *provenance.own_fields, *_added_fields(record)}
    extra = own and {name: value for name, value in record.items() if name in own}
    return {
        **dict(zip(ALL_FIELDS, map(record.get, ALL_FIELDS), strict=True)),
        **unfit,
        "extra": extra or None,
        "position": identity.position,
        "site": identity.site,
        "issue_number": identity.issue,
        "stored_at": tick(),
        "sequence": provenance.sequence,
        "edited_fields": list(provenance.edited_fields) or None,
        "disagreements": list(provenance.disagreements) or None,
        "claimed_key": identity.entry_key or (provenance.claimed_url and url_key(provenance.claimed_url)),
    }


def _labels_of(record: Record) -> dict[str, Any]:
    return {"journal": record.get("journal"), "type": _type_of(record)}


def _type_of(record: Mapping[str, Any]) -> str | None:
    """Return a record's type as text. A user's own `type` may be any value, and a list gets one line for each."""
    value = record.get("type")
    if value in WORK_TYPES:
        return str(value)
    lines = (" ".join(str(each).split()) for each in (value if isinstance(value, list) else [value]) if each)
    return "\n".join(lines).replace("\0", "").encode(errors="replace").decode() or None


def within(number: ColumnElement[Any], ranges: Ranges | None) -> ColumnElement[bool]:
    """Return the condition that the number is in the ranges. With no ranges, it is always true."""
    return or_(*(number.between(*span) for span in ranges.spans)) if ranges else true()


def of_source(name: str, sites: Sequence[str]) -> ColumnElement[bool]:
    """Select the articles of these sites whose `source` field has this value."""
    return (articles.c.source == name) & articles.c.site.in_(sites)


def of_site(site: str) -> ColumnElement[bool]:
    """Select the articles of one site."""
    return articles.c.site == site


def of_years(years: Ranges | None) -> ColumnElement[bool]:
    """Select the articles of these years, and those with no year, which may belong to any."""
    return within(articles.c.year, years) | articles.c.year.is_(None)


def of_issues(issues: Ranges | None) -> ColumnElement[bool]:
    """Select the articles of these issue numbers."""
    return within(articles.c.issue_number, issues)


def yielded_in(crawl_id: int) -> ColumnElement[bool]:
    """Select the articles that a spider's own callbacks yielded in a crawl."""
    return articles.c.key.in_(select(items.c.article_key).where(items.c.crawl_id == crawl_id))


def of_crawl(crawl_id: int) -> ColumnElement[bool]:
    """Select the articles that a crawl has stored or come across."""
    met = select(pages.c.article_key).where(pages.c.crawl_id == crawl_id)
    return articles.c.key.in_(met) | articles.c.run_id.in_(
        select(runs.c.id).where(runs.c.crawl_id == crawl_id)
    )


def of_keys(keys: Sequence[str]) -> ColumnElement[bool]:
    """Select the articles with these keys."""
    return one_of(articles.c.key, keys)


def of_runs(run_ids: Sequence[int]) -> ColumnElement[bool]:
    """Select the articles that were first stored in these runs."""
    return articles.c.run_id.in_(run_ids)


def from_issue(first: int) -> ColumnElement[bool]:
    """Select the articles of this issue number and later ones."""
    return articles.c.issue_number >= first


def of_last_years(database: Database, ours: ColumnElement[bool]) -> ColumnElement[bool]:
    """Select the articles of the journal's last two years, or none if it has never given page numbers."""
    newest = database.scalar(select(func.max(articles.c.year)).where(ours))
    return articles.c.year >= newest - 1 if newest and ever_filled(database, ours, "pages") else false()


def latest_articles(
    database: Database, ours: ColumnElement[bool], fields: tuple[str, ...], is_open: ColumnElement[bool]
) -> list[Any]:
    """Return rows for the latest stored of the articles that `ours` selects, newest first.

    For each of `fields`, the column `has_FIELD` says whether it is filled. The column `is_open` has the value of
    that condition.
    """
    filled = [*(is_filled(field).label(f"has_{field}") for field in fields), is_open.label("is_open")]
    query = select(*articles.c["url", "year", "run_id", "disagreements"], *filled).where(ours)
    return database.rows(query.order_by(articles.c.stored_at.desc()).limit(_MAX_LATEST))


def articles_with_lost_fields(database: Database, ours: ColumnElement[bool]) -> Iterator[Any]:
    """Yield the URL and `lost_fields` of each article that gave fewer fields when it was read again."""
    query = select(articles.c.url, articles.c.lost_fields).where(ours, articles.c.lost_fields.is_not(None))
    return database.stream(query)


def ever_filled(database: Database, ours: ColumnElement[bool], field: str) -> bool:
    """Return whether any of the articles that `ours` selects has this field."""
    return database.has(articles, ours, is_filled(field))
