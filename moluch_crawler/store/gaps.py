"""Which years the collection is known not to hold whole."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import select

from moluch_crawler.addresses.base import Kind
from moluch_crawler.store import audits, issues
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import LISTED_IN_VAIN, State, Via, articles, pages

_Place = tuple[str, int | None, str | None]
"""A site, an issue's number and a listing."""

_IS_ON_ITS_WAY = pages.c.state.in_([State.QUEUED, State.LEASED])
_IS_PROMISED = pages.c.listed | (pages.c.kind.in_([Kind.ISSUE, Kind.ARTICLE]) & (pages.c.via == Via.LINK))
_IS_LACKING = pages.c.article_key.is_(None) & (
    (_IS_ON_ITS_WAY & (pages.c.via != Via.PROBE))
    | (_IS_PROMISED & pages.c.state.in_([State.HELD, State.FAILED, State.GIVEN_UP, State.DISALLOWED]))
    | LISTED_IN_VAIN
)


def incomplete_years(database: Database, years: Collection[int]) -> set[int]:
    """Those with a page that waits or has failed, or with a shortfall. A page of no known year may be of any."""
    lacking = select(*pages.c["site", "issue", "listing", "year", "kind"]).where(_IS_LACKING).distinct()
    found: set[int] = set()
    places: set[_Place] = set()
    for site, issue, listing, year, kind in database.rows(lacking):
        if year:
            found.add(year)
        else:
            places.add((site, issue if kind in (Kind.ISSUE, Kind.ARTICLE) else None, listing))
    for result in audits.load(database).values():
        places.update((each.site, each.issue, each.listing) for each in result.lacking())
    for first, last in _spans(database, places) if places else ():
        found.update(year for year in years if first <= year <= last)
    return found.intersection(years)


def _spans(database: Database, places: set[_Place]) -> Iterable[tuple[int, int]]:
    """A listing is of its stored articles' years. A numbered issue's year lies between its neighbours'."""
    of_issue = issues.years(database)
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
