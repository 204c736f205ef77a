"""Crawls, the runs that work on them, and the small values that a collection stores about itself."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import delete, func, insert, select, update

from moluch_crawler.store.connection import Now, among, packed, take_turns, upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles, crawls, facts, items, journals, pages, runs
from moluch_crawler.utils.values import resume_after, utc_now

FULL_TEXT = "full_text"
SELECTORS = "selectors"
ACCEPTED_DRIFT = "accepted_drift"


def load_state(database: Database, name: str) -> Any:
    return database.scalar(select(facts.c.value).where(facts.c.name == name))


def save_state(database: Database, name: str, value: Any) -> None:
    save_states(database, {name: value})


def save_states(database: Database, values: Mapping[str, Any]) -> None:
    insert = upsert(database.dialect, facts)
    statement = insert.on_conflict_do_update(index_elements=["name"], set_={"value": insert.excluded.value})
    # In one order, so that two workers cannot wait for each other.
    database.change_each(statement, [{"name": name, "value": values[name]} for name in sorted(values)])


_GET = select(facts.c.name, facts.c.value).where(among(facts.c.name, "names"))


class CrawlState:
    def __init__(self, database: Database, crawl_id: int, subject: str) -> None:
        self._database = database
        self._prefix = f"crawl {crawl_id} {subject} "

    def get(self, *keys: str) -> list[Any]:
        """For each key its value, or None."""
        names = list(map(self._name, keys))
        found = {row.name: row.value for row in self._database.rows(_GET, names=packed(names))}
        return list(map(found.get, names))

    def set(self, values: Mapping[str, Any]) -> None:
        if values:
            save_states(self._database, {self._name(key): value for key, value in values.items()})

    def clear(self) -> int:
        return self._database.change(delete(facts).where(facts.c.name.startswith(self._prefix)))

    def _name(self, key: str) -> str:
        return self._prefix + hashlib.sha256(key.encode()).hexdigest()[:32]


LEASE_SECONDS = 30
"""How long after its last sign of life a worker's pages go to the others."""
_ENROLMENT_LOCK = -1
_FEED_LOCK = -2


class Phase(StrEnum):
    UNFINISHED = "unfinished"
    REFRESHING = "refreshing"
    FINISHED = "finished"


class Mode(StrEnum):
    """What a run does to its crawl."""

    STARTS = "starts"
    RESUMES = "resumes"
    UPDATES = "updates"
    REFRESHES = "refreshes"


@dataclass(slots=True)
class Crawl:
    id: int
    phase: Phase
    ranking: str
    is_new: bool = False


def find_or_add_crawl(
    database: Database, spider: str, start_keys: Sequence[str], urls: Sequence[str], source: Mapping[str, Any]
) -> Crawl:
    """Other workers wait from here to the end of the caller's transaction."""
    key = hashlib.sha256("\n".join([spider, *sorted(start_keys)]).encode()).hexdigest()
    with database.transaction() as connection:
        take_turns(connection, _ENROLMENT_LOCK)
        if row := connection.execute(select(crawls).where(crawls.c.key == key)).first():
            take_turns(connection, row.id)
            connection.execute(update(crawls).where(crawls.c.id == row.id).values(source=source))
            return Crawl(row.id, Phase(row.phase), row.ranking)
        values = {
            "key": key,
            "spider": spider,
            "start_urls": list(urls),
            "ranking": "",
            "phase": Phase.UNFINISHED,
            "source": source,
        }
        crawl_id = connection.execute(insert(crawls).returning(crawls.c.id), values).scalar_one()
        return Crawl(crawl_id, Phase.UNFINISHED, "", is_new=True)


def declarations(database: Database) -> list[tuple[str, Any]]:
    """Each crawl's spider, and the declaration of its source. The crawl that ran last comes last."""
    last_run = select(func.max(runs.c.id)).where(runs.c.crawl_id == crawls.c.id).scalar_subquery()
    return [tuple(row) for row in database.rows(select(crawls.c.spider, crawls.c.source).order_by(last_run))]


def start_urls(database: Database) -> list[str]:
    return [url for row in database.rows(select(crawls.c.start_urls)) for url in row.start_urls]


def resume_ticks(database: Database) -> None:
    """Continue the counter from the collection's highest tick, which is ahead of a clock that was set back."""
    ticks = [
        *database.rows(select(func.max(pages.c.found_at), func.max(pages.c.ended_at)))[0],
        database.scalar(select(func.max(items.c.given_at))),
        database.scalar(select(func.max(articles.c.stored_at))),
        # A harvest pass may have begun, and been killed before it stored anything else.
        *database.scalars(select(facts.c.value).where(facts.c.name.like("crawl % round %"))),
        *(each.get("current", {}).get("began_at") for each in database.scalars(select(journals.c.progress))),
    ]
    resume_after(max((each for each in ticks if isinstance(each, int)), default=0))


def save_crawl(database: Database, crawl: Crawl) -> None:
    database.change(
        update(crawls).where(crawls.c.id == crawl.id).values(phase=crawl.phase, ranking=crawl.ranking)
    )


class RunRow:
    """One process's work on a crawl."""

    def __init__(self, database: Database, crawl_id: int, mode: str, arguments: Mapping[str, str]) -> None:
        self._database = database
        self._crawl_id = crawl_id
        if not database.is_shared:
            # We hold SQLite's lock, so whoever ran before is dead.
            database.change(update(runs).where(runs.c.alive_until > 0).values(alive_until=0))
        row = insert(runs).values(
            crawl_id=crawl_id,
            mode=mode,
            arguments=dict(arguments),
            started_at=utc_now(),
            alive_until=Now() + LEASE_SECONDS,
            fetched=0,
            stored=0,
        )
        self.id: int = database.scalar(row.returning(runs.c.id))
        self._update = update(runs).where(runs.c.id == self.id)

    def renew(self, fetched: int, stored: int) -> None:
        """Renews all of the run's leases."""
        self._database.change(
            self._update.values(alive_until=Now() + LEASE_SECONDS, fetched=fetched, stored=stored)
        )

    def end(self, outcome: str, message: str, fetched: int, stored: int) -> None:
        ended = self._update.values(ended_at=utc_now(), alive_until=0)
        self._database.change(ended.values(outcome=outcome, message=message, fetched=fetched, stored=stored))

    @contextmanager
    def appending_alone(self) -> Iterator[None]:
        """Keep other workers waiting, so that two never find the same articles missing from one file."""
        with self._database.transaction() as connection:
            take_turns(connection, _FEED_LOCK)
            yield

    def owe_feeds(self, uris: Sequence[str]) -> None:
        self._database.change(self._update.values(owed_feeds=list(uris) or None))

    def owe_since_last_use(self, uri: str) -> None:
        """Make the runs that went without the feed since it was last named owe it their articles too."""
        marks = CrawlState(self._database, self._crawl_id, "feed")
        with self.appending_alone():
            [last_use] = marks.get(uri)
            between = select(runs.c.id, runs.c.owed_feeds).where(
                runs.c.crawl_id == self._crawl_id, runs.c.id > (last_use or self.id), runs.c.id < self.id
            )
            for row in self._database.rows(between):
                owed = sorted({*(row.owed_feeds or ()), uri})
                self._database.change(update(runs).where(runs.c.id == row.id).values(owed_feeds=owed))
            marks.set({uri: max(self.id, last_use or 0)})

    def runs_owing(self, uri: str, *, of_others: bool = False) -> list[int]:
        """Return this run and the ended ones that have yet to append to the feed, or else the other live workers."""
        ours = (runs.c.id == self.id) | (runs.c.alive_until < Now())
        owing = select(runs.c.id, runs.c.owed_feeds).where(
            runs.c.crawl_id == self._crawl_id, runs.c.owed_feeds.is_not(None), ~ours if of_others else ours
        )
        return [row.id for row in self._database.rows(owing) if uri in row.owed_feeds]

    def settle_feed(self, uri: str, run_ids: Sequence[int]) -> None:
        with self._database.transaction():
            for row in self._database.rows(
                select(runs.c.id, runs.c.owed_feeds).where(runs.c.id.in_(run_ids))
            ):
                left = [owed for owed in row.owed_feeds or () if owed != uri]
                self._database.change(update(runs).where(runs.c.id == row.id).values(owed_feeds=left or None))
