"""What is known of a journal's issues: their years, which exist, and how complete each is."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, case, distinct, exists, func, select, true

from moluch_crawler.addresses.base import Kind
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import upsert
from moluch_crawler.store.tables import (
    ARTICLE_OF_PAGE,
    IN_A_JOURNAL,
    WAITING,
    State,
    Via,
    issues,
    pages,
)

FARTHEST_ANNOUNCED = 10


@dataclass(frozen=True, slots=True)
class Completeness:
    site: str
    issue: int | None
    listing: str | None
    """Its page, where issues have no running numbers."""
    listed: int
    stored: int
    """Of those listed."""
    waiting: int
    """Listed, and not yet fetched or out of scope."""
    dropped: int
    """Read well, and dropped by a user's pipeline."""

    @property
    def is_incomplete(self) -> bool:
        return not self.listed or self.stored + self.waiting + self.dropped < self.listed


def years(database: Database) -> dict[tuple[str, int], int]:
    return {(row.site, row.issue): row.year for row in database.rows(select(issues))}


def dated_by_themselves(database: Database) -> set[tuple[str, int]]:
    return {(row.site, row.issue) for row in database.rows(select(issues).where(issues.c.is_own_word))}


def set_years(
    database: Database, site: str, year_of: Mapping[int, int], *, is_own_word: bool = False
) -> None:
    statement = upsert(database.dialect, issues).values(is_own_word=is_own_word)
    statement = statement.on_conflict_do_update(
        index_elements=["site", "issue"], set_={"year": statement.excluded.year, "is_own_word": is_own_word}
    )
    database.change_each(statement, [{"site": site, "issue": n, "year": year_of[n]} for n in sorted(year_of)])


def existing(database: Database, crawl_id: int, site: str) -> list[int]:
    """The issues that show signs of life, in rising order.

    `/archive/2018/` may be a year's page, so such a number counts only once it has articles.
    """
    is_article = (pages.c.kind == Kind.ARTICLE) & (pages.c.listed | (pages.c.state == State.DONE))
    is_promised = (pages.c.kind == Kind.ISSUE) & (pages.c.via == Via.LINK) & pages.c.state.in_(WAITING)
    is_promised &= ~pages.c.issue.between(1990, 2100)
    query = select(pages.c.issue).where(
        pages.c.crawl_id == crawl_id, pages.c.site == site, is_article | is_promised
    )
    return sorted(database.scalars(query.distinct()))


def sample_address(database: Database, crawl_id: int, site: str) -> str | None:
    """The address at which an issue was finally served: a guess spelt like it needs no redirect."""
    served = select(pages.c.url).where(
        pages.c.crawl_id == crawl_id,
        pages.c.site == site,
        pages.c.kind == Kind.ISSUE,
        pages.c.state == State.DONE,
    )
    url: str | None = database.scalar(served.order_by(pages.c.id).limit(1))
    return url


def completeness(database: Database, crawl_id: int | None = None) -> list[Completeness]:
    """For each issue whose page was read, in one crawl or in all: the articles listed against those stored."""
    # An address that redirects to another article's is accounted for by that one.
    is_stored = exists().where(ARTICLE_OF_PAGE) | (pages.c.state == State.ALIAS)
    is_done = pages.c.state == State.DONE
    # A declared listing's articles may all stand on others too, so only its own reason says that it has none.
    is_read = (
        (pages.c.kind == Kind.ISSUE) & is_done & (pages.c.listing.is_(None) | pages.c.reason.is_not(None))
    )
    issue = pages.c["site", "issue", "listing"]

    def count(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count(distinct(case((pages.c.listed & condition, pages.c.key))))

    query = (
        select(
            *issue,
            count(true()),
            count(is_stored),
            count(pages.c.state.in_(WAITING) & ~is_stored),
            count(is_done & ~is_stored),
        )
        .where(pages.c.listed | is_read, ~IN_A_JOURNAL)
        .group_by(*issue)
        .order_by(*issue)
    )
    if crawl_id is not None:
        query = query.where(pages.c.crawl_id == crawl_id)
    accounts = [Completeness(*row) for row in database.rows(query)]
    # An empty page far past the last issue, such as /archive/2018/, is a year's and not an issue's.
    last = {each.site: each.issue or 0 for each in accounts if each.listed and not each.listing}
    return [
        each
        for each in accounts
        if each.listing or each.site not in last or (each.issue or 0) <= last[each.site] + FARTHEST_ANNOUNCED
    ]
