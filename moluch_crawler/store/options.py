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
    return ExtractionOptions(bool(load_state(database, FULL_TEXT)), stored_selectors(database), sites.all)


def stored_selectors(database: Database) -> dict[str, Selectors]:
    """Return the selectors that the collection remembers, by site."""
    return {site: Selectors.parse(fields) for site, fields in (load_state(database, SELECTORS) or {}).items()}


def save_selectors(database: Database, site: str, selectors: Selectors) -> None:
    """Replace the site's stored selectors."""
    before = load_state(database, SELECTORS) or {}
    after = {name: fields for name, fields in (before | {site: selectors.as_dict()}).items() if fields}
    save_state(database, SELECTORS, after)
