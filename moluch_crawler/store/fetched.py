"""The table of pages fetched, which `scrapy export --format pages` writes."""

from collections.abc import Iterator
from typing import TypedDict, cast

from sqlalchemy import select

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import pages, visits


class FetchedPage(TypedDict):
    url: str
    title: str | None
    depth: int
    score: float | None
    status: int | None
    state: str
    reason: str | None
    links: list[str]


PAGE_FIELDS = tuple(FetchedPage.__annotations__)


def fetched_pages(database: Database) -> Iterator[FetchedPage]:
    """Crawl by crawl: the best score first, then those with no score in the order of their first fetch."""
    last_links = (
        select(visits.c.links)
        .where(visits.c.crawl_id == pages.c.crawl_id, visits.c.page_key == pages.c.key)
        .order_by(visits.c.id.desc())
        .limit(1)
    )
    query = (
        select(*pages.c["url", "title", "depth", "score", "status", "state", "reason"])
        .add_columns(last_links.scalar_subquery().label("links"))
        .where(pages.c.ended_at.is_not(None))
        .order_by(pages.c.crawl_id, pages.c.score.desc().nulls_last(), pages.c.first_ended_at, pages.c.id)
    )
    for row in database.stream(query):
        yield cast(FetchedPage, row._asdict() | {"links": row.links or []})
