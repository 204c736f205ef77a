"""Write records to a file with any item exporter: all of them, or nothing."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy.exporters import BaseItemExporter

from moluch_crawler.exporters.base import FileExporter
from moluch_crawler.files.atomic import explaining_errors, is_stream, replacing


def write_file(
    path: str | os.PathLike[str],
    records: Iterable[Mapping[str, Any]],
    exporter_class: Callable[..., BaseItemExporter],
    *,
    append: bool = False,
    **exporter_kwargs: Any,
) -> int:
    """Stream ``records`` into ``path`` and return their number. On any error the old file stays as it was."""
    with replacing(path, append=append) as file:
        return export_all(exporter_class(file, **exporter_kwargs), records)


def check_file(
    path: str | os.PathLike[str],
    exporter_class: Callable[..., BaseItemExporter],
    *,
    append: bool = False,
    **exporter_kwargs: Any,
) -> None:
    """Raise before a crawl what ``write_file`` would raise after it, and change nothing."""
    with explaining_errors(Path(path)):
        if is_stream(Path(path)):
            return
    with suppress(_Discard), replacing(path, append=append) as file:
        export_all(exporter_class(file, **exporter_kwargs), ())
        raise _Discard


class _Discard(Exception):
    """Ends a trial without replacing the file."""


def export_all(exporter: BaseItemExporter, records: Iterable[Any]) -> int:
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
