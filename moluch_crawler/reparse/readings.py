"""What today's rules make of the responses in one span of a WARC file. This is the part that workers run."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Kind
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.items import fault_in
from moluch_crawler.record import NO_CLUES, Clues, Record
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.reading import Fetched, PageFailed, PageMissing, PageMoved, PageSkipped
from moluch_crawler.sources.registry import identify
from moluch_crawler.text.credentials import replaced
from moluch_crawler.values.ranges import Ranges
from moluch_crawler.warc.reader import HEAD_BYTES, Archived, Damage, Span, SpanReader

_LONGEST_REASON = 200


@dataclass(frozen=True, slots=True)
class Rules:
    """How one file's responses are read."""

    source: Source
    options: Options
    years: Ranges | None
    """The scope of the run that wrote the file."""
    max_body_bytes: int
    unmasked: dict[bytes, bytes]
    """The start URLs' keys by their masks in the file, as an article's URL may hold one."""


@dataclass(slots=True)
class Result:
    """Of one response, or of one of its several records."""

    url: str
    fetched_at: str
    sequence: int
    key: str | None = None
    """The article's: that of the record, else the one that the address promises."""
    page_key: str | None = None
    record: Record | None = None
    clues: Clues = NO_CLUES
    is_out_of_scope: bool = False
    reason: str | None = None
    """Why a page that came with a status of success gives no record."""
    is_expected: bool = True
    """False for a page of any site that is simply no article."""
    redirects_to: str | None = None
    is_one_of_several: bool = False


@dataclass(slots=True)
class Batch:
    span: Span
    first: int
    next: int
    """Where the span's first record begins, and the first one after it."""
    results: list[Result]
    damage: list[Damage]


def read_span(span: Span, rules: Rules, is_aligned: bool) -> Batch:
    limit = rules.max_body_bytes + HEAD_BYTES if rules.max_body_bytes else sys.maxsize
    reader = SpanReader(span, is_aligned=is_aligned, max_record_bytes=limit)
    results = [result for response in reader for result in _read(response, rules)]
    return Batch(span, reader.first, reader.next, results, reader.damage)


def _read(response: Archived, rules: Rules) -> list[Result]:
    if rules.unmasked:
        response = replace(response, url=replaced(response.url.encode(), rules.unmasked).decode())
    address = rules.source.locate(response.url)
    if not address or address.kind not in (Kind.ARTICLE, Kind.PAGE):
        return []
    is_article = address.kind is Kind.ARTICLE
    result = Result(
        response.url, response.fetched_at, response.sequence, address.key if is_article else None, address.key
    )
    if not 200 <= response.status < 300:
        if location := response.header("Location"):
            _note_redirect(result, replaced(location.encode("latin-1"), rules.unmasked))
        return [result]
    try:
        reading = rules.source.read(_fetched(response, rules), rules.options)
    except (PageFailed, PageMissing, PageSkipped, BrokenBody, TooLarge) as error:
        result.reason = str(error)[:_LONGEST_REASON]
        # A 404 or a redirect in the body is no more a failure than one in the status line.
        result.is_expected = is_article and not isinstance(error, PageMissing | PageMoved)
        if isinstance(error, PageMoved):
            _note_redirect(result, error.args[1].encode(errors="replace"))
    except Exception as error:
        # As in a crawl, a fault in a rule fails that page, and no other.
        result.reason = f"{type(error).__name__}: {error}"[:_LONGEST_REASON]
    else:
        if reading.several:
            results = [replace(result, is_one_of_several=True) for _ in reading.several]
            for each, extraction in zip(results, reading.several, strict=True):
                _accept(each, extraction, rules)
            return results
        if reading.extraction:
            _accept(result, reading.extraction, rules)
        else:
            result.reason, result.is_expected = reading.why_no_article, False
    return [result]


def _note_redirect(result: Result, location: bytes) -> None:
    with suppress(ValueError):
        result.redirects_to = urljoin(result.url, safe_url_string(location))


def _fetched(response: Archived, rules: Rules) -> Fetched:
    if response.is_truncated:
        raise BrokenBody("only the start of the body was read (DOWNLOAD_MAXSIZE)")
    body = whole_body(response.body, response.header, rules.max_body_bytes)
    return Fetched(response.url, replaced(body, rules.unmasked), response.header("Content-Type"))


def _accept(result: Result, extraction: Extraction, rules: Rules) -> None:
    record = extraction.record
    record["fetched_at"] = result.fetched_at
    if fault := fault_in(record):
        result.reason = f"rejected by the schema: {fault}"[:_LONGEST_REASON]
        return
    result.key, result.record = identify(record).key, record
    result.clues = extraction.clues
    result.is_out_of_scope = bool(rules.years and record["year"] and record["year"] not in rules.years)
