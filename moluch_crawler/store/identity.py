"""Decides which stored article a record is, gives a new one its key, and joins the versions of one article.

A DOI alone does not identify an article: articles may all give their issue's DOI, and an article may change its
own. One article may come both as an OAI-PMH record and from its own page, and then neither erases the other.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from typing import Any, cast

from sqlalchemy import bindparam, select, union_all

from moluch_crawler.extraction.names import same_person
from moluch_crawler.record import OAI, Record
from moluch_crawler.store.claims import Identity, doi_key, identity_with, site_of_record
from moluch_crawler.store.connection import packed, select_among
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import HAS_DOI, articles
from moluch_crawler.utils.keys import digest, is_entry_key, is_site_id, key_in_issue, url_key
from moluch_crawler.utils.text import ascii_words, letters
from moluch_crawler.utils.urls import (
    bounded,
    handle_in,
    handle_url,
    is_web_url,
    origin_of,
    with_any_scheme_and_www,
)

_FROM_PAGE, _FROM_BOTH = "web", "oai+web"
_BETTER_ON_PAGES = (
    "section",
    "supervisors",
    "affiliations",
    "udc",
    "citation",
    "pdf_url",
    "text",
    "references",
)

_MIN_NAME_SIMILARITY = 0.8
_SHORTEST_SURNAME = 3
_LAST_LATIN_LETTER = "\u024f"
_MAX_CANDIDATES = 2_000
"""At most this many articles with one DOI or URL are compared with a record."""
_COMPARED_FIELDS = ("title", "authors", "doi", "pages", "year", "volume", "number", "published", "abstract")
_OF_ID = select(*articles.c["key", "issue_number", "title"]).where(
    (articles.c.key == bindparam("key")) | (articles.c.key == bindparam("second"))
)
_ARCHIVE_PLACE = re.compile(r"/archive/([0-9]{1,12})/([0-9]{1,12})(?=$|[/?#])")


def resolve_identity(database: Database, identity: Identity, record: Mapping[str, Any]) -> Identity:
    """Return the identity of the stored article that the record is, or else the best one that is free."""
    if is_site_id(identity.key):
        return _resolve_site_id(database, identity, record["title"])
    entry = identity.entry_key
    is_of_spider = identity.may_share_url and not entry
    suffix = ascii([record.get(name) for name in ("title", "authors", "pages")]) if is_of_spider else entry
    keys = _candidate_keys(record, suffix)
    rows = _candidates(database, identity, record, keys)
    if same := next(_same_works(rows, identity, record, keys), None):
        key = same.key
    else:
        taken = {row.key for row in rows}
        key = next((key for key in keys if key not in taken), keys[-1])
    return identity if key == identity.key else identity_with(key, identity.site, entry_key=entry)


def place_in_archive(record: Mapping[str, Any]) -> tuple[str, str] | None:
    """Return the issue and the id of an article of «Молодой учёный»."""
    match = _ARCHIVE_PLACE.search(record.get("url") or "") if record.get("source") == "moluch" else None
    return (match[1], match[2]) if match else None


def _candidate_keys(record: Mapping[str, Any], distinction: str | None = None) -> list[str]:
    """Return the keys that a record may have, best first. A later one is used if other articles have those before
    it.
    """
    by_url = url_key(record["url"])
    doi = filter(None, [doi_key(record)])
    suffixes = filter(None, [record["title"], distinction])
    return [*doi, by_url, *(bounded(f"{by_url} {digest(suffix)}") for suffix in suffixes)]


def _resolve_site_id(database: Database, identity: Identity, title: str) -> Identity:
    """Return the identity of an article that has a site's id, which may already be stored in another issue.

    If the title is the same, the article has moved. Otherwise the site has reused the id, and the key includes the
    issue.
    """
    second = key_in_issue(identity.key, identity.issue)
    with database.transaction():
        rows = database.execute_prepared(_OF_ID, {"key": identity.key, "second": second}).fetchall()
    is_taken = any(
        key == second or (issue != identity.issue and letters(stored) != letters(title))
        for key, issue, stored in rows
    )
    return replace(identity, key=second) if is_taken else identity


@cache
def _candidate_queries(dialect: str) -> tuple[Any, Any]:
    """Return the queries for the ids and for the rows of the articles that a record may be."""
    shared = (select_among(dialect, articles.c.url, "urls"), select_among(dialect, articles.c.doi, "dois"))
    ids = union_all(
        select_among(dialect, articles.c.key, "keys"),
        select_among(dialect, articles.c.claimed_key, "claims"),
        *(select(each.where(HAS_DOI).limit(bindparam("most")).subquery()) for each in shared),
    )
    rows = select(*articles.c["key", "url", "source", "claimed_key", *_COMPARED_FIELDS])
    return ids, rows.where(articles.c.id.in_(ids))


def _candidates(
    database: Database, identity: Identity, record: Mapping[str, Any], keys: list[str]
) -> list[Any]:
    """Return the stored articles that share a key, OAI-PMH record, URL or DOI with it. The one with its key is
    first.
    """
    ids, candidates = _candidate_queries(database.dialect)
    handle, doi = identity.handle, record.get("doi") or ""
    others = [handle_url(handle), f"{origin_of(record['url'])}/handle/{handle}"] if handle else []
    sought = {
        "keys": packed([*keys, *(key for url in others for key in _candidate_keys({**record, "url": url}))]),
        "claims": packed([*filter(None, [identity.entry_key]), *map(url_key, others[:1])]),
        "urls": packed([each for url in (record["url"], *others) for each in with_any_scheme_and_www(url)]),
        "dois": packed(list({doi, doi.lower(), doi.upper()})),
        "most": _MAX_CANDIDATES,
    }
    with database.transaction():
        # Most records are new, and the query for ids shows that in a third of the time.
        rows = (
            database.rows(candidates, **sought) if database.execute_prepared(ids, sought).fetchall() else []
        )
    return sorted(rows, key=lambda row: (row.key != identity.key, row.key))


def _same_works(
    rows: list[Any], identity: Identity, record: Mapping[str, Any], keys: list[str]
) -> Iterator[Any]:
    """Yield the rows that are the same work, surest first: by OAI-PMH record, by URL, by DOI, and by Handle."""
    entry, handle, doi = identity.entry_key, identity.handle, (record.get("doi") or "").lower()
    if entry:
        yield from (row for row in rows if _is_same_entry(row, record, entry))
        rows = [row for row in rows if not _is_other_entry(row, record, entry)]
    elif identity.may_share_url:
        rows = [row for row in rows if not _is_namesake(row, record)]
    here = [row for row in rows if _is_at_same_url(row, record)]
    yield from (row for row in here if row.title == record["title"])
    has_url_alone = len(here) == 1 if entry else not identity.may_share_url
    if has_url_alone:
        # An OAI-PMH record may give any URL, so only a page can say which work is there.
        pages = [row for row in here if not (record.get("source") == OAI and is_entry_key(row.claimed_key))]
        yield from (row for row in pages if row.key in keys or row.authors == record["authors"])
    if doi:
        yield from (row for row in rows if (row.doi or "").lower() == doi and _is_one_work(row, record))
    if handle:
        yield from (row for row in rows if _has_handle(row, handle) and _is_one_work(row, record))


def _is_at_same_url(row: Any, record: Mapping[str, Any]) -> bool:
    return url_key(row.url) == url_key(record["url"])


def _has_handle(row: Any, handle: str) -> bool:
    """Return whether the row has this Handle. That proves little, as many repositories keep the default prefix."""
    return handle_in(row.url) == handle or bool(row.claimed_key == url_key(handle_url(handle)))


def _is_namesake(row: Any, record: Mapping[str, Any]) -> bool:
    """Return whether the row is another article on the same page, which may hold two «От редактора».

    Only rows from the same source are compared, because another would spell the same authors differently.
    """
    has_other_pages = row.pages and record.get("pages") and row.pages != record["pages"]
    is_beside = row.source == record["source"] and row.url == record["url"]
    return bool(is_beside and (row.authors != record["authors"] or has_other_pages))


def _is_same_entry(row: Any, record: Mapping[str, Any], entry: str) -> bool:
    """Return whether the row came from this OAI-PMH record.

    A repository that is set up anew reuses its identifiers, so the URL, the title or the DOI must agree too.
    """
    is_here = _is_at_same_url(row, record)
    if row.claimed_key == entry:
        return is_here or row.title == record["title"] or bool(row.doi and row.doi == record.get("doi"))
    # A host may offer one record at several endpoints.
    has_identifier = (row.claimed_key or "").partition(" ")[2] == entry.partition(" ")[2]
    return is_here and has_identifier and is_web_url(row.url)


def _is_other_entry(row: Any, record: Mapping[str, Any], entry: str) -> bool:
    """Return whether the row came from an OAI-PMH record of another work.

    Two records of one repository are two works, unless only their identifiers differ. The DOI of a work with named
    authors is one of these, as a record may be issued anew to correct it. Two records with no URL that happen to
    share an identifier are two works too.
    """
    if not is_entry_key(row.claimed_key):
        return False
    if is_web_url(row.url) and row.claimed_key.partition(" ")[0] != entry.partition(" ")[0]:
        return False
    is_here = _is_at_same_url(row, record)
    differences = {name for name in _COMPARED_FIELDS if getattr(row, name) != record.get(name)}
    return not is_here or bool(differences - ({"doi"} if row.authors and is_web_url(row.url) else set()))


def _is_one_work(row: Any, record: Mapping[str, Any]) -> bool:
    """Return whether two records with one DOI or Handle are one work.

    A copy has the same title, and a translation has the same authors.
    """
    if row.pages and record.get("pages") and row.pages.partition("-")[0] != record["pages"].partition("-")[0]:
        return False
    if letters(row.title) == letters(record["title"]):
        return not (row.authors and record["authors"]) or _share_an_author(row.authors, record["authors"])
    is_translation = _is_mostly_latin(row.title) != _is_mostly_latin(record["title"])
    has_same_pages = bool(row.pages) and row.pages == record.get("pages")
    return (
        (is_translation or has_same_pages)
        and len(row.authors) == len(record["authors"])
        and all(_share_an_author([name], record["authors"]) for name in row.authors)
    )


def _is_mostly_latin(title: str) -> bool:
    """Return whether most letters are Latin. Stored keys depend on this, so it must not change with the extraction."""
    alphabetic = [each for each in title if each.isalpha()]
    return 2 * sum(each <= _LAST_LATIN_LETTER for each in alphabetic) > len(alphabetic)


def _share_an_author(ones: list[str], others: list[str]) -> bool:
    """Return whether two lists have a name in common, in any transliteration.

    Names in a script that cannot be transliterated are assumed to agree.
    """
    first, second = (
        {word for name in names[:10] for word in ascii_words(name) if len(word) >= _SHORTEST_SURNAME}
        for names in (ones, others)
    )
    return not (first and second) or any(
        SequenceMatcher(None, one, other).ratio() >= _MIN_NAME_SIMILARITY for one in first for other in second
    )


def are_to_be_joined(new: Record, old: Record) -> bool:
    """Return whether the two versions came by different routes, OAI-PMH and the web."""
    sources = {new["source"], old["source"]}
    return len(sources) == 2 and sources <= {OAI, _FROM_PAGE, _FROM_BOTH}


def joined(new: Record, old: Record | None) -> Record:
    """Return the record to store. The repository's values win, and the page supplies what Dublin Core lacks."""
    if not old or not are_to_be_joined(new, old):
        return new
    is_page = new["source"] == _FROM_PAGE
    entry, page = cast(tuple[Mapping[str, Any], Mapping[str, Any]], (old, new) if is_page else (new, old))
    # The fuller record gives the order of the fields.
    fuller = max(entry, page, key=len)
    names = {**fuller, **entry, **page}
    record = {name: entry.get(name) or page.get(name, entry.get(name)) for name in names}
    if is_page:
        record |= {name: page[name] for name in _BETTER_ON_PAGES if page.get(name)}
    elif entry["issue"] != entry["number"]:
        # A page's citation line may have printed «№ 4 (55)» as volume 4.
        record["volume"] = entry["volume"]
    if entry["authors"]:
        record["author_ids"] = [
            own or _id_of(name, page)
            for name, own in zip(entry["authors"], entry["author_ids"], strict=False)
        ]
    # A repository knows when a page has moved, but may name it by a resolver on another site.
    url = (
        new["url"] if not is_page and site_of_record(new["url"]) == site_of_record(old["url"]) else old["url"]
    )
    return cast(Record, record | {"url": url, "source": _FROM_BOTH, "fetched_at": new["fetched_at"]})


def _id_of(name: str, record: Mapping[str, Any]) -> str | None:
    """Return the id of the record's author with this name, if exactly one matches."""
    ids = [
        each
        for other, each in zip(record["authors"], record["author_ids"], strict=False)
        if same_person(name, other)
    ]
    return ids[0] if len(ids) == 1 else None
