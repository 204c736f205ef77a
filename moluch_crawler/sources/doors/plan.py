"""Many journals in one frontier. Each has its own round, which no other journal's touches."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from http.client import responses
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES
from sqlalchemy import ColumnElement

from moluch_crawler.addresses import ojs, web
from moluch_crawler.addresses.base import Address, bounded, site_of
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.extraction.not_content import is_bot_check_url
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.sources.doors import routes
from moluch_crawler.sources.doors.accounts import settle
from moluch_crawler.sources.doors.by_links import follow
from moluch_crawler.sources.doors.doorway import Doorway
from moluch_crawler.sources.doors.homes import set_in
from moluch_crawler.sources.doors.journal import IDENTIFY, LIST, Journal, purpose_of
from moluch_crawler.sources.doors.page_tally import SHOWS_MORE
from moluch_crawler.sources.doors.progress import Round
from moluch_crawler.sources.doors.source import DoorReading, Failure
from moluch_crawler.sources.plan import Plan, redirected_to_a_check
from moluch_crawler.sources.reading import ANY_TYPE, PageLink, Reading
from moluch_crawler.sources.registry import identify
from moluch_crawler.sources.web.plan import LOST_ARTICLE
from moluch_crawler.sources.web.traps import TRAP, Traps
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.crawls import Mode, Phase, save_crawl
from moluch_crawler.store.journals import Journals, of_journals
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.tables import State
from moluch_crawler.store.web_pages import gave_an_article
from moluch_crawler.values.clock import tick

LIST_TIMEOUT = 120
"""A repository may take long over a page of a list."""
_OUR_PRIORITY = SETTINGS_PRIORITIES["project"]
ERROR_STATUSES = (400, 404, 422)
"""Against the protocol, some repositories send their errors with these."""


@dataclass(eq=False)
class DoorsPlan(Plan):
    keeps_visits = False

    robots: Robots
    articles: Articles

    def __post_init__(self) -> None:
        super().__post_init__()
        self._journals = Journals(self.database, self.crawl.id)
        self._traps = Traps(self.database, self.crawl.id, self.frontier)
        self.sets: dict[int, str | None] = {}
        """The journals of this run, by id, each with its set."""
        self._accepting: set[int] = set()
        accepted = {name.rstrip("/") for name in self.job.arguments.accept_shortfall}
        with self.database.transaction():
            for start in self.job.starts:
                spec = self.job.arguments.set_spec or set_in(start.url)
                key = bounded(start.key.rstrip("/") + (f" {spec}" if spec else ""))
                row = self._journals.find_or_add(key, start.url, spec)
                self.sets[row.id] = spec
                if accepted & {"all", start.url.rstrip("/"), row.address.rstrip("/")}:
                    self._accepting.add(row.id)

    def scope(self) -> ColumnElement[bool]:
        return of_journals(list(self.sets))

    def wants(
        self, site: str, issue: int | None, depth: int, year: int | None = None, kind: str | None = None
    ) -> bool:
        return issue in self.sets and site not in self.control.abandoned and not 0 < self._depth_limit < depth

    def begin(self, mode: Mode) -> None:
        """Whatever the crawl's mode, a journal resumes if it is unfinished, and is updated if not."""
        arguments = self.job.arguments
        is_refresh = arguments.refresh == "all"
        for journal_id, spec in self.sets.items():
            asked = Round(tick(), arguments.via, spec, enriches=arguments.enrich, is_refresh=is_refresh)
            with self._journal(journal_id) as journal:
                now = journal.progress.round
                is_same = (now.via, now.enriches) == (asked.via, asked.enriches)
                if journal.row.is_finished or not is_same or (is_refresh and not now.is_refresh):
                    Doorway(journal, self.robots).begin(asked)
                else:
                    journal.pages.try_again()
                    journal.row.shortfalls = []
        if mode is not Mode.RESUMES:
            self._traps.reset()
        self._journals.name_in_crawl()
        self.backlog.rescope(self.wants)
        self.crawl.phase = Phase.UNFINISHED
        save_crawl(self.database, self.crawl)

    def queue_more(self) -> bool:
        for journal_id in self.sets:
            with self._journal(journal_id) as journal:
                if journal.row.is_finished or journal.pages.has(State.QUEUED, State.LEASED):
                    continue
                site = site_of(home.url if (home := journal.progress.home) else journal.row.address)
                if journal.progress.round.awaited or site in self.control.abandoned:
                    journal.row.shortfalls = journal.row.shortfalls or ["its host was given up in this run"]
                elif not Doorway(journal, self.robots).go_on():
                    settle(journal, accepts=journal_id in self._accepting)
                elif not journal.pages.has(State.QUEUED):
                    return True
        return self.frontier.has_pending()

    def refuses(self, page: Page) -> Ending | None:
        if page.is_listed or purpose_of(page.address) or not page.depth:
            return None
        reason = self._traps.reason_against(page)
        return Ending(State.SKIPPED, TRAP + reason) if reason else None

    def meta_for(self, page: Page) -> dict[str, Any]:
        purpose = purpose_of(page.address)
        meta: dict[str, Any] = {ANY_TYPE: True} if purpose else {}
        if purpose in (IDENTIFY, LIST):
            meta["handle_httpstatus_list"] = ERROR_STATUSES
        if purpose == LIST and self.settings.getpriority("DOWNLOAD_TIMEOUT") == _OUR_PRIORITY:
            meta["download_timeout"] = LIST_TIMEOUT
        return meta

    def locate_redirect(self, page: Page, url: str) -> Address | None:
        address = web.locate(url.removesuffix(".gz"))
        if not address or purpose_of(page.address):
            return address and replace(page.address, url=url, site=address.site)
        with self._journal(page.address.issue) as journal:
            route = routes.route_of(journal.home, address) or routes.item_route(journal.home, address)
            if route:
                return replace(journal.address_of(route), url=url)
            # OJS sends its front page to `index`, and to a locale.
            is_front = not page.depth and ojs.as_path(url).startswith(journal.home.url)
            return replace(page.address, url=url) if is_front else None

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        if is_bot_check_url(url) and not is_bot_check_url(page.address.url):
            return redirected_to_a_check(url)
        if not to:
            state = State.FAILED if page.is_listed else State.SKIPPED
            return Ending(state, f"it redirects out of the journal, to {url}")
        if purpose_of(page.address):
            # The guard learns from the site's first answer whether it may be private.
            self.job.sites.add(to.site)
        return None

    def judge(self, page: Page, ending: Ending, reading: Reading) -> None:
        if ending.state in (State.HELD, State.QUEUED):
            return
        ending.etag = ending.last_modified = None
        with self._journal(page.address.issue) as journal:
            self._journals.tie(journal.row.id, ending.article_keys)
            if purpose_of(page.address):
                self._judge_step(journal, page, ending, reading)
            elif ending.state is State.DONE and isinstance(reading, DoorReading):
                self._judge_page(journal, page, ending, reading)

    def _judge_step(self, journal: Journal, page: Page, ending: Ending, reading: Reading) -> None:
        reason, has_failed = ending.reason or "", ending.state is not State.DONE
        if has_failed and page.address.site in self.control.abandoned:
            ending.state, journal.row.shortfalls = State.HELD, [reason]
            return
        if has_failed:
            # The journal's row tells of it, if no other door makes up for it.
            ending.state = State.SKIPPED
        ending.article_key = None
        if not journal.awaits(page.address):
            return
        doorway = Doorway(journal, self.robots)
        if isinstance(reading, DoorReading):
            doorway.answered(reading, self._unstored(reading, ending) if has_failed else (), reason)
        else:
            if ending.status in ERROR_STATUSES:
                reason = f"HTTP {ending.status} {responses[ending.status]}"
            doorway.answered(Failure(reason, ending.status))

    def _unstored(self, reading: DoorReading, ending: Ending) -> list[str]:
        """That a record is in the collection does not tell: this one may be its correction."""

        def is_stored(found: Extraction) -> bool:
            identity = self.articles.place_for(identify(found.record, found.clues), found.record)
            return identity.key in ending.article_keys

        entries = reading.answer.entries if reading.answer else ()
        return [each.identifier for each in entries if each.extraction and not is_stored(each.extraction)]

    def _judge_page(self, journal: Journal, page: Page, ending: Ending, reading: DoorReading) -> None:
        is_ojs = journal.home.is_ojs
        if not reading.extractions and gave_an_article(self.database, page.id):
            ending.state, ending.reason = State.FAILED, f"{LOST_ARTICLE} ({reading.why_no_article})"
            return
        if is_ojs and f"/{routes.ARTICLE}/" in page.address.key and not reading.extraction:
            ending.state, ending.reason = State.FAILED, f"no article: {reading.why_no_article}"
            return
        if reading.signs_of_more:
            ending.reason = SHOWS_MORE + "; ".join(reading.signs_of_more)
        elif reading.several:
            ending.reason = f"it holds {len(reading.several)} articles"
        if not is_ojs:
            found = ((link, routes.route_of(journal.home, link.address)) for link in reading.leads)
            links = [PageLink(journal.address_of(route), link.text) for link, route in found if route]
            self._traps.learn(page, replace(reading, links=links), bool(reading.extractions))
        follow(journal, page, reading)

    @contextmanager
    def _journal(self, journal_id: int | None) -> Iterator[Journal]:
        assert journal_id
        with self.database.transaction():
            journal = Journal(self._journals.take(journal_id), self.database, self.crawl.id, self.frontier)
            before = deepcopy(journal.row)
            yield journal
            journal.row.progress = journal.progress.as_json()
            if journal.row != before:
                self._journals.save(journal.row)
            if journal.progress.home:
                self.job.sites.add(site_of(journal.progress.home.url))
