"""Gives Python programs read-only access to a harvested collection, even while a crawl is running."""

import os
from collections.abc import Iterator
from typing import Self, Unpack

from moluch_crawler.record import Record
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.filters import Filters, apply_filters, checked_limit
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.selection import Selection
from moluch_crawler.store.status import RunHistory, Status, read_status
from moluch_crawler.store.visits import FetchedPage, fetched_pages
from moluch_crawler.utils.files import DataFolder, typed_path


def open_collection(location: str | os.PathLike[str] | None = None) -> "Collection":
    """Open the collection in a data folder, in a SQLite file or at a `postgresql://` URL.

    The default is MOLUCH_DATABASE or MOLUCH_DATA_DIR from the environment, or else `./data`.
    """
    if location is None:
        database = DataFolder.from_settings(os.environ).database
    else:
        database = os.fspath(location)
        if os.path.isdir(typed_path(database)):  # noqa: PTH112 (is_dir() raises for a long URL)
            database = DataFolder.at(database).database
    return Collection(Selection(Database(database)))


class Collection:
    """Represents the stored articles, or a filtered part of them. Get one from `open_collection`.

    Iterating over it streams the records in a stable order.
    """

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.database = selection.database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.selection.count()

    def __iter__(self) -> Iterator[Record]:
        return self.selection.records()

    def __repr__(self) -> str:
        return f"<Collection at {self.database.location}>"

    def close(self) -> None:
        """Close the database, which the collections made by `filter` share."""
        self.database.close()

    def filter(self, **filters: Unpack[Filters]) -> "Collection":
        """Return the articles that meet every filter. A list means any of its values.

        The filters are `query`, `or_`, `not_`, `in_text`, `years`, `section`, `author`, `journal`, `type`,
        `keyword`, `since`, `urls`, `list` and `limit`. `years` is like 2018, "2016-2019" or [2012, 2016].
        """
        return Collection(apply_filters(self.selection, filters))

    def search(self, query: str, *, limit: int | None = None) -> Iterator[Record]:
        """Yield the articles that match the query, best first. Any text is a valid query. A limit of 0 means all."""
        return self.selection.best(Query(query), checked_limit(limit))

    def pages(self) -> Iterator[FetchedPage]:
        """Yield every page that was fetched, whether or not it is an article. Filters do not apply."""
        return fetched_pages(self.database)

    def why_incomplete(self) -> str | None:
        """Say in one line why the whole collection is incomplete, or return None if nothing is known to be missing."""
        return RunHistory(self.database).why_incomplete()

    def status(self) -> Status:
        """Return what `scrapy status` shows, for the whole collection. Filters do not apply."""
        return read_status(self.database)
