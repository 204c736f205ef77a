"""This module parses an OAI-PMH response."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from w3lib.encoding import html_to_unicode

from moluch_crawler.extraction.oai.additions import Addition
from moluch_crawler.extraction.oai.dublin_core import read_dublin_core, stated_languages
from moluch_crawler.extraction.oai.formats import read_addition
from moluch_crawler.extraction.oai.markup import MALFORMED, VERBS, Element, Elements, NotOai, name_of, tree_of
from moluch_crawler.extraction.oai.requests import endpoint_of, set_of
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.software import landing_page_of
from moluch_crawler.extraction.tags import plain
from moluch_crawler.record import Record
from moluch_crawler.utils.keys import entry_key
from moluch_crawler.utils.urls import ojs_as_path, ojs_in_form_of

MAX_BYTES = 64 * 2**20
_ENTRIES = ("record", "header", MALFORMED)
_OF_CONTENT = ("metadata", "about", "description", "set", *_ENTRIES)
_MOST_DIGITS = 12
_MOST_LANGUAGES = 5
_IN_NO_JOURNAL = re.compile(r"(.*)/index(/article/(?:view|download)/.*)")


@dataclass(frozen=True, slots=True)
class Identify:
    granularity: str | None
    is_ojs: bool = False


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
    addition: Addition | None = None
    """This takes the place of `extraction` if the metadata is in a richer format than Dublin Core."""
    is_pdf_unclear: bool = False
    """This says that the work has several PDFs, and only its page can tell which is the paper."""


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
    foreign: int = 0
    """This counts the entries that were left out, because they are marked as being only of other sets."""
    formats: tuple[str, ...] = ()
    additions: Mapping[str, Addition] = field(default_factory=dict)
    """These are the additions of the entries or of the sets, by key."""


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
    listed, wanted = [part for part in parts if name_of(part) in _ENTRIES], set_of(url)
    entries = tuple(_entry(part, verb, endpoint) for part in listed if not wanted or _is_in_set(part, wanted))
    additions = {entry_key(endpoint, each.identifier): each.addition for each in entries if each.addition}
    toolkits = (each for part in parts if verb == "Identify" for each in part.iterfind("{*}toolkit/{*}title"))
    is_ojs = "Open Journal Systems" in map(_text, toolkits)
    return Answer(
        verb=verb or (first["request"].get("verb") if "request" in first else None),
        response_date=_text(first.get("responseDate")),
        error_code=None if error is None else error.get("code", "").strip() or "unknown",
        identify=Identify(_text(first.get("granularity")), is_ojs) if verb == "Identify" else None,
        entries=entries,
        foreign=len(listed) - len(entries),
        token=_text(token),
        complete_list_size=_size(token),
        formats=tuple(_text(part) or "" for part in parts if name_of(part) == "metadataPrefix"),
        additions=additions | dict(_sections(parts, endpoint)),
    )


def _parts(element: Element) -> Iterator[Element]:
    """Yield the protocol's own elements, however they are nested, but nothing from inside a record."""
    for child in element:
        yield child
        if (name := name_of(child)) not in _OF_CONTENT:
            yield from _parts(child)
        elif name == "record":
            yield from (inner for inner in child if name_of(inner) == "resumptionToken")


def _header_of(entry: Element) -> Element:
    header = _child(entry, "header")
    return entry if header is None else header


def _sets_of(entry: Element) -> list[str]:
    return [spec for child in _header_of(entry) if name_of(child) == "setSpec" and (spec := _text(child))]


def _is_in_set(entry: Element, wanted: str) -> bool:
    """Return whether the entry is of the set or of one below it. One that names no set is taken to be."""
    specs = [f"{unquote(spec).casefold()}:" for spec in _sets_of(entry)]
    return not specs or any(spec.startswith(f"{unquote(wanted).casefold()}:") for spec in specs)


def _entry(element: Element, verb: str | None, endpoint: str) -> Entry:
    header = _header_of(element)
    entry = Entry(
        identifier=_text(_child(header, "identifier")) or "",
        datestamp=_text(_child(header, "datestamp")),
        is_deleted="deleted" in [each.get("status", "").strip().lower() for each in (header, element)],
    )
    if entry.is_deleted or verb == "ListIdentifiers":
        return entry if entry.identifier else Entry("", entry.datestamp, fault="it has no identifier")
    if name_of(element) == MALFORMED:
        return replace(entry, fault="its XML is malformed")
    if (metadata := _child(element, "metadata")) is None:
        return replace(entry, fault="it has no metadata", is_untitled=True, has_metadata=False)
    if (addition := read_addition(metadata)) is not None:
        return replace(entry, addition=addition)
    elements = Elements(entry.identifier, metadata, landing_page_of(endpoint, entry.identifier))
    try:
        extraction = _extraction(elements, endpoint, _sets_of(element))
    except NotAnArticle as error:
        return replace(entry, fault=str(error), is_untitled=not elements.all("title"))
    has_pdfs = sum("pdf" in text.lower() for text in elements.texts("format")) > 1
    is_pdf_unclear = has_pdfs and not extraction.record["pdf_url"]
    return Entry(entry.identifier, entry.datestamp, extraction=extraction, is_pdf_unclear=is_pdf_unclear)


def _extraction(elements: Elements, endpoint: str, specs: list[str]) -> Extraction:
    key = entry_key(endpoint, elements.identifier) if elements.identifier else None
    # OJS names the set of a section JOURNAL:SECTION.
    sections = [spec for spec in specs if ":" in spec]
    keys = (*(_set_key(endpoint, spec) for spec in sections), *filter(None, [key]))

    def read(language: str | None) -> Extraction:
        found = read_dublin_core(elements, language)
        for spec in sections[:1]:
            _move_into_journal(found.record, spec.partition(":")[0])
        return Extraction(found.record, found.rules, entry_key=key, addition_keys=keys)

    first, stated = read(None), stated_languages(elements)[:_MOST_LANGUAGES] if sections else []
    others = [each for each in stated if each != first.record["language"]] if stated[1:] else []
    return replace(first, in_other_languages={each: read(each) for each in others}) if others else first


def _move_into_journal(record: Record, journal: str) -> None:
    """Correct the URLs from the site-wide endpoint of OJS 3.5, which name no journal and lead to a login page."""
    for name in ("url", "pdf_url"):
        if (url := record[name]) and "index" in url and (found := _IN_NO_JOURNAL.fullmatch(ojs_as_path(url))):
            record[name] = ojs_in_form_of(url, f"{found[1]}/{quote(journal, safe='%')}{found[2]}")


def _set_key(endpoint: str, spec: str) -> str:
    return entry_key(endpoint, f"set {spec}")


def _sections(parts: list[Element], endpoint: str) -> Iterator[tuple[str, Addition]]:
    for part in parts:
        if name_of(part) == "set" and (spec := _text(_child(part, "setSpec"))):
            name = plain(_text(_child(part, "setName")) or "")
            yield _set_key(endpoint, spec), Addition(rule="the name of its set", section=name)


def _child(element: Element, name: str) -> Element | None:
    for child in element:
        if name_of(child) == name:
            return child
    return None


def _text(element: Element | None) -> str | None:
    return None if element is None else (element.text or "").strip() or None


def _size(token: Element | None) -> int | None:
    digits = "" if token is None else token.get("completeListSize", "").strip()
    return int(digits) if digits.isdecimal() and len(digits) <= _MOST_DIGITS else None
