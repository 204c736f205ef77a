"""Checks each item against article.schema.json."""

from typing import Any

from scrapy.exceptions import DropItem
from scrapy_jsonschema import JsonSchemaValidatePipeline

from moluch_crawler.items import ArticleItem
from moluch_crawler.pipelines.drops import Rejected

_LONGEST_REASON = 500


class ValidatePipeline(JsonSchemaValidatePipeline):  # type: ignore[misc]
    def process_item(self, item: Any) -> Any:
        try:
            # The library passes any other class unchecked, such as the dict that a user's pipeline returns.
            super().process_item(ArticleItem.of_known_fields(item), spider=None)
        except DropItem as error:
            faults = " ".join(str(error).removeprefix("schema validation failed:").split())
            raise Rejected(f"rejected by the schema: {faults}"[:_LONGEST_REASON]) from error
        return item
