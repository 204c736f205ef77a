"""The keys by which an article may be stored, and where it stands in an export."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from moluch_crawler.addresses.base import bounded, site_of
from moluch_crawler.record import OAI

BY_DOI, BY_ADDRESS = "doi:", "url:"
_OF_ENTRY = "entry:"
_OAI_NAMESPACE = re.compile(r"oai:([a-z\d][a-z\d.-]{0,200}):")


@dataclass(frozen=True, slots=True)
class Identity:
    key: str
    site: str
    issue: int | None
    position: str
    """Sorts by site, issue and id, so that an export does not depend on the order of the crawl."""
    may_share_address: bool = False
    """Whether other articles may have its address, as those of one issue's page do."""
    entry_key: str | None = None
    """Of a record that came by OAI-PMH."""
    handle: str | None = None
    """Its page and its repository's entry give it at different addresses."""


def by_doi_or_address(record: Mapping[str, Any]) -> Identity:
    return of_key(candidate_keys(record)[0], _site(record["url"]))


def candidate_keys(record: Mapping[str, Any], entry: str | None = None) -> list[str]:
    """Best first. A later one serves if another article has taken those before it."""
    address = address_key(record["url"])
    doi = [bounded(f"{BY_DOI}{record['doi'].lower()}")] if record.get("doi") else []
    marks = filter(None, [record["title"], entry])
    return [*doi, address, *(bounded(f"{address} {digest(mark)}") for mark in marks)]


def of_key(key: str, site: str) -> Identity:
    return Identity(key, site, None, bounded(f"{site} {key}"))


def address_key(url: str) -> str:
    """The key of an article that has nothing but its address to go by."""
    if not is_web_address(url):
        return bounded(f"{BY_ADDRESS}{url}")
    return bounded(f"{BY_ADDRESS}{site_of(url)}/{url.partition('://')[2].partition('/')[2]}")


def key_in_issue(key: str, issue: int | None) -> str:
    """For a site's id that a second issue has too."""
    return f"{key}@{issue}"


def entry_key(endpoint: str, identifier: str) -> str:
    """The repository, a space and the identifier. Alone that is not unique: many keep their software's default."""
    return bounded(f"{_OF_ENTRY}{digest(address_key(endpoint))} {identifier}")


def is_entry_key(key: str | None) -> bool:
    return key is not None and key.startswith(_OF_ENTRY)


def is_web_address(url: str) -> bool:
    """A record's `url` may instead be the identifier of a repository's entry."""
    return url[:8].lower().startswith(("http://", "https://"))


def is_site_id(key: str) -> bool:
    """Whether the key is the site's own id for the article, which all of its addresses hold."""
    return not key.startswith((BY_DOI, BY_ADDRESS))


def _site(url: str) -> str:
    if is_web_address(url):
        return site_of(url)
    namespace = _OAI_NAMESPACE.match(url.lower())
    return namespace[1] if namespace else OAI


def digest(text: str, length: int = 16) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
