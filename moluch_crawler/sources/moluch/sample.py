"""The sample looks where a harvest would: in the sitemap too, and at issue numbers that the index omits."""

from collections import defaultdict, deque
from dataclasses import dataclass

from moluch_crawler.addresses.base import Address, Kind, origin_of
from moluch_crawler.sources.journal.sample import JournalSampler
from moluch_crawler.sources.moluch import archive
from moluch_crawler.sources.moluch.plan import HIGHEST_GUESS
from moluch_crawler.sources.moluch.sitemaps import sitemap_meta, sitemaps_named_in
from moluch_crawler.sources.sample import Seen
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
        wanted = self.job.arguments.years
        if inside := [n for n, year in self.years.items() if wanted and year in wanted]:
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
        waiting, read = deque(sitemaps_named_in(self.robots)), 0
        while waiting and read < MOST_SITEMAPS and not self.visitor.is_late:
            address, read = waiting.popleft(), read + 1
            meta = sitemap_meta(address, self._origin)
            for link in self.onward(await self.visitor.visit(address, is_guess=True, meta=meta)):
                if link.kind is Kind.SITEMAP:
                    waiting.append(link)
                elif link.kind is Kind.ARTICLE:
                    self._in_sitemap[link.issue].append(link)
        if read:
            articles = counted(sum(map(len, self._in_sitemap.values())), "article")
            self.notes.append(f"The sitemap names {'at least ' if waiting else ''}{articles}.")
