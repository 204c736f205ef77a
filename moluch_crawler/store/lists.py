"""Stores the user's named lists, with a decision and a note for each article in them.

A decision names its article by key and is never deleted with it, so it outlasts an article that is stored anew.
"""

import time
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, func, select, update

from moluch_crawler.errors import WrongUsage
from moluch_crawler.store.connection import upsert
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import articles, decisions, lists
from moluch_crawler.utils.text import NOT_IN_XML, fold, normalized

MAX_NAME_LENGTH = 80
MAX_NOTE_LENGTH = 10_000
_OF_ARTICLE = decisions.c.article_key == articles.c.key


class Verdict(StrEnum):
    """Says what the user has decided about an article."""

    KEPT = "kept"
    REJECTED = "rejected"


class Decision(NamedTuple):
    """Holds what one list says of one article."""

    verdict: str | None = None
    note: str = ""


class ListSummary(NamedTuple):
    """Holds a list's name, and how many of the stored articles it keeps, rejects and has a note on."""

    name: str
    kept: int = 0
    rejected: int = 0
    noted: int = 0


def list_name(typed: str) -> str:
    """Return a name as it is stored: on one line, with single spaces."""
    return " ".join(normalized(NOT_IN_XML.sub(" ", typed)).split())


class Lists:
    """Reads and writes the lists. Case and ё make no difference to a name. It needs no lock on the data folder."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def summaries(self) -> list[ListSummary]:
        """Return all lists, starting with the one that was changed last."""
        tests = (*(decisions.c.verdict == each.value for each in Verdict), decisions.c.note != "")
        counted = select(decisions.c.list_id, *(func.count().filter(test) for test in tests))
        rows = self._database.rows(counted.join(articles, _OF_ARTICLE).group_by(decisions.c.list_id))
        counts = {row[0]: row[1:] for row in rows}
        named = self._database.rows(select(lists).order_by(lists.c.used_at.desc()))
        return [ListSummary(row.name, *counts.get(row.id, ())) for row in named]

    def find(self, name: str) -> str | None:
        """Return the list's name as it is stored, or None if there is no such list."""
        found: str | None = self._database.scalar(select(lists.c.name).where(lists.c.key == _key(name)))
        return found

    def add(self, name: str) -> int:
        """Add the list if it is new, mark it as the one that was changed last, and return its id."""
        row = upsert(self._database.dialect, lists).values(**_columns_of(name), used_at=_now())
        statement = row.on_conflict_do_update(index_elements=["key"], set_={"used_at": row.excluded.used_at})
        return int(self._database.scalar(statement.returning(lists.c.id)))

    def rename(self, name: str, new_name: str) -> None:
        """Give the list a name that no other list has."""
        self._database.change(update(lists).where(lists.c.key == _key(name)).values(_columns_of(new_name)))

    def delete(self, name: str) -> None:
        """Delete the list with its decisions and notes."""
        with self._database.transaction():
            self._database.change(delete(decisions).where(decisions.c.list_id.in_(_ids_named([name]))))
            self._database.change(delete(lists).where(lists.c.key == _key(name)))

    def decide(self, name: str, article_key: str, verdict: Verdict | None) -> None:
        """Keep or reject the article in this list, or take the decision back. Its note stays."""
        with self._database.transaction():
            self._put(self.add(name), article_key, verdict=verdict and verdict.value, decided_at=_now())

    def annotate(self, name: str, article_key: str, note: str) -> None:
        """Replace the article's note in this list. The decision stays."""
        with self._database.transaction():
            self._put(
                self.add(name), article_key, note=NOT_IN_XML.sub("", note.replace("\r\n", "\n")).strip()
            )

    def decisions_in(self, name: str) -> dict[int, Decision]:
        """Return what the list says of each stored article, by the article's id."""
        query = select(articles.c.id, decisions.c.verdict, decisions.c.note).join(decisions, _OF_ARTICLE)
        rows = self._database.rows(query.where(decisions.c.list_id.in_(_ids_named([name]))))
        return {row.id: Decision(row.verdict, row.note) for row in rows}

    def kept_ids(self, names: list[str]) -> list[int]:
        """Return the ids of the articles that any of the lists keeps, or raise WrongUsage for an unknown name."""
        for name in names:
            if self.find(name) is None:
                known = ", ".join(repr(each.name) for each in self.summaries())
                advice = f"Its lists are: {known}." if known else "Make one with `scrapy browse`."
                raise WrongUsage(f"The collection has no list {name!r}. {advice}")
        query = select(articles.c.id).join(decisions, _OF_ARTICLE)
        is_kept = decisions.c.verdict == Verdict.KEPT.value
        return self._database.scalars(query.where(is_kept, decisions.c.list_id.in_(_ids_named(names))))

    def hand_over(self, old_key: str, new_key: str) -> None:
        """Give an article the decisions about the one that it replaces. The later one wins, and no note is lost."""
        rows = self._database.rows(select(decisions).where(decisions.c.article_key.in_([old_key, new_key])))
        present = {row.list_id: row for row in rows if row.article_key == new_key}
        for old in (row for row in rows if row.article_key != new_key):
            new = present.get(old.list_id, old)
            later = max(new, old, key=lambda row: row.decided_at)
            note = new.note if old.note in new.note else f"{new.note}\n{old.note}".strip()
            self._put(old.list_id, new_key, verdict=later.verdict, decided_at=later.decided_at, note=note)

    def _put(self, list_id: int, article_key: str, **values: Any) -> None:
        blank = {"list_id": list_id, "article_key": article_key, "decided_at": 0, "note": ""}
        row = upsert(self._database.dialect, decisions).values(blank | values)
        self._database.change(
            row.on_conflict_do_update(index_elements=["article_key", "list_id"], set_=values)
        )


def _key(name: str) -> str:
    return fold(list_name(name))


def _columns_of(name: str) -> dict[str, str]:
    if not 0 < len(list_name(name)) <= MAX_NAME_LENGTH:
        raise WrongUsage(f"A list's name must have from 1 to {MAX_NAME_LENGTH} characters.")
    return {"key": _key(name), "name": list_name(name)}


def _ids_named(names: list[str]) -> Select[Any]:
    return select(lists.c.id).where(lists.c.key.in_(list(map(_key, names))))


def _now() -> int:
    return time.time_ns() // 1000
