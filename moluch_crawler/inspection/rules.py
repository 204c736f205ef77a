"""The source and the options that a page is read by. Nothing is stored."""

from contextlib import suppress
from dataclasses import dataclass, replace

from scrapy.settings import Settings

from moluch_crawler.addresses.base import site_of
from moluch_crawler.crawl.selectors_file import SelectorsFile
from moluch_crawler.doctor.case_file import Case
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.memory import options_of, registry_of
from moluch_crawler.harvest.spiders import declared_sources, source_named
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.registry import Registry
from moluch_crawler.store.database import Database, NoCollection


@dataclass(frozen=True)
class Choices:
    """What the user adds to the rules."""

    spider: str | None = None
    """A name or a file, whose source then reads the page, on whatever site."""
    selectors: SelectorsFile | None = None
    full_text: bool = False


def rules_for_page(url: str, settings: Settings, choices: Choices) -> tuple[Registry, Options]:
    """Those of a crawl into this data folder."""
    today, site = declared_sources(settings), site_of(url)
    registry, remembered = Registry(today), Options()
    with suppress(NoCollection), Database(DataFolder.from_settings(settings).database) as database:
        registry = registry_of(database, today)
        remembered = options_of(database, registry)
    if choices.spider is not None:
        registry = registry.giving(site, source_named(choices.spider, settings)[1])
    by_site = dict(remembered.selectors)
    if file := choices.selectors:
        # A saved page may not say where it is from.
        by_site[file.site_among([site]) if site else ""] = file.selectors
    return registry, replace(
        remembered, full_text=choices.full_text, selectors=by_site, journals=registry.sources
    )


def rules_for_case(case: Case, settings: Settings, choices: Choices) -> tuple[Source, Options]:
    """Today's, for the site of a doctor's file. It was made elsewhere, so this machine's collection has no say."""
    today = declared_sources(settings)
    if choices.spider:
        today[case.spider] = source_named(choices.spider, settings)[1]
    registry = Registry(today)
    source = registry.source_of_run(case.spider, case.source)
    by_site = dict(case.options.selectors)
    if file := choices.selectors:
        by_site[file.site_among(source.sites)] = file.selectors
    full_text = case.options.full_text or choices.full_text
    return source, replace(case.options, full_text=full_text, selectors=by_site, journals=registry.sources)
