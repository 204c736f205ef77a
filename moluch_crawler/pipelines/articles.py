"""Which items are articles. Any other passes our pipelines by, and is kept with its page."""

from typing import Any

from itemadapter import ItemAdapter

from moluch_crawler.items import ArticleItem
from moluch_crawler.sources.contract import Source


def is_article(item: Any, source: Source) -> bool:
    return isinstance(item, ArticleItem) or (
        ItemAdapter.is_item(item) and source.is_article(ItemAdapter(item))
    )
