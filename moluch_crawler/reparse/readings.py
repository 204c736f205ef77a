"""What today's rules make of the responses in one span of a WARC file. This is the part that workers run."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Kind
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import NO_CLUES, Clues, Record
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.reading import Fetched, PageFailed, PageMissing, PageMoved, PageSkipped
from moluch_crawler.sources.registry import identify
from moluch_crawler.values.ranges import Ranges
from moluch_crawler.values.schema import surely_fits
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


@dataclass(slots=True)
class Result:
    url: str
    fetched_at: str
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
    readings: list[Result]
    damage: list[Damage]


def read_span(span: Span, rules: Rules, is_aligned: bool) -> Batch:
    limit = rules.max_body_bytes + HEAD_BYTES if rules.max_body_bytes else sys.maxsize
    reader = SpanReader(span, is_aligned=is_aligned, max_record_bytes=limit)
    readings = [reading for response in reader for reading in _read(response, rules)]
    return Batch(span, reader.first, reader.next, readings, reader.damage)


def _read(response: Archived, rules: Rules) -> list[Result]:
    address = rules.source.locate(response.url)
    if not address or address.kind not in (Kind.ARTICLE, Kind.PAGE):
        return []
    is_article = address.kind is Kind.ARTICLE
    reading = Result(response.url, response.fetched_at, address.key if is_article else None, address.key)
    if not 200 <= response.status < 300:
        if location := response.header("Location"):
            _note_redirect(reading, location.encode("latin-1"))
        return [reading]
    try:
        page = rules.source.read(_fetched(response, rules), rules.options)
    except (PageFailed, PageMissing, PageSkipped, BrokenBody, TooLarge) as error:
        reading.reason = str(error)[:_LONGEST_REASON]
        # A 404 or a redirect in the body is no more a failure than one in the status line.
        reading.is_expected = is_article and not isinstance(error, PageMissing | PageMoved)
        if isinstance(error, PageMoved):
            _note_redirect(reading, error.args[1].encode(errors="replace"))
    except Exception as error:
        # As in a crawl, a fault in a rule fails that page, and no other.
        reading.reason = f"{type(error).__name__}: {error}"[:_LONGEST_REASON]
    else:
        if page.several:
            results = [replace(reading, is_one_of_several=True) for _ in page.several]
            for result, extraction in zip(results, page.several, strict=True):
                _accept(result, extraction, rules)
            return results
        if page.extraction:
            _accept(reading, page.extraction, rules)
        else:
            reading.reason, reading.is_expected = page.why_no_article, False
    return [reading]


def _note_redirect(reading: Result, location: bytes) -> None:
    with suppress(ValueError):
        reading.redirects_to = urljoin(reading.url, safe_url_string(location))


def _fetched(response: Archived, rules: Rules) -> Fetched:
    if response.is_truncated:
        raise BrokenBody("only the start of the body was read (DOWNLOAD_MAXSIZE)")
    body = whole_body(response.body, response.header, rules.max_body_bytes)
    return Fetched(response.url, body, response.header("Content-Type"))


def _accept(reading: Result, extraction: Extraction, rules: Rules) -> None:
    record = extraction.record
    record["fetched_at"] = reading.fetched_at
    if not surely_fits(record) and (fault := _fault_in(record)):
        reading.reason = f"rejected by the schema: {fault}"[:_LONGEST_REASON]
        return
    reading.key, reading.record = identify(record).key, record
    reading.clues = extraction.clues
    reading.is_out_of_scope = bool(rules.years and record["year"] and record["year"] not in rules.years)


def _fault_in(record: Record) -> str | None:
    # It brings in Scrapy, which a worker process does without.
    from moluch_crawler.items import ArticleItem

    fault = next(ArticleItem.validator.iter_errors(record), None)
    return fault and f"{'.'.join(map(str, fault.absolute_path))}: {fault.message}"
