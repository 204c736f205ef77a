"""The statistics of each issue of a journal, which the checks share: its listings, its articles and its page gaps."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median
from typing import Any, NamedTuple

from moluch_crawler.errors import Cause
from moluch_crawler.extensions.checks import Harvest
from moluch_crawler.extraction.hints import Hint, HintKind
from moluch_crawler.spiders.issue_numbers import NO_SUCH_ISSUE, issue_page
from moluch_crawler.store.audits import Subject
from moluch_crawler.store.issues import MAX_ISSUES_AHEAD, Listings
from moluch_crawler.store.tables import UNLINKED, WAITING, State
from moluch_crawler.utils.console import counted
from moluch_crawler.utils.pagers import first_page_of
from moluch_crawler.utils.urls import Kind

FRONT_MATTER = 2
"""This many pages, for a section's title or blank, may stand between any two articles."""
OPENING_MATTER = 8
"""A cover and a table of contents may take this many pages before an issue, or a part of one."""
SHORTEST_PART = 60
"""Parts are seldom named, so an issue may have one small gap in this many pages."""
_SPAN = re.compile(r"(\d{1,5})(?:\s*[-–—]\s*(\d{1,5}))?")
_GAPS_NAMED = 3


class PageSpan(NamedTuple):
    first: int
    last: int
    volume: str = ""


class Gap(NamedTuple):
    first: int
    last: int
    articles: int
    """The fewest articles that would fill it."""


class PageGaps(NamedTuple):
    """The gaps in the page numbers of one printed issue, where its known articles cannot fill them."""

    gaps: list[Gap]
    missing: int
    has_large: bool
    are_repeated: bool
    """Whether there are more than the breaks between an issue's parts would explain."""

    def __str__(self) -> str:
        named = ", ".join(f"{gap.first}–{gap.last}" for gap in self.gaps[:_GAPS_NAMED])
        return f"{named}{', …' if self.gaps[_GAPS_NAMED:] else ''}"


@dataclass(eq=False)
class Issue:
    """All that a crawl knows about one issue."""

    subject: Subject
    listings: list[Any] = field(default_factory=list)
    """The rows of its pages, the first page first."""
    listed: int = 0
    unlisted: int = 0
    """How many of its stored articles are on none of its pages."""
    waiting: int = 0
    lost: list[Any] = field(default_factory=list)
    """The rows of its articles that were requested in vain."""
    no_longer_listed: list[Any] = field(default_factory=list)
    """The rows of its stored articles that its pages have stopped listing."""
    page_gaps: list[PageGaps] = field(default_factory=list)
    is_special: bool = False
    is_in_scope: bool = True
    exists: bool = True
    """This is False for a number that only looks like an issue's, and where no page of the issue is known."""

    @property
    def site(self) -> str:
        return self.subject.site

    @property
    def number(self) -> int | None:
        """The number in its URL, which moluch's records have as `issue`."""
        return self.subject.issue

    @property
    def read(self) -> list[Any]:
        return [page for page in self.listings if page.state == State.DONE]

    @property
    def size(self) -> int:
        """How many of its articles are known."""
        return self.listed + self.unlisted

    @property
    def stated(self) -> int:
        """How many articles its pages say that it has, or 0."""
        return max((page.stated or 0 for page in self.read), default=0)


class Issues:
    """Groups a crawl's pages by issue: by running number if the journal has those, and otherwise by listing."""

    def __init__(self, harvest: Harvest) -> None:
        self._spider = harvest.spider
        self._by_name: dict[str, Issue] = {}
        self.indexes: list[Any] = []
        """The rows of the indexes and sitemaps."""
        self.last: dict[str, int] = defaultdict(int)
        """For each site, the highest number of an issue that has articles."""
        listings = Listings(harvest.database, harvest.run.crawl.id)
        if harvest.is_finished:
            self._count(listings)
            self._find_page_gaps(listings)
            for page in () if harvest.run.crawl.is_new else listings.no_longer_listed():
                if issue := self._issue_of(page):
                    issue.no_longer_listed.append(page)
        self.all = list(self._by_name.values())
        self.in_scope = [issue for issue in self.all if issue.is_in_scope]

    @property
    def has_sitemap(self) -> bool:
        """Whether a sitemap that names articles has been read."""
        return any(page.kind == Kind.SITEMAP and page.shown for page in self.indexes)

    def says_no_plainly(self, site: str) -> bool:
        """Return whether the site is known to answer "not found" for an issue that it does not have."""
        control = self._by_name.get(self._name(site, NO_SUCH_ISSUE, None) or "")
        return bool(
            control and control.listings[0].state == State.MISSING and not is_unclear(control.listings[0])
        )

    def never_examined(self) -> list[int]:
        """Return the ids of the listings that were read without recording what they show, as the first release did."""
        pages = (page for issue in self.in_scope for page in issue.read if page.shown is None)
        return [
            page.id
            for page in pages
            if not self._spider.has_running_numbers or page.issue <= self.last[page.site]
        ]

    def _name(self, site: str, number: int | None, listing: str | None) -> str | None:
        if not self._spider.has_running_numbers:
            return listing and first_page_of(listing)
        if number is None:
            return None
        return f"issue {number}" if len(self._spider.sites) == 1 else f"{site} issue {number}"

    def _issue_of(self, row: Any) -> Issue | None:
        name = self._name(row.site, row.issue, row.listing)
        if name and name not in self._by_name:
            is_in_scope = self._spider.in_scope(issue_page(row.site, row.issue))
            self._by_name[name] = Issue(Subject(name, row.site, row.issue), is_in_scope=is_in_scope)
        return self._by_name[name] if name else None

    def _count(self, listings: Listings) -> None:
        for page in listings.all():
            issue = self._issue_of(page) if page.kind == Kind.ISSUE else None
            (issue.listings if issue else self.indexes).append(page)
        for row in listings.article_counts():
            if issue := self._issue_of(row):
                issue.listed += row.pages * row.listed
                issue.unlisted += row.stored * (not row.listed and row.state == State.DONE)
                issue.waiting += (row.pages - row.stored) * (row.state in WAITING)
                # A URL that redirects to another article is accounted for by that one.
                issue.subject.stored += row.pages * row.listed if row.state == State.ALIAS else row.stored
        for page in listings.lost_articles():
            if issue := self._issue_of(page):
                issue.lost.append(page)
        for issue in self._by_name.values():
            if issue.size:
                self.last[issue.site] = max(self.last[issue.site], issue.number or 0)
        for issue in self._by_name.values():
            issue.listings.sort(key=lambda page: len(page.key))
            issue.exists = bool(issue.listings) and not self._is_beyond_the_last(issue)
            if issue.listings:
                issue.subject.url, issue.subject.listing = issue.listings[0].url, issue.listings[0].listing
            if issue.read:
                issue.subject.expected = max(issue.stated, issue.size) or None

    def _is_beyond_the_last(self, issue: Issue) -> bool:
        """Return True for a running number after the last issue that no page links to, or far after it, like a year."""
        last = self.last[issue.site]
        distance = (issue.number or 0) - last
        is_linked = issue.listings[0].via not in UNLINKED
        is_too_far = last > 0 and distance > MAX_ISSUES_AHEAD
        return bool(self._spider.has_running_numbers) and distance > 0 and (not is_linked or is_too_far)

    def _find_page_gaps(self, listings: Listings) -> None:
        is_running = self._spider.has_running_numbers
        same_issue = ("issue_number",) if is_running else ("year", "volume", "printed_issue", "number")
        for _, group in groupby(listings.publication_details(same_issue), attrgetter("site", *same_issue)):
            articles = list(group)
            if not (issue := self._issue_of_printed(articles)):
                continue
            issue.is_special |= any("." in (each.number or "") for each in articles)
            spans = [span for each in articles if (span := span_of(each.pages, each.volume))]
            if not spans or not issue.read:
                continue
            gaps = gaps_in(spans, starts_at_one=is_running and not issue.is_special)
            # Each known article that has given no page numbers fills some part of the gaps.
            unplaced = max(issue.size, len(articles)) - len(spans)
            if (missing := sum(gap.articles for gap in gaps) - unplaced) > 0:
                has_large = any(gap.articles > 1 + unplaced for gap in gaps)
                are_repeated = missing > max(1, max(span.last for span in spans) // SHORTEST_PART)
                issue.page_gaps.append(PageGaps(gaps, missing, has_large, are_repeated))

    def _issue_of_printed(self, articles: list[Any]) -> Issue | None:
        """Return the listing of one printed issue. A list such as "most read" draws on many, and does not count."""
        first = articles[0]
        if self._spider.has_running_numbers:
            return self._by_name.get(self._name(first.site, first.issue_number, None) or "")
        [(issue, count)] = Counter(map(self._issue_of, articles)).most_common(1)
        return issue if issue and (first.number or first.printed_issue) and 2 * count > issue.listed else None


@lru_cache(maxsize=1)
def issues_of(harvest: Harvest) -> Issues:
    """Return the statistics of the crawl's issues. There are none until the crawl has finished."""
    issues = Issues(harvest)
    harvest.has_audit = harvest.is_finished
    checked = [issue for issue in issues.in_scope if issue.read and issue.listed > issue.waiting]
    harvest.checked = len(checked)
    if not any(issue.waiting for issue in issues.in_scope):
        harvest.counted_from = _source_of_count(checked, has_sitemap=issues.has_sitemap)
    return issues


def _source_of_count(checked: list[Issue], *, has_sitemap: bool) -> str:
    sources = ["the tables of contents"]
    if stating := sum(bool(issue.stated) for issue in checked):
        sources.append(f"the stated count of {counted(stating, 'issue')}")
    if has_sitemap:
        sources.append("the sitemap")
    return " and ".join(sources)


def is_unclear(page: Any) -> bool:
    """Return whether a guessed issue got an answer that says neither yes nor no."""
    return bool(
        page.state == State.SKIPPED or (page.state == State.MISSING and page.cause is Cause.EMPTY_LISTING)
    )


def hints_of(page: Any) -> list[Hint]:
    """Return the hints of hidden articles that are stored with a listing's row."""
    return [Hint(HintKind(kind), text) for kind, text in page.hints or ()]


def span_of(pages: str | None, volume: str | None = None) -> PageSpan | None:
    """Parse an article's page numbers."""
    match = _SPAN.fullmatch(pages or "")
    if not match:
        return None
    first = int(match[1])
    last = int(match[2] or first)
    if last < first:
        # The last page is abbreviated, as in «123-9».
        last = int(match[1][: -len(match[2])] + match[2])
    return PageSpan(first, max(first, last), volume or "")


def gaps_in(articles: Iterable[PageSpan], *, starts_at_one: bool) -> list[Gap]:
    """Return the gaps between articles. Parts that each start at page 1 can hide a gap, but not make one."""
    spans = sorted(set(articles))
    if all(span.first == span.last for span in spans):
        # The journal gives only first pages, or article numbers.
        return []
    lengths = [span.last - span.first + 1 for span in spans]
    steps = [after.first - before.first for before, after in pairwise(spans)]
    blanks = [after.first - before.last - 1 for before, after in pairwise(spans)]
    small = sorted(max(0, blank) for blank in blanks if blank <= FRONT_MATTER)
    usual_blank = small[3 * len(small) // 4] if small else 0
    one_article = max(*lengths, 4) + usual_blank + 1
    usual_length, usual_step = median(lengths), median(steps or [0])
    gaps = []
    before = PageSpan(0, 0 if starts_at_one else spans[0].first)
    for span in spans:
        size = span.first - before.last - 1
        if not before.first or (before.volume and span.volume and before.volume != span.volume):
            size -= OPENING_MATTER
        is_wide = size > usual_blank + FRONT_MATTER or span.first - before.first >= 2 * usual_step
        if size > FRONT_MATTER and size >= usual_length / 2 and is_wide:
            gaps.append(Gap(before.last + 1, span.first - 1, -(-size // one_article)))
        before = span if span.last >= before.last else before
    return gaps
