"""The base classes of the exporters, and their helpers for text, columns and unique names."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from scrapy import Item
from scrapy.exporters import BaseItemExporter

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.record import FIELDS
from moluch_crawler.utils import keys
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.values import as_list, json_text

_SURROGATE = re.compile("[\ud800-\udfff]")

LIST_SEPARATOR = "; "


def encodable(text: str) -> str:
    """Replace each lone surrogate, which no encoding of Unicode can hold, with U+FFFD."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def charset_of(encoding: str | None) -> str:
    """Return Python's name for an encoding that the user gave. The default is UTF-8."""
    try:
        return codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise WrongUsage(f"There is no encoding {encoding!r}. Use utf-8, the default.") from None


def is_appending(file: BinaryIO) -> bool:
    return file.seekable() and file.tell() > 0


def refuse_appending(file: BinaryIO, kind: str) -> None:
    """Raise if the file already has content. `kind` opens the message, as in "A workbook"."""
    if is_appending(file):
        raise WrongUsage(f"{kind} cannot be appended to. Replace the file with -O, or use .jsonl or .csv.")


class FileExporter(BaseItemExporter):
    """The base class of exporters that write bytes to a file."""

    def __init__(self, file: BinaryIO, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.file = file
        self.appending = is_appending(file)
        self.scratch = ExitStack()
        """Holds temporary files. Scrapy has no hook for a failed export, so ``export_all`` closes it."""

    def fields_of(self, item: Any) -> dict[str, Any]:
        """Return the item's fields that are exported, under their exported names."""
        # If no field has a serializer, an ItemAdapter changes nothing and triples the time of an export.
        if self.fields_to_export is None and type(self).serialize_field is BaseItemExporter.serialize_field:
            if type(item) is dict:
                return item
            if isinstance(item, Item) and not self.export_empty_fields and not any(item.fields.values()):
                filled = item.keys()
                return {name: item[name] for name in item.fields if name in filled}
        return dict(self.get_serialized_fields(item))


class TextExporter(FileExporter):
    """The base class of exporters that write text, to a new file or after the content of an old one."""

    def __init__(self, file: BinaryIO, *, errors: str | None = None, **kwargs: Any) -> None:
        super().__init__(file, **{"encoding": "utf-8"} | kwargs)
        self.charset = charset_of(self.encoding)
        self._encoder = codecs.getincrementalencoder(self.charset)(errors or "strict")

    def start_exporting(self) -> None:
        if self.appending:
            # The first call returns the byte order mark, which must not be repeated.
            self._encoder.encode("")
            self._end_last_line()

    def write(self, text: str) -> None:
        """Encode the text and write it. A character that the encoding lacks is an error."""
        try:
            data = self._encoder.encode(text)
        except UnicodeEncodeError as error:
            if encodable(text) != text:
                self.write(encodable(text))
                return
            raise MoluchError(
                f"The encoding {self.charset} has no character {error.object[error.start]!r}. "
                "Export in utf-8, the default."
            ) from None
        self.file.write(data)

    @contextmanager
    def old_content(self) -> Iterator[BinaryIO]:
        """Open the file that is being appended to, for reading from its start."""
        if self.file.readable():
            self.file.seek(0)
            yield self.file
            self.file.seek(0, os.SEEK_END)
        else:
            with Path(self.file.name).open("rb") as old:
                yield old

    def _end_last_line(self) -> None:
        """Add a line break if the old file lacks its last one, as it may after it was saved in an editor."""
        newline = self._encoder.encode("\n")
        with self.old_content() as old:
            old.seek(max(0, old.seek(0, os.SEEK_END) - len(codecs.BOM_UTF32)))
            tail = old.read()
        if not tail.endswith(newline) and tail != codecs.BOM_UTF8:
            self.file.write(newline)


def column_names(
    fields_to_export: Mapping[str, str] | Iterable[str] | None, seen: Iterable[str] = ()
) -> list[str]:
    """Return the fields that the user chose, or else those ``seen`` in the rows, or else those of an article."""
    chosen = fields_to_export.values() if isinstance(fields_to_export, Mapping) else fields_to_export
    return list(chosen or seen or FIELDS)


def field_of_column(fields_to_export: Mapping[str, str] | Iterable[str] | None, column: str) -> str:
    """Return the field that a column shows. It decides the column's type, even if the user renamed it."""
    renames = fields_to_export.items() if isinstance(fields_to_export, Mapping) else ()
    return next((field for field, name in renames if name == column), column)


class Columns:
    """The columns of a table whose header is written before all its rows are known."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._known = set(names)

    def values(self, row: Mapping[str, Any]) -> list[Any]:
        """Return the row's value for each column, and warn once of each filled field that has no column."""
        if not self._known.issuperset(row) and (
            lost := [name for name, value in row.items() if name not in self._known and cell_text(value)]
        ):
            warn(
                f"The file's header has no column for {', '.join(map(str, lost))}, so it is left out. "
                "To keep it, write a new file, with every field listed in FEED_EXPORT_FIELDS, or use .jsonl."
            )
            self._known.update(lost)
        return [row.get(name) for name in self.names]


def cell_text(value: Any, separator: str = LIST_SEPARATOR) -> str:
    """Return any value as the text of a cell.

    A null in a list keeps its place, so that ``author_ids`` stay in step with ``authors``.
    """
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, (list, tuple)):
        return separator.join([each if type(each) is str else cell_text(each, separator) for each in value])
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, set | frozenset):
        return cell_text(as_list(value), separator)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return json_text(dict(value))
    return str(value)


def digest(text: str) -> str:
    """Return a short hash for a citation key or a file name, which is the same in every export."""
    return keys.digest(text, 10)


class UniqueNames:
    """Makes names unique where articles would share one, as an article and its copy on a mirror do."""

    def __init__(self) -> None:
        self._claims: dict[str, int] = {}

    def claim(self, name: str) -> str:
        """Return the name, with a number after it if it was claimed before."""
        claims = self._claims[name] = self._claims.get(name, 0) + 1
        return name if claims == 1 else f"{name}-{claims}"
