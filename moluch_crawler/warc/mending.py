"""Mends the WARC files that a kill tore."""

import mmap
import zlib
from pathlib import Path

from moluch_crawler.files.atomic import explaining_errors
from moluch_crawler.warc.format import GZIP, GZIP_MAGIC


def mend_torn_ends(folder: Path) -> None:
    """Cuts each file back to its last whole record. It reads from the end, so a large file costs no more."""
    with explaining_errors(folder):
        for path in folder.glob("*.warc.gz"):
            size = path.stat().st_size
            end = _end_of_last_record(path) if size else 0
            if end == 0:
                path.unlink()
            elif end is not None and end < size:
                with path.open("r+b") as file:
                    file.truncate(end)


def _end_of_last_record(path: Path) -> int | None:
    """0 if a kill tore the very first record, and None if this is no file of ours."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = len(data)
        while (start := data.rfind(GZIP_MAGIC, 0, start)) >= 0:
            if end := _end_of_record_at(data, start):
                return end
        is_stub = len(data) < 1024 and GZIP_MAGIC.startswith(data[:3])
        return 0 if is_stub else None


def _end_of_record_at(data: mmap.mmap, start: int) -> int | None:
    stream = zlib.decompressobj(GZIP)
    opening = b""
    try:
        for position in range(start, len(data), 2**14):
            block = data[position : position + 2**14]
            opening = (opening + stream.decompress(block)[:5])[:5]
            if not b"WARC/".startswith(opening):
                return None
            if stream.eof:
                return position + len(block) - len(stream.unused_data)
    except zlib.error:
        pass
    return None
