"""What a journal's listings have said of themselves, and what has become of their articles."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from moluch_crawler.addresses.base import Kind
from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import one_of, upsert
from moluch_crawler.store.tables import ARTICLE_OF_PAGE, State, articles, listings, pages

_LOST = (State.MISSING, State.FAILED, State.GIVEN_UP, State.DISALLOWED, State.SKIPPED)
_PLACE = pages.c["site", "issue", "listing"]


class Listings:
    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._of_crawl = pages.c.crawl_id == crawl_id
        self._is_article = self._of_crawl & (pages.c.kind == Kind.ARTICLE)

    def note(self, page_id: int, shown: int, leads: int, stated: int | None, signs: Sequence[str]) -> None:
        values = {"shown": shown, "leads": leads, "stated": stated, "signs": list(signs)}
        most = case((listings.c.most_leads > leads, listings.c.most_leads), else_=leads)
        new = upsert(self._database.dialect, listings).values(page_id=page_id, most_leads=leads, **values)
        self._database.change(
            new.on_conflict_do_update(index_elements=["page_id"], set_=values | {"most_leads": most})
        )

    def all(self) -> list[Any]:
        """Indexes, issues' pages and sitemaps. `shown` is None for one that has told nothing yet."""
        own = pages.c["id", "key", "url", "kind", "via", "state", "reason", "title", "ended_at"]
        query = select(*_PLACE, *own, *listings.c["shown", "leads", "most_leads", "stated", "signs"])
        is_listing = pages.c.kind.in_([Kind.INDEX, Kind.ISSUE, Kind.SITEMAP])
        joined = query.outerjoin(listings, listings.c.page_id == pages.c.id)
        return self._database.rows(joined.where(self._of_crawl, is_listing).order_by(pages.c.id))

    def article_counts(self) -> list[Any]:
        """How many articles' pages of each issue are in each state, listed or not, and stored or not."""
        grouping = (*_PLACE, pages.c.listed, pages.c.state)
        query = select(*grouping, func.count().label("pages"), func.count(articles.c.id).label("stored"))
        joined = query.select_from(pages).outerjoin(articles, ARTICLE_OF_PAGE)
        return self._database.rows(joined.where(self._is_article).group_by(*grouping))

    def lost_articles(self) -> list[Any]:
        """Those that were asked for in vain. `stored_at_url` is set if a record is kept from before."""
        own = pages.c["id", "url", "listed", "state", "reason", "ended_at"]
        query = select(*_PLACE, *own, articles.c.url.label("stored_at_url"), articles.c.issue_number)
        joined = query.select_from(pages).outerjoin(articles, ARTICLE_OF_PAGE)
        return self._database.rows(
            joined.where(self._is_article, pages.c.state.in_(_LOST)).order_by(pages.c.id)
        )

    def imprints(self, issue_fields: Sequence[str]) -> Iterator[Any]:
        """Each stored article's place in print. Those that agree in `issue_fields` come together."""
        own = articles.c["pages", "volume", "number", "year", "issue_number"]
        query = select(*_PLACE, *own, articles.c.issue.label("printed_issue")).join(articles, ARTICLE_OF_PAGE)
        order = (query.selected_columns[name] for name in issue_fields)
        return self._database.stream(query.where(self._is_article).order_by(pages.c.site, *order))

    def titles(self, keys: Sequence[str]) -> list[Any]:
        """(key, id, title) of those articles' pages that have been read."""
        query = select(*pages.c["key", "id", "title"]).where(self._of_crawl, one_of(pages.c.key, keys))
        return self._database.rows(query.where(pages.c.state == State.DONE))

    def issues_of(self, keys: Sequence[str]) -> dict[str, int]:
        """The issue that lists each of those articles, if one does."""
        query = select(pages.c.key, pages.c.issue).where(self._of_crawl, one_of(pages.c.key, keys))
        return dict(self._database.rows(query.where(pages.c.listed)))

    def unpaginated(self, which: ColumnElement[bool]) -> list[int]:
        """The ids of those articles' pages."""
        query = select(pages.c.id).join(articles, ARTICLE_OF_PAGE).where(self._is_article, which)
        return self._database.scalars(query.where(articles.c.pages.is_(None), pages.c.state == State.DONE))
