"""The source of what a user's own callbacks give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from moluch_crawler.addresses.base import Address
from moluch_crawler.addresses.identity import Identity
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
        return replace(super().identify(record), may_share_address=True)

    def is_article(self, fields: Mapping[str, Any]) -> bool:
        """Its own dicts may well have a `source` or `authors`, but not the fields that only we fill in."""
        return "author_ids" in fields and "auto_terms" in fields
