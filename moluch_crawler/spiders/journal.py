"""The base of a journal that is declared by its start pages and the URL patterns of its listings and articles."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, ClassVar, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spiders import Rule
from sqlalchemy import ColumnElement, true

from moluch_crawler.errors import Cause, PageFailed, WrongUsage
from moluch_crawler.extensions.checks import Check, failed_pages, failed_start_pages
from moluch_crawler.extensions.responses import link_of_request, meta_of, page_objects
from moluch_crawler.extensions.run import Run, page_finished, uses_collection
from moluch_crawler.extraction.hints import HintKind
from moluch_crawler.extraction.listed import gaps_in, values_from
from moluch_crawler.extraction.pages import ArticlePage, ListingPage, PageObject
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.extraction.sites import JournalSite
from moluch_crawler.extraction.teasers import changed_teasers, checksum_of
from moluch_crawler.items import ArticleItem
from moluch_crawler.middlewares.browser import installed_browser, require_playwright
from moluch_crawler.spiders.base import FOLLOW, HarvestSpider, refuse_redirect_to_bot_check
from moluch_crawler.spiders.checks import (
    absent_issues,
    empty_issues,
    hidden_articles,
    lost_articles,
    match_summary,
    no_articles,
    no_longer_listed,
    page_number_gaps,
    requeue_suspect_pages,
    small_issues,
    unlisted_articles,
    unread_indexes,
    unread_listings,
)
from moluch_crawler.spiders.drift import field_drift, fields_never_found, titles_against_listings
from moluch_crawler.spiders.links import SiteLinkExtractor
from moluch_crawler.store.articles import of_crawl, of_keys, of_last_years, of_site, of_years
from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.issues import Listings
from moluch_crawler.store.listed import ListedArticles
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State, Via
from moluch_crawler.utils.pagers import first_page_of, is_further_page, is_numbered_page
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import Kind, PageLink, page_link

Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

_DECLARED = ("start_urls", "listings", "articles", "selectors")
_FLAGS = {"i": re.IGNORECASE, "x": re.VERBOSE, "a": re.ASCII}
_NUMBER = re.compile(r"\d+")


class JournalSpider(HarvestSpider):
    """Follows the links that match `listings` and `articles`, and stores a record for each article.

    A rule with a callback adds links to follow. A rule without one narrows the declared patterns.
    """

    listings: ClassVar[Patterns] = ()
    """The pages that lead to articles, such as issues. With none, the start pages list the articles."""
    articles: ClassVar[Patterns] = ()
    selectors: ClassVar[Mapping[str, str]] = {}
    """CSS or XPath selectors by field. They are tried before the general extraction rules."""

    checks: Sequence[Check] = (
        failed_start_pages,
        failed_pages,
        lost_articles,
        page_number_gaps,
        unread_listings,
        absent_issues,
        empty_issues,
        hidden_articles,
        unlisted_articles,
        no_longer_listed,
        small_issues,
        unread_indexes,
        no_articles,
        field_drift,
        titles_against_listings,
        fields_never_found,
        match_summary,
    )
    early_checks = (fields_never_found,)
    argument_names: ClassVar[tuple[str, ...]] = (
        "start_url",
        "seeds",
        "order",
        "years",
        "match",
        "refresh",
        "topic",
        "full_text",
        "accept_drift",
        "accept_shortfall",
        "selectors",
        "browser",
    )
    components = {
        "DOWNLOADER_MIDDLEWARES": {
            "moluch_crawler.middlewares.browser.middleware.BrowserMiddleware": 5,
            "moluch_crawler.middlewares.read_ahead.ReadAheadMiddleware": 10,
        }
    }
    page_callbacks = {Kind.ARTICLE: "parse_article", Kind.ISSUE: "parse_listing", Kind.INDEX: "parse_listing"}
    content_kind = Kind.ARTICLE
    site: JournalSite
    site_class: ClassVar[type[JournalSite]] = JournalSite
    has_running_numbers = False
    """Whether the issues are numbered 1, 2, 3… through the years, and each begins on page 1."""
    quick_look_advice = (
        "breadth-first order reads every listing before any article. For a quick look, add -a order=dfs."
    )

    def parse_article(self, response: Response) -> Iterator[Any]:
        """Yield the article's item. The page fails if it shows no article."""
        yield self.read_article(response).to_item()

    def parse_listing(self, response: Response) -> Iterator[Any]:
        """Check that the page is a listing, and read the text beside its links. The rules then follow them."""
        listing = self.read(response, self.site.listing_page)
        listing.followed_urls.update(each.url for each in self.links_by_rules(response))
        listing.validate()
        listing.add_teasers()
        yield from ()

    def read_article(self, response: Response) -> ArticlePage:
        """Return the article's page object. Its entry in a listing gives the authors or section that it lacks."""
        page = self.read(response, self.site.article_page)
        record = page.draft.record
        if (gaps := gaps_in(record)) and (lease := meta_of(response).get("lease")):
            with self.run.stopping_on_error():
                values = values_from(self._listed.of(lease.page.key), record["title"], gaps)
                self._listed.note_gaps(lease.page.id, record["title"], dict.fromkeys(gaps) | values)
                page.complete(values)
        return page

    def process_results(self, response: Response, results: Iterable[Any]) -> Iterator[Any]:
        """Leave out an article whose year is outside `-a years`, and check an issue whichever callback read it."""
        leads_on = meta_of(response).get(FOLLOW, True)
        for result in super().process_results(response, results):
            is_request = isinstance(result, Request)
            leads_on = leads_on or (
                self.site.locate(result.url) if is_request else isinstance(result, ArticleItem)
            )
            if is_request or not self.arguments.excludes(_year_on(page_objects.get(response))):
                yield result
        link = link_of_request(response.request) if response.request else None
        if link and link.kind is Kind.ISSUE:
            page = self.read(response)
            page.validate()
            if not leads_on and any(each.listed or each.kind is Kind.ISSUE for each in page.links):
                reason = "nothing requests the pages that it lists, as its rule lacks follow=True"
                raise PageFailed(reason, Cause.USER_CODE)

    def select_links(self, response: Response, links: list[PageLink]) -> list[PageLink]:
        """Stop following a pager at a page that is empty or repeats another, since some always offer a next page."""
        page = self.read(response)
        if isinstance(page, ListingPage) and self._is_past_the_end(page):
            return [link for link in links if not self._is_paged(link)]
        return links

    # --- The declaration

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        self.rules = [*self.rules, *self.default_rules()]
        super().__init__(name, **arguments)
        self.may_try_browser = not self.arguments.browser
        self._pager_contents: dict[int, str] = {}

    def default_rules(self) -> list[Rule]:
        """Return the rule that follows all the declared patterns, unless the spider has a rule that narrows them."""
        is_narrowed = any(rule.callback in (None, "parse") for rule in self.rules)
        return [] if is_narrowed else [Rule(SiteLinkExtractor())]

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if spider.arguments.browser and uses_collection(crawler):
            # Refuse now, before the collection is opened.
            require_playwright()
            installed_browser(crawler.settings["MOLUCH_BROWSER"])
        return spider

    @classmethod
    def declared_site(cls) -> JournalSite:
        for name in vars(cls).keys() - set(_DECLARED):
            close = get_close_matches(name, _DECLARED, 1, 0.9)
            if close and close[0] not in vars(cls) and not callable(getattr(cls, name)):
                raise WrongUsage(f"{cls.__name__}.{name} means nothing here. Did you mean `{close[0]}`?")
        if not cls.articles:
            raise WrongUsage(
                f'{cls.__name__} has no `articles`. Give the pattern of their URLs, like r"/paper/\\d+$".'
            )
        try:
            selectors = Selectors.parse(cls.selectors)
        except WrongUsage as error:
            raise WrongUsage(f"{cls.__name__}.selectors: {error}") from None
        site = cls.site_class(frozenset(), _patterns(cls, "listings"), _patterns(cls, "articles"), selectors)
        return site.starting_at(cls.declared_start_urls())

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return bool(cls.articles) and cls.declared_site().owns(request.url)

    # --- What the scheduler asks (see CrawlHooks)

    def open_run(self, run: Run) -> None:
        super().open_run(run)
        self._listings = Listings(run.database, run.crawl.id)
        self._listed = ListedArticles(run.database)
        self._dead_links = DeadLinks(run)
        self._retried: set[int] = set()
        # A listing that answers 304 is not read. That is right only if nothing has changed in how we read it.
        state = CrawlState(run.database, run.crawl.id, "listings")
        now = {} if self.arguments.browser or self._has_own_code() else self.declaration()
        if not now or state.get("read by") != [now] or self.refresh == "all":
            run.pages.forget_listing_validators()
            state.set({"read by": now})

    def _has_own_code(self) -> bool:
        """Return whether a user's subclass has rules or methods, which may have changed since the last run."""
        # Our own spiders are the classes that name a `site_class`.
        subclasses = takewhile(lambda each: "site_class" not in vars(each), type(self).__mro__)
        return any(
            name == "rules" or callable(value) for each in subclasses for name, value in vars(each).items()
        )

    def in_scope(self, page: Page) -> bool:
        match = self.arguments.match
        if (
            match
            and page.kind is Kind.ARTICLE
            and page.via is not Via.START
            and not match.is_in(page.text, page.teaser)
        ):
            return False
        return not self.arguments.excludes(page.year) and super().in_scope(page)

    def article_scope(self) -> ColumnElement[bool]:
        return super().article_scope() & self.argument_scope()

    def argument_scope(self) -> ColumnElement[bool]:
        """Return the SQL condition for the stored articles that `years` and `match` ask for."""
        match = self.arguments.match
        matched = of_keys(self.run.pages.articles_matching(match)) if match else true()
        return of_years(self.arguments.years) & matched

    def history(self, site: str) -> ColumnElement[bool]:
        """Return the SQL condition for all of the journal's articles on one site, which the drift check compares."""
        return of_crawl(self.run.crawl.id) & of_site(site)

    def in_open_issues(self, site: str, *, for_update: bool = False) -> ColumnElement[bool]:
        """Return the SQL condition for the articles whose issue may not have its page numbers yet."""
        return of_last_years(self.run.database, self.history(site))

    def requeue_for_update(self) -> None:
        """Requeue the listings, and the recent articles that had no page numbers yet."""
        pages = self.run.pages
        if not pages.has_read(Kind.ARTICLE):
            # A 404 from a site that has never given an article is not to be believed.
            pages.requeue_missing()
        for site in self.sites:
            recent = self.article_scope() & of_site(site) & self.in_open_issues(site, for_update=True)
            pages.requeue(self._listings.without_page_numbers(recent))
        pages.requeue_listings(self.should_fetch)
        self.requeue_dead_links()

    def requeue_dead_links(self) -> None:
        """Requeue the issues and the listed articles that were not found, as they may have appeared since."""
        self.run.pages.requeue_dead_links()

    def idle_requests(self) -> Iterable[Request]:
        if not self.run.crawl.is_new:
            requeue_suspect_pages(self.run, self._retried)
        self._requeue_for_new_entries()
        return ()

    def _requeue_for_new_entries(self) -> None:
        """Requeue the articles with gaps whose entries have come, or have changed, since their pages were read."""
        stale = []
        for page, entries in self._listed.pages_with_gaps(self.run.crawl.id):
            title, had = page.gaps["title"], page.gaps["values"]
            if had | values_from(entries, title, had) != had:
                stale.append(page.id)
        self._listed.requeue(stale)

    def doubts_the_site(self) -> bool:
        return self._dead_links.are_suspicious or super().doubts_the_site()

    def before_finishing(self) -> bool:
        if self._dead_links.are_suspicious:
            self._dead_links.abandon_site()
        return False

    def listing_test(self) -> Callable[[str], bool]:
        return lambda key: getattr(self.site.locate(f"http://{key}"), "kind", None) is not Kind.ARTICLE

    def redirect_target(self, page: Page, url: str) -> PageLink:
        """Follow a redirect only to a page of the same kind on the same site."""
        target = self.site.locate(url)
        if not target and page_link(url):
            if page.kind is Kind.INDEX or (page.via is Via.START and not self.has_running_numbers):
                target = self.site.locate_start(url)
            elif page.kind is Kind.ARTICLE and not self.site.locate(page.url):
                # A rule has sent the page to `parse_article`, though no pattern matches it.
                target = replace(self.site.locate_start(url), kind=Kind.ARTICLE, listing=None)
        if target and target.site == page.site and page.kind in (target.kind, Kind.INDEX):
            return target
        refuse_redirect_to_bot_check(url)
        if not target and not self.has_running_numbers:
            raise PageFailed(
                f"it redirects to {url} , which matches neither `listings` nor `articles`", Cause.USER_CODE
            )
        raise PageFailed(f"it redirects to {url} , which is no {page.kind} of this site")

    def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
        """Hold an article that is outside `-a years`, and record what a listing shows for the checks."""
        if self.arguments.excludes(year := _year_on(content)):
            status.state, status.year = State.HELD, year
        if isinstance(content, ListingPage) and page.kind in (Kind.INDEX, Kind.ISSUE):
            self._record_listing(page, status, content)
        super().page_finished(page, status, content)

    def _record_listing(self, page: Page, status: PageStatus, listing: ListingPage) -> None:
        listed = [link for link in listing.links if link.listed]
        is_empty = page.kind is Kind.ISSUE and not listed and not self._may_list_no_article(page, listing)
        if is_empty and status.state is State.DONE:
            status.reason, status.cause = "it lists no article", Cause.EMPTY_LISTING
        if is_empty or listing.hints:
            # Otherwise a 304 would keep the page from being examined again, as with a browser.
            status.forget_validators()
        # The checks compare the stated count with all the pages of the listing together.
        hints = [hint for hint in listing.hints if hint.kind is not HintKind.COUNT]
        entries = {link.key: checksum_of(link.teaser) for link in listed}
        if page.kind is Kind.ISSUE and not self.run.crawl.is_new:
            self._requeue_retitled(listed)
            if changed := changed_teasers(self._listings.entries(page.id), entries):
                self.run.pages.requeue_keys(changed, ended_before=self.run.started_at)
        leads = self._count_leads(listing)
        self._listings.record(page.id, len(listed), leads, listing.stated_count, hints, entries)
        self._listed.save(page.id, listing.listed_articles())

    def _requeue_retitled(self, links: list[PageLink]) -> None:
        """Requeue the articles whose listed title has changed, unless the listing does not give titles at all."""
        texts = {link.key: letters(link.text) for link in links if link.text}
        read = [
            (row.id, letters(row.title or ""), texts[row.key]) for row in self._listings.titles(list(texts))
        ]
        changed = [page_id for page_id, title, text in read if title not in text and text not in title]
        if 2 * len(changed) < len(read):
            self.run.pages.requeue(changed, ended_before=self.run.started_at)

    def _count_leads(self, listing: ListingPage) -> int:
        """Count the other listings that a listing leads to."""
        return sum(link.kind is Kind.ISSUE for link in listing.links)

    def _may_list_no_article(self, page: Page, listing: ListingPage) -> bool:
        """Return True for a page such as a year's, which lists issues. An empty issue links only to its like."""
        if is_further_page(page.key):
            return True
        shape = _NUMBER.sub("", page.key)
        others = [link.key for link in listing.links if _NUMBER.sub("", link.key) != shape]
        known = self.run.queue.known(others)
        return any(key not in known or known[key].depth > page.depth for key in others)

    def _is_paged(self, link: PageLink) -> bool:
        return is_numbered_page(link.key)

    def _is_past_the_end(self, listing: ListingPage) -> bool:
        contents = [link.key for link in listing.links if not self._is_paged(link)]
        return self._is_paged(listing.here) and self._repeats(
            listing, first_page_of(listing.here.key), *contents
        )

    def _repeats(self, listing: ListingPage, *contents: str) -> bool:
        """Return whether another page of this run has had the same contents."""
        return self._pager_contents.setdefault(hash(contents), listing.here.key) != listing.here.key


class DeadLinks:
    """Tells dead links from a site that has begun to answer 404 to everything."""

    SUSPICIOUS = 10
    """After this many expected pages in a row were not found, a good article is fetched again as a test."""
    UNBELIEVABLE = 20
    """After this many, the site is abandoned at once."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._streak: list[Page] = []
        """The links that were not found since the last good article."""
        self._expected = self._new = 0
        run.crawler.signals.connect(self._page_finished, page_finished)

    @property
    def are_suspicious(self) -> bool:
        return self._expected >= self.SUSPICIOUS

    def abandon_site(self) -> None:
        """Put the pages back in the queue, and end the run's work on the site."""
        last = self._streak[-1]
        self._run.pages.requeue([page.id for page in self._streak])
        self._run.abandon(
            last.site,
            f"The last {self._expected} pages that the archive lists were not found (404), such as {last.url} . "
            "Check it in a browser; once the site is well, run the same command again.",
        )
        self._reset()

    def _page_finished(self, page: Page, status: PageStatus) -> None:
        if status.state is State.DONE and page.kind is Kind.ARTICLE:
            self._reset()
        elif status.state is State.MISSING and page.via is Via.LINK:
            self._streak.append(page)
            if page.listed or page.kind is Kind.ISSUE:
                self._expected += 1
                # Counting only new failures lets each run get further into a block of links that really are dead.
                self._new += not page.has_failed_before
            if self._new >= self.UNBELIEVABLE:
                with self._run.stopping_on_error():
                    self.abandon_site()

    def _reset(self) -> None:
        self._streak.clear()
        self._expected = self._new = 0


def _year_on(page: PageObject | None) -> int | None:
    return page.record["year"] if isinstance(page, ArticlePage) and page.is_read else None


def _patterns(spider: type, name: str) -> tuple[str, ...]:
    """Return a class's `listings` or `articles` as plain text, which a collection can store."""
    given = getattr(spider, name, None) or ()
    try:
        compiled = [re.compile(each) for each in ([given] if isinstance(given, str | re.Pattern) else given)]
    except (re.error, TypeError) as error:
        raise WrongUsage(f"{spider.__name__}.{name} is no regular expression: {error}. Correct it.") from None
    return tuple(
        "".join(f"(?{letter})" for letter, flag in _FLAGS.items() if each.flags & flag) + each.pattern
        for each in compiled
    )
