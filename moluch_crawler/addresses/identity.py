"""When two records are one article, and where it stands in an export."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
    spare: "Identity | None" = None
    """Its own, if an article of another title has the key."""


def by_doi_or_address(record: Mapping[str, Any]) -> Identity:
    key = f"{BY_DOI}{record['doi'].lower()}" if record.get("doi") else address_key(record["url"])
    return _of_key(key, site_of(record["url"]))


def with_spare_key(identity: Identity, title: str) -> Identity:
    digest = hashlib.sha256(title.encode(errors="replace")).hexdigest()[:16]
    return replace(identity, spare=_of_key(f"{identity.key} {digest}", identity.site))


def address_key(url: str) -> str:
    """The key of an article that has nothing but its address to go by."""
    return bounded(f"{BY_ADDRESS}{site_of(url)}/{url.partition('://')[2].partition('/')[2]}")


def is_site_id(key: str) -> bool:
    """Whether the key is the site's own id for the article, which all of its addresses hold."""
    return not key.startswith((BY_DOI, BY_ADDRESS))


def _of_key(key: str, site: str) -> Identity:
    return Identity(bounded(key), site, None, bounded(f"{site} {key}"))
