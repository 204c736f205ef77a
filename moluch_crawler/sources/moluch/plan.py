"""The journal's plan: years and issues, the sitemap, gaps in the issue numbers, and updates."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement

from moluch_crawler.addresses.base import Address, Kind, origin_of
from moluch_crawler.addresses.identity import key_in_issue
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.sources.journal.plan import LISTS_NOTHING, JournalPlan
from moluch_crawler.sources.moluch import archive
from moluch_crawler.sources.moluch.examiner import NO_SUCH_ISSUE, MoluchExaminer
from moluch_crawler.sources.moluch.issue_years import is_plausible
from moluch_crawler.sources.moluch.sitemaps import (
    is_robots,
    locate_sitemap,
    robots_as_sitemap,
    sitemap_meta,
    sitemaps_named_in,
)
from moluch_crawler.sources.moluch.years import Years
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.store import history, issues
from moluch_crawler.store.pages import Ending, Page, Target
from moluch_crawler.store.scopes import given_in, of_issues, of_source, of_years
from moluch_crawler.store.tables import State, Via

LOOK_AHEAD = 3
"""How many numbers past the last known issue are tried."""
NEWEST_REREAD = 3
"""How many of the newest issues an update reads again."""
OPEN_ISSUES = 2
"""So many of the newest may lack page numbers, and ring no alarm."""
AWAITING_ISSUES = 8
"""In so many of the newest, an update reads again the articles that have no page numbers."""
_NOWHERE = re.compile(r"https?://[^/]+(?:/|/[\w/-]*(?:404|not-?found)[\w./-]*|/journal-issues/?)?", re.I)
_SITEMAP_SECONDS = 120
_UNLINKED = (Via.GUESS, Via.PROBE)
HIGHEST_GUESS = 5_000
"""Some eighty years of issues away. It bounds what one stray link can cost."""


@dataclass(eq=False)
class MoluchPlan(JournalPlan):
    examiner = MoluchExaminer
    advice_for_a_quick_look = (
        "breadth-first order reads every issue's page (some 600 on moluch.ru) before "
        "any article. For a quick look, add -a issues=237 or -a order=dfs."
    )

    robots: Robots

    def __post_init__(self) -> None:
        super().__post_init__()
        self._years = Years(self.database, self.job.arguments.years)
        self._origins = {address.site: origin_of(address.url) for address in self.job.starts}
        self._last_at_first = {site: self._last(site) for site in self._origins}

    def scope(self) -> ColumnElement[bool]:
        arguments, ours = self.job.arguments, of_source(self.source.name, sorted(self.job.sites))
        asked_for = of_years(arguments.years) & of_issues(arguments.issues) & self.matched()
        return (ours | given_in(self.crawl.id)) & asked_for

    def history(self, site: str) -> ColumnElement[bool]:
        return of_source(self.source.name, [site])

    def listing_test(self) -> Callable[[str], bool]:
        return lambda key: "/archive" in key or "/start/" in key

    def wants(
        self, site: str, issue: int | None, depth: int, year: int | None = None, kind: str | None = None
    ) -> bool:
        if issue is not None:
            if self.job.arguments.issues and issue not in self.job.arguments.issues:
                return False
            year = year or self._years.of(site, issue)
        return super().wants(site, issue, depth, year, kind)

    def requeue_for_update(self) -> None:
        super().requeue_for_update()
        for site in self._origins:
            existing = issues.existing(self.database, self.crawl.id, site)
            last = max(existing, default=0)
            newest = [issue for issue in existing if self.wants(site, issue, 0)][-NEWEST_REREAD:]
            self.backlog.requeue_issues(site, [*newest, *self._numbers_past(last)])

    def may_be_open(self, site: str) -> ColumnElement[bool]:
        return history.from_issue(self._last(site) - OPEN_ISSUES + 1)

    def awaits_pages(self, site: str) -> ColumnElement[bool]:
        return history.from_issue(self._last(site) - AWAITING_ISSUES + 1)

    def _last(self, site: str) -> int:
        return max(issues.existing(self.database, self.crawl.id, site), default=0)

    def queue_unlinked(self) -> bool:
        if self._seems_mistyped():
            return False
        if self._years.have_widened:
            self._years.have_widened = False
            self.rescope()
            if self.frontier.has_pending():
                return True
        return (
            self._queue([(address, Via.GUESS) for address in self._sitemaps()])
            or sum(map(self._queue_guesses, self._origins)) > 0
            or sum(map(self._queue_checks, self._origins)) > 0
        )

    def _seems_mistyped(self) -> bool:
        """No start address is of the archive, and none has given a page. The run is to fail now, not after hours."""
        if any(archive.locate(start.url) for start in self.job.starts):
            return False
        return not any(map(self.backlog.has_read, (Kind.INDEX, Kind.ISSUE, Kind.ARTICLE)))

    def meta_for(self, page: Page) -> dict[str, Any]:
        if (address := page.address).kind is not Kind.SITEMAP:
            return {}
        return sitemap_meta(address, self._origins[address.site]) | {"download_timeout": _SITEMAP_SECONDS}

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        self._learn_years(page.address, reading)
        if page.address.kind is Kind.SITEMAP:
            _judge_sitemap(page, ending)
        elif page.address.kind is Kind.INDEX and page.via is Via.GUESS and ending.state is State.FAILED:
            ending.state = State.SKIPPED
        super().judge(page, ending, reading)

    def judge_issue(self, page: Page, ending: Ending, reading: Reading) -> None:
        super().judge_issue(page, ending, reading)
        if ending.state is State.DONE and ending.reason and page.via in _UNLINKED:
            ending.state = State.MISSING
        elif ending.state is State.FAILED and page.via is Via.PROBE:
            # Sites answer in all sorts of ways for an issue that is not out yet. The next update asks again.
            ending.state = State.SKIPPED

    def may_list_none(self, page: Page, reading: Reading) -> bool:
        leads_on = any(
            link.address.issue == page.address.issue and archive.is_tab(link.address.key)
            for link in reading.links
        )
        return leads_on or archive.is_later_page(page.address.key)

    def leads_of(self, page: Page, reading: Reading) -> int:
        here = page.address
        return len(self.source.contents_of(here, reading)) if here.kind is Kind.INDEX else 0

    def tell_apart(self, links: list[PageLink]) -> None:
        """An id that another issue has listed is of an article that has moved, or of a new one."""
        if listed := [link.address for link in links if link.listed]:
            issue_of = self._listings.issues_of([address.key for address in listed])
            for address in listed:
                if issue_of.get(address.key, address.issue) != address.issue:
                    address.key = key_in_issue(address.key, address.issue)

    def links_to_follow(self, page: Page, reading: Reading, links: list[PageLink]) -> list[PageLink]:
        """Some pagers always offer a next page, which is empty or repeats the last."""
        here = page.address
        if here.kind in (Kind.INDEX, Kind.ISSUE) and archive.is_later_page(here.key):
            contents = tuple(link.address.key for link in self.source.contents_of(here, reading))
            if not contents or self.is_repeat(page, contents):
                return [link for link in links if not archive.is_later_page(link.address.key)]
        return links

    def locate_redirect(self, page: Page, url: str) -> Address | None:
        if page.address.kind is Kind.SITEMAP:
            return locate_sitemap(url, page.address)
        to = super().locate_redirect(page, url)
        if to and key_in_issue(to.key, to.issue) == page.address.key:
            to.key = page.address.key
        return to

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        here = page.address
        if here.kind is Kind.ISSUE:
            # To the index, or to the newest issue: a site's way of saying that there is none such yet.
            says_no = to.issue != here.issue if to else page.via in _UNLINKED and _NOWHERE.fullmatch(url)
            if says_no:
                return Ending(State.MISSING, f"it redirects to {url}")
        ending = super().refuses_redirect(page, url, to)
        if ending and here.kind is Kind.SITEMAP:
            return Ending(State.SKIPPED, f"it redirects to {url}")
        return ending

    def _sitemaps(self) -> list[Address]:
        if not self.settings.getbool("ROBOTSTXT_OBEY"):
            return [robots_as_sitemap(origin) for origin in self._origins.values()]
        return [address for address in sitemaps_named_in(self.robots) if address.site in self._origins]

    def _learn_years(self, address: Address, reading: Reading) -> None:
        site, issue = address.site, address.issue
        if reading.year and issue and not self._years.of(site, issue):
            self._years.learn(site, {issue: reading.year}, is_own_word=True)
        elif reading.issue_years:
            self._years.learn(site, reading.issue_years, is_own_word=issue is not None)

    def _queue_guesses(self, site: str) -> bool:
        last = self._last(site)
        numbers = dict.fromkeys(range(1, min(last, HIGHEST_GUESS) + 1), Via.GUESS)
        numbers |= dict.fromkeys(self._numbers_past(last), Via.PROBE)
        addresses = self._addresses_of(site, self._maybe_in_years(site, numbers))
        guesses = [(address, numbers[address.issue or 0]) for address in addresses]
        # What an earlier run heard of the numbers past the last issue may no longer hold.
        probes = [
            address.key for address, via in guesses if via is Via.PROBE and self.wants(site, address.issue, 1)
        ]
        stale = self.backlog.requeue_stale(probes, self._started_at)
        has_new = self._queue(guesses)
        unanswered = self.backlog.requeue_unanswered_probes(site, last)
        return has_new or stale + unanswered > 0

    def _queue_checks(self, site: str) -> bool:
        """The second list of issues, unless this update has found a new one; and how the site says no."""
        if self.job.arguments.issues or not self.wants(site, None, 1):
            return False
        checks = []
        if not self._has_past or self._last(site) == self._last_at_first[site]:
            checks.append(Target(archive.second_index(self._origins[site], site), 0, Via.GUESS))
        stale = self.backlog.requeue_stale([each.address.key for each in checks], self._started_at)
        if self.backlog.has_unclear_guess(site, LISTS_NOTHING):
            checks += [Target(address, 1, Via.PROBE) for address in self._addresses_of(site, [NO_SUCH_ISSUE])]
        return stale + self.frontier.add(checks) > 0

    def _addresses_of(self, site: str, numbers: Iterable[int]) -> list[Address]:
        sample = issues.sample_address(self.database, self.crawl.id, site) or f"{self._origins[site]}/"
        slash = "/" if sample.partition("?")[0].endswith("/") else ""
        return list(
            filter(None, (archive.locate(f"{origin_of(sample)}/archive/{n}{slash}") for n in numbers))
        )

    def _numbers_past(self, last: int) -> list[int]:
        numbers = list(range(last + 1, last + 1 + LOOK_AHEAD))
        asked_for = self.job.arguments.issues
        for first, final in asked_for.spans if asked_for else ():
            numbers += islice(range(max(first, last + 1), final + 1), LOOK_AHEAD)
        return numbers

    def _maybe_in_years(self, site: str, numbers: Iterable[int]) -> list[int]:
        """An issue's year lies between those of its neighbours."""
        wanted = self.job.arguments.years
        known = self._years.on(site)
        if not wanted or not is_plausible(known):
            return list(numbers)
        return [
            number
            for number in numbers
            if wanted.overlaps(
                max((year for issue, year in known.items() if issue <= number), default=0),
                min((year for issue, year in known.items() if issue >= number), default=9999),
            )
        ]

    def _queue(self, guesses: list[tuple[Address, Via]]) -> bool:
        wanted = [
            (address, via)
            for address, via in guesses
            if self.wants(address.site, address.issue, 1) and self.job.follows(address)
        ]
        ranks = self.order.ranks(len(wanted))
        targets = [
            Target(address, 1, via, rank=rank) for (address, via), rank in zip(wanted, ranks, strict=True)
        ]
        return self.frontier.add(targets) > 0


def _judge_sitemap(page: Page, ending: Ending) -> None:
    # A robots.txt that cannot be read may be why the user chose not to obey it.
    if ending.state is State.FAILED and (ending.status in (401, 403) or is_robots(page.address)):
        ending.state = State.SKIPPED
