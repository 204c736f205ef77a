"""The source of what a user's own callbacks give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from moluch_crawler.addresses.base import Address
from moluch_crawler.addresses.identity import Identity, with_spare_key
from moluch_crawler.sources.contract import Source


@dataclass(frozen=True)
class OwnSpider(Source):
    name = "spider"
    plan = "moluch_crawler.sources.spider.plan.SpiderPlan"
    reads_pages = False

    def locate(self, url: str) -> Address | None:
        """Its pages are known by their whole requests."""
        return None

    def identify(self, record: Mapping[str, Any]) -> Identity:
        """Its articles may share an address, as those of one issue's page do."""
        return with_spare_key(super().identify(record), record["title"])

    def is_article(self, fields: Mapping[str, Any]) -> bool:
        """Its own dicts may well have a `source` or `authors`, but not the fields that only we fill in."""
        return "author_ids" in fields and "auto_terms" in fields
