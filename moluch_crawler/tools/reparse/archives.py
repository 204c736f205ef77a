"""Reads the responses in the WARC files by the current rules, on all cores, in the order of writing."""

import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from moluch_crawler.errors import MoluchError, PageError, PageMissing, PageMoved, PageSkipped
from moluch_crawler.extraction.any_journal import AnyJournalPage, OaiPage
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.extraction.listed import gaps_in
from moluch_crawler.extraction.oai.additions import Addition
from moluch_crawler.extraction.pages import ArticlePage, Download, ExtractionOptions, PageObject
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.sites import JournalSite, KnownSites, Site
from moluch_crawler.record import ISSUE_PAGE, NO_PROVENANCE, Listed, Provenance, Record, RecordValidator
from moluch_crawler.store.claims import identify
from moluch_crawler.store.warc.reader import (
    HEAD_BYTES,
    Archived,
    Damage,
    Span,
    SpanReader,
    WarcFile,
    explaining_read_errors,
)
from moluch_crawler.tools.reparse.readers import Readers
from moluch_crawler.utils.console import track
from moluch_crawler.utils.credentials import masks_of_urls, replaced
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import Ranges

SPAN_BYTES = 200_000
"""The results of several spans are in memory together, and a span of listings holds thousands of entries."""
_MAX_REASON_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Rules:
    """Holds what is needed to extract the responses of one WARC file."""

    site: Site
    options: ExtractionOptions
    years: Ranges | None
    """These are the years to which the run that wrote the file was limited."""
    max_body_bytes: int
    unmasked: dict[bytes, bytes]
    """This maps each mask in the file to the start URL's credential, since an article's URL may hold one."""


@dataclass(slots=True)
class Result:
    """Holds what one response gives. A response with several records has a result for each."""

    url: str
    fetched_at: str
    sequence: int
    key: str | None = None
    """This is the key of the record, or else that of the article that the URL is expected to show."""
    page_key: str | None = None
    record: Record | None = None
    provenance: Provenance = NO_PROVENANCE
    is_out_of_scope: bool = False
    reason: str | None = None
    """This says why a successful response gives no record."""
    is_expected: bool = True
    """This is False for a page that is not supposed to be an article."""
    redirects_to: str | None = None
    is_one_of_several: bool = False
    is_dead: bool = False
    """This is true if the site has no HTML page at the URL."""
    unread: tuple[Download, dict[str, Any]] | None = None
    """This holds a page, compressed, and its `found`, if only its role can say what records it gives."""
    additions: Mapping[str, Addition] | None = None
    """An OAI-PMH response may give these for the records of later responses."""
    incomplete: Extraction | None = None
    """This is set if the record may have additions, which only the collection knows."""
    entries: Mapping[str, Listed] | None = None
    """A listing of a declared journal gives these, by the keys of its articles' pages, and nothing else."""
    title: str | None = None
    """This is the title of a declared journal's article, for comparison with its entry."""
    draft: tuple[Extraction, Ranges | None] | None = None
    """This holds what such an article's page gives, and the run's years, if an entry may complete it."""
    target_key: str | None = None
    """This is the key of the page to which such an article's URL redirects."""


@dataclass(slots=True)
class Batch:
    """Holds the results of one span, which is a range of bytes in a WARC file."""

    span: Span
    first: int
    next: int
    """These are the offsets of the span's first record, and of the first record after the span."""
    results: list[Result]
    damage: list[Damage]


def read_span(span: Span, rules: Rules, is_aligned: bool) -> Batch:
    """Extract the responses that start in a span. `is_aligned` says that a record starts at its first byte."""
    limit = rules.max_body_bytes + HEAD_BYTES if rules.max_body_bytes else sys.maxsize
    reader = SpanReader(span, is_aligned=is_aligned, max_record_bytes=limit)
    results = [result for response in reader for result in _read(response, rules)]
    return Batch(span, reader.first, reader.next, results, reader.damage)


def _read(response: Archived, rules: Rules) -> list[Result]:
    """Extract one response. A page that can neither hold nor list an article gives no result."""
    if rules.unmasked:
        response = replace(response, url=replaced(response.url.encode(), rules.unmasked).decode())
    link = rules.site.locate(response.url)
    if not link or link.kind not in (Kind.ARTICLE, Kind.PAGE):
        return _read_listing(response, rules)
    is_article = link.kind is Kind.ARTICLE
    result = Result(
        response.url, response.fetched_at, response.sequence, link.key if is_article else None, link.key
    )
    if not 200 <= response.status < 300:
        result.is_dead = response.status in (404, 410)
        if location := response.header("Location"):
            _note_redirect(result, replaced(location.encode("latin-1"), rules.unmasked), rules.site)
        return [result]
    try:
        page = rules.site.page_object(_download_of(response, rules), rules.options)
        if isinstance(page, AnyJournalPage) and page.needs_its_role:
            page.validate()
            result.unread = page.download._replace(body=zlib.compress(page.download.body, 1)), page.found
            return [result]
        if isinstance(page, ArticlePage):
            result.title = page.draft.record["title"]
            result.draft = (page.draft, rules.years) if gaps_in(page.draft.record) else None
        _ = page.extractions
    except (PageError, BrokenBody, TooLarge) as error:
        result.reason = str(error)[:_MAX_REASON_LENGTH]
        # A 404 or a redirect in the body is not a failure, just as one in the status line is not.
        result.is_expected = is_article and not isinstance(error, PageMissing | PageMoved)
        result.is_dead = isinstance(error, PageMissing | PageSkipped)
        if isinstance(error, PageMoved):
            _note_redirect(result, error.location.encode(errors="replace"), rules.site)
    except Exception as error:
        # As in a crawl, a fault in a rule fails that page, and no other.
        result.reason = f"{type(error).__name__}: {error}"[:_MAX_REASON_LENGTH]
    else:
        return results_of(page, result, rules.years)
    return [result]


def _read_listing(response: Archived, rules: Rules) -> list[Result]:
    """Return the entries on a declared journal's listing. The crawl has reported a listing that cannot be read."""
    if isinstance(site := rules.site, JournalSite) and response.status == 200:
        with suppress(MoluchError, PageError, BrokenBody, TooLarge):
            if (link := site.locate_start(response.url)).kind is Kind.ISSUE:
                entries = site.listing_page(
                    _download_of(response, rules), site, rules.options
                ).listed_articles()
                return [
                    Result(
                        response.url, response.fetched_at, response.sequence, None, link.key, entries=entries
                    )
                ]
    return []


def results_of(page: PageObject, result: Result, years: Ranges | None = None) -> list[Result]:
    """Fill in the result of a page that could be read. A page with several records gets a copy for each."""
    extractions = page.extractions
    if isinstance(page, OaiPage) and not extractions:
        result.additions = page.answer.additions
    if extractions and (isinstance(page, OaiPage) or extractions[0].record["source"] == ISSUE_PAGE):
        results = [replace(result, is_one_of_several=True) for _ in extractions]
        for each, extraction in zip(results, extractions, strict=True):
            set_record(each, extraction, years)
        return results
    if extractions:
        set_record(result, extractions[0], years)
    else:
        result.reason, result.is_expected = page.why_no_article, False
    return [result]


def _note_redirect(result: Result, location: bytes, site: Site) -> None:
    with suppress(ValueError):
        result.redirects_to = urljoin(result.url, safe_url_string(location))
        if isinstance(site, JournalSite) and (target := site.locate(result.redirects_to)):
            result.target_key = target.key


def _download_of(response: Archived, rules: Rules) -> Download:
    if response.is_truncated:
        raise BrokenBody("only the start of the body was read (DOWNLOAD_MAXSIZE)")
    body = whole_body(response.body, response.header, rules.max_body_bytes)
    return Download(response.url, replaced(body, rules.unmasked), response.header("Content-Type"))


def schema_error(record: Record) -> str | None:
    """Describe how the record breaks the schema, or return None if it is valid."""
    fault = next(RecordValidator().iter_errors(record), None)
    return fault and f"{'.'.join(map(str, fault.absolute_path))}: {fault.message}"


def set_record(result: Result, extraction: Extraction, years: Ranges | None) -> None:
    """Put the record into the result, or else the reason why the schema rejects it."""
    record = extraction.record
    record["fetched_at"] = result.fetched_at
    if fault := schema_error(record):
        result.reason = f"rejected by the schema: {fault}"[:_MAX_REASON_LENGTH]
        return
    result.key, result.record = identify(record).key, record
    result.provenance, result.incomplete = (
        extraction.provenance,
        extraction if extraction.addition_keys else None,
    )
    result.is_out_of_scope = bool(years and record["year"] and record["year"] not in years)


def read_all(
    files: Sequence[WarcFile],
    readers: Readers,
    sites: KnownSites,
    options: ExtractionOptions,
    max_body_bytes: int,
    start_urls: Sequence[str] = (),
) -> Iterator[Batch]:
    """Yield the results of the files in order, skipping those of spiders with callbacks of their own."""
    jobs: list[tuple[Span, Rules]] = []
    unmasked = {mask: value for value, mask in masks_of_urls(start_urls).items()}
    for file in files:
        info = file.info
        if site := sites.for_run(info.spider, info.source):
            years = Ranges.of_years(info.years) if info.years else None
            rules = Rules(site, options, years, max_body_bytes, unmasked)
            starts = range(0, file.size, SPAN_BYTES)
            jobs += [(Span(file.path, start, min(start + SPAN_BYTES, file.size)), rules) for start in starts]
    ahead = readers.results(partial(read_span, span, rules, not span.start) for span, rules in jobs)
    position = 0
    with explaining_read_errors():
        for span, rules in track(jobs, len(jobs), "Reading WARC files"):
            batch = next(ahead, None)
            position = position if span.start else 0
            # A worker has to guess where its span's first record begins. If it was wrong, read the span again.
            if batch is None or batch.first != position:
                batch = read_span(Span(span.path, position, span.end), rules, is_aligned=True)
            position = batch.next
            yield batch
