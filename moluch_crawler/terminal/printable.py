"""Text from a page, made safe for a terminal."""

import re

from moluch_crawler.values.json_text import json_text

# Control characters, line breaks, and the marks that turn text around.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line of the same length, which cannot steer the terminal."""
    return _STEERING.sub(" ", text)


def printable_json(value: object) -> str:
    """One line of JSON that reads back as `value`, and cannot steer the terminal."""
    return _STEERING.sub(lambda match: f"\\u{ord(match[0]):04x}", json_text(value))
