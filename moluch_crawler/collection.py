"""A harvested collection, from Python. Reads only, and may be used while a crawl runs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.record import Record
from moluch_crawler.search.query import Query
from moluch_crawler.store.database import Database
from moluch_crawler.store.fetched import FetchedPage, fetched_pages
from moluch_crawler.store.selection import Selection
from moluch_crawler.store.status import Status, read_status
from moluch_crawler.values.ranges import Ranges

_MORE_THAN_ANY_COLLECTION = 2**31 - 1


def open_collection(location: str | os.PathLike[str] | None = None) -> "Collection":
    """`location` is a data folder, a SQLite file or a `postgresql://` address.

    By default it is MOLUCH_DATABASE or MOLUCH_DATA_DIR from the environment, or else `./data`.
    """
    if location is None:
        address = DataFolder.from_settings(os.environ).database
    else:
        address = os.fspath(location)
        if os.path.isdir(Path(address).expanduser()):  # noqa: PTH112 (is_dir() raises for a long address)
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

    def filter(
        self,
        *,
        years: str | int | Iterable[int] | None = None,
        section: str | None = None,
        author: str | None = None,
        query: str | None = None,
    ) -> "Collection":
        """The articles that meet every filter given. `years` is like 2018, "2016-2019" or [2012, 2016]."""
        selection = self._selection
        if years is not None:
            typed = (
                years
                if isinstance(years, str) or not isinstance(years, Iterable)
                else ",".join(map(str, years))
            )
            selection = selection.of_years(Ranges.of_years(typed))
        if section is not None:
            selection = selection.of_section(section)
        if query is not None:
            selection = selection.of_query(Query(query))
        if author is not None:
            selection = selection.of_author(author)
        return Collection(selection)

    def search(self, query: str, *, limit: int | None = None) -> Iterator[Record]:
        """The articles that match, best first. Any text is a query."""
        if limit is not None and limit < 0:
            raise WrongUsage(f"The limit {limit} is below zero. Give the number of articles that you want.")
        return self._selection.best(Query(query), limit and min(limit, _MORE_THAN_ANY_COLLECTION))

    def pages(self) -> Iterator[FetchedPage]:
        """Every page that was fetched, article or not, whatever the filters."""
        return fetched_pages(self._database)

    def status(self) -> Status:
        """Of the whole collection, whatever the filters."""
        return read_status(self._database)
