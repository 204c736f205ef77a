"""The sample looks where a harvest would: in the sitemap too, and at issue numbers that the index omits."""

from collections import defaultdict, deque
from dataclasses import dataclass

from moluch_crawler.addresses.base import Address, Kind, origin_of
from moluch_crawler.addresses.private import PUBLIC_ONLY
from moluch_crawler.sources.journal.sample import JournalSampler
from moluch_crawler.sources.moluch import archive
from moluch_crawler.sources.moluch.plan import HIGHEST_GUESS
from moluch_crawler.sources.moluch.sitemaps import (
    locate_sitemap,
    must_be_public,
    robots_as_sitemap,
)
from moluch_crawler.sources.sample import Seen
from moluch_crawler.sources.sitemaps import MAX_SITEMAP_BYTES
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted

MOST_SITEMAPS = 8


@dataclass(eq=False)
class MoluchSampler(JournalSampler):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._in_sitemap: defaultdict[int | None, list[Address]] = defaultdict(list)
        self._origin = origin_of(self.job.starts[0].url)

    async def with_unlinked(self, listed: dict[str, Address]) -> list[Address]:
        await self._read_sitemaps()
        linked = [*listed.values(), *await self._read_second_index()]
        by_number = {each.issue: each for each in reversed(linked) if each.issue and each.kind is Kind.ISSUE}
        slash = "/" if all(each.url.endswith("/") for each in by_number.values()) else ""
        last = max(filter(None, [*by_number, *self._in_sitemap]), default=0)
        numbers = {*range(1, min(last, HIGHEST_GUESS) + 1), *by_number}
        if self.job.arguments.years and (
            inside := [n for n in self.years if self.years[n] in self.job.arguments.years]
        ):
            numbers = {n for n in numbers if min(inside) <= n <= max(inside)}
        known = (
            by_number.get(n) or archive.locate(f"{self._origin}/archive/{n}{slash}") for n in sorted(numbers)
        )
        if omitted := len(numbers - by_number.keys()):
            self.notes.append(
                f"The index omits {counted(omitted, 'issue number')}, which a harvest tries all the same."
            )
        return [each for each in known if each and self.job.follows(each)]

    def unlisted_articles(self, issue: Address) -> list[Address]:
        return self._in_sitemap.get(issue.issue, [])

    def signs_on_index(self, seen: Seen) -> list[str]:
        """The issues' numbers are guessed."""
        return []

    async def _read_second_index(self) -> list[Address]:
        seen = await self.visitor.visit(
            archive.second_index(self._origin, self.job.starts[0].site), is_guess=True
        )
        if seen.state is State.FAILED:
            # A harvest does without it.
            seen.state = State.SKIPPED
        return self.onward(seen)

    async def _read_sitemaps(self) -> None:
        named = (
            locate_sitemap(url, robots_as_sitemap(origin_of(robots)), on_any_host=True)
            for url, robots in self.robots.sitemaps
        )
        waiting, read = deque(filter(None, named)), 0
        while waiting and read < MOST_SITEMAPS and not self.visitor.is_late:
            address, read = waiting.popleft(), read + 1
            meta = {
                "sitemap_of_journal": (address, self._origin),
                "download_maxsize": MAX_SITEMAP_BYTES,
                PUBLIC_ONLY: must_be_public(address),
            }
            for link in self.onward(await self.visitor.visit(address, is_guess=True, meta=meta)):
                if link.kind is Kind.SITEMAP:
                    waiting.append(link)
                elif link.kind is Kind.ARTICLE:
                    self._in_sitemap[link.issue].append(link)
        if read:
            articles = counted(sum(map(len, self._in_sitemap.values())), "article")
            self.notes.append(f"The sitemap names {'at least ' if waiting else ''}{articles}.")
