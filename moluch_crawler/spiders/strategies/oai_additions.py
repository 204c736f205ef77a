"""Requests what Dublin Core lacks from an OJS endpoint: the names of its sections, and its richest metadata format.

They are requested before the records, so that each record goes through the pipelines once, and whole.
"""

from dataclasses import dataclass, field

from moluch_crawler.extraction.oai import requests
from moluch_crawler.extraction.oai.additions import FORMATS
from moluch_crawler.extraction.oai.answers import Answer
from moluch_crawler.spiders.strategies.oai_list import RECORDS, is_small_gap

_SETS, _FORMATS = "ListSets", "ListMetadataFormats"
_SMALLEST_PAGE, _SPARE_PAGES = 10, 100
"""A list is taken to be endless once it has this many pages more than its stated size needs."""


@dataclass
class AdditionsCursor:
    """Records which additions are being read. It is stored as JSON, so its field names cannot change.

    Each public method returns the URL to request next, or None when the records may be requested.
    """

    endpoint: str
    set_spec: str | None
    needs_all: bool
    """This says that the whole list is being read, and not only the counterpart of one request for Dublin Core."""
    verb: str = _SETS
    formats: list[str] = field(default_factory=list)
    """These are the offered formats that have not failed. The first is in use."""
    page_names: list[str] = field(default_factory=list)
    """These are the first identifiers of the current list's pages, by which a loop is seen."""
    count: int = 0
    size: int = 0
    has_any: bool = False
    has_all: bool = False
    records_url: str | None = None
    """This request for Dublin Core waits for its additions."""
    trouble: str | None = None

    def first_url(self) -> str:
        return requests.list_sets(self.endpoint)

    def url_before(self, records_url: str, verb: str) -> str | None:
        """Begin with the additions of the records that a new request for Dublin Core will bring."""
        if self.has_all or not self.formats:
            return None
        self.records_url = records_url
        return self._start(verb, requests.in_format(records_url, self.formats[0]))

    def answer_received(self, answer: Answer, *, is_sample: bool) -> str | None:
        if answer.error_code == "noRecordsMatch":
            return self._ended()
        if answer.error_code or answer.verb != self.verb:
            reason = f"the repository answers {answer.error_code or answer.verb}"
            return self.request_failed(reason, is_absence=True)
        self.has_any |= bool(answer.additions)
        if self.verb == _FORMATS:
            self.formats = [each for each in FORMATS if each in answer.formats]
        names = [each.identifier for each in answer.entries] or list(answer.additions)
        self.count, self.size = self.count + len(names), max(self.size, answer.complete_list_size or 0)
        if is_sample or not answer.token:
            is_short = self.verb == RECORDS and not is_small_gap(self.size - self.count, self.size)
            return self.request_failed("the list ends early") if is_short and not is_sample else self._ended()
        name = names[0] if names else ""
        if name in self.page_names or len(self.page_names) > self.size // _SMALLEST_PAGE + _SPARE_PAGES:
            return self.request_failed("the list does not end")
        self.page_names.append(name)
        return requests.resume(self.endpoint, self.verb, answer.token)

    def request_failed(self, reason: str, *, is_absence: bool = False) -> str | None:
        """Go on without the sets or the formats, or read the whole list in place of a part, or try the next format."""
        if self.verb in (_SETS, _FORMATS):
            self.trouble = self.trouble if is_absence else f"{self.verb} failed: {reason}"
            return self._ended()
        if self.needs_all:
            failed = self.formats.pop(0)
            self.trouble = self.trouble if self.formats else f"the list in {failed} failed: {reason}"
        self.needs_all = True
        return self._start_whole_list()

    def _start(self, verb: str, url: str) -> str:
        self.verb, self.page_names, self.count, self.size = verb, [], 0, 0
        return url

    def _start_whole_list(self) -> str | None:
        if not self.formats:
            return None
        url = requests.list_records(self.endpoint, self.set_spec)
        return self._start(RECORDS, requests.in_format(url, self.formats[0]))

    def _ended(self) -> str | None:
        if self.verb == _SETS:
            return self._start(_FORMATS, requests.list_formats(self.endpoint))
        if self.verb == _FORMATS:
            return self._start_whole_list() if self.needs_all else None
        self.has_all = self.needs_all
        return None
