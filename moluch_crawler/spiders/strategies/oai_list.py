"""Compares the identifiers that an OAI-PMH repository lists with ours, and fetches the difference.

The list is read with one verb. Unless a count confirms it, it is read with the other verb too, and then in halves of
its dates. Records of which only the identifiers came are then requested by their dates, and finally one by one. An
update first reads the records that have changed, and stops at the list's first page if the two totals then agree.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from moluch_crawler.extraction.oai import requests
from moluch_crawler.extraction.oai.answers import Answer, Entry
from moluch_crawler.store.journals import OaiRecord, OaiRecords, RecordState
from moluch_crawler.utils.console import counted
from moluch_crawler.utils.urls import bounded

RECORDS, IDENTIFIERS, ONE_RECORD = "ListRecords", "ListIdentifiers", "GetRecord"
_MAX_GAP_PERCENT = 1
"""`completeListSize` may be an estimate, so a gap of this size that nothing can fill does not fail the run."""
_OVERRUN_FACTOR, _OVERRUN_MARGIN = 2, 1_000
"""A list is taken to be endless once it has this many times its stated size, and this many entries more."""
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
_ALL_DATES: Span = [None, None]
_GONE = (RecordState.DELETED, RecordState.UNLISTED)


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
    ignores_set: bool = False
    """This says that even the first page of a list had entries of other sets."""
    trouble: str | None = None
    """This is the reason why the list may be incomplete."""
    deleted: int = 0
    """This counts the stored records that the repository has marked as deleted since the cursor began."""
    a_deleted_url: str | None = None
    first_verb: str = RECORDS
    """Each span is read with this verb first. An update has most records already, and needs only identifiers."""
    has_all_changes: bool = False
    """This says that an update has read the list of changed records to its end."""
    is_relisting: bool = False
    """This says that an update reads the whole list, since the totals have not been seen to agree."""
    has_seen_end: bool = False
    """This says that a pass over the whole list has ended with no fault."""
    is_due_for_relisting: bool = False
    """This says that equal totals are not enough, as they can hide one removal and one backdated addition."""
    known_gap: int = 0
    """The last complete list lacked this many records of its stated size, which no other request could find."""
    span_trouble: str | None = None
    live_repeats: int = 0
    """This counts the entries of the current pass that repeat a record which is not deleted."""
    deleted_repeats: int = 0
    """This counts the other repeated entries of the current pass, and those of other sets. A stated size has them."""
    span_surplus: int = 0
    surplus: int = 0
    """These are the `deleted_repeats` of a finished pass over the current span, and over the whole list."""

    @property
    def lists_all(self) -> bool:
        """Whether every record of the repository should be listed, and not only those that have changed."""
        return not self.is_update or self.is_relisting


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
            return self._pass_ended(f"the repository answers {code}", is_refused=not cursor.token)
        if not code and answer.verb != cursor.verb:
            return self._pass_ended(f"the repository does not answer {cursor.verb}")
        may_stop = cursor.has_all_changes and cursor.span == _ALL_DATES and answer.token and not cursor.token
        ours = self.records.count_by_state() if may_stop and not cursor.is_due_for_relisting else None
        unseen = self._store_page(answer.entries, *unstored)
        cursor.deleted_repeats += answer.foreign
        cursor.ignores_set |= bool(answer.foreign and not cursor.token)
        if answer.foreign and not self._is_the_same_list(answer):
            return self._pass_ended(
                f"the list goes on with records that are not of the set {cursor.set_spec}"
            )
        cursor.span_size = max(cursor.span_size, answer.complete_list_size or 0)
        if cursor.span == _ALL_DATES:
            cursor.size = cursor.span_size
        if ours and ours == self.records.count_by_state() and answer.complete_list_size == self._our_total():
            cursor.is_relisting = False
            return self._next_span()
        length = len(answer.entries) + answer.foreign
        cursor.longest_page = max(cursor.longest_page, length)
        if not answer.token:
            is_full = length in (0, cursor.longest_page)
            is_a_page = bool(cursor.token) or (length > 0 and length % _PAGE_SIZE_STEP == 0)
            return self._pass_ended(None, ends_with_full_page=is_full and is_a_page)
        if cursor.span_size and cursor.news > _OVERRUN_FACTOR * cursor.span_size + _OVERRUN_MARGIN:
            cursor.trouble = (
                f"the list says that it has {counted(cursor.span_size, 'record')}, "
                f"and was stopped when it had given {cursor.news:,} with no end"
            )
            return None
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

    def _is_the_same_list(self, answer: Answer) -> bool:
        """Return whether a page with entries of other sets continues the list that the pass began.

        If a token has forgotten the set, it leads into the whole repository's list, and skips records of the set.
        """
        cursor = self.cursor
        listed = self.records.count_since(cursor.reading) + cursor.deleted_repeats
        return cursor.ignores_set or listed <= cursor.span_size == answer.complete_list_size

    def _current_url(self) -> str:
        cursor = self.cursor
        if cursor.verb == ONE_RECORD:
            return requests.get_record(cursor.endpoint, cursor.identifier)
        if cursor.token:
            return requests.resume(cursor.endpoint, cursor.verb, cursor.token, cursor.set_spec)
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
        cursor.live_repeats = cursor.deleted_repeats = 0
        cursor.has_nameless = False
        return self._current_url()

    def _start_span(self, span: Span, verb: str) -> str:
        cursor = self.cursor
        cursor.span, cursor.span_reading, cursor.span_trouble = span, cursor.reading + 1, None
        cursor.span_size = cursor.span_news = cursor.span_surplus = cursor.restarts = 0
        return self._start_pass(verb)

    def _next_span(self) -> str | None:
        if self.cursor.spans:
            return self._start_span(self.cursor.spans.pop(), self.cursor.first_verb)
        self.cursor.gaps_after = ""
        return self._next_gap()

    def _our_total(self) -> int:
        """Count the records, deleted ones too, that the repository is believed to list."""
        counts = self.records.count_by_state()
        return counts.total() - counts[RecordState.UNLISTED]

    def _pass_ended(
        self, trouble: str | None, *, ends_with_full_page: bool = False, is_refused: bool = False
    ) -> str | None:
        """Decide whether the span is complete, or must be read again with the other verb or in halves."""
        cursor = self.cursor
        if cursor.gaps_after is not None:
            return self._next_gap()
        if not trouble:
            cursor.span_surplus = max(cursor.span_surplus, cursor.deleted_repeats)
        count = self.records.count_since(cursor.span_reading)
        missing = cursor.span_size - cursor.span_surplus - count
        if cursor.live_repeats and not trouble and (missing > 0 or not cursor.span_size):
            trouble = f"the list repeats {counted(cursor.live_repeats, 'record')}, so it has skipped others"
        if not cursor.lists_all:
            # Whatever the list of changes lacks, the whole list shows.
            cursor.has_all_changes, cursor.is_relisting = not trouble and missing <= 0, True
            cursor.first_verb = RECORDS if is_refused else IDENTIFIERS
            return self._start_span(list(_ALL_DATES), cursor.first_verb)
        if cursor.span == _ALL_DATES:
            cursor.surplus = cursor.span_surplus
            cursor.has_seen_end |= count > 0 and not trouble
        if cursor.verb != cursor.first_verb:
            return self._second_pass_ended(trouble, count, missing, ends_with_full_page)
        if not trouble and not cursor.has_nameless and self._is_confirmed(missing):
            return self._next_span()
        cursor.span_trouble = trouble
        cursor.is_checking |= cursor.span == _ALL_DATES and cursor.has_seen_end and not cursor.size
        return self._start_pass(IDENTIFIERS if cursor.verb == RECORDS else RECORDS)

    def _is_confirmed(self, missing: int) -> bool:
        """Return whether one pass that had no fault is enough, as a count or an earlier list agrees with it."""
        cursor = self.cursor
        if cursor.span_size and missing <= 0:
            return True
        if cursor.is_update and cursor.span == _ALL_DATES:
            has_all_of_ours = self.records.count_since(cursor.span_reading) == self._our_total()
            return has_all_of_ours and missing <= cursor.known_gap
        return not (cursor.span_size or cursor.span_news)

    def _second_pass_ended(
        self, trouble: str | None, count: int, missing: int, ends_with_full_page: bool
    ) -> str | None:
        cursor = self.cursor
        if trouble and cursor.is_checking:
            return self._next_span()
        if cursor.span_size:
            is_whole = missing == 0 if trouble else missing <= 0
        else:
            has_listed_all = cursor.is_checking or self.records.count_since(cursor.reading) == count
            trouble = trouble or (None if has_listed_all else cursor.span_trouble)
            # A repository that limits its lists cuts both at the end of a page.
            is_whole = not trouble and has_listed_all and not (ends_with_full_page and cursor.span_news)
        # Once the whole list has been seen to end, its stated size decides whether anything is missing.
        if not (is_whole or self._halve() or (cursor.size and cursor.has_seen_end)):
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
                return self._start_span(span, RECORDS)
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
        self._store_entries([(cursor.identifier, entry)], (), "")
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
        named = [(bounded(each.identifier), each) for each in entries if each.identifier]
        return self._store_entries(named, unstored, why)

    def _store_entries(self, named: list[tuple[str, Entry]], unstored: Collection[str], why: str) -> int:
        """Store the state of each entry, and return how many the current pass had not listed yet."""
        cursor, known = self.cursor, self.records.known([name for name, _ in named])
        rows: dict[str, OaiRecord] = {}
        unseen = new = 0
        for name, entry in named:
            old = rows.get(name) or known.get(name)
            is_repeat = old is not None and old.reading == cursor.reading
            if old and self._is_superseded(entry, old):
                cursor.deleted_repeats += 1
                continue
            if old and is_repeat:
                is_of_a_deletion = entry.is_deleted or old.state == RecordState.DELETED
                cursor.deleted_repeats += is_of_a_deletion
                cursor.live_repeats += not is_of_a_deletion
            unseen += not is_repeat
            new += not old or old.reading < cursor.first_reading
            row = self._updated_record(name, entry, old)
            rows[name] = row._replace(state=RecordState.FAILED, reason=why) if name in unstored else row
        cursor.news += new
        cursor.span_news += new
        cursor.is_checking &= not new
        self.records.keep(list(rows.values()))
        return unseen

    def _is_superseded(self, entry: Entry, old: OaiRecord) -> bool:
        """Return whether a list that has a record both as live and as deleted has a later word on it than `entry`."""
        is_repeat = old.reading == self.cursor.reading
        stamp, old_stamp = seconds_of(entry.datestamp) or 0, seconds_of(old.datestamp) or 0
        if not entry.is_deleted:
            return is_repeat and old.state == RecordState.DELETED and stamp < old_stamp
        is_live = old.state not in _GONE and self.cursor.verb != ONE_RECORD
        return is_live and (stamp <= old_stamp if is_repeat else 0 < stamp < old_stamp)

    def _updated_record(self, name: str, entry: Entry, old: OaiRecord | None) -> OaiRecord:
        """Return the row to store for an entry, given the row that was stored for it before."""
        cursor = self.cursor
        before = old or OaiRecord(name, RecordState.WANTED, 0)
        page_key = before.page_key if old and not entry.extraction else self.page_key_of(entry)
        row = before._replace(reading=cursor.reading, datestamp=entry.datestamp, page_key=page_key)
        has_changed = before.datestamp != entry.datestamp
        if entry.is_deleted:
            if before.url and before.state not in _GONE:
                cursor.deleted, cursor.a_deleted_url = cursor.deleted + 1, before.url
            return row._replace(state=RecordState.DELETED)
        if entry.extraction:
            if old and page_key and (has_changed or old.state != RecordState.STORED):
                self.changed_pages.append(page_key)
            return row._replace(state=RecordState.STORED, url=entry.extraction.record["url"], reason=None)
        # A list may leave out metadata that GetRecord gives.
        if entry.fault and (entry.has_metadata or cursor.verb == ONE_RECORD):
            state = RecordState.UNTITLED if entry.is_untitled else RecordState.FAILED
            return row._replace(state=state, reason=entry.fault)
        is_due = not cursor.is_update and before.reading < cursor.first_reading
        is_wanted = has_changed or is_due or before.state in _GONE
        return row._replace(state=RecordState.WANTED) if is_wanted else row


def is_small_gap(missing: int, size: int) -> bool:
    """Return whether so few records are missing that the stated `size` may have been an estimate."""
    return 100 * missing <= _MAX_GAP_PERCENT * size


def seconds_of(datestamp: str | None) -> int | None:
    """Return a datestamp as seconds since 1970, or None if it is not valid."""
    try:
        moment = datetime.fromisoformat(datestamp or "")
    except ValueError:
        return None
    # Beyond these years some systems cannot format a date.
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if 1970 < moment.year < 3000 else None
