"""Completes and checks the articles of declared journals by their listings, once `reparse` has read all of those."""

from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any

from moluch_crawler.extraction.listed import contradiction, gaps_in, values_from
from moluch_crawler.record import Listed
from moluch_crawler.store.database import Database
from moluch_crawler.store.listed import ListedArticles
from moluch_crawler.store.reparse import Refusal
from moluch_crawler.tools.reparse.archives import Result, set_record

_MAX_REDIRECTS = 10


class ListedPages:
    """Keeps on disk the newest entries of each listing, and the results that lack a field which an entry may give."""

    def __init__(self, database: Database, new_table: Callable[[], MutableMapping[str, Any]]) -> None:
        self._stored = ListedArticles(database)
        self._entries: MutableMapping[str, dict[str, Listed]] = new_table()
        self._redirected_from: MutableMapping[str, str] = new_table()
        self._titles: MutableMapping[str, tuple[str, str]] = new_table()
        self._held: MutableMapping[str, Result] = new_table()

    def hold_back(self, results: Sequence[Result]) -> list[Result]:
        """Take the listings and the articles that need them, and return the other results."""
        for result in results:
            for key, entry in (result.entries or {}).items():
                self._entries[key] = self._entries.get(key, {}) | {result.page_key or "": entry}
            if result.page_key and result.target_key not in (None, result.page_key):
                self._redirected_from[result.target_key or ""] = result.page_key
            if result.page_key and result.title:
                self._titles[result.page_key] = result.url, result.title
            if result.draft:
                self._held[f"{result.sequence} {result.url}"] = result
        return [each for each in results if each.entries is None and not each.draft]

    def results(self) -> Iterator[Result]:
        """Yield the results that were held back, with the values that their entries give."""
        return map(self._completed, self._held.values())

    def other_titles(self) -> Iterator[Refusal]:
        """Yield the pages whose title is not the one in their entries."""
        for key, (url, title) in self._titles.items():
            if other := contradiction(self._entries_of(key), title):
                yield Refusal(url, other)

    def _completed(self, result: Result) -> Result:
        assert result.draft
        (draft, years), entries = result.draft, self._entries_of(result.page_key or "")
        values = values_from(entries, draft.record["title"], gaps_in(draft.record))
        if values and (result.record or "authors" in values):
            set_record(result, draft.with_listed(values), years)
        return result

    def _entries_of(self, key: str) -> list[Listed]:
        """Return a page's entries, or those of a URL that led to it. The crawl's stand in for a listing in no file."""
        for _ in range(_MAX_REDIRECTS):
            if entries := list(self._entries.get(key, {}).values()) or self._stored.of(key):
                return entries
            if not (key := self._redirected_from.get(key, "")):
                break
        return []
