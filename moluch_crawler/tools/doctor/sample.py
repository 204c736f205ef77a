"""Chooses the pages of the sample, and runs the spider on them.

The spider queues every link as usual, but only chosen pages are fetched. The rest are held, as pages outside
`-a years` are, so the checks do not miss them. Each time the queue is empty, some more of the held pages are chosen.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.http import Response

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.extensions.checks import CheckResults, Harvest, run_checks
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.items import as_read, edited_fields
from moluch_crawler.record import Record
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.spiders.strategies.state import Step, step_of
from moluch_crawler.store.crawls import FULL_TEXT, SELECTORS, load_state, save_states
from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.journals import JournalRow, Journals
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import UNLEASED, State, Via
from moluch_crawler.tools.doctor.file import Secrets
from moluch_crawler.tools.launch import run_crawl, use_scratch_collection
from moluch_crawler.utils.console import say
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.pagers import first_page_of
from moluch_crawler.utils.urls import Kind, PageLink

_T = TypeVar("_T")

SECONDS = 60
"""After this time, only the least that makes a sample is still fetched."""
STARTS = 5
INDEX_PAGES = PAGES_OF_AN_ISSUE = 12
SITEMAPS = 8
ISSUES, FEWEST_ISSUES = 6, 3
ARTICLES_PER_ISSUE = 14
LEVELS = 3
"""An index may lead to its issues through this many levels of listings, such as a year and a volume."""
LINK_STEPS, PAGES_PER_STEP = 5, 12
"""Where URLs do not tell listings from articles, links are followed this many steps from the start."""
OAI_LIST_PAGES = 2

_SETTINGS = {"CONCURRENT_REQUESTS": 1, "RETRY_TIMES": 2, "MOLUCH_OUTAGE_SECONDS": 10}


def spread(things: Sequence[_T], most: int) -> list[_T]:
    """Choose up to `most` things at even distances. The first, the last and the middle one come first."""
    last, count = len(things) - 1, min(most, len(things))
    places = sorted({round(n * last / max(1, count - 1)) for n in range(count)})
    leading = [places[0], places[-1], places[len(places) // 2]] if places else []
    return [things[place] for place in dict.fromkeys(leading + places)]


@dataclass
class Visit:
    """One page of the sample, and what became of it."""

    page: Page
    status: PageStatus = field(default_factory=lambda: PageStatus(State.QUEUED))
    content: PageObject | None = None
    response: Response | None = None
    requests: int = 0
    """Its requests, including redirects, retries and what a browser asked for."""
    seconds: float = 0.0
    """The time that it took, without the waits for the rate limit."""

    @property
    def extractions(self) -> list[Extraction]:
        return self.content.extractions if self.content and self.status.state is State.DONE else []


class Sample:
    """The chosen pages, the responses to them, and at the end the results of the checks."""

    def __init__(self, run: Run, all_starts: int, *, keeps_warc: bool) -> None:
        self.run, self.spider = run, cast(HarvestSpider, run.hooks)
        self.all_starts, self.keeps_warc = all_starts, keeps_warc
        self.visits: dict[str, Visit] = {}
        self.robots_files: list[Response] = []
        self.secrets = Secrets(self.spider.start_urls)
        self.results: CheckResults | None = None
        """This stays None if the sample is interrupted."""
        self.issues: dict[str, list[Page]] = {}
        """The sampled issues, each with the pages and articles that are known to belong to it."""
        self.issue_weight = 1.0
        """How many issues of the whole journal each sampled issue stands for."""
        self.journals: list[JournalRow] = []
        self.pages: list[Page] = []
        """All the pages that the spider has queued or held."""
        self._chosen: dict[str, bool] = {}
        """The keys of the chosen pages, each with whether it is fetched even when the time is up."""
        self._counts: Counter[object] = Counter()
        self._last_id = self._levels = 0
        self._current: Visit | None = None
        self._edits: dict[str, dict[str, Any]] = {}
        """The fields that a user's callback has changed, by the URL of the record."""
        self._started = time.monotonic()
        run.crawler.signals.connect(self._response_downloaded, signals.response_downloaded)
        run.crawler.signals.connect(self._response_received, signals.response_received)
        run.crawler.signals.connect(self._item_scraped, signals.item_scraped)

    def admits(self, page: Page) -> bool:
        """Return whether the page is fetched. Start pages, sitemaps and the steps of a strategy need no choosing."""
        if page.key in self.visits and self.visits[page.key].status.state is State.DONE:
            # Its second reading costs no request.
            return True
        if page.key not in self._chosen:
            step = step_of(page) if page.journal_id else None
            if page.via is Via.START or (
                page.journal_id and not page.depth and step not in (Step.LIST, Step.SITEMAP)
            ):
                self._chosen[page.key] = True
            elif page.kind is Kind.SITEMAP or step:
                self._choose(
                    (page.journal_id, step), [page], OAI_LIST_PAGES if step is Step.LIST else SITEMAPS, 1
                )
        is_essential = self._chosen.get(page.key)
        return is_essential or (is_essential is not None and time.monotonic() - self._started < SECONDS)

    def choose_indexes(self) -> bool:
        """Queue more pages of the index. Return whether there are any."""
        held = self.run.pages.held(Kind.INDEX)
        return self._queue(self._choose(Kind.INDEX, list(filter(self._is_open, held)), INDEX_PAGES, 1))

    def choose_more(self) -> bool:
        """Queue the next part of the sample. Return False if it is complete."""
        held = list(filter(self._is_open, self.run.pages.held()))
        return (
            self._queue(self._choose_in_issues(held, Kind.ISSUE, PAGES_OF_AN_ISSUE - 1))
            or self._queue(self._choose_issues(held))
            or self._queue(self._choose_in_issues(held, Kind.ARTICLE, ARTICLES_PER_ISSUE))
            or self._queue(self._choose_linked_pages(held))
        )

    def issue_name(self, page: Page) -> str | None:
        """Return a name that all the pages and articles of one issue share."""
        if getattr(self.spider, "has_running_numbers", False):
            return None if page.issue is None else f"{page.site} {page.issue}"
        return page.listing and first_page_of(page.listing)

    def _is_open(self, page: Page) -> bool:
        # A number after the last issue is most probably not an issue.
        return page.key not in self._chosen and page.via is not Via.PROBE and self.spider.in_scope(page)

    def _choose(self, quota: object, pages: Sequence[Page], most: int, essential: int = 0) -> list[Page]:
        """Choose pages until `most` have been chosen under this quota. The first `essential` are always fetched."""
        chosen = spread(pages, max(0, most - self._counts[quota]))
        for page in chosen:
            self._counts[quota] += 1
            self._chosen[page.key] = self._counts[quota] <= essential
        return chosen

    def _queue(self, chosen: list[Page]) -> bool:
        self.run.pages.release_held([page.id for page in chosen])
        return bool(chosen)

    def _choose_issues(self, held: list[Page]) -> list[Page]:
        """Choose issues from the oldest to the newest. If those listed only further listings, choose among these."""
        has_articles = any(page.listed for page in held) or self.run.pages.has_read(Kind.ARTICLE)
        if self._levels and (has_articles or self._levels == LEVELS):
            return []
        firsts: dict[str | None, Page] = {}
        for page in sorted(held, key=lambda page: (page.issue or 0, page.id)):
            if (
                page.kind is Kind.ISSUE
                and page.id > self._last_id
                and self.issue_name(page) not in self.issues
            ):
                firsts.setdefault(self.issue_name(page), page)
        self._levels += 1
        if not (
            chosen := self._choose(("issues", self._levels), list(firsts.values()), ISSUES, FEWEST_ISSUES)
        ):
            return []
        self._last_id = max(page.id for page in held)
        self.issue_weight *= len(firsts) / len(chosen)
        self.issues |= {name: [] for page in chosen if (name := self.issue_name(page))}
        return chosen

    def _choose_in_issues(self, held: list[Page], kind: Kind, most: int) -> list[Page]:
        by_issue = defaultdict(list)
        for page in held:
            if page.kind is kind and (name := self.issue_name(page)) in self.issues:
                by_issue[name].append(page)
        essential = int(kind is Kind.ARTICLE)
        return [
            page
            for name, pages in by_issue.items()
            for page in self._choose((kind, name), pages, most, essential)
        ]

    def _choose_linked_pages(self, held: list[Page]) -> list[Page]:
        """Choose among the pages of no known kind that the last step has found, for each journal."""
        by_journal = defaultdict(list)
        for page in held:
            is_loose = page.kind in (Kind.PAGE, Kind.REQUEST) or (
                page.kind is Kind.ARTICLE and not self.issue_name(page)
            )
            if (
                is_loose
                and page.id > self._counts["last id", page.journal_id]
                and (page.depth or not page.journal_id)
            ):
                by_journal[page.journal_id].append(page)
        chosen = []
        for journal_id, pages in by_journal.items():
            self._counts["last id", journal_id] = pages[-1].id
            self._counts["steps", journal_id] += 1
            if (step := self._counts["steps", journal_id]) <= LINK_STEPS:
                chosen += self._choose((journal_id, step), pages, PAGES_PER_STEP, 1)
        return chosen

    def page_started(self, page: Page) -> None:
        first = self.visits.get(page.key, Visit(page))
        self._current = self.visits[page.key] = Visit(page, requests=first.requests, seconds=first.seconds)
        self._page_started_at = time.monotonic()
        if page.via is Via.START and page.kind is Kind.ISSUE and (name := self.issue_name(page)):
            self.issues.setdefault(name, [])

    def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
        if visit := self.visits.get(page.key):
            visit.status, visit.content = status, content
            if visit.response and "rendered" in visit.response.flags:
                visit.seconds = time.monotonic() - self._page_started_at

    def conclude(self, reason: str) -> None:
        """Run the spider's checks, and read from the scratch collection all that the report needs."""
        run = self.run
        is_finished = reason == "finished" and not run.is_stopping
        if is_finished or run.problems:
            self.results = run_checks(Harvest(run, is_finished=is_finished), self.spider.checks)
        self.visits = {key: each for key, each in self.visits.items() if each.status.state not in UNLEASED}
        self.pages = list(filter(self.spider.in_scope, run.pages.all()))
        for page in self.pages:
            if (name := self.issue_name(page)) in self.issues:
                self.issues[name].append(page)
        journals = Journals(run.database, run.crawl.id)
        self.journals = [
            journals.take(each)
            for each in sorted({page.journal_id for page in self.pages if page.journal_id})
        ]

    def as_yielded(self, extraction: Extraction) -> Extraction:
        """Return the extraction with the changes that a user's callback has made to its item."""
        edits = self._edits.get(extraction.record["url"], {})
        rules = extraction.rules | dict.fromkeys(edits, "your callback")
        return replace(extraction, record=cast(Record, extraction.record | edits), rules=rules)

    def _item_scraped(self, item: Any) -> None:
        if original := as_read(item):
            self._edits[original["url"]] = {name: item.get(name) for name in edited_fields(item, original)}

    def _response_downloaded(self, response: Response, request: Request) -> None:
        self.secrets.note(request, response)
        if self._current and not request.meta.get("dont_obey_robotstxt"):
            self._current.requests += 1
            self._current.seconds += request.meta.get("download_latency", 0)

    def _response_received(self, response: Response, request: Request) -> None:
        if "lease" in request.meta and self._current:
            self._current.response = response
        elif request.meta.get("dont_obey_robotstxt") and not request.meta.get("is_probe"):
            self.robots_files.append(response)


def take_sample(process: CrawlerProcessBase, spider: type[Spider], arguments: Mapping[str, str]) -> Sample:
    """Crawl a sample into a scratch collection. The user's pipelines, feeds and extensions do not run."""
    if not issubclass(spider, HarvestSpider):
        raise WrongUsage(f"{spider.name} reads pages in callbacks of its own. Name a JournalSpider, or web.")
    samples: list[Sample] = []

    class SamplingSpider(spider):  # type: ignore[misc, valid-type]
        is_sample = True
        longest_pause = 30

        @classmethod
        def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
            built: Self = super().from_crawler(crawler, *args, **kwargs)
            built.keeps_warc = crawler.settings.getbool("MOLUCH_WARC")
            use_scratch_collection(crawler.settings, scratch)
            crawler.settings.setdict(_SETTINGS, "spider")
            crawler.signals.connect(built.conclude, signals.spider_closed)
            return built

        def open_run(self, run: Run) -> None:
            self.sample = Sample(run, len(self.start_pages), keeps_warc=self.keeps_warc)
            samples.append(self.sample)
            self.start_pages: Sequence[PageLink] = spread(self.start_pages, STARTS)
            say(f"Taking a sample of {', '.join(sorted(self.sites)[:3])}, for about a minute.")
            super().open_run(run)

        def should_fetch(self, page: Page) -> bool:
            return self.in_scope(page) and self.sample.admits(page)

        def request_meta(self, page: Page) -> Any:
            self.sample.page_started(page)
            return super().request_meta(page)

        def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
            super().page_finished(page, status, content)
            self.sample.page_finished(page, status, content)

        def idle_requests(self) -> Any:
            # The index comes first, so that only the issues that it really omits are guessed.
            return () if self.sample.choose_indexes() else super().idle_requests()

        def before_finishing(self) -> bool:
            return self.sample.choose_more() or super().before_finishing()

        def conclude(self, reason: str) -> None:
            with self.run.resources:
                self.sample.conclude(reason)
            self.run.is_concluded = True

    with TemporaryDirectory(prefix="moluch-doctor-", ignore_cleanup_errors=True) as scratch:
        _copy_extraction_options(DataFolder.from_settings(process.settings), DataFolder.at(scratch))
        run_crawl(process, SamplingSpider, arguments)
    if not samples or not samples[0].results:
        raise MoluchError("The sample was cut short. Run the same command again.")
    return samples[0]


def _copy_extraction_options(collection: DataFolder, scratch: DataFolder) -> None:
    """Copy the selectors and `full_text`, so that pages are read as a crawl into the collection would read them."""
    stored = {}
    with suppress(NoCollection), Database(collection.database) as database:
        stored = {name: value for name in (SELECTORS, FULL_TEXT) if (value := load_state(database, name))}
    if stored:
        with open_for_writing(scratch) as database:
            save_states(database, stored)
