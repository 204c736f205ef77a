"""The record from which a page's script would draw it, added to the tags as ``script:NAME``."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers.schema_org import listed, strings
from moluch_crawler.extraction.toolkit.identifiers import bare_doi
from moluch_crawler.extraction.toolkit.tags import Tag, Tags, plain
from moluch_crawler.text.folding import letters

_ASSIGNMENT = re.compile(r"= ?(?=\{\")")
_MOST_ASSIGNMENTS = 10
_KEYS = {
    "title": ("title",),
    "author": ("authors",),
    "doi": ("doi",),
    "abstract": ("abstract",),
    "journal": ("publicationTitle", "journalTitle", "journal"),
    "date": ("publicationDate", "publicationYear", "year"),
    "volume": ("volume",),
    "issue": ("issue",),
    "firstpage": ("startPage", "firstPage"),
    "lastpage": ("endPage", "lastPage"),
    "publisher": ("publisher",),
}


def add_script_data(document: Document, tags: Tags) -> None:
    """Only an object with authors and a DOI, whose title opens the window's."""
    if tags.has("citation_title") or '"doi"' not in document.html:
        return
    named = letters(tags.window_title)
    for item in _assigned_objects(document):
        title, doi = (plain("".join(strings(item.get(key)))) for key in ("title", "doi"))
        if letters(title) and named.startswith(letters(title)) and bare_doi(doi) and item.get("authors"):
            for name, keys in _KEYS.items():
                for value in next(filter(None, (strings(item.get(key)) for key in keys)), []):
                    tags.add(f"script:{name}", Tag(value))
            for author in listed(item["authors"]):
                for place in strings(author.get("affiliation")) if isinstance(author, dict) else ():
                    tags.add("script:affiliation", Tag(place))
            for term in _keywords(item):
                tags.add("script:keywords", Tag(term))
            return


def _keywords(item: dict[str, Any]) -> list[str]:
    """Where they come in named groups, the others are an indexer's."""
    groups = [group for group in listed(item.get("keywords")) if isinstance(group, dict)]
    own = (group for group in groups if "author" in str(group.get("type")).lower())
    lists = [value for group in own for value in group.values() if isinstance(value, list)]
    return strings(lists[0] if lists else None if groups else item.get("keywords"))


def _assigned_objects(document: Document) -> Iterator[dict[str, Any]]:
    sources = (source for script in document.tree.css("script") if '"doi"' in (source := script.text()))
    starts = ((source, found.end()) for source in sources for found in _ASSIGNMENT.finditer(source))
    for source, start in islice(starts, _MOST_ASSIGNMENTS):
        try:
            yield json.JSONDecoder(strict=False).raw_decode(source, start)[0]
        except (ValueError, RecursionError):
            continue
