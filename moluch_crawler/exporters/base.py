"""What the exporters share: reading an item, and writing text after whatever the file already holds."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from scrapy import Item
from scrapy.exporters import BaseItemExporter

from moluch_crawler.errors import MoluchError, WrongUsage

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """``text`` with U+FFFD for each half of a surrogate pair, which no encoding of Unicode can hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def charset_of(encoding: str | None) -> str:
    try:
        return codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise WrongUsage(f"There is no encoding {encoding!r}. Use utf-8, the default.") from None


def is_appending(file: BinaryIO) -> bool:
    return file.seekable() and file.tell() > 0


class FileExporter(BaseItemExporter):
    def __init__(self, file: BinaryIO, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.file = file
        self.appending = is_appending(file)
        self.scratch = ExitStack()
        """Temporary files. Scrapy has no hook for an export that fails, so ``write_file`` closes this."""

    def fields_of(self, item: Any) -> dict[str, Any]:
        """The fields to export, under the names to export them by."""
        # Where no field has a serializer, an adapter would only triple the time of an export.
        if self.fields_to_export is None and type(self).serialize_field is BaseItemExporter.serialize_field:
            if type(item) is dict:
                return item
            if isinstance(item, Item) and not self.export_empty_fields and not any(item.fields.values()):
                filled = item.keys()
                return {name: item[name] for name in item.fields if name in filled}
        return dict(self.get_serialized_fields(item))


class TextExporter(FileExporter):
    def __init__(self, file: BinaryIO, *, errors: str | None = None, **kwargs: Any) -> None:
        super().__init__(file, **{"encoding": "utf-8"} | kwargs)
        self.charset = charset_of(self.encoding)
        self._encoder = codecs.getincrementalencoder(self.charset)(errors or "strict")

    def start_exporting(self) -> None:
        if self.appending:
            self._encoder.encode("")  # Spends the byte order mark of an encoding that has one.
            self._end_last_line()

    def write(self, text: str) -> None:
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
        """The file being appended to, open for reading at its start."""
        if self.file.readable():
            self.file.seek(0)
            yield self.file
            self.file.seek(0, os.SEEK_END)
        else:
            with Path(self.file.name).open("rb") as old:
                yield old

    def _end_last_line(self) -> None:
        """An editor may have saved the file without its last line break."""
        newline = self._encoder.encode("\n")
        with self.old_content() as old:
            old.seek(max(0, old.seek(0, os.SEEK_END) - len(codecs.BOM_UTF32)))
            tail = old.read()
        if not tail.endswith(newline) and tail != codecs.BOM_UTF8:
            self.file.write(newline)
