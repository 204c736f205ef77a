"""`--urls`: which stored articles a list of addresses and DOIs names."""

import logging
import os
import re
from collections.abc import Iterable
from itertools import chain

from moluch_crawler.addresses import web
from moluch_crawler.addresses.identity import address_key, key_in_issue
from moluch_crawler.addresses.lists import Named, named_in, read_list
from moluch_crawler.addresses.queries import spellings
from moluch_crawler.files.folder import typed_path
from moluch_crawler.sources.registry import Registry
from moluch_crawler.store import lookup
from moluch_crawler.store.crawls import declarations
from moluch_crawler.store.database import Database
from moluch_crawler.terminal.console import say
from moluch_crawler.terminal.printable import printable

_OF_A_FILE = re.compile("pdf|download|bitstream|file", re.I)


def ids_named(database: Database, given: Iterable[str | os.PathLike[str]]) -> set[int]:
    """Each is a file, an address or a DOI. Warns of those that are not in the collection."""
    named = list(chain.from_iterable(map(_read, given)))
    at = _at_addresses(database, {url for each in named for url in each.urls})
    with_doi = lookup.by_doi(database, (doi.lower() for each in named for doi in each.dois))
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
        say(f"Not in the collection, {len(absent):,} of {len(named):,}:{''.join(absent)}", logging.WARNING)
    return ids


def _read(given: str | os.PathLike[str]) -> list[Named]:
    path = typed_path(given)
    if isinstance(given, str) and not os.path.exists(path):  # noqa: PTH110 (exists() raises for a long address)
        named = named_in([given])
        if named[0].urls or named[0].dois:
            return named
    return read_list(path)


def _at_addresses(database: Database, urls: set[str]) -> dict[str, set[int]]:
    registry = Registry({}, declarations(database))
    keys = {url: _keys(registry, url) for url in urls}
    by_key = lookup.by_key(database, chain.from_iterable(keys.values()))
    found = {url: _first(by_key[key] for key in keys[url]) for url in urls}
    rest = {url: _as_stored(url) for url in urls if not found[url]}
    by_url = lookup.by_url(database, chain.from_iterable(rest.values()))
    by_page = lookup.by_page(database, (key for url in rest for key in keys[url]))
    for url, stored in rest.items():
        found[url] = _first([*(by_url[each] for each in stored), *(by_page[key] for key in keys[url])])
    files = {url: stored for url, stored in rest.items() if not found[url] and _OF_A_FILE.search(url)}
    by_pdf = lookup.by_pdf(database, chain.from_iterable(files.values()))
    return found | {url: _first(by_pdf[each] for each in stored) for url, stored in files.items()}


def _keys(registry: Registry, url: str) -> list[str]:
    """Those that its article or its page may have, the surest first."""
    keys = []
    for source in registry.sources_of_page(url):
        if (address := source.locate(url)) and address.issue:
            keys.append(key_in_issue(address.key, address.issue))
        if address:
            keys.append(address.key)
    for form in _forms(url):
        keys.append(address_key(form))
        if page := web.locate(form):
            keys.append(page.key)
    return list(dict.fromkeys(keys))


def _forms(url: str) -> list[str]:
    """As typed, without tracking, in the other encoding, and with the last slash or without."""
    page = web.locate(url)
    forms = list(dict.fromkeys([url, *spellings(page.url if page else url)]))
    for path, mark, query in [form.partition("?") for form in forms]:
        if path.count("/") > 3 or not path.endswith("/"):
            forms.append((path[:-1] if path.endswith("/") else f"{path}/") + mark + query)
    return forms


def _as_stored(url: str) -> list[str]:
    return [each for form in _forms(url) for each in lookup.with_any_scheme_and_www(form)]


def _first(candidates: Iterable[set[int]]) -> set[int]:
    return next(filter(None, candidates), set())
