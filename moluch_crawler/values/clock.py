"""Time as the collection writes it."""

import time
from datetime import UTC, datetime

_last_tick = 0


def utc_now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def tick(reserve: int = 1) -> int:
    """Microseconds since 1970, strictly rising in this process: the last of `reserve` fresh values."""
    global _last_tick
    _last_tick = max(_last_tick, time.time_ns() // 1000) + reserve
    return _last_tick
