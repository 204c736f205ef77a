"""Stores crawls, their runs, and the named values that a collection keeps between runs."""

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

_STATES_BY_NAME = select(facts.c.name, facts.c.value).where(among(facts.c.name, "names"))
IS_ALIVE = runs.c.outcome.is_(None) & (runs.c.alive_until >= Now())
"""A run is alive until it ends or its leases expire."""
LEASE_SECONDS = 30
"""A worker's pages go to the other workers this long after it last renewed its leases."""
_NEW_CRAWL_LOCK = -1
_FEED_LOCK = -2


def load_state(database: Database, name: str) -> Any:
    """Return the value that the collection keeps under this name, or None."""
    return database.scalar(select(facts.c.value).where(facts.c.name == name))


def save_state(database: Database, name: str, value: Any) -> None:
    """Store a JSON value under a name, replacing any earlier one."""
    save_states(database, {name: value})


def save_states(database: Database, values: Mapping[str, Any]) -> None:
    """Store several JSON values by name in one transaction."""
    insert = upsert(database.dialect, facts)
    statement = insert.on_conflict_do_update(index_elements=["name"], set_={"value": insert.excluded.value})
    # The names are sorted, so that two workers cannot wait for each other.
    database.change_each(statement, [{"name": name, "value": values[name]} for name in sorted(values)])


class CrawlState:
    """Keeps JSON values by key for one crawl and one subject, such as its cookies."""

    def __init__(self, database: Database, crawl_id: int, subject: str) -> None:
        self._database = database
        self._prefix = f"crawl {crawl_id} {subject} "

    def get(self, *keys: str) -> list[Any]:
        """Return the value of each key, with None for one that is not stored."""
        names = list(map(self._name, keys))
        found = {row.name: row.value for row in self._database.rows(_STATES_BY_NAME, names=packed(names))}
        return list(map(found.get, names))

    def set(self, values: Mapping[str, Any]) -> None:
        """Store the values by key, replacing any earlier ones."""
        if values:
            save_states(self._database, {self._name(key): value for key, value in values.items()})

    def clear(self) -> int:
        """Delete all the values, and return how many there were."""
        return self._database.change(delete(facts).where(facts.c.name.startswith(self._prefix)))

    def _name(self, key: str) -> str:
        return self._prefix + hashlib.sha256(key.encode()).hexdigest()[:32]


class Phase(StrEnum):
    """Says how far a crawl has come."""

    UNFINISHED = "unfinished"
    REFRESHING = "refreshing"
    FINISHED = "finished"


class Mode(StrEnum):
    """Says what a run does to its crawl."""

    STARTS = "starts"
    RESUMES = "resumes"
    UPDATES = "updates"
    REFRESHES = "refreshes"


@dataclass(slots=True)
class Crawl:
    """Represents a spider with its start URLs, whose queue lasts from one run to the next."""

    id: int
    phase: Phase
    ranking: str
    """This names the order and the topic that the queue is ranked by."""
    is_new: bool = False


def find_or_add_crawl(
    database: Database,
    spider: str,
    start_keys: Sequence[str],
    urls: Sequence[str],
    declaration: Mapping[str, Any],
) -> Crawl:
    """Return the crawl of this spider and these start pages, adding it if it is new, and store its declaration.

    Other workers wait from here until the end of the caller's transaction.
    """
    key = hashlib.sha256("\n".join([spider, *sorted(start_keys)]).encode()).hexdigest()
    with database.transaction() as connection:
        take_turns(connection, _NEW_CRAWL_LOCK)
        if row := connection.execute(select(crawls).where(crawls.c.key == key)).first():
            take_turns(connection, row.id)
            connection.execute(update(crawls).where(crawls.c.id == row.id).values(source=declaration))
            return Crawl(row.id, Phase(row.phase), row.ranking)
        values = {
            "key": key,
            "spider": spider,
            "start_urls": list(urls),
            "ranking": "",
            "phase": Phase.UNFINISHED,
            "source": declaration,
        }
        crawl_id = connection.execute(insert(crawls).returning(crawls.c.id), values).scalar_one()
        return Crawl(crawl_id, Phase.UNFINISHED, "", is_new=True)


def save_crawl(database: Database, crawl: Crawl) -> None:
    """Store the crawl's phase and ranking."""
    database.change(
        update(crawls).where(crawls.c.id == crawl.id).values(phase=crawl.phase, ranking=crawl.ranking)
    )


def declarations(database: Database) -> list[tuple[str, Any]]:
    """Return each crawl's spider name and the declaration of its site, with the crawl that ran last at the end."""
    last_run = select(func.max(runs.c.id)).where(runs.c.crawl_id == crawls.c.id).scalar_subquery()
    return [tuple(row) for row in database.rows(select(crawls.c.spider, crawls.c.source).order_by(last_run))]


def start_urls(database: Database) -> list[str]:
    """Return the start URLs of all crawls."""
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


class RunRow:
    """Writes the row in `runs` for this process, and tracks the feeds that still lack a run's articles."""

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
        """Renew all of the run's leases, and store its counters."""
        self._database.change(
            self._update.values(alive_until=Now() + LEASE_SECONDS, fetched=fetched, stored=stored)
        )

    def end(self, outcome: str, message: str, fetched: int, stored: int) -> None:
        """Store the run's result, and release its leases."""
        ended = self._update.values(ended_at=utc_now(), alive_until=0)
        self._database.change(ended.values(outcome=outcome, message=message, fetched=fetched, stored=stored))

    @contextmanager
    def appending_alone(self) -> Iterator[None]:
        """Keep other workers waiting, so that two never find the same articles missing from one file."""
        with self._database.transaction() as connection:
            take_turns(connection, _FEED_LOCK)
            yield

    def mark_feeds_pending(self, uris: Sequence[str]) -> None:
        """Record that this run's articles have yet to be appended to these feeds."""
        self._database.change(self._update.values(owed_feeds=list(uris) or None))

    def mark_pending_since_last_use(self, uri: str) -> None:
        """Mark the feed as pending for the runs that were made without it since it was last named."""
        last_uses = CrawlState(self._database, self._crawl_id, "feed")
        with self.appending_alone():
            [last_use] = last_uses.get(uri)
            between = select(runs.c.id, runs.c.owed_feeds).where(
                runs.c.crawl_id == self._crawl_id, runs.c.id > (last_use or self.id), runs.c.id < self.id
            )
            for row in self._database.rows(between):
                pending = sorted({*(row.owed_feeds or ()), uri})
                self._database.change(update(runs).where(runs.c.id == row.id).values(owed_feeds=pending))
            last_uses.set({uri: max(self.id, last_use or 0)})

    def runs_pending_for(self, uri: str, *, of_others: bool = False) -> list[int]:
        """Return the ids of this run and the ended runs for which the feed is pending.

        With `of_others`, return those of the other live workers instead.
        """
        ours = (runs.c.id == self.id) | (runs.c.alive_until < Now())
        with_pending = select(runs.c.id, runs.c.owed_feeds).where(
            runs.c.crawl_id == self._crawl_id, runs.c.owed_feeds.is_not(None), ~ours if of_others else ours
        )
        return [row.id for row in self._database.rows(with_pending) if uri in row.owed_feeds]

    def mark_feed_written(self, uri: str, run_ids: Sequence[int]) -> None:
        """Record that the articles of these runs have been appended to the feed."""
        with self._database.transaction():
            for row in self._database.rows(
                select(runs.c.id, runs.c.owed_feeds).where(runs.c.id.in_(run_ids))
            ):
                left = [pending for pending in row.owed_feeds or () if pending != uri]
                self._database.change(update(runs).where(runs.c.id == row.id).values(owed_feeds=left or None))
