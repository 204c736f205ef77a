"""Works out the identity that a record claims, from the record alone. This needs no database, so workers can do it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from moluch_crawler.record import NO_PROVENANCE, OAI, Provenance
from moluch_crawler.utils.keys import BY_DOI, url_key
from moluch_crawler.utils.moluch_urls import archive_link
from moluch_crawler.utils.urls import (
    Kind,
    bounded,
    handle_in,
    is_web_url,
    site_of,
)

_OAI_NAMESPACE = re.compile(r"oai:([a-z\d][a-z\d.-]{0,200}):")
_ONE_ARTICLE_TO_A_URL = ("moluch", "journal", "web")
"""Each article with one of these values of `source` has a page of its own."""


@dataclass(frozen=True, slots=True)
class Identity:
    """Holds an article's key, and the other things that decide which stored article it is."""

    key: str
    site: str
    issue: int | None
    position: str
    """This sorts by site, issue and id, so that an export does not depend on the order of the crawl."""
    may_share_url: bool = False
    """This says whether other articles may have the same URL, as those printed on one issue's page do."""
    entry_key: str | None = None
    """This is set for a record that came by OAI-PMH."""
    handle: str | None = None
    """A Handle links an article's page to its OAI-PMH record, which give it at different URLs."""


def identify(record: Mapping[str, Any], provenance: Provenance = NO_PROVENANCE) -> Identity:
    """Return the identity that a record claims. `Articles.identify` then compares it with the stored articles."""
    source = str(record.get("source"))
    if source == "moluch" and (identity := _archive_identity(record["url"])):
        return identity
    handle = handle_in(record["url"] if provenance.entry_key else provenance.claimed_url or "")
    may_share = source not in _ONE_ARTICLE_TO_A_URL
    key = doi_key(record) or url_key(record["url"])
    return identity_with(key, site_of_record(record["url"]), may_share, provenance.entry_key, handle)


def _archive_identity(url: str) -> Identity | None:
    """Identify an article of «Молодой учёный» by its site and id, however its URL is written."""
    link = archive_link(url)
    if not link or link.kind is not Kind.ARTICLE:
        return None
    position = f"{link.site} {link.issue:06} {link.key.rpartition('/')[2]:0>12}"
    return Identity(link.key, link.site, link.issue, position)


def doi_key(record: Mapping[str, Any]) -> str | None:
    return bounded(f"{BY_DOI}{record['doi'].lower()}") if record.get("doi") else None


def identity_with(
    key: str, site: str, may_share_url: bool = False, entry_key: str | None = None, handle: str | None = None
) -> Identity:
    return Identity(key, site, None, bounded(f"{site} {key}"), may_share_url, entry_key, handle)


def site_of_record(url: str) -> str:
    """Return the site of a record's `url`, which may be an OAI identifier."""
    if is_web_url(url):
        return site_of(url)
    namespace = _OAI_NAMESPACE.match(url.lower())
    return namespace[1] if namespace else OAI
