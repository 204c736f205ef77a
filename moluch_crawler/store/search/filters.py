"""Checks the filters that a user gives to a command or to `Collection.filter`, and applies them to a selection."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from difflib import get_close_matches
from typing import Any, TypedDict

from moluch_crawler.errors import WrongUsage
from moluch_crawler.store.lists import Lists
from moluch_crawler.store.search.query import Query, typed_query
from moluch_crawler.store.search.selection import Selection
from moluch_crawler.utils.console import printable, warn
from moluch_crawler.utils.values import Ranges

NO_LIMIT = 2**31 - 1
"""This is more articles than any collection holds."""
_MAX_VALUES = 200
_WITH_FEW_VALUES = ("journal", "type", "section")
_MAX_ALTERNATIVES = 20

_Several = str | Iterable[str] | None


class Filters(TypedDict, total=False):
    """Lists the filters. An article must meet each of them, and any one of a filter's values. None is no filter."""

    query: _Several
    or_: _Several
    not_: _Several
    in_text: bool | None
    years: str | int | Iterable[int | str] | None
    section: _Several
    author: _Several
    journal: _Several
    type: _Several
    keyword: _Several
    since: str | date | None
    urls: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
    list: _Several
    limit: int | None


def apply_filters(selection: Selection, filters: Filters) -> Selection:
    """Return the part of the selection that meets the filters."""
    if unknown := filters.keys() - Filters.__optional_keys__:
        raise TypeError(
            f"There is no filter {min(unknown)!r}. They are: {', '.join(Filters.__annotations__)}."
        )
    values: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    limit = checked_limit(values.get("limit"))
    if values.get("in_text"):
        selection = selection.with_text()
    if "years" in values:
        spans = (span for each in _listed(values["years"]) or [""] for span in Ranges.of_years(each).spans)
        selection = selection.of_years(Ranges(tuple(sorted(spans))))
    if "since" in values:
        selection = selection.stored_since(_moment(values["since"]))
    if "urls" in values:
        from moluch_crawler.store.search.lookup import ids_named

        selection = selection.of_ids(ids_named(selection.database, _listed(values["urls"])))
    if "list" in values:
        selection = selection.of_ids(Lists(selection.database).kept_ids(_texts(values, "list")))
    for name, narrowed in (
        ("journal", Selection.of_journals),
        ("type", Selection.of_types),
        ("section", Selection.of_sections),
        ("keyword", Selection.of_keywords),
        ("author", Selection.of_authors),
    ):
        if name in values:
            selection = narrowed(selection, texts := _texts(values, name))
            if name in _WITH_FEW_VALUES:
                everything = Selection(selection.database)
                if absent := [text for text in texts if narrowed(everything, [text]).is_empty()]:
                    _warn_of_unknown(name, absent, everything.known(name))
    if "query" in values or values.get("or_"):
        selection = selection.of_queries([*map(_query, _texts(values, "query") + _texts(values, "or_"))])
    selection = selection.without([*map(_query, _texts(values, "not_"))])
    return selection.first(limit) if limit else selection


def checked_limit(limit: int | None) -> int | None:
    """Reject a negative limit, and cap one that is too large for the database. Return None for 0, which means all."""
    if limit is not None and limit < 0:
        raise WrongUsage(f"The limit {limit} is below zero. Give the number of articles that you want.")
    return min(limit, NO_LIMIT) if limit else None


def _query(text: str) -> Query:
    return typed_query(text, "--or QUERY and --not QUERY combine queries.")


def _warn_of_unknown(field: str, absent: list[str], known: list[str]) -> None:
    """Warn of the values that no article has in a field, and list the stored values that are most like the first."""
    # An article may have several types, one on each line.
    values = {line for each in known for line in each.split("\n")}
    nearest = get_close_matches(absent[0], values, _MAX_ALTERNATIVES, cutoff=0)
    listed = printable("; ".join(nearest if len(nearest) < len(values) else sorted(values))) or "none"
    which = f"The nearest of its {len(values):,}" if len(nearest) < len(values) else "Its"
    warn(f"The collection has no {field} {' or '.join(map(repr, absent))}. {which} {field}s: {listed}.")


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def _texts(values: dict[str, Any], name: str) -> list[str]:
    texts = list(dict.fromkeys(map(str, _listed(values.get(name, ())))))
    if len(texts) > _MAX_VALUES:
        raise WrongUsage(f"--{name.rstrip('_')} has {len(texts):,} values. Give at most {_MAX_VALUES}.")
    return texts


def _moment(since: str | date) -> float:
    """Read a date or time as seconds since 1970. One with no zone is local time."""
    typed = str(since).strip()
    for read in (datetime.fromisoformat, lambda text: datetime.strptime(text, "%d.%m.%Y")):
        with suppress(ValueError, OverflowError, OSError):
            moment = read(typed)
            return moment.timestamp() if moment.year > 1970 else 0
    raise WrongUsage(
        f"--since {typed!r} is not a date. Write it as 2025-03-31, 31.03.2025 or 2025-03-31T18:00."
    )
