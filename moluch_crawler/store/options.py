"""Stores how a collection's pages are read, so that every command reads them alike."""

from collections.abc import Mapping

from moluch_crawler.extraction.pages import ExtractionOptions
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.extraction.sites import KnownSites, Site
from moluch_crawler.store.crawls import FULL_TEXT, SELECTORS, declarations, load_state, save_state
from moluch_crawler.store.database import Database


def stored_sites(database: Database, today: Mapping[str, Site]) -> KnownSites:
    """Return the sites of today's spiders together with those that the collection's crawls declared."""
    return KnownSites(today, declarations(database))


def stored_options(database: Database, sites: KnownSites) -> ExtractionOptions:
    """Return the selectors and the choice of full text that the collection has stored."""
    selectors = load_state(database, SELECTORS) or {}
    by_site = {site: Selectors.parse(fields) for site, fields in selectors.items()}
    return ExtractionOptions(bool(load_state(database, FULL_TEXT)), by_site, sites.all)


def save_selectors(database: Database, site: str, selectors: Selectors) -> bool:
    """Replace the site's stored selectors, and return whether they have changed."""
    before = load_state(database, SELECTORS) or {}
    after = {name: fields for name, fields in (before | {site: selectors.as_dict()}).items() if fields}
    save_state(database, SELECTORS, after)
    return after != before
