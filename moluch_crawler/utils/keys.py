"""Builds the keys under which articles are stored. `store/identity.py` chooses among them."""

import hashlib
from functools import lru_cache

from moluch_crawler.utils.urls import bounded, is_web_url, site_of

BY_DOI, BY_URL = "doi:", "url:"

_BY_ENTRY = "entry:"


def url_key(url: str) -> str:
    """Return the key of an article that only its URL identifies. The scheme and "www." are ignored."""
    if not is_web_url(url):
        return bounded(f"{BY_URL}{url}")
    return bounded(f"{BY_URL}{site_of(url)}/{url.partition('://')[2].partition('/')[2]}")


def key_in_issue(key: str, issue: int | None) -> str:
    """Return the key of an article whose id the site has already used in another issue."""
    return f"{key}@{issue}"


def entry_key(endpoint: str, identifier: str) -> str:
    """Return the key of an OAI-PMH record: a digest of its endpoint, a space and its identifier.

    The identifier alone is not unique, because many repositories keep their software's default prefix.
    """
    return bounded(f"{_entry_prefix(endpoint)} {identifier}")


@lru_cache(maxsize=64)
def _entry_prefix(endpoint: str) -> str:
    return f"{_BY_ENTRY}{digest(url_key(endpoint))}"


def is_entry_key(key: str | None) -> bool:
    return key is not None and key.startswith(_BY_ENTRY)


def is_site_id(key: str) -> bool:
    """Return whether the key is the site's own id for the article, which all of its URLs contain."""
    return not key.startswith((BY_DOI, BY_URL))


def digest(text: str, length: int = 16) -> str:
    """Return a short hash of the text that is the same in every process and release."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
