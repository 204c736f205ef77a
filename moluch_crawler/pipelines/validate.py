"""Checks each item that is an article against the record's schema."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy_jsonschema import JsonSchemaValidatePipeline

from moluch_crawler.harvest.spiders import source_of_spider
from moluch_crawler.items import ArticleItem, fields_of
from moluch_crawler.pipelines.articles import is_article
from moluch_crawler.pipelines.drops import Rejected
from moluch_crawler.record import LIST_FIELDS
from moluch_crawler.sources.contract import Source
from moluch_crawler.values.json_text import as_list

_LONGEST_REASON = 500


class ValidatePipeline(JsonSchemaValidatePipeline):  # type: ignore[misc]
    _source: Source

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline: Self = super().from_crawler(crawler)
        pipeline._source = source_of_spider(crawler.spider)
        return pipeline

    def process_item(self, item: Any) -> Any:
        if not is_article(item, self._source):
            return item
        fields = fields_of(item)
        for name in LIST_FIELDS:
            if isinstance(value := fields.get(name), set | frozenset | tuple):
                ItemAdapter(item)[name] = list(value) if isinstance(value, tuple) else as_list(value)
        # The library passes any other class unchecked, such as the dict that a user's pipeline returns.
        article = ArticleItem.of_known_fields(item)
        try:
            super().process_item(article, spider=None)
        except DropItem as error:
            faults = " ".join(str(error).removeprefix("schema validation failed:").split())
            raise Rejected(f"rejected by the schema: {faults}"[:_LONGEST_REASON]) from error
        return item
