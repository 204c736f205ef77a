"""OpenCorpora's dictionary of Russian, loaded at its first use."""

from functools import cache
from typing import Any


@cache
def dictionary() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()
