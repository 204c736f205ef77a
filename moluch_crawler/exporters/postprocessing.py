"""Chains Scrapy's post-processing plugins. Its own manager closes only the first, which cuts the file short."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from io import IOBase
from typing import IO, Any


@contextmanager
def postprocessed(file: IO[bytes], plugins: Sequence[Any], options: Mapping[str, Any]) -> Iterator[IOBase]:
    """What is written passes through `plugins`, if any, in their order. `file` stays open."""
    with ExitStack() as stack:
        outlet = _Outlet(file)
        for plugin in reversed(plugins):
            outlet = _Outlet(stack.enter_context(closing(plugin(outlet, options))))
        yield outlet


class _Outlet(IOBase):
    """Looks like a new file that can only be written. Closing it leaves its target open."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._written = 0

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:
        self._target.write(data)
        self._written += len(data)
        return len(data)

    def tell(self) -> int:
        return self._written
