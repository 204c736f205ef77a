"""Handles times, the counter that orders what is stored, JSON lines, and ranges of numbers."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from moluch_crawler.errors import WrongUsage

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_last_tick = 0

# JSON allows these raw, but str.splitlines and JavaScript break a line at them, or UTF-8 cannot hold them.
_UNSAFE_RAW = re.compile("[\x85\u2028\u2029\ud800-\udfff]")

_PART = re.compile(r"([0-9]{1,9})(?:\s*(?:[-‐‑–—−]|\.\.)\s*([0-9]{1,9}))?")


def utc_now() -> str:
    """Return the current time in the form that the collection stores."""
    return utc_at(time.time())


def utc_at(seconds: float) -> str:
    """Return a Unix time in the form that the collection stores, which is ISO 8601 in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def tick(reserve: int = 1) -> int:
    """Advance the counter by at least `reserve`, and return it.

    It follows the clock, in microseconds since 1970, but counts on by itself when the clock steps back.
    """
    global _last_tick
    _last_tick = max(_last_tick, time.time_ns() // 1000) + reserve
    return _last_tick


def resume_after(earlier_tick: int) -> None:
    """Make every later tick greater than one that another process stored."""
    global _last_tick
    _last_tick = max(_last_tick, earlier_tick)


def tick_at(moment: str | None) -> int:
    """Return the tick of a time in ISO 8601, or 0 if it is no valid time."""
    try:
        return (datetime.fromisoformat(moment or "") - _EPOCH) // _MICROSECOND
    except (ValueError, TypeError):
        return 0


def time_of(ticks: int) -> datetime:
    """Return the time that a tick stands for."""
    return _EPOCH + ticks * _MICROSECOND


class _Encoder(json.JSONEncoder):
    def default(self, o: Any) -> Any:
        # Stored records hold plain JSON, so reading them needs no Scrapy.
        from scrapy.utils.serialize import ScrapyJSONEncoder

        return as_list(o) if isinstance(o, set | frozenset) else ScrapyJSONEncoder().default(o)


_READABLE = _Encoder(ensure_ascii=False)


def json_line(record: Mapping[str, Any]) -> bytes:
    """Return a record as one line of UTF-8, with its line break."""
    return (json_text(dict(record)) + "\n").encode()


def json_text(value: Any, encoder: json.JSONEncoder = _READABLE) -> str:
    """Return a value as JSON, escaping only the characters that would break a line or the encoding."""
    return _UNSAFE_RAW.sub(lambda match: f"\\u{ord(match[0]):04x}", encoder.encode(value))


def as_read_back(value: Any) -> Any:
    """Return the value as it would be after writing it as JSON and reading it again."""
    return json.loads(_READABLE.encode(value))


def as_list(members: set[Any] | frozenset[Any]) -> list[Any]:
    """Return a set's members in a fixed order, so that a later run does not take them for a change."""
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=repr)


@dataclass(frozen=True, slots=True)
class Ranges:
    """Holds a set of whole numbers as ranges."""

    spans: tuple[tuple[int, int], ...]
    """Each span is a first and a last number, and the spans are sorted."""

    @classmethod
    def of_years(cls, text: str | int) -> Self:
        """Parse years such as "2012,2016-2019", or raise WrongUsage."""
        return cls._parse("years", str(text), 1000, 2999, "2018, 2016-2019 or 2012,2016-2019")

    @classmethod
    def of_issues(cls, text: str | int) -> Self:
        """Parse issue numbers such as "132,230-240", or raise WrongUsage."""
        return cls._parse("issues", str(text), 1, 999_999, "237, 230-240 or 132,237")

    @classmethod
    def _parse(cls, name: str, text: str, lowest: int, highest: int, forms: str) -> Self:
        error = WrongUsage(f"{name}={text!r} cannot be read. Write it as {forms}, with the lower end first.")
        spans = []
        for part in filter(None, map(str.strip, re.split("[,;]", text.strip("\"' ")))):
            match = _PART.fullmatch(part)
            if not match:
                raise error
            first, last = int(match[1]), int(match[2] or match[1])
            if not lowest <= first <= last <= highest:
                raise error
            spans.append((first, last))
        if not spans:
            raise error
        return cls(tuple(sorted(spans)))

    def __contains__(self, number: int) -> bool:
        return self.overlaps(number, number)

    def __iter__(self) -> Iterator[int]:
        for first, last in self.spans:
            yield from range(first, last + 1)

    def __str__(self) -> str:
        return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in self.spans)

    def overlaps(self, low: int, high: int) -> bool:
        """Return whether any number from `low` to `high` is in the set."""
        return any(first <= high and low <= last for first, last in self.spans)
