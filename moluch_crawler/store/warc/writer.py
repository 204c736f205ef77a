"""Writes responses as WARC records, each in its own gzip member, and repairs files that a kill cut short."""

import mmap
import re
import secrets
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.client import responses
from io import BytesIO, FileIO
from pathlib import Path
from typing import Any, Self

from warcio import StatusAndHeaders, WARCWriter

from moluch_crawler import __version__
from moluch_crawler.store.warc.reader import (
    GZIP,
    GZIP_MAGIC,
    PART_OF_A_PAGE,
    RENDERED_TYPE,
    SEQUENCE,
    RunInfo,
    gzip_member_at,
)
from moluch_crawler.utils.files import explaining_errors
from moluch_crawler.utils.values import resume_after, tick, tick_at, time_of

MAX_FILE_BYTES = 10**9
"""The WARC standard recommends this size."""
# warcio's own gzip is fixed at level 9, which takes several times as long.
_LEVEL = 1
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"


@dataclass(frozen=True, slots=True)
class Exchange:
    """Holds a response that is to be written."""

    url: str
    fetched_at: str
    status: int
    headers: Sequence[tuple[bytes, bytes]]
    body: bytes
    """This is the body as it was received, except that its chunks are joined."""
    is_truncated: bool = False
    is_part_of_a_page: bool = False
    """This marks a script or data that the browser requested. It is never read as a page, whatever its URL.
    """
    sequence: int | None = None
    """This tick orders the record. Without one, `fetched_at` does."""
    unchanged_since: str | None = None
    """For a 304, this is what `write` returned for the response that is still current."""


class _ExactHeaders(StatusAndHeaders):  # type: ignore[misc]
    """Keeps the bytes of headers, where warcio would percent-encode those that are not ASCII."""

    def compute_headers_buffer(self, header_filter: None = None) -> None:
        self.headers_buff = self.to_bytes(encoding="latin-1")


class WarcWriter:
    """Writes one run's WARC files. It opens a file only for a record, and never adds to another run's."""

    def __init__(self, folder: Path, info: RunInfo) -> None:
        self._folder = folder
        self._info = {
            "software": f"moluch-crawler/{__version__}",
            "format": "WARC File Format 1.1",
        } | info.as_fields()
        spider = re.sub(r"[^\w.-]", "_", info.spider)[:60]
        # The files may have outlived their database, and with it the counter.
        with explaining_errors(folder):
            resume_after(max(map(_last_tick_of, folder.glob("*.warc.gz")), default=0))
        # The names order the runs for `reparse`, even those of one second.
        self._name = f"{time_of(tick()):%Y%m%d-%H%M%S_%f}-{spider}-{secrets.token_hex(3)}"
        self._files = 0
        self._last_date = ""
        self._file: FileIO | None = None
        self._buffer = BytesIO()
        self._warcio = WARCWriter(self._buffer, gzip=False, warc_version="1.1")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._close_file()

    def _close_file(self) -> None:
        if self._file:
            self._file.close()

    def write(self, exchange: Exchange) -> str | None:
        """Write a response record, and return its date and digest. For the status 304, write a revisit record."""
        fields = {"WARC-Date": exchange.fetched_at}
        if exchange.sequence:
            fields[SEQUENCE] = str(exchange.sequence)
        if exchange.status == 304:
            self._write_revisit(exchange, fields)
            return None
        if exchange.is_truncated:
            fields["WARC-Truncated"] = "unspecified"
        if exchange.is_part_of_a_page:
            fields[PART_OF_A_PAGE] = "1"
        record = self._warcio.create_warc_record(
            exchange.url,
            "response",
            BytesIO(exchange.body),
            len(exchange.body),
            warc_headers_dict=fields,
            http_headers=_http_headers_of(exchange),
        )
        self._add(record)
        return f"{exchange.fetched_at} {record.rec_headers['WARC-Payload-Digest']}"

    def _write_revisit(self, exchange: Exchange, fields: dict[str, str]) -> None:
        """Write a record that points to the earlier response. It has no HTTP headers, or pywb would replay the 304."""
        fields = fields | {"WARC-Profile": _NOT_MODIFIED, "WARC-Refers-To-Target-URI": exchange.url}
        if exchange.unchanged_since:
            fields["WARC-Refers-To-Date"], fields["WARC-Payload-Digest"] = exchange.unchanged_since.split()
        self._add(self._warcio.create_warc_record(exchange.url, "revisit", warc_headers_dict=fields))

    def write_rendered(self, url: str, rendered_at: str, html: bytes) -> None:
        """Write the HTML that the browser showed as a `conversion`, the standard's record for another
        version.
        """
        self._add(
            self._warcio.create_warc_record(
                url,
                "conversion",
                BytesIO(html),
                len(html),
                RENDERED_TYPE,
                warc_headers_dict={"WARC-Date": rendered_at, SEQUENCE: str(tick())},
            )
        )

    def _add(self, record: Any) -> None:
        with explaining_errors(self._folder):
            _append(self._file_for(record.rec_headers["WARC-Date"]), self._compressed(record))

    def _file_for(self, date: str) -> FileIO:
        # A file is searched by date, so a step back of the clock starts another.
        is_in_order, self._last_date = date >= self._last_date, date
        if self._file and is_in_order and self._file.tell() < MAX_FILE_BYTES:
            return self._file
        self._close_file()
        self._files += 1
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path = self._folder / f"{self._name}-{self._files:03}.warc.gz"
        self._file = FileIO(path, "x")
        _append(self._file, self._compressed(self._warcio.create_warcinfo_record(path.name, self._info)))
        return self._file

    def _compressed(self, record: Any) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._warcio.write_record(record)
        return zlib.compress(self._buffer.getvalue(), _LEVEL, GZIP)


def _last_tick_of(path: Path) -> int:
    """Estimate a file's last tick from its name, which holds its run's first, and from when it was written."""
    start = re.match(r"(\d{8})-(\d{6})_(\d{6})-", path.name)
    return max(tick_at(start and start.expand(r"\1T\2.\3Z")), path.stat().st_mtime_ns // 1000)


def _http_headers_of(exchange: Exchange) -> _ExactHeaders:
    headers = [pair for pair in exchange.headers if pair[0].lower() != b"transfer-encoding"]
    if len(headers) < len(exchange.headers):
        headers.append((b"Content-Length", b"%d" % len(exchange.body)))
    return _ExactHeaders(
        f"{exchange.status} {responses.get(exchange.status, 'Unknown')}",
        [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers],
        "HTTP/1.1",
    )


def _append(file: FileIO, record: bytes) -> None:
    """Append the whole record or nothing, so that a full disk leaves no damage before a later record."""
    start, rest = file.tell(), memoryview(record)
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError:
        file.truncate(start)
        file.seek(start)
        raise


def repair_files(folder: Path) -> None:
    """Cut each file in the folder back to its last whole record, and delete files that have none.

    It reads from the end, so a large file takes no longer than a small one.
    """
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
    """Return where the last whole record ends: 0 if the first is cut short, and None for a foreign file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = len(data)
        while (start := data.rfind(GZIP_MAGIC, 0, start)) >= 0:
            with suppress(EOFError):
                if member := gzip_member_at(file, start, len(b"WARC/")):
                    return member[2]
        is_stub = len(data) < 1024 and GZIP_MAGIC.startswith(data[:3])
        return 0 if is_stub else None
