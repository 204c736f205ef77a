"""The checks that compare a journal's harvest with what its own site shows.

A finding that means missing articles fails the run, and each later run fetches its pages again. Weaker evidence, such
as one dead link in an issue, is a warning, so that a healthy journal exits 0.

The checks cannot tell that an issue lacks its last articles if its page gives no hint of them, no other page links to
them, and the issue keeps over a third of its neighbours' size.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from statistics import median
from typing import Any

from moluch_crawler.errors import Cause
from moluch_crawler.extensions.checks import HIDDEN, Finding, Harvest, run_checks
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.hints import Hint, count_hint
from moluch_crawler.spiders.issue_numbers import NO_SUCH_ISSUE
from moluch_crawler.spiders.issues import hints_of, is_unclear, issues_of
from moluch_crawler.store.audits import Grade, Subject
from moluch_crawler.store.issues import completeness
from moluch_crawler.store.tables import State, Via
from moluch_crawler.utils.console import counted, such_as
from moluch_crawler.utils.urls import Kind

MOST_DEAD_SHARE = 0.02
"""If a larger share of the listed articles are dead links, they are no longer only a warning."""
SMALL_ISSUE_RATIO = 3
SMALLEST_NEIGHBOUR = 8
MOST_MISSING_NUMBERS = 3
MOST_VAIN_RETRIES = 2
"""A run fetches at most this many pages in vain to see whether a warning or an accepted finding still holds."""
_ISSUES_PER_MISSING_NUMBER = 10
_NEIGHBOURS = 3
_SPECIAL = re.compile(r"спец|тематическ|приложени|special|supplement|№ ?\d+\.\d", re.I)
_FAILED = (State.FAILED, State.GIVEN_UP)
_REFUSALS = (Cause.BOT_CHECK, Cause.UNAVAILABLE, Cause.RATE_LIMITED)


def lost_articles(harvest: Harvest) -> Iterator[Finding]:
    """Report articles that could not be fetched. A stray dead link, or a withdrawn article, is only a warning."""
    issues = issues_of(harvest).in_scope
    dead, gone = defaultdict(list), defaultdict(list)
    for issue in issues:
        withdrawn = []
        for page in issue.lost:
            if page.state == State.MISSING and page.issue_number not in (None, page.issue):
                continue  # It has moved to another issue.
            if page.stored_at_url and page.cause is Cause.WITHDRAWN:
                withdrawn.append(page)
            elif page.stored_at_url:
                gone[issue].append(page)
            elif page.listed or page.state == State.GIVEN_UP:
                dead[issue].append(page)
        if withdrawn:
            text = f"{_such_as(withdrawn, 'article', 'withdrawn')}; the record is kept"
            yield Finding(text, issue.subject, "withdrawn", len(withdrawn), is_warning=True)
    allowed = max(1, MOST_DEAD_SHARE * sum(issue.listed for issue in issues))
    are_many = sum(map(len, dead.values())) > allowed
    for issue, pages in dead.items():
        is_stray = not are_many and len(pages) == 1 and pages[0].state != State.FAILED
        text, retry = (
            _such_as(pages, "listed article", "not stored"),
            pages if is_stray else issue.read + pages,
        )
        yield Finding(text, issue.subject, "lost", len(pages), is_stray, retry, pages[0].cause)
    are_many = sum(map(len, gone.values())) > max(2, allowed)
    for issue, pages in gone.items():
        text = f"{_such_as(pages, 'stored article', 'not read again')}; the record is kept"
        yield Finding(text, issue.subject, "gone", len(pages), not are_many, pages, pages[0].cause)


def page_number_gaps(harvest: Harvest) -> Iterator[Finding]:
    """Report printed pages of an issue that no stored article covers."""
    for issue in issues_of(harvest).in_scope:
        for gaps in issue.page_gaps:
            # While articles wait, as with `match`, the few that were read say little about the gaps.
            if issue.waiting and not (harvest.is_sample and gaps.are_repeated):
                continue
            text = f"no article is stored for pages {gaps}"
            if issue.waiting:
                text = f"its page numbers leave room for at least {gaps.missing} more articles, as on {gaps}"
            is_slight = not (gaps.has_large or gaps.are_repeated)
            yield Finding(text, issue.subject, "pages", gaps.missing, is_slight, issue.read)


def unread_listings(harvest: Harvest) -> Iterator[Finding]:
    """Report the pages of an issue's contents that could not be read."""
    for issue in issues_of(harvest).in_scope:
        for page in issue.listings[1:]:
            if page.state in (State.MISSING, State.SKIPPED, State.DISALLOWED, *_FAILED):
                # A pager may offer one page too many.
                yield _unread(page, issue.subject, is_warning=page.state == State.MISSING)
        if issue.exists and issue.listings[0].state in (State.DISALLOWED, *_FAILED):
            yield _unread(issue.listings[0], issue.subject)


def absent_issues(harvest: Harvest) -> Iterator[Finding]:
    """Report issues whose page the site does not have. A single one that lists nothing is only a warning."""
    issues = issues_of(harvest)
    absent = [
        each
        for each in issues.in_scope
        if each.exists and each.listings[0].state in (State.MISSING, State.SKIPPED)
    ]
    numbers = {(issue.site, issue.number) for issue in absent}
    present = sum(bool(issue.listed) for issue in issues.in_scope)
    allowed = min(MOST_MISSING_NUMBERS, max(1, present // _ISSUES_PER_MISSING_NUMBER))
    for issue in absent:
        first = issue.listings[0]
        if not harvest.spider.has_running_numbers:
            yield _unread(first, issue.subject, "absent", is_warning=len(absent) == 1 and not issue.listed)
        elif is_unclear(first) and (hints := hints_of(first)):
            yield _hinted(hints[0], issue.subject, [first])
        else:
            # A journal may skip a number, but hardly two in a row.
            is_in_a_row = any((first.site, first.issue + step) in numbers for step in (-1, 1))
            is_there = issue.size or (is_unclear(first) and issues.says_no_plainly(first.site))
            yield _unread(
                first,
                issue.subject,
                "absent",
                is_warning=not (len(absent) > allowed or is_in_a_row or is_there),
            )


def empty_issues(harvest: Harvest) -> Iterator[Finding]:
    """Report issues that list no article. The newest one may have been announced before it has any."""
    issues = issues_of(harvest)
    empty = [
        issue
        for issue in issues.in_scope
        if issue.exists and not issue.listed and (first := issue.listings[0]).state == State.DONE
        if first.cause is Cause.EMPTY_LISTING and not first.hints
    ]
    for issue in empty:
        is_announced = len(empty) == 1 and (issue.number is None or issue.number > issues.last[issue.site])
        yield Finding("its page lists no article", issue.subject, "empty", 1, is_announced, issue.read)


def hidden_articles(harvest: Harvest) -> Iterator[Finding]:
    """Report issues whose pages state more articles than were found, hint at more, or show fewer than before."""
    has_running_numbers = harvest.spider.has_running_numbers
    for issue in issues_of(harvest).in_scope:
        read, subject = issue.read, issue.subject
        if not read or not issue.exists or any(page.shown is None for page in read):
            continue
        shown = sum(page.shown for page in read)
        # Without running numbers an article belongs to the first listing that names it, and others may show it too.
        found = issue.size if has_running_numbers else max(issue.listed, shown)
        if issue.stated and issue.stated <= found:
            continue
        if issue.stated and not any(page.state == State.HELD for page in issue.listings):
            yield Finding(
                count_hint(issue.stated, found).text, subject, "count", issue.stated - found, retry=read
            )
        for hint in dict.fromkeys(hint for page in read for hint in hints_of(page)):
            yield _hinted(hint, subject, read)
        if 2 * shown < issue.listed and (not shown or issue.listed >= SMALLEST_NEIGHBOUR):
            text = f"its page shows {shown:,} of the {issue.listed:,} that it has listed"
            yield Finding(text, subject, "blind", retry=read)
        elif not issue.listed and not shown and _has_lost_its_links(read[0], has_running_numbers):
            yield Finding(_lost_links(read[0]), subject, "blind", retry=read)


def unlisted_articles(harvest: Harvest) -> Iterator[Finding]:
    """Report articles that only other articles link to, since more of them may have no link at all."""
    issues = issues_of(harvest)
    if issues.has_sitemap:
        return
    for issue in issues.in_scope:
        if issue.read and (count := issue.unlisted):
            text = f"other pages link to {counted(count, 'article')} that it does not list"
            has_all = any(page.stated and page.stated <= issue.size for page in issue.read)
            yield Finding(text, issue.subject, "unlisted", count, count == 1 or has_all, issue.read)


def no_longer_listed(harvest: Harvest) -> Iterator[Finding]:
    """Warn of stored articles that have gone from their issue's pages."""
    for issue in issues_of(harvest).in_scope:
        if gone := issue.no_longer_listed:
            which = f"{such_as(len(gone))} {gone[0].url}"
            text = f"{counted(len(gone), 'stored article')} no longer listed{which} ; the record is kept"
            yield Finding(text, issue.subject, "delisted", len(gone), is_warning=True)


def small_issues(harvest: Harvest) -> Iterator[Finding]:
    """Report issues that are much smaller than their neighbours, and are not special issues."""
    issues = issues_of(harvest)
    # The issues of a sample are not neighbours.
    numbered = [
        each for each in issues.all if each.number and each.listed and each.read and not harvest.is_sample
    ]
    for _, group in groupby(sorted(numbered, key=attrgetter("site", "number")), attrgetter("site")):
        in_order = list(group)
        # The newest issue may still be filling up.
        for at, issue in enumerate(in_order[:-1]):
            sides = (in_order[max(0, at - _NEIGHBOURS) : at], in_order[at + 1 : at + 1 + _NEIGHBOURS])
            usual = int(min(median(each.size for each in side) for side in sides if side))
            is_explained = issue.is_special or any(
                page.stated or _SPECIAL.search(page.title or "") for page in issue.read
            )
            if (
                usual >= max(SMALLEST_NEIGHBOUR, SMALL_ISSUE_RATIO * issue.size)
                and not is_explained
                and issue.is_in_scope
            ):
                text = f"it has {counted(issue.size, 'article')}, and its neighbours about {usual:,}"
                yield Finding(
                    text, issue.subject, "small", 1, not harvest.spider.has_running_numbers, issue.read
                )


def unread_indexes(harvest: Harvest) -> Iterator[Finding]:
    """Report indexes and sitemaps that could not be read, and indexes that hide issues."""
    has_running_numbers = harvest.spider.has_running_numbers
    for page in issues_of(harvest).indexes:
        subject = Subject(page.url, page.site, url=page.url)
        if page.kind == Kind.SITEMAP:
            if page.state in (State.SKIPPED, State.GIVEN_UP):
                yield Finding(
                    f"it was not read ({page.reason})", subject, "unread", 1, True, [page], page.cause
                )
            elif page.state == State.DONE and page.reason:
                is_whole = page.cause is not Cause.PARTIAL_SITEMAP
                yield Finding(page.reason, subject, "broken", 1, is_whole, [] if is_whole else [page])
        elif page.state == State.GIVEN_UP:
            yield _unread(page, subject)
        elif page.state == State.DONE and page.shown is not None and page.via != Via.GUESS:
            if _has_lost_its_links(page, has_running_numbers):
                yield Finding(_lost_links(page), subject, "blind", retry=[page])
            # With running numbers, the issues that an index hides are guessed.
            for hint in () if has_running_numbers else hints_of(page):
                yield Finding(hint.text, subject, HIDDEN, retry=[page])


def numbers_past_the_last_issue(harvest: Harvest) -> Iterator[Finding]:
    """Report numbers after the last issue that got a bot check, or another answer that may hide an issue."""
    issues = issues_of(harvest)
    for site in sorted(harvest.spider.sites):
        firsts = (issue.listings[0] for issue in issues.in_scope if issue.listings and issue.site == site)
        probes = (
            page
            for page in firsts
            if page.via == Via.PROBE and issues.last[site] < page.issue < NO_SUCH_ISSUE
        )
        unclear = list(filter(is_unclear, probes))
        # One issue may be announced before it has articles.
        if not unclear or (
            len(unclear) == 1 and unclear[0].cause is Cause.EMPTY_LISTING and not unclear[0].hints
        ):
            continue
        refused = next((page for page in unclear if page.cause in _REFUSALS), None)
        is_serious = refused or (issues.says_no_plainly(site) and (unclear[1:] or unclear[0].hints))
        page = refused or unclear[0]
        hint = next(iter(hints_of(page)), None) if page.cause is Cause.EMPTY_LISTING else None
        text = f"{page.url} was not read, and may be an issue ({hint.text if hint else page.reason})"
        subject = Subject(f"the numbers past the last issue of {site}", site)
        kind = HIDDEN if hint and hint.is_about_a_script else "unread"
        yield Finding(text, subject, kind, 1, not is_serious, unclear, page.cause)


def no_articles(harvest: Harvest) -> Iterator[Finding]:
    """Fail a finished crawl that has no article at all, unless its arguments or another problem explain that."""
    spider, arguments = harvest.spider, harvest.spider.arguments
    if harvest.has_failed or harvest.pages.has_read(Kind.ARTICLE):
        return
    if not harvest.is_finished:
        yield Finding(f"No article yet: {spider.quick_look_advice}", is_warning=True)
        return
    is_narrowed = arguments.years or arguments.issues or harvest.pages.count_by_state()[State.HELD]
    # An issue in scope that gave nothing is a fault, however narrow the scope is.
    has_faulty_issue = any(
        each.is_incomplete for each in completeness(harvest.database, harvest.run.crawl.id)
    )
    if not is_narrowed or has_faulty_issue:
        yield Finding(f"The archive shows no article. Look at {spider.start_urls[0]} with `scrapy inspect`.")
    elif not arguments.match:
        text = "No article is within the years, issues or depth that were asked for."
        yield Finding(text, is_warning=not harvest.is_sample)


def match_summary(harvest: Harvest) -> Iterator[Finding]:
    """Say how many articles `-a match` has found, and how many it has left out."""
    if not harvest.spider.arguments.match:
        return
    held, untitled = harvest.pages.count_held_articles()
    matched = harvest.run.articles.count(harvest.spider.article_scope())
    found = f"Titles and teasers that match: {matched:,}." if matched else "No title or teaser matches."
    without_title = f" ({untitled:,} had no listed title to search)" if untitled else ""
    yield Finding(
        f"{found} The articles' own abstracts, keywords and texts were not searched. "
        f"Not fetched: {counted(held, 'other article')}{without_title}; run without `match` to get them.",
        is_note=True,
    )


def requeue_suspect_pages(run: Run, retried: set[int]) -> None:
    """Requeue the pages behind an earlier run's missing articles, and a few of those behind its warnings.

    `retried` holds the ids of the pages that this run has requeued for a warning.
    """
    harvest = Harvest(run, is_finished=True)
    suspects = run_checks(harvest, run.hooks.checks).retry
    due = issues_of(harvest).never_examined()
    due += [page.id for subject, page in suspects if subject.grade is Grade.SHORTFALL]
    minor = {page.id: page for subject, page in suspects if subject.grade is not Grade.SHORTFALL}
    minor = {page.id: page for page in minor.values() if page.state != State.GIVEN_UP}
    # A retry that succeeds is no longer a suspect, so it does not count against the limit.
    room = max(0, MOST_VAIN_RETRIES - len(retried & minor.keys()))
    stale = [page for page in minor.values() if page.id not in retried and page.ended_at < run.started_at]
    chosen = [page.id for page in sorted(stale, key=attrgetter("ended_at"))[:room]]
    retried.update(chosen)
    run.pages.requeue([*due, *chosen], ended_before=run.started_at)


def _such_as(pages: list[Any], noun: str, outcome: str) -> str:
    which = "such as " if pages[1:] else ""
    return f"{counted(len(pages), noun)} {outcome}, {which}{pages[0].url} ({pages[0].reason})"


def _unread(page: Any, subject: Subject, kind: str = "unread", *, is_warning: bool = False) -> Finding:
    return Finding(
        f"{page.url} was not read ({page.reason})", subject, kind, 1, is_warning, [page], page.cause
    )


def _hinted(hint: Hint, subject: Subject, pages: Sequence[Any]) -> Finding:
    return Finding(hint.text, subject, HIDDEN if hint.is_about_a_script else "links", retry=pages)


def _has_lost_its_links(page: Any, has_running_numbers: bool) -> bool:
    """Return whether a listing leads to far fewer other listings than it once did."""
    if has_running_numbers:
        # Its index may show only this year's issues.
        return page.issue is None and page.most_leads > 0 and not page.leads
    return bool(2 * page.leads < page.most_leads)


def _lost_links(page: Any) -> str:
    return f"it leads to {counted(page.leads, 'listing')}, and has led to {page.most_leads:,}"
