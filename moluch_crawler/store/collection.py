"""A harvested collection, from Python. Reads only, and may be used while a crawl runs."""

import os
from collections.abc import Iterator
from typing import Self, Unpack

from moluch_crawler.record import Record
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.filters import Filters, checked_limit, choose
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.selection import Selection
from moluch_crawler.store.standing import Standing
from moluch_crawler.store.status import Status, read_status
from moluch_crawler.store.visits import FetchedPage, fetched_pages
from moluch_crawler.utils.files import DataFolder, typed_path


def open_collection(location: str | os.PathLike[str] | None = None) -> "Collection":
    """`location` is a data folder, a SQLite file or a `postgresql://` address.

    By default it is MOLUCH_DATABASE or MOLUCH_DATA_DIR from the environment, or else `./data`.
    """
    if location is None:
        address = DataFolder.from_settings(os.environ).database
    else:
        address = os.fspath(location)
        if os.path.isdir(typed_path(address)):  # noqa: PTH112 (is_dir() raises for a long address)
            address = DataFolder.at(address).database
    return Collection(Selection(Database(address)))


class Collection:
    """Made by `open_collection`. Iteration streams the records in a stable order."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._database = selection.database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._selection.count()

    def __iter__(self) -> Iterator[Record]:
        return self._selection.records()

    def __repr__(self) -> str:
        return f"<Collection at {self._database.location}>"

    def close(self) -> None:
        """Also closes what `filter` made of it."""
        self._database.close()

    def filter(self, **filters: Unpack[Filters]) -> "Collection":
        """The articles that meet every filter given; a list means any of its values.

        The filters are `query`, `or_`, `not_`, `in_text`, `years`, `section`, `author`, `journal`, `type`,
        `keyword`, `since`, `urls` and `limit`. `years` is like 2018, "2016-2019" or [2012, 2016].
        """
        return Collection(choose(self._selection, filters))

    def search(self, query: str, *, limit: int | None = None) -> Iterator[Record]:
        """The articles that match, best first. Any text is a query."""
        return self._selection.best(Query(query), checked_limit(limit))

    def pages(self) -> Iterator[FetchedPage]:
        """Every page that was fetched, article or not, whatever the filters."""
        return fetched_pages(self._database)

    def why_incomplete(self) -> str | None:
        """Say in one line why the whole collection is incomplete, or return None if nothing is known to be missing."""
        return Standing(self._database).why_incomplete()

    def status(self) -> Status:
        """Of the whole collection, whatever the filters."""
        return read_status(self._database)
