"""The rules that a crawl into this data folder would read a page by. Nothing is stored."""

from contextlib import suppress
from dataclasses import replace

from scrapy.settings import Settings

from moluch_crawler.addresses.base import site_of
from moluch_crawler.crawl.selectors_file import SelectorsFile
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.memory import options_of, registry_of
from moluch_crawler.harvest.spiders import declared_sources, source_named
from moluch_crawler.sources.contract import Options
from moluch_crawler.sources.registry import Registry
from moluch_crawler.store.database import Database, NoCollection


def rules_for(
    url: str, settings: Settings, *, spider: str | None, selectors: SelectorsFile | None, full_text: bool
) -> tuple[Registry, Options]:
    """`spider` is a name or a file, whose source then reads the page, on whatever site."""
    today, site = declared_sources(settings), site_of(url)
    registry, remembered = Registry(today), Options()
    with suppress(NoCollection), Database(DataFolder.from_settings(settings).database) as database:
        registry = registry_of(database, today)
        remembered = options_of(database, registry)
    if spider is not None:
        registry = registry.giving(site, source_named(spider, settings)[1])
    by_site = dict(remembered.selectors)
    if selectors:
        # A saved page may not say where it is from.
        by_site[site and selectors.site_among([site])] = selectors.selectors
    return registry, replace(remembered, full_text=full_text, selectors=by_site, journals=registry.sources)
