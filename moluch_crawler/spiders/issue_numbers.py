"""The running issue numbers of «Молодой учёный»: the year of each, and the unlinked numbers to try."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.moluch.listings import is_plausible
from moluch_crawler.extraction.moluch.pages import MoluchListingPage
from moluch_crawler.extraction.pages import ArticlePage, PageObject
from moluch_crawler.spiders.arguments import Arguments
from moluch_crawler.store.issues import (
    existing_issues,
    issue_years,
    issues_with_confirmed_year,
    save_issue_years,
    served_issue_url,
)
from moluch_crawler.store.pages import Page
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.moluch_urls import archive_link, second_index
from moluch_crawler.utils.urls import Kind, PageLink, origin_of

LOOK_AHEAD = 3
"""This many numbers after the last known issue are tried."""
HIGHEST_GUESS = 5_000
"""This is some eighty years of issues away. It limits what one stray link can cost."""
NO_SUCH_ISSUE = 99_999
"""This number is requested to learn how the site answers for an issue that it does not have."""


def issue_page(site: str, issue: int | None) -> Page:
    """Return a stand-in for an issue's page, with which to ask whether the issue is in scope."""
    return Page("", "", site, Kind.ISSUE, issue)


class IssueNumbers:
    """Keeps the year of each issue, and guesses the URLs of issues that the index leaves out."""

    def __init__(self, run: Run, start_pages: Sequence[PageLink], arguments: Arguments) -> None:
        self._run, self._wanted_years, self._wanted_issues = run, arguments.years, arguments.issues
        self.origins = {link.site: origin_of(link.url) for link in start_pages}
        self._last_at_start = {site: self.last(site) for site in self.origins}
        self._years = issue_years(run.database)
        self._confirmed = issues_with_confirmed_year(run.database)
        """The issues whose year comes from their own page or an article, and not from the index."""
        self._doubted = self._year_edges()
        self._has_widened = False

    def last(self, site: str) -> int:
        """Return the highest number of an issue that is known to exist."""
        return max(existing_issues(self._run.database, self._run.crawl.id, site), default=0)

    def year_of(self, site: str, issue: int) -> int | None:
        """Return the issue's year, or None while its own page or an article has yet to decide it."""
        return None if (site, issue) in self._doubted else self._years.get((site, issue))

    def learn_years(self, page: Page, content: PageObject | None) -> None:
        """Store the years that a page gives. An issue's own page, or an article, overrules the index."""
        years: Mapping[int, int] = {}
        if isinstance(content, MoluchListingPage):
            years = content.issue_years
        elif isinstance(content, ArticlePage) and page.issue and not self.year_of(page.site, page.issue):
            years = {page.issue: year} if (year := content.record["year"]) else {}
        site, is_confirmed = page.site, page.issue is not None

        def is_new(issue: int, year: int) -> bool:
            is_open, differs = (site, issue) not in self._confirmed, self._years.get((site, issue)) != year
            return (is_open or differs) if is_confirmed else (is_open and differs)

        if new := {issue: year for issue, year in years.items() if is_new(issue, year)}:
            save_issue_years(self._run.database, site, new, is_confirmed=is_confirmed)
            self._years.update({(site, issue): year for issue, year in new.items()})
            self._confirmed.update((site, issue) for issue in new if is_confirmed)
            doubted = self._year_edges()
            self._has_widened |= not doubted <= self._doubted
            self._doubted = doubted

    def take_widened_scope(self) -> bool:
        """Return whether a newly learnt year has brought an issue into scope since the last call."""
        has_widened, self._has_widened = self._has_widened, False
        return has_widened

    def _year_edges(self) -> set[tuple[str, int]]:
        """Return the issues next to a wanted year, because an index may show a December issue under January."""
        if not (wanted := self._wanted_years):
            return set()
        places = sorted(self._years)
        edges = set()
        for at, place in enumerate(places):
            year = self._years[place]
            for step in (-1, 1):
                beside = places[at + step] if 0 <= at + step < len(places) else None
                is_edge = not beside or beside[0] != place[0] or self._years[beside] != year
                if is_edge and year not in wanted and year + step in wanted:
                    edges.add(place)
        return edges - self._confirmed

    def guesses(self) -> list[Page]:
        """Return a page for every number up to the last issue, and a few after it. Requeue the earlier probes."""
        run, guesses = self._run, []
        for site in self.origins:
            last = self.last(site)
            numbers = dict.fromkeys(range(1, min(last, HIGHEST_GUESS) + 1), Via.GUESS)
            numbers |= dict.fromkeys(self.numbers_after(last), Via.PROBE)
            pages = self._pages(
                site, {number: numbers[number] for number in self._maybe_in_years(site, numbers)}
            )
            # What an earlier run heard about the numbers after the last issue may no longer hold.
            probes = [page.key for page in pages if page.via is Via.PROBE and run.hooks.in_scope(page)]
            run.pages.requeue_keys(probes, ended_before=run.started_at)
            run.pages.requeue_unanswered_probes(site, last)
            guesses += pages
        return guesses

    def last_checks(self) -> list[Page]:
        """Return the second index, unless this update found a new issue, and if need be an issue that cannot exist."""
        run, checks = self._run, []
        for site, origin in self.origins.items():
            if self._wanted_issues or not run.hooks.in_scope(replace(issue_page(site, None), depth=1)):
                continue
            if run.crawl.is_new or self.last(site) == self._last_at_start[site]:
                checks.append(Page.of(second_index(origin, site), via=Via.GUESS))
                run.pages.requeue_keys([checks[-1].key], ended_before=run.started_at)
            if run.pages.has_unclear_guess(site):
                checks += self._pages(site, {NO_SUCH_ISSUE: Via.PROBE})
        return checks

    def numbers_after(self, last: int) -> list[int]:
        """Return the numbers to probe: those just after the last issue, and the first ones of `-a issues` beyond it."""
        numbers = list(range(last + 1, last + 1 + LOOK_AHEAD))
        for first, final in self._wanted_issues.spans if self._wanted_issues else ():
            numbers += islice(range(max(first, last + 1), final + 1), LOOK_AHEAD)
        return numbers

    def _pages(self, site: str, numbers: Mapping[int, Via]) -> list[Page]:
        """Spell the issues' URLs as the site serves them, so that a guess costs no redirect."""
        sample = served_issue_url(self._run.database, self._run.crawl.id, site) or f"{self.origins[site]}/"
        slash = "/" if sample.partition("?")[0].endswith("/") else ""
        links = ((archive_link(f"{origin_of(sample)}/archive/{n}{slash}"), via) for n, via in numbers.items())
        return [Page.of(link, depth=1, via=via) for link, via in links if link]

    def _maybe_in_years(self, site: str, numbers: Iterable[int]) -> list[int]:
        """Return the numbers that may be of a wanted year, since an issue's year lies between its neighbours'."""
        wanted = self._wanted_years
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
