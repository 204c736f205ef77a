"""Reads a journal's pages by its learnt layout outside a crawl, for `reparse` and `inspect`."""

from collections.abc import Callable, Iterable, MutableMapping, Sequence
from typing import Any, NamedTuple

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.layout.learning import Learner
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.layout.site_pages import SitePages
from moluch_crawler.extraction.pages import ExtractionOptions
from moluch_crawler.extraction.platforms import Home, name_in
from moluch_crawler.spiders.strategies.layout import add_saved_pages, kept_role
from moluch_crawler.spiders.strategies.state import JournalProgress, page_key
from moluch_crawler.store.database import Database
from moluch_crawler.store.journals import progresses
from moluch_crawler.store.saved_pages import SavedPages
from moluch_crawler.utils.urls import origin_of, site_of


class KnownJournal(NamedTuple):
    """A journal of the collection. The id 0 stands for a site that the collection does not know."""

    id: int
    home: Home

    def key_of(self, url: str) -> str | None:
        name = name_in(self.home, url)
        return name and page_key(self.id, name)


class KnownJournals:
    """Finds the journal that a URL belongs to."""

    def __init__(self, database: Database | None) -> None:
        self._by_site: dict[str, list[KnownJournal]] = {}
        for journal_id, progress in progresses(database) if database else ():
            if home := JournalProgress.from_json(progress).home:
                self._by_site.setdefault(site_of(home.url), []).append(KnownJournal(journal_id, home))

    def of(self, url: str) -> KnownJournal:
        """Return the journal with the longest path that holds the URL, or else one for its whole site."""
        holding = (each for each in self._by_site.get(site_of(url), ()) if each.key_of(url))
        return max(
            holding, key=lambda each: len(each.home.url), default=KnownJournal(0, Home(origin_of(url)))
        )


def roles_of(
    journal: KnownJournal,
    pages: Iterable[tuple[AnyJournalPage, dict[str, Any]]],
    aliases: Iterable[tuple[str, str | None]],
    database: Database | None,
    options: ExtractionOptions,
    new_table: Callable[[], MutableMapping[str, Any]] = dict,
) -> tuple[MutableMapping[str, Role], Learner]:
    """Learn the layout from these pages and the collection's others, and return the roles by the pages' keys.

    Each page comes with its `found`. `aliases` pairs each URL that redirects with its target, and a dead one with None.
    """
    site, roles = SitePages(journal.key_of, new_table), new_table()
    for page, found in pages:
        page.show_to(site, journal.key_of(page.url) or page.url, found)
    for url, target in aliases:
        if (key := journal.key_of(url)) and key not in site and key != (target and journal.key_of(target)):
            site.add_alias(key, target and journal.key_of(target))
    saved = SavedPages(database, journal.id) if database and journal.id else None
    if database and saved:
        add_saved_pages(site, database, journal.id, options)
    learner = Learner(site)
    for key, role in learner.roles():
        old = saved.get(key, "role").role if saved and saved.has(key) else None
        roles[key] = kept_role(Role(**old), role) if old else role
    return roles, learner


def give_roles(
    pages: Sequence[AnyJournalPage], aliases: Sequence[tuple[str, str | None]], database: Database | None
) -> None:
    """Give a few pages their roles."""
    journals, by_journal = KnownJournals(database), dict[str, list[AnyJournalPage]]()
    for page in pages:
        if page.needs_its_role:
            by_journal.setdefault(journals.of(page.url).home.url, []).append(page)
    for own in by_journal.values():
        journal = journals.of(own[0].url)
        roles, _ = roles_of(journal, [(each, each.found) for each in own], aliases, database, own[0].options)
        for page in own:
            page.take(roles[journal.key_of(page.url) or page.url])
