"""What is left of a text to compare, without what editors and templates vary."""

import re

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def fold(text: str) -> str:
    """Case and ё."""
    return text.casefold().replace("ё", "е")


def letters(text: str) -> str:
    """Spaces and punctuation too."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))
