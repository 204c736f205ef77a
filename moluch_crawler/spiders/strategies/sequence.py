"""Tries a journal's strategies in turn, cheapest first. One that breaks gives way to the next.

Each function of a strategy returns True if the next strategy is to start.
"""

from collections.abc import Sequence

from moluch_crawler.extraction.any_journal import AnyJournalPage, OaiPage
from moluch_crawler.extraction.oai import requests
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.extraction.platforms import (
    ARTICLE,
    Home,
    home_behind,
    home_of,
    journal_above,
    may_be_an_endpoint,
    route_of,
    site_behind,
)
from moluch_crawler.extraction.sitemaps import SitemapPage
from moluch_crawler.record import OAI
from moluch_crawler.spiders.strategies.oai import (
    additions_received,
    identify_received,
    list_received,
    start_oai,
)
from moluch_crawler.spiders.strategies.oai_list import Unstored
from moluch_crawler.spiders.strategies.pages import sitemap_received, start_links, start_sitemap
from moluch_crawler.spiders.strategies.state import (
    LINKS,
    SITEMAP,
    STRATEGIES,
    HarvestPass,
    Journal,
    Step,
    StepFailure,
)
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.urls import PageLink

_MOST_SHOWN = 100
_NONE_UNSTORED = Unstored([], "")


def begin_pass(journal: Journal, new: HarvestPass) -> None:
    """Start a harvest or an update by requesting the journal's own URL."""
    progress = journal.progress
    # Only OAI-PMH knows what a set holds.
    new.untried = [OAI] if new.set_spec else [new.via] if new.via else list(STRATEGIES)
    progress.current, progress.cursor = new, None
    if new.is_refresh:
        progress.listed_at, progress.absent = None, []
    journal.pages.forget("" if new.is_refresh else journal.step_prefix)
    journal.pages.forget_lost()
    journal.pages.try_again()
    journal.records.want_failed_again()
    journal.row.is_finished, journal.row.shortfalls, journal.row.notes = False, [], []
    journal.request_step(Step.START, requests.first_for(journal.row.address), via=Via.START)


def take_next_step(
    journal: Journal, result: PageObject | StepFailure, unstored: Unstored = _NONE_UNSTORED
) -> None:
    """Pass the result of the awaited step to its strategy."""
    step, journal.current.awaited = journal.current.awaited, None
    if step == Step.START:
        gives_way = _home_received(journal, result)
    elif step == Step.IDENTIFY:
        gives_way = identify_received(journal, result)
    elif step == Step.ADDITIONS:
        gives_way = additions_received(journal, result)
    elif step == Step.SITEMAP:
        gives_way = sitemap_received(journal, result)
    else:
        gives_way = list_received(journal, result, unstored)
    if gives_way:
        _start_next_strategy(journal)


def try_next_strategy(journal: Journal) -> bool:
    """Start another strategy if the harvest may be incomplete, now that all pages are read. Return whether it did."""
    now = journal.current
    is_enough = now.is_list_whole or SITEMAP in now.used
    if not now.untried or (is_enough and not now.is_in_doubt):
        return False
    _start_next_strategy(journal)
    return True


def _home_received(journal: Journal, result: PageObject | StepFailure) -> bool:
    """Work out from the journal's own URL where its OAI-PMH endpoint may be."""
    progress, now, url = journal.progress, journal.current, journal.row.address
    if isinstance(result, AnyJournalPage):
        _learn_from_page(journal, result.url, result.home(), result.links, is_article=result.is_article)
    elif isinstance(result, SitemapPage):
        _learn_from_page(journal, result.url, home_of(result.url), [], is_article=False)
    elif now.strategy:
        # This was the site behind a broken endpoint.
        now.untried = []
    elif isinstance(result, OaiPage):
        now.candidates = [requests.endpoint_of(result.url)]
        progress.home = home_behind(result.url)
        if result.answer.identify and OAI in now.untried:
            now.strategy = now.untried.pop(0)
            return identify_received(journal, result)
    else:
        assert isinstance(result, StepFailure)
        is_first_failure, now.unread = not now.unread, result.reason
        if is_first_failure and (above := journal_above(url)):
            # The URL of a file, or of a page that has gone, still tells which journal is meant.
            journal.request_step(Step.START, above)
            return False
        progress.home = progress.home or home_behind(url)
        # The endpoint of the whole host is not tried, because the URL may be mistyped.
        own = f"{url.partition('?')[0].rstrip('/')}/oai"
        now.candidates = [progress.endpoint or "", url if may_be_an_endpoint(url) else own]
    now.candidates = list(dict.fromkeys(filter(None, now.candidates)))
    return True


def _learn_from_page(
    journal: Journal, url: str, home: Home, links: Sequence[PageLink], *, is_article: bool
) -> None:
    progress, now = journal.progress, journal.current
    now.page_url, now.unread, now.is_from_an_article, progress.home = url, None, is_article, home
    if not home.software and home.url != home_of(url, is_article=is_article).url:
        now.notes.append(f"By its page's links, the journal is all that lies under {home.at('/')}")
    routes = (route_of(home, link) for link in links)
    now.shown = [route.url for route in routes if route and route.role == ARTICLE][:_MOST_SHOWN]
    # An endpoint that is given no verb may show a page of help.
    itself = [url] if may_be_an_endpoint(url) else []
    # With no set, the endpoint would give the whole repository.
    lacks_a_set = home.is_part and not (home.sets or now.set_spec)
    likeliest, *others = [*itself, *(() if lacks_a_set else home.endpoints)] or [""]
    # Known software has few places for an endpoint, and it may have been switched on since the last try.
    now.candidates = [likeliest, *(each for each in others if home.software or each not in progress.absent)]
    if progress.endpoint in now.candidates:
        now.candidates.insert(0, progress.endpoint)


def _start_next_strategy(journal: Journal) -> None:
    while journal.current.untried and _start_strategy(journal, journal.current.untried[0]):
        pass


def _start_strategy(journal: Journal, strategy: str) -> bool:
    now = journal.current
    if strategy != OAI and not now.page_url:
        # The other strategies need an HTML page, and an endpoint's URL may tell where that is.
        if behind := site_behind(journal.row.address):
            now.strategy = now.strategy or strategy
            journal.request_step(Step.START, behind)
        else:
            now.untried = []
        return False
    now.strategy = now.untried.pop(0)
    return {OAI: start_oai, SITEMAP: start_sitemap, LINKS: start_links}[strategy](journal)
