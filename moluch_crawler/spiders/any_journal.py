"""The spider for any journal, from its URL alone. It tries three strategies in order: OAI-PMH, sitemap, links.

Many journals share one queue. Each has its own state, which `strategies/` advances whenever one of its pages is
finished. The next request is queued in the same transaction, so a kill never separates the two.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, replace
from http.client import responses
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES
from sqlalchemy import ColumnElement

from moluch_crawler.errors import Cause, PageError, PageFailed, PageSkipped, WrongUsage
from moluch_crawler.extensions.checks import Finding, Harvest
from moluch_crawler.extensions.responses import ANY_TYPE, SAVED_COPY, meta_of
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.any_journal import AnyJournalPage, OaiPage, is_login_url
from moluch_crawler.extraction.bodies import breaks_off
from moluch_crawler.extraction.hints import NO_ENTRY_HINTS
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.not_content import is_bot_check_url, notice_error
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.platforms import ARCHIVE, ARTICLE, item_route, route_of, set_in
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.sitemaps import SitemapPage
from moluch_crawler.extraction.sites import AnyJournalSite, Site
from moluch_crawler.middlewares.bodies import sitemap_meta
from moluch_crawler.record import OAI
from moluch_crawler.spiders.base import HarvestSpider, refuse_redirect_to_bot_check
from moluch_crawler.spiders.strategies.checks import CORRECT_THE_SELECTOR, MAY_BE_NO_JOURNAL, finish_journal
from moluch_crawler.spiders.strategies.layout import (
    has_to_learn,
    learn_layout,
    learns_from,
    merge_repeated_records,
)
from moluch_crawler.spiders.strategies.oai_list import Unstored
from moluch_crawler.spiders.strategies.pages import follow_links, has_partial_sitemap
from moluch_crawler.spiders.strategies.sequence import begin_pass, take_next_step, try_next_strategy
from moluch_crawler.spiders.strategies.state import SITEMAP, HarvestPass, Journal, Step, StepFailure, step_of
from moluch_crawler.spiders.traps import Traps
from moluch_crawler.spiders.web import WebSpider, fail_if_article_is_lost
from moluch_crawler.store.crawls import Mode, Phase
from moluch_crawler.store.journals import (
    Additions,
    Journals,
    JournalStatus,
    journal_status,
    journals_table,
    of_journals,
)
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.saved_pages import Stage, download_in
from moluch_crawler.store.tables import State
from moluch_crawler.utils.console import say, such_as
from moluch_crawler.utils.urls import PageLink, bounded, ojs_as_path, page_link, site_of
from moluch_crawler.utils.values import tick

LIST_TIMEOUT = 120
"""A repository may take this many seconds over one page of a list."""
_LEARNS, _ROLE, _IS_KNOWN = "learns_layout", "page_role", "is_known_page"
_PAGES_BEFORE_EXPLAINING = 25
ERROR_STATUSES = (400, 404, 422)
"""Against the protocol, some repositories send their OAI-PMH errors with these HTTP statuses."""


def incomplete_journals(harvest: Harvest) -> Iterator[Finding]:
    """Print a row for each journal, and fail the run if one gave no article, or fewer than it shows."""
    rows = harvest.spider.journal_statuses()
    yield from (Finding(line, is_note=True) for line in journals_table(rows))
    if short := [row for row in rows if row.shortfalls]:
        which = f" in {len(short):,} of {len(rows):,} journals{such_as(len(short))}" if rows[1:] else " at"
        can_accept = not harvest.is_sample and any(row.stored and row.is_finished for row in short)
        how_to_accept = " To accept that articles are missing, crawl once with -a accept_shortfall=all"
        advice = f" If the site had a passing fault, run the same command again.{how_to_accept if can_accept else ''}"
        faults = [each for row in short for each in row.shortfalls]
        if all(MAY_BE_NO_JOURNAL in each or CORRECT_THE_SELECTOR in each for each in faults):
            # These say what to do, and the same command would only end the same way.
            advice = ""
        is_empty = all(MAY_BE_NO_JOURNAL in each for each in faults)
        opening = "Nothing was harvested" if is_empty else "The harvest is incomplete"
        yield Finding(f"{opening}{which} {short[0].address} : {faults[0]}.{advice}")


class AnyJournalSpider(HarvestSpider):
    name = "journal"
    checks = (incomplete_journals,)

    argument_names = (
        "start_url",
        "seeds",
        "via",
        "set",
        "enrich",
        "refresh",
        "full_text",
        "selectors",
        "accept_shortfall",
    )
    components = {
        **WebSpider.components,
        "DOWNLOADER_MIDDLEWARES": {
            **WebSpider.components["DOWNLOADER_MIDDLEWARES"],
            "moluch_crawler.middlewares.saved.SavedPageMiddleware": 50,
        },
    }

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        if self.arguments.set_spec and self.arguments.via not in (None, OAI):
            raise WrongUsage("Only OAI-PMH has sets. Leave out either set or via.")
        known = {"all", *(link.url.rstrip("/") for link in self.start_pages)}
        if unknown := [name for name in self.accept_shortfall if name.rstrip("/") not in known]:
            raise WrongUsage(
                f"accept_shortfall={unknown[0]!r} names no journal of this crawl. Give its URL, or all."
            )
        # All lists of journals share one crawl.
        self.crawl_keys = ()

    @classmethod
    def declared_site(cls) -> Site:
        return AnyJournalSite()

    def parse_page(self, response: Response) -> Iterator[Any]:
        """Yield the items of an OAI-PMH response or of an HTML page. A sitemap has none."""
        lease = meta_of(response).get("lease")
        is_sitemap = lease and step_of(lease.page) is Step.SITEMAP
        page = self.read(response, SitemapPage) if is_sitemap else self.read(response)
        if isinstance(page, OaiPage):
            page.add(Additions(self.run.database).of(page.extractions))
        if isinstance(page, AnyJournalPage) and (meta := meta_of(response)).get(_LEARNS):
            if role := meta.get(_ROLE):
                page.take(Role(**role))
            elif meta.get(_IS_KNOWN) or not page.is_sure:
                # Its records come from its second reading. Its tags alone would undo what was learnt of a known page.
                page.validate()
                return
        yield from page.to_items()

    def _requests_to_follow(self, response: Response) -> Iterable[Request]:
        # Which links are followed depends on the journal's stored state, so `page_finished` chooses them.
        return ()

    def journal_statuses(self) -> list[JournalStatus]:
        return [
            journal_status(self.run.database, self._journals.get(journal_id)) for journal_id in self._sets
        ]

    # --- What the scheduler asks (see CrawlHooks)

    def open_run(self, run: Run) -> None:
        super().open_run(run)
        self._journals = Journals(run.database, run.crawl.id)
        self._sets: dict[int, str | None] = {}
        """The journals of this run by id, each with its OAI-PMH set."""
        self._accepting: set[int] = set()
        self._has_explained = False
        accepted = {name.rstrip("/") for name in self.accept_shortfall}
        for home in self.start_pages:
            spec = self.arguments.set_spec or set_in(home.url)
            key = bounded(home.key.rstrip("/") + (f" {spec}" if spec else ""))
            row = self._journals.find_or_add(key, home.url, spec)
            self._sets[row.id] = spec
            if accepted & {"all", home.url.rstrip("/"), row.address.rstrip("/")}:
                self._accepting.add(row.id)
        # `open_queue` queues each journal's first request, together with the state that awaits it.
        self.start_pages = ()

    def open_queue(self) -> None:
        """Resume each journal that is unfinished, and begin an update of each other one."""
        run, arguments, is_refresh = self.run, self.arguments, self.refresh == "all"
        self._traps = Traps(run)
        for journal_id, spec in self._sets.items():
            with self._journal(journal_id) as journal:
                now = journal.current
                is_same = (now.via, now.enriches) == (arguments.via, arguments.enrich)
                if journal.row.is_finished or not is_same or (is_refresh and not now.is_refresh):
                    begin_pass(
                        journal, HarvestPass(tick(), arguments.via, spec, arguments.enrich, is_refresh)
                    )
                else:
                    journal.pages.try_again()
                    journal.row.shortfalls = []
        if run.mode is not Mode.RESUMES:
            self._traps.reset()
        self._journals.save_start_urls()
        run.pages.apply_scope(self.should_fetch)
        run.crawl.phase = Phase.UNFINISHED

    def article_scope(self) -> ColumnElement[bool]:
        return of_journals(list(self._sets))

    def in_scope(self, page: Page) -> bool:
        return page.journal_id in self._sets and self.is_reachable(page)

    def retries_failed_pages(self) -> bool:
        # A journal's failed pages are requeued when its next pass begins.
        return False

    def doubts_the_site(self) -> bool:
        return False

    def before_finishing(self) -> bool:
        """Move each journal whose pages are all read to its next strategy, or else check it and finish it."""
        unlearnt = []
        for journal_id in self._sets:
            with self._journal(journal_id) as journal:
                if journal.row.is_finished or journal.pages.has(State.QUEUED, State.LEASED):
                    continue
                site = site_of(home.url if (home := journal.progress.home) else journal.row.address)
                if self.is_sample and journal.current.awaited and site not in self.run.abandoned:
                    continue
                if journal.current.awaited or site in self.run.abandoned:
                    journal.row.shortfalls = journal.row.shortfalls or ["its host was given up in this run"]
                elif try_next_strategy(journal):
                    if not journal.pages.has(State.QUEUED):
                        return True
                elif has_to_learn(journal):
                    unlearnt.append(journal)
                else:
                    merge_repeated_records(journal)
                    finish_journal(journal, accepts=journal_id in self._accepting)
        for each in unlearnt:
            self._learn(each)
        return bool(unlearnt) or self.run.queue.has_pending()

    def _learn(self, journal: Journal) -> None:
        # This may take minutes, so it is outside the transaction, which would keep all other writers waiting.
        layout, reselected = learn_layout(journal, self.options)
        with self._journal(journal.row.id) as latest:
            latest.progress.layout, latest.current.has_learnt = asdict(layout), True
            latest.current.reselected += reselected

    def request_meta(self, page: Page) -> dict[str, Any]:
        if not (step := step_of(page)):
            return self._meta_of_a_linked_page(page)
        meta: dict[str, Any] = {ANY_TYPE: True, _LEARNS: True}
        if step is Step.SITEMAP:
            meta |= sitemap_meta(self.settings)
        if step in (Step.IDENTIFY, Step.ADDITIONS, Step.LIST):
            meta["handle_httpstatus_list"] = ERROR_STATUSES
        if (
            step in (Step.ADDITIONS, Step.LIST)
            and self.settings.getpriority("DOWNLOAD_TIMEOUT") == SETTINGS_PRIORITIES["project"]
        ):
            meta["download_timeout"] = LIST_TIMEOUT
        return meta

    def _meta_of_a_linked_page(self, page: Page) -> dict[str, Any]:
        journal = self._read_journal(page.journal_id)
        learns = learns_from(journal, page)
        is_known = learns and journal.saved.has(page.key)
        if is_known and (saved := journal.saved.due(page.key)):
            return {
                _LEARNS: True,
                _ROLE: saved.role,
                SAVED_COPY: download_in(saved),
                "fetched_at": saved.fetched_at,
            }
        if page.depth and not page.listed:
            self._traps.refuse_trap(page)
        return {_LEARNS: learns, _IS_KNOWN: is_known}

    def redirect_target(self, page: Page, url: str) -> PageLink:
        if not is_bot_check_url(page.url):
            refuse_redirect_to_bot_check(url)
        link = page_link(url.removesuffix(".gz"))
        if link and step_of(page):
            # The guard against private addresses learns from a start site's first answer whether it may be private.
            self.sites.add(link.site)
            return replace(page, url=url, site=link.site)
        if link:
            journal = self._read_journal(page.journal_id)
            if route := route_of(journal.home, link) or item_route(journal.home, link):
                return replace(journal.page_for(route), url=url)
            # OJS redirects its front page to `index`, and to a locale.
            if not page.depth and ojs_as_path(url).startswith(journal.home.url):
                return replace(page, url=url)
        raise (PageFailed if page.listed else PageSkipped)(f"it redirects out of the journal, to {url}")

    def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
        """Tie the page's articles to its journal, and let the journal's strategy take its next step."""
        if status.state in (State.HELD, State.QUEUED):
            return
        with self._journal(page.journal_id) as journal:
            self._journals.add_articles(journal.row.id, status.article_keys)
            if step_of(page):
                status.forget_validators()
                self._step_finished(journal, page, status, content)
            elif journal.saved.is_due(page.key):
                self._second_reading_finished(journal, page, status, content)
            elif status.state is State.DONE and content:
                self._linked_page_finished(journal, page, status, content)
            elif status.state is State.MISSING and _is_needed_archive(journal, page):
                status.state = State.FAILED
        if status.state is not State.DONE or status.cause in (Cause.SHOWS_A_PART, Cause.SHOWS_NOTHING):
            # Otherwise a 304 would keep the page from being examined again.
            status.forget_validators()

    def _step_finished(
        self, journal: Journal, page: Page, status: PageStatus, content: PageObject | None
    ) -> None:
        is_home = step_of(page) is Step.START and not is_login_url(journal.row.address)
        if is_home and isinstance(content, AnyJournalPage) and content.is_login_form:
            status.fail(f"the site asks for a login, at {content.url}", Cause.LOGIN)
            content = None
        reason, has_failed = status.reason or "", status.state is not State.DONE
        if has_failed and page.site in self.run.abandoned:
            status.state, journal.row.shortfalls = State.HELD, [reason]
            return
        if has_failed:
            # The journal's row reports it, unless another strategy makes up for it.
            status.state = State.SKIPPED
        status.article_key = None
        if not journal.awaits(page):
            return
        if content:
            unstored = self._unstored(content, status) if has_failed and isinstance(content, OaiPage) else []
            take_next_step(journal, content, Unstored(unstored, reason))
        else:
            if status.http_status in ERROR_STATUSES:
                reason = f"HTTP {status.http_status} {responses[status.http_status]}"
            take_next_step(journal, StepFailure(reason, status.http_status))

    def _unstored(self, content: OaiPage, status: PageStatus) -> list[str]:
        """Return the identifiers of the records that the pipelines refused. An older version may be stored."""

        def is_stored(found: Extraction) -> bool:
            return self.run.articles.identify(found.record, found.provenance).key in status.article_keys

        return [
            each.identifier
            for each in content.answer.entries
            if each.extraction and not is_stored(each.extraction)
        ]

    def _linked_page_finished(
        self, journal: Journal, page: Page, status: PageStatus, content: PageObject
    ) -> None:
        is_html, is_ojs = isinstance(content, AnyJournalPage), journal.home.is_ojs
        learns = is_html and learns_from(journal, page)
        if not learns and fail_if_article_is_lost(self.run, page, status, content):
            return
        if is_ojs and f"/{ARTICLE}/" in page.key and not (is_html and content.extractions):
            status.fail(f"no article: {content.why_no_article}", Cause.NO_CONTENT)
            return
        if not isinstance(content, AnyJournalPage):
            return
        is_cut = breaks_off(content.download.body)
        if is_ojs and (is_cut or not content.extractions):
            error = PageFailed("the body was cut short") if is_cut else _error_shown(journal, content)
            if error:
                status.fail(str(error), error.cause)
                return
        if is_cut:
            # The whole page may come under the same ETag.
            status.forget_validators()
        if learns:
            stage = Stage.STORED if status.article_keys else Stage.FETCHED
            found = content.found | {"breaks_off": is_cut}
            journal.saved.save(page.key, content.download, content.fetched_at, found, stage)
            if status.article_keys:
                journal.saved.change(page.key, article_keys=list(status.article_keys))
            self._explain_the_wait()
        if not is_ojs:
            routes = ((link, route_of(journal.home, link)) for link in content.links)
            links = [replace(link, key=journal.key_of(route)) for link, route in routes if route]
            self._traps.learn(page, content, links, is_article=bool(content.extractions))
        _note_hints(status, content)
        # A page that was read only to enrich an OAI-PMH record leads nowhere.
        if learns or (is_ojs and not journal.has_oai_record(page)):
            follow_links(journal, page, content)

    def _explain_the_wait(self) -> None:
        """Say once why a first crawl that has fetched many pages has stored nothing."""
        run = self.run
        if run.mode is not Mode.STARTS or self.is_sample or self._has_explained:
            return
        if run.fetched >= _PAGES_BEFORE_EXPLAINING and not run.stored:
            self._has_explained = True
            say(
                "No article is stored yet. Those with no metadata tags are stored when all pages have been fetched."
            )

    def _second_reading_finished(
        self, journal: Journal, page: Page, status: PageStatus, content: PageObject | None
    ) -> None:
        journal.saved.change(page.key, stage=Stage.READ)
        status.etag, status.last_modified = page.etag, page.last_modified
        if status.state is not State.DONE or not isinstance(content, AnyJournalPage) or not content.role:
            return
        if (
            content.role.entries
            or content.role.copy_of
            or not fail_if_article_is_lost(self.run, page, status, content)
        ):
            journal.saved.change(page.key, article_keys=list(status.article_keys))
            _note_hints(status, content)
            follow_links(journal, page, content)

    def _read_journal(self, journal_id: int | None) -> Journal:
        """Load a journal's state for reading only, which keeps no other worker waiting."""
        assert journal_id
        journal = Journal(self._journals.get(journal_id), self.run)
        self._add_site_of(journal)
        return journal

    @contextmanager
    def _journal(self, journal_id: int | None) -> Iterator[Journal]:
        """Load a journal's state, and save it at the end of the block. Other workers wait meanwhile."""
        assert journal_id
        with self.run.database.transaction():
            journal = Journal(self._journals.take(journal_id), self.run)
            before = deepcopy(journal.row)
            yield journal
            journal.row.progress = asdict(journal.progress)
            if journal.row != before:
                self._journals.save(journal.row)
            self._add_site_of(journal)

    def _add_site_of(self, journal: Journal) -> None:
        # A redirect may have taken the journal to another site than its start URL's.
        if journal.progress.home:
            self.sites.add(site_of(journal.progress.home.url))


def _note_hints(status: PageStatus, content: AnyJournalPage) -> None:
    if hints := content.hints:
        status.reason = "; ".join(hint.text for hint in hints)
        status.cause = Cause.SHOWS_NOTHING if hints[-1].kind in NO_ENTRY_HINTS else Cause.SHOWS_A_PART
    elif content.extractions and not content.is_article:
        status.reason, status.cause = f"it holds {len(content.extractions)} articles", Cause.SEVERAL_ARTICLES


def _is_needed_archive(journal: Journal, page: Page) -> bool:
    """Return whether the page is the archive of an OJS journal whose articles nothing else has listed."""
    now = journal.current
    is_listed = now.is_list_whole or (SITEMAP in now.used and not has_partial_sitemap(journal))
    return journal.home.is_ojs and page.key.endswith(ARCHIVE) and not is_listed


def _error_shown(journal: Journal, content: AnyJournalPage) -> PageError | None:
    """Return the error that an OJS archive or issue shows in place of its entries, despite its status 200."""
    routes = filter(None, (route_of(journal.home, link) for link in content.links))
    return None if any(route.role != ARCHIVE for route in routes) else notice_error(content.document)
