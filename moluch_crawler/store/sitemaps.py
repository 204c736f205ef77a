"""What a crawl keeps about its sitemaps: their rows in the queue, and the `lastmod` that they gave for each page."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from sqlalchemy import delete, select, update

from moluch_crawler.store.connection import one_of
from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.database import Database
from moluch_crawler.store.pages import PAGE_COLUMNS, CrawlPages, Page
from moluch_crawler.store.tables import State, Via, listings, pages
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import tick_at

_NEARLY_ALL = 0.9
_ONE_MOMENT = 3600 * 10**6
"""A site is taken to write a whole sitemap within this many microseconds."""


class Sitemaps:
    """Keeps track of one crawl's sitemaps, and requeues the articles that they show to have changed."""

    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._pages = CrawlPages(database, crawl_id)
        self._lastmods = CrawlState(database, crawl_id, "lastmod")
        self._partial = CrawlState(database, crawl_id, "partial sitemap")
        self._of_crawl = pages.c.crawl_id == crawl_id
        self._is_sitemap = self._of_crawl & (pages.c.kind == Kind.SITEMAP)

    def count(self, site: str) -> int:
        return self._database.count(pages, self._is_sitemap, pages.c.site == site)

    def forget(self) -> None:
        """Delete the sitemaps that were answered, so that those which the site names today are read anew."""
        states = [State.DONE, State.ALIAS, State.MISSING, State.SKIPPED]
        answered = self._is_sitemap & pages.c.state.in_(states) & (pages.c.via != Via.START)
        self._database.change(
            delete(listings).where(listings.c.page_id.in_(select(pages.c.id).where(answered)))
        )
        self._database.change(delete(pages).where(answered))

    def mark_partial(self, journal_id: int, pass_began: int) -> None:
        """Record that one of a journal's sitemaps could not be read to its end in this pass."""
        self._partial.set({str(journal_id): pass_began})

    def is_partial(self, journal_id: int, pass_began: int) -> bool:
        return self._partial.get(str(journal_id)) == [pass_began]

    def note_listing(self, keys: Collection[str], listing: str) -> None:
        """Record that a listing links to these pages, for those that only a sitemap had named."""
        unlinked = self._of_crawl & one_of(pages.c.key, list(keys)) & pages.c.listing.is_(None)
        self._database.change(update(pages).where(unlinked).values(listing=listing))

    def are_outdone_by_links(self, journal_id: int) -> bool:
        """Return whether listings lead to all the articles, and to one beyond the sitemap and the front page."""
        article = (pages.c.journal_id == journal_id) & pages.c.article_key.is_not(None)
        is_beyond = self._database.has(pages, article, pages.c.depth > 1)
        return is_beyond and not self._database.has(pages, article, pages.c.listing.is_(None))

    def requeue_changed(
        self, lastmods: Mapping[str, str], is_wanted: Callable[[Page], bool], *, read_before: int
    ) -> None:
        """Store one sitemap's `lastmod` values, given by page key, and requeue the articles whose value has changed.

        An article with no stored value has changed if its `lastmod` is later than our fetch.
        """
        new = {key: lastmod for key, lastmod in lastmods.items() if lastmod}
        if not new:
            return
        old = dict(zip(new, self._lastmods.get(*new), strict=True))
        articles = self._articles(new)
        changed = {
            key: row
            for key, row in articles.items()
            if (_differ(old[key], new[key]) if old[key] else _moment(new[key]) > row.ended_at)
        }
        is_wholesale = len(changed) > max(1, _NEARLY_ALL * len(articles))
        if is_wholesale and all(_is_one_moment([each[key] for key in changed]) for each in (old, new)):
            # The site stamps its entries with the time at which it writes the sitemap.
            changed = {}
        # A page outside this run's scope keeps its old value, so that a wider run sees the change.
        postponed = {key for key, row in changed.items() if not is_wanted(Page.from_row(row))}
        self._pages.requeue([row.id for key, row in changed.items() if key not in postponed], read_before)
        self._lastmods.set({key: new[key] for key in new.keys() - postponed if new[key] != old[key]})

    def _articles(self, keys: Collection[str]) -> dict[str, Any]:
        """Return the rows of those pages that have given an article, themselves or under another URL."""
        aliases = select(pages.c.key, pages.c.alias_of).where(self._of_crawl, one_of(pages.c.key, list(keys)))
        read_as = {key: alias_of or key for key, alias_of in self._database.rows(aliases)}
        read = select(*PAGE_COLUMNS, pages.c.ended_at).where(
            self._of_crawl,
            one_of(pages.c.key, list(read_as.values())),
            pages.c.article_key.is_not(None),
            pages.c.ended_at.is_not(None),
        )
        rows = {row.key: row for row in self._database.rows(read)}
        return {key: rows[own] for key, own in read_as.items() if own in rows}


def _moment(lastmod: str) -> int:
    """Return the tick of a `lastmod`, or 0 if it is no time. One with no time zone is taken for UTC."""
    return tick_at(lastmod) or tick_at(f"{lastmod}T00:00Z") or tick_at(f"{lastmod}Z")


def _differ(old: str, new: str) -> bool:
    return old != new and (_moment(old) or old) != (_moment(new) or new)


def _is_one_moment(lastmods: Collection[str | None]) -> bool:
    moments = [_moment(each) for each in lastmods if each]
    return not moments or max(moments) - min(moments) <= _ONE_MOMENT
