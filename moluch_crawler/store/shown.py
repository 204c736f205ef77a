"""Stores what a journal's listings and sitemaps have shown, which the checks compare with its records."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.database import Database
from moluch_crawler.store.journals import of_journals
from moluch_crawler.store.tables import articles, pages

_BATCH = 500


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

    def pages(self, but_not: str) -> dict[str, Any]:
        """Return the journal's pages by key, except those whose keys start with `but_not`."""
        shown = pages.c["key", "url", "state", "listed", "article_key", "listing", "alias_of"]
        query = select(*shown).where(
            pages.c.journal_id == self._id, ~pages.c.key.startswith(but_not, autoescape=True)
        )
        return {row.key: row for row in self._database.rows(query)}

    def articles(self) -> Iterator[Any]:
        """Yield what tells the journal's stored articles apart."""
        shown = articles.c[
            "key", "url", "title", "authors", "year", "number", "pages", "pdf_url", "source", "run_id", "id"
        ]
        for rows in self._database.batches(select(*shown).where(of_journals([self._id])), _BATCH):
            yield from rows


def values_of(state: CrawlState, keys: Sequence[str]) -> dict[str, Any]:
    """Return the values of those keys that have one."""
    batches = (keys[at : at + _BATCH] for at in range(0, len(keys), _BATCH))
    pairs = (pair for batch in batches for pair in zip(batch, state.get(*batch), strict=True))
    return {key: value for key, value in pairs if value is not None}
