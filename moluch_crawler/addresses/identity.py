"""The keys by which an article may be stored, and where it stands in an export."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from moluch_crawler.addresses.base import bounded, site_of

BY_DOI, BY_ADDRESS = "doi:", "url:"


@dataclass(frozen=True, slots=True)
class Identity:
    key: str
    site: str
    issue: int | None
    position: str
    """Sorts by site, issue and id, so that an export does not depend on the order of the crawl."""
    may_share_address: bool = False
    """Whether other articles may have its address, as those of one issue's page do."""


def by_doi_or_address(record: Mapping[str, Any]) -> Identity:
    return of_key(candidate_keys(record)[0], site_of(record["url"]))


def candidate_keys(record: Mapping[str, Any]) -> list[str]:
    """Best first. A later one serves if another article has taken those before it."""
    address = address_key(record["url"])
    digest = hashlib.sha256(record["title"].encode(errors="replace")).hexdigest()[:16]
    doi = [bounded(f"{BY_DOI}{record['doi'].lower()}")] if record.get("doi") else []
    return [*doi, address, bounded(f"{address} {digest}")]


def of_key(key: str, site: str) -> Identity:
    return Identity(key, site, None, bounded(f"{site} {key}"))


def address_key(url: str) -> str:
    """The key of an article that has nothing but its address to go by."""
    return bounded(f"{BY_ADDRESS}{site_of(url)}/{url.partition('://')[2].partition('/')[2]}")


def key_in_issue(key: str, issue: int | None) -> str:
    """For a site's id that a second issue has too."""
    return f"{key}@{issue}"


def is_site_id(key: str) -> bool:
    """Whether the key is the site's own id for the article, which all of its addresses hold."""
    return not key.startswith((BY_DOI, BY_ADDRESS))
