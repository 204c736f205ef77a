"""A page's place in a crawl, whichever way its address is spelt."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

_ALIASES = {"articles.moluch.ru": "moluch.ru"}
"""Beside `www.`, which any site may have."""
_LONGEST_KEY = 2_000
# PostgreSQL's index entry of 2,704 bytes, less its header.
_MOST_KEY_BYTES = 2_692
_PLAIN_PATH = re.compile(r"(?:/[\w-]+)+/?")
_PLAIN_ORIGIN = re.compile(r"https?://[a-z0-9.:-]+(?=/)")


class Kind(StrEnum):
    INDEX = "index"
    ISSUE = "issue"
    ARTICLE = "article"
    SITEMAP = "sitemap"
    PAGE = "page"
    """Any page of a `web` crawl, where the address does not tell."""
    REQUEST = "request"
    """One that a spider's own callback reads."""


@dataclass(slots=True)
class Address:
    url: str
    """What to request."""
    key: str
    """Equal for all spellings of one page."""
    site: str
    kind: Kind
    issue: int | None = None
    listing: str | None = None
    """Where issues have no running numbers: the key of the listing that it is, or stands on."""

    def __post_init__(self) -> None:
        if len(self.key) > _LONGEST_KEY:
            self.key = bounded(self.key)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A worker process sends dozens for each page, and slots are slow to pickle."""
        return Address, (self.url, self.key, self.site, self.kind, self.issue, self.listing)


def bounded(key: str) -> str:
    """Short enough for PostgreSQL to index. The limit in characters comes first, as stored keys were cut by it."""
    if len(key) > _LONGEST_KEY:
        key = _cut(key, _LONGEST_KEY)
    if len(key.encode(errors="replace")) > _MOST_KEY_BYTES:
        key = _cut(key, _MOST_KEY_BYTES // 4)
    return key


def _cut(key: str, characters: int) -> str:
    digest = hashlib.sha1(key.encode(), usedforsecurity=False).hexdigest()
    return f"{key[: characters - len(digest) - 1]} {digest}"


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def resolved(base: str, href: str) -> str:
    """`urljoin`, which takes five times as long over the commonest link, a plain path."""
    if _PLAIN_PATH.fullmatch(href) and (origin := _PLAIN_ORIGIN.match(base)):
        return origin[0] + href
    return urljoin(base, href)


def site_of(url: str) -> str:
    """The host without its aliases, and with its port unless that is the usual one."""
    return site_of_netloc(urlsplit(url).netloc)


@lru_cache(maxsize=1024)
def site_of_netloc(netloc: str) -> str:
    parts = urlsplit(f"//{netloc}")
    host = (parts.hostname or "").rstrip(".")
    host = host.removeprefix("www.") if host.count(".") > 1 else host
    host = _ALIASES.get(host, host)
    if ":" in host:
        host = f"[{host}]"
    return host if parts.port in (None, 80, 443) else f"{host}:{parts.port}"
