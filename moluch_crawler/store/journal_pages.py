"""One journal's pages in the frontier that all journals share. Their `issue` column holds the journal's id."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import delete, select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import one_of
from moluch_crawler.store.tables import HAS_ENDED, IN_A_JOURNAL, LISTED_IN_VAIN, State, pages


class JournalPages:
    def __init__(self, database: Database, crawl_id: int, journal_id: int) -> None:
        self._in_crawl = pages.c.crawl_id == crawl_id
        self._database = database
        self._ours = IN_A_JOURNAL & (pages.c.issue == journal_id)

    def has(self, *states: State) -> bool:
        return self._database.has(pages, self._ours, pages.c.state.in_(states))

    def forget(self, prefix: str = "") -> None:
        """Those whose keys begin so."""
        self._database.change(
            delete(pages).where(self._ours, pages.c.key.startswith(prefix, autoescape=True))
        )

    def forget_lost(self) -> None:
        """Pages that were promised and not found. What promised them is asked again, and may do so no more."""
        lost = self._ours & LISTED_IN_VAIN
        promising = self._database.scalars(select(pages.c.listing).where(lost).distinct())
        self._database.change(delete(pages).where(lost))
        self.requeue([key for key in promising if key])

    def try_again(self) -> None:
        unread = pages.c.state.in_([State.FAILED, State.GIVEN_UP, State.DISALLOWED])
        passed_over = pages.c.listed & (pages.c.state == State.SKIPPED)
        again = update(pages).where(self._ours, unread | passed_over)
        self._database.change(again.values(state=State.QUEUED, strikes=0))

    def requeue(self, keys: Sequence[str]) -> None:
        self._set_ended(keys, state=State.QUEUED)

    def promise(self, keys: Sequence[str]) -> None:
        self._set_ended(keys, listed=True)

    def fail(self, keys: Sequence[str], reason: str | None = None) -> None:
        """With no reason, each keeps its own."""
        self._set_ended(keys, state=State.FAILED, reason=reason or pages.c.reason, listed=True)

    def of_one_article(self, keys: Sequence[str]) -> set[str]:
        """Those of the pages that are articles. One that holds several says so in its `reason`."""
        is_article = pages.c.article_key.is_not(None) & pages.c.reason.is_(None)
        query = select(pages.c.key).where(self._in_crawl, one_of(pages.c.key, keys), is_article)
        return set(self._database.scalars(query)) if keys else set()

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

    def _set_ended(self, keys: Sequence[str], **values: Any) -> None:
        if keys:
            ended = update(pages).where(self._in_crawl, HAS_ENDED, one_of(pages.c.key, keys))
            self._database.change(ended.values(**values))
