"""The item that both spiders yield. `article.schema.json` declares its fields."""

import json
import warnings
from functools import lru_cache
from importlib.resources import files
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Field

from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import NO_CLUES, Clues, Record

with warnings.catch_warnings():
    # It imports names that jsonschema has deprecated.
    warnings.simplefilter("ignore", DeprecationWarning)
    from scrapy_jsonschema import JsonSchemaItem

SCHEMA: dict[str, Any] = json.loads(
    files("moluch_crawler").joinpath("article.schema.json").read_text("utf-8")
)


class ArticleItem(JsonSchemaItem):  # type: ignore[misc]
    jsonschema = SCHEMA
    _clues = NO_CLUES

    @classmethod
    def of(cls, extraction: Extraction, fetched_at: str) -> "ArticleItem":
        item = cls(extraction.record, fetched_at=fetched_at)
        item._clues = extraction.clues
        return item

    @classmethod
    def of_stored(cls, record: Record) -> "ArticleItem":
        """With the fields that a user's pipeline added."""
        added = tuple(name for name in record if name not in cls.fields)
        return (_declaring(added) if added else cls)(record)

    @classmethod
    def of_known_fields(cls, item: Any) -> "ArticleItem":
        if isinstance(item, cls):
            return item
        return cls({name: value for name, value in ItemAdapter(item).items() if name in cls.fields})


@lru_cache(maxsize=256)
def _declaring(added: tuple[str, ...]) -> type[ArticleItem]:
    """Scrapy's exporters ask an item's class for its fields."""
    fields = ArticleItem.fields | {name: Field() for name in added}
    return type(ArticleItem.__name__, (ArticleItem,), {"jsonschema": SCHEMA, "fields": fields})


def clues_of(item: object) -> Clues:
    return item._clues if isinstance(item, ArticleItem) else NO_CLUES
