"""The journal's plan: years and issues, the sitemap, gaps in the issue numbers, and updates."""

from collections.abc import Iterable
from itertools import islice

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Address, Kind, origin_of
from moluch_crawler.extraction.issue_years import is_plausible
from moluch_crawler.frontier.dead_links import DeadLinks
from moluch_crawler.frontier.orders import Order
from moluch_crawler.frontier.plan import Plan
from moluch_crawler.run import Run
from moluch_crawler.spiders.pages import Notes
from moluch_crawler.spiders.sitemaps import is_robots, locate_sitemap, robots_as_sitemap
from moluch_crawler.store import issues
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.pages import Ending, Page, Target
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
        self._dead_links = DeadLinks(run)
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
            newest = [issue for issue in existing if self.wants(site, issue, 0)][-NEWEST_REREAD:]
            run.backlog.requeue_issues(site, [*newest, *self._numbers_past(last)])
            run.backlog.requeue_doubtful_issues(site, up_to=last + issues.FARTHEST_ANNOUNCED)

    def queue_more(self) -> bool:
        has_more = (
            self._queue([(address, Via.GUESS) for address in self._sitemaps()])
            or sum(map(self._queue_guesses, self._origins)) > 0
            or super().queue_more()
        )
        if not has_more and self._dead_links.are_suspicious:
            self._dead_links.disbelieve()
        return has_more

    def doubts_the_site(self) -> bool:
        return self._dead_links.are_suspicious or super().doubts_the_site()

    def judge(self, page: Page, ending: Ending, notes: Notes) -> None:
        self._learn_years(page.address, notes)
        if notes.is_out_of_scope:
            ending.state, ending.year = State.HELD, notes.article_year
        elif page.address.kind is Kind.ISSUE:
            _judge_issue(page, ending, notes)
        elif page.address.kind is Kind.SITEMAP:
            _judge_sitemap(page, ending)
        super().judge(page, ending, notes)

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        here = page.address
        if here.kind is Kind.ISSUE and (to.issue != here.issue if to else page.via in (Via.GUESS, Via.PROBE)):
            # To the index, or to the newest issue: a site's way of saying that there is none such yet.
            return Ending(State.MISSING, f"it redirects to {url}")
        if to and to.site == here.site and (to.kind is here.kind or here.kind is Kind.INDEX):
            return None
        if here.kind is Kind.SITEMAP:
            return Ending(State.SKIPPED, f"it redirects to {url}")
        return Ending(State.FAILED, f"it redirects to {url} , which is no {here.kind} of this site")

    def _sitemaps(self) -> list[Address]:
        if not self.run.crawler.settings.getbool("ROBOTSTXT_OBEY"):
            return [robots_as_sitemap(origin) for origin in self._origins.values()]
        named = (
            locate_sitemap(url, robots_as_sitemap(origin_of(robots)), on_any_host=True)
            for url, robots in self.run.sitemaps
        )
        return [address for address in named if address and address.site in self._origins]

    def _learn_years(self, address: Address, notes: Notes) -> None:
        year_of = dict(notes.issue_years)
        if notes.article_year and address.issue and (address.site, address.issue) not in self._years:
            year_of[address.issue] = notes.article_year
        news = {
            issue: year for issue, year in year_of.items() if self._years.get((address.site, issue)) != year
        }
        if news:
            issues.set_years(self.run.database, address.site, news)
            self._years.update({(address.site, issue): year for issue, year in news.items()})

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


def _judge_sitemap(page: Page, ending: Ending) -> None:
    # A robots.txt that cannot be read may be why the user chose not to obey it.
    if ending.state is State.FAILED and (ending.status in (401, 403) or is_robots(page.address)):
        ending.state = State.SKIPPED


def _judge_issue(page: Page, ending: Ending, notes: Notes) -> None:
    is_read = ending.state is State.DONE and ending.status != 304
    if (
        is_read
        and not any(link.listed for link in notes.links)
        and not archive.is_later_page(page.address.key)
    ):
        # With a reason, each update reads it again.
        ending.reason, ending.etag, ending.last_modified = "it lists no article", None, None
        if page.via in (Via.GUESS, Via.PROBE):
            ending.state = State.MISSING
    elif ending.state is State.FAILED and page.via is Via.PROBE:
        # Sites answer in all sorts of ways for an issue that is not out yet. The next update asks again.
        ending.state = State.SKIPPED
