"""Stores what a journal's listings and sitemaps have shown, which the checks compare with its records."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import select

from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.database import Database
from moluch_crawler.store.journals import of_journals
from moluch_crawler.store.tables import articles

_BATCH = 500
_VALUES_AT_ONCE = 50


class Shown:
    """Reads and writes what one journal's site has shown."""

    def __init__(self, database: Database, crawl_id: int, journal_id: int) -> None:
        self._database, self._id = database, journal_id
        self.listings = CrawlState(database, crawl_id, "listing")
        """The links of each page that is not one article's own, by its key."""
        self.mapped_at = CrawlState(database, crawl_id, "mapped at")
        """When the last pass began in which a sitemap named the page, by its key."""
        self.rereads = CrawlState(database, crawl_id, "rereads")
        """The keys of the pages that the next pass reads again, by the journal's id."""

    def articles(self) -> Iterator[Any]:
        """Yield what tells the journal's stored articles apart."""
        shown = articles.c[
            "key", "url", "title", "authors", "year", "number", "pages", "pdf_url", "source", "run_id", "id"
        ]
        # With the condition in each batch's query, SQLite would list all of the journal's keys each time.
        ids = sorted(self._database.scalars(select(articles.c.id).where(of_journals([self._id]))))
        for at in range(0, len(ids), _BATCH):
            batch = articles.c.id.in_(ids[at : at + _BATCH])
            yield from self._database.rows(select(*shown).where(batch).order_by(articles.c.id))


def values_of(state: CrawlState, keys: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Yield each of the keys that has a value, with that value."""
    remaining = iter(keys)
    while batch := list(islice(remaining, _VALUES_AT_ONCE)):
        yield from (pair for pair in zip(batch, state.get(*batch), strict=True) if pair[1] is not None)
