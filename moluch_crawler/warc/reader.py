"""Reads WARC files in spans, so that several processes can share one file, and reads on past damage."""

import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from moluch_crawler.values.clock import tick_at
from moluch_crawler.warc.format import GZIP, GZIP_MAGIC, PART_OF_A_PAGE, RENDERED_TYPE, SEQUENCE

_BLOCK = 2**15
_STATUS = re.compile(r"HTTP/\S+ +(\d{3})")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
HEAD_BYTES = 2**20
"""Room for a record's headers, beside its body."""


@dataclass(frozen=True, slots=True)
class Span:
    """The records of a file that begin at or after `start`, and before `end`."""

    path: Path
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Damage:
    """Bytes that are no whole record."""

    path: Path
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Archived:
    url: str
    fetched_at: str
    sequence: int
    status: int
    headers: Mapping[str, str]
    body: bytes
    """As it came."""
    is_truncated: bool

    def header(self, name: str) -> str:
        return self.headers.get(name.lower(), "")


@dataclass(frozen=True, slots=True)
class _Record:
    fields: Mapping[str, str]
    block: bytes
    is_clipped: bool
    end: int


class _Torn(Exception):
    """The file ends before the record does."""


class SpanReader:
    """Iterate over it, then read `first`, `next` and `damage`.

    Unless `is_aligned` says that a record begins at the span's start, the first one is searched for. That may
    hit a WARC file inside a response's body, so it counts only if `first` is the span before's `next`.
    """

    def __init__(self, span: Span, *, is_aligned: bool, max_record_bytes: int) -> None:
        self._span = span
        self._is_aligned = is_aligned
        self._limit = max_record_bytes
        self.first = self.next = span.start
        self.damage: list[Damage] = []

    def __iter__(self) -> Iterator[Archived]:
        span = self._span
        with span.path.open("rb") as file:
            if not self._is_aligned:
                self.first = self.next = _find_record(file, span.start, span.end)
            while (start := self.next) < span.end:
                try:
                    record, is_torn = _record_at(file, start, self._limit), False
                except _Torn:
                    record, is_torn = None, True
                if record:
                    self.next = record.end
                    if response := _response_in(record):
                        yield response
                    continue
                # A damaged stream can run on to the file's end too, over whole records.
                size = file.seek(0, 2)
                self.next = _find_record(file, start + 1, size if is_torn else span.end)
                if not (is_torn and self.next == size):
                    self.damage.append(Damage(span.path, start, self.next))


def warcinfo_of(path: Path) -> Mapping[str, str]:
    """The fields of the file's opening record, by their names in lower case. Empty if it has none."""
    with path.open("rb") as file:
        try:
            record = _record_at(file, 0, HEAD_BYTES)
        except _Torn:
            return {}
    is_info = record and record.fields.get("warc-type") == "warcinfo"
    return _fields(record.block.decode("utf-8", "replace")) if record and is_info else {}


def _record_at(file: BinaryIO, start: int, limit: int) -> _Record | None:
    """None unless one whole record is there. The gzip member's CRC vouches for each byte of it."""
    stream = zlib.decompressobj(GZIP)
    data, size = bytearray(), 0
    file.seek(start)
    try:
        while not stream.eof:
            if not (block := file.read(_BLOCK)):
                raise _Torn
            part = stream.decompress(block)
            size += len(part)
            data += part[: limit - len(data)]
            if not b"WARC/".startswith(data[:5]):
                return None
    except zlib.error:
        return None
    head_end = data.find(b"\r\n\r\n", 0, HEAD_BYTES)
    fields = _fields(data[: max(head_end, 0)].decode("utf-8", "replace"))
    if fields.get("content-length") != str(size - head_end - 8):
        return None
    block = bytes(memoryview(data)[head_end + 4 : size - 4])
    return _Record(fields, block, size > limit, file.tell() - len(stream.unused_data))


def _find_record(file: BinaryIO, start: int, end: int) -> int:
    """Where the first whole record from `start` on begins, or `end`."""
    for position in range(start, end, _BLOCK):
        file.seek(position)
        window = file.read(min(_BLOCK, end - position) + len(GZIP_MAGIC) - 1)
        for match in re.finditer(GZIP_MAGIC, window):
            with suppress(_Torn):
                if _record_at(file, position + match.start(), HEAD_BYTES):
                    return position + match.start()
    return end


def _response_in(record: _Record) -> Archived | None:
    fields = record.fields
    head, _, body = record.block.partition(b"\r\n\r\n")
    status_line, _, headers = head.decode("latin-1").partition("\r\n")
    status, time = _STATUS.match(status_line), _TIME.match(fields.get("warc-date", ""))
    if not time:
        return None
    url, fetched_at, number = (
        fields.get("warc-target-uri", ""),
        f"{time[0]}Z",
        fields.get(SEQUENCE.lower(), ""),
    )
    sequence = int(number) if re.fullmatch("[0-9]{1,18}", number) else tick_at(fetched_at)
    if fields.get("warc-type") == "conversion" and fields.get("content-type") == RENDERED_TYPE:
        # It follows the response that it was rendered from, and so takes its place.
        of_page = {"content-type": RENDERED_TYPE, "content-length": str(len(record.block))}
        return Archived(url, fetched_at, sequence, 200, of_page, record.block, record.is_clipped)
    if fields.get("warc-type") != "response" or not status or PART_OF_A_PAGE.lower() in fields:
        return None
    return Archived(
        url,
        fetched_at,
        sequence,
        int(status[1]),
        _fields(headers),
        body,
        record.is_clipped or "warc-truncated" in fields,
    )


def _fields(lines: str) -> dict[str, str]:
    fields: dict[str, list[str]] = {}
    for line in lines.split("\r\n"):
        name, _, value = line.partition(":")
        fields.setdefault(name.lower(), []).append(value.strip())
    return {name: ",".join(values) for name, values in fields.items()}
