"""Write records to a file with any item exporter: all of them, or nothing."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scrapy.exporters import BaseItemExporter

from moluch_crawler.atomic import replacing
from moluch_crawler.exporters.base import FileExporter


def write_file(
    path: str | os.PathLike[str],
    records: Iterable[Mapping[str, Any]],
    exporter_class: Callable[..., BaseItemExporter],
    *,
    append: bool = False,
    **exporter_kwargs: Any,
) -> int:
    """Stream ``records`` into ``path`` and return their number. On any error the old file stays as it was."""
    written = 0
    with replacing(path, append=append) as file:
        exporter = exporter_class(file, **exporter_kwargs)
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
