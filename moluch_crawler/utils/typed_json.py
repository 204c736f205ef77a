"""Converts a spider's own values to JSON that reads back as the same values.

A type that JSON lacks is written as `{"$": kind, "value": …}`. Unlike pickle, reading imports nothing.
"""

import math
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import reduce
from typing import Any
from uuid import UUID

from itemadapter import ItemAdapter

MAX_DEPTH = 100

_TAG = "$"
_SCALARS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    # datetime must come before date, which it inherits from.
    datetime: (datetime.isoformat, datetime.fromisoformat),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
    bytes: (lambda data: b64encode(data).decode(), b64decode),
    # These two are only for what JSON or a database cannot hold: NaN, and text with a NUL or a lone surrogate.
    float: (repr, float),
    str: (
        lambda text: text.encode("unicode_escape").decode(),
        lambda text: text.encode().decode("unicode_escape"),
    ),
}
_READERS = {kind.__name__: read for kind, (_, read) in _SCALARS.items()}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class Unstorable(Exception):
    """A value cannot be stored as JSON. The message names the value."""


def pack(value: Any, name: str, level: int = 0) -> Any:
    """Convert a value to plain JSON data, or raise Unstorable. `name`, such as `meta`, is for the message."""
    if level > MAX_DEPTH:
        raise Unstorable(f"{name[:80]}… holds itself, or is nested over {MAX_DEPTH} deep")
    if _is_plain(value):
        return value
    if isinstance(value, Enum):
        return _tagged("enum", value.name) | {"class": path_of(type(value))}
    for kind, (write, _) in _SCALARS.items():
        if isinstance(value, kind):
            return _tagged(kind.__name__, write(value))
    if isinstance(value, list | tuple | set | frozenset):
        members = [pack(each, f"{name}[{at}]", level + 1) for at, each in enumerate(value)]
        if isinstance(value, list):
            return members
        if isinstance(value, tuple):
            return _tagged("tuple", members) | _class_unless(tuple, value)
        return _tagged("set" if isinstance(value, set) else "frozenset", sorted(members, key=repr))
    if not ItemAdapter.is_item(value):
        raise Unstorable(f"{name} is of the type {type(value).__name__}, which cannot be stored as JSON")
    fields = {key: pack(each, f"{name}[{key!r}]", level + 1) for key, each in ItemAdapter(value).items()}
    if (
        type(value) is dict
        and _TAG not in fields
        and all(type(key) is str and _is_plain(key) for key in fields)
    ):
        return fields
    pairs = [[pack(key, f"a key of {name}", level + 1), each] for key, each in fields.items()]
    return _tagged("item", pairs) | _class_unless(dict, value)


def unpack(data: Any) -> Any:
    """Convert packed data back. An item whose class this process has not loaded comes back as a dict."""
    if isinstance(data, list):
        return list(map(unpack, data))
    if not isinstance(data, dict):
        return data
    if _TAG not in data:
        return {key: unpack(each) for key, each in data.items()}
    kind, value, own_class = data[_TAG], unpack(data["value"]), loaded_class(data.get("class", ""))
    if kind == "item":
        return _item(own_class, dict(value))
    if kind == "enum":
        return own_class.__members__.get(value, value) if own_class and issubclass(own_class, Enum) else value
    if kind == "tuple" and own_class and len(getattr(own_class, "_fields", ())) == len(value):
        return own_class._make(value)
    return (_COLLECTIONS.get(kind) or _READERS[kind])(value)


def path_of(own_class: type) -> str:
    """Return the name by which `loaded_class` finds the class."""
    return f"{own_class.__module__}:{own_class.__qualname__}"


def loaded_class(path: str) -> Any:
    """Return the class at this path, or None unless its module has been imported already."""
    module, _, name = path.partition(":")
    found = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), sys.modules.get(module))
    return found if isinstance(found, type) else None


def _is_plain(value: Any) -> bool:
    if isinstance(value, Enum):
        return False
    if isinstance(value, str):
        return value.isprintable() or not any(each == "\0" or "\ud800" <= each <= "\udfff" for each in value)
    return value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _tagged(kind: str, value: Any) -> dict[str, Any]:
    return {_TAG: kind, "value": value}


def _class_unless(usual: type, value: Any) -> dict[str, str]:
    return {} if type(value) is usual else {"class": path_of(type(value))}


def _item(own_class: Any, fields: dict[Any, Any]) -> Any:
    """Rebuild an item of the class, or return its fields as a dict if that fails."""
    if own_class and ItemAdapter.is_item_class(own_class):
        # The class may have changed since, or have a constructor of its own.
        with suppress(TypeError, KeyError, ValueError):
            item = own_class(fields) if issubclass(own_class, Mapping) else own_class(**fields)
            # A `__post_init__` must not work on its own result.
            with suppress(AttributeError):
                ItemAdapter(item).update(fields)
            return item
    return fields
