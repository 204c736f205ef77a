"""This module adds to a record what Dublin Core lacks, and a richer format or the name of a set gives.

A record's additions come in other responses than the record itself, so the store keeps them by key until it arrives.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict, cast

from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import Record

FORMATS = ("jats", "marcxml")
"""These are the metadata formats that have additions, the richest first."""


class Addition(TypedDict, total=False):
    """Holds what one entry of a richer format, or one set, says of a work. It is stored as JSON."""

    rule: str
    journal: str | None
    """This is the name in the site's own language, which its pages give too. Dublin Core has one for each language."""
    section: str | None
    language: str | None
    affiliations: list[str]
    author_ids: list[str | None]
    abstracts: list[str]
    """These are the abstracts that have several paragraphs, which OJS runs together in Dublin Core."""
    references: list[str]


def with_additions(extraction: Extraction, known: Mapping[str, Addition], *, full_text: bool) -> Extraction:
    """Return the extraction with those of the `known` additions that belong to it."""
    additions = [known[key] for key in extraction.addition_keys if key in known]
    for addition in additions:
        extraction = extraction.in_other_languages.get(addition.get("language") or "", extraction)
    for addition in additions:
        values = _values_for(extraction.record, addition, full_text=full_text)
        extraction = replace(
            extraction,
            record=cast(Record, extraction.record | values),
            rules=extraction.rules | {name: addition["rule"] for name in values if values[name]},
        )
    return extraction


def _values_for(record: Record, addition: Addition, *, full_text: bool) -> dict[str, Any]:
    # The store imports this module, and the commands that only read a collection load no parser.
    from moluch_crawler.extraction.text import has_more_spaces, spaced_sentences

    values: dict[str, Any] = {
        name: value for name in ("journal", "section", "affiliations") if (value := addition.get(name))
    }
    ids = addition.get("author_ids", [])
    # The formats may give the names in different languages, but they keep their order.
    if any(ids) and len(ids) == len(record["author_ids"]):
        values["author_ids"] = [own or other for own, other in zip(record["author_ids"], ids, strict=True)]
    for text in addition.get("abstracts", ()):
        if has_more_spaces(text, record["abstract"] or ""):
            translation = record["abstract_en"] and spaced_sentences(record["abstract_en"])
            values = {"abstract_en": translation} | values | {"abstract": text}
        elif has_more_spaces(text, record["abstract_en"] or ""):
            values["abstract_en"] = text
    if full_text and addition.get("references"):
        values |= {"text": None, "references": addition["references"]}
    return values
