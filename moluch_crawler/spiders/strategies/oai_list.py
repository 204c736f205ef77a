"""Reads an OAI-PMH list to its end, one request at a time, and works around a repository that breaks it off.

If ListRecords breaks, the same dates are read again with ListIdentifiers. If that breaks too, the span of dates is
halved. Records of which only the identifiers came are then requested by their dates, and finally one by one. A list
that states no size and ends with a full page is checked in the same ways.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from moluch_crawler.extraction.oai import requests
from moluch_crawler.extraction.oai.answers import Answer, Entry
from moluch_crawler.store.journals import OaiRecord, OaiRecords, RecordState
from moluch_crawler.utils.urls import bounded

RECORDS, IDENTIFIERS, ONE_RECORD = "ListRecords", "ListIdentifiers", "GetRecord"
_SIZE_TOLERANCE = 0.05
"""`completeListSize` may be an estimate, so it may exceed a list that otherwise seems whole by this share."""
_MAX_RESTARTS = 5
_MAX_REPEATS = 3
_MAX_EMPTY_PAGES = 200
_MAX_SPANS_WITHOUT_NEW_RECORDS = 6
_MAX_FAILURES_IN_A_ROW = 10
_GAP_SIZE, _MIN_GAP_SIZE = 100, 10
_PAGE_SIZE_STEP = 5
"""The size of a repository's pages is a multiple of this."""
_DAY = 86_400

Span = list[int | None]
"""A span is the `from` and `until` of a request, in seconds since 1970."""


class Unstored(NamedTuple):
    """Names the records of a response that the pipelines refused, with the reason."""

    identifiers: Collection[str]
    reason: str


@dataclass
class OaiCursor:
    """Records how far the list has been read. It is stored as JSON with each page, so its field names cannot change.

    A "reading" is one pass over a list, and "news" are records that no earlier pass of this cursor has listed.
    """

    endpoint: str
    set_spec: str | None
    has_seconds: bool
    is_update: bool
    first_reading: int
    reading: int
    """Each pass takes the journal's next number, and marks the records that it lists with that number."""
    spans: list[Span]
    """These spans of dates are yet to be read."""
    span: Span = field(default_factory=list)
    span_reading: int = 0
    """This is the number of the first pass over the current span."""
    span_size: int = 0
    span_news: int = 0
    verb: str = RECORDS
    token: str | None = None
    news: int = 0
    """This counts the new records of the current pass."""
    longest_page: int = 0
    pages_in_vain: int = 0
    """This counts the pages in a row that listed nothing that the current pass had not listed already."""
    restarts: int = 0
    barren_spans: int = 0
    """This counts the spans in a row that had no new record."""
    has_asked_twice: bool = False
    has_nameless: bool = False
    """This says whether an entry of the current pass had no identifier."""
    is_checking: bool = False
    """This says that a list that seemed whole is being checked, and has not yet proved incomplete."""
    gaps_after: str | None = None
    """Once the lists are read, missing records are requested by date. This is the last datestamp requested."""
    identifier: str = ""
    """This names the record that is being requested with GetRecord."""
    failures: int = 0
    """This counts the GetRecord requests that have failed in a row."""
    size: int = 0
    """This is the `completeListSize` of the whole list."""
    trouble: str | None = None
    """This is the reason why the list may be incomplete."""
    deleted: int = 0
    """This counts the stored records that the repository has marked as deleted since the cursor began."""
    a_deleted_url: str | None = None


@dataclass
class ListReader:
    """Advances a cursor. Each public method returns the URL to request next, or None at the end."""

    cursor: OaiCursor
    records: OaiRecords
    page_key_of: Callable[[Entry], str | None]
    changed_pages: list[str] = field(default_factory=list)
    """These are the keys of the pages whose records have changed."""

    def first_url(self) -> str | None:
        """Begin the first span."""
        return self._next_span()

    def answer_received(self, answer: Answer, unstored: Unstored) -> str | None:
        """Store the entries of one response, and decide how to go on."""
        cursor, code = self.cursor, answer.error_code
        cursor.has_asked_twice = False
        if cursor.verb == ONE_RECORD:
            return self._record_received(answer, unstored.reason)
        if code == "badResumptionToken" and cursor.news and cursor.restarts < _MAX_RESTARTS:
            cursor.restarts += 1
            return self._start_pass(cursor.verb)
        if code and code != "noRecordsMatch":
            return self._pass_ended(f"the repository answers {code}")
        if not code and answer.verb != cursor.verb:
            return self._pass_ended(f"the repository does not answer {cursor.verb}")
        unseen = self._store_page(answer.entries, *unstored)
        cursor.span_size = max(cursor.span_size, answer.complete_list_size or 0)
        if cursor.span_reading == cursor.first_reading:
            cursor.size = cursor.span_size
        cursor.longest_page = max(cursor.longest_page, len(answer.entries))
        if not answer.token:
            is_full = len(answer.entries) in (0, cursor.longest_page)
            is_a_page = bool(cursor.token) or len(answer.entries) % _PAGE_SIZE_STEP == 0
            may_be_cut = is_full and is_a_page and not cursor.span_size and cursor.span_news > 0
            return self._pass_ended(None, is_last_page_full=is_full, may_be_cut=may_be_cut)
        cursor.pages_in_vain = 0 if unseen else cursor.pages_in_vain + 1
        is_loop = not unseen and answer.token == cursor.token
        if is_loop or cursor.pages_in_vain >= (_MAX_REPEATS if answer.entries else _MAX_EMPTY_PAGES):
            return self._pass_ended("the list repeats itself")
        cursor.token = answer.token
        return self._current_url()

    def request_failed(self, reason: str, *, may_be_temporary: bool) -> str | None:
        """Repeat the request once if the failure may be temporary, or else work around it.

        `may_be_temporary` says that the downloader took the response for a good one, and so has not retried it.
        """
        cursor = self.cursor
        cursor.has_asked_twice = may_be_temporary and not cursor.has_asked_twice
        if cursor.has_asked_twice:
            return self._current_url()
        return self._record_failed(reason) if cursor.verb == ONE_RECORD else self._pass_ended(reason)

    def _current_url(self) -> str:
        cursor = self.cursor
        if cursor.verb == ONE_RECORD:
            return requests.get_record(cursor.endpoint, cursor.identifier)
        if cursor.token:
            return requests.resume(cursor.endpoint, cursor.verb, cursor.token)
        since, until = (None if each is None else self._datestamp(each) for each in cursor.span)
        list_url = requests.list_records if cursor.verb == RECORDS else requests.list_identifiers
        return list_url(cursor.endpoint, cursor.set_spec, since, until)

    def _datestamp(self, seconds: int) -> str:
        return requests.format_datestamp(
            datetime.fromtimestamp(seconds, UTC), with_seconds=self.cursor.has_seconds
        )

    def _start_pass(self, verb: str) -> str:
        cursor = self.cursor
        cursor.verb, cursor.token, cursor.reading = verb, None, cursor.reading + 1
        cursor.news = cursor.pages_in_vain = cursor.longest_page = 0
        cursor.has_nameless = False
        return self._current_url()

    def _start_span(self, span: Span) -> str:
        cursor = self.cursor
        cursor.span, cursor.span_reading = span, cursor.reading + 1
        cursor.span_size = cursor.span_news = cursor.restarts = 0
        return self._start_pass(RECORDS)

    def _next_span(self) -> str | None:
        if self.cursor.spans:
            return self._start_span(self.cursor.spans.pop())
        self.cursor.gaps_after = ""
        return self._next_gap()

    def _pass_ended(
        self, trouble: str | None, *, is_last_page_full: bool = True, may_be_cut: bool = False
    ) -> str | None:
        """Decide whether the span is complete, or must be read again as identifiers or in halves."""
        cursor = self.cursor
        if cursor.gaps_after is not None:
            return self._next_gap()
        if trouble and cursor.is_checking:
            return self._next_span()
        count = self.records.count_since(cursor.span_reading)
        missing = cursor.span_size - count
        if cursor.verb == RECORDS:
            is_whole = not trouble and missing <= 0 and not cursor.has_nameless
            cursor.is_checking |= is_whole and may_be_cut and cursor.span_reading == cursor.first_reading
            return self._next_span() if is_whole and not may_be_cut else self._start_pass(IDENTIFIERS)
        # A list that is cut ends with a full page, and one whose size was an estimate hardly does.
        is_estimate = not is_last_page_full and is_near(count, cursor.span_size)
        is_whole = (count > 0 and missing == 0) if trouble else (missing <= 0 or is_estimate)
        if may_be_cut:
            self._halve()
        elif not is_whole and not self._halve():
            cursor.trouble = cursor.trouble or trouble
        return self._next_span()

    def _halve(self) -> bool:
        """Queue the two halves of the span. Return False if it cannot be split, or splitting has stopped helping."""
        cursor = self.cursor
        cursor.barren_spans = 0 if cursor.span_news else cursor.barren_spans + 1
        unit, (since, until) = 1 if cursor.has_seconds else _DAY, cursor.span
        middle = seconds_of(self.records.middle_datestamp(cursor.span_reading))
        if middle is None or cursor.barren_spans >= _MAX_SPANS_WITHOUT_NEW_RECORDS:
            return False
        middle -= middle % unit
        if middle == until:
            middle -= unit
        if (since is not None and middle < since) or (until is not None and middle >= until):
            return False
        cursor.spans += [[middle + unit, until], [since, middle]]
        return True

    def _next_gap(self) -> str | None:
        """Request the next run of missing records by its dates, or the records one by one if they are few."""
        wanted = self.records.wanted(_GAP_SIZE, self.cursor.gaps_after)
        if len(wanted) >= _MIN_GAP_SIZE:
            span = [seconds_of(wanted[0].datestamp), seconds_of(wanted[-1].datestamp)]
            if None not in span:
                self.cursor.gaps_after = wanted[-1].datestamp
                return self._start_span(span)
        return self._next_record()

    def _next_record(self) -> str | None:
        cursor = self.cursor
        if cursor.failures >= _MAX_FAILURES_IN_A_ROW or not (wanted := self.records.wanted(1)):
            return None
        cursor.verb, cursor.identifier = ONE_RECORD, wanted[0].identifier
        return self._current_url()

    def _record_received(self, answer: Answer, why_unstored: str) -> str | None:
        cursor = self.cursor
        entry = next(
            (each for each in answer.entries if each.extraction or each.fault or each.is_deleted), None
        )
        if why_unstored or not entry:
            return self._record_failed(
                why_unstored or f"the repository answers {answer.error_code or 'no record'}"
            )
        self._store_entries({cursor.identifier: entry}, (), "")
        cursor.failures = 0
        return self._next_record()

    def _record_failed(self, reason: str) -> str | None:
        [old] = self.records.known([self.cursor.identifier]).values()
        self.records.keep([old._replace(state=RecordState.FAILED, reason=reason)])
        # Records that failed before do not count, or they would block the rest in every run.
        self.cursor.failures += not old.reason
        return self._next_record()

    def _store_page(self, entries: tuple[Entry, ...], unstored: Collection[str], why: str) -> int:
        self.cursor.has_nameless |= not all(each.identifier for each in entries)
        return self._store_entries(
            {bounded(each.identifier): each for each in entries if each.identifier}, unstored, why
        )

    def _store_entries(self, by_identifier: dict[str, Entry], unstored: Collection[str], why: str) -> int:
        """Store the state of each entry, and return how many the current pass had not listed yet."""
        cursor, known = self.cursor, self.records.known(list(by_identifier))
        new = len(by_identifier) - sum(each.reading >= cursor.first_reading for each in known.values())
        cursor.news += new
        cursor.span_news += new
        cursor.is_checking &= not new
        rows = [self._updated_record(name, entry, known.get(name)) for name, entry in by_identifier.items()]
        self.records.keep(
            [
                row._replace(state=RecordState.FAILED, reason=why) if row.identifier in unstored else row
                for row in rows
            ]
        )
        return len(by_identifier) - sum(each.reading == cursor.reading for each in known.values())

    def _updated_record(self, name: str, entry: Entry, old: OaiRecord | None) -> OaiRecord:
        """Return the row to store for an entry, given the row that was stored for it before."""
        cursor = self.cursor
        before = old or OaiRecord(name, RecordState.WANTED, 0)
        page_key = before.page_key if old and not entry.extraction else self.page_key_of(entry)
        row = before._replace(reading=cursor.reading, datestamp=entry.datestamp, page_key=page_key)
        has_changed = before.datestamp != entry.datestamp
        if entry.is_deleted:
            if before.url and before.state != RecordState.DELETED:
                cursor.deleted, cursor.a_deleted_url = cursor.deleted + 1, before.url
            return row._replace(state=RecordState.DELETED)
        if entry.extraction:
            if old and page_key and (has_changed or old.state != RecordState.STORED):
                self.changed_pages.append(page_key)
            return row._replace(state=RecordState.STORED, url=entry.extraction.record["url"], reason=None)
        if entry.fault:
            state = RecordState.UNTITLED if entry.is_untitled else RecordState.FAILED
            return row._replace(state=state, reason=entry.fault)
        is_due = not cursor.is_update and before.reading < cursor.first_reading
        is_wanted = has_changed or is_due or before.state == RecordState.DELETED
        return row._replace(state=RecordState.WANTED) if is_wanted else row


def is_near(count: int, size: int) -> bool:
    """Return whether `count` is close enough to the stated `size` for that to have been an estimate."""
    return size - count <= max(1, size * _SIZE_TOLERANCE)


def seconds_of(datestamp: str | None) -> int | None:
    """Return a datestamp as seconds since 1970, or None if it is not valid."""
    try:
        moment = datetime.fromisoformat(datestamp or "")
    except ValueError:
        return None
    # Beyond these years some systems cannot format a date.
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if 1970 < moment.year < 3000 else None
