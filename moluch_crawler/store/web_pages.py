"""What became of a crawl's pages, where their addresses do not tell what they should give."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import one_of
from moluch_crawler.store.tables import State, pages

_ARTICLE = select(pages.c.article_key).where(pages.c.id == bindparam("page"))
_STATUS = select(pages.c.status).where(pages.c.id == bindparam("page"))


def was_answered_before(database: Database, page_id: int) -> bool:
    return database.scalar(_STATUS, page=page_id) is not None


def gave_an_article(database: Database, page_id: int) -> bool:
    return database.scalar(_ARTICLE, page=page_id) is not None


def fail_aliases(database: Database, crawl_id: int, of_those_failed_as: str) -> None:
    """A page that redirected to one which then failed has not been read either."""
    ours, others = pages.c.crawl_id == crawl_id, pages.alias()
    failed = select(others.c.key).where(
        others.c.crawl_id == crawl_id,
        others.c.state.in_([State.FAILED, State.GIVEN_UP]),
        others.c.reason.endswith(of_those_failed_as),
    )
    aliases = update(pages).where(ours, pages.c.state == State.ALIAS, pages.c.ended_at.is_not(None))
    reason = f"it redirects to {of_those_failed_as}"
    database.change(aliases.where(pages.c.reason.in_(failed)).values(state=State.FAILED, reason=reason))


def failed_as(database: Database, crawl_id: int, sites: Sequence[str], words: str) -> tuple[int, str, str]:
    """Count these sites' pages that failed for a reason with these words, and give the URL and reason of one.

    Dead links are left out: a malformed URL (400), or a redirect to something that is no web address.
    """
    failed = select(func.count().over(), pages.c.url, pages.c.reason).where(
        pages.c.crawl_id == crawl_id,
        pages.c.state == State.FAILED,
        pages.c.reason.contains(words),
        ~func.coalesce(pages.c.status, 0).between(300, 400) | pages.c.reason.not_like("HTTP %"),
        one_of(pages.c.site, sites),
    )
    rows = database.rows(failed.order_by(pages.c.id).limit(1))
    return tuple(rows[0]) if rows else (0, "", "")


def skipped_by_reason(database: Database, crawl_id: int) -> list[Any]:
    """Rows of a reason, how many pages were skipped for it, and the address of one."""
    skipped = select(pages.c.reason, func.count(), func.min(pages.c.url)).where(
        pages.c.crawl_id == crawl_id, pages.c.state == State.SKIPPED
    )
    return database.rows(skipped.group_by(pages.c.reason).order_by(pages.c.reason))
