"""What an answer of a repository holds."""

from dataclasses import dataclass

from lxml import etree

from moluch_crawler.extraction.encoding import decode_html
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.sources.oai.dublin_core import read_dublin_core

VERBS = ("Identify", "ListSets", "ListRecords", "ListIdentifiers", "GetRecord", "ListMetadataFormats")


class NotOai(Exception):
    """The body is no whole answer of OAI-PMH. The message says why."""


class CutShort(NotOai):
    """It begins as one, so asking again may help."""


@dataclass(frozen=True, slots=True)
class Identify:
    name: str | None
    granularity: str | None
    earliest_datestamp: str | None
    deleted_record: str | None
    """`no`, `transient` or `persistent`."""


@dataclass(frozen=True, slots=True)
class Set:
    spec: str
    name: str | None


@dataclass(frozen=True, slots=True)
class Entry:
    identifier: str
    """Empty only beside a `fault`."""
    datestamp: str | None = None
    is_deleted: bool = False
    extraction: Extraction | None = None
    fault: str | None = None
    """Why it gave no record. A deleted entry, and one of ListIdentifiers, has neither."""
    set_specs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Answer:
    verb: str | None
    """None for an error that does not name it."""
    response_date: str | None = None
    error_code: str | None = None
    error_text: str | None = None
    identify: Identify | None = None
    sets: tuple[Set, ...] = ()
    entries: tuple[Entry, ...] = ()
    token: str | None = None
    """None at the end of a list."""
    complete_list_size: int | None = None
    cursor: int | None = None


def read_answer(body: bytes, content_type: str) -> Answer:
    text = decode_html(body, content_type)
    start, end = text.find("<OAI-PMH"), text.rfind("</OAI-PMH>")
    if start < 0:
        raise NotOai("it is no answer of OAI-PMH")
    if end < 0:
        raise CutShort("the answer is cut short")
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    root = etree.fromstring(text[start:end] + "</OAI-PMH>", parser)

    def first(name: str) -> str | None:
        return (root.findtext(f".//{{*}}{name}") or "").strip() or None

    def number(name: str) -> int | None:
        value = "" if token is None else token.get(name, "")
        return int(value) if value.isdecimal() else None

    verb = next((verb for verb in VERBS if root.find(f"{{*}}{verb}") is not None), None)
    error, token = root.find("{*}error"), root.find(".//{*}resumptionToken")
    about = Identify(*map(first, ("repositoryName", "granularity", "earliestDatestamp", "deletedRecord")))
    return Answer(
        verb,
        first("responseDate"),
        None if error is None else error.get("code"),
        first("error"),
        about if verb == "Identify" else None,
        tuple(Set(each.findtext("{*}setSpec"), each.findtext("{*}setName")) for each in root.iter("{*}set")),
        tuple(_entry(header, verb) for header in root.iter("{*}header")),
        first("resumptionToken"),
        number("completeListSize"),
        number("cursor"),
    )


def _entry(header: etree._Element, verb: str | None) -> Entry:
    identifier, datestamp = header.findtext("{*}identifier", ""), header.findtext("{*}datestamp")
    is_deleted = header.get("status") == "deleted"
    if is_deleted or verb == "ListIdentifiers":
        return Entry(identifier, datestamp, is_deleted)
    values = [
        (etree.QName(each).localname, each.text or "")
        for each in header.getparent().iterfind("{*}metadata/*/*")
    ]
    try:
        return Entry(identifier, datestamp, extraction=read_dublin_core(identifier, values))
    except NotAnArticle as error:
        return Entry(identifier, datestamp, fault=str(error))
