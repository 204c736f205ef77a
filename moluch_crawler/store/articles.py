"""The `articles` table: stores articles, reads them back as records, and selects those of a crawl."""

import re
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice, tee
from typing import Any, cast

from sqlalchemy import (
    ColumnElement,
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
    Provenance,
    Record,
    blank,
)
from moluch_crawler.store.connection import one_of, upsert
from moluch_crawler.store.crawls import FULL_TEXT, load_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.identity import Identity, identify, place_for
from moluch_crawler.store.search.index import drop_text, index_article, put_text, unindex_article
from moluch_crawler.store.tables import articles, is_filled, items, labels, pages, runs
from moluch_crawler.utils.keys import BY_ADDRESS, address_key, is_entry_key, is_site_id
from moluch_crawler.utils.urls import gives_way_to, spellings
from moluch_crawler.utils.values import Ranges, as_read_back, json_line, tick, tick_at

RECORD_COLUMNS = (*(articles.c[name] for name in ALL_FIELDS), articles.c.extra)
UPDATE_BY_KEY = update(articles).where(articles.c.key == bindparam("of_key"))

_BATCH = 200
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_DAY_OF_ACCESS = re.compile(r"\W*дата обращения\W*[\w. ]*\W*$", re.I)
_EXISTS = select(articles.c.id).where(articles.c.key == bindparam("key"))
_BY_KEY = select(*RECORD_COLUMNS, *articles.c["lost_fields", "claimed_key", "edited_fields"]).where(
    articles.c.key == bindparam("key")
)
_TWINS = select(articles.c.key, articles.c.authors).where(
    (articles.c.key == bindparam("canonical")) | (articles.c.claimed_key == bindparam("canonical")),
    articles.c.key != bindparam("key"),
    articles.c.title == bindparam("title"),
)
_REPLACE = UPDATE_BY_KEY.returning(articles.c.id)


class Saved(Enum):
    NEW = auto()
    REPLACED = auto()
    SAME = auto()


@dataclass(frozen=True, slots=True)
class Stored:
    record: Record
    lost_fields: Sequence[str]
    claimed_key: str | None = None
    edited_fields: Sequence[str] = ()

    def is_corrected_by(self, new: Record, identity: Identity) -> bool:
        """A repository's entry corrects itself even at a new address."""
        if identity.entry_key and identity.entry_key == self.claimed_key:
            return _lasting(new) != _lasting(self.record)
        return is_news(identity.key, new, self.record)

    def fields_lost_in(self, new: Record, *, is_replayed: bool) -> list[str]:
        """What reparse takes away, a better rule has; only a new fetch can show that the site did."""
        had = {*self.lost_fields, *(() if is_replayed else filter(self.record.get, FIELDS))}
        return [name for name in FIELDS if name in had and not new.get(name)]


def complete(item: Mapping[str, Any]) -> Record:
    """The item as it will be read back: every field in its place, then those that a user added."""
    names = FIELDS if item.get("references") is None else ALL_FIELDS
    record = {name: item.get(name, blank(name)) for name in names}
    record.update(
        (name, as_read_back(record[name])) for name in LATER_FIELDS if not _fits(name, record[name])
    )
    record.update((name, as_read_back(value)) for name, value in item.items() if name not in ALL_FIELDS)
    return cast(Record, record)


def is_news(key: str, new: Record, old: Record) -> bool:
    """Whether `new` corrects `old`. Another page with the same DOI is the same article, and does not."""
    return is_same_page(key, new, old) and _lasting(new) != _lasting(old)


def _lasting(record: Record) -> bytes:
    """Without what changes each time that the page is served."""
    citation = _DAY_OF_ACCESS.sub("", record.get("citation") or "")
    return json_line({**record, "fetched_at": None, "citation": citation})


def is_same_page(key: str, new: Record, old: Record) -> bool:
    return is_site_id(key) or address_key(new["url"]) == address_key(old["url"])


def line_crc(record: Record) -> int:
    return zlib.crc32(json_line(record))


def record_of(row: Any) -> Record:
    """For a row that starts with RECORD_COLUMNS."""
    record = dict(zip(ALL_FIELDS, row, strict=False))
    if record["references"] is None:
        del record["text"], record["references"]
    record.update(row[len(ALL_FIELDS)] or ())
    return cast(Record, record)


class Articles:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._insert = upsert(database.dialect, articles).on_conflict_do_nothing().returning(articles.c.id)

    def get(self, key: str) -> Stored | None:
        with self._database.transaction():
            if not self._database.quickly(_EXISTS, {"key": key}).fetchall():
                return None
            [row] = self._database.rows(_BY_KEY, key=key)
        return Stored(record_of(row), row.lost_fields or (), row.claimed_key, row.edited_fields or ())

    def identify(self, record: Mapping[str, Any], provenance: Provenance = NO_PROVENANCE) -> Identity:
        """Return the identity of the stored article that the record is, or else the best one that is free."""
        return place_for(self._database, identify(record, provenance), record)

    def save(
        self,
        record: Record,
        identity: Identity,
        run_id: int | None = None,
        provenance: Provenance = NO_PROVENANCE,
    ) -> Saved:
        """Adds the article, or corrects it, and indexes it for search. `record` comes from `complete`."""
        values = _values(identity, record, provenance)
        with self._database.transaction() as connection:
            twin = self._twin(identity.key, record, values["claimed_key"])
            if twin and (provenance.claimed_url or gives_way_to(identity.key, twin)):
                return Saved.SAME
            twin_stored_at = self.first_stored(twin) if twin else None
            if twin:
                self.remove(twin)
            new = values | {"key": identity.key, "run_id": run_id}
            if inserted := self._database.quickly(self._insert, new).fetchall():
                [(article_id,)] = inserted
                index_article(self._database, article_id, record)
                put_text(connection, article_id, record.get("text"))
                add_labels(self._database, article_id, record, is_replayed=run_id is None)
                self.backdate(identity.key, twin_stored_at)
                return Saved.REPLACED if twin else Saved.NEW
            old = self.get(identity.key)
            if not old or not old.is_corrected_by(record, identity):
                return Saved.SAME
            values["lost_fields"] = old.fields_lost_in(record, is_replayed=run_id is None) or None
            if is_entry_key(old.claimed_key) and not identity.entry_key:
                values["claimed_key"] = old.claimed_key
            article_id = connection.execute(_REPLACE, values | {"of_key": identity.key}).scalar_one()
            index_article(self._database, article_id, record)
            correct_labels(self._database, article_id, record)
            if record.get("text") != old.record.get("text"):
                drop_text(connection, article_id)
                put_text(connection, article_id, record.get("text"))
            return Saved.REPLACED

    def first_stored(self, key: str) -> int | None:
        return first_stored_at(self._database, key)

    def backdate(self, key: str, first_stored: int | None) -> None:
        backdate_labels(self._database, key, first_stored)

    def remove(self, key: str) -> None:
        """For an article that is now stored under another identity."""
        article_id = select(articles.c.id).where(articles.c.key == key).scalar_subquery()
        with self._database.transaction() as connection:
            drop_text(connection, article_id)
            drop_labels(self._database, article_id)
            unindex_article(self._database, article_id)
            self._database.change(delete(articles).where(articles.c.key == key))

    def _twin(self, key: str, record: Record, claimed_key: str | None) -> str | None:
        """An unproven rel=canonical joins two pages only if their titles and authors agree too.

        So does a query that is the same in another encoding.
        """
        if not key.startswith(BY_ADDRESS):
            return None
        rows = (
            row
            for canonical in spellings(claimed_key or key)
            for row in self._database.rows(_TWINS, key=key, canonical=canonical, title=record["title"])
        )
        return next((row.key for row in rows if row.authors == record["authors"]), None)

    def count(self, *conditions: ColumnElement[bool]) -> int:
        return self._database.count(articles, *conditions)

    def checksum(self) -> tuple[int, int]:
        """How many lines articles.jsonl should have, and the sum of their CRCs."""
        count, total = self._database.rows(select(func.count(), func.sum(articles.c.line_crc)))[0]
        return count, int(total or 0)

    def has_stale_checksums(self) -> bool:
        """Going by the article that was stored longest ago."""
        oldest = select(*RECORD_COLUMNS, articles.c.line_crc).order_by(articles.c.stored_at).limit(1)
        return any(line_crc(record_of(row)) != row.line_crc for row in self._database.rows(oldest))

    def mend_checksums(self) -> None:
        """A new field, or a change made in SQL, alters an article's line and not its CRC."""
        query = select(*RECORD_COLUMNS, articles.c.key, articles.c.line_crc)
        stale = [
            {"of_key": row.key, "line_crc": crc}
            for row in self._database.stream(query)
            if (crc := line_crc(record_of(row))) != row.line_crc
        ]
        self._database.change_each(UPDATE_BY_KEY, stale)

    def sites(self) -> set[str]:
        return set(self._database.scalars(select(articles.c.site).distinct()))

    def as_stored(self, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        query: Select[Any] = select(*RECORD_COLUMNS).where(*conditions).order_by(articles.c.position)
        return map(record_of, self._database.stream(query))

    def records(self, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        """In a stable order, and all with the same fields."""
        return self._evened(self.as_stored(*conditions))

    def numbered(self, *conditions: ColumnElement[bool]) -> Iterator[tuple[int, Record]]:
        """Yield what `records` does, each with its id."""
        query = select(*RECORD_COLUMNS, articles.c.id).where(*conditions).order_by(articles.c.position)
        rows, again = tee(self._database.stream(query))
        return zip((row.id for row in rows), self._evened(map(record_of, again)), strict=True)

    def with_ids(self, ids: Iterator[int]) -> Iterator[Record]:
        """In the order of the ids, and all with the same fields."""
        while batch := list(islice(ids, _BATCH)):
            rows = self._database.rows(select(*RECORD_COLUMNS, articles.c.id).where(articles.c.id.in_(batch)))
            records = {row.id: record_of(row) for row in rows}
            yield from self._evened(records[each] for each in batch if each in records)

    def _evened(self, records: Iterator[Record]) -> Iterator[Record]:
        return map(_with_full_text, records) if load_state(self._database, FULL_TEXT) else records


def _with_full_text(record: Record) -> Record:
    if "references" in record:
        return record
    return cast(Record, {name: blank(name) for name in ALL_FIELDS} | record)


def _fits(field: str, value: Any) -> bool:
    """Whether the field's column can hold it."""
    if field in LIST_FIELDS:
        return isinstance(value, list) and all(isinstance(each, str) for each in value)
    return value is None or (isinstance(value, str) and not _UNSTORABLE.search(value))


def _values(identity: Identity, record: Record, provenance: Provenance) -> dict[str, Any]:
    unfit = {name: blank(name) for name in LATER_FIELDS if not _fits(name, record.get(name))}
    own = {*unfit, *provenance.own_fields}
    extra = {name: value for name, value in record.items() if name in own or name not in ALL_FIELDS}
    return {
        **{name: record.get(name) for name in ALL_FIELDS},
        **unfit,
        "extra": extra or None,
        "position": identity.position,
        "site": identity.site,
        "issue_number": identity.issue,
        "stored_at": tick(),
        "sequence": provenance.sequence,
        "edited_fields": list(provenance.edited_fields) or None,
        "line_crc": line_crc(record),
        "disagreements": list(provenance.disagreements) or None,
        "claimed_key": identity.entry_key or (provenance.claimed_url and address_key(provenance.claimed_url)),
    }


_ADD = insert(labels)
_ID_OF_KEY = select(articles.c.id).where(articles.c.key == bindparam("key")).scalar_subquery()


def _type_of(record: Mapping[str, Any]) -> str | None:
    """A user's own `type` may be any value. Those of a list stand one a line."""
    value = record.get("type")
    lines = (" ".join(str(each).split()) for each in (value if isinstance(value, list) else [value]) if each)
    return "\n".join(lines).replace("\0", "").encode(errors="replace").decode() or None


def add_labels(database: Database, article_id: int, record: Mapping[str, Any], *, is_replayed: bool) -> None:
    """What `reparse` finds in a saved page is as old as the page."""
    # Users compare this with dates, so it is the clock's time and no tick.
    at = time.time_ns() // 1000
    if is_replayed:
        at = min(at, tick_at(record.get("fetched_at")) or at)
    database.quickly(_ADD, {"id": article_id, "first_stored_at": at, **_of(record)})


def correct_labels(database: Database, article_id: int, record: Mapping[str, Any]) -> None:
    database.change(update(labels).where(labels.c.id == article_id).values(_of(record)))


def drop_labels(database: Database, article_id: ColumnElement[int]) -> None:
    database.change(delete(labels).where(labels.c.id == article_id))


def first_stored_at(database: Database, key: str) -> int | None:
    at: int | None = database.scalar(
        select(labels.c.first_stored_at).where(labels.c.id == _ID_OF_KEY), key=key
    )
    return at


def backdate_labels(database: Database, key: str, at: int | None) -> None:
    """An article that takes another's place is no newer than that was."""
    if at is not None:
        is_later = (labels.c.id == _ID_OF_KEY) & (labels.c.first_stored_at > at)
        database.change(update(labels).where(is_later).values(first_stored_at=at), key=key)


def _of(record: Mapping[str, Any]) -> dict[str, Any]:
    return {"journal": record.get("journal"), "type": _type_of(record)}


def within(number: ColumnElement[Any], ranges: Ranges | None) -> ColumnElement[bool]:
    return or_(*(number.between(*span) for span in ranges.spans)) if ranges else true()


def of_source(name: str, sites: Sequence[str]) -> ColumnElement[bool]:
    return (articles.c.source == name) & articles.c.site.in_(sites)


def of_site(site: str) -> ColumnElement[bool]:
    return articles.c.site == site


def of_years(years: Ranges | None) -> ColumnElement[bool]:
    """An article with no year is in every scope, as nothing says that it is not."""
    return within(articles.c.year, years) | articles.c.year.is_(None)


def of_issues(issues: Ranges | None) -> ColumnElement[bool]:
    return within(articles.c.issue_number, issues)


def yielded_in(crawl_id: int) -> ColumnElement[bool]:
    """By a spider's own callbacks."""
    return articles.c.key.in_(select(items.c.article_key).where(items.c.crawl_id == crawl_id))


def of_crawl(crawl_id: int) -> ColumnElement[bool]:
    met = select(pages.c.article_key).where(pages.c.crawl_id == crawl_id)
    return articles.c.key.in_(met) | articles.c.run_id.in_(
        select(runs.c.id).where(runs.c.crawl_id == crawl_id)
    )


def of_keys(keys: Sequence[str]) -> ColumnElement[bool]:
    return one_of(articles.c.key, keys)


def of_runs(run_ids: Sequence[int]) -> ColumnElement[bool]:
    return articles.c.run_id.in_(run_ids)


_FARTHEST = 5_000


def latest_articles(
    database: Database, ours: ColumnElement[bool], fields: tuple[str, ...], is_open: ColumnElement[bool]
) -> list[Any]:
    """Newest first. The column `has_FIELD` says whether that field is filled."""
    filled = [*(is_filled(field).label(f"has_{field}") for field in fields), is_open.label("is_open")]
    query = select(*articles.c["url", "year", "run_id", "disagreements"], *filled).where(ours)
    return database.rows(query.order_by(articles.c.stored_at.desc()).limit(_FARTHEST))


def articles_with_lost_fields(database: Database, ours: ColumnElement[bool]) -> Iterator[Any]:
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
