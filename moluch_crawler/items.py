"""The item that both spiders yield. `article.schema.json` declares its fields."""

import json
import warnings
from importlib.resources import files
from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import NO_CLUES, Clues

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
    def of_known_fields(cls, item: Any) -> "ArticleItem":
        if isinstance(item, cls):
            return item
        return cls({name: value for name, value in ItemAdapter(item).items() if name in cls.fields})


def clues_of(item: object) -> Clues:
    return item._clues if isinstance(item, ArticleItem) else NO_CLUES
