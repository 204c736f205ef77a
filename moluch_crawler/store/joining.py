"""Merges an article's OAI-PMH record with the record from its own page, so that neither erases the other."""

from collections.abc import Mapping
from typing import Any, cast

from moluch_crawler.extraction.names import same_person
from moluch_crawler.record import OAI, Record

_FROM_PAGE, _FROM_BOTH = "web", "oai+web"
_ONLY_ON_PAGES = ("section", "supervisors", "affiliations", "udc", "citation", "text", "references")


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
        record |= {name: page[name] for name in _ONLY_ON_PAGES if page.get(name)}
    if entry["authors"]:
        record["author_ids"] = [
            own or _id_of(name, page)
            for name, own in zip(entry["authors"], entry["author_ids"], strict=False)
        ]
    return cast(Record, record | {"url": old["url"], "source": _FROM_BOTH, "fetched_at": new["fetched_at"]})


def _id_of(name: str, record: Mapping[str, Any]) -> str | None:
    """Return the id of the record's author with this name, if exactly one matches."""
    ids = [
        each
        for other, each in zip(record["authors"], record["author_ids"], strict=False)
        if same_person(name, other)
    ]
    return ids[0] if len(ids) == 1 else None
