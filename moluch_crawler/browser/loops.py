"""On Windows, Scrapy's event loop cannot start a process, so scrapy-playwright runs another in a thread."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

_T = TypeVar("_T")


async def on_loop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, _T]) -> _T:
    """The loop may be the caller's own."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
