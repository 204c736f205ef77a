"""Checks for drift: a change in the site's layout that breaks some fields, although pages still give records."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from statistics import median_low
from typing import Any

from sqlalchemy import ColumnElement, false

from moluch_crawler.extensions.checks import Finding, Harvest
from moluch_crawler.extraction.listed import contradiction
from moluch_crawler.record import PAPER_FIELDS
from moluch_crawler.store.articles import Articles, articles_with_lost_fields, ever_filled, latest_articles
from moluch_crawler.store.crawls import ACCEPTED_DRIFT, load_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.listed import ListedArticles
from moluch_crawler.utils.console import counted

_WATCHED = ("authors", "section", "abstract", "keywords", "year", "number", "pages", "published", "citation")
_MISSING_IN_EARLY_YEARS = ("section", "abstract", "keywords", "published")
_NO_ARTICLES = false()
_MIN_ARTICLES = 8
"""With nine in ten filled, eight in a row without the field come by chance once in 100 million."""
_MIN_WITHIN_ONE_RUN = 40
"""More are needed to compare with the same run's articles, since one section may well lack abstracts."""
_MIN_OTHER_TITLES = 3
NEARLY_ALWAYS = 0.9
SMALLEST_BASELINE = 15
LARGEST_BASELINE = 200
CITATIONS_COMPARED = 20
FIRST_HARVEST_ARTICLES = 200

_Change = tuple[str, str, list[str]]
"""A change is a field, a description of what has happened to it, and the URLs of the articles that show it."""


def field_drift(harvest: Harvest) -> Iterator[Finding]:
    """Fail the run if a field has stopped coming, has vanished from pages, or contradicts the citation line."""
    spider = harvest.spider
    for site in sorted(spider.sites):
        yield from map(Finding, alarms(harvest.database, spider.history(site), spider.in_open_issues(site)))


def fields_never_found(harvest: Harvest) -> Iterator[Finding]:
    """Warn of a field that no article of a large harvest has."""
    for site in sorted(harvest.spider.sites):
        warnings = never_seen(harvest.database, harvest.spider.history(site))
        yield from (Finding(warning, is_warning=True) for warning in warnings)


def titles_against_listings(harvest: Harvest) -> Iterator[Finding]:
    """Warn of articles whose title is not the one in their listing. Fail if most of a listing's are so."""
    listed, crawl_id = ListedArticles(harvest.database), harvest.run.crawl.id
    by_listing: Counter[int] = Counter()
    examples: dict[int, str] = {}
    for row, entries in listed.with_other_titles(crawl_id):
        if "title" not in (row.edited_fields or ()) and (other := contradiction(entries, row.title)):
            by_listing[row.listing_id] += 1
            examples.setdefault(row.listing_id, f"{row.url} has {other}")
    if not by_listing:
        return
    broken = (
        listing
        for listing, count in by_listing.most_common()
        if count >= _MIN_OTHER_TITLES and 2 * count > listed.count_read(crawl_id, listing)
    )
    worst = None if "title" in (load_state(harvest.database, ACCEPTED_DRIFT) or ()) else next(broken, None)
    change = f"the title of {counted(by_listing.total(), 'article')} is not the one in its listing"
    if worst is None:
        example = next(iter(examples.values()))
        yield Finding(f"Warning: {change}. {example}: check it with `scrapy inspect`.", is_warning=True)
    else:
        yield Finding(
            f"The site may have changed: {change}. {examples[worst]}: look at it with `scrapy inspect`. "
            "After a fix, `scrapy reparse` corrects the records; "
            "to accept the change, crawl once with -a accept_drift=title"
        )


def alarms(
    database: Database, scope: ColumnElement[bool], is_open: ColumnElement[bool] = _NO_ARTICLES
) -> list[str]:
    """Return a message for each field that has drifted among the articles in `scope`.

    `is_open` selects the articles whose issue may not have its page numbers yet.
    """
    accepted = load_state(database, ACCEPTED_DRIFT) or ()
    latest = latest_articles(database, scope, _WATCHED, is_open)
    found: dict[str, tuple[str, Sequence[str]]] = {}
    for field, change, urls in (
        *_stopped_fields(latest),
        *_lost_fields(database, scope),
        *_contradicted_fields(latest),
    ):
        if field not in accepted:
            found.setdefault(field, (change, urls))
    return [
        f"The site may have changed: {change}. Look at {' , '.join(urls[:3])} with `scrapy inspect`. "
        "After a fix, `scrapy reparse` corrects the records; "
        f"to accept the change, crawl once with -a accept_drift={field}"
        for field, (change, urls) in found.items()
    ]


def never_seen(database: Database, scope: ColumnElement[bool]) -> list[str]:
    """Return a warning for each field that no article has. This serves a first harvest, which has no history."""
    if Articles(database).count(scope) < FIRST_HARVEST_ARTICLES:
        return []
    accepted = load_state(database, ACCEPTED_DRIFT) or ()
    return [
        f"Warning: no article so far has given the field `{field}`. If the pages show it, the rules miss it: "
        "check one with `scrapy inspect`."
        for field in PAPER_FIELDS
        if field not in accepted and not ever_filled(database, scope, field)
    ]


def _stopped_fields(articles: Sequence[Any]) -> Iterator[_Change]:
    """Yield the fields that the latest articles lack, although nearly all earlier ones had them."""
    for field in _WATCHED:
        latest = [row for row in articles if field != "pages" or row.has_pages or not row.is_open]
        has = f"has_{field}"
        without = list(takewhile(lambda row: not getattr(row, has), latest))  # noqa: B023 (used at once)
        if len(without) < _MIN_ARTICLES:
            continue
        # Only articles as old or older show what to expect: whole early years may lack a field.
        year = median_low([row.year or 9999 for row in without]) if field in _MISSING_IN_EARLY_YEARS else 9999
        baseline = [row for row in latest[len(without) :] if (row.year or 0) <= year]
        if len(without) < _MIN_WITHIN_ONE_RUN:
            runs = {row.run_id for row in without[:_MIN_ARTICLES]}
            baseline = [row for row in baseline if row.run_id is None or row.run_id not in runs]
        baseline = baseline[:LARGEST_BASELINE]
        filled = sum(bool(getattr(row, has)) for row in baseline)
        if len(baseline) >= SMALLEST_BASELINE and filled >= NEARLY_ALWAYS * len(baseline):
            counts = f"none in the last {len(without)} articles, {filled} in {len(baseline)} before"
            change = f"the field `{field}` has stopped coming ({counts})"
            yield field, change, [row.url for row in without]


def _lost_fields(database: Database, scope: ColumnElement[bool]) -> Iterator[_Change]:
    """Yield the fields that stored articles had, and lacked when their pages were read again."""
    urls = defaultdict(list)
    for url, fields in articles_with_lost_fields(database, scope):
        for field in fields:
            urls[field].append(url)
    for field in _WATCHED:
        if len(urls[field]) >= _MIN_ARTICLES:
            change = f"the field `{field}` is gone from {len(urls[field])} articles that had it"
            yield field, change, urls[field]


def _contradicted_fields(latest: Sequence[Any]) -> Iterator[_Change]:
    """Yield the fields that disagree with the citation line in many of the latest articles."""
    recent = latest[:CITATIONS_COMPARED]
    for field in ("title", "authors", "year"):
        urls = [row.url for row in recent if field in (row.disagreements or ())]
        if len(urls) >= _MIN_ARTICLES:
            share = f"{len(urls)} of the last {len(recent)} articles"
            yield field, f"the citation line disagrees with the field `{field}` in {share}", urls
