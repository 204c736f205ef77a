"""A temporary SQLite file, for a job whose notes would outgrow memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from moluch_crawler.errors import MoluchError


@contextmanager
def scratch_database(tables: str) -> Iterator[sqlite3.Connection]:
    try:
        # With no name, SQLite makes a file only when its cache is full, and even a kill leaves none.
        with closing(sqlite3.connect("")) as connection:
            connection.executescript(tables)
            yield connection
    except sqlite3.OperationalError as error:
        raise MoluchError(
            f"A temporary file cannot be written: {error}. Free some space in the system's temporary folder, "
            "then run the same command again: nothing is lost."
        ) from error
