"""Holds back the pages that `reparse` can read only when it has seen the whole journal, and then reads them."""

import zlib
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from dataclasses import replace
from typing import Any

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.pages import ExtractionOptions
from moluch_crawler.extraction.sites import AnyJournalSite
from moluch_crawler.store.database import Database
from moluch_crawler.tools.layouts import KnownJournal, KnownJournals, roles_of
from moluch_crawler.tools.reparse.archives import Result, results_of


class DeferredPages:
    """Keeps the newest response for each such page, on disk."""

    def __init__(
        self,
        database: Database,
        options: ExtractionOptions,
        new_table: Callable[[], MutableMapping[str, Any]],
    ) -> None:
        self._database, self._options, self._new_table = database, options, new_table
        self._journals = KnownJournals(database)
        self._pages: dict[str, tuple[KnownJournal, MutableMapping[str, Result]]] = {}
        self._aliases: MutableMapping[str, str | None] = new_table()

    def hold_back(self, results: Sequence[Result]) -> list[Result]:
        """Take the pages that need their roles, and return the other results."""
        for result in results:
            if result.unread:
                self._keep(result)
            elif not result.key and (result.redirects_to or result.is_dead):
                self._aliases[result.url] = result.redirects_to
        return [result for result in results if not result.unread]

    def _keep(self, result: Result) -> None:
        journal = self._journals.of(result.url)
        if journal.home.url not in self._pages:
            self._pages[journal.home.url] = journal, self._new_table()
        pages, key = self._pages[journal.home.url][1], journal.key_of(result.url) or result.url
        # An error page that came later does not replace an article.
        if not (key in pages and _has_a_record(pages[key]) and not _has_a_record(result)):
            pages[key] = result

    def results(self) -> Iterator[Result]:
        """Yield what the pages give in their roles."""
        for journal, held in self._pages.values():
            pages = ((self._page_of(each), each.unread[1]) for each in held.values() if each.unread)
            roles, _ = roles_of(
                journal, pages, self._aliases.items(), self._database, self._options, self._new_table
            )
            for key, result in held.items():
                page = self._page_of(result)
                page.take(roles[key])
                yield from results_of(page, replace(result, unread=None))

    def _page_of(self, result: Result) -> AnyJournalPage:
        assert result.unread
        download = result.unread[0]
        return AnyJournalPage(
            download._replace(body=zlib.decompress(download.body)), AnyJournalSite(), self._options
        )


def _has_a_record(result: Result) -> bool:
    return bool(result.unread and result.unread[1]["record"])
