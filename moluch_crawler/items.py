"""Defines `ArticleItem`, and reads what an item carries beside its fields. `record.py` declares the fields."""

import warnings
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple, Self

from itemadapter import ItemAdapter
from scrapy import Field

from moluch_crawler.record import (
    ALL_FIELDS,
    FIELDS,
    LATER_FIELDS,
    LIST_FIELDS,
    NO_PROVENANCE,
    SCHEMA,
    Provenance,
    Record,
    RecordValidator,
    blank,
)

with warnings.catch_warnings():
    # It imports names that jsonschema has deprecated.
    warnings.simplefilter("ignore", DeprecationWarning)
    from scrapy_jsonschema import JsonSchemaItem


class StoredAs(NamedTuple):
    """Says under which key an article was stored, and whether it was new."""

    key: str
    is_new: bool
    line: bytes
    """This is the record's line in articles.jsonl."""


class ArticleItem(JsonSchemaItem):  # type: ignore[misc]
    """Holds one article on its way from a callback through the pipelines.

    `item["shelf"] = "A"` adds a field. The constructor accepts only the record's fields as keywords, so that a
    misspelt one is caught.
    """

    jsonschema = SCHEMA
    _provenance = NO_PROVENANCE
    _as_read: Mapping[str, Any] = {}
    _stored_as: StoredAs | None = None

    def __init__(self, *mapping: Any, **fields: Any) -> None:
        if unknown := fields and fields.keys() - self.fields.keys():
            raise KeyError(f"an article has no field {min(unknown)!r}; to add one, set item[name] = value")
        super().__init__(*mapping, **fields)

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self.fields:
            self.__class__ = _declaring(type(self), name)  # type: ignore[arg-type]
        super().__setitem__(name, value)

    @classmethod
    def of(cls, record: Record, provenance: Provenance, fetched_at: str) -> Self:
        """Make an item from an extracted record, and keep a copy to tell later what a user's code has changed."""
        item = cls()
        item._values.update(record, fetched_at=fetched_at)
        item._provenance = provenance
        item._as_read = item._values | {
            name: copy(item._values[name]) for name in LIST_FIELDS if name in record
        }
        return item

    @classmethod
    def to_validate(cls, item: Any) -> "ArticleItem":
        """Return a copy without the user's own fields, to which the schema does not apply."""
        kind = type(item) if isinstance(item, cls) and item.jsonschema is not SCHEMA else _ItemToValidate
        copied = kind()
        copied._values.update(fields_of(item))
        for name in {*(copied._values.keys() - kind.fields.keys()), *_own_fields(item)}:
            del copied._values[name]
        return copied

    def fill_in(self, source: str, fetched_at: str) -> None:
        """Give a default value to each field that a user's callback left unset or blank."""
        if self._as_read:
            return
        authors = self.get("authors")
        usual = {
            "author_ids": [None] * len(authors) if isinstance(authors, list | tuple | set) else [],
            "source": source,
            "fetched_at": fetched_at,
        }
        for name in FIELDS:
            if self.get(name) in (None, ""):
                self[name] = usual.get(name, blank(name))
        if self.get("text") and self.get("references") is None:
            self["references"] = []


class _ItemToValidate(ArticleItem):
    """Gives scrapy-jsonschema's pipeline the compiled schema. `ArticleItem` keeps the library's whole validator."""

    jsonschema = SCHEMA


_ItemToValidate.validator = RecordValidator()


def fields_of(item: Any) -> Mapping[str, Any]:
    """Return an item's fields for reading. This avoids `ItemAdapter` where it can, which is ten times slower."""
    return item._values if isinstance(item, ArticleItem) else ItemAdapter(item)


@lru_cache(maxsize=1024)
def _declaring(base: type[ArticleItem], name: str) -> type[ArticleItem]:
    """Return a subclass with one more field, because Scrapy's exporters ask an item's class for its fields."""
    namespace = {"jsonschema": base.jsonschema, "fields": base.fields | {name: Field()}}
    return type(base.__name__, (base,), namespace | {"__module__": base.__module__})


def provenance_of(item: object) -> Provenance:
    """Return the item's provenance, which is empty for an item that a user's callback built."""
    provenance = item._provenance if isinstance(item, ArticleItem) else NO_PROVENANCE
    return provenance._replace(own_fields=_own_fields(item))


def as_read(item: object) -> Mapping[str, Any]:
    """Return the record as extraction gave it. It is empty for an item that a user's callback built."""
    return item._as_read if isinstance(item, ArticleItem) else {}


def edited_fields(record: Mapping[str, Any], original: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the fields in which `record` differs from `original`, which comes from `as_read`."""
    names = ALL_FIELDS if original and record != original else ()
    return tuple(name for name in names if (record.get(name) or None) != (original.get(name) or None))


def _own_fields(item: Any) -> tuple[str, ...]:
    """Return the `LATER_FIELDS` that a user's code has set. In an item that it built, that is every filled one."""
    fields, original = fields_of(item), as_read(item)
    return tuple(
        name
        for name in (LATER_FIELDS if fields != original else ())
        if name in fields and fields[name] != original.get(name) and fields[name] != blank(name)
    )


def marked_as_stored(item: Any, stored: StoredAs) -> ArticleItem:
    """Return the article as an ArticleItem that knows its key, so that nothing needs to identify it again."""
    article = item if isinstance(item, ArticleItem) else ArticleItem(fields_of(item))
    article._stored_as = stored
    return article


def stored_as(item: object) -> StoredAs | None:
    """Return how the article was stored, or None if a user's pipeline has copied the item since."""
    return item._stored_as if isinstance(item, ArticleItem) else None
