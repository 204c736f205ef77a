"""One journal's pages in the frontier that all journals share. Their `issue` column holds the journal's id."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import among, packed
from moluch_crawler.store.tables import IN_A_JOURNAL, WAITING, State, pages

_ENDED = pages.c.state.not_in(WAITING)


class JournalPages:
    def __init__(self, database: Database, crawl_id: int, journal_id: int) -> None:
        self._in_crawl = pages.c.crawl_id == crawl_id
        self._database = database
        self._ours = IN_A_JOURNAL & (pages.c.issue == journal_id)

    def has(self, *states: State) -> bool:
        return bool(self._database.scalar(select(exists().where(self._ours, pages.c.state.in_(states)))))

    def forget(self, prefix: str = "") -> None:
        """Those whose keys begin so."""
        self._database.change(
            delete(pages).where(self._ours, pages.c.key.startswith(prefix, autoescape=True))
        )

    def forget_lost(self) -> None:
        """Pages that were promised and not found. What promised them is asked again, and may do so no more."""
        lost = pages.c.listed & (pages.c.state == State.MISSING)
        promising = self._database.rows(select(pages.c.listing).where(self._ours, lost).distinct())
        self._database.change(delete(pages).where(self._ours, lost))
        self.requeue([key for (key,) in promising if key])

    def try_again(self) -> None:
        unread = pages.c.state.in_([State.FAILED, State.GIVEN_UP, State.DISALLOWED])
        passed_over = pages.c.listed & (pages.c.state == State.SKIPPED)
        self._set(unread | passed_over, state=State.QUEUED, strikes=0)

    def requeue(self, keys: Sequence[str]) -> None:
        self._set(_ENDED, keys, state=State.QUEUED)

    def promise(self, keys: Sequence[str]) -> None:
        self._set(_ENDED, keys, listed=True)

    def fail(self, keys: Sequence[str], reason: str | None = None) -> None:
        """With no reason, each keeps its own."""
        self._set(_ENDED, keys, state=State.FAILED, reason=reason or pages.c.reason, listed=True)

    def of_one_article(self, keys: Sequence[str]) -> set[str]:
        """Those of the pages that are articles. One that holds several says so in its `reason`."""
        is_article = pages.c.article_key.is_not(None) & pages.c.reason.is_(None)
        query = select(pages.c.key).where(self._in_crawl, among(pages.c.key, "keys"), is_article)
        return {key for (key,) in self._database.rows(query, keys=packed(keys))} if keys else set()

    def rows(self, but_not: str) -> Iterator[Any]:
        """Less those whose keys begin so."""
        shown = pages.c["key", "url", "state", "listed", "article_key", "listing", "reason"]
        query = select(*shown).where(self._ours, ~pages.c.key.startswith(but_not, autoescape=True))
        last = 0
        # In batches, and not as a stream: the caller's transaction must see its own changes.
        batch = query.add_columns(pages.c.id).order_by(pages.c.id).limit(10_000)
        while found := self._database.rows(batch.where(pages.c.id > last)):
            yield from found
            last = found[-1].id

    def _set(self, condition: ColumnElement[bool], keys: Sequence[str] | None = None, **values: Any) -> None:
        statement = (
            update(pages).where(self._ours if keys is None else self._in_crawl, condition).values(**values)
        )
        if keys is None:
            self._database.change(statement)
        elif keys:
            self._database.change(statement.where(among(pages.c.key, "keys")), keys=packed(keys))
