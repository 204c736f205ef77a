"""Writes records to a file with any item exporter, completely or not at all, and without losing a user's work."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from io import IOBase
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from scrapy.exporters import BaseItemExporter

from moluch_crawler.exporters.base import FileExporter
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.files import replacing, unused_name


def write_file(
    path: str | os.PathLike[str],
    records: Iterable[Mapping[str, Any]],
    exporter_class: Callable[..., BaseItemExporter],
    **exporter_kwargs: Any,
) -> int:
    """Stream ``records`` into ``path`` and return their number. On any error the old file stays as it was."""
    with replacing(path, before_replace=keep_if_edited) as file:
        return export_all(exporter_class(file, **exporter_kwargs), records)


def mark_unedited(document: IO[bytes]) -> None:
    """Put a checksum of a workbook or Word file into its zip comment, so that any later edit shows."""
    with ZipFile(document, "a") as archive:
        archive.comment = _checksum(archive)


def keep_if_edited(path: Path) -> None:
    """Rename a workbook or Word file that is about to be replaced, unless it is an untouched export."""
    if _is_edited_document(path):
        kept = path.rename(unused_name(path, "-edited"))
        warn(f"{path} may hold your edits, so it is kept as {kept}.")


def _is_edited_document(path: Path) -> bool:
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".docx") or not path.stat().st_size:
        return False
    try:
        with ZipFile(path) as archive:
            return archive.comment != _checksum(archive)
    except (BadZipFile, NotImplementedError, ValueError):  # A document with a password is no zip.
        return True


def _checksum(archive: ZipFile) -> bytes:
    members = sorted(f"{each.filename} {each.file_size} {each.CRC}" for each in archive.infolist())
    return b"moluch-crawler " + hashlib.sha256("\n".join(members).encode()).hexdigest().encode()


def export_all(exporter: BaseItemExporter, records: Iterable[Any]) -> int:
    """Run the exporter over the records, and return their number."""
    written = 0
    try:
        exporter.start_exporting()
        for record in records:
            exporter.export_item(record)
            written += 1
        exporter.finish_exporting()
    finally:
        if isinstance(exporter, FileExporter):
            exporter.scratch.close()
    return written


@contextmanager
def postprocessed(file: IO[bytes], plugins: Sequence[Any], options: Mapping[str, Any]) -> Iterator[IOBase]:
    """Yield a file whose content passes through Scrapy's post-processing plugins, in order, into `file`.

    `file` stays open. Scrapy's own manager closes only the first plugin, which cuts the output short.
    """
    with ExitStack() as stack:
        output = _WriteOnlyFile(file)
        for plugin in reversed(plugins):
            output = _WriteOnlyFile(stack.enter_context(closing(plugin(output, options))))
        yield output


class _WriteOnlyFile(IOBase):
    """Wraps a target so that it looks like a new, write-only file. Closing it leaves the target open."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._written = 0

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:
        self._target.write(data)
        self._written += len(data)
        return len(data)

    def tell(self) -> int:
        return self._written
