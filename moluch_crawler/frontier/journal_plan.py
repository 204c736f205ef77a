"""The journal's plan: years and issues, the sitemap, gaps in the issue numbers, and updates."""

from collections.abc import Iterable
from itertools import islice

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Address, Kind, origin_of
from moluch_crawler.extraction.issue_years import is_plausible
from moluch_crawler.frontier.orders import Order
from moluch_crawler.frontier.plan import Plan
from moluch_crawler.run import Run
from moluch_crawler.spiders.pages import Notes
from moluch_crawler.spiders.sitemaps import locate_sitemap
from moluch_crawler.store import issues
from moluch_crawler.store.frontier import Ending, Frontier, Page, Target
from moluch_crawler.store.tables import State, Via

LOOK_AHEAD = 3
"""How many numbers past the last known issue are tried."""
NEWEST_REREAD = 3
HIGHEST_GUESS = 5_000
"""Some eighty years of issues away. It bounds what one stray link can cost."""


class JournalPlan(Plan):
    content = Kind.ARTICLE
    keeps_visits = False
    is_listing = staticmethod(lambda key: "/archive" in key or "/start/" in key)

    def __init__(self, run: Run, frontier: Frontier, order: Order) -> None:
        super().__init__(run, frontier, order)
        self._years = issues.years(run.database)
        self._origins = {address.site: origin_of(address.url) for address in run.spider.starts}

    def wants(self, site: str, issue: int | None, depth: int, year: int | None = None) -> bool:
        arguments = self.run.arguments
        if issue is not None:
            if arguments.issues and issue not in arguments.issues:
                return False
            if (
                arguments.years
                and (year := year or self._years.get((site, issue)))
                and year not in arguments.years
            ):
                return False
        return super().wants(site, issue, depth)

    def requeue_for_update(self) -> None:
        run = self.run
        if not run.backlog.has_read(Kind.ARTICLE):
            # No 404 is to be believed from a site that has given nothing.
            run.backlog.requeue_missing()
        for site in self._origins:
            existing = issues.existing(run.database, run.crawl.id, site)
            last = max(existing, default=0)
            run.backlog.requeue_issues(site, [*existing[-NEWEST_REREAD:], *self._numbers_past(last)])

    def queue_more(self) -> bool:
        sitemaps = filter(None, (locate_sitemap(url, robots) for url, robots in self.run.sitemaps))
        return (
            self._queue([(address, Via.GUESS) for address in sitemaps])
            or any([self._queue_guesses(site) for site in self._origins])  # noqa: C419 (every site's)
            or super().queue_more()
        )

    def judge(self, page: Page, ending: Ending, notes: Notes) -> None:
        address = page.address
        year_of = dict(notes.issue_years)
        if notes.article_year and address.issue and (address.site, address.issue) not in self._years:
            year_of[address.issue] = notes.article_year
        if news := {
            issue: year for issue, year in year_of.items() if self._years.get((address.site, issue)) != year
        }:
            issues.set_years(self.run.database, address.site, news)
            self._years.update({(address.site, issue): year for issue, year in news.items()})
        if notes.is_out_of_scope:
            ending.state, ending.year = State.HELD, notes.article_year
        elif address.kind is Kind.ISSUE and page.via in (Via.GUESS, Via.PROBE):
            if (
                ending.state is State.DONE
                and ending.status != 304
                and not any(link.listed for link in notes.links)
            ):
                ending.state, ending.reason = State.MISSING, "it lists no article"
            elif ending.state is State.FAILED and page.via is Via.PROBE:
                # Sites answer in all sorts of ways for an issue that is not out yet. The next update asks again.
                ending.state = State.SKIPPED
        super().judge(page, ending, notes)

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        kind = page.address.kind
        if to and to.site == page.address.site and (to.kind is kind or kind is Kind.INDEX):
            return None
        if kind is Kind.SITEMAP:
            return Ending(State.SKIPPED, f"it redirects to {url}")
        if kind is Kind.ISSUE and (page.via in (Via.GUESS, Via.PROBE) or (to and to.kind is Kind.INDEX)):
            return Ending(State.MISSING, f"it redirects to {url}")
        return Ending(State.FAILED, f"it redirects to {url}, which is no {kind} of this site")

    def _queue_guesses(self, site: str) -> bool:
        run = self.run
        last = max(issues.existing(run.database, run.crawl.id, site), default=0)
        sample = issues.sample_address(run.database, run.crawl.id, site) or f"{self._origins[site]}/"
        slash = "/" if sample.partition("?")[0].endswith("/") else ""
        numbers = dict.fromkeys(range(1, min(last, HIGHEST_GUESS) + 1), Via.GUESS)
        numbers |= dict.fromkeys(self._numbers_past(last), Via.PROBE)
        guesses = [
            (address, numbers[number])
            for number in self._maybe_in_years(site, numbers)
            if (address := archive.locate(f"{origin_of(sample)}/archive/{number}{slash}"))
        ]
        return self._queue(guesses) | bool(run.backlog.requeue_unanswered_probes(site, last))

    def _numbers_past(self, last: int) -> list[int]:
        numbers = list(range(last + 1, last + 1 + LOOK_AHEAD))
        asked_for = self.run.arguments.issues
        for first, final in asked_for.spans if asked_for else ():
            numbers += islice(range(max(first, last + 1), final + 1), LOOK_AHEAD)
        return numbers

    def _maybe_in_years(self, site: str, numbers: Iterable[int]) -> list[int]:
        """An issue's year lies between those of its neighbours."""
        wanted = self.run.arguments.years
        known = {issue: year for (of_site, issue), year in self._years.items() if of_site == site}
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
        wanted = [(address, via) for address, via in guesses if self.wants(address.site, address.issue, 1)]
        ranks = self.order.ranks(len(wanted))
        targets = [
            Target(address, 1, via, rank=rank) for (address, via), rank in zip(wanted, ranks, strict=True)
        ]
        return self.frontier.add(targets) > 0
