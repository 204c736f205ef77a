"""The time as the collection writes it, and the counter that orders what the collection stores."""

import time
from datetime import UTC, datetime, timedelta

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_last_tick = 0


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
    return _EPOCH + ticks * _MICROSECOND
