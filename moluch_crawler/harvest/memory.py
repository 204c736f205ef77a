"""What a collection remembers about the reading of its pages, so that every command reads them alike."""

from collections.abc import Mapping

from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.registry import Registry
from moluch_crawler.store import facts
from moluch_crawler.store.crawls import declarations
from moluch_crawler.store.database import Database


def registry_of(database: Database, today: Mapping[str, Source]) -> Registry:
    return Registry(today, declarations(database))


def options_of(database: Database, registry: Registry) -> Options:
    selectors = facts.recall(database, facts.SELECTORS) or {}
    return Options(
        full_text=bool(facts.recall(database, facts.FULL_TEXT)),
        selectors={site: Selectors.parse(fields) for site, fields in selectors.items()},
        journals=registry.sources,
    )


def remember_selectors(database: Database, site: str, selectors: Selectors) -> bool:
    """In place of those that the site had. Returns whether that is a change."""
    before = facts.recall(database, facts.SELECTORS) or {}
    after = {name: fields for name, fields in (before | {site: selectors.as_dict()}).items() if fields}
    facts.remember(database, facts.SELECTORS, after)
    return after != before
