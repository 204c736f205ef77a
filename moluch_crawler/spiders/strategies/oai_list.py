"""Reads a repository's list to its end, one request at a time, and gets round whatever breaks it.

A broken list of records is read again as identifiers. If that breaks too, its span of dates is halved. Records of
which only the identifiers came are then asked for by their dates, and last one by one. A list that states
no size, and ends with a full page, is checked in the same ways.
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
_ESTIMATE = 0.05
"""By how much `completeListSize` may exceed a list that nothing else shows to be short."""
_MOST_RESTARTS = 5
_MOST_REPEATS = 3
_MOST_EMPTY_PAGES = 200
_MOST_BARREN_SPANS = 6
_MOST_FAILURES_IN_A_ROW = 10
_GAP_SIZE, _FEWEST_IN_A_GAP = 100, 10
_PAGE_SIZE_STEP = 5
"""The size of a repository's pages is a multiple of this."""
_DAY = 86_400

Span = list[int | None]
"""`from` and `until`, in seconds since 1970."""


class Unstored(NamedTuple):
    """The records of a response that the pipelines refused."""

    identifiers: Collection[str]
    reason: str


@dataclass
class OaiCursor:
    """How far the list has been read. It is stored with each page's end."""

    endpoint: str
    set_spec: str | None
    has_seconds: bool
    is_update: bool
    first_reading: int
    reading: int
    """Each pass over a list has the journal's next number, and marks the records that it gives with that."""
    spans: list[Span]
    """Those that are yet to be read."""
    span: Span = field(default_factory=list)
    span_reading: int = 0
    """The first reading of this span."""
    span_size: int = 0
    span_news: int = 0
    verb: str = RECORDS
    token: str | None = None
    news: int = 0
    """How many records this reading has given that no earlier one of the cursor had."""
    longest_page: int = 0
    pages_in_vain: int = 0
    restarts: int = 0
    barren_spans: int = 0
    has_asked_twice: bool = False
    has_nameless: bool = False
    """Whether an entry of this reading had no identifier."""
    is_checking: bool = False
    """Whether a list that seemed whole is being checked, and nothing has yet shown that it was not."""
    gaps_after: str | None = None
    """Once the lists are read: the datestamp up to which missing records have been asked for by date."""
    identifier: str = ""
    """Of the record that is being asked for alone."""
    failures: int = 0
    """Of such requests, in a row."""
    size: int = 0
    """The `completeListSize` of the whole list."""
    trouble: str | None = None
    """Why the list may not be whole."""
    deleted: int = 0
    """Of those that we hold, in this round."""
    a_deleted_url: str | None = None


@dataclass
class ListReader:
    """Each method returns the address to ask for next, or None at the end."""

    cursor: OaiCursor
    records: OaiRecords
    page_key_of: Callable[[Entry], str | None]
    changed_pages: list[str] = field(default_factory=list)
    """The keys of the pages of records that have changed."""

    def first_url(self) -> str | None:
        return self._next_span()

    def answer_received(self, answer: Answer, unstored: Unstored) -> str | None:
        """Note the entries of one response."""
        cursor, code = self.cursor, answer.error_code
        cursor.has_asked_twice = False
        if cursor.verb == ONE_RECORD:
            return self._took_one(answer, unstored.reason)
        if code == "badResumptionToken" and cursor.news and cursor.restarts < _MOST_RESTARTS:
            cursor.restarts += 1
            return self._start(cursor.verb)
        if code and code != "noRecordsMatch":
            return self._ended(f"the repository answers {code}")
        if not code and answer.verb != cursor.verb:
            return self._ended(f"the repository does not answer {cursor.verb}")
        unseen = self._note(answer.entries, *unstored)
        cursor.span_size = max(cursor.span_size, answer.complete_list_size or 0)
        if cursor.span_reading == cursor.first_reading:
            cursor.size = cursor.span_size
        cursor.longest_page = max(cursor.longest_page, len(answer.entries))
        if not answer.token:
            is_full = len(answer.entries) in (0, cursor.longest_page)
            is_a_page = bool(cursor.token) or len(answer.entries) % _PAGE_SIZE_STEP == 0
            may_be_cut = is_full and is_a_page and not cursor.span_size and cursor.span_news > 0
            return self._ended(None, is_last_page_full=is_full, may_be_cut=may_be_cut)
        cursor.pages_in_vain = 0 if unseen else cursor.pages_in_vain + 1
        is_loop = not unseen and answer.token == cursor.token
        if is_loop or cursor.pages_in_vain >= (_MOST_REPEATS if answer.entries else _MOST_EMPTY_PAGES):
            return self._ended("the list repeats itself")
        cursor.token = answer.token
        return self._address()

    def request_failed(self, reason: str, *, may_pass: bool) -> str | None:
        """`may_pass`: the downloader took it for a good answer, and so has not tried again."""
        cursor = self.cursor
        cursor.has_asked_twice = may_pass and not cursor.has_asked_twice
        if cursor.has_asked_twice:
            return self._address()
        return self._one_failed(reason) if cursor.verb == ONE_RECORD else self._ended(reason)

    def _address(self) -> str:
        cursor = self.cursor
        if cursor.verb == ONE_RECORD:
            return requests.get_record(cursor.endpoint, cursor.identifier)
        if cursor.token:
            return requests.resume(cursor.endpoint, cursor.verb, cursor.token)
        since, until = (None if each is None else self._spelt(each) for each in cursor.span)
        ask = requests.list_records if cursor.verb == RECORDS else requests.list_identifiers
        return ask(cursor.endpoint, cursor.set_spec, since, until)

    def _spelt(self, seconds: int) -> str:
        return requests.format_datestamp(
            datetime.fromtimestamp(seconds, UTC), with_seconds=self.cursor.has_seconds
        )

    def _start(self, verb: str) -> str:
        cursor = self.cursor
        cursor.verb, cursor.token, cursor.reading = verb, None, cursor.reading + 1
        cursor.news = cursor.pages_in_vain = cursor.longest_page = 0
        cursor.has_nameless = False
        return self._address()

    def _start_span(self, span: Span) -> str:
        cursor = self.cursor
        cursor.span, cursor.span_reading = span, cursor.reading + 1
        cursor.span_size = cursor.span_news = cursor.restarts = 0
        return self._start(RECORDS)

    def _next_span(self) -> str | None:
        if self.cursor.spans:
            return self._start_span(self.cursor.spans.pop())
        self.cursor.gaps_after = ""
        return self._next_gap()

    def _ended(
        self, trouble: str | None, *, is_last_page_full: bool = True, may_be_cut: bool = False
    ) -> str | None:
        cursor = self.cursor
        if cursor.gaps_after is not None:
            return self._next_gap()
        if trouble and cursor.is_checking:
            return self._next_span()
        count = self.records.count_since(cursor.span_reading)
        lacking = cursor.span_size - count
        if cursor.verb == RECORDS:
            is_whole = not trouble and lacking <= 0 and not cursor.has_nameless
            cursor.is_checking |= is_whole and may_be_cut and cursor.span_reading == cursor.first_reading
            return self._next_span() if is_whole and not may_be_cut else self._start(IDENTIFIERS)
        # A list that is cut ends with a full page, and one whose size was an estimate hardly does.
        is_estimate = not is_last_page_full and is_near(count, cursor.span_size)
        is_whole = (count > 0 and lacking == 0) if trouble else (lacking <= 0 or is_estimate)
        if may_be_cut:
            self._halve()
        elif not is_whole and not self._halve():
            cursor.trouble = cursor.trouble or trouble
        return self._next_span()

    def _halve(self) -> bool:
        """Adds the span's two halves to those yet to be read. False if it cannot be cut, or that is in vain."""
        cursor = self.cursor
        cursor.barren_spans = 0 if cursor.span_news else cursor.barren_spans + 1
        unit, (since, until) = 1 if cursor.has_seconds else _DAY, cursor.span
        middle = seconds_of(self.records.middle_datestamp(cursor.span_reading))
        if middle is None or cursor.barren_spans >= _MOST_BARREN_SPANS:
            return False
        middle -= middle % unit
        if middle == until:
            middle -= unit
        if (since is not None and middle < since) or (until is not None and middle >= until):
            return False
        cursor.spans += [[middle + unit, until], [since, middle]]
        return True

    def _next_gap(self) -> str | None:
        wanted = self.records.wanted(_GAP_SIZE, self.cursor.gaps_after)
        if len(wanted) >= _FEWEST_IN_A_GAP:
            span = [seconds_of(wanted[0].datestamp), seconds_of(wanted[-1].datestamp)]
            if None not in span:
                self.cursor.gaps_after = wanted[-1].datestamp
                return self._start_span(span)
        return self._next_one()

    def _next_one(self) -> str | None:
        cursor = self.cursor
        if cursor.failures >= _MOST_FAILURES_IN_A_ROW or not (wanted := self.records.wanted(1)):
            return None
        cursor.verb, cursor.identifier = ONE_RECORD, wanted[0].identifier
        return self._address()

    def _took_one(self, answer: Answer, why_unstored: str) -> str | None:
        cursor = self.cursor
        entry = next(
            (each for each in answer.entries if each.extraction or each.fault or each.is_deleted), None
        )
        if why_unstored or not entry:
            return self._one_failed(
                why_unstored or f"the repository answers {answer.error_code or 'no record'}"
            )
        self._keep({cursor.identifier: entry}, (), "")
        cursor.failures = 0
        return self._next_one()

    def _one_failed(self, reason: str) -> str | None:
        [old] = self.records.known([self.cursor.identifier]).values()
        self.records.keep([old._replace(state=RecordState.FAILED, reason=reason)])
        # Those that are known to fail must not stand before the rest in every run.
        self.cursor.failures += not old.reason
        return self._next_one()

    def _note(self, entries: tuple[Entry, ...], unstored: Collection[str], why: str) -> int:
        self.cursor.has_nameless |= not all(each.identifier for each in entries)
        return self._keep(
            {bounded(each.identifier): each for each in entries if each.identifier}, unstored, why
        )

    def _keep(self, named: dict[str, Entry], unstored: Collection[str], why: str) -> int:
        """Returns how many this reading of the list had not given yet."""
        cursor, known = self.cursor, self.records.known(list(named))
        news = len(named) - sum(each.reading >= cursor.first_reading for each in known.values())
        cursor.news += news
        cursor.span_news += news
        cursor.is_checking &= not news
        rows = [self._listed(name, entry, known.get(name)) for name, entry in named.items()]
        self.records.keep(
            [
                row._replace(state=RecordState.FAILED, reason=why) if row.identifier in unstored else row
                for row in rows
            ]
        )
        return len(named) - sum(each.reading == cursor.reading for each in known.values())

    def _listed(self, name: str, entry: Entry, old: OaiRecord | None) -> OaiRecord:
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
            fate = RecordState.UNTITLED if entry.is_untitled else RecordState.FAILED
            return row._replace(state=fate, reason=entry.fault)
        is_due = not cursor.is_update and before.reading < cursor.first_reading
        is_wanted = has_changed or is_due or before.state == RecordState.DELETED
        return row._replace(state=RecordState.WANTED) if is_wanted else row


def is_near(count: int, size: int) -> bool:
    return size - count <= max(1, size * _ESTIMATE)


def seconds_of(datestamp: str | None) -> int | None:
    try:
        moment = datetime.fromisoformat(datestamp or "")
    except ValueError:
        return None
    # Beyond these years some systems cannot spell a date.
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if 1970 < moment.year < 3000 else None
