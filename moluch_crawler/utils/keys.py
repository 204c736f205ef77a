"""The forms of the keys under which articles are stored. `store/identity.py` chooses among them."""

import hashlib

from moluch_crawler.utils.urls import bounded, is_web_address, site_of

BY_DOI, BY_ADDRESS = "doi:", "url:"

_OF_ENTRY = "entry:"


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


def is_site_id(key: str) -> bool:
    """Whether the key is the site's own id for the article, which all of its addresses hold."""
    return not key.startswith((BY_DOI, BY_ADDRESS))


def digest(text: str, length: int = 16) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
