"""The first strategy: find the repository's OAI-PMH endpoint, and read its list of records."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import partial

from moluch_crawler.extraction.any_journal import OaiPage
from moluch_crawler.extraction.languages import fits_script
from moluch_crawler.extraction.oai import requests
from moluch_crawler.extraction.oai.answers import Entry
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.platforms import ARTICLE, ojs_route, record_route
from moluch_crawler.extraction.software import Software
from moluch_crawler.record import OAI, Record
from moluch_crawler.spiders.strategies.oai_additions import AdditionsCursor
from moluch_crawler.spiders.strategies.oai_list import (
    ONE_RECORD,
    RECORDS,
    ListReader,
    OaiCursor,
    Unstored,
    is_small_gap,
    seconds_of,
)
from moluch_crawler.spiders.strategies.state import Journal, Step, StepFailure
from moluch_crawler.store.journals import Additions, RecordState
from moluch_crawler.utils.console import counted, such_as

_BATCH = 2_000
_RELISTING_INTERVAL = timedelta(days=30)
"""After this time an update lists all identifiers, even if the totals agree."""
_OJS_IDENTIFIER = re.compile(r":article/(\d+)$")


def start_oai(journal: Journal) -> bool:
    """Send `Identify` to the next candidate for the endpoint."""
    now = journal.current
    if now.candidates:
        journal.request_step(Step.IDENTIFY, requests.identify(now.candidates[0]))
    elif OAI not in now.failures:
        now.unavailable.append(OAI)
    return not now.candidates


def identify_received(journal: Journal, result: PageObject | StepFailure) -> bool:
    """Start the list if the candidate has identified itself as an endpoint, and otherwise try the next."""
    progress, now = journal.progress, journal.current
    asked = now.candidates.pop(0)
    if isinstance(result, OaiPage) and (identify := result.answer.identify):
        now.response_date, now.granularity = result.answer.response_date, identify.granularity
        now.sets = [now.set_spec] if now.set_spec else list(journal.home.sets)
        now.failures.pop(OAI, None)
        endpoint, progress.additions = requests.endpoint_of(result.url), None
        if not (identify.is_ojs or journal.home.is_ojs):
            return _start_list(journal, endpoint)
        progress.additions = AdditionsCursor(endpoint, now.set_spec, needs_all=not progress.has_additions)
        journal.request_step(Step.ADDITIONS, progress.additions.first_url())
        return False
    failure = _as_failure(result, "it does not identify itself")
    if not failure.is_absence or asked == progress.endpoint:
        now.failures.setdefault(OAI, f"{asked} : {failure.reason}")
    elif asked not in progress.absent:
        progress.absent.append(asked)
    return start_oai(journal)


def additions_received(journal: Journal, result: PageObject | StepFailure) -> bool:
    """Store the additions in one response, and request more of them, or else the records."""
    progress, cursor = journal.progress, journal.progress.additions
    assert cursor
    if isinstance(result, OaiPage):
        Additions(journal.run.database).keep(result.answer.additions)
        url = cursor.answer_received(result.answer, is_sample=journal.run.hooks.is_sample)
    else:
        failure = _as_failure(result, "it is no answer of OAI-PMH")
        url = cursor.request_failed(failure.reason, is_absence=failure.is_absence)
    if url:
        journal.request_step(Step.ADDITIONS, url)
        return False
    note = f"Sections or affiliations may be missing, as {cursor.trouble}. The next update asks again."
    if cursor.trouble and note not in journal.current.notes:
        journal.current.notes.append(note)
    if (
        cursor.has_any
        and not progress.has_additions
        and (progress.has_additions is None or not cursor.trouble)
    ):
        # The stored records lack what has now come.
        progress.listed_at = None
    progress.has_additions = not cursor.trouble
    if not cursor.records_url:
        return _start_list(journal, cursor.endpoint)
    journal.request_step(Step.LIST, cursor.records_url)
    return False


def list_received(journal: Journal, result: PageObject | StepFailure, unstored: Unstored) -> bool:
    """Note the records on one page of the list, and request the next page."""
    reader = _reader(journal)
    if isinstance(result, StepFailure):
        url = reader.request_failed(result.reason, may_be_temporary=result.status == 200)
    elif isinstance(result, OaiPage):
        _recognise_ojs(journal, result)
        url = reader.answer_received(result.answer, unstored)
        if result.extractions:
            journal.note_success(OAI)
            _queue_needed_pages(journal, result)
    else:
        reason = f"it redirects to {result.url} , which is no answer of OAI-PMH"
        url = reader.request_failed(reason, may_be_temporary=False)
    if journal.current.enriches:
        journal.pages.requeue(reader.changed_pages)
    if reader.cursor.size and not reader.cursor.is_update:
        journal.row.expected = reader.cursor.size
    return _request_or_finish(journal, reader.cursor, url)


def _as_failure(result: PageObject | StepFailure, reason: str) -> StepFailure:
    return result if isinstance(result, StepFailure) else StepFailure(reason, 200)


def _start_list(journal: Journal, endpoint: str) -> bool:
    progress, now = journal.progress, journal.current
    if progress.listed_set in now.sets:
        now.sets = [progress.listed_set]
    spec = now.sets.pop(0) if now.sets else None
    if (endpoint, spec) != (progress.endpoint, progress.listed_set):
        progress.endpoint, progress.listed_at = endpoint, None
    since = seconds_of(requests.with_margin(progress.listed_at, now.granularity))
    progress.all_listed_at = progress.all_listed_at or progress.listed_at
    age = (seconds_of(now.response_date) or 0) - (seconds_of(progress.all_listed_at) or 0)
    progress.cursor = OaiCursor(
        endpoint,
        spec,
        has_seconds=requests.has_seconds(now.granularity),
        is_update=since is not None,
        first_reading=progress.readings + 1,
        reading=progress.readings,
        spans=[[since, None]],
        is_due_for_relisting=age > _RELISTING_INTERVAL.total_seconds(),
        known_gap=progress.known_gap,
    )
    return _request_or_finish(journal, progress.cursor, _reader(journal).first_url())


def _reader(journal: Journal) -> ListReader:
    assert journal.progress.cursor
    return ListReader(journal.progress.cursor, journal.records, partial(_page_key_of, journal))


def _page_key_of(journal: Journal, entry: Entry) -> str | None:
    """Return the key that the record's own page has, or would have, in the queue."""
    home, route = journal.home, None
    if entry.extraction:
        route = record_route(home, entry.extraction.record["url"])
    elif home.is_ojs and (number := _OJS_IDENTIFIER.search(entry.identifier)):
        route = ojs_route(home, f"{home.url}/{ARTICLE}/{number[1]}")
    return journal.key_of(route) if route else None


def _recognise_ojs(journal: Journal, page: OaiPage) -> None:
    """Recognise OJS by the URLs of its records, if the user gave only the endpoint."""
    home = journal.home
    if not home.software and page.extractions and ojs_route(home, page.extractions[0].record["url"]):
        journal.progress.home = replace(home, software=Software.OJS)


def _queue_needed_pages(journal: Journal, page: OaiPage) -> None:
    """Queue the pages of the few OJS articles of which the endpoint cannot say all."""
    for entry in page.answer.entries if journal.home.is_ojs else ():
        record = entry.extraction and entry.extraction.record
        is_needed = record and (entry.is_pdf_unclear or _may_lack_affiliations(record))
        if record and is_needed and (route := record_route(journal.home, record["url"])):
            route = route._replace(role=None)
            if not journal.queue([route], 1):
                journal.requeue(route, 1)


def _may_lack_affiliations(record: Record) -> bool:
    """Before version 3.5, MARCXML has only the affiliations in the journal's language, which its sections show."""
    section, language = record["section"], record["language"]
    return bool(section and language and not record["affiliations"] and not fits_script(language, section))


def _request_or_finish(journal: Journal, cursor: OaiCursor, url: str | None) -> bool:
    journal.progress.readings = cursor.reading
    if not url:
        return _list_finished(journal, cursor)
    additions = journal.progress.additions
    begins_records = cursor.verb == ONE_RECORD or (cursor.verb == RECORDS and not cursor.token)
    if additions and begins_records and (before := additions.url_before(url, cursor.verb)):
        journal.request_step(Step.ADDITIONS, before)
    else:
        journal.request_step(Step.LIST, url)
    return False


def _list_finished(journal: Journal, cursor: OaiCursor) -> bool:
    """Decide whether the list was complete."""
    now, progress = journal.current, journal.progress
    count = journal.records.count_since(cursor.first_reading)
    if not (count or cursor.is_update) and now.sets:
        return _start_list(journal, cursor.endpoint)
    missing = cursor.size - cursor.surplus - count if cursor.lists_all else 0
    sizes = f"says that it has {counted(cursor.size, 'record')}, and gave {cursor.size - missing:,}"
    trouble = None if cursor.size and cursor.lists_all and not missing else cursor.trouble
    if not trouble and not is_small_gap(missing, cursor.size):
        trouble = f"the list {sizes}"
    if not trouble and cursor.lists_all and count:
        journal.records.mark_unlisted(cursor.first_reading)
    has_records = journal.records.count_by_state()[RecordState.STORED] > 0
    if has_records:
        journal.note_success(OAI)
    if not trouble and not (has_records and count):
        of_set = f" in the set {cursor.set_spec} ({requests.list_sets(cursor.endpoint)} lists the sets)"
        trouble = f"the repository gives no record{of_set if cursor.set_spec else ''}"
    unlisted, url = journal.records.gone(RecordState.UNLISTED)
    if unlisted:
        now.notes.append(
            f"The repository no longer lists {counted(unlisted, 'record')}{such_as(unlisted)} {url} . "
            "The collection keeps its records."
        )
    if now.enriches:
        _queue_article_pages(journal)
    if trouble:
        now.failures[OAI] = trouble
        return True
    progress.known_gap = max(0, missing)
    if progress.known_gap:
        now.notes.append(f"The list {sizes}. That may be an estimate, and each update checks it again.")
    progress.listed_set, progress.listed_at, now.is_list_whole = cursor.set_spec, now.response_date, True
    if cursor.lists_all:
        progress.all_listed_at = now.response_date
    now.is_in_doubt = bool(journal.records.wanted(1))
    # For OJS, one request for the sitemap shows whether the site has articles that its repository lacks.
    return journal.home.is_ojs


def _queue_article_pages(journal: Journal) -> None:
    """Queue the page of each stored record, for `-a enrich=1`."""
    last = ""
    while batch := journal.records.stored_after(last, _BATCH):
        routes = [record_route(journal.home, each.url or "") for each in batch]
        journal.queue([route._replace(role=None) for route in routes if route], 1)
        last = batch[-1].identifier
