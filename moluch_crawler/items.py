"""The item that both spiders yield. `article.schema.json` declares its fields."""

import json
import warnings
from importlib.resources import files
from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.extraction.result import Extraction

with warnings.catch_warnings():
    # It imports names that jsonschema has deprecated.
    warnings.simplefilter("ignore", DeprecationWarning)
    from scrapy_jsonschema import JsonSchemaItem

SCHEMA: dict[str, Any] = json.loads(
    files("moluch_crawler").joinpath("article.schema.json").read_text("utf-8")
)


class ArticleItem(JsonSchemaItem):  # type: ignore[misc]
    jsonschema = SCHEMA
    _disagreements: tuple[str, ...] = ()

    @classmethod
    def of(cls, extraction: Extraction, fetched_at: str) -> "ArticleItem":
        item = cls(extraction.record, fetched_at=fetched_at)
        item._disagreements = extraction.disagreements
        return item

    @classmethod
    def of_known_fields(cls, item: Any) -> "ArticleItem":
        if isinstance(item, cls):
            return item
        return cls({name: value for name, value in ItemAdapter(item).items() if name in cls.fields})


def disagreements_of(item: object) -> tuple[str, ...]:
    """The fields that the page's citation line contradicts: evidence for the drift alarm, and no field."""
    return item._disagreements if isinstance(item, ArticleItem) else ()
