"""Runs crawls one after another in this process. Twisted's reactor cannot be started twice, so it stays up."""

import asyncio
import atexit
from collections.abc import Coroutine
from functools import cache, partial
from threading import Thread
from typing import Any, TypeVar

from scrapy.utils.reactor import install_reactor

_T = TypeVar("_T")


def run_with_reactor(work: Coroutine[Any, Any, _T]) -> _T:
    """As `asyncio.run`, for work that uses an `AsyncCrawlerRunner`."""
    runner = _runner()
    asyncio.set_event_loop(runner.get_loop())
    return runner.run(work)


@cache
def _runner() -> asyncio.Runner:
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    atexit.register(runner.close)
    asyncio.set_event_loop(runner.get_loop())
    install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
    from twisted.internet import reactor

    # Nothing stops the reactor, so its threads, which look names up, must not keep the process alive.
    reactor.getThreadPool().threadFactory = partial(Thread, daemon=True)
    reactor.startRunning(installSignalHandlers=False)
    return runner
