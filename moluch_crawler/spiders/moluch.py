"""The spider for the journal «Молодой учёный»: from its index to its issues, and from those to its articles."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import Rule
from sqlalchemy import ColumnElement

from moluch_crawler.errors import Cause, PageMissing, PageSkipped
from moluch_crawler.extensions.responses import meta_of
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.moluch.pages import MoluchListingPage
from moluch_crawler.extraction.not_content import is_bot_check_url
from moluch_crawler.extraction.pages import ListingPage, PageObject
from moluch_crawler.extraction.sitemaps import (
    MOST_SITEMAPS,
    TOO_MANY_SITEMAPS,
    JournalSitemapPage,
    is_local_site,
    is_robots_txt,
    robots_txt_link,
    sitemap_link,
)
from moluch_crawler.extraction.sites import MoluchSite
from moluch_crawler.middlewares.bodies import sitemap_meta
from moluch_crawler.spiders.checks import numbers_past_the_last_issue
from moluch_crawler.spiders.issue_numbers import IssueNumbers, issue_page
from moluch_crawler.spiders.journal import JournalSpider
from moluch_crawler.spiders.links import SiteLinkExtractor
from moluch_crawler.store.articles import from_issue, of_issues, of_source, yielded_in
from moluch_crawler.store.issues import existing_issues
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.sitemaps import Sitemaps
from moluch_crawler.store.tables import UNLINKED, State, Via
from moluch_crawler.utils.keys import key_in_issue
from moluch_crawler.utils.moluch_urls import (
    ARCHIVE_ARTICLE,
    ARCHIVE_LISTING,
    archive_link,
    is_later_page,
    is_subpage,
    is_tab,
    subpage_link,
)
from moluch_crawler.utils.urls import PUBLIC_ONLY, Kind, PageLink, origin_of, site_of
from moluch_crawler.utils.values import Ranges

NEWEST_RETRIED = 3
"""In this many of the newest issues, an update asks again for every dead link."""
OPEN_ISSUES = 2
"""This many of the newest issues may lack page numbers without that counting as drift."""
AWAITING_ISSUES = 8
"""In this many of the newest issues, an update reads again the articles that have no page numbers."""
_NOWHERE = re.compile(r"https?://[^/]+(?:/|/[\w/-]*(?:404|not-?found)[\w./-]*|/journal-issues/?)?", re.I)
"""A redirect to one of these URLs means that there is no such issue."""

# The archive's averages, for estimating the disk space of a run.
_ARTICLES, _ISSUES, _YEARS, _COMPRESSED_PAGE_BYTES = 134_000, 650, 18, 52_000


class MoluchSpider(JournalSpider):
    name = "moluch"
    start_urls = ["https://moluch.ru/archive/"]
    articles = ARCHIVE_ARTICLE  # /archive/237/54944/
    listings = ARCHIVE_LISTING  # /archive/ and /archive/237/
    rules: Sequence[Rule] = (
        Rule(SiteLinkExtractor(allow=articles), callback="parse_article", follow=True),
        Rule(SiteLinkExtractor(allow=listings), callback="parse_listing", follow=True),
    )
    checks = (*JournalSpider.checks, numbers_past_the_last_issue)

    argument_names = (*JournalSpider.argument_names, "issues")
    page_callbacks = {**JournalSpider.page_callbacks, Kind.SITEMAP: "parse_sitemap"}
    site: MoluchSite
    site_class = MoluchSite
    has_running_numbers = True
    quick_look_advice = (
        "breadth-first order reads every issue's page (some 600 on moluch.ru) before "
        "any article. For a quick look, add -a issues=237 or -a order=dfs."
    )

    def parse_article(self, response: Response) -> Iterator[Any]:
        """Yield the article's item. The page fails if it shows no article."""
        yield self.read_article(response).to_item()

    def parse_listing(self, response: Response) -> Iterator[Any]:
        """Request the pages below an issue's URL that no pattern explains, as they may list more of its articles."""
        yield from super().parse_listing(response)
        subpages = self.read(response, MoluchListingPage).subpages
        yield from map(self.request_for, self.select_links(response, subpages))

    def parse_sitemap(self, response: Response) -> Iterator[Any]:
        """Request the sitemaps that this one names. The rules then follow its issues and articles."""
        sitemap = self.read(response, JournalSitemapPage)
        sitemap.here = response.meta["lease"].page
        sitemap.home = self._issues.origins[sitemap.here.site]
        named, new, room = {link.key: link for link in sitemap.sitemaps}, [], 0
        with self.run.stopping_on_error():
            known = self.run.queue.known(list(named))
            new = [link for key, link in named.items() if key not in known]
            room = max(0, MOST_SITEMAPS - self._stored_sitemaps.count(sitemap.here.site))
        if len(new) > room:
            sitemap.entries = sitemap.entries._replace(fault=TOO_MANY_SITEMAPS, is_whole=False)
        yield from map(self.request_for, new[:room])

    def idle_requests(self) -> Iterable[Request]:
        """Request what no page links to: the sitemaps, then missing issue numbers, then the second index."""
        if self._seems_mistyped():
            return ()
        if self._issues.take_widened_scope():
            self.run.pages.apply_scope(self.should_fetch)
        for find in (list, self._sitemaps, self._issues.guesses, self._issues.last_checks):
            pages = [page for page in self.run.queue.unknown(find()) if self._may_request(page)]
            # Each step may also have requeued pages that are known already.
            if pages or self.run.queue.has_pending():
                return [self.request_for(page, self._rule_for_guess(page)) for page in pages]
        return super().idle_requests()

    def _seems_mistyped(self) -> bool:
        """Return True if no start URL is of the archive and none gave a page, so that the run fails at once."""
        if any(archive_link(start.url) for start in self.start_pages):
            return False
        return not any(map(self.run.pages.has_read, (Kind.INDEX, Kind.ISSUE, Kind.ARTICLE)))

    def _sitemaps(self) -> list[Page]:
        if self.settings.getbool("ROBOTSTXT_OBEY"):
            named = [
                sitemap_link(url, robots_txt_link(origin_of(robots_url)), on_any_host=True)
                for url, robots_url in self.run.sitemaps
            ]
        else:
            named = list(map(robots_txt_link, self._issues.origins.values()))
        return [Page.of(link, depth=1, via=Via.GUESS) for link in named if link and link.site in self.sites]

    def _rule_for_guess(self, page: Page) -> Rule | None:
        return self.rule_for(page.url) if page.kind is Kind.ISSUE else None

    def _may_request(self, page: Page) -> bool:
        return self.in_scope(page) and (page.kind is not Kind.ISSUE or bool(self._rule_for_guess(page)))

    def default_rules(self) -> list[Rule]:
        """Return no rule, unless a subclass has changed the patterns from which the two rules were built."""
        return super().default_rules() if cast(MoluchSite, self.declared_site()).has_own_patterns else []

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return cls.declared_site().locate(request.url) is not None

    def select_links(self, response: Response, links: list[PageLink]) -> list[PageLink]:
        """Give an article a key of its own if another issue has listed its id: it has moved, or the id is reused."""
        if "lease" in meta_of(response) and (listed := [link for link in links if link.listed]):
            with self.run.stopping_on_error():
                issue_of = self._listings.issues_of([link.key for link in listed])
                for link in listed:
                    if issue_of.get(link.key, link.issue) != link.issue:
                        link.key = key_in_issue(link.key, link.issue)
        return super().select_links(response, links)

    # --- What the scheduler asks (see CrawlHooks)

    def open_run(self, run: Run) -> None:
        super().open_run(run)
        self._issues = IssueNumbers(run, self.start_pages, self.arguments)
        self._stored_sitemaps = Sitemaps(run.database, run.crawl.id)

    def requeue_for_update(self) -> None:
        self._stored_sitemaps.forget()
        super().requeue_for_update()

    def in_scope(self, page: Page) -> bool:
        if page.issue is not None:
            if self.arguments.issues and page.issue not in self.arguments.issues:
                return False
            if not page.year and self.arguments.excludes(self._issues.year_of(page.site, page.issue)):
                return False
        return super().in_scope(page)

    def article_scope(self) -> ColumnElement[bool]:
        ours = of_source(self.site.name, sorted(self.sites)) | yielded_in(self.run.crawl.id)
        return ours & self.argument_scope() & of_issues(self.arguments.issues)

    def history(self, site: str) -> ColumnElement[bool]:
        return of_source(self.site.name, [site])

    def in_open_issues(self, site: str, *, for_update: bool = False) -> ColumnElement[bool]:
        return from_issue(self._issues.last(site) - (AWAITING_ISSUES if for_update else OPEN_ISSUES) + 1)

    def requeue_dead_links(self) -> None:
        """Requeue those of the newest issues, and the numbers just after them. The checks retry the others in turn."""
        for site in self._issues.origins:
            existing = existing_issues(self.run.database, self.run.crawl.id, site)
            newest = [number for number in existing if self.in_scope(issue_page(site, number))][
                -NEWEST_RETRIED:
            ]
            self.run.pages.requeue_issues(
                site, [*newest, *self._issues.numbers_after(max(existing, default=0))]
            )

    def listing_test(self) -> Callable[[str], bool]:
        return lambda key: "/archive" in key or "/start/" in key

    def request_meta(self, page: Page) -> dict[str, Any]:
        if page.kind is not Kind.SITEMAP:
            return {}
        return {
            **sitemap_meta(self.settings),
            # A site's robots.txt must not lead into the user's own network.
            PUBLIC_ONLY: site_of(page.url) != page.site and not is_local_site(page.site),
        }

    def redirect_target(self, page: Page, url: str) -> PageLink:
        if page.kind is Kind.SITEMAP:
            if not (sitemap := sitemap_link(url, page)):
                raise PageSkipped(f"it redirects to {url}")
            return sitemap
        if is_subpage(page.key) and not is_bot_check_url(url):
            if not (target := self.site.locate(url) or subpage_link(url)) or target.site != page.site:
                raise PageSkipped(f"it redirects to {url}")
            return target
        if page.kind is Kind.ISSUE:
            # A redirect to the index or to the newest issue is a site's way of saying that there is none such yet.
            other = self.site.locate(url)
            if other.issue != page.issue if other else page.via in UNLINKED and _NOWHERE.fullmatch(url):
                raise PageMissing(f"it redirects to {url}")
        target = super().redirect_target(page, url)
        if key_in_issue(target.key, target.issue) == page.key:
            target.key = page.key
        return target

    def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
        """Learn the years of issues, and do not count it as a failure that a guessed page does not exist."""
        self._issues.learn_years(page, content)
        if isinstance(content, JournalSitemapPage):
            self._sitemap_finished(page, status, content)
        if status.state is State.FAILED and _may_fail(page, status):
            status.state = State.SKIPPED
        super().page_finished(page, status, content)
        if status.cause is Cause.EMPTY_LISTING and page.via in UNLINKED:
            status.state = State.MISSING

    def _sitemap_finished(self, page: Page, status: PageStatus, sitemap: JournalSitemapPage) -> None:
        """Requeue the articles that have changed, and keep the sitemap's fault for the checks."""
        lastmods = {link.key: lastmod for link, lastmod in sitemap.dated_links if link.kind is Kind.ARTICLE}
        self._stored_sitemaps.requeue_changed(lastmods, self.should_fetch, read_before=self.run.started_at)
        self._listings.record(page.id, len(lastmods), 0, None, [])
        if sitemap.entries.fault and status.state is State.DONE:
            status.reason = sitemap.entries.fault
            status.cause = None if sitemap.entries.is_whole else Cause.PARTIAL_SITEMAP
            status.forget_validators()

    def _count_leads(self, listing: ListingPage) -> int:
        return len(listing.entries) if listing.here.kind is Kind.INDEX else 0

    def _may_list_no_article(self, page: Page, listing: ListingPage) -> bool:
        has_tabs = any(link.issue == page.issue and is_tab(link.key) for link in listing.links)
        return has_tabs or is_later_page(page.key)

    def _is_paged(self, link: PageLink) -> bool:
        return link.kind is not Kind.ARTICLE and is_later_page(link.key)

    def _is_past_the_end(self, listing: ListingPage) -> bool:
        contents = [link.key for link in listing.entries]
        return self._is_paged(listing.here) and (not contents or self._repeats(listing, *contents))

    def warc_size(self, most_articles: float, most_pages: float) -> str:
        share = min(_share(self.arguments.issues, _ISSUES), _share(self.arguments.years, _YEARS))
        if self.arguments.match:
            listings, each = _size(min(most_pages, _ISSUES * share)), _COMPRESSED_PAGE_BYTES // 1000
            return f"about {listings} for the listings of moluch.ru, and {each} KB for each match"
        pages = min(most_pages, _ISSUES * share + min(most_articles, _ARTICLES * share))
        if pages >= _ISSUES + _ARTICLES:
            return f"about {_size(pages)} for a whole harvest of moluch.ru"
        return f"about {_size(pages)} for a run of this size on moluch.ru"


def _may_fail(page: Page, status: PageStatus) -> bool:
    """Return whether the harvest can be complete although this page has failed."""
    if page.kind is Kind.SITEMAP:
        # A robots.txt that cannot be read may be why the user chose not to obey it.
        return status.http_status in (401, 403) or is_robots_txt(page)
    # Sites answer in all sorts of ways for an issue that is not out yet. The next update asks again.
    return (page.kind, page.via) in ((Kind.INDEX, Via.GUESS), (Kind.ISSUE, Via.PROBE))


def _share(chosen: Ranges | None, whole: int) -> float:
    return min(1, sum(last - first + 1 for first, last in chosen.spans) / whole) if chosen else 1


def _size(pages: float) -> str:
    """Give the size of so many saved pages to one significant figure, which is all that an average allows."""
    megabytes = max(1, float(f"{pages * _COMPRESSED_PAGE_BYTES / 10**6:.1g}"))
    return f"{megabytes / 1000:g} GB" if megabytes >= 1000 else f"{megabytes:g} MB"
