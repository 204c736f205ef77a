"""Time as the collection writes it."""

import time

_last_tick = 0


def utc_now() -> str:
    return utc_at(time.time())


def utc_at(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def tick(reserve: int = 1) -> int:
    """Microseconds since 1970, strictly rising in this process: the last of `reserve` fresh values."""
    global _last_tick
    _last_tick = max(_last_tick, time.time_ns() // 1000) + reserve
    return _last_tick
