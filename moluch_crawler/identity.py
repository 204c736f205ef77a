"""When two records are one article, and where it stands in an export."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Kind, bounded, site_of


@dataclass(frozen=True, slots=True)
class Identity:
    key: str
    site: str
    issue: int | None
    position: str
    """Sorts by site, issue and id, so that an export does not depend on the order of the crawl."""


def identify(record: Mapping[str, Any]) -> Identity:
    url = record["url"]
    address = archive.locate(url) if record["source"] == "moluch" else None
    if address and address.kind is Kind.ARTICLE:
        article_id = address.key.rpartition("/")[2]
        position = f"{address.site} {address.issue:06} {article_id:0>12}"
        return Identity(address.key, address.site, address.issue, position)
    site = site_of(url)
    key = f"doi:{record['doi'].lower()}" if record.get("doi") else address_key(url)
    return Identity(bounded(key), site, None, bounded(f"{site} {key}"))


def address_key(url: str) -> str:
    """The key of an article that has nothing but its address to go by."""
    return bounded(f"url:{site_of(url)}/{url.partition('://')[2].partition('/')[2]}")
