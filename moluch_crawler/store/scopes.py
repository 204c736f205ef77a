"""Which articles belong to a source, a crawl or a run, as conditions for `Articles`."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, or_, select, true

from moluch_crawler.store.dialects import one_of
from moluch_crawler.store.tables import articles, items, pages, runs
from moluch_crawler.values.ranges import Ranges


def within(number: ColumnElement[Any], ranges: Ranges | None) -> ColumnElement[bool]:
    return or_(*(number.between(*span) for span in ranges.spans)) if ranges else true()


def of_source(name: str, sites: Sequence[str]) -> ColumnElement[bool]:
    return (articles.c.source == name) & articles.c.site.in_(sites)


def of_site(site: str) -> ColumnElement[bool]:
    return articles.c.site == site


def of_years(years: Ranges | None) -> ColumnElement[bool]:
    """An article with no year is in every scope, as nothing says that it is not."""
    return within(articles.c.year, years) | articles.c.year.is_(None)


def of_issues(issues: Ranges | None) -> ColumnElement[bool]:
    return within(articles.c.issue_number, issues)


def given_in(crawl_id: int) -> ColumnElement[bool]:
    """By a spider's own callbacks."""
    return articles.c.key.in_(select(items.c.article_key).where(items.c.crawl_id == crawl_id))


def of_crawl(crawl_id: int) -> ColumnElement[bool]:
    met = select(pages.c.article_key).where(pages.c.crawl_id == crawl_id)
    return articles.c.key.in_(met) | articles.c.run_id.in_(
        select(runs.c.id).where(runs.c.crawl_id == crawl_id)
    )


def of_keys(keys: Sequence[str]) -> ColumnElement[bool]:
    return one_of(articles.c.key, keys)


def of_runs(run_ids: Sequence[int]) -> ColumnElement[bool]:
    return articles.c.run_id.in_(run_ids)
