"""Stores what each listing says of its articles, and which values an article's page has taken from there."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Select, bindparam, delete, insert, select, update

from moluch_crawler.record import Listed
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import ARTICLE_OF_PAGE, State, articles, listed_articles, pages

_ENTRY = (listed_articles.c.title.label("listed_title"), *listed_articles.c["lines", "section"])
_OF_PAGE = listed_articles.c.key == pages.c.key
_HAS_GAPS = pages.c.gaps.is_not(None) & pages.c.state.in_([State.DONE, State.FAILED])
_BY_KEY = select(*_ENTRY).where(listed_articles.c.key == bindparam("key"))
_INSERT = insert(listed_articles)
_BY_ID = update(pages).where(pages.c.id == bindparam("page"))


class ListedArticles:
    """Reads and writes the entries of listings. An article has one for each listing that shows it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, listing_id: int, entries: Mapping[str, Listed]) -> None:
        """Replace a listing's entries, which are given by the keys of their articles' pages."""
        rows = [
            each._asdict() | {"key": key, "listing_id": listing_id, "lines": each.lines or None}
            for key, each in entries.items()
        ]
        with self._database.transaction():
            self._database.change(delete(listed_articles).where(listed_articles.c.listing_id == listing_id))
            if rows:
                self._database.execute_prepared(_INSERT, *rows)

    def of(self, key: str) -> list[Listed]:
        """Return the entries that lead to the page with this key."""
        return list(map(_listed, self._database.rows(_BY_KEY, key=key)))

    def note_gaps(self, page_id: int, title: str, values: Mapping[str, Any]) -> None:
        """Store a page's title, and each field that it lacks with the value that its entries gave, or None."""
        self._database.change(_BY_ID, page=page_id, gaps={"title": title, "values": values})

    def pages_with_gaps(self, crawl_id: int) -> Iterator[tuple[Any, list[Listed]]]:
        """Yield a row with `id` and `gaps` for each page with gaps, and its entries that have more than a title."""
        has_more = listed_articles.c.lines.is_not(None) | listed_articles.c.section.is_not(None)
        query = select(pages.c.id, pages.c.gaps, *_ENTRY).join(listed_articles, _OF_PAGE)
        return self._by_page(query.where(pages.c.crawl_id == crawl_id, _HAS_GAPS, has_more))

    def requeue(self, page_ids: Sequence[int]) -> None:
        """Queue pages with gaps for an unconditional request, unless another worker has done so meanwhile."""
        values = dict.fromkeys(["gaps", "etag", "last_modified"]) | {"state": State.QUEUED}
        for page_id in page_ids:
            self._database.change(_BY_ID.where(_HAS_GAPS), page=page_id, **values)

    def with_other_titles(self, crawl_id: int) -> Iterator[tuple[Any, list[Listed]]]:
        """Yield a row for each stored article whose title is not exactly that of an entry, with its entries."""
        same = listed_articles.alias()
        is_exact = select(same).where(same.c.key == pages.c.key, same.c.title == articles.c.title).exists()
        own = articles.c["url", "title", "edited_fields"]
        query = select(pages.c.id, listed_articles.c.listing_id, *own, *_ENTRY).select_from(pages)
        query = query.join(listed_articles, _OF_PAGE).join(articles, ARTICLE_OF_PAGE)
        return self._by_page(
            query.where(pages.c.crawl_id == crawl_id, pages.c.state == State.DONE, ~is_exact)
        )

    def count_read(self, crawl_id: int, listing_id: int) -> int:
        """Count the articles of a listing whose pages have been read."""
        keys = select(listed_articles.c.key).where(listed_articles.c.listing_id == listing_id)
        is_read = (pages.c.crawl_id == crawl_id) & (pages.c.state == State.DONE)
        return self._database.count(pages, is_read, pages.c.key.in_(keys))

    def _by_page(self, query: Select[Any]) -> Iterator[tuple[Any, list[Listed]]]:
        for _, group in groupby(self._database.stream(query.order_by(pages.c.id)), attrgetter("id")):
            rows = list(group)
            yield rows[0], list(map(_listed, rows))


def _listed(row: Any) -> Listed:
    return Listed(row.listed_title, row.lines or [], row.section)
