"""What is left of a text to compare, without what editors and templates vary."""

import re
from collections.abc import Callable, Iterable

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def fold(text: str) -> str:
    """Case and ё."""
    return text.casefold().replace("ё", "е")


def letters(text: str) -> str:
    """Spaces and punctuation too."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))


def each_once(texts: Iterable[str], key: Callable[[str], str] = letters) -> list[str]:
    """The first spelling of each."""
    kept: dict[str, str] = {}
    for text in texts:
        kept.setdefault(key(text), text)
    return list(kept.values())
