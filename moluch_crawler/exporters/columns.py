"""The columns of a table whose header is written before its rows are known, and the text of a cell."""

import logging
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from moluch_crawler.record import FIELDS
from moluch_crawler.values.json_text import as_list, json_text

logger = logging.getLogger(__name__)

LIST_SEPARATOR = "; "


def column_names(
    fields_to_export: Mapping[str, str] | Iterable[str] | None, seen: Iterable[str] = ()
) -> list[str]:
    """The fields that the user chose, else those ``seen`` in the rows, else those of an article."""
    chosen = fields_to_export.values() if isinstance(fields_to_export, Mapping) else fields_to_export
    return list(chosen or seen or FIELDS)


def field_behind(fields_to_export: Mapping[str, str] | Iterable[str] | None, column: str) -> str:
    """The field that a column shows, which decides its type even if the user has renamed it."""
    renames = fields_to_export.items() if isinstance(fields_to_export, Mapping) else ()
    return next((field for field, name in renames if name == column), column)


class Columns:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._known = set(names)

    def values(self, row: Mapping[str, Any]) -> list[Any]:
        if not self._known.issuperset(row) and (
            lost := [name for name, value in row.items() if name not in self._known and cell_text(value)]
        ):
            logger.warning(
                "The file's header has no column for %s, so it is left out. "
                "To keep it, write a new file, with every field listed in FEED_EXPORT_FIELDS, or use .jsonl.",
                ", ".join(map(str, lost)),
            )
            self._known.update(lost)
        return [row.get(name) for name in self.names]


def cell_text(value: Any, separator: str = LIST_SEPARATOR) -> str:
    """A gap in a list keeps its place, so that ``author_ids`` stay in step with ``authors``."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, set | frozenset):
        return cell_text(as_list(value), separator)
    if isinstance(value, list | tuple):
        return separator.join([cell_text(each, separator) for each in value])
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return json_text(dict(value))
    return str(value)
