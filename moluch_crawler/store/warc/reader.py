"""Reads WARC files, and defines what the writer and the reader must agree on.

A file is read in spans, so that several processes can share it, and reading goes on past damage.
"""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, Self

from moluch_crawler.errors import MoluchError
from moluch_crawler.utils.values import tick_at

GZIP = zlib.MAX_WBITS | 16
"""This is zlib's `wbits` for a gzip member."""
GZIP_MAGIC = b"\x1f\x8b\x08"
PART_OF_A_PAGE = "Asked-By-Browser"
"""This field of ours marks a script or data that the browser requested for a page."""
SEQUENCE = "Sequence-Number"
"""This field of ours holds the tick that orders a record among all others, whatever the clock showed."""
RENDERED_TYPE = "text/html; charset=utf-8"


_BLOCK = 2**15
_STATUS = re.compile(r"HTTP/\S+ +(\d{3})")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
HEAD_BYTES = 2**20
"""A record's headers may take this many bytes, in addition to its body."""

_LINEAR_SEARCH_BYTES = 2**16


@dataclass(frozen=True)
class RunInfo:
    """Describes a run in the first record of its WARC files, so that `reparse` needs no database."""

    spider: str
    full_text: bool = False
    years: str | None = None
    source: Mapping[str, Any] | None = None
    """This is the source's declaration. Files of the first release have none."""
    selectors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of_fields(cls, fields: Mapping[str, str], file_name: str) -> Self:
        """Read a warcinfo record's fields.

        If it is damaged, the spider's name is taken from the file's, which is DAY-TIME-SPIDER-TOKEN-NUMBER.
        """
        return cls(
            fields.get("spider") or "-".join(file_name.split("-")[2:-2]),
            fields.get("full-text") == "1",
            fields.get("years"),
            json.loads(fields.get("source", "null")),
            json.loads(fields.get("selectors", "{}")),
        )

    def as_fields(self) -> dict[str, str]:
        """Return the fields of the warcinfo record."""
        fields = {
            "spider": self.spider,
            "full-text": str(int(self.full_text)),
            "years": self.years,
            "source": self.source and json.dumps(self.source),
            "selectors": self.selectors and json.dumps(self.selectors),
        }
        return {name: str(value) for name, value in fields.items() if value}


@dataclass(frozen=True, slots=True)
class WarcFile:
    """Describes a WARC file and the run that wrote it."""

    path: Path
    size: int
    info: RunInfo


def warc_files(folder: Path) -> list[WarcFile]:
    """Return the folder's WARC files, oldest first."""
    with explaining_read_errors():
        # macOS leaves a `._` file beside each one that it copies to another kind of disk.
        return [
            WarcFile(path, path.stat().st_size, RunInfo.of_fields(warcinfo_of(path), path.name))
            for path in sorted(folder.glob("[!.]*.warc.gz"))
        ]


@contextmanager
def explaining_read_errors() -> Iterator[None]:
    """Turn an error in reading a WARC file into advice."""
    try:
        yield
    except OSError as error:
        raise MoluchError(
            f"Cannot read {error.filename or 'a WARC file'}: {error.strerror or error}. "
            "Check its permissions and the disk, or move it out of the folder."
        ) from error


@dataclass(frozen=True, slots=True)
class Span:
    """Stands for the records of a file that begin at or after `start`, and before `end`."""

    path: Path
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Damage:
    """Marks a range of bytes that holds no whole record."""

    path: Path
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Archived:
    """Holds a response that was read from a WARC file."""

    url: str
    fetched_at: str
    sequence: int
    status: int
    headers: Mapping[str, str]
    body: bytes
    """This is the body as it was received, so it may still be compressed."""
    is_truncated: bool

    def header(self, name: str) -> str:
        return self.headers.get(name.lower(), "")


@dataclass(frozen=True, slots=True)
class _Record:
    fields: Mapping[str, str]
    block: bytes
    is_clipped: bool
    end: int


class SpanReader:
    """Yields the responses in a span. After that, `first`, `next` and `damage` describe what was read.

    `first` is where the span's first record begins, and `next` is where the first record after the span does.

    Unless `is_aligned` says that a record begins at the span's start, the first one is searched for. The
    search may find a WARC file inside a response's body, so the caller must check that `first` equals the
    `next` of the span before.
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
                    record, is_cut_short = _record_at(file, start, self._limit), False
                except EOFError:
                    record, is_cut_short = None, True
                if record:
                    self.next = record.end
                    if response := _response_in(record):
                        yield response
                    continue
                # A damaged stream can run on to the file's end too, over whole records.
                size = file.seek(0, 2)
                self.next = _find_record(file, start + 1, size if is_cut_short else span.end)
                if not (is_cut_short and self.next == size):
                    self.damage.append(Damage(span.path, start, self.next))


def warcinfo_of(path: Path) -> Mapping[str, str]:
    """Return the fields of the file's warcinfo record, if it has one, with their names in lower case."""
    with path.open("rb") as file:
        try:
            record = _record_at(file, 0, HEAD_BYTES)
        except EOFError:
            return {}
    is_info = record and record.fields.get("warc-type") == "warcinfo"
    return _fields(record.block.decode("utf-8", "replace")) if record and is_info else {}


def gzip_member_at(file: BinaryIO, start: int, limit: int) -> tuple[bytearray, int, int] | None:
    """Decompress the gzip member at `start`, or return None if it is damaged or is not WARC.

    The result is its first `limit` bytes, its decompressed size, and the position at which it ends.
    The member's CRC verifies every byte. Raise EOFError if the file ends before the member does.
    """
    stream = zlib.decompressobj(GZIP)
    data, size = bytearray(), 0
    file.seek(start)
    try:
        while not stream.eof:
            if not (block := file.read(_BLOCK)):
                raise EOFError
            part = stream.decompress(block)
            size += len(part)
            data += part[: limit - len(data)]
            if not b"WARC/".startswith(data[:5]):
                return None
    except zlib.error:
        return None
    return data, size, file.tell() - len(stream.unused_data)


def _record_at(file: BinaryIO, start: int, limit: int) -> _Record | None:
    """Return the whole record at `start`, if there is one. Raise EOFError if the file ends inside it."""
    if not (member := gzip_member_at(file, start, limit)):
        return None
    data, size, end = member
    head_end = data.find(b"\r\n\r\n", 0, HEAD_BYTES)
    fields = _fields(data[: max(head_end, 0)].decode("utf-8", "replace"))
    if fields.get("content-length") != str(size - head_end - 8):
        return None
    block = bytes(memoryview(data)[head_end + 4 : size - 4])
    return _Record(fields, block, size > limit, end)


def _find_record(file: BinaryIO, start: int, end: int) -> int:
    """Return the position of the first whole record from `start` on, or `end` if there is none."""
    for position in range(start, end, _BLOCK):
        file.seek(position)
        window = file.read(min(_BLOCK, end - position) + len(GZIP_MAGIC) - 1)
        for match in re.finditer(GZIP_MAGIC, window):
            with suppress(EOFError):
                if _record_at(file, position + match.start(), HEAD_BYTES):
                    return position + match.start()
    return end


def _response_in(record: _Record) -> Archived | None:
    """Return the response or the rendered page that a record holds, or None for any other record."""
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
        page_headers = {"content-type": RENDERED_TYPE, "content-length": str(len(record.block))}
        return Archived(url, fetched_at, sequence, 200, page_headers, record.block, record.is_clipped)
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


def responses_at(path: Path, fetched_at: str, max_body_bytes: int) -> Iterator[Archived]:
    """Yield the responses that were fetched in the given second.

    A file is in the order of time, so a binary search finds them without an index.
    """
    size = path.stat().st_size

    def responses_from(start: int) -> Iterator[Archived]:
        span = Span(path, start, size)
        return iter(SpanReader(span, is_aligned=not start, max_record_bytes=max_body_bytes + HEAD_BYTES))

    first_response = next(responses_from(0), None)
    low, high = 0, size if first_response and first_response.fetched_at < fetched_at else 0
    while high - low > _LINEAR_SEARCH_BYTES:
        middle = (low + high) // 2
        first = next(responses_from(middle), None)
        low, high = (middle, high) if first and first.fetched_at < fetched_at else (low, middle)
    up_to_then = takewhile(lambda each: each.fetched_at <= fetched_at, responses_from(low))
    return (each for each in up_to_then if each.fetched_at == fetched_at)
