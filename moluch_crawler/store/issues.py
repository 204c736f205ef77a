"""Stores the years of a journal's issues and what its listings showed, and works out how complete they are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, case, distinct, exists, func, select, true

from moluch_crawler.errors import Cause
from moluch_crawler.store.audits import load_audits
from moluch_crawler.store.connection import one_of, scratch_database, upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import (
    ARTICLE_OF_PAGE,
    IN_A_JOURNAL,
    LISTED_BUT_MISSING,
    WAITING,
    State,
    Via,
    articles,
    issues,
    listings,
    pages,
)
from moluch_crawler.utils.urls import Kind

MAX_ISSUES_AHEAD = 10
"""An empty issue page counts as an issue only if it is at most this many numbers past the last one with articles."""

_LOST = (State.MISSING, State.FAILED, State.GIVEN_UP, State.DISALLOWED, State.SKIPPED)
_PLACE = pages.c["site", "issue", "listing"]
_Place = tuple[str, int | None, str | None]
"""A place is a site, an issue number and a listing."""
_IS_IN_QUEUE = pages.c.state.in_([State.QUEUED, State.LEASED])
_IS_EXPECTED = pages.c.listed | (pages.c.kind.in_([Kind.ISSUE, Kind.ARTICLE]) & (pages.c.via == Via.LINK))
_IS_MISSING = pages.c.article_key.is_(None) & (
    (_IS_IN_QUEUE & (pages.c.via != Via.PROBE))
    | (_IS_EXPECTED & pages.c.state.in_([State.HELD, State.FAILED, State.GIVEN_UP, State.DISALLOWED]))
    | LISTED_BUT_MISSING
)


@dataclass(frozen=True, slots=True)
class Completeness:
    """Compares the articles that an issue lists with those that are stored."""

    site: str
    issue: int | None
    listing: str | None
    """This is the issue's page, for a journal whose issues have no running numbers."""
    listed: int
    stored: int
    """This many of the listed articles are stored."""
    waiting: int
    """This many have not been fetched yet, or are out of scope."""
    dropped: int
    """This many were read, and then dropped by a user's pipeline."""

    @property
    def is_incomplete(self) -> bool:
        return not self.listed or self.stored + self.waiting + self.dropped < self.listed


def issue_years(database: Database) -> dict[tuple[str, int], int]:
    """Return the year of each issue, by site and issue number."""
    return {(row.site, row.issue): row.year for row in database.rows(select(issues))}


def issues_with_confirmed_year(database: Database) -> set[tuple[str, int]]:
    """Return the issues whose year came from their own page or an article, and not from the index."""
    return {(row.site, row.issue) for row in database.rows(select(issues).where(issues.c.is_own_word))}


def save_issue_years(
    database: Database, site: str, year_of: Mapping[int, int], *, is_confirmed: bool = False
) -> None:
    """Store the years of a site's issues, replacing those stored before."""
    statement = upsert(database.dialect, issues).values(is_own_word=is_confirmed)
    statement = statement.on_conflict_do_update(
        index_elements=["site", "issue"], set_={"year": statement.excluded.year, "is_own_word": is_confirmed}
    )
    database.change_each(statement, [{"site": site, "issue": n, "year": year_of[n]} for n in sorted(year_of)])


def existing_issues(database: Database, crawl_id: int, site: str) -> list[int]:
    """Return the numbers of the issues that have articles or are linked to and waiting, in rising order.

    `/archive/2018/` may be a year's page, so such a number counts only once it has articles.
    """
    is_article = (pages.c.kind == Kind.ARTICLE) & (pages.c.listed | (pages.c.state == State.DONE))
    is_expected = (pages.c.kind == Kind.ISSUE) & (pages.c.via == Via.LINK) & pages.c.state.in_(WAITING)
    is_expected &= ~pages.c.issue.between(1990, 2100)
    query = select(pages.c.issue).where(
        pages.c.crawl_id == crawl_id, pages.c.site == site, is_article | is_expected
    )
    return sorted(database.scalars(query.distinct()))


def served_issue_url(database: Database, crawl_id: int, site: str) -> str | None:
    """Return the URL at which some issue was served, so that a guessed URL can avoid a redirect by copying its
    form.
    """
    served = select(pages.c.url).where(
        pages.c.crawl_id == crawl_id,
        pages.c.site == site,
        pages.c.kind == Kind.ISSUE,
        pages.c.state == State.DONE,
    )
    url: str | None = database.scalar(served.order_by(pages.c.id).limit(1))
    return url


def completeness(database: Database, crawl_id: int | None = None) -> list[Completeness]:
    """Count the listed and the stored articles of each issue whose page was read, in one crawl or in all."""
    # A URL that redirects to another article's counts as stored.
    is_stored = exists().where(ARTICLE_OF_PAGE) | (pages.c.state == State.ALIAS)
    is_done = pages.c.state == State.DONE
    # A declared listing's articles may all be on other listings too, so only its own cause says that it has none.
    is_read = (
        (pages.c.kind == Kind.ISSUE)
        & is_done
        & (pages.c.listing.is_(None) | (pages.c.cause == Cause.EMPTY_LISTING))
    )

    def count(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count(distinct(case((pages.c.listed & condition, pages.c.key))))

    query = (
        select(
            *_PLACE,
            count(true()),
            count(is_stored),
            count(pages.c.state.in_(WAITING) & ~is_stored),
            count(is_done & ~is_stored),
        )
        .where(pages.c.listed | is_read, ~IN_A_JOURNAL)
        .group_by(*_PLACE)
        .order_by(*_PLACE)
    )
    if crawl_id is not None:
        query = query.where(pages.c.crawl_id == crawl_id)
    counts = [Completeness(*row) for row in database.rows(query)]
    # An empty page far past the last issue, such as /archive/2018/, is a year's and not an issue's.
    last = {each.site: each.issue or 0 for each in counts if each.listed and not each.listing}
    return [
        each
        for each in counts
        if each.listing or each.site not in last or (each.issue or 0) <= last[each.site] + MAX_ISSUES_AHEAD
    ]


class Listings:
    """Stores what a crawl's listings showed, and queries them and their articles for the completeness checks."""

    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._of_crawl = pages.c.crawl_id == crawl_id
        self._is_article = self._of_crawl & (pages.c.kind == Kind.ARTICLE)

    def record(
        self,
        page_id: int,
        shown: int,
        leads: int,
        stated: int | None,
        hints: Sequence[tuple[str, str]],
        entries: Mapping[str, int] | None = None,
    ) -> None:
        """Store how many articles and other listings a page links to, how many it claims, and its hints of more."""
        values = {"shown": shown, "leads": leads, "stated": stated, "hints": list(hints), "entries": entries}
        most = case((listings.c.most_leads > leads, listings.c.most_leads), else_=leads)
        new = upsert(self._database.dialect, listings).values(page_id=page_id, most_leads=leads, **values)
        self._database.change(
            new.on_conflict_do_update(index_elements=["page_id"], set_=values | {"most_leads": most})
        )

    def entries(self, page_id: int) -> dict[str, int]:
        """Return the articles that the page listed when it was last read, each with the checksum of its teaser."""
        return self._database.scalar(select(listings.c.entries).where(listings.c.page_id == page_id)) or {}

    def no_longer_listed(self) -> list[Any]:
        """Return rows for the stored articles that were listed once, and are on none of the listings now."""
        is_read = self._of_crawl & (pages.c.kind == Kind.ISSUE)
        read = select(*_PLACE, listings.c.entries).join(listings, listings.c.page_id == pages.c.id)
        has_not_moved = articles.c.issue_number.is_(None) | (articles.c.issue_number == pages.c.issue)
        query = select(*_PLACE, *pages.c["key", "url"]).join(articles, ARTICLE_OF_PAGE)
        stored = query.where(self._is_article, pages.c.listed, pages.c.state == State.DONE, has_not_moved)
        unknown = set()
        with scratch_database("CREATE TABLE shown (key PRIMARY KEY) WITHOUT ROWID") as scratch:
            for row in self._database.stream(read.where(is_read)):
                scratch.executemany("INSERT OR IGNORE INTO shown VALUES (?)", zip(row.entries or ()))
                if row.entries is None:
                    unknown.add((row.site, row.issue))
            return [
                row
                for row in self._database.stream(stored.order_by(pages.c.id))
                if (row.site, row.issue) not in unknown
                if not scratch.execute("SELECT 1 FROM shown WHERE key = ?", (row.key,)).fetchone()
            ]

    def all(self) -> list[Any]:
        """Return rows for the indexes, issue pages and sitemaps. `shown` is None for one that has not been read."""
        own = pages.c["id", "key", "url", "kind", "via", "state", "reason", "cause", "title", "ended_at"]
        query = select(*_PLACE, *own, *listings.c["shown", "leads", "most_leads", "stated", "hints"])
        is_listing = pages.c.kind.in_([Kind.INDEX, Kind.ISSUE, Kind.SITEMAP])
        joined = query.outerjoin(listings, listings.c.page_id == pages.c.id)
        return self._database.rows(joined.where(self._of_crawl, is_listing).order_by(pages.c.id))

    def article_counts(self) -> list[Any]:
        """Count each issue's article pages and stored articles, by state and by whether they are listed."""
        grouping = (*_PLACE, pages.c.listed, pages.c.state)
        query = select(*grouping, func.count().label("pages"), func.count(articles.c.id).label("stored"))
        joined = query.select_from(pages).outerjoin(articles, ARTICLE_OF_PAGE)
        return self._database.rows(joined.where(self._is_article).group_by(*grouping))

    def lost_articles(self) -> list[Any]:
        """Return rows for the article pages that gave nothing. `stored_at_url` is set if an earlier record is kept."""
        own = pages.c["id", "url", "listed", "state", "reason", "cause", "ended_at"]
        query = select(*_PLACE, *own, articles.c.url.label("stored_at_url"), articles.c.issue_number)
        joined = query.select_from(pages).outerjoin(articles, ARTICLE_OF_PAGE)
        return self._database.rows(
            joined.where(self._is_article, pages.c.state.in_(_LOST)).order_by(pages.c.id)
        )

    def publication_details(self, issue_fields: Sequence[str]) -> Iterator[Any]:
        """Yield each stored article's pages, volume, number and year, sorted by site and by `issue_fields`."""
        own = articles.c["pages", "volume", "number", "year", "issue_number"]
        query = select(*_PLACE, *own, articles.c.issue.label("printed_issue")).join(articles, ARTICLE_OF_PAGE)
        order = (query.selected_columns[name] for name in issue_fields)
        return self._database.stream(query.where(self._is_article).order_by(pages.c.site, *order))

    def titles(self, keys: Sequence[str]) -> list[Any]:
        """Return (key, id, title) for those of the article pages that have been read."""
        query = select(*pages.c["key", "id", "title"]).where(self._of_crawl, one_of(pages.c.key, keys))
        return self._database.rows(query.where(pages.c.state == State.DONE))

    def issues_of(self, keys: Sequence[str]) -> dict[str, int]:
        """Return the issue number of each of these articles that an issue lists."""
        query = select(pages.c.key, pages.c.issue).where(self._of_crawl, one_of(pages.c.key, keys))
        return dict(self._database.rows(query.where(pages.c.listed)))

    def without_page_numbers(self, which: ColumnElement[bool]) -> list[int]:
        """Return the page ids of the articles that `which` selects and that have no page numbers."""
        query = select(pages.c.id).join(articles, ARTICLE_OF_PAGE).where(self._is_article, which)
        return self._database.scalars(query.where(articles.c.pages.is_(None), pages.c.state == State.DONE))


def incomplete_years(database: Database, years: Collection[int]) -> set[int]:
    """Return those of the years that have a waiting page, a failed page or missing articles.

    A page whose year is unknown counts against every year that it may belong to.
    """
    lacking = select(*pages.c["site", "issue", "listing", "year", "kind"]).where(_IS_MISSING).distinct()
    found: set[int] = set()
    places: set[_Place] = set()
    for site, issue, listing, year, kind in database.rows(lacking):
        if year:
            found.add(year)
        else:
            places.add((site, issue if kind in (Kind.ISSUE, Kind.ARTICLE) else None, listing))
    for result in load_audits(database).values():
        places.update((each.site, each.issue, each.listing) for each in result.with_missing_articles())
    for first, last in _spans(database, places) if places else ():
        found.update(year for year in years if first <= year <= last)
    return found.intersection(years)


def _spans(database: Database, places: set[_Place]) -> Iterable[tuple[int, int]]:
    """Yield the first and the last year that each place may belong to.

    A listing has the years of its stored articles. A numbered issue's year lies between those of its neighbours.
    """
    of_issue = issue_years(database)
    of_listing = _years_of_listings(database) if any(listing for *_, listing in places) else {}
    for site, issue, listing in places:
        if listing or not issue:
            known = of_listing.get(listing or "", ())
            yield min(known, default=0), max(known, default=9999)
        elif year := of_issue.get((site, issue)):
            yield year, year
        else:
            near = [(number, year) for (its_site, number), year in of_issue.items() if its_site == site]
            yield (
                max((year for number, year in near if number < issue), default=0),
                min((year for number, year in near if number > issue), default=9999),
            )


def _years_of_listings(database: Database) -> dict[str, list[int]]:
    query = select(pages.c.listing, articles.c.year).join(articles, articles.c.key == pages.c.article_key)
    years = defaultdict(list)
    for listing, year in database.rows(query.where(pages.c.listing.is_not(None)).distinct()):
        if year:
            years[listing].append(year)
    return years
