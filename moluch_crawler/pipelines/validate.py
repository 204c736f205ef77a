"""Checks each item against article.schema.json."""

from typing import Any

import fastjsonschema
from scrapy.exceptions import DropItem
from scrapy_jsonschema import JsonSchemaValidatePipeline

from moluch_crawler.items import SCHEMA, ArticleItem
from moluch_crawler.pipelines.drops import Rejected

_LONGEST_REASON = 500
_compiled_schema = fastjsonschema.compile(SCHEMA, detailed_exceptions=False)


class ValidatePipeline(JsonSchemaValidatePipeline):  # type: ignore[misc]
    def process_item(self, item: Any) -> Any:
        # The library passes any other class unchecked, such as the dict that a user's pipeline returns.
        article = ArticleItem.of_known_fields(item)
        if type(article) is ArticleItem and _surely_fits(article):
            return item
        try:
            super().process_item(article, spider=None)
        except DropItem as error:
            faults = " ".join(str(error).removeprefix("schema validation failed:").split())
            raise Rejected(f"rejected by the schema: {faults}"[:_LONGEST_REASON]) from error
        return item


def _surely_fits(article: ArticleItem) -> bool:
    """The same schema, compiled: a tenth of the time. The library judges, and words, whatever this doubts."""
    try:
        _compiled_schema(dict(article))
    except fastjsonschema.JsonSchemaException:
        return False
    return True
