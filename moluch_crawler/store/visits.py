"""Each read page's links and words, in the order read: all that a topical order needs to carry on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam, insert, select

from moluch_crawler.store.database import Database
from moluch_crawler.store.dialects import take_turns
from moluch_crawler.store.tables import visits

_INSERT = insert(visits)
_BATCH = 500
_AFTER = (
    select(visits.c.id, visits.c.page_key, visits.c.is_start, visits.c.evidence)
    .where(visits.c.crawl_id == bindparam("crawl"), visits.c.id > bindparam("after"))
    .order_by(visits.c.id)
    .limit(_BATCH)
)


class Visits:
    def __init__(self, database: Database, crawl_id: int) -> None:
        self._database = database
        self._crawl_id = crawl_id

    def add(self, key: str, is_start: bool, links: Sequence[str], evidence: Mapping[str, Any]) -> None:
        row = {"page_key": key, "is_start": is_start, "links": links, "evidence": evidence}
        with self._database.transaction() as connection:
            # So that ids are committed in their order, and a reader that goes by them skips none.
            take_turns(connection, self._crawl_id)
            connection.execute(_INSERT, row | {"crawl_id": self._crawl_id})

    def after(self, visit_id: int) -> Iterator[Any]:
        while rows := self._database.rows(_AFTER, crawl=self._crawl_id, after=visit_id):
            yield from rows
            if len(rows) < _BATCH:
                return
            visit_id = rows[-1].id
