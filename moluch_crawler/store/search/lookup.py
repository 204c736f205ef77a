"""Finds the stored articles that a user's list of URLs and DOIs names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from sqlalchemy import ColumnElement, func, select

from moluch_crawler.extraction.sites import KnownSites
from moluch_crawler.store.connection import among, one_of, packed
from moluch_crawler.store.crawls import declarations
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import HAS_DOI, State, articles, crawls, pages
from moluch_crawler.utils.console import printable, warn
from moluch_crawler.utils.files import typed_path
from moluch_crawler.utils.keys import key_in_issue, url_key
from moluch_crawler.utils.url_lists import Named, named_in, read_list
from moluch_crawler.utils.urls import Kind, page_link, spellings, with_any_scheme_and_www

_Found = defaultdict[str, set[int]]
_MAX_REDIRECTS = 20

_LOOKS_LIKE_A_FILE = re.compile("pdf|download|bitstream|file", re.I)


def ids_named(database: Database, arguments: Iterable[str | os.PathLike[str]]) -> set[int]:
    """Return the ids of the articles named by these URLs, DOIs and list files, and warn of any that is not stored."""
    named = list(chain.from_iterable(map(_read, arguments)))
    at = _at_urls(database, {url for each in named for url in each.urls})
    with_doi = _by_doi(database, (doi.lower() for each in named for doi in each.dois))
    ids: set[int] = set()
    absent = []
    for each in named:
        by_url = _first(at[url] for url in each.urls)
        by_doi = _first(with_doi[doi.lower()] for doi in each.dois)
        # Several articles may share a page, or their issue's DOI.
        if found := by_url & by_doi or by_url or by_doi:
            ids |= found
        else:
            absent.append(f"\n  {printable(each.typed)}")
    if absent:
        warn(f"Not in the collection, {len(absent):,} of {len(named):,}:{''.join(absent)}")
    return ids


def whole_issue_pdfs(database: Database) -> set[str]:
    """Return the URLs of the PDFs of whole issues. These have over two titles, as two may be a translated article."""
    query = select(articles.c.pdf_url).where(articles.c.pdf_url.is_not(None)).group_by(articles.c.pdf_url)
    return set(database.scalars(query.having(func.count(articles.c.title.distinct()) > 2)))


def _read(argument: str | os.PathLike[str]) -> list[Named]:
    path = typed_path(argument)
    if isinstance(argument, str) and not os.path.exists(path):  # noqa: PTH110 (exists() raises for a long URL)
        named = named_in([argument])
        if named[0].urls or named[0].dois:
            return named
    return read_list(path)


def _at_urls(database: Database, urls: set[str]) -> dict[str, set[int]]:
    """Return the ids of the articles at each URL, trying the cheap lookups first."""
    sites = KnownSites({}, declarations(database))
    keys = {url: _keys(sites, url) for url in urls}
    by_key = _by_key(database, chain.from_iterable(keys.values()))
    found = {url: _first(by_key[key] for key in keys[url]) for url in urls}
    rest = {url: _as_stored(url) for url in urls if not found[url]}
    by_url = _by_url(database, chain.from_iterable(rest.values()))
    by_page = _by_page(database, (key for url in rest for key in keys[url]))
    for url, stored in rest.items():
        found[url] = _first([*(by_url[each] for each in stored), *(by_page[key] for key in keys[url])])
    files = {url: stored for url, stored in rest.items() if not found[url] and _LOOKS_LIKE_A_FILE.search(url)}
    by_pdf = _by_pdf(database, chain.from_iterable(files.values()))
    return found | {url: _first(by_pdf[each] for each in stored) for url, stored in files.items()}


def _keys(sites: KnownSites, url: str) -> list[str]:
    """Return the keys that the URL's article or page may have, the surest first."""
    keys = []
    for site in sites.for_url(url):
        if (link := site.locate(url)) and link.issue:
            keys.append(key_in_issue(link.key, link.issue))
        if link:
            keys.append(link.key)
    for form in _forms(url):
        keys.append(url_key(form))
        if page := page_link(form):
            keys.append(page.key)
    return list(dict.fromkeys(keys))


def _forms(url: str) -> list[str]:
    """Return the URL as typed, without tracking, in the other encoding, and with and without a trailing slash."""
    page = page_link(url)
    forms = list(dict.fromkeys([url, *spellings(page.url if page else url)]))
    for path, mark, query in [form.partition("?") for form in forms]:
        if path.count("/") > 3 or not path.endswith("/"):
            forms.append((path[:-1] if path.endswith("/") else f"{path}/") + mark + query)
    return forms


def _as_stored(url: str) -> list[str]:
    return [each for form in _forms(url) for each in with_any_scheme_and_www(form)]


def _first(candidates: Iterable[set[int]]) -> set[int]:
    return next(filter(None, candidates), set())


def _by_key(database: Database, keys: Iterable[str]) -> _Found:
    return _by(database, articles.c.key, keys)


def _by_doi(database: Database, lower_case_dois: Iterable[str]) -> _Found:
    return _by(database, func.lower(articles.c.doi), lower_case_dois, HAS_DOI)


def _by_url(database: Database, urls: Iterable[str]) -> _Found:
    """Look up the articles that have a DOI by their URL. The others have their URL in their key."""
    return _by(database, articles.c.url, urls, HAS_DOI)


def _by_pdf(database: Database, urls: Iterable[str]) -> _Found:
    """Look up articles by their PDF's URL. The column has no index, so every article is read."""
    return _by(database, articles.c.pdf_url, urls)


def _by_page(database: Database, keys: Iterable[str]) -> _Found:
    """Look up the articles that these pages gave, following their redirects."""
    query = select(*pages.c["key", "state", "alias_of", "article_key"]).where(
        pages.c.crawl_id.in_(select(crawls.c.id)), among(pages.c.key, "keys"), pages.c.kind != Kind.ISSUE
    )
    asked = {key: {key} for key in keys}
    reached: list[tuple[str, str]] = []
    for _ in range(_MAX_REDIRECTS):
        further: defaultdict[str, set[str]] = defaultdict(set)
        for page in database.rows(query, keys=packed(list(asked))) if asked else ():
            if page.article_key:
                reached += ((key, page.article_key) for key in asked[page.key])
            elif page.state == State.ALIAS and page.alias_of:
                further[page.alias_of] |= asked[page.key]
        asked = further
    ids, found = _by_key(database, (article for _, article in reached)), _Found(set)
    for key, article in reached:
        found[key] |= ids[article]
    return found


def _by(
    database: Database, column: ColumnElement[str], values: Iterable[str], *also: ColumnElement[bool]
) -> _Found:
    """Return the ids of the articles that have each of the values in the column."""
    found = _Found(set)
    if wanted := list(set(values)):
        query = select(column, articles.c.id).where(one_of(column, wanted), *also)
        for value, article_id in database.rows(query):
            found[value].add(article_id)
    return found
