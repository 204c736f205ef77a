"""What today's rules make of the responses in one span of a WARC file. This is the part that workers run."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Kind
from moluch_crawler.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.document import Document, PageTooComplex
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.identity import identify
from moluch_crawler.items import ArticleItem
from moluch_crawler.ranges import Ranges
from moluch_crawler.record import NO_CLUES, Clues, Record
from moluch_crawler.warc.reader import HEAD_BYTES, Archived, Damage, Span, SpanReader

_LONGEST_REASON = 200


@dataclass(frozen=True, slots=True)
class Rules:
    """How one file's responses are read."""

    is_journal: bool
    years: Ranges | None
    """The scope of the run that wrote the file."""
    full_text: bool
    max_body_bytes: int


@dataclass(slots=True)
class Reading:
    url: str
    fetched_at: str
    key: str | None = None
    """The article's: that of the record, else the one that the address promises."""
    record: Record | None = None
    clues: Clues = NO_CLUES
    is_out_of_scope: bool = False
    reason: str | None = None
    """Why a page that came with a status of success gives no record."""
    is_expected: bool = True
    """False for a page of any site that is simply no article."""
    redirects_to: str | None = None


@dataclass(slots=True)
class Batch:
    span: Span
    first: int
    next: int
    readings: list[Reading]
    damage: list[Damage]


def read_span(span: Span, rules: Rules, is_aligned: bool) -> Batch:
    limit = rules.max_body_bytes + HEAD_BYTES if rules.max_body_bytes else sys.maxsize
    reader = SpanReader(span, is_aligned=is_aligned, max_record_bytes=limit)
    readings = [reading for response in reader if (reading := _read(response, rules))]
    return Batch(span, reader.first, reader.next, readings, reader.damage)


def _read(response: Archived, rules: Rules) -> Reading | None:
    reading = Reading(response.url, response.fetched_at)
    if rules.is_journal:
        address = archive.locate(response.url)
        if not address or address.kind is not Kind.ARTICLE:
            return None
        reading.key = address.key
    if not 200 <= response.status < 300:
        if location := response.header("Location"):
            _note_redirect(reading, location.encode("latin-1"))
        return reading
    try:
        document = _document(response, rules)
        if interruption := document.interruption:
            # A late 404 or redirect is no more a failure than one in the status line.
            reading.reason = interruption.reason[:_LONGEST_REASON]
            reading.is_expected = rules.is_journal and not interruption.status
            if interruption.location:
                _note_redirect(reading, interruption.location.encode(errors="replace"))
            return reading
        extraction = _extract(document, rules)
    except (NotAnArticle, BrokenBody, TooLarge, PageTooComplex) as error:
        reading.reason, reading.is_expected = str(error), rules.is_journal
    except Exception as error:
        # As in a crawl, a fault in a rule fails that page, and no other.
        reading.reason = f"{type(error).__name__}: {error}"[:_LONGEST_REASON]
    else:
        _accept(reading, extraction, rules)
    return reading


def _note_redirect(reading: Reading, location: bytes) -> None:
    with suppress(ValueError):
        reading.redirects_to = urljoin(reading.url, safe_url_string(location))


def _document(response: Archived, rules: Rules) -> Document:
    if response.is_truncated:
        raise BrokenBody("only the start of the body was read (DOWNLOAD_MAXSIZE)")
    body = whole_body(response.body, response.header, rules.max_body_bytes)
    return Document.of(body, response.header("Content-Type"), response.url)


def _extract(document: Document, rules: Rules) -> Extraction:
    if not rules.is_journal:
        from moluch_crawler.extraction import any_page

        return any_page.extract(document, full_text=rules.full_text)
    try:
        return moluch.extract(document, full_text=rules.full_text)
    except NotAnArticle as error:
        raise NotAnArticle(why_not_content(document) or f"no article ({error})") from None


def _accept(reading: Reading, extraction: Extraction, rules: Rules) -> None:
    record = extraction.record
    record["fetched_at"] = reading.fetched_at
    if fault := next(ArticleItem.validator.iter_errors(record), None):
        field = ".".join(map(str, fault.absolute_path))
        reading.reason = f"rejected by the schema: {field}: {fault.message}"[:_LONGEST_REASON]
        return
    reading.key, reading.record = identify(record).key, record
    reading.clues = extraction.clues
    reading.is_out_of_scope = bool(rules.years and record["year"] and record["year"] not in rules.years)
