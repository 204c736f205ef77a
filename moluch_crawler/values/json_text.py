"""Writes records and other values as JSON, in readable UTF-8."""

import json
import re
from collections.abc import Mapping
from typing import Any

# JSON allows these raw, but str.splitlines and JavaScript break a line at them, or UTF-8 cannot hold them.
_UNSAFE_RAW = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


class _Encoder(json.JSONEncoder):
    def default(self, o: Any) -> Any:
        # Stored records hold plain JSON, so reading them needs no Scrapy.
        from scrapy.utils.serialize import ScrapyJSONEncoder

        return as_list(o) if isinstance(o, set | frozenset) else ScrapyJSONEncoder().default(o)


_READABLE = _Encoder(ensure_ascii=False)


def json_line(record: Mapping[str, Any]) -> bytes:
    """Return a record as one line of UTF-8, with its line break."""
    return (json_text(dict(record)) + "\n").encode()


def json_text(value: Any, encoder: json.JSONEncoder = _READABLE) -> str:
    """Return a value as JSON, escaping only the characters that would break a line or the encoding."""
    return _UNSAFE_RAW.sub(lambda match: f"\\u{ord(match[0]):04x}", encoder.encode(value))


def as_read_back(value: Any) -> Any:
    """Return the value as it would be after writing it as JSON and reading it again."""
    return json.loads(_READABLE.encode(value))


def as_list(members: set[Any] | frozenset[Any]) -> list[Any]:
    """Return a set's members in a fixed order, so that a later run does not take them for a change."""
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=repr)
