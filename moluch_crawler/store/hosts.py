"""Keeps each host's rate limit and pause in the database, so that they apply to all workers and commands."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from sqlalchemy import Double, bindparam, case, false, select, update

from moluch_crawler.errors import MoluchError
from moluch_crawler.store.connection import Now, upsert
from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.tables import hosts
from moluch_crawler.utils.console import warn

RATE_LIMIT_DATABASE = "RATE_LIMIT_DATABASE"
"""A run in a scratch database names the user's collection in this setting, to share its rate limits."""
_OF_SITE = hosts.c.site == bindparam("of_site")
# A turn that lies in the future was taken before the clock was set back, and does not count.
_TURN_IN = case(
    (hosts.c.last_turn > Now() + 1, 0.0), else_=hosts.c.last_turn + bindparam("delay", type_=Double) - Now()
)
_PAUSE_LEFT = hosts.c.paused_until - Now()
_CLAIM = update(hosts).where(_OF_SITE, _TURN_IN <= 0, _PAUSE_LEFT <= 0).values(last_turn=Now())
_WAITS = select(_TURN_IN, _PAUSE_LEFT).where(_OF_SITE)


class Hosts:
    """Gives out turns to send a request to a host."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.is_shared = database.is_shared

    def register(self, site: str) -> None:
        """Add the host's row if it has none."""
        row = upsert(self._database.dialect, hosts).values(site=site, last_turn=0, paused_until=0)
        self._database.change(row.on_conflict_do_nothing())

    def claim_turn(self, site: str, delay: float) -> bool:
        """Take the host's turn if it is due, and return whether it was.

        Turns are never reserved ahead, so a pause stops every worker at once.
        """
        return self._database.change(_CLAIM, of_site=site, delay=delay) == 1

    def waits(self, site: str, delay: float) -> tuple[float, float]:
        """Return the seconds until the next turn and until the end of the pause. Each is negative once past."""
        with self._database.transaction():
            [(turn_in, pause_left)] = self._database.execute_prepared(
                _WAITS, {"of_site": site, "delay": delay}
            )
        return turn_in, pause_left

    def pause(self, site: str, seconds: float) -> None:
        """Stop all requests to the host for this long, unless it is already paused for longer."""
        until = Now() + seconds
        longer = update(hosts).where(hosts.c.site == site, hosts.c.paused_until < until)
        self._database.change(longer.values(paused_until=until))


def hosts_of_collection(location: str, resources: ExitStack, scratch: Callable[[], Database]) -> Hosts:
    """Open the collection's turns and pauses for a command that does not crawl into it.

    If there is no collection, or it cannot be written, they are kept in the scratch database instead.
    """
    stored: list[dict[str, Any]] = []
    try:
        collection = resources.enter_context(Database(location))
        stored = read_rate_limits(collection)
        collection.change(update(hosts).where(false()).values(last_turn=0))
        return Hosts(collection)
    except NoCollection:
        pass
    except MoluchError as error:
        warn(f"the rate limit is not shared with other commands. {error}")
    write_rate_limits(database := scratch(), stored)
    return Hosts(database)


def read_rate_limits(database: Database) -> list[dict[str, Any]]:
    """Return every host's last turn and pause, so that they can be copied to another database."""
    return [row._asdict() for row in database.rows(select(hosts))]


def write_rate_limits(database: Database, rows: Sequence[dict[str, Any]]) -> None:
    """Add the rows from `read_rate_limits` for the hosts that the database does not know."""
    database.change_each(upsert(database.dialect, hosts).on_conflict_do_nothing(), rows)
