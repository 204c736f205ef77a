"""The JSON Schema of a record, as its declaration gives it."""

from types import NoneType, UnionType
from typing import Annotated, Any, NotRequired, get_args, get_origin, get_type_hints

from moluch_crawler.record import OAI, Record

_TYPE_NAMES = {str: "string", int: "integer", NoneType: "null"}
_FROM_A_REPOSITORY = {"properties": {"source": {"enum": [OAI, f"{OAI}+web"]}}}


def _schema_of(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is NotRequired:
        return _schema_of(arguments[0])
    if origin is Annotated:
        return _schema_of(arguments[0]) | dict(arguments[1])
    if origin is list:
        return {"type": "array", "items": _schema_of(arguments[0])}
    names = [_TYPE_NAMES[each] for each in (arguments if origin is UnionType else [hint])]
    return {"type": names if names[1:] else names[0]} | ({"minLength": 1} if "string" in names else {})


SCHEMA: dict[str, Any] = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "Article",
    "type": "object",
    "required": ["url", "title", "authors", "source"],
    # A repository vouches that its entry is a work, and an identifier stands in for a missing address.
    "if": _FROM_A_REPOSITORY,
    "else": {"properties": {"url": {"pattern": r"^https?://"}}},
    "anyOf": [
        {"properties": {"authors": {"minItems": 1}}},
        {"required": ["citation"], "properties": {"citation": {"type": "string"}}},
        {"required": ["doi"], "properties": {"doi": {"type": "string"}}},
        _FROM_A_REPOSITORY,
    ],
    "properties": {
        name: _schema_of(hint) for name, hint in get_type_hints(Record, include_extras=True).items()
    },
}
