"""This module parses an OAI-PMH response."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from w3lib.encoding import html_to_unicode

from moluch_crawler.extraction.oai.dublin_core import read_dublin_core
from moluch_crawler.extraction.oai.markup import MALFORMED, VERBS, Element, Elements, NotOai, name_of, tree_of
from moluch_crawler.extraction.oai.requests import endpoint_of
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.utils.keys import entry_key

MAX_BYTES = 64 * 2**20
_ENTRIES = ("record", "header", MALFORMED)
_OF_CONTENT = ("metadata", "about", "description", "set", *_ENTRIES)
_MOST_DIGITS = 12


@dataclass(frozen=True, slots=True)
class Identify:
    granularity: str | None


@dataclass(frozen=True, slots=True)
class Entry:
    """An entry is one record or header of a response."""

    identifier: str
    """This is empty only if there is a `fault`."""
    datestamp: str | None = None
    is_deleted: bool = False
    extraction: Extraction | None = None
    fault: str | None = None
    """This says why the entry gave no record. It is None for a deleted entry and in `ListIdentifiers`."""
    is_untitled: bool = False
    """This is true if the fault is a missing title."""
    has_metadata: bool = True
    """This is false if the fault is that a record is only a header."""


@dataclass(frozen=True, slots=True)
class Answer:
    """An answer holds the parts of one OAI-PMH response."""

    verb: str | None
    """This is None for an error that does not name the verb."""
    response_date: str | None = None
    error_code: str | None = None
    identify: Identify | None = None
    entries: tuple[Entry, ...] = ()
    token: str | None = None
    """This is the resumption token, or None at the end of a list."""
    complete_list_size: int | None = None


def read_answer(body: bytes, content_type: str | None, url: str = "") -> Answer:
    """Parse a response, or raise `NotOai`.

    `url` is the request's URL. It lets the store tell apart two repositories that use the same identifier.
    """
    if len(body) > MAX_BYTES:
        raise NotOai(f"the answer is larger than {MAX_BYTES // 2**20} MB")
    parts = list(_parts(tree_of(html_to_unicode(content_type, body)[1])))
    first = {name_of(part): part for part in reversed(parts)}
    verb = next((verb for verb in VERBS if verb in first), None)
    error = first.get("error")
    if verb is None and error is None:
        raise NotOai("the repository's answer holds neither a result nor an error")
    tokens = [part for part in parts if name_of(part) == "resumptionToken"]
    token = next(filter(_text, tokens), first.get("resumptionToken"))
    endpoint = endpoint_of(url)
    return Answer(
        verb=verb or (first["request"].get("verb") if "request" in first else None),
        response_date=_text(first.get("responseDate")),
        error_code=None if error is None else error.get("code", "").strip() or "unknown",
        identify=Identify(_text(first.get("granularity"))) if verb == "Identify" else None,
        entries=tuple(_entry(part, verb, endpoint) for part in parts if name_of(part) in _ENTRIES),
        token=_text(token),
        complete_list_size=_size(token),
    )


def _parts(element: Element) -> Iterator[Element]:
    """Yield the protocol's own elements, however they are nested, but nothing from inside a record."""
    for child in element:
        yield child
        if name_of(child) not in _OF_CONTENT:
            yield from _parts(child)
        elif name_of(child) == "record":
            yield from (inner for inner in child if name_of(inner) == "resumptionToken")


def _entry(element: Element, verb: str | None, endpoint: str) -> Entry:
    header = _child(element, "header")
    header = element if header is None else header
    entry = Entry(
        identifier=_text(_child(header, "identifier")) or "",
        datestamp=_text(_child(header, "datestamp")),
        is_deleted="deleted" in (each.get("status", "").strip().lower() for each in (header, element)),
    )
    if entry.is_deleted or verb == "ListIdentifiers":
        return entry if entry.identifier else Entry("", entry.datestamp, fault="it has no identifier")
    if name_of(element) == MALFORMED:
        return replace(entry, fault="its XML is malformed")
    if (metadata := _child(element, "metadata")) is None:
        return replace(entry, fault="it has no metadata", is_untitled=True, has_metadata=False)
    elements = Elements(entry.identifier, metadata)
    try:
        extraction = read_dublin_core(elements)
    except NotAnArticle as error:
        return replace(entry, fault=str(error), is_untitled=not elements.all("title"))
    key = entry_key(endpoint, entry.identifier) if entry.identifier else None
    return replace(entry, extraction=replace(extraction, entry_key=key))


def _child(element: Element, name: str) -> Element | None:
    return next((child for child in element if name_of(child) == name), None)


def _text(element: Element | None) -> str | None:
    return None if element is None else (element.text or "").strip() or None


def _size(token: Element | None) -> int | None:
    digits = "" if token is None else token.get("completeListSize", "").strip()
    return int(digits) if digits.isdecimal() and len(digits) <= _MOST_DIGITS else None
