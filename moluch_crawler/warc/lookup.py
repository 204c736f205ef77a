"""Finds the responses of one second in a WARC file. A file is in the order of time, so it needs no index."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from moluch_crawler.warc.reader import HEAD_BYTES, Archived, Span, SpanReader

_READ_THROUGH_BYTES = 2**16


def responses_at(path: Path, fetched_at: str, max_body_bytes: int) -> Iterator[Archived]:
    size = path.stat().st_size

    def responses_from(start: int) -> Iterator[Archived]:
        span = Span(path, start, size)
        return iter(SpanReader(span, is_aligned=not start, max_record_bytes=max_body_bytes + HEAD_BYTES))

    opening = next(responses_from(0), None)
    low, high = 0, size if opening and opening.fetched_at < fetched_at else 0
    while high - low > _READ_THROUGH_BYTES:
        middle = (low + high) // 2
        first = next(responses_from(middle), None)
        low, high = (middle, high) if first and first.fetched_at < fetched_at else (low, middle)
    until_then = takewhile(lambda each: each.fetched_at <= fetched_at, responses_from(low))
    return (each for each in until_then if each.fetched_at == fetched_at)
