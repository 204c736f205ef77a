"""Finds stored articles by what people know them by: any of their addresses, or a DOI."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, select

from moluch_crawler.addresses.base import Kind
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import among, one_of, packed
from moluch_crawler.store.tables import HAS_DOI, State, articles, crawls, pages

Found = defaultdict[str, set[int]]
_MOST_REDIRECTS = 20


def by_key(database: Database, keys: Iterable[str]) -> Found:
    return _by(database, articles.c.key, keys)


def by_doi(database: Database, lower_case_dois: Iterable[str]) -> Found:
    return _by(database, func.lower(articles.c.doi), lower_case_dois, HAS_DOI)


def by_url(database: Database, urls: Iterable[str]) -> Found:
    """Of the articles that have a DOI. The others have their address in their key."""
    return _by(database, articles.c.url, urls, HAS_DOI)


def with_any_scheme_and_www(url: str) -> list[str]:
    """The `url` column is as the site gave it, so a search in it must try each."""
    rest = url.partition("://")[2].removeprefix("www.")
    return [f"{scheme}://{www}{rest}" for scheme in ("https", "http") for www in ("", "www.")]


def by_pdf(database: Database, urls: Iterable[str]) -> Found:
    """It has no index, so every article is read."""
    return _by(database, articles.c.pdf_url, urls)


def pdfs_of_many(database: Database) -> set[str]:
    """Each is a whole issue's. Two titles may be an article and its translation."""
    query = select(articles.c.pdf_url).where(articles.c.pdf_url.is_not(None)).group_by(articles.c.pdf_url)
    return set(database.scalars(query.having(func.count(articles.c.title.distinct()) > 2)))


def by_page(database: Database, keys: Iterable[str]) -> Found:
    """Those that the pages gave, or the pages that they redirect to."""
    query = select(*pages.c["key", "state", "reason", "article_key"]).where(
        pages.c.crawl_id.in_(select(crawls.c.id)), among(pages.c.key, "keys"), pages.c.kind != Kind.ISSUE
    )
    asked = {key: {key} for key in keys}
    given: list[tuple[str, str]] = []
    for _ in range(_MOST_REDIRECTS):
        further: defaultdict[str, set[str]] = defaultdict(set)
        for page in database.rows(query, keys=packed(list(asked))) if asked else ():
            if page.article_key:
                given += ((key, page.article_key) for key in asked[page.key])
            elif page.state == State.ALIAS and page.reason:
                further[page.reason] |= asked[page.key]
        asked = further
    ids, found = by_key(database, (article for _, article in given)), Found(set)
    for key, article in given:
        found[key] |= ids[article]
    return found


def _by(
    database: Database, column: ColumnElement[str], values: Iterable[str], *also: ColumnElement[bool]
) -> Found:
    found = Found(set)
    if wanted := list(set(values)):
        query = select(column, articles.c.id).where(one_of(column, wanted), *also)
        for value, article_id in database.rows(query):
            found[value].add(article_id)
    return found
